"""Names that become paths."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from .shape import Place

_LONGEST = 200


def check_id(name: str, place: Place) -> None:
    """A task's id keeps its published spelling, such as `HumanEval/0`."""
    if not name.strip() or "\0" in name:
        raise place.error(f"is {name!r}, which cannot name a task. Give it another.")
    _check_length(name, place)


def check_name(name: str, place: Place) -> None:
    """A cohort's name or extension, which each name a file or folder."""
    if name.strip() in ("", ".", "..") or set(name) & {"/", "\\", "\0"}:
        raise place.error(f"is {name!r}, but it names a folder. Use a name without / or \\.")
    _check_length(name, place)


def _check_length(name: str, place: Place) -> None:
    if len(name.encode()) > _LONGEST:
        raise place.error(f"is longer than {_LONGEST} bytes. Shorten it.")


def check_files(names: Iterable[str], place: Place) -> None:
    """Files to lay in the scratch folder."""
    paths = {PurePosixPath(name): name for name in names}
    for path, name in paths.items():
        too_long = any(len(part.encode()) > _LONGEST for part in path.parts) or len(name) > 1000
        if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in name or too_long:
            raise place.error(
                f"has the file name {name!r}, which is not inside the scratch folder. "
                "Use a relative name without `..`."
            )
        if clash := next((folder for folder in path.parents if folder in paths), None):
            raise place.error(f"makes {paths[clash]!r} both a file and a folder. Rename one.")
