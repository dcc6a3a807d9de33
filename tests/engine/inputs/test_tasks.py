import gzip
import json
import os

import pytest
from xmodel_harness.engine.inputs.experiment import load_experiment
from xmodel_harness.engine.inputs.files import TASK_LIMIT, TEXT_LIMIT
from xmodel_harness.events.errors import InputError


def load(study, **overrides):
    return load_experiment(study.save(), overrides).plan


def test_tasks_load_the_same_from_utf16_from_jsonl_and_past_editors_files(study):
    study.task("a", title=None)
    study.task("b", stdin="1")
    expected = load(study).tasks
    files = sorted(study.folder.glob("tasks/*"))
    lines = [file.read_text() for file in files]
    files[0].write_text(lines[0], encoding="utf-16")
    study.write("tasks/._a.task.json", "\0junk")
    study.write("tasks/a.task.json~", "{")
    assert load(study).tasks == expected
    study.write("all.jsonl", "\ufeff" + "\r\n\r\n".join(reversed(lines)))
    study.settings["tasks"] = "all.jsonl"
    assert load(study).tasks == expected
    study.write("all.jsonl", lines[0] + "\n{")
    with pytest.raises(InputError, match=r"all\.jsonl line 2: not valid JSON"):
        load(study)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("indent", ["lines", None, 2])
def test_a_file_of_tasks_loads_however_it_was_saved(study, indent, encoding, pack):
    tasks = [{"id": id, "description": "é", "expected_stdout": ""} for id in (11, "HumanEval/0")]
    lines = "\r\n".join(map(json.dumps, tasks))
    text = lines if indent == "lines" else json.dumps(tasks, indent=indent)
    (study.folder / "all").write_bytes(pack(f"\n{text}\n".encode(encoding)))
    study.settings["tasks"] = "all"
    assert list(load(study).tasks) == ["11", "HumanEval/0"]
    assert list(load(study, tasks=["HumanEval/*"]).tasks) == ["HumanEval/0"]


def test_a_gzip_file_that_was_cut_short(study):
    (study.folder / "all.gz").write_bytes(gzip.compress(b"[1, 2]")[:-9])
    study.settings["tasks"] = "all.gz"
    with pytest.raises(InputError, match="the gzip file is damaged"):
        load(study)


def test_references_stand_in_the_task_or_in_a_file_or_a_folder_and_join_the_plan(study):
    study.task("inside", references={"sh": "echo ok", "py": ""})
    study.task("one", solution_files=["a.sh"])
    study.write("tasks/one.reference.sh", "A")
    study.task("two", solution_files=["a.sh", "lib/b.sh"])
    study.write("tasks/two.reference.sh/lib/b.sh", "B")
    assert [task.references for task in load(study).tasks.values()] == [
        {"sh": "echo ok"},
        {"sh": {"a.sh": "A"}},
        {"sh": {"lib/b.sh": "B"}},
    ]


def test_the_model_is_told_the_names_and_stubs_of_its_files_once(study):
    keys = {"solution_files": ["a.sh", "b.sh"], "files": {"a.sh": "stub", "data": "other"}}
    study.task("t", languages={"sh": keys})
    told = load(study).task_for("sh", "t").description
    assert told.startswith("Solve t.\n\nWrite `a.sh`, `b.sh`.")
    assert told.endswith("a.sh\n```\nstub\n```")
    study.task("t", description=told, **keys)
    assert load(study).tasks["t"].description == told


def test_a_tolerance_needs_tokens(study):
    study.task("t")
    study.settings["tolerance"] = 0.1
    with pytest.raises(InputError, match='Add match = "tokens"'):
        load(study)


def test_the_baseline_must_be_a_cohort(study):
    study.task("t")
    study.settings["baseline"] = "shh"
    with pytest.raises(InputError, match="Did you mean `sh`"):
        load(study)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"id": " "}, "cannot name a task"),
        ({"id": 1.5}, "`id` must be text"),
        ({"solution_files": ["../x"]}, "not inside the scratch folder"),
        ({"solution_files": ["a", "./a"]}, "names a file twice"),
        ({"solution_files": ["./t"], "hidden_files": {"t": ""}}, "would replace the model's"),
        ({"solution_files": ["a", "b"], "references": {"sh": ""}}, "is one text"),
        ({"solution_files": ["a"], "first_attempt": {"t": ""}}, "not in `solution_files`"),
        ({"references": {".sh": ""}}, "Write `sh`"),
        ({"id": "other"}, "Give each task its own"),
        ({"description": None}, "`description` is missing"),
        ({"expected_output": ""}, "Did you mean `expected_stdout`?"),
        ({"expected_stdout": 6}, "`expected_stdout` must be text in quotes, not 6"),
        ({"cases": [{"stdin": "1"}]}, "`cases[0].expected_stdout` is missing"),
        ({"reference_solution": "gone.sh"}, "`reference_solution` names"),
        ({"files": {"../x": ""}}, "not inside the scratch folder"),
        ({"files": {"prog.sh/x": ""}}, "both a file and a folder"),
        ({"hidden_files": {"a/../../x": ""}}, "not inside the scratch folder"),
        ({"languages": {"sh": {"files": {"/x": ""}}}}, "not inside the scratch folder"),
        ({"hidden_files": {"./prog.sh": ""}}, "would replace the model's program"),
        ({"hidden_files": {"d": ""}, "expected_stdout": ""}, "exits before the tests have run"),
        ({"languages": {".sh": None}}, "Write `sh`"),
        ({"meta": {"tags": ["a"]}}, "`meta.tags` must be"),
    ],
)
def test_a_bad_task_names_the_file_and_key(study, keys, message):
    study.task("other")
    task = {"id": "t", "description": "", "expected_stdout": "ok"} | keys
    path = study.write("tasks/t.task.json", json.dumps(task))
    with pytest.raises(InputError) as error:
        load(study)
    assert str(error.value).startswith(f"{path}: ") and message in str(error.value)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tasks/t.task.json", b'{"id": "t",}', "not valid JSON.*line 1"),
        ("tasks/t.task.json", b"", "It is empty"),
        ("tasks/t.task.json", b"[]", "must be a table"),
        ("tasks/t.task.json", b'{"id": "t", "id": "u"}', "`id` is given twice"),
        ("tasks/t.task.json", b"[" * 10**6, "nested deeper"),
        ("tasks/t.task.json", TASK_LIMIT + 1, "larger than the limit of 64 MB"),
        ("spec.md", TEXT_LIMIT + 1, "larger than the limit of 8 MB"),
        ("spec.md", "é".encode("cp1252"), "not UTF-8"),
        ("spec.md", "text".encode("utf-16"), "not UTF-8"),
        ("experiment.toml", b"tasks = tasks", "not valid TOML.*line 1"),
        ("experiment.toml", "a =\xa05".encode(), r"It reads 'a =\\xa05'"),
        ("tasks/t.task.json", b"{\n// why\n}", "It reads '// why'"),
        ("experiment.toml", b"a = " + b"[" * 10**5, "nested deeper"),
        ("mock.json", b'{"sh": {"t": {"one": {}}}}', "`sh.t.one` is not a turn"),
        ("mock.json", b'{"sh": {"t": {"1": {"contents": ""}}}}', "Did you mean `content`"),
        ("mock.json", b'{"sh": {"t": {"1": {"usage": {"prompt_tokens": -1}}}}}', "must be from 0"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_file(study, name, content, message):
    study.task("t", "echo ok")
    study.arguments()
    path = study.folder / name
    os.truncate(path, content) if isinstance(content, int) else path.write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        load_experiment(study.file, {"mock": study.folder / "mock.json"})


def test_a_task_with_the_wrong_file_name_is_pointed_out(study):
    study.task("t", "echo ok")
    study.write("tasks/u.task.json.txt", '{"expected_stdout": ""}')
    assert "u.task.json.txt is left out" in study.run().stderr
