"""Starting, resuming, reading and rechecking a run."""
