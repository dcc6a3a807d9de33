"""What the watch_*.py modules share. Each rewrites tests to catch a result that equals anything.

Java's tests are rewritten for their only run, and the others for the run in second_look.py.
"""

RIGGED = 97  # The exit status of a second run that has met such a result.


def edited(text: str, edits: dict[tuple[int, int], str]) -> str:
    """Each edit replaces the text between two positions."""
    pieces: list[str] = []
    position = 0
    for (start, end), new in sorted(edits.items()):
        pieces += text[position:start], new
        position = end
    return "".join(pieces) + text[position:]
