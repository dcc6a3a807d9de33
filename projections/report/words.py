"""Plain words for the names that the log uses."""

import re
from typing import Literal, NamedTuple

from ..folds.scores import Score, Scores
from ..render.facts import cause_of
from ..render.layout import Table

Kind = Literal["green", "repaired", "failed", "unmeasured", "skipped"]

_CAUSES = {
    "aborted": "the provider broke off its reply",
    "auth": "the provider refused the key",
    "bad_reply": "the provider's reply could not be read",
    "billing": "the account ran out of credit or quota",
    "budget": "the budget ran out",
    "certificate": "the server's certificate was not trusted",
    "checker_fault": "the command that judges the output broke",
    "cluster_fault": "the cluster failed",
    "configuration": "the provider refused the model's address or settings",
    "confinement": "confinement refused something that the check needs",
    "connection": "the connection to the provider failed",
    "context_overflow": "the prompt did not fit the model's context window",
    "context_truncated": "the server silently cut the prompt short",
    "disk_fault": "the log could not be written",
    "disk_full": "the disk was full",
    "done": "the run ended before it did",
    "empty_reply": "the provider sent an empty reply",
    "filtered": "the provider's content filter blocked it",
    "harness_fault": "the harness itself failed",
    "interrupted": "the run was interrupted",
    "not_imported": "the imported replies leave out this task",
    "overloaded": "the provider was overloaded",
    "proxy": "the proxy failed",
    "rate_limit": "the provider's rate limit did not lift",
    "rejected": "the provider rejected the request",
    "reply_too_large": "the reply was too large to accept",
    "request_too_large": "the request was too large for the provider",
    "server_error": "the provider's server failed",
    "stale_connection": "the provider kept closing the connection",
    "timeout": "the provider did not answer in time",
    "toolchain_changed": "the toolchain changed during the run",
    "toolchain_fault": "the toolchain did not work",
    "undecided": "a batch was still running",
}
_WITHOUT_A_CAUSE = {
    "api_failure": "the call to the provider failed",
    "budget_abort": _CAUSES["budget"],
    "unfinished": "the run is still going or was killed",
}
_ERROR_CLASSES = {
    "compiler_crash": "compiler crash",
    "no_code": "no program",
    "output": "wrong output",
    "runtime": "runtime error",
    "truncated": "cut off",
}
_NAMES = {
    **_CAUSES,
    **_ERROR_CLASSES,
    "budget_exceeded": _CAUSES["budget"],
    "by_turn": "by turn",
    "first_attempt": "first attempt",
}
_RAW_ENDING = re.compile(rf"\b({'|'.join(_WITHOUT_A_CAUSE)})(?:: (\w+))?(?= \(x)")
_RAW_NAME = re.compile(r"\b[a-z]+(?:_[a-z]+)+\b")
_COLUMNS_OF_RAW_NAMES = ("causes", "metric", "by error class")


class Ending(NamedTuple):
    """`why` is given where the conversation was not measured."""

    kind: Kind
    words: str
    why: str = ""


def ending_of(row: Score, scores: Scores) -> Ending:
    match row.status:
        case "green":
            return Ending("repaired" if row.failures else "green", f"green at turn {row.turns}")
        case "turn_limit":
            return Ending("failed", "never green: it used all its turns")
        case "context_limit":
            return Ending("failed", "never green: it outgrew the model's context window")
        case "skipped":
            return Ending("skipped", "skipped", "the run stopped early, with its answer clear")
        case status:
            return Ending("unmeasured", "not measured", _why(status, cause_of(row, scores)))


def class_in_words(error_class: str) -> str:
    """A stage keeps the name that the experiment gave it."""
    return _ERROR_CLASSES.get(error_class, error_class)


def in_words(text: str) -> str:
    """For a text that is shared with summary.md, which keeps the log's names for scripts."""
    text = _RAW_ENDING.sub(lambda found: _why(found[1], found[2]), text)
    return _RAW_NAME.sub(lambda found: _NAMES.get(found[0], found[0]), text)


def table_in_words(table: Table) -> Table:
    """Only the columns that hold the log's names are touched."""
    rows = [
        [
            in_words(cell) if heading in _COLUMNS_OF_RAW_NAMES else cell
            for heading, cell in zip(table.header, row, strict=True)
        ]
        for row in table.rows
    ]
    return table._replace(rows=rows)


def _why(status: str, cause: str | None) -> str:
    return _CAUSES.get(cause, cause.replace("_", " ")) if cause else _WITHOUT_A_CAUSE[status]
