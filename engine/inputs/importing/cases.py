"""Any list of tasks that have cases of input and output."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from ....events.ranges import Identifier
from ....events.task import Label
from ...toolchains.presets import load_preset
from ..files import read_text
from ..shape import Document, Place, structure
from .found import FieldNames, Found, FoundCohort, LeftOut

_USUAL = {
    "id": ("id", "task_id", "problem_id", "question_id", "name"),
    "description": ("description", "question", "statement", "problem", "prompt", "text"),
    "cases": (
        "cases",
        "input_output_examples",
        "test_cases",
        "testcases",
        "tests",
        "input_output",
        "examples",
    ),
    "input": ("input", "stdin", "inputs", "in"),
    "output": (
        "output",
        "expected_stdout",
        "stdout",
        "expected_output",
        "expected",
        "outputs",
        "out",
    ),
}
# Contest sets keep these parts of a statement in fields of their own.
_FURTHER_PARTS = {
    "Input": ("input_format", "input_spec", "input_specification"),
    "Output": ("output_format", "output_spec", "output_specification"),
    "Constraints": ("constraints",),
}
_SETTINGS = {"match": "trim"}

_ESOLANGS = {
    "brainfuck": "bf",
    "befunge98": "b98",
    "whitespace": "ws",
    "unlambda": "unl",
    "shakespeare": "spl",
}
_INTERPRET = '''"""Runs one of EsolangBench's interpreters: interpret.py LANGUAGE PROGRAM"""

import sys

from interpreters import get_interpreter

with open(sys.argv[2], encoding="utf-8", newline="") as program:
    result = get_interpreter(sys.argv[1]).run(program.read(), sys.stdin.read(), 86_400)
sys.stdout.write(result.stdout)
sys.stderr.write(result.stderr)
sys.exit(result.exit_code)
'''


def cohorts_for(source: Path, fields: FieldNames) -> tuple[FoundCohort, ...]:
    """EsolangBench's repository holds its own languages, beside its data."""
    package = source.resolve().parent.parent
    if not fields.languages and (package / "interpreters" / "befunge98.py").is_file():
        return tuple(_esolang(name, package) for name in _ESOLANGS)
    presets = map(load_preset, fields.languages or ("python",))
    return tuple(
        FoundCohort(preset.name, preset.keys["extension"], {"language": preset.name}, {}, _SETTINGS)
        for preset in presets
    )


def has_a_description(record: Document, fields: FieldNames) -> bool:
    names = [fields.description_field] if fields.description_field else _USUAL["description"]
    return any(_value_at(record, name) is not None for name in names)


def with_cases(
    record: Document,
    place: Place,
    fields: FieldNames,
    cohorts: tuple[FoundCohort, ...],
    number: int,
) -> Found:
    """A record with no id is named by its `number` in the file."""
    has_id = fields.id_field or any(name in record for name in _USUAL["id"])
    task_id = _field(record, "id", fields.id_field) if has_id else number
    description = _description(record, place, fields)
    first, *others = _cases(record, place, fields)
    keys = {"description": description, "title": record.get("title"), **first, "cases": others}
    reference = _value_at(record, fields.reference_field) if fields.reference_field else None
    labels = {name: _value_at(record, name) for name in fields.label_fields or ("difficulty",)}
    return Found(
        structure(task_id, Identifier, place / "id"),
        keys,
        cohorts,
        reference=structure(reference or None, str | None, place / "reference"),
        meta={name: label for name, label in labels.items() if isinstance(label, Label)},
        note="" if fields.cases_field else _unused_cases(record),
    )


def _description(record: Document, place: Place, fields: FieldNames) -> str:
    statement = _field(record, "description", fields.description_field)
    parts = [structure(statement, str, place / "description")]
    for heading, names in _FURTHER_PARTS.items():
        texts = (text for text in map(record.get, names) if isinstance(text, str))
        parts += (f"{heading}:\n{text}" for text in texts if text.strip() not in parts[0])
    return "\n\n".join(parts)


def _unused_cases(record: Document) -> str:
    """A set may keep its statement's examples under a usual name, and its tests under another."""
    used = next((name for name in _USUAL["cases"] if record.get(name) is not None), None)
    others = [
        name
        for name, value in record.items()
        if name != used
        and ("tests" in name.lower() or "cases" in name.lower())
        and value
        and isinstance(value, list | dict | str)
    ]
    advice = "is not used. If it holds the real tests, name it with --cases-field"
    return f"its `{others[0]}` {advice}" if others else ""


def _cases(record: Document, place: Place, fields: FieldNames) -> list[dict[str, str]]:
    """From a list of cases, from two parallel lists, or from the record itself as one case."""
    is_nested = fields.cases_field or any(name in record for name in _USUAL["cases"])
    holder = _field(record, "cases", fields.cases_field) if is_nested else record
    if isinstance(holder, str):
        with suppress(ValueError, RecursionError):  # Data frames keep nested values as JSON text.
            holder = json.loads(holder, parse_float=str)
    cases: list[dict[str, str]] = []
    for table in cast(list[Any], holder) if isinstance(holder, list) else [holder]:
        if not isinstance(table, dict):
            raise LeftOut("its cases are not objects. Name the right field with --cases-field")
        table = cast(Document, table)
        if table.get("fn_name") or table.get("testtype") == "functional":
            raise LeftOut("its cases call a function, and are not input and output")
        inputs = _field(table, "input", fields.input_field)
        outputs = _field(table, "output", fields.output_field)
        inputs, outputs = (_texts(each, place / "cases") for each in (inputs, outputs))
        if table is not holder and max(len(inputs), len(outputs)) > 1:
            # They could be lines, arguments or alternatives, and a wrong guess changes the task.
            raise LeftOut("one of its cases holds a list, and not one input and one output")
        if len(inputs) != len(outputs):
            raise LeftOut("it has not as many inputs as outputs")
        pairs = zip(inputs, outputs, strict=True)
        cases += ({"stdin": stdin, "expected_stdout": output} for stdin, output in pairs)
    if not any(case["expected_stdout"].strip() for case in cases):
        raise LeftOut("it has no case with any output, so an empty program would pass")
    return cases


def _texts(value: object, place: Place) -> list[str]:
    values = cast(list[object], value) if isinstance(value, list) else [value]
    texts = (str(structure(each, str | int, place)) for each in values)
    # Python reads a carriage return away, where C and Bash would take it for input.
    return [text.replace("\r\n", "\n") for text in texts]


def _field(table: Document, role: str, name: str | None) -> Any:
    for candidate in [name] if name else _USUAL[role]:
        if (value := _value_at(table, candidate)) is not None:
            return value
    known = ", ".join(list(table)[:20])
    raise LeftOut(f"it has no `{name or role}`. Name one of {known} with --{role}-field")


def _value_at(table: Document, name: str) -> Any:
    """`a.b` is the field `b` inside `a`, and `a.0` the first item of `a`."""
    if name in table:
        return table[name]
    value: Any = table
    try:
        for part in name.split("."):
            value = cast(list[Any], value)[int(part)] if isinstance(value, list) else value[part]
    except (LookupError, TypeError, ValueError):
        return None
    return value


def _esolang(name: str, package: Path) -> FoundCohort:
    """The interpreters are copied, since programs must not be able to read the data near them."""
    files = {
        f"toolchain/interpreters/{path.name}": read_text(path)
        for path in sorted(package.glob("interpreters/*.py"))
    }
    files["toolchain/interpret.py"] = _INTERPRET
    files[f"{name}.md"] = read_text(package / "docs" / f"{name}.md")
    extension = _ESOLANGS[name]
    keys = {
        "spec": f"{name}.md",
        "extension": extension,
        "tags": sorted({name, name.removesuffix("98")}),
        "prompt": "{description}\n\nReply with the program in one fenced code block.",
        "uses": ["toolchain"],
        "run": ["python3", "-B", "{here}/toolchain/interpret.py", name, f"prog.{extension}"],
    }
    return FoundCohort(name, extension, keys, files, _SETTINGS)
