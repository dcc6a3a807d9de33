"""Events folded into state: each conversation, its score and the whole run."""
