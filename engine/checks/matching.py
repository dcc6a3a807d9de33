"""Comparing a program's output with the expected one."""


def trimmed(output: bytes) -> bytes:
    """Without white space at line ends and at the end."""
    return b"\n".join(line.rstrip() for line in output.rstrip().split(b"\n"))


def matches(output: bytes, expected: bytes, *, trim: bool) -> bool:
    return output == expected or (trim and trimmed(output) == trimmed(expected))
