"""Cohorts that start from a preset or from each other, and specs in parts or less a section."""

import pytest
from attrs import evolve
from study import SHELL, harness
from xmodel_harness.engine.inputs.experiment import load_experiment
from xmodel_harness.events.cohort import Ablation
from xmodel_harness.events.dialogue import messages
from xmodel_harness.events.errors import InputError
from xmodel_harness.events.plan import Key

TITLE = "---\nname: x\n---\n# Guide\nHello.\n\n"
LOOPS = "## Loops ##\n```sh\n# Types\n~~~\n```\n> # Quoted\n\n    # Indented\n\f\n"
LOOP_EXAMPLES = "### Examples\nwhile\n\n"
TYPES = "The `int` type\n---\nNumbers.\n#hashtag\n"
TYPE_EXAMPLES = "#### Examples\n1"
GUIDE = TITLE + LOOPS + LOOP_EXAMPLES + TYPES + TYPE_EXAMPLES


def load(study, cohorts, /, **overrides):
    study.task("t", title="Tea")
    study.settings |= {"cohorts": cohorts, "models": {"m": {}}}
    return load_experiment(study.save(), overrides).plan


@pytest.mark.parametrize(
    ("without", "spec"),
    [
        ([], GUIDE),
        ("Loops", TITLE + TYPES + TYPE_EXAMPLES),
        (["## the int TYPE"], TITLE + LOOPS + LOOP_EXAMPLES),
        (["Examples"], TITLE + LOOPS + TYPES),
        (["Loops > Examples"], TITLE + LOOPS + TYPES + TYPE_EXAMPLES),
        (["Examples", "Loops"], TITLE + TYPES),
    ],
)
def test_a_section_goes_with_all_that_is_nested_in_it(study, without, spec):
    study.write("spec.md", GUIDE.replace("\n", "\r\n"))
    assert load(study, {"a": SHELL | {"without": without}}).cohorts["a"].spec == spec


@pytest.mark.parametrize("name", ["Types", "Quoted", "Indented", "hashtag", "name: x", "Loop"])
def test_what_only_looks_like_a_heading_is_none(study, name):
    study.write("spec.md", GUIDE)
    with pytest.raises(InputError, match=r"`cohorts.a.without\[0\]` .* no such heading"):
        load(study, {"a": SHELL | {"without": [name]}})


def test_parts_are_joined_by_a_blank_line_and_a_section_ends_with_its_file(study):
    study.write("a.md", "Start.\n# Extra\nMore.")
    parts = SHELL | {"spec": ["a.md", "spec.md"]}
    plan = load(study, {"all": parts, "less": {"like": "all", "without": ["Extra"]}})
    assert [cohort.spec for cohort in plan.cohorts.values()] == [
        "Start.\n# Extra\nMore.\n\nWrite a program.\n",
        "Start.\n\nWrite a program.\n",
    ]


def test_like_follows_a_chain_in_any_order_and_merges_tables(study):
    cohorts = {
        "c": {"like": "b", "env": {"B": "3"}},
        "b": {"like": "a", "feedback": "none"},
        "a": SHELL | {"env": {"A": "1", "B": "2"}},
    }
    loaded = load(study, cohorts).cohorts
    assert list(loaded) == ["c", "b", "a"]
    assert loaded["c"] == evolve(loaded["a"], feedback="none", env={"A": "1", "B": "3"})
    cohorts["a"]["timeout"] = 0
    with pytest.raises(InputError, match=r"`cohorts\.a\.timeout`"):
        load(study, cohorts)


def test_any_key_overrides_a_preset(study):
    cohorts = {
        "plain": {"language": "C++"},
        "own": {"like": "plain", "spec": "spec.md", "program": "main.cc", "timeout": 9},
        "go": {"like": "own", "language": "go", "program": "", "env": {"A": "1"}},
        "pypy": {"language": "python", "stages": [], "run": ["pypy3", "prog.py"]},
    }
    plain, own, go, pypy = load(study, cohorts).cohorts.values()
    assert (plain.language, plain.program) == ("cpp", "prog.cpp") and "C++" in plain.spec
    assert own.spec == "Write a program.\n" and "main.cc" in own.stages[0].command
    assert (go.extension, go.timeout) == ("go", 9) and {"A", "GOCACHE"} <= go.env.keys()
    assert own.version and not pypy.version


def test_examples_come_first_and_only_placeholders_are_filled(study, capsys):
    code = 'int main() { f("{name}", ${id}, {i}, {{stdin}}, "{tile}"); }'
    keys = {
        "prompt": "{title}: {description} " + code,
        "examples": [{"user": "Print 1.", "assistant": "echo 1"}],
    }
    plan = load(study, {"a": SHELL | keys})
    sent = [tuple(message.values()) for message in messages(plan, Key("m", "a", "t", 1), ())]
    assert sent[1:] == [
        ("user", "Print 1."),
        ("assistant", "echo 1"),
        ("user", "Tea: Solve t. " + code),
    ]
    assert "has {tile}, which is not filled in" in capsys.readouterr().err


def test_ablation_leaves_out_each_section_but_the_title(study):
    study.write("spec.md", GUIDE)
    loaded = load(study, {"a": SHELL, "a-without-loops": SHELL}, ablate="a", cohorts=["a"]).cohorts
    assert {name: cohort.spec for name, cohort in loaded.items()} == {
        "a": GUIDE,
        "a-without-loops-2": TITLE + TYPES + TYPE_EXAMPLES,
        "a-without-loops-examples": TITLE + LOOPS + TYPES + TYPE_EXAMPLES,
        "a-without-the-int-type": TITLE + LOOPS + LOOP_EXAMPLES,
        "a-without-the-int-type-examples": TITLE + LOOPS + LOOP_EXAMPLES + TYPES,
    }
    assert loaded["a-without-loops-examples"].ablation == Ablation("a", "Loops > Examples")
    assert len({cohort.spec_digest for cohort in loaded.values()}) == 5


@pytest.mark.parametrize(
    ("spec", "name", "message"),
    [
        (GUIDE, "aa", "Did you mean `a`"),
        ("# Title\nNo sections.\n", "a", "no sections to leave out"),
        ("# Again\n" * 101, "a", "over the limit of 100"),
    ],
)
def test_what_cannot_be_ablated(study, spec, name, message):
    study.write("spec.md", spec)
    with pytest.raises(InputError, match=message):
        load(study, {"a": SHELL}, ablate=name)


def test_a_resume_warns_of_the_one_part_that_was_edited(study):
    study.write("guide.md", GUIDE)
    study.settings["cohorts"]["sh"] |= {"spec": ["spec.md", "guide.md"], "without": ["Loops"]}
    study.task("t", "echo no", "echo ok")
    run = study.run("--token-budget", 1)
    study.write("spec.md", "Edited.\n")
    said = harness("resume", run, "--token-budget", 10**6).stderr
    assert "spec.md has changed" in said and "guide.md" not in said
