"""Results as text: the summary, tables, and the files of a run."""
