"""Finding a tool on this machine, and the files that it needs in order to run."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...events.errors import InputError

# What a helper command may learn from our own environment. It never includes a key.
_HARMLESS = re.compile(
    r"PATH|HOME|TMPDIR|LD_LIBRARY_PATH|PYTHON(PATH|HOME|USERBASE)|XDG_\w+_HOME"
    r"|(PYENV|RBENV|NODENV)_(ROOT|VERSION)|ASDF_DATA_DIR|RUSTUP_(HOME|TOOLCHAIN)"
)
_PARTS_OF_AN_INSTALLATION = re.compile(
    r"s?bin|lib(32|64|exec)?|include|share|conf|pyvenv\.cfg|package\.json|\w+-conda-linux-gnu"
)
# Zig and .NET keep these beside the executable, and have no bin.
_PARTS_BESIDE_A_TOOL = {"zig": ("lib",), "dotnet": ("host", "packs", "sdk", "shared")}
_VERSION_MANAGERS = ("pyenv", "rbenv", "nodenv", "asdf", "mise")
_ABSOLUTE_PATH = re.compile(r"""'(/[^'\n]+)'|"(/[^"\n]+)"|(?<![\w}.)])(/[^\s'";]+)""")
_THROUGH_ENV = re.compile(r"#!\s*\S*/env\s+(?:-\S+\s+)*(\S+)")
_SCRIPT_HEAD = 8192
_TIMEOUT = 60


def harmless_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if _HARMLESS.fullmatch(name)}


def output_of(command: Sequence[str], env: dict[str, str], cwd: Path | None = None) -> str:
    """Run one of the user's own commands, such as `cc --version`."""
    try:
        done = subprocess.run(
            command,
            env=env,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_TIMEOUT,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"`{' '.join(command)}` does not run: {error}") from error
    text = done.stdout.decode(errors="replace").strip()[:2000]
    if done.returncode:
        raise InputError(f"`{' '.join(command)}` fails with status {done.returncode}: {text}")
    return text


def find(name: str, env: dict[str, str], here: Path) -> Path | None:
    """The executable itself, past any version manager's shim, which is slow and may drift."""
    found = shutil.which(name, path=env["PATH"])
    if found is None:
        return None
    path = Path(found).absolute()
    if manager := _manager_of(path, env["PATH"]):
        folder = here if here.is_dir() else None
        answer = output_of((manager, "which", path.name), harmless_environment() | env, folder)
        return Path(answer.splitlines()[-1])
    return path


def with_interpreters(tool: Path, env: dict[str, str], here: Path) -> list[Path]:
    """A tool and, if it is a script, its interpreter and the executables that it names."""
    chain = [tool]
    for path in chain:
        try:
            with path.open("rb") as file:
                head = file.read(_SCRIPT_HEAD).decode(errors="replace")
        except OSError:
            continue
        if not head.startswith("#!"):
            continue
        names = ["".join(groups) for groups in _ABSOLUTE_PATH.findall(head)]
        names += _THROUGH_ENV.findall(head.partition("\n")[0])
        for name in names:
            if "\0" not in name and (named := find(name, env, here)) and named not in chain:
                chain.append(named)
    return chain


def surroundings(
    executables: list[Path], env: dict[str, str], here: Path
) -> tuple[list[Path], dict[str, str]]:
    """What these tools, and any other on PATH, need to read; and `env`, with what finds it."""
    on_path = [Path(folder) for folder in env["PATH"].split(os.pathsep) if os.path.isabs(folder)]
    folders = {path.parent for tool in executables for path in (tool, tool.resolve())}
    needed = [part for folder in {*on_path, *folders} for part in _installation(folder, here)]
    needed += [part for tool in executables for part in _own_files(tool)]
    # These are found through HOME, which for a command is its scratch folder.
    homes: dict[str, str] = {}
    if shutil.which("rustup", path=env["PATH"]):
        homes["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")
        needed.append(Path(homes["RUSTUP_HOME"]))
    if (user_base := Path.home() / ".local") / "bin" in folders:
        homes["PYTHONUSERBASE"] = str(user_base)
        needed.append(user_base / "lib")
    # What a shim stood for goes first, so that a tool's own helpers are of its version.
    beside = dict.fromkeys(tool.parent for tool in executables)
    first = [str(folder) for folder in beside if folder.name == "bin" and folder not in on_path]
    return needed, homes | env | {"PATH": os.pathsep.join([*first, env["PATH"]])}


def _installation(folder: Path, here: Path) -> Iterator[Path]:
    """What belongs with a folder of executables, unless it lies among the user's own files."""
    if modules := [parent for parent in folder.parents if parent.name == "node_modules"]:
        yield modules[-1]
        return
    prefix, home = folder.parent, Path.home()
    personal = {home, home / ".local", here, *home.parents, *here.parents, Path("/usr")}
    if folder.name not in ("bin", "sbin", "shims") or not folder.is_dir():
        return
    if prefix in personal and not (prefix / "pyvenv.cfg").exists():
        return
    if (prefix / "pkg" / "tool").is_dir():  # Go compiles its library from the source.
        yield prefix
    for part in os.listdir(prefix) if os.access(prefix, os.R_OK) else ():
        is_managed = part in ("shims", "versions", "version", "plugins", "pyenv.d")
        if _PARTS_OF_AN_INSTALLATION.fullmatch(part) or (is_managed and folder.name == "shims"):
            yield prefix / part
    # A virtual environment borrows its standard library.
    if (python := folder / "python").is_symlink() and python.resolve().parent != folder.resolve():
        yield from _installation(python.resolve().parent, here)


def _own_files(tool: Path) -> list[Path]:
    """Its settings, but no more of `etc`, where other programs may keep secrets."""
    folder = tool.resolve().parent
    parts = [folder / name for name in _PARTS_BESIDE_A_TOOL.get(tool.name, ())]
    if folder.name == "bin" and folder.parent != Path("/"):
        parts.append(folder.parent / "etc" / tool.name)
    return [part for part in parts if part.is_dir()]


def _manager_of(path: Path, search_path: str) -> str | None:
    rustup = path.with_name("rustup")
    if path != rustup and rustup.exists() and path.samefile(rustup):
        return str(rustup)
    root = path.parent.parent
    manager = root.name.lstrip(".")
    if path.parent.name == "shims" and manager in _VERSION_MANAGERS:
        return shutil.which(manager, path=f"{root / 'bin'}{os.pathsep}{search_path}")
    return None
