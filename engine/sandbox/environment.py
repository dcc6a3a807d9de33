"""What every command finds, whatever the host and the shell that started the harness."""

import os
import resource
import shutil
import sys
from contextlib import suppress

from ...events.errors import InputError
from ...events.plan import Limits

MB = 1 << 20
PINNED = {
    "TZ": "UTC",
    "NO_COLOR": "1",
    "TERM": "dumb",
    "PYTHONHASHSEED": "0",
    "PERL_HASH_SEED": "0",
    "PERL_PERTURB_KEYS": "0",
}
_OPEN_FILES = 4096
_LEAST_OPEN_FILES = 40
_LEAST_DISK_MB = 8
_LIFTED = {
    "address_space": resource.RLIMIT_AS,
    "heap": resource.RLIMIT_DATA,
    "cpu_seconds": resource.RLIMIT_CPU,
}


def require_room(limits: Limits, workers: int) -> None:
    """Refuse the limits of the shell under which verdicts would differ, or no check could run."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = _LEAST_OPEN_FILES + 4 * workers
    if _is_below(hard, needed):
        raise InputError(
            f"only {hard} files may be open at once (`ulimit -n`), and checking programs takes "
            f"{needed}. Raise that limit."
        )
    if _is_below(soft, needed):
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    if _is_below(hard, limits.stack_mb * MB):
        try:
            resource.setrlimit(resource.RLIMIT_STACK, (soft, limits.stack_mb * MB))
        except (ValueError, OSError):
            raise InputError(
                f"programs are to have a stack of {limits.stack_mb} MB, but the hard limit here "
                f"is {hard // 1024} KB (`ulimit -Hs`). Start from a shell without that limit, or "
                "set `stack_mb` under [limits] to no more than it."
            ) from None


def disk_share(folder: str, workers: int) -> int:
    """So that no runaway writer fills the disk for another. It is rounded, to vary seldom."""
    megabytes = max(shutil.disk_usage(folder).free // MB // (workers + 1), _LEAST_DISK_MB)
    return 1 << (megabytes.bit_length() - 1)


def pin(limits: Limits) -> dict[str, str]:
    """Set this process up for its commands to inherit, and say what they will find."""
    os.umask(0o022)
    _limit(resource.RLIMIT_CORE, 0)
    # Programs that recurse deeply often set their own stack limit, and fail if they may not.
    most_stack = resource.getrlimit(resource.RLIMIT_STACK)[1]
    resource.setrlimit(resource.RLIMIT_STACK, (limits.stack_mb * MB, most_stack))
    found = {
        "stack_mb": limits.stack_mb,
        "memory_mb": limits.memory_mb,
        "disk_mb": _limit(resource.RLIMIT_FSIZE, limits.disk_mb * MB) // MB,
        "output_mb": limits.output_mb,
        "processes": limits.processes,
        "open_files": _limit(resource.RLIMIT_NOFILE, _OPEN_FILES),
        "addresses": "random",
    }
    if most_stack != resource.RLIM_INFINITY:
        found["most_stack_mb"] = most_stack // MB
    for name, kind in _LIFTED.items():
        if (left := _limit(kind, resource.getrlimit(kind)[1])) != resource.RLIM_INFINITY:
            found[name] = left
    if sys.platform == "linux":
        from . import kernel

        with suppress(OSError):  # Docker forbids it.
            kernel.fix_addresses()
            found["addresses"] = "fixed"
    return PINNED | {name: str(value) for name, value in found.items()}


def _limit(kind: int, wanted: int) -> int:
    """As near to it as the host's hard limit allows."""
    hard = resource.getrlimit(kind)[1]
    value = hard if _is_below(hard, wanted) else wanted
    resource.setrlimit(kind, (value, value))
    return value


def _is_below(limit: int, wanted: int) -> bool:
    return limit != resource.RLIM_INFINITY and limit < wanted
