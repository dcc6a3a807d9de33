"""Build caches are warm, and no check or case meets what another left in one."""

import os
import shutil

import pytest
from machines import FALLBACK_EXTENDED, WAYS
from study import harness

# Each line is built once. It tells how many were missing, and what the cache then holds.
BUILD = """mkdir -p "$CACHE"; cold=0
for unit in library $(cat prog.sh); do [ -e "$CACHE/$unit" ] || cold=$((cold + 1)); done
(cd "$CACHE" && touch library $(cat "$OLDPWD/prog.sh")); echo $cold > cold
"""
RUN = 'echo $(cat cold) $(ls "$CACHE"); rm "$CACHE/library"; touch "$CACHE/left"'


@pytest.mark.parametrize("way", FALLBACK_EXTENDED)
def test_each_case_of_each_check_finds_a_warm_cache_and_no_build_but_its_own(study, way):
    build = {"name": "build", "command": ["sh", "-c", BUILD]}
    run = [
        "sh",
        "-c",
        f"[ -s prog.sh ] || exit 0; grep -q reference prog.sh && echo ok || {{ {RUN}; }}",
    ]
    cohort = study.settings["cohorts"].pop("sh") | {"stages": [build], "run": run}
    study.settings["cohorts"] = {
        "own": cohort | {"env": {"CACHE": "{cache}/x"}, "writable": ["{cache}"]},
        "undeclared": cohort | {"env": {"CACHE": "{cache}/y"}},
        "named": cohort | {"env": {"CACHE": "{here}/a, b:c"}, "writable": ["a, b:c"]},
    }
    study.write("tasks/a.reference.sh", "reference")
    study.task("a", "reference")
    for name in ("m", "n", "o"):
        expected = f"1 library {name}\n"
        study.task(name, name, expected_stdout=expected, cases=[{"expected_stdout": expected}] * 2)
    assert study.run(command=WAYS[way]).column("turns_to_green") == ["1"] * 12
    assert sorted(os.listdir(study.folder / "a, b:c")) == ["library"]


def test_nothing_is_scored_in_a_folder_that_a_killed_worker_could_not_put_back(study):
    cache, once = study.folder / "cache", study.write("once", "")
    study.settings["cohorts"]["sh"]["writable"] = ["cache"]
    build = f"cat {cache}/built; echo ok > {cache}/built"
    study.task("t", f"{build}; if rm {once}; then kill -9 $PPID; fi")
    run = study.run("--no-confinement", "--max-turns", 1, expect=1)
    assert f"{cache} may hold a program's files" in run.stderr
    assert "delete .xmodel-in-use" in harness("resume", run, expect=2).stderr
    assert not run.checks()

    for name in ("built", ".xmodel-in-use"):
        (cache / name).unlink()
    harness("resume", run, "--no-confinement")
    assert run.column("final_status") == ["turn_limit"]


def test_a_cold_build_may_outlast_the_timeout_and_needs_no_settings(study):
    slow = 'cd "$XDG_CACHE_HOME"; [ -e done ] || { touch begun; sleep 0.5; touch done; }; echo ok'
    study.settings["cohorts"]["sh"] |= {"run": ["sh", "-c", slow], "timeout": 0.2}
    study.task("t", "anything")
    assert study.run().column("turns_to_green") == ["1"]


@pytest.mark.extended
@pytest.mark.parametrize("way", WAYS)
def test_go_builds_only_the_program_though_the_cohort_has_no_reference(study, way):
    if not shutil.which("go"):
        pytest.skip("go is not installed")
    build = {"name": "build", "command": ["go", "build", "-v", "-o", "prog.bin", "prog.go"]}
    study.settings["cohorts"] = {"go": {"language": "go", "stages": [build]}}
    study.task("t", 'package main\nimport "fmt"\nfunc main() { fmt.Printf("o%c\\n", 107) }')
    (check,) = study.run(command=WAYS[way]).checks()
    assert "error_class" not in check
    assert check["steps"][0]["stderr"] == "command-line-arguments\n"


MANIFEST = '[package]\nname = "prog"\nversion = "0.1.0"\n[[bin]]\nname = "prog"\npath = "prog.rs"\n'
BUILDERS = {
    "cargo": (
        {"language": "rust", "writable": ["{cache}"], "env": {"CARGO_TARGET_DIR": "{cache}/t"}},
        "cargo run --offline --quiet",
        'fn main() { println!("%s"); }',
    ),
    "go": (
        {"language": "go"},
        "go run prog.go",
        'package main\nimport "fmt"\nfunc main() { fmt.Println("%s") }',
    ),
}


@pytest.mark.extended
@pytest.mark.parametrize("tool", BUILDERS)
def test_no_cache_holds_the_references_answer(study, tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    keys, command, printing = BUILDERS[tool]
    # Before it builds, it does what a program could: it looks for the answer in the cache.
    peek = 'grep -rahoE "answer-[0-9]{4}" "$XDG_CACHE_HOME" | head -1 | grep .'
    run = ["sh", "-c", f"{{ grep -q peek prog.* && {peek}; }} || {command}"]
    study.settings["cohorts"] = {tool: keys | {"stages": [], "run": run, "timeout": 60}}
    right = printing % "answer-4711"
    study.write(f"tasks/t.reference.{'rs' if tool == 'cargo' else 'go'}", right)
    task = {"expected_stdout": "answer-4711\n", "files": {"Cargo.toml": MANIFEST}}
    study.task("t", printing % "peek", right, **task)
    assert study.run().column("turns_to_green") == ["2"]
