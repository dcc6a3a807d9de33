"""From a cohort as the experiment writes it to a kit for this machine, with its fingerprint."""

import hashlib
import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from attrs import evolve

from ...events.errors import InputError
from ...events.plan import Cohort, Command, Stage
from ...events.types import Toolchain
from ..paths import package_folder
from . import tools
from .access import allow
from .ail import Ail, find_ail
from .interface import Setup
from .kit import Briefing, Kit

JUDGE = "(match)"
_JUDGE_FILES = ("input", "expected", "actual")
_JUDGE_TIMEOUT = 60
_BESIDE_THE_EXPERIMENT = re.compile(r"\{here\}/[^:]*")
_CACHES = {"__pycache__", ".git"}
_WATCHED_FILES = 200


class Survey:
    """Every toolchain of a run, as found on this machine. Raises InputError if one is missing."""

    def __init__(self, setup: Setup) -> None:
        self._here = Path(setup.here).expanduser().absolute()
        private = (*(Path(path).expanduser() for path in setup.private), package_folder("master"))
        self._private = {path.resolve() for path in private}
        self._found: dict[tuple[str, str], Path | None] = {}
        self._hash_of_file = cache(_hash_of_file)
        self._ail: Ail | None = None
        self.toolchains: dict[str, Toolchain] = {}
        kits = {name: self._kit(name, cohort) for name, cohort in setup.cohorts.items()}
        match = setup.settings.match
        judge = None if isinstance(match, str) else self._kit(JUDGE, _as_cohort(match))
        home = os.path.join(Path.home(), "") if Path.home().name else "~/"
        self.ail: str | None = self._ail.description if self._ail else None
        self.briefing = Briefing(kits, judge, setup.settings, setup.confined, self._probes(), home)

    def _kit(self, name: str, cohort: Cohort) -> Kit:
        try:
            return self._resolve(name, cohort)
        except InputError as error:
            where = "match" if name == JUDGE else f"cohorts.{name}"
            raise InputError(f"{where}: {error}") from error

    def _resolve(self, name: str, cohort: Cohort) -> Kit:
        commands = [*(stage.command for stage in cohort.stages), cohort.run, cohort.version]
        words = [*(word for command in commands for word in command), *cohort.env.values()]
        ail = None
        if any("{ail}" in word for word in words):
            ail = self._ail = self._ail or find_ail()
        env = {"PATH": os.environ.get("PATH", os.defpath), "LANG": "C.UTF-8"}
        env |= (ail.env if ail else {}) | {k: self._expand(v) for k, v in cohort.env.items()}

        programs = [command[0] for command in commands if command] + [*(ail.helpers if ail else ())]
        programs += ["{ail}"] if ail else []
        chains = {
            program: tools.with_interpreters(path, env, self._here)
            for program in dict.fromkeys(programs)
            if (path := self._find(program, env))
        }
        executables = [path for chain in chains.values() for path in chain]
        writable = self._writable(cohort)
        used = self._used(cohort, words, writable)
        if ail and any(b"miniail" in _head(path) for path in chains["{ail}"]):
            used["{ail} sources"] = ail.sources

        on_path = [
            Path(folder) for folder in env["PATH"].split(os.pathsep) if os.path.isabs(folder)
        ]
        homes = {*on_path, *(p.parent for path in executables for p in (path, path.resolve()))}
        needed = [part for folder in homes for part in tools.installation(folder, self._here)]
        if rustup := tools.rustup_home(env["PATH"]):
            env.setdefault("RUSTUP_HOME", str(rustup))
            needed.append(rustup)
        # What a shim stood for goes first, so that a tool's own helpers are of its version.
        first = [
            str(p.parent) for p in executables if p.parent not in on_path and _is_bin(p.parent)
        ]
        env["PATH"] = os.pathsep.join([*dict.fromkeys(first), env["PATH"]])

        def complete(command: Command) -> Command:
            program = chains[command[0]][0] if command[0] in chains else self._expand(command[0])
            return (str(program), *map(self._expand, command[1:]))

        def complete_stage(stage: Stage) -> Stage:
            ours = (ail.fault_status,) if ail and stage.command[0] == "{ail}" else ()
            statuses = (*stage.fault_statuses, *ours)
            return evolve(stage, command=complete(stage.command), fault_statuses=statuses)

        files = chains | {
            label: list(self._files_under(path, writable)) for label, path in used.items()
        }
        version = ail.version if ail else ""
        if cohort.version:
            version = tools.output_of(complete(cohort.version), {"HOME": str(Path.home()), **env})
        hashes = {label: self._hash(paths, used.get(label)) for label, paths in files.items()}
        self.toolchains[name] = Toolchain(hashes, version)
        watched = [path for paths in files.values() for path in paths[:_WATCHED_FILES]]
        return Kit(
            evolve(
                cohort,
                spec="",
                env=env,
                stages=tuple(map(complete_stage, cohort.stages)),
                run=complete(cohort.run),
            ),
            allow((*needed, *executables, *used.values()), writable, self._private, self._here),
            {str(path): (path.stat().st_size, path.stat().st_mtime_ns) for path in watched},
        )

    def _expand(self, word: str) -> str:
        word = os.path.expanduser(word) if word.startswith("~/") else word
        word = word.replace("{ail}", str(self._ail.path)) if self._ail else word
        return word.replace("{here}", str(self._here))

    def _find(self, program: str, env: dict[str, str]) -> Path | None:
        """None for a path in the scratch folder, such as `./prog.bin`."""
        name = self._expand(program)
        if os.sep in name and not os.path.isabs(name):
            return None
        if (name, env["PATH"]) not in self._found:
            self._found[name, env["PATH"]] = tools.find(name, env, self._here)
        if found := self._found[name, env["PATH"]]:
            return found
        problem = "is not an executable file" if os.sep in name else "is not on PATH"
        raise InputError(f"{name} {problem}. Install it, or correct the command.")

    def _used(self, cohort: Cohort, words: list[str], writable: list[Path]) -> dict[str, Path]:
        """The paths in `uses`, and those beside the experiment that a command names."""
        used = {label: self._here / self._expand(label) for label in cohort.uses}
        for label, path in used.items():
            if not path.exists():
                raise InputError(f"uses names {label}, but {path} does not exist. Correct it.")
        for label in (found for word in words for found in _BESIDE_THE_EXPERIMENT.findall(word)):
            path = Path(self._expand(label)).resolve()
            is_cache = any(path.is_relative_to(folder) for folder in writable)
            if os.path.exists(path) and not is_cache and not self._here.is_relative_to(path):
                used[label] = path
        return used

    def _writable(self, cohort: Cohort) -> list[Path]:
        folders = [(self._here / self._expand(label)).resolve() for label in cohort.writable]
        for folder in folders:
            if any(secret.is_relative_to(folder) for secret in self._private):
                raise InputError(
                    f"writable {folder} holds tasks or runs. Give a folder of its own."
                )
            folder.mkdir(parents=True, exist_ok=True)
        return folders

    def _files_under(self, root: Path, writable: list[Path]) -> Iterator[Path]:
        if root.is_file():
            yield root
        skipped = {*self._private, *writable}
        for folder, folders, names in os.walk(root.resolve()):
            kept = (name for name in folders if Path(folder, name) not in skipped)
            folders[:] = sorted(set(kept) - _CACHES)
            paths = (Path(folder, name) for name in sorted(names))
            yield from (path for path in paths if path not in skipped and path.is_file())

    def _hash(self, files: list[Path], root: Path | None) -> str:
        total = hashlib.sha256()
        for path in files:
            if root and root.is_dir():
                total.update(os.fsencode(path.relative_to(root.resolve())))
            total.update(self._hash_of_file(path))
        return total.hexdigest()[:16]

    def _probes(self) -> tuple[str, ...]:
        """An answer from each private place, for the workers to prove unreadable."""
        probes = [path for path in self._private if path.is_file()]
        for folder in self._private:
            for pattern in ("*.task.json", "tasks/*.task.json", "*/events.jsonl"):
                probes += islice(folder.glob(pattern), 1)
        return tuple(map(str, probes))


def differences(before: dict[str, Toolchain], now: dict[str, Toolchain]) -> str:
    """What differs between two sets of fingerprints, or nothing."""
    changes: list[str] = []
    for name, old in before.items():
        new = now.get(name, old)
        labels = [
            key for key in old.hashes | new.hashes if old.hashes.get(key) != new.hashes.get(key)
        ]
        labels += ["its version"] if old.version != new.version else []
        changes += [f"{', '.join(labels)} in {name}"] if labels else []
    return "; ".join(changes)


def _as_cohort(match: Command) -> Cohort:
    """The `match` command, told where its files are, so that it is confined like any other."""
    command = match
    for name in _JUDGE_FILES:
        command = tuple(word.replace(f"{{{name}}}", name) for word in command)
    run = (*command, "expected", "actual") if command == match else command
    return Cohort(spec="", extension="", run=run, timeout=_JUDGE_TIMEOUT)


def _is_bin(folder: Path) -> bool:
    return folder.name == "bin"


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)


def _hash_of_file(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
