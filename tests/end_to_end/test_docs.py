"""The manual's commands and examples, run page by page in an empty folder."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import attrs
import pytest
from fake_provider import FakeProvider, completion
from markdown_it import MarkdownIt
from study import COMMAND, ROOT
from xmodel_harness.engine.cli.commands import cli
from xmodel_harness.engine.inputs.models import load_models
from xmodel_harness.engine.inputs.shape import Place, fields_of
from xmodel_harness.events import codec, cohort, plan
from xmodel_harness.projections.folds.conversation import diagram

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
EXAMPLE_URL = "http://127.0.0.1:8080/v1"


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, info):
    fences = (token for token in MarkdownIt().parse(text_of(page)) if token.type == "fence")
    return [(fence.info, fence.content) for fence in fences if re.fullmatch(info, fence.info)]


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path):
    for info, content in blocks(page, r"\w+ file=.*"):
        path = tmp_path / info.partition("=")[2]
        path.parent.mkdir(exist_ok=True)
        path.write_text(content)
    env = os.environ | {"PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}"}
    printed = set()
    with FakeProvider(completion("print(5)")) as server:
        for language, command in (("sh", ["sh", "-ec"]), ("python", [sys.executable, "-c"])):
            script = "".join(content for _, content in blocks(page, language))
            command.append(script.replace(EXAMPLE_URL, server.url))
            done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
            assert done.returncode == 0 and "error:" not in done.stderr, done.stderr
            printed.update(done.stdout.splitlines(), done.stderr.splitlines())
    shown = [line for _, content in blocks(page, "text") for line in content.splitlines()]
    assert not [line for line in shown if line not in printed | {"", "..."}]


def test_the_provider_examples_load_and_the_limits_are_the_defaults():
    for _, content in blocks("docs/reference/models.md", "toml"):
        assert load_models(tomllib.loads(content)["models"], ROOT, Place("docs"))
    (_, limits), *_ = blocks("docs/reference/confinement.md", "toml")
    assert tomllib.loads(limits)["limits"] == attrs.asdict(plan.Limits())


def test_the_diagram_is_drawn_from_the_table():
    assert blocks("docs/architecture.md", "mermaid") == [("mermaid", diagram() + "\n")]


def test_every_key_command_and_event_is_documented():
    kinds = (plan.Settings, plan.Cohort, cohort.Stage)
    commands = [name for name, command in cli.commands.items() if not command.hidden]
    expected = {
        "docs/reference/experiments.md": [name for kind in kinds for name in fields_of(kind)],
        "docs/reference/tasks.md": fields_of(plan.Task),
        "docs/reference/models.md": fields_of(plan.Model),
        "docs/reference/commands.md": commands,
        "docs/reference/results.md": codec.TYPES,
    }
    for page, names in expected.items():
        assert not [name for name in names if not re.search(rf"`\[?{name}\b", text_of(page))]


def test_every_flag_is_documented():
    manual = "".join(map(text_of, PAGES))
    options = [option for command in cli.commands.values() for option in command.params]
    flags = {flag for option in options for flag in option.opts if flag.startswith("--")}
    assert flags
    assert not [flag for flag in flags if not re.search(rf"{flag}(?![\w-])", manual)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
