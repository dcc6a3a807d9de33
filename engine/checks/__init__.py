"""Checking a program: toolchains, confinement, worker processes and feedback."""
