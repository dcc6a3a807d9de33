"""The conversation machine, the sweep, models, toolchains and the command line."""

VERSION = "0.2.0"
