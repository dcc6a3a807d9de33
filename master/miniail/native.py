"""From C to a native program."""

from __future__ import annotations

import os
import re
import shlex
import subprocess

from .errors import ToolchainError

# Unoptimised, as these programs take longer to compile than to run. -fwrapv defines overflow.
_FLAGS = ["-O0", "-fwrapv", "-w", "-pipe", "-pthread"]


def compile_c(source: str, output: str) -> None:
    compiler = _c_compiler()
    name = os.path.basename(compiler[0])
    command = [*compiler, *_FLAGS, "-o", output, "-x", "c", "-"]
    try:
        result = subprocess.run(command, input=source.encode(), capture_output=True, check=False)
    except OSError as error:
        raise ToolchainError(f"cannot run the C compiler `{name}`: {error.strerror}") from None
    if result.returncode != 0:
        without_folders = re.sub(r"/[^\s:'`]*/", "", result.stderr.decode(errors="replace"))
        raise ToolchainError(
            f"the C compiler `{name}` failed with status {result.returncode}\n{without_folders}"
        )


def _c_compiler() -> list[str]:
    if chosen := shlex.split(os.environ.get("CC", "")):
        return chosen
    for name in ("clang", "cc"):
        if any(os.access(os.path.join(folder, name), os.X_OK) for folder in os.get_exec_path()):
            return [name]
    raise ToolchainError("no C compiler found; install clang or cc, or name one in CC")
