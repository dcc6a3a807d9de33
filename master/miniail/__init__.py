"""A compiler for a small dialect of AILang."""
