import json
import shutil

import pytest
from choosing import block
from run_builder import events_of, plan_of, task, write_log
from study import SHELL, harness
from xmodel_harness.engine.runs.recheck import recheck_run
from xmodel_harness.events.cohort import Cohort
from xmodel_harness.events.errors import InputError
from xmodel_harness.events.task import listing

COMPILER = """#!/bin/sh
if grep -q {word} prog.sh; then echo "prog.sh:1: error: {message}" >&2; exit 1; fi
"""


def compile_with(study, word, message="no"):
    study.write("bin/cc", COMPILER.format(word=word, message=message), executable=True)
    study.settings["cohorts"]["sh"]["stages"] = [{"name": "build", "command": ["{here}/bin/cc"]}]


def test_recheck_tells_regressions_from_improvements_and_from_new_words(study):
    compile_with(study, "-e old -e bad")
    study.task("a", "", "echo ok # old", "echo ok # new")
    study.task("b", "echo bad", "echo ok")
    run = study.run()
    before = run.log.read_bytes()
    same = harness("recheck", run)
    assert same.stdout == "0 of 5 verdicts moved.\n"
    assert "{here}/bin/cc" in same.stderr and "None has changed" in same.stderr

    compile_with(study, "bad", "a bad word")
    better = harness("recheck", run, "--fail-on", "regressions").stdout
    assert better.startswith("Improvements:\nmock/sh/a/1 turn 2: build -> green\n")
    assert "b/1 turn 1\n  - prog.sh:1: error: no\n  + prog.sh:1: error: a bad word\n" in better

    study.task("b", cases=[{"stdin": "", "expected_stdout": "other"}])
    worse = harness("recheck", run, study.file, "--fail-on", "regressions", "--json", expect=1)
    result = json.loads(worse.stdout)
    moves = [(move["conversation"]["task"], move["now"], move["kind"]) for move in result["moved"]]
    assert moves == [("a", "green", "improvement"), ("b", "output", "regression")]
    (scores,) = result["scores"]
    assert (scores["green_before"], scores["green_now"], scores["cut_short"]) == (2, 1, 1)
    assert run.log.read_bytes() == before


def test_a_task_that_was_only_renamed_is_still_checked(study):
    compile_with(study, "nothing")
    study.task("old", "echo ok")
    run = study.run()
    study.task("new", description="Solve old.")
    (study.folder / "tasks/old.task.json").unlink()
    compile_with(study, "echo", "a bad word")
    said = harness("recheck", run, study.file, "--fail-on", "regressions", expect=1).stdout
    assert "old/1 turn 1: green -> build\n  prog.sh:1: error: a bad word\n" in said


def test_in_a_copy_of_the_project_the_copy_s_compiler_is_checked(study, tmp_path_factory):
    compile_with(study, "nothing")
    study.task("a", "echo ok")
    run = study.run()
    copy = shutil.copytree(study.folder, tmp_path_factory.mktemp("elsewhere") / "copy")
    (copy / "bin/cc").write_text(COMPILER.format(word="echo", message="broken"))
    for named, folder in ((copy / "runs" / run.folder.name, "/"), (run, copy / "bin")):
        done = harness("recheck", named, cwd=folder, expect=1)
        assert "green -> build" in done.stdout and f"experiment in {copy}." in done.stderr
    assert not recheck_run(run.folder, None, {}).moved
    assert recheck_run(run.folder, None, {}, here=copy).regressions


def test_old_replies_go_through_today_s_rule(tmp_path):
    plan = plan_of(["sh"], [task("t")], max_turns=1)
    plan.cohorts["sh"] = Cohort("", "sh", tuple(SHELL["run"]), program="prog.sh")
    events = events_of(plan, ["runtime"], content=f"[THINK]Hm.[/THINK]{block('echo 1', 'bash')}")
    run = write_log(tmp_path / "run", events)
    result = recheck_run(run, None, {})
    assert [(move.now, move.other_program) for move in result.moved] == [("green", True)]
    assert result.tallies["m", "sh"].first_attempt_now == 1
    assert not recheck_run(run, None, {}, same_programs=True).moved


def test_a_program_of_several_files_goes_through_every_command(study):
    broken = {"prog.sh": ". lib/word.sh; echo $word\n", "lib/word.sh": "word=no\n"}
    mended = broken | {"lib/word.sh": "word=ok\n"}
    first = listing(broken | {"test.sh": "exit 0"})
    repair = f"### lib/word.sh\n{block('word=ok', 'sh')}"
    study.task("a", first, repair, solution_files=list(broken), references={"sh": mended})
    run = study.run()
    failed, green = run.checks()
    assert (failed["program"], green["program"]) == (broken, mended)
    assert failed["feedback"].splitlines()[-1].startswith("Of the reply's code blocks, these were")
    assert run.text("per_cohort/sh/a/turn_2_file_lib%2Fword.sh") == "word=ok\n"
    assert "file lib/word.sh:\n    word=ok" in harness("show", run, "a").stdout
    rows = harness("export", run, "--by", "turn", "--format", "jsonl").stdout.splitlines()
    assert json.loads(json.loads(rows[1])["files"]) == mended
    assert not recheck_run(run.folder, None, {}).moved

    harness("harvest", run, "--out", study.folder / "repairs.jsonl")
    study.settings["tasks"] = "repairs.jsonl"
    assert "1 of 1 references are green" in harness("verify", study.save()).stdout
    assert [check["program"] for check in study.run().checks()] == [broken, mended]


def test_a_harvested_task_whose_first_attempt_now_passes_is_set_aside(study):
    compile_with(study, "-e old -e bad")
    for name in ("old", "bad"):
        study.task(name, f"echo ok # {name}", "echo ok", references={"sh": "echo ok"})
    harness("harvest", study.run(), "--out", study.folder / "repairs.jsonl")
    study.settings["tasks"] = "repairs.jsonl"
    compile_with(study, "bad")
    trial = study.run()
    assert "Task old is set aside for .sh" in trial.stderr
    assert (trial.column("task_id"), trial.status.strip()) == (["bad"], "ok")
    assert "1 of 1 references" in harness("verify", study.file).stdout
    compile_with(study, "nothing")
    assert "nothing to repair. Harvest" in harness(*study.arguments(), expect=2).stderr


def test_a_cohort_may_be_dropped_but_not_renamed(study):
    study.task("a", "echo ok")
    cohorts = study.settings["cohorts"]
    cohorts["old"], study.script["old"] = {"like": "sh"}, study.script["sh"]
    run = study.run().folder
    del cohorts["old"]
    assert recheck_run(run, study.save(), {}).skipped == 1
    cohorts["new"] = {"like": "sh"}
    with pytest.raises(InputError, match="has the cohort old and the experiment has new instead"):
        recheck_run(run, study.save(), {})
