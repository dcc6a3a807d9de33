"""The conversation machine, the sweep, models, toolchains and the command line."""
