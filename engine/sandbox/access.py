"""The allow-list of a toolchain. Landlock cannot deny beneath a folder, so we allow around."""

import os
from collections.abc import Collection, Iterable
from glob import glob
from pathlib import Path

from attrs import frozen

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib*", "/nix/store", "/gnu/store"),
    *("/etc/ld.so.*", "/etc/ld-musl-*", "/etc/alternatives", "/etc/localtime", "/etc/timezone"),
    *("/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/os-release", "/etc/mime.types"),
    *("/etc/locale.alias", "/etc/ssl/openssl.cnf", "/etc/crypto-policies", "/etc/clang"),
    *("/etc/java*", "/etc/python*", "/etc/perl", "/etc/php", "/etc/R", "/etc/mono"),
    *("/etc/racket", "/etc/julia", "/etc/dotnet", "/etc/ocamlfind.conf", "/var/lib/gems"),
    *("/var/lib/ghc", "/dev/zero", "/dev/random", "/dev/urandom"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu", "/sys/fs/cgroup"),
    *("/etc/protocols", "/sys/devices/system/node", "/sys/kernel/mm/transparent_hugepage"),
)


@frozen(cache_hash=True)
class Access:
    """Paths beyond the scratch folder. `listable` folders show names, but not content."""

    readable: tuple[str, ...]
    listable: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()


def allow(
    needed: Iterable[Path], writable: Collection[Path], private: Collection[Path], here: Path
) -> Access:
    """The system and all that is `needed`, less the `private` paths, which must be resolved."""
    readable: set[Path] = set()
    listable: set[Path] = set()

    def allow_around(roots: Iterable[Path], barred: set[Path]) -> None:
        above_barred = {parent for path in barred for parent in path.parents}
        pending = list({root.resolve() for root in roots})
        for path in pending:
            if path in barred:
                continue
            if path not in above_barred:
                readable.add(path)
            elif os.access(path, os.R_OK):
                listable.add(path)
                # A link leads only where its target is allowed.
                pending += (child for child in path.iterdir() if not child.is_symlink())

    # A project or a home can lie under /usr, as it does in many containers.
    home = Path.home().resolve()
    own = {here.resolve(), home} - {Path("/usr")}
    allow_around((Path(path) for pattern in _SYSTEM for path in glob(pattern)), {*private, *own})
    allow_around((*needed, *writable), set(private))
    # Python lists a script's folder to find modules. If it cannot, it reports no refusal.
    beside_scripts = {path.parent for path in readable if path.suffix == ".py"}
    listable |= beside_scripts - {home, *home.parents}
    return Access(_names(readable), _names(listable), _names(p.resolve() for p in writable))


def _names(paths: Iterable[Path]) -> tuple[str, ...]:
    return tuple(sorted(map(str, paths)))
