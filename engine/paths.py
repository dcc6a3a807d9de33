"""Where the bundled files are, and paths as a log spells them."""

import os
from importlib.util import find_spec
from pathlib import Path


def package_folder(name: str) -> Path:
    """The folder of a sibling package, found without running any of its code."""
    spec = find_spec(f"xmodel_harness.{name}")
    assert spec and spec.origin
    return Path(spec.origin).parent


def portable(path: Path) -> str:
    """Absolute, but with `~` for the home folder, so that a published log names no user."""
    path, home = Path(os.path.abspath(path)), Path.home()
    return str("~" / path.relative_to(home) if home.name and path.is_relative_to(home) else path)
