"""What can go wrong, by whose fault it is."""


class ProgramError(Exception):
    """The program is at fault. The text is the whole diagnostic."""


class ToolchainError(Exception):
    """The machine or this compiler is at fault."""


class UsageError(Exception):
    """The command line is at fault."""


class CheckError(Exception):
    """A fault inside one definition, which the checker names when it reports it."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
