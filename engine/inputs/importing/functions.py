"""Sets of function tasks: HumanEval and those of its shape, MBPP, and MultiPL-E."""

import re
from functools import cache

from ....events.errors import InputError
from ....events.ranges import Identifier
from ....events.task import fenced
from ...checks.drivers.functions import EXTENSIONS
from ...toolchains.presets import load_preset
from ..shape import Document, Place, structure
from .found import Found, FoundCohort, LeftOut

_SPEC = """You write functions in {title}.

Reply with the whole function, and any imports and helpers that it needs, in one fenced code block.
If you are then shown an error, reply with the whole corrected code.
"""
_SECONDS = 15  # As MultiPL-E allows. The slowest of MBPP's references needs several.
_HUMANEVAL_SECONDS = 3  # As its own evaluator allows.

# MultiPL-E's tests need these libraries. As the `version`, each is tried before anything is spent.
_LIBRARIES = {
    "lua": ["lua", "-e", "print(_VERSION, require('luaunit').VERSION)"],
    "pl": ["perl", "-MTest::Deep", "-e", "print qq($^V $Test::Deep::VERSION)"],
    "rb": ["ruby", "-rtest/unit/version", "-e", "puts RUBY_VERSION, Test::Unit::VERSION"],
    "rkt": ["racket", "-l", "racket/base", "-l", "rackunit", "-e", "(display (version))"],
}
# No program could pass these, which would count against their language.
_UNSOLVABLE = (
    (("java",), r"\b(Pair|Triplet|Quartet)(<|\.with\b)", "it needs the javatuples library"),
    (("php",), r"^function strlen\(", "PHP has a `strlen` of its own, which cannot be replaced"),
    (("cpp",), r"\bstd::nullopt \w", "its prompt takes `std::nullopt` for a type"),
    (("jl",), r"^function .*\}>", "its prompt is not valid Julia"),
    (("js", "ts"), r'\bcandidate\("[^"\n]*$', "its tests have a line break inside a string"),
)
_SIGNATURE = re.compile(
    r"^[ \t]*(?:\(define \(([^\s()]+)|sub (\w+)|(\w+) *<- *function"
    r"|(?:[^\s#/(-][^(\n]*?)??(\w+)\()",
    re.MULTILINE,
)


def is_a_function(record: Document) -> bool:
    return isinstance(record.get("prompt"), str) and _tests_key(record) is not None


def is_mbpp(record: Document) -> bool:
    return "code" in record and isinstance(record.get("test_list", record.get("test")), list)


def function(record: Document, place: Place, language: str) -> Found:
    """`language` is taken where the record names none."""
    is_translated = "name" in record and "language" in record
    key = "name" if is_translated else "task_id"
    task_id: str = structure(record.get(key), Identifier, place / key)
    family, _, number = task_id.partition("/")
    prefix, test = record["prompt"], record[_tests_key(record) or ""]
    if "language" in record:
        language = structure(record["language"], str, place / "language").rpartition(".")[2]
    elif family.lower() in ("cpp", "go", "java", "javascript", "rust"):
        raise LeftOut("of HumanEval-X, only Python is read. MultiPL-E has the other languages")
    is_the_original = family == "HumanEval" and "numpy" not in test  # HumanEval+ has more tests.
    cohort = _cohort(language, is_translated=is_translated, is_humaneval=is_the_original)
    for extensions, pattern, reason in _UNSOLVABLE:
        if cohort.extension in extensions and re.search(pattern, f"{prefix}\n{test}", re.MULTILINE):
            raise LeftOut(reason)
    prefix = prefix.replace("import org.javatuples.*;\n", "")  # In every Java prompt.
    entry_point = record.get("entry_point") or _entry_point(prefix, cohort.extension)
    body = record.get("canonical_solution")
    return Found(
        task_id,
        {"entry_point": entry_point, "prefix": prefix, "test": test},
        (cohort,),
        reference=body if isinstance(body, str) and body.strip() else None,
        alias=f"HumanEval_{number}_{entry_point}",
        note="is checked by its `test` alone, not `plus_input`" if "plus_input" in record else "",
    )


def mbpp(record: Document, place: Place) -> Found:
    """As in its paper, the model is shown the assertions, which alone give the function's name."""
    task_id: str = structure(record.get("task_id"), Identifier, place / "task_id")
    key = "text" if "text" in record else "prompt"
    text = structure(record.get(key), str, place / key)
    code = structure(record["code"], str, place / "code").replace("\r\n", "\n")
    key = "test_list" if "test_list" in record else "test"
    assertions = "\n".join(structure(record[key], tuple[str, ...], place / key))
    setup = [*(record.get("test_imports") or ()), record.get("test_setup_code") or ""]
    extended = record.get("test")  # MBPP+ has more tests than it shows.
    test = "\n".join((*setup, extended if isinstance(extended, str) else assertions))
    defined = set(re.findall(r"^(?:def|class) +(\w+)", code, re.MULTILINE))
    called = (name for name in re.findall(r"(\w+) *\(", assertions) if name in defined)
    if (entry_point := next(called, None)) is None:
        raise LeftOut("its tests call no function that its code defines")
    keys = {
        "description": f"{text} Your code should pass these tests:\n\n{fenced(assertions)}",
        "entry_point": entry_point,
        "test": test.replace("\r\n", "\n").lstrip("\n"),
    }
    return Found(task_id, keys, (_cohort("python"),), code, _split(task_id))


def _split(task_id: str) -> Document:
    ends = {"prompting": 10, "test": 510, "validation": 600, "training": 974}
    splits = (name for name, end in ends.items() if task_id.isdecimal() and int(task_id) <= end)
    return {"split": next(splits, "other")}


def _tests_key(record: Document) -> str | None:
    return next((key for key in ("tests", "test") if isinstance(record.get(key), str)), None)


@cache
def _cohort(
    language: str, *, is_translated: bool = False, is_humaneval: bool = False
) -> FoundCohort:
    try:
        preset = load_preset(language)
    except InputError:
        raise LeftOut(f"there is no bundled language for {language}") from None
    extension = preset.keys["extension"]
    if extension.lower() not in EXTENSIONS:
        raise LeftOut(f"function tasks do not work in {preset.title}")
    spec = f"{preset.name}.md"
    keys: Document = {"language": preset.name, "spec": spec, "timeout": _SECONDS}
    if is_translated and extension in _LIBRARIES:
        keys["version"] = _LIBRARIES[extension]
    alone: Document = {"timeout": _HUMANEVAL_SECONDS} if is_humaneval else {}
    if extension == "py":
        # One lean start of the interpreter, which finds syntax errors too.
        alone |= {"stages": [], "run": ["python3", "-S", "prog.py"]}
    return FoundCohort(
        preset.name, extension, keys, {spec: _SPEC.format(title=preset.title)}, alone=alone
    )


def _entry_point(prefix: str, extension: str) -> str:
    """The function that the prefix leaves open."""
    if extension == "py":
        names = re.findall(r"^def (\w+)", prefix, re.MULTILINE)
    else:
        last_lines = "\n".join(prefix.rstrip().splitlines()[-2:])
        names = ["".join(groups) for groups in _SIGNATURE.findall(last_lines)]
    if not names:
        raise LeftOut("its prompt does not end in the start of a function")
    return names[0] if extension == "pl" else names[-1]
