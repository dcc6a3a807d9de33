"""From C to a native program."""

from __future__ import annotations

import os

from .errors import ToolchainError

# Unoptimised, as these programs take longer to compile than to run. -fwrapv defines overflow.
# With -fno-lto, the linker loads no plugin.
_FLAGS = ["-O0", "-fwrapv", "-fno-lto", "-w", "-pipe", "-pthread"]


def compile_c(source: str, output: str) -> None:
    compiler = _c_compiler()
    name = os.path.basename(compiler[0])
    try:
        status, complaint = _run([*compiler, *_FLAGS, "-o", output, "-x", "c", "-"], source)
    except OSError as error:
        raise ToolchainError(f"cannot run the C compiler `{name}`: {error.strerror}") from None
    if status != 0:
        import re

        without_folders = re.sub(r"/[^\s:'`]*/", "", complaint.decode(errors="replace"))
        raise ToolchainError(
            f"the C compiler `{name}` failed with status {status}\n{without_folders}"
        )


def _run(command: list[str], source: str) -> tuple[int, bytes]:
    """Its status and output. `subprocess` is too slow to import.

    A compiler reads all of its source before it says much, so the two pipes can be served in turn.
    """
    (its_input, to_it), (from_it, its_output) = os.pipe(), os.pipe()
    streams = (its_input, its_output, its_output)
    actions = [(os.POSIX_SPAWN_DUP2, fd, number) for number, fd in enumerate(streams)]
    pid = os.posix_spawnp(command[0], command, os.environ, file_actions=actions)
    os.close(its_input)
    os.close(its_output)
    try:
        with open(to_it, "wb") as pipe:
            pipe.write(source.encode())
    except BrokenPipeError:
        pass  # It has ended early, and its output says why.
    with open(from_it, "rb") as pipe:
        output = pipe.read()
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), output


def _c_compiler() -> list[str]:
    if chosen := os.environ.get("CC", "").strip():
        import shlex

        return shlex.split(chosen)
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    for name in ("clang", "cc"):
        if any(os.access(os.path.join(folder, name), os.X_OK) for folder in folders):
            return [name]
    raise ToolchainError("no C compiler found; install clang or cc, or name one in CC")
