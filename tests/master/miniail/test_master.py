"""The specs, tasks and scripted replies agree with the compiler."""

import json
import re

import pytest
from miniail_support import MASTER, build, build_text
from xmodel_harness.master.spec.render import render
from xmodel_harness.miniail import ailx_form, json_form
from xmodel_harness.miniail.cli import main
from xmodel_harness.miniail.prelude import PRIMITIVES
from xmodel_harness.miniail.reader import MAX_DEPTH
from xmodel_harness.miniail.syntax import SORTS

SPEC = (MASTER / "spec" / "spec.md").read_text()
EXTENSIONS = {"json": "ail.json", "ailx": "ailx"}
TASK_IDS = ["t1_add_three", "t2_length", "t3_main_prints", "t4_count_zeros"]


def rendered(form):
    return (MASTER / "rendered" / f"{form}.md").read_text()


def reference(task_id, form):
    return (MASTER / "tasks" / f"{task_id}.reference.{EXTENSIONS[form]}").read_text()


@pytest.mark.parametrize("form", EXTENSIONS)
def test_the_rendering_is_current(form):
    assert rendered(form) == render(SPEC, form), "run python -m xmodel_harness.master.spec.render"


@pytest.mark.parametrize("form", EXTENSIONS)
def test_every_example_prints_what_the_spec_says(form, tmp_path):
    pattern = rf"```{form}\n([^`]*)```[^`]*(?:```input\n([^`]*)```[^`]*)?```output\n([^`]*)```"
    examples = re.findall(pattern, rendered(form))
    assert len(examples) == SPEC.count("```example") > 0
    for source, stdin, stdout in examples:
        result = build_text(source, tmp_path, f"prog.{EXTENSIONS[form]}")(stdin)
        assert (result.returncode, result.stdout) == (0, stdout)


def test_the_spec_shows_every_node_primitive_and_the_nesting_limit():
    for sort in SORTS.values():
        for tag in sort.nodes:
            shown = f'"{sort.tag_key}": "{tag}"' if sort.tag_key else f"({tag} "
            assert shown in rendered("json" if sort.tag_key else "ailx")
    assert [name for name in PRIMITIVES if f"`{name}`" not in SPEC] == []
    assert f"{MAX_DEPTH} nodes deep" in SPEC


@pytest.mark.parametrize("language", ["python", "c"])
def test_every_cohort_gets_the_same_reply_instructions(language):
    def instructions(prompt):
        return next(part for part in prompt.split("\n\n") if part.startswith("Reply")).split()

    prompt = (MASTER / "suite" / f"{language}.md").read_text()
    assert instructions(prompt.replace("program", "module")) == instructions(SPEC)


@pytest.mark.parametrize("task_id", TASK_IDS)
def test_the_references_solve_their_task(task_id, tmp_path):
    task = json.loads((MASTER / "tasks" / f"{task_id}.task.json").read_text())
    tree = json_form.read(reference(task_id, "json").encode())
    assert tree["name"] == task["id"] == task_id
    assert ailx_form.read(reference(task_id, "ailx").encode()) == tree
    result = build(MASTER / "tasks" / task["reference_solution"], tmp_path)()
    assert (result.returncode, result.stdout) == (0, task["expected_stdout"])


def test_the_scripted_replies_are_the_references_but_for_two_failures(tmp_path):
    mock = json.loads((MASTER / "demo.mock.json").read_text())
    failures = [
        ("check", mock["json"]["t3_main_prints"].pop("1")),
        *[("parse", mock["ailx"]["t1_add_three"].pop(turn)) for turn in "12345"],
    ]
    for command, reply in failures:
        (tmp_path / "prog").write_text(reply["content"])
        assert main([command, str(tmp_path / "prog")]) == 1
    for form in EXTENSIONS:
        for task_id in TASK_IDS:
            replies = [reply["content"] for reply in mock[form][task_id].values()]
            never_green = (form, task_id) == ("ailx", "t1_add_three")
            assert replies == ([] if never_green else [reference(task_id, form)])
