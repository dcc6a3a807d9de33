"""Folds over events. Nothing here calls a model or a compiler."""
