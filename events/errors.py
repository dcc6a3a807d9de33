"""Faults that end a command with a message instead of a traceback."""


class HarnessError(Exception):
    """The work is incomplete, through no fault of the model."""

    exit_status = 1


class InputError(HarnessError):
    """Wrong usage or input. The message names the file, the key and the mend."""

    exit_status = 2


class LogError(InputError):
    """A log that cannot be read as it stands."""


class DiskError(HarnessError):
    """A write or sync of the log failed."""
