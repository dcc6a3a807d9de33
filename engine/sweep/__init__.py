"""The loop that asks and checks, with its budget and schedule."""
