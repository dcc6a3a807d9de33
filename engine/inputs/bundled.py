"""The experiments that ship in master/: running the original, and copying one to start from."""

import shutil
from pathlib import Path

from ...events.errors import InputError
from ..paths import package_folder
from .experiment import Experiment, Overrides, load_experiment
from .files import read_toml

MASTER = package_folder("master")
DEMO_MOCK = MASTER / "demo.mock.json"
_SHARED_SPECS = "../rendered/"


def original(rendered: Path | None, tasks: Path | None, overrides: Overrides) -> Experiment:
    """JSON against S-expressions, with the user's own specs and tasks if given."""
    path = MASTER / "experiment.toml"
    document = read_toml(path)
    if tasks:
        document["tasks"] = str(tasks.absolute())
    if rendered:
        for name, cohort in document["cohorts"].items():
            cohort["spec"] = str((rendered / f"{name}.md").absolute())
    return load_experiment(path, overrides, document)


def copy_template(name: str, folder: Path) -> None:
    """Refuses before it writes anything, if a file is in the way."""
    sources = _files_of(name)
    for relative in sources:
        target = folder / relative
        if target.exists() or target.is_symlink():
            raise InputError(
                f"{target} already exists, and init never overwrites. Name a new folder."
            )
    for relative, source in sources.items():
        (folder / relative).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / relative)
    experiment = folder / "experiment.toml"
    experiment.write_bytes(experiment.read_bytes().replace(_SHARED_SPECS.encode(), b"rendered/"))


def _files_of(name: str) -> dict[Path, Path]:
    if name == "original":
        roots = {MASTER: ("experiment.toml", "rendered", "tasks")}
    elif name == "suite":
        roots = {MASTER / "suite": (".",), MASTER: ("rendered",)}
    else:
        roots = {MASTER / "examples" / name: (".",)}
    return {
        path.relative_to(root): path
        for root, parts in roots.items()
        for part in parts
        for path in sorted((root / part, *(root / part).rglob("*")))
        if path.is_file() and "__pycache__" not in path.parts
    }
