import os
import subprocess
import sys

import pytest
from miniail_support import module, prints
from xmodel_harness.miniail import checker
from xmodel_harness.miniail.cli import main


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    (tmp_path / "prog.ailx").write_text(module(prints("42")))
    monkeypatch.chdir(tmp_path)


def test_the_stages_run_in_a_clean_environment(tmp_path):
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TMPDIR": str(tmp_path)}

    def miniail(arguments):
        command = [sys.executable, "-m", "xmodel_harness.miniail", *arguments.split()]
        return subprocess.check_output(command, env=environment, text=True)

    assert miniail("--version").startswith("miniail ")
    assert miniail("parse prog.ailx -o prog.ail.json") == ""
    assert miniail("check prog.ail.json") == ""
    assert miniail("build prog.ail.json -o prog.bin") == ""
    assert miniail("render prog.ail.json").startswith("(module m\n")
    assert subprocess.check_output(["./prog.bin"]) == b"42\n"
    assert sorted(os.listdir()) == ["prog.ail.json", "prog.ailx", "prog.bin"]


def test_a_faulty_program_exits_1_and_names_no_folder(tmp_path, capsys):
    (tmp_path / "prog.ail.json").write_text("{}")
    assert main(["check", str(tmp_path / "prog.ail.json")]) == 1
    out, err = capsys.readouterr()
    assert out == ""
    assert err.startswith("Error: schema/parse error in prog.ail.json: ")


@pytest.mark.parametrize(
    "arguments",
    ["", "check", "run prog.ailx", "build prog.ailx", "check prog.ailx -o x", "check absent"],
)
def test_wrong_usage_exits_2(arguments, capsys):
    assert main(arguments.split()) == 2
    assert "usage:" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("variable", "value", "explanation"),
    [
        ("CC", "./absent", "cannot run the C compiler `absent`"),
        ("CC", "false", "the C compiler `false` failed"),
        ("PATH", ".", "no C compiler found"),
    ],
)
def test_a_broken_c_compiler_exits_70(variable, value, explanation, monkeypatch, capsys):
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setenv(variable, value)
    assert main(["build", "prog.ailx", "-o", "prog.bin"]) == 70
    assert explanation in capsys.readouterr().err


def test_clang_comes_before_cc_and_its_errors_lose_their_folders(tmp_path, monkeypatch, capsys):
    for name in ("clang", "cc"):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {tmp_path}/{name}.o: broken >&2; exit 1")
        (tmp_path / name).chmod(0o755)
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["build", "prog.ailx", "-o", "prog.bin"]) == 70
    assert capsys.readouterr().err.endswith("\nclang.o: broken\n")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_exits_70(capsys):
    assert main(["parse", "prog.ailx", "-o", "/dev/full"]) == 70
    assert "No space left" in capsys.readouterr().err


def test_an_internal_error_exits_70(monkeypatch, capsys):
    monkeypatch.setattr(checker, "check", lambda module: module["absent"])
    assert main(["check", "prog.ailx"]) == 70
    assert "internal error" in capsys.readouterr().err
