"""Frozen events, their JSON form and the append-only log."""
