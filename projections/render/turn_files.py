"""The per-turn files under `per_cohort/`. They are never synced, as the log can rebuild them."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import orjson

from ...events.dialogue import Turn, messages
from ...events.patterns import regex
from ...events.plan import Key, Plan
from ...events.types import first_failure

_UNSAFE = regex(r"[/\\%\x00-\x1f\x7f-\x9f]|^\.")
_LONGEST_NAME = 200
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_PRETTY = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE


def safe_name(name: str) -> str:
    """One path component, different for different names."""
    safe = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name)
    if len(safe.encode()) <= _LONGEST_NAME:
        return safe
    return f"{safe[:40]}%{hashlib.sha256(name.encode()).hexdigest()[:16]}"


def write_last_turn(run: Path, plan: Plan, key: Key, turns: Sequence[Turn]) -> None:
    """A turn that is not yet checked has only its request and response."""
    names = (key.cohort, key.task) if plan.is_single else (*key[1:3], key.model, str(key.sample))
    folder = os.path.join(run, "per_cohort", *map(safe_name, names))
    if len(turns) == 1:
        os.makedirs(folder, exist_ok=True)
    for name, content in _files(plan, key, turns).items():
        _write(f"{folder}/turn_{len(turns)}_{name}", content)


def write_turns(run: Path, plan: Plan, key: Key, turns: Sequence[Turn]) -> None:
    for count in range(1, len(turns) + 1):
        write_last_turn(run, plan, key, turns[:count])


def _files(plan: Plan, key: Key, turns: Sequence[Turn]) -> dict[str, bytes]:
    turn = turns[-1]
    usage = turn.reply.usage
    counts = {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.total,
    }
    files = {
        "request.json": orjson.dumps(messages(plan, key, turns[:-1]), option=_PRETTY),
        "response.json": orjson.dumps(
            {"usage": counts, "content": turn.reply.content}, option=_PRETTY
        ),
    }
    if turn.check:
        steps = turn.check.steps
        runs = [step for step in steps if step.case is not None]
        # The step that failed, else the visible case.
        shown = [first_failure(steps)] if steps and turn.check.error_class else runs[:1]
        stderr = "".join(step.diagnostic for step in shown)
        if isinstance(turn.submission, str):
            files[f"program.{plan.cohorts[key.cohort].extension}"] = turn.submission.encode()
        else:
            # The names come from a log, which may be a stranger's, so each is one component.
            files |= {f"file_{safe_name(n)}": text.encode() for n, text in turn.submission.items()}
        files["check_stderr.txt"] = stderr.encode()
        files["run_stdout.txt"] = "".join(s.stdout for s in shown if s.case is not None).encode()
    return files


def _write(path: str, content: bytes) -> None:
    try:
        fd = os.open(path, _CREATE, 0o666)
    except FileExistsError:
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            if file.read(len(content) + 1) == content:
                return
        os.unlink(path)  # Not emptied, since ext4 would then flush it as it is closed.
        fd = os.open(path, _CREATE, 0o666)
    try:
        while content:
            content = content[os.write(fd, content) :]
    finally:
        os.close(fd)
