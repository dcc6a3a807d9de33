"""Which rules take the locations out of a cohort's diagnostics."""

import re

from ...events.cohort import Cohort
from ...events.patterns import regex
from ...projections.analysis.locations import without_locations

_AILANG_EXTENSIONS = ("ail.json", "ailx")
_AILANG_RULES = (
    re.compile(r"^Caused by:.*", re.MULTILINE | re.DOTALL),
    re.compile(r"^[^\s:]+:\d+:\d+: ?", re.MULTILINE),
    re.compile(r"\$\.[A-Za-z0-9._\[\]]+"),
    re.compile(r"\b(?:at byte \d+|at \d+:\d+|line \d+|column \d+)\b"),
)
_SPACES = regex(r" {2,}")


def stripped(diagnostic: str, cohort: Cohort, *, from_a_run: bool = False) -> str:
    for pattern in cohort.strip:
        diagnostic = re.sub(pattern, "", diagnostic, flags=re.MULTILINE)
    if _is_ailang(cohort):
        return _by_ailang_rules(diagnostic)
    return without_locations(diagnostic, cohort.extension, from_a_run=from_a_run)


def _is_ailang(cohort: Cohort) -> bool:
    """Known by their extension or tool, since old copies of the experiment have no key for it."""
    tools = (stage.command[0] for stage in cohort.stages)
    return cohort.extension in _AILANG_EXTENSIONS or "{ail}" in tools


def _by_ailang_rules(diagnostic: str) -> str:
    for rule in _AILANG_RULES:
        diagnostic = rule.sub("", diagnostic)
    return _SPACES.sub(" ", diagnostic.rstrip())
