"""What programs and replies really do, through real compilers."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from study import COMMAND, PYTHON, SHELL, C, Run, Study, harness, reply

CASES = {"stdin": "1\n", "expected_stdout": "2\n"} | {
    "cases": [{"stdin": "7331\n", "expected_stdout": "14662\n"}]
}
BIG = "x" * 999_999 + "\n"
# The reply, the task's keys, and then the error class and the feedback.
SHELL_PROGRAMS = {
    "right": ("echo ok", {}, None, ""),
    "wrong": ("echo 'line 3  no'", {}, "output", 'output: wrong output, got "line 3  no\\n"'),
    "exit_1": ("echo ok; echo sorry >&2; exit 1", {}, "runtime", "runtime: exit status 1\nsorry"),
    "segfault": ("echo ok; kill -SEGV $$", {}, "runtime", "runtime: killed by signal 11 (SIGSEGV)"),
    "self_kill": ("kill -KILL $$", {}, "runtime", "runtime: killed by signal 9 (SIGKILL)"),
    "megabyte": ("head -c 999999 /dev/zero | tr '\\0' x; echo", {"expected_stdout": BIG}, None, ""),
    "big_input": ("cat", {"stdin": BIG, "expected_stdout": BIG}, None, ""),
    "ignores_input": ("echo ok", {"stdin": BIG}, None, ""),
    "endless": ("yes", {}, "runtime", "runtime: more than 16 MB of output"),
    "endless_stderr": ("yes >&2", {}, "runtime", "runtime: more than 16 MB of output"),
    "stubborn": ("trap '' TERM; while :; do :; done", {}, "runtime", "runtime: timeout after 1s"),
    "closes_pipes": ("exec >&- 2>&-; sleep 99", {}, "runtime", "runtime: timeout after 1s"),
    "child_holds_pipe": ("sleep 99 & echo ok", {}, None, ""),
    "reads_no_input": ("cat; echo ok", {}, None, ""),
    "not_utf8": ("printf '\\377'", {}, "output", 'output: wrong output, got "\ufffd"'),
    "prints_the_answer": ("echo 2", CASES, "output", "output: failed on a hidden case"),
    "echoes_hidden_input": (
        "read n; [ $n = 1 ] && echo 2 || { echo $n >&2; exit $((n % 256)); }",
        CASES,
        "runtime",
        "runtime: failed on a hidden case",
    ),
    "guarded": ("echo 3", CASES, "output", 'output: expected "2\\n", got "3\\n"'),
    "weakly_guarded": (
        "echo 3",
        {"cases": [{"stdin": "x", "expected_stdout": "ok\n"}]},
        "output",
        'output: wrong output, got "3\\n"',
    ),
    "scratch_path": ("echo $PWD/a $PWD >&2; exit 3", {}, "runtime", "runtime: exit status 3\na ."),
    "missing_command": ("nonesuch", {}, "runtime", None),
    "syntax": ("if", {}, "syntax", None),
    "odd_characters": ("echo ok # \ud835 \0 \u2028 \x85", {}, None, ""),
    "leaves_a_mess": (
        "mkdir -p a/b; touch a/b/c; chmod 0 a/b a; mkfifo f; ln -s / l; echo ok",
        {},
        None,
        "",
    ),
    "dies_once": ("[ -e f ] || { : > f; kill -KILL $$; }; echo ok", {}, "runtime", None),
    "uses_up_a_file": (
        "[ -e left ] || cat data; rm data; : > left",
        {"files": {"data": "ok\n"}, "cases": [{"expected_stdout": "ok\n"}] * 2},
        None,
        "",
    ),
    "polls": ("while :; do sleep 0.01; done", {}, "runtime", "runtime: timeout after 1s"),
    "starts_fresh": ("ls -A", {"expected_stdout": "prog.sh\n"}, None, ""),
    "empty": ("", {"expected_stdout": ""}, "no_code", "no_code: the reply holds no program"),
    "null": (reply(None), {"expected_stdout": ""}, "no_code", None),
    "thinks_forever": ("<think>echo ok", {}, "no_code", None),
    "reasons_apart": (reply("echo ok", reasoning_content="echo no"), {}, None, ""),
    "cut_off": (reply("if true; then", finish_reason="length"), {}, "truncated", None),
    "cut_off_but_right": (reply("echo ok", finish_reason="length"), {}, None, ""),
}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("programs"))
    study.settings |= {"max_turns": 1, "cohorts": {"sh": SHELL | {"timeout": 1}}}
    for name, (program, keys, _, _) in SHELL_PROGRAMS.items():
        study.task(name, program, **keys)
    return study.run()


@pytest.mark.parametrize("name", SHELL_PROGRAMS)
def test_each_program_gets_its_class_and_feedback(sweep, name):
    _, _, error_class, feedback = SHELL_PROGRAMS[name]
    (check,) = sweep.checks(name)
    assert check.get("error_class") == error_class
    assert feedback is None or check.get("feedback", "") == feedback


def test_their_log_is_small_has_one_record_a_line_and_replays(sweep, tmp_path):
    assert len(sweep.text("events.jsonl").splitlines()) == len(sweep.events())
    assert max(len(json.dumps(check)) for check in sweep.checks()) < 200_000
    assert set(sweep.column("prompt_tokens")) == {"100"}
    harness("replay", sweep, "--out", tmp_path, "--artifacts")
    assert Run(tmp_path).files() == sweep.files()


def test_the_three_feedback_policies(study):
    policies = ("full", "stripped", "none")
    study.settings["cohorts"] = {name: C | {"feedback": name} for name in policies}
    study.task("t", "int main(void) { return missing; }")
    run = study.run("--max-turns", 1)
    full, stripped, none = (run.checks(cohort=name)[0]["feedback"] for name in policies)
    assert full.startswith("build: ") and "prog.c:1:25: error" in full
    assert "missing" in stripped and "prog.c:1:25" not in stripped
    assert none == "The attempt failed."
    assert "prog.c:1:25: error" in run.text("per_cohort/stripped/t/turn_1_check_stderr.txt")


def test_a_repair_is_asked_for_with_the_answer_and_the_feedback(study):
    study.task("t", "<think>hm</think>echo no", "echo ok")
    run = study.run()
    assert json.loads(run.text("per_cohort/sh/t/turn_2_request.json")) == [
        {"role": "system", "content": "Write a program.\n"},
        {"role": "user", "content": "Solve t."},
        {"role": "assistant", "content": "echo no"},
        {"role": "user", "content": 'output: wrong output, got "no\\n"'},
    ]
    assert run.text("scores.csv").endswith("\nsh,t,false,2,200,0,output,green\n")


def test_show_expected_reveals_the_visible_answer_and_the_summary_says_so(study):
    study.task("t", "echo no")
    study.task("u", "echo 2", **CASES)
    run = study.run("--show-expected", "--max-turns", 1)
    assert run.checks("t")[0]["feedback"] == 'output: expected "ok\\n", got "no\\n"'
    assert "14662" not in run.checks("u")[0]["feedback"]
    assert "show-expected" in run.text("summary.md").replace("\\", "")


@pytest.mark.parametrize(("match", "status"), [("exact", "turn_limit"), ("trim", "green")])
def test_trim_ignores_only_trailing_white_space(study, match, status):
    study.settings |= {"match": match, "max_turns": 1}
    study.task("a", "printf 'ok \\r\\n\\n'")
    study.task("b", "echo ' ok'")
    assert study.run().column("final_status") == [status, "turn_limit"]


def test_cached_and_reasoning_tokens_are_parts_and_not_extras(study):
    usage = {"prompt_tokens": 10, "completion_tokens": 100, "total_tokens": 110}
    usage["prompt_tokens_details"] = {"cached_tokens": 5}
    usage["completion_tokens_details"] = {"reasoning_tokens": 80}
    study.task("t", {"content": "echo ok", "usage": usage})
    assert study.run().text("scores.csv").endswith(",10,100,,green\n")


@pytest.mark.extended
def test_a_busy_machine_never_causes_a_timeout(study):
    """Each program needs most of its limit, and shares its core with two others."""
    study.settings["cohorts"]["sh"] |= {"timeout": 0.6}
    spin = "import time\nwhile time.process_time() < {}: pass"
    study.task("one", f"python3 -S -c '{spin.format(0.4)}'; echo ok")
    study.task("many", f"for n in $(seq 12); do python3 -S -c '{spin.format(0.03)}'; done; echo ok")
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    rivals = [subprocess.Popen([*one_core, "sh", "-c", "while :; do :; done"]) for _ in range(2)]
    try:
        run = study.run(
            "--concurrency",
            64,
            env={"PATH": f"{Path(COMMAND).parent}:/usr/bin:/bin"},
            command=(*one_core, COMMAND),
        )
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    assert run.column("final_status") == ["green"] * 2


def test_the_program_is_built_once_for_all_cases(study):
    count = {"name": "count", "command": ["sh", "-c", "echo ok >> builds"]}
    study.settings["cohorts"]["sh"]["stages"] = [count]
    cases = [{"stdin": str(n), "expected_stdout": "ok\n"} for n in range(5)]
    study.task("t", "cat builds", cases=cases)
    (check,) = study.run().checks()
    assert [step["name"] for step in check["steps"]] == ["count", *["run"] * 6]
    assert "error_class" not in check


def test_a_stage_has_a_time_limit_and_may_report_on_stdout(study):
    stage = {"name": "lint", "command": ["sh", "prog.sh"], "timeout": 0.2}
    study.settings["cohorts"]["sh"]["stages"] = [stage]
    study.task("slow", "sleep 99")
    study.task("loud", "echo on stdout; exit 2")
    run = study.run("--max-turns", 1)
    assert run.checks("slow")[0]["feedback"] == "lint: timeout after 0.2s"
    assert run.checks("loud")[0]["feedback"] == "lint: on stdout"


def test_checks_that_share_a_cache_never_see_each_others_output(study):
    build = "cp prog.sh {here}/cache/built; sleep 0.02"
    cohort = {"stages": [{"name": "build", "command": ["sh", "-c", build]}], "writable": ["cache"]}
    study.settings["cohorts"]["sh"] |= cohort | {"run": ["sh", "{here}/cache/built"]}
    study.write("cache/built", "")
    for n in range(8):
        study.task(f"t{n}", f"echo {n}", expected_stdout=f"{n}\n")
    assert study.run().column("turns_to_green") == ["1"] * 8


def test_a_command_that_names_the_wrong_file_is_refused_without_a_reference(study):
    study.settings["cohorts"] = {"py": PYTHON | {"run": ["python3", "main.py"]}}
    study.task("t", "print('ok')")
    assert "main.py" in study.refusal()


@pytest.mark.parametrize(("proven", "status"), [(True, "turn_limit"), (False, "unfinished")])
def test_a_build_that_makes_no_program_is_the_models_fault_once_proven(study, proven, status):
    stage = {"name": "build", "command": ["sh", "prog.sh"]}
    study.settings["cohorts"]["sh"] |= {"stages": [stage], "run": ["./made"]}
    study.task("t", "true")
    if proven:
        study.write("tasks/t.reference.sh", "printf '#!/bin/sh\\necho ok' > made; chmod +x made")
    run = study.run("--max-turns", 1, expect=0 if proven else 1)
    assert run.column("final_status") == [status]
