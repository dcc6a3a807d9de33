"""From a reply to a submission, and from its result to feedback."""
