"""Function tasks in the other languages, laid out as published translations are."""

from typing import NamedTuple

import pytest
from study import Study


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
        "stopifnot(twice(77) == 154)",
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
