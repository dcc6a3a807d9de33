import json
import os
import re
import tomllib
from pathlib import Path

import pytest
from study import Study, harness
from xmodel_harness.engine.toolchains.presets import KNOWN_GOOD_OUTPUT, load_preset, preset_names
from xmodel_harness.events.errors import InputError

PROGRAMS = tomllib.loads(Path(__file__).with_name("programs.toml").read_text(encoding="utf-8"))
QUICK = ("python", "bash")
IN_CI = ("c", "cpp", "rust", "go", "java", "csharp", "javascript", "typescript", "ruby", "lua")
# `make languages` names them all.
TRIED = os.environ.get("LANGUAGES", "").split() or [*QUICK, *IN_CI, "php", "perl"]
SUM = {
    "stdin": "3 4\n",
    "expected_stdout": "7\n",
    "cases": [{"stdin": "20 5\n", "expected_stdout": "25\n"}],
}
LOCATION = re.compile(r"\.[A-Za-z]+\"?(:|: |\(|:\()\d+([:)\n]|,\d)|\b(lines?|characters) \d|\d \|")


@pytest.fixture(
    scope="module",
    params=[pytest.param(n, marks=[] if n in QUICK else pytest.mark.extended) for n in TRIED],
)
def tried(request, tmp_path_factory):
    """The language's programs, and the checks of one sweep over them, by task."""
    name = request.param
    programs = PROGRAMS[name]
    study = Study(tmp_path_factory.mktemp(name))
    cohort = {"language": name, "feedback": "stripped"}
    study.settings |= {"max_turns": 1, "cohorts": {"any": cohort}}

    def task(id, program, **keys):
        study.task(id, f"```{load_preset(name).keys['tags'][0]}\n{program}\n```", **keys)

    for number, program in enumerate(programs["right"]):
        task(f"right{number}", program, **SUM)
    task("output", programs["right"][0].replace("+ ", "- "), **SUM)
    task("compile", programs["compile"][1], **SUM)
    task("runtime", programs["runtime"][1], **SUM)
    task("runtime_again", programs["runtime"][1] + "\n", **SUM | {"cases": []})
    task("right_known", load_preset(name).known_good, expected_stdout=KNOWN_GOOD_OUTPUT)
    return programs, {check["conversation"][2]: check for check in study.run().checks()}


def test_right_programs_are_green(tried):
    programs, checks = tried
    right = [check.get("feedback") for id, check in checks.items() if id.startswith("right")]
    assert right == [None] * (len(programs["right"]) + 1)


def test_a_wrong_output_is_told(tried):
    assert tried[1]["output"]["feedback"] == 'output: expected "7\\n", got "-1\\n"'


@pytest.mark.parametrize("error_class", ["compile", "runtime"])
def test_a_failure_keeps_its_message_and_loses_its_locations(tried, error_class):
    programs, checks = tried
    feedback = checks[error_class]["feedback"]
    assert checks[error_class]["error_class"] == error_class, feedback
    assert programs[error_class][0] in feedback
    assert not LOCATION.search(feedback + "\n"), feedback


def test_the_same_crash_gets_the_same_feedback(tried):
    assert tried[1]["runtime"]["feedback"] == tried[1]["runtime_again"]["feedback"]


def test_every_preset_has_programs_to_try():
    assert sorted(PROGRAMS) == preset_names()


def test_a_preset_is_found_by_a_fence_tag_too():
    assert [load_preset(name).name for name in ("C++", "js", "c#")] == [
        "cpp",
        "javascript",
        "csharp",
    ]
    with pytest.raises(InputError, match=r"no bundled language called 'cobol'.* bash, c, cpp"):
        load_preset("cobol")


def test_the_commands_follow_the_name_of_the_program():
    keys = load_preset("typescript", "src/main.ts").keys
    assert (keys["stages"][0]["command"][-1], keys["run"][-1]) == (
        "src/main.ts",
        "src/main.js",
    )


def test_the_command_says_what_is_installed_and_what_to_install(tmp_path):
    (tmp_path / "bash").symlink_to("/bin/bash")
    env = {"PATH": str(tmp_path)}
    lines = harness("languages", env=env).stdout.splitlines()
    assert lines[0].split() == ["bash", "Bash", "installed"]
    assert "missing cc: get `apt install gcc" in lines[1]
    listed = json.loads(harness("languages", "--json", env=env).stdout)
    assert [each["name"] for each in listed if each["installed"]] == ["bash"]


def test_the_command_shows_a_preset_as_a_user_would_write_it():
    shown = tomllib.loads(harness("languages", "typescript").stdout)
    assert shown == {"cohorts": {"typescript": load_preset("typescript").keys}}
