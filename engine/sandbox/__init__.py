"""Running a command confined and within limits."""
