"""From a cohort as the experiment writes it to its commands on this machine, with a fingerprint."""

import os
from itertools import islice
from pathlib import Path

from attrs import evolve

from ...events.cohort import Cohort, Command, Match, Stage
from ...events.errors import InputError
from ...events.log import LOG_NAME
from ...events.patterns import regex
from ...events.types import Toolchain
from ..paths import package_folder
from ..sandbox.access import allow
from ..sandbox.interface import CACHE
from . import discovery
from .ail import INTERNAL_ERROR, Ail, find_ail
from .fingerprint import content_hash, files_under
from .installation import LABEL, Installation, libraries_of, survey
from .presets import load_preset
from .resolved import ResolvedCohort, Setup, WorkerSetup, stamp

_JUDGE = "(match)"
_JUDGE_FILES = ("input", "expected", "actual")
_JUDGE_TIMEOUT = 60
_BESIDE_THE_EXPERIMENT = regex(r"\{here\}/[^:]*")
_WATCHED_FILES = 200


class LocalToolchains:
    """Every toolchain of a run, as found on this machine. Raises InputError if one is missing."""

    def __init__(self, setup: Setup) -> None:
        self._here = Path(setup.here).expanduser().absolute()
        private = (*(Path(path).expanduser() for path in setup.private), package_folder("master"))
        self._private = {path.resolve() for path in private}
        self._found: dict[tuple[str, str], Path | None] = {}
        self._ail: Ail | None = None
        self._installations: dict[frozenset[Path], Installation] = {}
        self.toolchains: dict[str, Toolchain] = {}
        is_inherited = any(cohort.match is None for cohort in setup.cohorts.values())
        common_judge = self._judge(_JUDGE, "match", setup.settings.match if is_inherited else None)
        cohorts: dict[str, ResolvedCohort] = {}
        for name, cohort in setup.cohorts.items():
            own_judge = self._judge(f"{name} {_JUDGE}", f"cohorts.{name}.match", cohort.match)
            judge = common_judge if cohort.match is None else own_judge
            cohorts[name] = self._resolved(name, f"cohorts.{name}", cohort)._replace(judge=judge)
        # Where the home folder is /, replacing it would spoil every path.
        home = os.path.join(Path.home(), "") if Path.home().name else "~/"
        self.ail: str | None = self._ail.description if self._ail else None
        self.worker_setup = WorkerSetup(
            cohorts, setup.settings, setup.confined, self._probes(), home
        )

    def _judge(self, name: str, where: str, match: Match | None) -> ResolvedCohort | None:
        if match is None or isinstance(match, str):
            return None
        return self._resolved(name, where, _as_cohort(match))

    def _resolved(self, name: str, where: str, cohort: Cohort) -> ResolvedCohort:
        try:
            return self._resolve(name, cohort)
        except InputError as error:
            raise InputError(f"{where}: {error}") from error

    def _resolve(self, name: str, cohort: Cohort) -> ResolvedCohort:
        commands = [*(stage.command for stage in cohort.stages), cohort.run, cohort.version]
        words = [*(word for command in commands for word in command), *cohort.env.values()]
        self._require_the_folder(cohort, words)
        self._refuse_paths_upwards(words)
        programs = [command[0] for command in commands if command]
        env = {"PATH": os.environ.get("PATH", os.defpath), "LANG": "C.UTF-8"}
        ail = None
        if any("{ail}" in word for word in words):
            ail = self._ail = self._ail or find_ail()
            programs += ["{ail}", *ail.helpers]
            env |= ail.env
        env |= {variable: self._expand(value) for variable, value in cohort.env.items()}

        chains = {
            program: discovery.with_interpreters(path, env, self._here)
            for program in dict.fromkeys(programs)
            if (path := self._find(program, env, cohort.language))
        }
        executables = [path for chain in chains.values() for path in chain]
        installed, env = discovery.surroundings(executables, env, self._here)
        writable = self._writable(cohort)
        used = self._used(cohort, words, writable)
        libraries = {program: libraries_of(chain, installed) for program, chain in chains.items()}
        if ail and any(path.resolve().name == "miniail" for path in chains["{ail}"]):
            used["{ail} sources"] = ail.sources.resolve()
            del libraries["{ail}"]  # It lies in the harness's own installation.
        if name.endswith(_JUDGE):
            beside = self._folders_of_their_own(used)
            libraries |= beside
            installed += (folder for folders in beside.values() for folder in folders)

        cohort = self._completed(cohort, {key: chain[0] for key, chain in chains.items()}, env)
        version = ail.version if ail else ""
        if cohort.version:
            version = discovery.output_of(cohort.version, {"HOME": str(Path.home()), **env})
        self._private |= {log.parent for root in used.values() for log in root.rglob(LOG_NAME)}
        skipped = {*self._private, *writable}
        files = chains | {label: list(files_under(root, skipped)) for label, root in used.items()}
        hashes = {label: content_hash(paths, used.get(label)) for label, paths in files.items()}
        watched = [str(path) for paths in files.values() for path in paths[:_WATCHED_FILES]]
        for label, folders in libraries.items():
            if folders not in self._installations:
                self._installations[folders] = survey(folders, skipped)
            mark, parts = self._installations[folders]
            if mark:
                hashes[LABEL + label] = mark
            watched += parts[:_WATCHED_FILES]
        self.toolchains[name] = Toolchain(hashes, version)
        needed = (*installed, *executables, *used.values())
        access = allow(needed, writable, self._private, self._here)
        return ResolvedCohort(cohort, access, {path: stamp(path) for path in watched})

    def _require_the_folder(self, cohort: Cohort, words: list[str]) -> None:
        paths = (*cohort.uses, *cohort.writable)
        is_relative = any(not path.startswith(("/", "~/", CACHE)) for path in paths)
        if (is_relative or any("{here}" in word for word in words)) and not self._here.is_dir():
            raise InputError(
                f"it needs the experiment's folder, which has moved from {self._here}. "
                "Say where it is now with --here FOLDER."
            )

    def _refuse_paths_upwards(self, words: list[str]) -> None:
        for word in words:
            if word.startswith("../") and os.path.isfile(self._here / word):
                raise InputError(
                    f"commands run in a fresh folder, where {word} does not exist. "
                    f"Write {{here}}/{word}."
                )

    def _folders_of_their_own(self, used: dict[str, Path]) -> dict[str, frozenset[Path]]:
        """A `match` script in a folder below the experiment's may import what lies beside it."""
        here = self._here.resolve()
        folders = {label: path.parent for label, path in used.items() if path.is_file()}
        return {label: frozenset([to]) for label, to in folders.items() if here in to.parents}

    def _completed(self, cohort: Cohort, found: dict[str, Path], env: dict[str, str]) -> Cohort:
        def complete(command: Command) -> Command:
            words = tuple(map(self._expand, command))
            if self._ail and command[:1] == ("{ail}",):
                return (*self._ail.command, *words[1:])
            return (str(found[command[0]]), *words[1:]) if words and command[0] in found else words

        def complete_stage(stage: Stage) -> Stage:
            ours = (INTERNAL_ERROR,) if stage.command[0] == "{ail}" else ()
            statuses = (*stage.fault_statuses, *ours)
            return evolve(stage, command=complete(stage.command), fault_statuses=statuses)

        return evolve(
            cohort,
            spec="",
            env=env,
            stages=tuple(map(complete_stage, cohort.stages)),
            run=complete(cohort.run),
            version=complete(cohort.version),
        )

    def _expand(self, word: str) -> str:
        word = os.path.expanduser(word) if word.startswith("~/") else word
        word = word.replace("{ail}", str(self._ail.path)) if self._ail else word
        return word.replace("{here}", str(self._here))

    def _find(self, program: str, env: dict[str, str], language: str) -> Path | None:
        """None for a path in the scratch folder, such as `./prog.bin`."""
        name = self._expand(program)
        if os.sep in name and not os.path.isabs(name):
            return None
        if (name, env["PATH"]) not in self._found:
            self._found[name, env["PATH"]] = discovery.find(name, env, self._here)
        if found := self._found[name, env["PATH"]]:
            return found
        problem = "is not an executable file" if os.sep in name else "is not on PATH"
        if " " in name:
            mend = "Give each word of the command its own quotes"
        elif os.sep in name:
            mend = "Correct it"
        elif language and name in (preset := load_preset(language)).tools:
            mend = f"Install {preset.title} with {preset.install}"
        else:
            mend = f"Install it, or write ./{name} if a stage makes it"
        raise InputError(f"{name} {problem}. {mend}.")

    def _used(self, cohort: Cohort, words: list[str], writable: list[Path]) -> dict[str, Path]:
        """The paths in `uses`, and those beside the experiment that a command names."""
        used = {label: (self._here / self._expand(label)).resolve() for label in cohort.uses}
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
        labels = (label for label in cohort.writable if not label.startswith(CACHE))
        folders = [(self._here / self._expand(label)).resolve() for label in labels]
        for folder in folders:
            if any(secret.is_relative_to(folder) for secret in self._private):
                raise InputError(
                    f"writable {folder} holds tasks or runs. Give a folder of its own."
                )
            folder.mkdir(parents=True, exist_ok=True)
        return folders

    def _probes(self) -> tuple[str, ...]:
        """An answer from each private place, for the workers to prove unreadable."""
        probes = [path for path in self._private if path.is_file()]
        for folder in self._private.difference(probes):
            for pattern in ("*.task.json", "tasks/*.task.json", f"*/{LOG_NAME}"):
                probes += islice(folder.glob(pattern), 1)
        return tuple(map(str, probes))


def _as_cohort(match: Command) -> Cohort:
    """The `match` command, told where its files are, so that it is confined like any other."""
    command = match
    for name in _JUDGE_FILES:
        command = tuple(word.replace(f"{{{name}}}", name) for word in command)
    run = (*command, "expected", "actual") if command == match else command
    return Cohort(spec="", extension="", run=run, timeout=_JUDGE_TIMEOUT)
