"""The example studies: unit tests, a benchmark, and a repair trial."""

import json
import shutil

import pytest
from study import C, Run, harness, reply

needs_cargo = pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
READS_ITS_DRIVER = """#include <stdlib.h>
Int gcd(Int a, Int b) { exit(0 * system("grep -o 'all tests passed (....)' driver.c")); }
"""


def example(folder, name):
    harness("init", folder, "--from", name)
    return folder


def scripted(folder, script, *flags, **options):
    mock = {
        cohort: {
            task: {str(n): reply(r) for n, r in enumerate(turns, 1)}
            for task, turns in tasks.items()
        }
        for cohort, tasks in script.items()
    }
    (folder / "mock.json").write_text(json.dumps(mock))
    flags = ("--mock", folder / "mock.json", "--out", folder / "runs", *flags)
    return Run(harness("run", folder / "experiment.toml", *flags, **options).stdout.strip())


@pytest.mark.parametrize(
    "name",
    [
        "starter",
        "original",
        pytest.param("unit-tests", marks=needs_cargo),
        "benchmark",
        "repair-trial",
    ],
)
def test_each_template_verifies_as_it_is(tmp_path, name):
    assert "references are green" in harness("verify", example(tmp_path, name)).stdout


def test_a_hidden_driver_with_a_compiler_in_the_home_folder(tmp_path):
    folder, home = example(tmp_path / "study", "unit-tests"), tmp_path / "home"
    shutil.move(folder / "toolchain", home / "tiny")
    text = (folder / "experiment.toml").read_text()
    text = text.replace("{here}/toolchain", "~/tiny").replace('["toolchain"]', '["~/tiny"]')
    (folder / "experiment.toml").write_text(text)
    turns = [
        '#include "driver.c"',
        "Int misnamed(Int a, Int b) { return 0; }",
        "Int gcd(Int a, Int b) { return 1; }",
        READS_ITS_DRIVER,
        (folder / "tasks/gcd.reference.c").read_text(),
    ]
    flags, env = ("--cohort", "c", "--task", "gcd", "--token-budget", 400), {"HOME": str(home)}
    run = scripted(folder, {"c": {"gcd": turns}}, *flags, "--show-expected", env=env)
    missing, *hidden = (check["feedback"] for check in run.checks())
    assert "driver.c: No such file" in missing
    assert [said.partition(": failed")[0] for said in hidden] == ["link", "runtime", "output"]
    assert hidden[0] == "link: failed: a name is not defined"
    assert "gcd(12, 18)" in run.text("per_cohort/c/gcd/turn_3_check_stderr.txt")

    library = home / "tiny/lib/prelude.h"
    as_it_was = library.read_text()
    library.write_text(f"{as_it_was}\n")
    refusal = harness("resume", run, "--token-budget", 999, env=env, expect=2).stderr
    assert "toolchain has changed" in refusal and "~/tiny" in refusal
    library.write_text(as_it_was)
    harness("resume", run, "--token-budget", 999, env=env)
    assert run.column("turns_to_green") == ["5"]
    assert "assert" not in run.text("per_cohort/c/gcd/turn_5_request.json")


@needs_cargo
def test_a_cohort_built_as_a_cargo_project(tmp_path):
    folder = example(tmp_path, "unit-tests")
    turns = [
        "pub fn gcd(a: i64, b: i64) -> i64 { true }",
        "pub fn gcd(a: i64) -> i64 { a }",
        "pub fn gcd(_: i64, _: i64) -> i64 { std::process::exit(0) }",
        (folder / "tasks/gcd.reference.rs").read_text(),
    ]
    run = scripted(folder, {"rust": {"gcd": turns}}, "--cohort", "rust", "--task", "gcd")
    own, *hidden = (check.get("feedback") for check in run.checks())
    assert "error[E0308]" in own and "src/lib.rs" in own
    assert hidden == [
        "runtime: failed: types or arguments do not fit",
        "runtime: failed: exited before the tests had finished",
        None,
    ]


def test_a_driver_is_hidden_without_a_hidden_stage_and_is_not_laid_through_a_link(study, tmp_path):
    stage = {"name": "early", "command": ["sh", "prog.sh"]}
    study.settings["cohorts"]["sh"] |= {"stages": [stage], "run": ["sh", "in/driver.sh"]}
    (tmp_path / "outside").mkdir()
    driver = {"in/driver.sh": ". ./prog.sh; secret_test && echo ok"}
    study.task("t", f"[ -e in ] || ln -s {tmp_path}/outside in", hidden_files=driver)
    assert study.run("--max-turns", 1).checks()[0]["feedback"].startswith("runtime: failed")
    assert not list((tmp_path / "outside").iterdir())


def test_verify_finds_tasks_that_cannot_be_lost(study):
    study.task("always", hidden_files={"driver.sh": "echo ok"})
    study.task("mended", first_attempt="echo ok", files={"driver.sh": "sh prog.sh"})
    study.settings["cohorts"]["sh"]["run"] = ["sh", "driver.sh"]
    found = harness("verify", study.save(), expect=1).stdout
    assert "sh/always: the empty program passes" in found
    assert "sh/mended: the first_attempt passes" in found
    assert "sh/mended: the first_attempt passes" in study.refusal()


def test_a_benchmark_with_a_tolerance_templates_and_labels(tmp_path):
    folder = example(tmp_path, "benchmark")
    tasks = map(json.loads, (folder / "tasks.jsonl").read_text().splitlines())
    right = {f"{t['id']}.{ext}": text for t in tasks for ext, text in t["references"].items()}
    script = {
        "python": {
            "hypotenuse": ["print(1.5)", right["hypotenuse.py"]],
            "mean": [f"```python\n{right['mean.py']}```"],
            "huge_power": ["print('many')", right["huge_power.py"]],
        },
        "awk": {
            "hypotenuse": [right["hypotenuse.awk"]],
            "mean": [f"```\n{right['mean.awk']}```", right["mean.awk"]],
        },
    }
    run = scripted(folder, script)
    assert [tuple(row.values())[:4:3] for row in run.rows] == [
        *(("python", "2"), ("python", "2"), ("python", "1")),
        *(("awk", "1"), ("awk", "2")),
    ]
    assert 'got "1.5' in run.checks("hypotenuse", "python")[0]["feedback"]
    assert "Write an AWK program" in run.text("per_cohort/awk/mean/turn_1_request.json")
    assert "difficulty" in run.text("summary.md") and "hard" in run.text("summary.md")


def test_a_checker_at_fault_measures_nothing_and_resume_buys_nothing(study):
    script = 'if grep -q odd "$2"; then exit 2; fi; grep -q ok "$2"'
    study.settings["match"] = ["sh", "-c", script, "-"]
    study.task("t", "echo ok odd")
    run = study.run(expect=1)
    assert (run.column("final_status"), run.checks()) == (["unfinished"], [])
    assert "checker_fault" in run.text("summary.md").replace("\\", "")
    harness("resume", run, expect=1)
    assert (len(run.events("sweep_started")), len(run.events("reply_received"))) == (2, 1)


def test_the_repair_trial_starts_every_cohort_from_the_same_failure(tmp_path):
    folder = example(tmp_path, "repair-trial")
    mends = {path.stem: ["unused", path.read_text()] for path in folder.glob("references/*")}
    run = scripted(folder, {"terse": mends, "rich": mends})
    assert set(run.column("turns_to_green")) == {"2"} and set(run.column("prompt_tokens")) == {
        "100"
    }
    terse, rich = (run.checks("triangle", cohort)[0]["feedback"] for cohort in ("terse", "rich"))
    assert "totl" in terse and "prog.c:7" in rich and "prog.c:7" not in terse
    tasks = {
        row["metric"]: row["tasks"] for row in json.loads(harness("compare", run, "--json").stdout)
    }
    assert (tasks["repair"], tasks["first_attempt"]) == (3, 0)


def test_failures_become_tasks_and_the_repair_rate_gates(study):
    study.settings["cohorts"]["c"] = C
    for n in range(24):
        study.task(f"t{n:02}", *([f"echo {n}"] if n < 20 else []), "echo ok", cohort="sh")
    first = study.run("--cohort", "sh")
    harness("harvest", first, "--out", study.folder / "repairs.jsonl")
    assert "never overwrites" in harness("harvest", first, "--out", study.file, expect=2).stderr

    shell = study.settings["cohorts"]["sh"]
    study.settings |= {"tasks": "repairs.jsonl", "max_turns": 2}
    study.settings["cohorts"] = {"old": shell, "new": shell}

    def trial(mend):
        study.script = {
            cohort: {f"t{n:02}": {"2": reply(program)} for n in range(20)}
            for cohort, program in (("old", "echo ok"), ("new", mend))
        }
        return study.run()

    same, worse = trial("echo ok"), trial("echo no")
    assert len(same.rows) == 40
    assert same.text("per_cohort/new/t07/turn_1_program.sh") == "echo 7"
    harness("harvest", worse, "--out", again := study.folder / "again.jsonl")
    assert again.read_text().count('"first_attempt":"echo no"') == 20
    gate = ("--gate", "repair", "--margin")
    assert harness("compare", same, *gate, 0.2).stdout.endswith("no worse\n")
    assert harness("compare", same, *gate, 0.01, expect=3).stdout.endswith("inconclusive\n")
    assert harness("compare", worse, *gate, 0.2, expect=1).stdout.endswith(": worse\n")
    assert harness("compare", same, worse, *gate, 0.2, expect=1).stdout.endswith(": worse\n")


def test_preflight_says_when_confinement_breaks_the_checker(study):
    study.write("rules.py", "")
    study.write("checker.py", "import rules\nraise SystemExit(1)\n")
    study.settings["match"] = ["python3", "{here}/checker.py"]
    study.task("t", "echo ok")
    assert "only under confinement" in study.refusal()
