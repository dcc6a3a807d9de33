"""A paragraph on how a run was made, for the methods section of a paper."""

import json
from collections.abc import Iterable, Iterator
from hashlib import sha256
from urllib.parse import urlsplit

from ...events.model import Model
from ..analysis.contest import contest_of
from ..folds.scores import Scores
from .facts import samples_text
from .layout import counted, joined
from .verdict import MEASURES

_HASH_DIGITS = 12
_FEEDBACK = {"full": "full", "stripped": "location-stripped", "none": "no"}


def methods_text(scores: Scores) -> str:
    return " ".join((*_design(scores), *_models(scores), *_cohorts(scores), *_analysis(scores)))


def _design(scores: Scores) -> Iterator[str]:
    plan, settings = scores.plan, scores.plan.settings
    tasks = _digest(task.digest or repr(task.content) for task in plan.tasks.values())
    yield (
        f"Programs were checked with xmodel-harness {scores.start.harness} on "
        f"{counted(len(plan.tasks), 'task')} (hash {tasks}), in the order of seed {settings.seed}."
    )
    samples = samples_text(plan)
    yield (
        f"Each model, cohort and task had {samples} "
        f"{'conversation' if samples == '1' else 'conversations'} of at most "
        f"{counted(scores.max_turns, 'turn')}; one is green if a program passes every case."
    )
    tolerance = f", with a tolerance of {settings.tolerance:g}" if settings.tolerance else ""
    yield f"Output was compared by {_match(settings.match)}{tolerance}."
    yield f"A program could use {settings.limits.memory_mb:,} MB of memory."


def _match(match: str | tuple[str, ...]) -> str:
    return f"the rule {match}" if isinstance(match, str) else "the experiment's own checker"


def _models(scores: Scores) -> Iterator[str]:
    plan = scores.plan
    if plan.mock is not None:
        yield "The replies were scripted, and describe no real model."
    elif plan.imported is not None:
        yield f"The replies of {joined([*plan.models])} were generated elsewhere and imported."
    else:
        yield from (_model(name, model) for name, model in plan.models.items())


def _model(name: str, model: Model) -> str:
    terms = [
        "the provider's default temperature"
        if model.temperature == "omit"
        else f"temperature {model.temperature:g}",
        f"at most {model.max_tokens:,} tokens a reply",
        *(f"{key} {json.dumps(value, ensure_ascii=False)}" for key, value in model.body.items()),
    ]
    known_as = name if name == model.id else f"{name} ({model.id})"
    route = f"the {model.api} API at {urlsplit(model.base_url).hostname}"
    batches = ", in batches," if model.batch else ""
    prices = (
        f" Its prices are from {model.price.table}." if model.price and model.price.table else ""
    )
    return f"The model {known_as} was asked{batches} through {route}, with {joined(terms)}.{prices}"


def _cohorts(scores: Scores) -> Iterator[str]:
    for name, cohort in scores.plan.cohorts.items():
        terms = [
            f"a spec of {counted(len(cohort.spec), 'character')} (hash {_digest([cohort.spec])})",
            f"{_FEEDBACK[cohort.feedback]} feedback with {cohort.tests} tests",
            f"{cohort.timeout:g} s for each case",
        ]
        if cohort.examples:
            terms.append(counted(len(cohort.examples), "example"))
        if cohort.match:
            terms.append(f"output compared by {_match(cohort.match)}")
        if toolchain := scores.start.toolchains.get(name):
            programs = (*(stage.command[0] for stage in cohort.stages), cohort.run[0])
            tools = dict.fromkeys(each.rpartition("/")[2] for each in programs if each[:2] != "./")
            version = toolchain.version.strip().partition("\n")[0] or ", ".join(tools)
            hashes = (digest for _, digest in sorted(toolchain.hashes.items()))
            terms.append(f"the toolchain {version} (hash {_digest(hashes)})")
        yield f"The cohort {name} had {joined(terms)}."


def _analysis(scores: Scores) -> Iterator[str]:
    settings, contest = scores.plan.settings, contest_of(scores.plan)
    yield (
        "The task is the unit of analysis: its samples are averaged first, and intervals are 95% "
        "t intervals over tasks, padded with two tasks."
    )
    if not contest.pairs:
        return
    against = f"with the baseline {contest.baseline}" if contest.baseline else "in pairs"
    pooled = ", each task averaged over the models," if len(contest.groups) > 1 else ""
    correction = "Holm's correction"
    if settings.stop_early or scores.looks:
        correction = "the sequential levels of Wang and Tsiatis (shape 0.25), Bonferroni-corrected"
    yield (
        f"The {contest.across} were compared {against} on the {MEASURES[settings.metric]}{pooled} "
        f"by a two-sided sign-flip test at 5% with {correction}. A difference counts only if the "
        "test and the interval both show it, whatever the outcome of unmeasured conversations."
    )
    if settings.margin is not None:
        yield f"A difference within {100 * settings.margin:g} points also settled a comparison."


def _digest(parts: Iterable[str]) -> str:
    return sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:_HASH_DIGITS]
