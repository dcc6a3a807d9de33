"""The suite's quick ways to start Python say and do just what the plain ones would."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from study import ROOT

SUITE = ROOT / "master/suite"
COHORT = tomllib.loads((SUITE / "experiment.toml").read_text())["cohorts"]["python"]


def outcome(command, source, folder):
    for name, path in COHORT["files"].items():
        shutil.copy(SUITE / path, folder / name)
    (folder / "prog.py").write_text(source)
    done = subprocess.run(
        [sys.executable, *command[1:]],
        cwd=folder,
        env=os.environ | COHORT["env"],
        capture_output=True,
        timeout=60,
    )
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    "source", ["print(1)", "print(", "if 1:\nprint(1)", "1 is 1", "1 is 1\nreturn", "'\\d'", "\0"]
)
def test_the_check_is_that_of_py_compile(source, tmp_path):
    plain = outcome(["python3", "-IS", "-m", "py_compile", "prog.py"], source, tmp_path)
    assert outcome(COHORT["stages"][0]["command"], source, tmp_path) == plain


@pytest.mark.parametrize(
    "source",
    [
        "print(__name__, dir(), sorted(dir(__builtins__))); exit(3)",
        "def f(): f()\nf()",
        "import attrs; print(attrs.__name__); quit()",
        "import no_such_package",
    ],
)
def test_a_program_runs_as_it_would_with_site(source, tmp_path):
    plain = outcome(["python3", "-s", "prog.py"], source, tmp_path)
    assert outcome(COHORT["run"], source, tmp_path) == plain
