"""Flags that several commands share, and how commands speak."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from ...projections.render.text import for_terminal

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)


def say(text: str) -> None:
    """For people, on stderr, which leaves stdout to the command's result."""
    with suppress(OSError):  # A closed terminal is no reason to stop paid work.
        print(for_terminal(text), file=sys.stderr, flush=True)


def show(text: str) -> None:
    print(for_terminal(text).rstrip("\n"), flush=True)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _settings(_context: object, _parameter: object, pairs: tuple[str, ...]) -> dict[str, Any]:
    import tomllib

    settings: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE.")
        try:
            settings[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key.strip()] = text  # A bare word needs no quotes.
    return settings


def replies(_context: object, _parameter: object, pairs: tuple[str, ...]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for pair in pairs:
        name, _, file = pair.partition("=")
        if not name or not file:
            raise click.BadParameter(f"{pair!r} is not MODEL=FILE.")
        if name in files:
            raise click.BadParameter(f"{name} is named twice. Join its files into one.")
        files[name] = Path(file).expanduser()
    return files


run_folder = click.argument("run", type=PATH)
out = click.option("--out", type=PATH, default="runs", help="Where run folders go [runs].")
where = together(
    click.option("--cluster", metavar="ADDRESS", help="Send the checks to a Dask scheduler."),
    click.option(
        "--no-confinement",
        "confined",
        flag_value=False,
        default=True,
        help="Run models' programs with all your rights.",
    ),
)
selection = together(
    click.option("--cohort", "cohorts", metavar="NAME", multiple=True, help="Only these cohorts."),
    click.option("--task", "tasks", metavar="ID", multiple=True, help="Only these; * matches."),
)
model = click.option(
    "--model", "models", metavar="ID", multiple=True, help="A model's id or name; repeatable."
)
changes = together(
    click.option("--base-url", metavar="URL", help="Its server, sent no key by default."),
    click.option("--api-key-env", metavar="VARIABLE", help="The variable that holds its key."),
    click.option("--token-budget", type=int, help="Tokens for the whole run."),
    click.option("--cost-budget", type=float, help="Money for the whole run; needs prices."),
    click.option("--concurrency", type=int, help="Calls in flight at once."),
    click.option("--max-tokens", type=int, help="The output cap of one reply."),
    click.option("--deadline", type=float, help="Seconds for one call."),
    click.option(
        "--artifacts/--no-artifacts", default=None, help="Write the per-turn files [yes]."
    ),
    click.option(
        "--set",
        "model_settings",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_settings,
        help="Any model key, such as temperature=0.7.",
    ),
)
sweep = together(
    out,
    model,
    changes,
    click.option("--samples", type=int, help="Conversations for each model, cohort and task."),
    click.option("--max-turns", type=int, help="Attempts in one conversation."),
    click.option("--mock", type=PATH, help="Scripted replies in place of a model."),
    click.option(
        "--show-expected", is_flag=True, default=None, help="Feedback gives the expected output."
    ),
    click.option("--stop-early", is_flag=True, default=None, help="Stop once the answer is clear."),
    click.option("--margin", type=float, help="With it, a difference this small counts as none."),
    click.option("--reuse", type=PATH, multiple=True, help="Take identical replies from this run."),
    click.option("--dry-run", is_flag=True, help="Check everything, forecast, and spend nothing."),
    where,
)
