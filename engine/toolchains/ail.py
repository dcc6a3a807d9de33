"""Which AILang compiler `{ail}` stands for."""

import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

from ...events.cohort import Command
from ...events.errors import InputError
from ..paths import package_folder, portable
from .discovery import harmless_environment, output_of

INTERNAL_ERROR = 70  # How the bundled compiler says that the program is not to blame.

# The bundled compiler without Python's `site`, which can take longer than a check does.
_QUICK_START = """\
import sys
sys.modules["miniail"] = type(sys)("miniail")
sys.modules["miniail"].__path__ = [sys.argv.pop(1)]
import miniail.__main__
"""


class Ail(NamedTuple):
    """`command` does what `path` does, at times sooner.

    `helpers` are the tools that it calls, and `sources` the files that it is made of.
    """

    path: Path
    command: Command
    description: str
    version: str
    env: dict[str, str]
    helpers: tuple[str, ...]
    sources: Path


def find_ail() -> Ail:
    """`AIL_BIN`, else `ail` on PATH, else the bundled one. It and a C compiler must run."""
    import compileall  # Slow to import, and most runs have no AILang.

    bundled = _bundled()
    if named := os.environ.get("AIL_BIN"):
        found, origin = shutil.which(os.path.expanduser(named)), "AIL_BIN"
        if found is None:
            raise InputError(
                f"AIL_BIN is {named}, which is not an executable file. "
                "Correct it, or unset it to use the bundled compiler."
            )
    elif found := shutil.which("ail"):
        origin = "PATH"
    elif found := bundled:
        origin = "bundled"
    else:
        raise InputError("the bundled compiler, miniail, is missing. Reinstall xmodel-harness.")
    path = Path(found).absolute()
    try:
        version = output_of((str(path), "--version"), harmless_environment())
    except InputError as error:
        raise InputError(f"the AILang compiler ({origin}) is broken: {error}") from error
    c_compiler, sources = _c_compiler(), package_folder("miniail")
    # Confined, it cannot cache its own bytecode, and some installers leave that undone.
    compileall.compile_dir(sources, quiet=2)
    where = origin if origin == "bundled" else f"{portable(path)}, from {origin}"
    first_line, _, _ = version.partition("\n")
    quick = (sys.executable, "-SP", "-c", _QUICK_START, str(sources))
    return Ail(
        path,
        command=quick if origin == "bundled" else (str(path),),
        description=f"{first_line} ({where})",
        version=version,
        env={"CC": os.environ["CC"]} if os.environ.get("CC") else {},
        helpers=(c_compiler,),
        sources=sources,
    )


def _bundled() -> str | None:
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    folders = [sysconfig.get_path("scripts", scheme) for scheme in schemes]
    folders += [os.path.dirname(sys.argv[0]), os.environ.get("PATH", "")]
    return shutil.which("miniail", path=os.pathsep.join(filter(None, folders)))


def _c_compiler() -> str:
    command = shlex.split(os.environ.get("CC", "")) or ["clang" if shutil.which("clang") else "cc"]
    try:
        output_of((*command, "--version"), harmless_environment())
    except InputError as error:
        raise InputError(f"AILang needs a C compiler (CC, clang or cc), but {error}") from error
    return command[0]
