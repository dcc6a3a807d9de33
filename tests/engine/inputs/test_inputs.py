"""Files as people save them, and bad input: exit 2 with the file and the key, and no run."""

import json
import os

import pytest
from study import COMMAND, SHELL, Run, Study, harness
from xmodel_harness.engine.inputs.experiment import load_experiment
from xmodel_harness.engine.inputs.files import TASK_LIMIT, TEXT_LIMIT
from xmodel_harness.events.errors import InputError


def load(study, **overrides):
    return load_experiment(study.save(), overrides).plan


def test_files_saved_on_windows_under_an_odd_path_in_the_c_locale_give_the_same_run(tmp_path):
    runs = []
    for name in ("clean", "mes études, été"):
        study = Study(tmp_path / name)
        study.write("spec.md", "Écrivez.\nVite.\n")
        study.settings["cohorts"]["sh"]["files"] = {"lib.sh": "lib.sh"}
        study.write("lib.sh", "word=é\n")
        study.task("é", "echo non", ". ./lib.sh; echo $word", expected_stdout="é\n")
        study.write("tasks/é.reference.sh", "true\necho é\n")
        arguments = study.arguments()
        for path in study.folder.rglob("*.*") if runs else ():
            text = path.read_text(encoding="utf-8")
            if path.suffix == ".json":
                text = json.dumps(json.loads(text), indent="\t", ensure_ascii=False)
            path.write_text(text, encoding="utf-8-sig", newline="\r\n")
        env = {"LANG": "C", "LC_ALL": "C"} if runs else {}
        runs.append(Run(harness(*arguments, env=env).stdout.strip()))
    assert runs[0].column("turns_to_green") == ["2"]
    assert runs[0].files() == runs[1].files()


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


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_turn": 3}, "`max_turn` is not a known key. Did you mean `max_turns`?"),
        ({"max_turns": "5"}, "`max_turns` must be a whole number, not '5'"),
        ({"max_turns": True}, "`max_turns` must be a whole number"),
        ({"samples": 0}, "`samples` must be from 1"),
        ({"token_budget": 10**30}, "`token_budget` must be from 0"),
        ({"cost_budget": float("nan")}, "`cost_budget` must be from 0"),
        ({"match": "fuzzy"}, '`match` must be "exact" or "trim" or a list'),
        ({"max_turns": 2.5}, "`max_turns` must be a whole number, not 2.5"),
        ({"tasks": "gone"}, "`tasks` names"),
        ({"match": []}, "`match` is empty"),
        ({"limits": {"memory": 1}}, "Did you mean `memory_mb`?"),
        ({"cohorts": {}}, "`cohorts` is missing"),
        ({"cohorts": []}, "`cohorts` must be a table"),
        ({"cohorts": {"../x": SHELL}}, "it names a folder"),
        ({"models": {"m": {"temprature": 1}}}, "`models.m.temprature` is not a known key"),
        ({"models": {"m": {"price": {"input": 1}}}}, "`models.m.price.output` is missing"),
        ({"models": {"m": {"deadline": 0}}}, "`models.m.deadline` must be from"),
        ({"models": {"m": "id"}}, "`models.m` must be a table"),
    ],
)
def test_a_bad_experiment_names_the_file_and_key(study, settings, message):
    study.task("t")
    study.settings |= settings
    with pytest.raises(InputError) as error:
        load(study)
    assert str(error.value).startswith(f"{study.file}: ") and message in str(error.value)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"run": "sh prog.sh"}, r"`cohorts.sh.run` must be a list, such as"),
        ({"run": []}, r"`cohorts.sh.run` is empty"),
        ({"run": ["sh", 1]}, r"`cohorts.sh.run\[1\]` must be text"),
        ({"run": ["sh", "\0"]}, r"NUL"),
        ({"stages": [{"name": "x"}]}, r"`cohorts.sh.stages\[0\].command` is missing"),
        ({"stages": [{"name": "output", "command": ["sh"]}]}, r"is an error class"),
        ({"feedback": "strip"}, r'must be "full" or "stripped" or "none"'),
        ({"spec": "none.md"}, r"`cohorts.sh.spec` names .*none.md: cannot be read"),
        ({"program": "../prog.sh"}, r"not inside the scratch folder"),
        ({"files": {"/tmp/x": "spec.md"}}, r"not inside the scratch folder"),
        ({"prompt": "Go."}, r"Put \{description\} in it"),
        ({"error_pattern": "("}, r"not a regular expression"),
    ],
)
def test_a_bad_cohort(study, keys, message):
    study.task("t")
    study.settings["cohorts"]["sh"] |= keys
    with pytest.raises(InputError, match=message):
        load(study)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"id": "../x"}, "`id` is '../x'"),
        ({"id": 7}, "`id` must be text"),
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


def test_a_whole_number_may_be_written_with_a_point_and_lines_may_end_in_cr(study):
    study.task("t")
    study.settings["token_budget"] = 5e5
    (study.folder / "spec.md").write_bytes(b"one\rtwo\r")
    plan = load(study)
    assert (repr(plan.settings.token_budget), plan.cohorts["sh"].spec) == ("500000", "one\ntwo\n")


def test_the_command_refuses_before_a_run_folder_exists(study):
    assert "no tasks found" in study.refusal()
    study.task("t", "echo ok")
    assert "`max_turns` must be from 1" in study.refusal("--max-turns", 0)
    assert "Did you mean `sh`?" in study.refusal("--cohort", "shh")
    assert "no events.jsonl here" in study.refusal("--reuse", study.folder)
    study.write("tasks/t.reference.sh", "echo no")
    assert 'expected "ok\\n", got "no\\n"' in study.refusal()
    study.settings["cohorts"]["sh"]["run"] = ["nonesuch"]
    assert "cohorts.sh: nonesuch is not on PATH" in study.refusal()


def test_a_model_and_its_key_are_needed(study):
    study.task("t")
    study.script = None
    assert "--model" in study.refusal()
    assert "IONOS_API_TOKEN" in study.refusal("--model", "m")
    assert "IONOS_API_TOKEN" in study.refusal("--model", "m", env={"IONOS_API_TOKEN": " "})


def test_models_are_chosen_by_name_or_id_and_keep_their_keys_to_themselves(study):
    study.task("t")
    study.settings["models"] = {
        "a": {"id": "vendor/a"},
        "b": {"base_url": "https://api.openai.com/v1", "api_key_env": "B_KEY"},
        "c": {"base_url": "http://127.0.0.1:1/v1"},
    }
    models = load(study).models
    assert [model.api_key_env for model in models.values()] == ["IONOS_API_TOKEN", "B_KEY", None]
    assert [models[name].max_tokens_field for name in "ab"] == [
        "max_tokens",
        "max_completion_tokens",
    ]
    assert list(load(study, models=["vendor/a", "c", "new"]).models) == ["a", "c", "new"]
    del study.settings["models"]["a"]
    with pytest.raises(InputError, match=r"--model cc is not in the experiment\. Did you mean `c`"):
        load(study, models=["cc"])
    with pytest.raises(InputError, match="one key to several endpoints"):
        load(study, api_key_env="KEY")


def test_odd_names_stay_text_and_stay_inside_the_run(study):
    task, model = "=1+1,|<script>\x1b[31m", "../../@a/b"
    study.task(task, "echo '\x1b]0;title\x07'", "echo ok")
    run = study.run("--model", model, "--model", "..")
    assert [row["task_id"] for row in run.rows] == [f"'{task}".replace("\x1b", "\\x1b")] * 2
    assert len(list(run.folder.glob("per_cohort/sh/*/*/1/turn_2_program.sh"))) == 2
    shown = harness("show", run, "--model", model).stdout
    assert "\x1b" not in shown + run.stderr + run.text("summary.md")


def test_a_closed_pipe_is_no_traceback(study):
    study.task("t", "echo ok")
    run = study.run()
    pipe = ("sh", "-c", f'"{COMMAND}" "$@" | true', "-")
    assert harness("export", run, command=pipe).stderr == ""


def test_a_task_with_the_wrong_file_name_is_pointed_out(study):
    study.task("t", "echo ok")
    study.write("tasks/u.task.json.txt", '{"expected_stdout": ""}')
    assert "u.task.json.txt is left out" in study.run().stderr
