"""Files as people save them, and bad input: exit 2 with the file and the key, and no run."""

import json

import pytest
from study import COMMAND, SHELL, Run, Study, harness
from xmodel_harness.engine.inputs.experiment import load_experiment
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


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_turn": 3}, "`max_turn` is not a known key. Did you mean `max_turns`?"),
        ({"max_turns": "5"}, "`max_turns` must be a whole number, not '5'"),
        ({"max_turns": True}, "`max_turns` must be a whole number"),
        ({"samples": 0}, "`samples` must be from 1"),
        ({"token_budget": 10**30}, "`token_budget` must be from 0"),
        ({"cost_budget": float("nan")}, "`cost_budget` must be from 0"),
        ({"match": "fuzzy"}, '`match` must be "exact" or "trim" or "tokens" or a list'),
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
        ({"models": {"m": {"price": {"input": 1, "outpt": 1}}}}, "Did you mean `output`?"),
        ({"models": {"m": {"retry_waits": [1, 10**6]}}}, "`models.m.retry_waits[1]` must be from"),
        ({"models": {"body": {"deadline": -1}}}, "`models.body.deadline` must be from 0.001"),
        ({"cohorts": {"body": SHELL | {"timeout": -1}}}, "`cohorts.body.timeout` must be from 0.0"),
        ({"cohorts": {"meta": SHELL | {"timeout": 0}}}, "`cohorts.meta.timeout` must be from 0.0"),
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
        ({"crash_pattern": "a{9999999999999}"}, r"crash_pattern` is not a regular expression"),
        ({"crash_pattern": "panic|"}, r"every failure would be a crash"),
        ({"strip": ["a", "["]}, r"`cohorts.sh.strip\[1\]` is not a regular expression"),
        ({"stages": [{"name": "compiler_crash", "command": ["sh"]}]}, r"is an error class"),
        ({"match": []}, r"`cohorts.sh.match` is empty"),
        ({"match": "fuzzy"}, r'`cohorts.sh.match` must be "exact" or'),
        ({"samples": 2}, r"Move it to the top"),
        ({"liek": "sh"}, r"Did you mean `like`"),
        ({"like": "shh"}, r"not a cohort. Did you mean `sh`"),
        ({"like": "sh"}, r"leads in a circle: sh is like sh"),
        ({"language": "klingon"}, r"`cohorts.sh.language` is not known.*python"),
        ({"spec": []}, r"`cohorts.sh.spec` is empty"),
        ({"spec": ["spec.md", 3]}, r"`cohorts.sh.spec\[1\]` must be text"),
        ({"without": ["Loops"]}, r"the spec has no Markdown headings"),
        ({"examples": [{"user": "Hi."}]}, r"examples\[0\].assistant` is missing"),
        ({"examples": [{"user": "Hi.", "assistant": " "}]}, r"assistant` is blank"),
        ({"placeholders": ["id"]}, r"is not a known key"),
        ({"prompt": "{titel}: {description}"}, r"has \{titel\}.*Did you mean \{title\}"),
        ({"prompt": "{Description}"}, r"Did you mean \{description\}"),
    ],
)
def test_a_bad_cohort(study, keys, message):
    study.task("t")
    study.settings["cohorts"]["sh"] |= keys
    with pytest.raises(InputError, match=message):
        load(study)


def test_a_whole_number_may_be_written_with_a_point_and_lines_may_end_in_cr(study):
    study.task("t")
    study.settings["token_budget"] = 5e5
    (study.folder / "spec.md").write_bytes(b"one\rtwo\r")
    plan = load(study)
    assert (repr(plan.settings.token_budget), plan.cohorts["sh"].spec) == ("500000", "one\ntwo\n")


def test_a_free_value_takes_no_range_from_its_name(study):
    study.task("t", meta={"samples": 0, "timeout": -1.0})
    body = {"max_tokens": -1, "bias": {"timeout": [-0.5]}}
    study.settings["models"] = {"m": {"body": body}}
    plan = load(study)
    assert repr(plan.tasks["t"].meta) == "{'samples': 0, 'timeout': -1.0}"
    assert plan.models["m"].body == body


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
