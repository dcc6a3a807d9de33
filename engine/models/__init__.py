"""Asking a model: the one interface, and its HTTP, mock and reuse forms."""
