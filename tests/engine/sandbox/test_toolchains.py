"""Real tools under confinement, and what is said when it is in their way."""

import shutil

import pytest
from machines import under_filter
from study import PYTHON, SHELL, C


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
def test_a_tool_on_path_works_with_no_settings(study, tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    cohort, program = TOOLCHAINS[tool]
    study.settings["cohorts"] = {"x": cohort}
    study.task("t", program, stdin="1")
    assert study.run().column("final_status") == ["green"]


@pytest.mark.parametrize("has_reference", [True, False])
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


def test_without_landlock_it_refuses_and_names_the_way_out(study):
    command = under_filter("f.errno('landlock_create_ruleset', errno.ENOSYS)")
    study.task("t", "echo ok")
    assert "--no-confinement" in study.refusal(command=command)
    assert study.run("--no-confinement", command=command).status == "ok"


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
    assert "Add it to `uses`" in run.stderr
