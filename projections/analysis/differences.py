"""How the setups of two runs differ, in whatever could move a result."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import unified_diff
from typing import Any, Literal, cast

from attrs import asdict, frozen

from ...events.cohort import Cohort
from ...events.plan import Plan
from ...events.types import Toolchain
from ..folds.scores import Scores

Subject = Literal["spec", "toolchain", "cohort", "model", "settings", "tasks", "harness"]

_NAMES_SHOWN = 8
_LONGEST_VALUE = 80
_MOST_LINES_TO_ALIGN = 3000  # Aligning takes quadratic time.
_TOOLCHAIN_KEYS = {"language", "stages", "run", "env", "uses", "writable", "version", "files"}
_UNCOMPARED = {"spec", "spec_digest", "placeholders", "ablation", "concurrency", "artifacts"}


@frozen
class Difference:
    """`of` is the cohort or model that it concerns, if any. A spec's has a unified `diff`."""

    kind: Subject
    of: str
    text: str
    diff: tuple[str, ...] = ()


def differences(
    a: Scores,
    b: Scores,
    models: Mapping[str, str],
    cohorts: Mapping[str, str],
    changed_tasks: Collection[str],
) -> list[Difference]:
    """`models` and `cohorts` give the name in `b` of each that was paired."""
    found: list[Difference] = []
    for old, new in cohorts.items():
        found += _of_cohort(new, a.plan.cohorts[old], b.plan.cohorts[new])
        before, now = a.start.toolchains.get(old), b.start.toolchains.get(new)
        if before and now:
            found += (Difference("toolchain", new, text) for text in _of_toolchain(before, now))
    for old, new in models.items():
        terms = _changed_keys(a.plan.models[old].terms, b.plan.models[new].terms)
        found += (Difference("model", new, text) for _, text in terms)
    settings = _changed_keys(asdict(a.plan.settings), asdict(b.plan.settings))
    tasks = _one_sided(
        a.plan.tasks, b.plan.tasks, {t: t for t in a.plan.tasks if t in b.plan.tasks}
    )
    edited = [f"edited, and so left out: {_some(sorted(changed_tasks))}"] if changed_tasks else []
    texts: dict[Subject, list[str]] = {
        "cohort": _one_sided(a.plan.cohorts, b.plan.cohorts, cohorts),
        "model": [*_one_sided(a.plan.models, b.plan.models, models), *_of_replies(a.plan, b.plan)],
        "settings": [text for _, text in settings],
        "tasks": [*edited, *tasks],
        "harness": _of_harness(a, b),
    }
    return found + [Difference(kind, "", text) for kind, each in texts.items() for text in each]


def _of_cohort(name: str, old: Cohort, new: Cohort) -> Iterator[Difference]:
    if old.spec != new.spec:
        yield _of_spec(name, old.spec.split("\n"), new.spec.split("\n"))
    for key, text in _changed_keys(asdict(old), asdict(new)):
        yield Difference("toolchain" if key in _TOOLCHAIN_KEYS else "cohort", name, text)


def _of_spec(name: str, old: list[str], new: list[str]) -> Difference:
    if max(len(old), len(new)) <= _MOST_LINES_TO_ALIGN:
        diff = list(unified_diff(old, new, n=0, lineterm=""))[2:]
    else:
        diff = [f"-{line}" for line in (Counter(old) - Counter(new)).elements()]
        diff += [f"+{line}" for line in (Counter(new) - Counter(old)).elements()]
    signs = Counter(line[0] for line in diff)
    before, now = (len("\n".join(lines).encode()) for lines in (old, new))
    text = f"lines +{signs['+']:,} -{signs['-']:,}; {before:,} bytes, now {now:,}"
    return Difference("spec", name, text, tuple(diff))


def _of_toolchain(old: Toolchain, new: Toolchain) -> Iterator[str]:
    if labels := sorted({label for label, _ in old.hashes.items() ^ new.hashes.items()}):
        yield f"changed files: {_some(labels)}"
    lines = zip([*old.version.splitlines(), ""], [*new.version.splitlines(), ""], strict=False)
    if first := next((pair for pair in lines if pair[0] != pair[1]), None):
        yield _was_and_now("version", *first)


def _of_replies(old: Plan, new: Plan) -> list[str]:
    before, now = _source_of_replies(old), _source_of_replies(new)
    if before != now:
        return [f"the replies were {before}, now {now}"]
    if (old.mock, old.imported) != (new.mock, new.imported):
        return [f"the {now} replies differ"]
    return []


def _source_of_replies(plan: Plan) -> str:
    if plan.mock is not None:
        return "scripted"
    return "live" if plan.imported is None else "imported"


def _of_harness(a: Scores, b: Scores) -> list[str]:
    texts = list(_changes("version", a.start.harness, b.start.harness))
    texts += _changes("confined", all(a.protections), all(b.protections))
    if a.environment and b.environment:  # Format 1 recorded none.
        texts += _changes("environment", a.environment, b.environment)
    return texts


def _one_sided(old: Collection[str], new: Collection[str], paired: Mapping[str, str]) -> list[str]:
    taken = set(paired.values())
    sides = {
        "A": [name for name in old if name not in paired],
        "B": [name for name in new if name not in taken],
    }
    return [f"only in {side}, and so left out: {_some(n)}" for side, n in sides.items() if n]


def _changed_keys(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each key whose value differs, with words for that."""
    for key in {**old, **new}:
        if key not in _UNCOMPARED:
            yield from ((key, text) for text in _changes(key, old.get(key), new.get(key)))


def _changes(path: str, old: object, new: object) -> Iterator[str]:
    """Follows tables, and lists of as many tables, down to the values that differ."""
    if old == new:
        return
    before, now = _entries(old), _entries(new)
    are_tables = type(old) is type(new) is dict
    if are_tables or (before and before.keys() == now.keys()):
        for key in before | now:
            yield from _changes(path + key, before.get(key), now.get(key))
    else:
        yield _was_and_now(path, old, new)


def _entries(value: object) -> dict[str, object]:
    """A table's values, or the tables of a list, by what they add to a path."""
    if isinstance(value, dict):
        return {f".{key}": each for key, each in cast(dict[str, object], value).items()}
    items = cast(Sequence[object], value) if isinstance(value, list | tuple) else ()
    return {f"[{number}]": each for number, each in enumerate(items) if isinstance(each, dict)}


def _was_and_now(path: str, old: object, new: object) -> str:
    shown = ["not set" if v is None else json.dumps(v, ensure_ascii=False) for v in (old, new)]
    if max(map(len, shown)) > _LONGEST_VALUE:
        return f"{path} changed"
    return f"{path} was {shown[0]}, now {shown[1]}"


def _some(names: Sequence[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")
