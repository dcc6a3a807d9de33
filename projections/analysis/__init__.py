"""Statistics, comparisons and diagnostics, as numbers."""
