"""pytest, `cargo test` and `go test` as drivers."""

import sys

import pytest


def outcomes(study, cohort, tests, replies, **keys):
    study.settings["cohorts"] = {
        "it": {"extract": "raw", "timeout": 120, "tests": "shown", **cohort}
    }
    study.task("t", *replies, hidden_files=tests, expected_stdout=None, **keys)
    return [check.get("feedback") for check in study.run("--max-turns", len(replies)).checks()]


def test_pytest(study):
    cohort = {
        "language": "python",
        "stages": [],
        "run": [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"],
        "env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
    }
    tests = """import pytest
from prog import *
def test_one(): assert twice(1) == 2
def test_more(): assert twice(77) == 154
@pytest.mark.skip
def test_marked(): assert False
def test_not_here(): pytest.skip()
"""
    wrong, peeks, *early, right = outcomes(
        study,
        cohort,
        {"tests/test_it.py": tests},
        [
            "def twice(n): return 2",
            "assert '154' in open('tests/test_it.py').read()\ndef twice(n): return 2 * n",
            "import os\nos._exit(0)",
            "import pytest\ndef twice(n): return 2 if n == 1 else pytest.skip()",
            "import inspect\ndef twice(n): return inspect.stack() and 2 * n\n"
            "def test_its_own(n): assert False",
        ],
    )
    assert "assert 2 == 154" in wrong and right is None
    assert "may not read the tests" in peeks
    assert all("exited before" in said for said in early)


@pytest.mark.extended
def test_cargo(study):
    cohort = {"language": "rust", "stages": [], "program": "src/lib.rs"}
    tests = "#[test]\nfn doubles() { assert_eq!(it::twice(77), 154); }\n"
    bodies = (
        "n",
        'std::fs::read("tests/it.rs").map(|_| 2 * n).unwrap()',
        "std::process::exit(0)",
        "2 * n } \n///     not(an, example)\npub fn f() {}\n#[test] fn own() { panic!()",
    )
    wrong, peeks, early, right = outcomes(
        study,
        cohort | {"run": ["cargo", "test", "--offline"]},
        {"tests/it.rs": tests},
        [f"pub fn twice(n: i32) -> i32 {{ {body} }}" for body in bodies],
        files={"Cargo.toml": '[package]\nname = "it"\nversion = "0.1.0"\nedition = "2021"\n'},
    )
    assert "right: 154" in wrong and "exited before" in early and right is None
    assert "NotFound" in peeks


@pytest.mark.extended
@pytest.mark.parametrize("packages", [[], ["./..."]])
def test_go(study, packages):
    tests = """package it
import "testing"
func TestTwice(t *testing.T) { t.Parallel(); if Twice(77) != 154 { t.Error("not 154") } }
"""
    wrong, peeks, early, right = outcomes(
        study,
        {"language": "go", "stages": [], "run": ["go", "test", *packages]},
        {"it_test.go": tests},
        [
            "package it\nfunc Twice(n int) int { return n }",
            'package it\nimport "os"\nvar text, _ = os.ReadFile("it_test.go")\n'
            "func Twice(n int) int { if len(text) > 0 { return 154 }; return 0 }",
            'package it\nimport "syscall"\nfunc Twice(n int) int { syscall.Exit(0); return n }',
            'package it\nimport "fmt"\nfunc Twice(n int) int { fmt.Println("\\n"); return 2 * n }',
        ],
        files={"go.mod": "module it\ngo 1.18\n"},
    )
    assert "not 154" in wrong and "exited before" in early and right is None
    assert "not 154" in peeks
