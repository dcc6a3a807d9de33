"""What Linux tells of a process's parent and children."""

# Places in /proc/PID/stat, counted from the field after the name.
_PARENT, _FAULTS_OF_CHILDREN = 1, 8


def parent_of(process: int) -> int:
    return _status(process, _PARENT)


def had_helpers(dead: int) -> bool:
    """Whether it waited for a child, which shows in the page faults counted for those."""
    try:
        return _status(dead, _FAULTS_OF_CHILDREN) > 0
    except OSError:
        return True


def _status(process: int, place: int) -> int:
    with open(f"/proc/{process}/stat", "rb", buffering=0) as file:
        return int(file.read().rpartition(b")")[2].split()[place])
