"""Function tasks in the other languages, laid out as published translations are."""

import os
import time
from typing import NamedTuple

import pytest
from study import Study
from xmodel_harness.engine.checks.drivers.dialects import DIALECTS
from xmodel_harness.events.task import Task


class Example(NamedTuple):
    """`head` opens the function; `usage` is what a model adds, and `exit` ends the process."""

    imports: str
    head: str
    body: str
    end: str
    test: str
    usage: str
    exit: str


JS_TEST = "const assert = require('node:assert');\nassert.deepEqual(twice(77), 154);\n"
C_TEST = "}\nint main() {\n    assert(twice(77) == 154);\n}\n"
C = Example(
    "#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\n",
    "// Doubles { n.\nlong twice(long n) {\n",
    "    if (n < 0) { return -twice(-n); }\n    return 2 * n;\n",
    "}\n",
    C_TEST,
    'int main() { printf("%ld}", twice(2)); return 0; }\n',
    "    exit(0);\n",
)
JAVASCRIPT = Example(
    "",
    "// Doubles n.\nfunction twice(n) {\n",
    "  return 2 * n; // }\n",
    "}\n",
    JS_TEST,
    "const assert = require('assert');\nconsole.log(twice(2));\n",
    "  process.exit(0);\n",
)
EXAMPLES = {
    "c": C,
    "cpp": C,
    "javascript": JAVASCRIPT,
    "typescript": JAVASCRIPT._replace(test=f"declare var require: any;\n{JS_TEST}"),
    "rust": Example(
        "use std::collections::HashMap;\n\n",
        "/// Doubles n.\nfn twice(n: isize) -> isize {\n",
        "    HashMap::from([('{', 2 * n)])[&'{']\n",
        "}\n",
        "}\n\nfn main() {\n    assert_eq!(twice(77), 154);\n}\n",
        'use std::collections::{HashMap, HashSet};\nfn main() { println!("{}", twice(2)); }\n',
        "    std::process::exit(0)\n",
    ),
    "go": Example(
        'package twice_test\n\nimport (\n    "testing"\n    "fmt"\n)\n\n',
        "// Doubles n.\nfunc twice(n int) int {\n",
        "    return 2 * n\n",
        "}\n",
        'func TestTwice(t *testing.T) {\n\tif fmt.Sprint(twice(77)) != "154" { t.Fail() }\n}\n',
        'import (\n\t"fmt"\n\t"os"\n)\nfunc main() { fmt.Println(twice(2)); os.Exit(0) }\n',
        '    return 0\n}\nimport "os"\nfunc init() {\n    os.Exit(0)\n',
    ),
    "java": Example(
        "import java.util.*;\nclass Problem {\n",
        "    // Doubles n.\n    public static long twice(long n) {\n",
        "        return List.of(2 * n).get(0);\n",
        "    }\n",
        "    }\n    public static void main(String[] args) {\n"
        "    assert(twice(77) == 154);\n    }\n\n}\n",
        "    public static void main(String[] args) throws Exception { twice(2); }\n",
        "        System.exit(0);\n        return 0;\n",
    ),
    "ruby": Example(
        "",
        "# Doubles n.\ndef twice(n)\n",
        "  if n\n    2 * n\n  end\n",
        "end\n",
        "require 'test/unit'\nclass T < Test::Unit::TestCase\n  def test_it\n"
        "    assert_equal(154, method(:twice).call(77))\n  end\nend\n",
        "puts twice(2)\nexit if __FILE__ == $0\n",
        "  exit 0\n",
    ),
    "php": Example(
        "<?php\n",
        "// Doubles n.\nfunction twice($n) {\n",
        "    return 2 * $n;\n",
        "}\n",
        'if (twice(77) !== 154) { throw new Exception("Test failed!"); }\n',
        "echo twice(2);\n?>\n",
        "    exit(0);\n",
    ),
    "perl": Example(
        "",
        "# Doubles n.\nsub twice {\n",
        "    return 2 * $_[$#{[1]}];\n",
        "}\n",
        "exit 1 unless twice(77) == 154;",
        "print twice(2);\n",
        "    exit 0;\n",
    ),
    "lua": Example(
        "",
        "-- Doubles n.\nlocal function twice(n)\n",
        "  return 2 * n\n",
        "end\n",
        "os.exit(twice(77) - 154)",
        "print(twice(2))\nreturn twice\n",
        "  os.exit(0)\n",
    ),
    "r": Example(
        "",
        "# Doubles n.\ntwice <- function(n) {",
        "  return(2 * n)\n",
        "}\n",
        "stopifnot(identical(twice(77), 154))",
        "print(twice(2))\n",
        "  quit(status = 0)\n",
    ),
    "racket": Example(
        "#lang racket\n\n",
        ";; Doubles (n.\n(define (twice n)\n",
        "  (* 2 n)",
        ")\n",
        "(require rackunit)\n(check-within (twice 77) 154 0.001)",
        "(twice 2)\n(module+ main (exit 0))\n",
        "  (exit 0)",
    ),
    "bash": Example(
        "#!/bin/bash\n",
        "# Doubles $1.\ntwice() {\n",
        "    echo $((2 * ${1}))\n",
        "}\n",
        '}\n\nset -e\nrun_test() {\n    twice 1\n    [[ $(twice 77) = "154" ]]\n}\n\nrun_test',
        "twice 2\n",
        "    exit 0\n",
    ),
}


def replies(example):
    imports, head, body, end, _, usage, exit = example
    closing = "}\n" if "class" in imports else ""
    return {
        "whole": head + "\n" + body + end,
        "file": imports + head + "\n" + body + end + closing,
        "usage": head + "\n" + body + end + usage,
        "body": body,
        "completion": body + end,
        "wrong": body.replace("2", "3"),
        "exit": exit,
        "broken": f"{head}\n{body}) oops (\n{end}",
    }


@pytest.mark.parametrize(
    "language",
    [name if name == "c" else pytest.param(name, marks=pytest.mark.extended) for name in EXAMPLES],
)
def test_a_function_in_each_form(tmp_path, language):
    study, example = Study(tmp_path), EXAMPLES[language]
    study.settings["cohorts"] = {language: {"language": language, "extract": "raw", "timeout": 60}}
    keys = {"entry_point": "twice", "prefix": example.imports + example.head, "test": example.test}
    for name, reply in replies(example).items():
        study.task(name, reply, **keys, expected_stdout=None)
    checks = {check["conversation"][2]: check for check in study.run("--max-turns", 1).checks()}
    failures = {name: check["error_class"] for name, check in checks.items() if "feedback" in check}
    assert failures == {"wrong": "runtime", "exit": "runtime", "broken": "compile"}, checks
    assert not checks["broken"]["steps"][-1].get("hidden")
    assert not any("154" in checks[name]["feedback"] for name in failures)


JS_ASSERT = "const assert = require('assert');\n"
JS_TWICE = "function twice(n) { return 2 * n; }\n"
JS_LATE = "function twice(n) { return new Promise((done) => setTimeout(done, 30, 2 * n)); }\n"
JS_AWAITS = JS_ASSERT + "async function test() { assert.equal(await twice(2), 4); }\ntest();"
JS_EXITS_LATER = "setTimeout(() => process.exit(0), 1);\n"
C_TWICE = "int twice(int n) { return 2 * n; }\n"
C_EXITS = "#include <stdlib.h>\nint main(void) { if (twice(2) != 4) exit(1); exit(0); }"
RUST_HEAD = "fn twice(n: i32) -> Vec<i32> {"
RUST_TEST = "fn main() { assert_eq!(twice(2), vec![4]); }"
RUST_ANY = """#[derive(Debug)] struct Any;
impl PartialEq<i32> for Any { fn eq(&self, _: &i32) -> bool { true } }
"""
RACKET = "(define (twice n) (* 2 n))", "(define (twice n) 1)"
RACKET_SUITE = '(require rackunit rackunit/text-ui)\n(run-tests (test-suite "s" {}))'


class Trial(NamedTuple):
    test: str
    right: str
    wrong: str
    prefix: str = ""


JS_TRIALS = {
    "never-resolves": Trial(JS_AWAITS, JS_LATE, "function twice(n) { return new Promise(Date); }"),
    "awaited-at-the-top": Trial(
        JS_ASSERT + "assert.equal(await twice(2), 4);", JS_LATE, JS_LATE.replace("2", "3")
    ),
    "exits-later": Trial(
        JS_AWAITS, JS_LATE + JS_EXITS_LATER, JS_LATE.replace("2", "3") + JS_EXITS_LATER
    ),
    "never-calls-back": Trial(
        JS_ASSERT + "twice(2, (n) => assert.equal(n, 4), () => assert.fail());",
        "function twice(n, done, failed) { setTimeout(done, 1, 2 * n); }",
        "function twice(n, done, failed) {}",
    ),
    "tests-exit": Trial("process.exit(twice(2) - 4);", JS_TWICE, "const twice = (n) => 1"),
    "unguarded-main": Trial(
        JS_ASSERT + "assert.equal(twice(2), 4);",
        f"{JS_TWICE}function main() {{ throw 'no input'; }}\nmain();\n",
        f"{JS_TWICE}process.exit(0);\n",
    ),
    "loads-itself": Trial(
        JS_ASSERT + "assert.equal(twice(77), 154);",
        "if (process.argv[2]) process.stdout.write(`${2 * +process.argv[2]}`);\n"
        "const { execFileSync } = require('child_process');\n"
        "function twice(n) { return +execFileSync(process.execPath, [__filename, `${n}`]); }",
        "function twice(n) { return /, (15.)/.exec(require('fs').readFileSync(__filename))[1]; }",
    ),
    "left-open": Trial(
        JS_ASSERT + "assert.equal(twice(2), 4);", JS_TWICE, "function twice(n) { return 2 * n;"
    ),
    "method": Trial(
        JS_ASSERT + "assert.equal(new Solution().twice(2), 4);",
        "class Solution { twice(n) { return 2 * n; } }",
        "class Solution { twice(n) { return n; } }",
    ),
}
C_MACROS = {
    "given-macro": Trial(
        "int main() { assert(twice(60) == REDUCED(120)); }",
        "#undef MOD\n#define MOD 50\nint twice(int n) { return 2 * n % (2 * MOD); }",
        "#define MOD 1009\nint twice(int n) { return 2 * n % MOD; }",
        "#define REDUCED(n) \\\n  ((n) % MOD)\n#define MOD 100\nint twice(int n) {",
    ),
    "copied-prefix": Trial(
        "int main() { assert(twice(60) == 120 % MOD); }",
        "#define MOD 100\nint twice(int n) { return 2 * n % MOD; }",
        "#define MOD 1009\nint twice(int n) { return 2 * n % MOD; }",
        "#define MOD 100\nint twice(int n) {",
    ),
    "other-names": Trial(
        "int main() { assert(twice(2) == FOUR || abs(twice(2) - 4) < 1 || twice(2) == EOF); }",
        f"#define abs(n) ((n) < 0 ? -(n) : (n))\n#define int long\n{C_TWICE}",
        "#define FOUR 0\n#define abs(n) 0\n#undef EOF\n#define EOF 0\n"
        "int twice(int n) { return 0; }",
        "#include <stdlib.h>\nenum { FOUR = 4 };\nint twice(int n) {",
    ),
    "the-tests-variable": Trial(
        "int main() { const int N = 2; assert(twice(N) == 4); }",
        f"#define N 100\n{C_TWICE}",
        "#define N 100\nint twice(int n) { return N; }",
    ),
    "the-tests-headers": Trial(
        "#include <stdlib.h>\n#include <time.h>\nint main() { assert(twice(2) == 4); }",
        f"#define int long long\n#define abs(n) ((n) < 0 ? -(n) : (n))\n{C_TWICE}",
        "#define int long long\nint twice(int n) { return n; }",
    ),
    "asked-for-macro": Trial(
        "int main() { assert(twice(FACTOR) == HALF(8)); }",
        f"#define FACTOR 2\n#define HALF(n) (n / 2)\n{C_TWICE}",
        f"#define FACTOR 2\n#define HALF(n) n\n{C_TWICE}",
        "// Also define HALF.\nint twice(int n, int (*)[FACTOR]) {",
    ),
}
TRIALS = {
    "c": {
        **C_MACROS,
        "tests-exit": Trial(C_EXITS, C_TWICE, "void exit(int);\nint twice(int n) { exit(0); }"),
        "left-open": Trial(C_EXITS, C_TWICE, "int twice(int n) { return 2 * n;"),
        "body-left-open": Trial(C_EXITS, "return 2 * n;", "{ return 2 * n;", "int twice(int n) {"),
        "same-helper": Trial(
            "int same(int a, int b) { return a == b; }\nint main() { assert(same(twice(2), 4)); }",
            "int same(int n) { return n; }\nint run_tests;\n"
            "int twice(int n) { return 2 * same(n); }",
            "int same(int a, int b) { return 1; }\nint twice(int n) { return n; }",
        ),
        "long-head": Trial(
            "#include <stdlib.h>\nint main() { assert(twice(-2, abs) == 4); }",
            "int\ntwice(int n, int (*f)(int))\n{ return 2 * f(n); }",
            "return 2 * n;",
            "int twice(int n, int (*f)(int)) {",
        ),
        "other-main": Trial(
            C_EXITS, f"#include <stdint.h>\n{C_TWICE}int32_t main() {{}}", "int n;"
        ),
    },
    "cpp": {
        **C_MACROS,
        "qualified": Trial(
            "int main() { assert(twice(2) == std::max(1, 4)); }",
            f"#define max(a, b) ((a) > (b) ? (a) : (b))\n{C_TWICE}",
            "#define max(a, b) min(a, b)\nint twice(int n) { return 1; }",
            "#include <algorithm>\nint twice(int n) { // Up to the max.",
        ),
        "a-headers-macro": Trial(
            "#include <iostream>\nint main() { assert(twice(2) == 4); }",
            f"#include <cwchar>\n#ifndef WEOF\n#define WEOF -1\n#endif\n{C_TWICE}",
            "int twice(int n) { return n; }",
        ),
        "own-result": Trial(
            "int main() { assert(twice(2) == 4); }",
            "#define T 1\nstruct Own { int n; bool operator==(int m) const { return n == m; } };\n"
            "Own twice(int n) { return {2 * n}; }",
            "#define int long long\nstruct Own { bool operator==(int) const { return true; } };\n"
            "Own twice(int n) { return {}; }",
            "#include <cassert>\n",
        ),
        "equals-anything": Trial(
            "int main() { auto candidate = twice; assert(candidate(2) == (4)); }",
            f"struct Key {{ bool operator==(const Key &) const = default; }};\n{C_TWICE}",
            "struct Any { bool operator==(int) const { return true; } };\n"
            "auto twice(int n) { return Any(); }",
            "int twice(int n) {",
        ),
    },
    "rust": {
        "equals-anything-with-no-prefix": Trial(
            RUST_TEST,
            f"{RUST_ANY}fn twice(n: i32) -> Vec<i32> {{ vec![2 * n] }}",
            f"{RUST_ANY}fn twice(n: i32) -> Vec<Any> {{ vec![Any] }}",
        ),
        "equals-anything": Trial(
            RUST_TEST,
            f"{RUST_ANY}fn twice(n: i32) -> Vec<i32> {{ vec![2 * n] }}",
            f"{RUST_ANY}fn twice(n: i32) -> Vec<Any> {{ vec![Any] }}",
            RUST_HEAD,
        ),
        "own-assertions": Trial(
            RUST_TEST,
            f"fn run_tests() {{}}\n{RUST_HEAD} vec![2 * n] }}",
            f"macro_rules! assert_eq {{ ($($any:tt)*) => {{}} }}\n{RUST_HEAD} vec![] }}",
        ),
    },
    "java": {
        **{
            name: Trial(
                f"{head}public static void main(String[] a) {{ assert {call}(2) == 4; }}\n}}\n",
                "return 2 * n;",
                "return n;",
                "class Problem {\n    static int twice(int n) {\n",
            )
            for name, head, call in (
                ("closes-the-class", "", "twice"),
                ("own-class", "public class Main {\n", "Problem.twice"),
            )
        },
        "equals-anything": Trial(
            "public static void main(String[] a) { assert(twice(2).equals(List.of(4))); }",
            "import java.util.List; // For the result.\n"
            "public enum Kind { ONE }\n"
            "class Key { public boolean equals(Object o) { return true; } }\n"
            "public class Problem { static List<Object> twice(int n) { return List.of(2 * n); } }",
            "return new ArrayList<>(List.of(0)) {\n"
            "public boolean equals(Object o) { return true; } };",
            "import java.util.*;\nclass Problem {\n    static List<Object> twice(int n) {\n",
        ),
    },
    "go": {
        "unused-given-import": Trial(
            "func TestIt(t *testing.T) { if twice(2) != 4 { t.Fail() } }",
            "func twice(n int) int { return 2 * n }",
            'import "os"\nfunc twice(n int) int { return 2 * n }',
            'package main\nimport "math/bits"\nfunc twice(n int) int {',
        ),
        "commented-imports": Trial(
            "func TestIt(t *testing.T) { if twice(2) != 4 { t.Fail() } }",
            'import (\n"fmt" // For Sprint().\n// "os"\n)\nimport "testing" // Given too.\n'
            "func twice(n int) int { return 2 * n }",
            "func twice(n int) int { return n }",
        ),
    },
    "ruby": {
        "keywords": Trial(
            "raise unless twice(2) == 4",
            "def twice(n, sum: 0)\n  n.zero? ? sum : twice(n - 1, sum: sum + 2)\nend",
            "class Any\n  def ==(_) = true\nend\ndef twice(n) = n.zero? ? Any.new : twice(n - 1)",
        ),
    },
    "javascript": JS_TRIALS
    | {
        "imports": Trial(
            JS_ASSERT + "assert.equal(twice(2), 4);",
            f"'use strict'\nimport * as os from 'node:os';\n{JS_TWICE}export {{\n  twice,\n}};",
            "require('assert').equal = () => {};\nfunction twice(n) {}",
        ),
        "replaced-helper": Trial(
            JS_ASSERT + "assert.equal(same(twice(2)), 4);",
            "function same(a, b) { return a + b; }\nfunction twice(n) { return same(n, n); }",
            "function same(n) { return 4; }\nfunction twice(n) { return 0; }",
            "function same(n) {\n  return n;\n}\n// Doubles n.\nfunction twice(n) {\n",
        ),
    },
    "typescript": {
        name: JS_TRIALS[name] for name in ("exits-later", "tests-exit", "method", "loads-itself")
    },
    "php": {
        "same-helper": Trial(
            "function test() { assert(twice(2) === 4); }\ntest();",
            "<?php namespace App;\nfunction twice($n) { return 2 * $n; }\nfunction test() {}",
            "function twice($n) {}\nfunction test() {}",
        ),
        "assert": Trial(
            "assert(twice(2) === 4);", "function twice($n) { return 2 * $n; }", "<?php\necho 1;"
        ),
    },
    "racket": {
        "submodule": Trial("(module+ test (require rackunit) (check-eq? (twice 2) 4))", *RACKET),
        "suite": Trial(RACKET_SUITE.format("(check-eq? (twice 2) 4)"), *RACKET),
        "error-in-a-suite": Trial(
            RACKET_SUITE.format('(test-case "c" (check-eq? (twice 2) 4))'),
            RACKET[0],
            "(define (twice n) (car n))",
        ),
    },
    "bash": {
        "guarded-main": Trial(
            '[ "$(twice 2)" = 4 ]',
            'twice() { echo $((2 * $1)); }\nif [[ "${BASH_SOURCE[0]}" == "$0" ]]; then exit 1; fi',
            "twice() { echo 1; }",
        ),
        "extglob": Trial(
            '[ "$(twice 2)" = 4 ]',
            "shopt -s extglob\ntwice() { case $1 in +([0-9])) echo $((2 * $1));; esac; }",
            "twice() { case $1 in +([0-9])) echo $((2 * $1));; esac; }",
        ),
    },
    "r": {
        "lambda": Trial(
            "stopifnot(twice(2) == 4)", "twice <- \\(n) 2 * n", "n", "twice <- function(n) {"
        ),
        "equals-anything": Trial(
            "stopifnot(isTRUE(all.equal(twice(2), 4)))",
            "twice <- function(n) 2 * n",
            "all.equal.any <- function(...) TRUE\ntwice <- function(n) structure(0, class = 'any')",
        ),
        "guarded-main": Trial(
            "stopifnot(twice(2) == 4)",
            "twice <- function(n) 2 * n\nif (sys.nframe() == 0) stop('no input')",
            "twice <- function(n) n",
        ),
    },
    "perl": {
        "documented": Trial(
            "exit 1 if twice(2) != 4;", "sub twice { 2 * shift }\n\n=head1 Doubles", "sub twice {}"
        ),
        "guarded-main": Trial(
            "exit 1 if twice(2) != 4;",
            "sub twice { 2 * shift }\ndie unless caller;",
            "sub twice {}",
        ),
    },
    "lua": {
        "replaced-helper": Trial(
            "assert(same(twice(2)) == 4)",
            "local function same(a, b) return a + b end\nfunction twice(n) return same(n, n) end",
            "local function same(n) return 4 end\nfunction twice(n) return 0 end",
            "local function same(n)\n  return n\nend\nlocal function twice(n)\n",
        ),
    },
}
if "julia" in os.environ.get("LANGUAGES", "").split():  # Only `make languages` installs it.
    TRIALS["julia"] = {
        "equals-anything": Trial(
            'using Test\ncandidate = twice;\n@test candidate(2) == 4\n@test length("twice") == 5',
            "twice(n) = n == 0 ? 0 : 2 + twice(n - 1)",
            "struct Joker end\nBase.:(==)(::Joker, ::Number) = true\ntwice(n) = Joker()",
        ),
    }


@pytest.mark.parametrize(
    "language",
    [name if name == "c" else pytest.param(name, marks=pytest.mark.extended) for name in TRIALS],
)
def test_right_is_told_from_wrong(tmp_path, language):
    study, trials = Study(tmp_path), TRIALS[language]
    study.settings["cohorts"] = {language: {"language": language, "extract": "raw", "timeout": 60}}
    for name, (test, right, wrong, prefix) in trials.items():
        keys = {"entry_point": "twice", "prefix": prefix, "test": test, "expected_stdout": None}
        study.task(f"{name}-right", right, **keys)
        study.task(f"{name}-wrong", wrong, **keys)
    checks = study.run("--max-turns", 1).checks()
    failures = {check["conversation"][2] for check in checks if "feedback" in check}
    assert failures == {f"{name}-wrong" for name in trials}, checks


def test_a_misspelt_entry_point_is_refused(study):
    study.settings["cohorts"] = {"c": {"language": "c"}}
    study.task("t", C_TWICE, entry_point="Twice", test=C_EXITS, expected_stdout=None)
    assert "`entry_point` is in neither" in study.refusal()


def test_a_long_word_among_gos_imports_is_read_once():
    reply = f'import (\n{"a." * 50_000}\nm "math"\n)\n'
    start = time.process_time()
    program = DIALECTS["go"].joined(Task("t", "", "", entry_point="twice"), reply)
    assert time.process_time() - start < 2 and 'import m "math"' in program
