"""`import` and `run --replies`, on small sets in the shapes of published ones."""

import gzip
import json

import pytest
from study import Run, harness
from xmodel_harness.engine.inputs.experiment import load_experiment
from xmodel_harness.engine.inputs.importing import FieldNames, import_benchmark
from xmodel_harness.events.errors import InputError

TWICE = {
    "task_id": "Set/0",
    "prompt": 'def twice(n):\n    """Doubles n."""\n',
    "entry_point": "twice",
    "canonical_solution": "    return 2 * n\n",
    "test": "def check(candidate):\n    assert candidate(4) == 8\n",
}


def lines(path, *records):
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))
    return path


def imported(folder, *sources, **fields):
    result = import_benchmark(sources, folder / "out", FieldNames(**fields))
    return result, load_experiment(result.experiment, {})


def translated(name, language, prompt):
    return {"name": name, "language": language, "prompt": prompt, "tests": "t", "stop_tokens": []}


def test_functions_are_imported_and_generations_scored_under_their_published_ids(tmp_path):
    source = lines(tmp_path / "set.gz", *(TWICE | {"task_id": f"Set/{n}"} for n in range(3)))
    assert "3 in python" in harness("import", source, "--out", tmp_path / "set").stdout
    samples = lines(
        tmp_path / "samples.gz",
        {"task_id": "Set/0", "completion": "    return n + n"},
        {"task_id": "Set/1", "solution": "def twice(n): return n << 1"},
        {"task_id": "Set/0", "completion": "    return n"},
    )
    flags = ("--replies", f"theirs={samples}", "--out", tmp_path / "runs")
    run = Run(harness("run", tmp_path / "set", *flags, expect=1).stdout.strip())
    rows = map(json.loads, harness("export", run, "--format", "jsonl").stdout.splitlines())
    *measured, missing = [(row["task_id"], row["sample"], row["status"]) for row in rows]
    assert measured == [("Set/0", 1, "green"), ("Set/0", 2, "turn_limit"), ("Set/1", 1, "green")]
    assert missing[0] == "Set/2" and missing[2] not in ("green", "turn_limit")
    assert "n << 1" in harness("show", run, "Set/1").stdout
    assert (
        "never overwrites" in harness("import", source, "--out", tmp_path / "set", expect=2).stderr
    )


@pytest.mark.parametrize(
    ("sample", "overrides", "message"),
    [
        ({"task_id": "Set/9", "completion": ""}, {}, "line 1: `task_id` is 'Set/9', which is no"),
        ({"task_id": "Set/0"}, {}, "`completion` is missing"),
        ({"task_id": "Set/0", "completion": 1}, {}, "`completion` must be text"),
        ({"task_id": "Set/0", "completions": []}, {}, "holds no reply"),
        (["Set/0"], {}, "must be an object"),
        ({"task_id": "Set/0", "completion": ""}, {"max_turns": 2}, "Leave out --max-turns"),
    ],
)
def test_bad_generations(tmp_path, sample, overrides, message):
    result, _ = imported(tmp_path, lines(tmp_path / "set", TWICE))
    with pytest.raises(InputError, match=message):
        replies = {"m": lines(tmp_path / "samples", sample)}
        load_experiment(result.experiment, {"replies": replies, **overrides})


def test_mbpp_names_its_function_only_in_its_assertions(tmp_path):
    task = {
        "task_id": 11,
        "text": "Sort it.",
        "code": "def helper(): pass\r\ndef order(xs):\r\n\treturn sorted(xs)",
        "test_setup_code": "xs = [2, 1]",
        "test_list": ["assert set(order(xs)) == {1, 2}"],
    }
    source = lines(tmp_path / "set", task, task | {"code": "x = 1"}, task | {"task_id": 511})
    result, loaded = imported(tmp_path, source, only=("split=test",))
    (task,) = loaded.plan.tasks.values()
    assert (task.id, task.entry_point, task.meta) == ("11", "order", {"split": "test"})
    assert "assert set(order(xs))" in task.description and task.test.startswith("xs = [2, 1]\n")
    assert [reason for _, reason in result.left_out] == [
        "its tests call no function that its code defines"
    ]


def test_translations_are_paired_by_task(tmp_path):
    heads = {
        "cpp": "// f(1)\nstd::vector<long> twice(std::vector<long> n) {\n",
        "go_test.go": "// f(1)\nfunc twice(n int) (int, int) {\n",
        "java": "import org.javatuples.*;\nclass P {\n    public static long twice(long n) {\n",
        "lua": "-- f(1)\nlocal function twice(n)\n",
        "pl": "# f(1)\nsub twice {\n    my($n) = @_;\n",
        "r": "# f(1)\ntwice <- function(n) {",
        "rkt": ";; (f 1)\n(define (twice n)\n",
        "sh": "# $(f 1)\ntwice() {\n",
    }
    name = "HumanEval_0_twice"
    records = [translated(name, language, head) for language, head in heads.items()]
    records += [
        translated("only", "rs", "fn only() {\n"),
        translated(name, "cobol", ""),
        records[0],
    ]
    records.append(translated("builtin", "php", "<?php\nfunction strlen($text) {\n"))
    original = lines(tmp_path / "original", TWICE)
    result, loaded = imported(tmp_path, original, lines(tmp_path / "set", *records))
    plan = loaded.plan
    assert list(plan.tasks) == [name, "only"]
    assert [cohort for cohort, task in plan.pairs() if task == "only"] == ["rust"]
    assert list(load_experiment(result.experiment, {"tasks": ["only"]}).plan.cohorts) == ["rust"]
    paired = [plan.task_for(cohort, task) for cohort, task in plan.pairs() if task == name]
    assert [task.entry_point for task in paired] == ["twice"] * 9
    assert not any("javatuples" in task.description for task in paired)
    assert [reason for _, reason in result.left_out] == [
        "there is no bundled language for cobol",
        "PHP has a `strlen` of its own, which cannot be replaced",
        "an earlier task has its id and language",
    ]
    assert "cobol" in (tmp_path / "out/left-out.txt").read_text()
    with pytest.raises(InputError, match="several languages"):
        load_experiment(result.experiment, {"replies": {"m": original}})
    with result.experiment.open("a") as file:
        file.write('[cohorts.added]\nlanguage = "php"\n')
    with pytest.raises(InputError, match="has no tests for php"):
        load_experiment(result.experiment, {})


@pytest.mark.parametrize(
    ("task", "fields"),
    [
        ({"id": 7, "description": "d", "tests": [{"input": n, "output": n} for n in "12"]}, {}),
        ({"id": 7, "question": "d", "input_output": '{"inputs":[1,2],"outputs":[1,2]}'}, {}),
        (
            {"no": 7, "about": {"en": "d"}, "io": [{"a": n, "b": n} for n in "12"]},
            {"id_field": "no", "description_field": "about.en", "cases_field": "io"}
            | {"input_field": "a", "output_field": "b"},
        ),
    ],
)
def test_any_list_of_cases(tmp_path, task, fields):
    source = tmp_path / "set.json"
    source.write_text(json.dumps({"version": 1, "problems": [task, {"id": 8}]}, indent=2))
    result, loaded = imported(tmp_path, source, languages=("python", "c"), **fields)
    task = loaded.plan.tasks["7"]
    assert (task.description, task.stdin, task.cases[0].expected_stdout) == ("d", "1", "2")
    assert result.counts == {"python": 1, "c": 1} and "-field" in result.left_out[0][1]


def test_the_lines_of_one_case_do_not_become_several_cases(tmp_path):
    split = {"id": 1, "question": "d", "tests": [{"input": ["1", "2"], "output": ["2", "4"]}]}
    whole = {"id": 2, "question": "d", "tests": [{"input": "1", "output": ["2"]}]}
    result, loaded = imported(tmp_path, lines(tmp_path / "set", split, whole))
    assert list(loaded.plan.tasks) == ["2"] and "holds a list" in result.left_out[0][1]


def test_tests_that_are_passed_over_for_the_examples_are_named(tmp_path):
    cases = [{"input": "1", "output": "2"}]
    record = {"id": 1, "question": "d", "examples": cases, "official_tests": cases}
    source = lines(tmp_path / "set", record, {"id": 2, "question": "d", "tests": cases})
    ((_, note),) = imported(tmp_path, source)[0].notes
    assert "`official_tests` is not used" in note
    assert not imported(tmp_path / "named", source, cases_field="official_tests")[0].notes


def test_cases_written_on_windows_give_every_language_the_same_lines(tmp_path):
    record = {"id": "t", "description": "d", "input": "a\r\nb\r\n", "output": "2\r\n"}
    task = imported(tmp_path, lines(tmp_path / "set", record))[1].plan.tasks["t"]
    assert (task.stdin, task.expected_stdout) == ("a\nb\n", "2\n")


def test_a_decimal_keeps_its_spelling(tmp_path):
    source = tmp_path / "set"
    source.write_text(
        '{"id": "plain", "question": "d", "input": 0.00001, "output": 2.50}\n'
        '{"id": "nested", "question": "d", "tests": "[{\\"in\\": 0.00001, \\"out\\": 2.50}]"}\n'
    )
    tasks = imported(tmp_path, source)[1].plan.tasks.values()
    assert [(task.stdin, task.expected_stdout) for task in tasks] == [("0.00001", "2.50")] * 2


def test_a_statement_in_several_fields_reaches_the_model_whole(tmp_path):
    parts = {"input_format": "One n.", "output_format": "Its half.", "constraints": "n is even"}
    record = {"id": "t", "question": "Halve n; n is even.", "input": "2", "output": "1", **parts}
    task = imported(tmp_path, lines(tmp_path / "set", record))[1].plan.tasks["t"]
    assert task.description == "Halve n; n is even.\n\nInput:\nOne n.\n\nOutput:\nIts half."


def exercise(folder, files, **named):
    config = json.dumps({"files": named})
    for name, text in {".meta/config.json": config, ".docs/instructions.md": "Do", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_exercises(tmp_path):
    names = {"solution": ["src/lib.rs", "Cargo.toml"], "test": ["tests/a.rs"]}
    files = {"src/lib.rs": "stub", "Cargo.toml": "", "tests/a.rs": "#[test]", "tests/b.rs": ""}
    files[".meta/example.rs"] = "right"
    names["example"] = [".meta/example.rs"]
    exercise(tmp_path / "track/plain", files, **names)
    exercise(tmp_path / "track/crates", files | {"Cargo.toml": "[dependencies]\nx = '1'"}, **names)
    exercise(tmp_path / "track/linked", files, **names)
    (tmp_path / "track/linked/secret").symlink_to(tmp_path / "track/plain/Cargo.toml")
    result, loaded = imported(tmp_path, tmp_path / "track")
    task = loaded.plan.tasks["plain"]
    assert (list(task.hidden_files), task.files) == (
        ["tests/a.rs", "tests/b.rs"],
        {"Cargo.toml": "", "src/lib.rs": "stub"},
    )
    assert loaded.references == {("rust", "plain"): {"src/lib.rs": "right"}}
    assert (loaded.plan.settings.max_turns, loaded.plan.cohorts["rust"].tests) == (2, "shown")
    assert dict(result.left_out) == {
        "track/crates": "it needs the crates x, and programs have no network",
        "track/linked": "secret lies outside its folder",
    }


def test_a_source_with_no_usable_task_writes_nothing(tmp_path):
    with pytest.raises(InputError, match="--description-field"):
        imported(tmp_path, lines(tmp_path / "set", {"id": 1, "story": "s"}))
    assert not (tmp_path / "out").exists()
