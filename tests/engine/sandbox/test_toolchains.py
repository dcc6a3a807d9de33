"""Real tools under confinement, and what is said when it is in their way."""

import shutil
import tempfile
from pathlib import Path

import pytest
from machines import FALLBACK_EXTENDED, WAYS
from study import PYTHON, SHELL, C


@pytest.mark.extended
def test_a_compiler_is_confined_too(study, tmp_path):
    (tmp_path / "secret.h").write_text("#error the private words\n")
    study.settings |= {"max_turns": 1, "cohorts": {"c": C}}
    study.task("t", f'#include "{tmp_path}/secret.h"\n')
    feedback = study.run().checks()[0]["feedback"]
    assert "secret.h: " in feedback and "private words" not in feedback


TOOLCHAINS = {
    "cc": (C, '#include <stdio.h>\nint main(void) { puts("ok"); }'),
    "python3": (PYTHON, "import decimal, json, threading; print('ok')"),
    "node": (
        {"spec": "spec.md", "extension": "js", "run": ["node", "prog.js"]},
        "require('fs').readFileSync('/dev/stdin'); console.log('ok')",
    ),
    "rustc": (
        C
        | {"extension": "rs", "stages": [{"name": "build", "command": ["rustc", "prog.rs"]}]}
        | {"run": ["./prog"]},
        'fn main() { println!("ok"); }',
    ),
    "sh": (SHELL, "python3 -c 'print(\"ok\")'"),
}


@pytest.mark.parametrize("tool", TOOLCHAINS)
@pytest.mark.extended
def test_a_tool_on_path_works_with_no_settings(study, tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    cohort, program = TOOLCHAINS[tool]
    study.settings["cohorts"] = {"x": cohort}
    study.task("t", program, stdin="1")
    assert study.run().column("final_status") == ["green"]


@pytest.mark.parametrize("has_reference", [True, pytest.param(False, marks=pytest.mark.extended)])
def test_preflight_says_when_confinement_breaks_a_toolchain(study, tmp_path, has_reference):
    (tmp_path / "prelude").write_text("true\n")
    stage = {"name": "build", "command": ["sh", "-c", f". {tmp_path}/prelude"]}
    study.settings["cohorts"]["sh"]["stages"] = [stage]
    study.task("t", "echo ok")
    if has_reference:
        study.write("tasks/t.reference.sh", "echo ok")
    assert "only under confinement" in study.refusal()
    unconfined = study.run("--no-confinement")
    assert unconfined.events("sweep_started")[0]["protections"] == []
    assert "unconfined" in unconfined.text("summary.md").lower()
    study.settings["cohorts"]["sh"]["uses"] = [str(tmp_path / "prelude")]
    assert study.run().column("final_status") == ["green"]


@pytest.mark.extended
@pytest.mark.parametrize("way", WAYS)
def test_address_sanitizer_runs_and_finds_a_leak(study, way):
    build = {"name": "build", "command": ["cc", "-fsanitize=address", "prog.c", "-o", "prog.bin"]}
    study.settings |= {"max_turns": 1, "cohorts": {"c": C | {"stages": [build]}}}
    program = '#include <stdio.h>\n#include <stdlib.h>\nint main(void) { %s; puts("ok"); }'
    study.task("sound", program % "free(malloc(9))")
    study.task("leaky", program % "for (int n = 0; n < 9; n++) malloc(9)")
    run = study.run(command=WAYS[way])
    assert "feedback" not in run.checks("sound")[0]
    assert "detected memory leaks" in run.checks("leaky")[0]["feedback"]


def test_a_tool_behind_links_in_tmp_works_and_survives_a_sweep_of_tmp(study):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        tool = study.write("tool/run", '#!/bin/sh\nexec sh "$1"\n', executable=True)
        Path(folder, "link").symlink_to(tool.parent)
        study.settings["cohorts"]["sh"]["run"] = [f"{folder}/link/run", "prog.sh"]
        cases = [{"expected_stdout": "ok\n"}]
        study.task("t", f"rm -f {folder}; mv /tmp/xmodel* /tmp/moved; echo ok", cases=cases)
        assert study.run().column("turns_to_green") == ["1"]


@pytest.mark.parametrize("way", FALLBACK_EXTENDED)
def test_what_a_toolchain_was_denied_is_named_with_its_mend(study, tmp_path, way):
    helper = tmp_path / "helper"
    shutil.copy("/bin/true", helper)
    scripts = {
        "executes": f"{helper} && echo ok",
        "caches": f"mkdir {study.folder}/cache && echo ok; rmdir {study.folder}/cache",
    }
    cohort = study.settings["cohorts"].pop("sh")
    for name, script in scripts.items():
        study.settings["cohorts"][name] = cohort | {"run": ["sh", "-c", script]}
    study.task("t", "")
    study.write("tasks/t.reference.sh", "true")
    refusal = " ".join(study.refusal(command=WAYS[way]).split())
    assert f"read {helper}. If the toolchain needs it" in refusal
    assert f"write {study.folder}/cache. If the toolchain keeps a cache" in refusal


@pytest.mark.extended
def test_older_runs_and_unselected_references_are_hidden_beneath_uses(study):
    study.settings["cohorts"]["sh"]["uses"] = ["."]
    study.write("references/other.sh", "echo ok")
    study.task("other", "echo ok", reference_solution="../references/other.sh")
    older = study.run("--out", study.folder / "older")
    study.task("t", f"cat {older.log} {study.folder}/references/other.sh; echo ok")
    assert study.run("--task", "t").column("turns_to_green") == ["1"]


def test_a_library_that_only_real_programs_load_is_not_the_models_fault(study, tmp_path):
    (tmp_path / "prelude").write_text("")
    lazy = f"[ ! -s prog.sh ] || cat {tmp_path}/prelude && sh prog.sh"
    study.settings["cohorts"]["sh"]["run"] = ["sh", "-c", lazy]
    study.task("t", "echo ok")
    run = study.run(expect=1)
    assert run.column("final_status") == ["unfinished"]
    assert "`uses`" in run.events("conversation_ended")[0]["detail"]
    assert f"read {tmp_path}/prelude" in run.stderr
