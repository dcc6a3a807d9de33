"""Checking a program, here or on a cluster, and whose fault a failure is."""
