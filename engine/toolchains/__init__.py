"""Finding a cohort's tools on this machine, and their fingerprint."""
