"""Function tasks in each language but Python, by extension."""

import re

from attrs import evolve

from ....events.task import Task
from .joining import Dialect

__all__ = ["DIALECTS", "Dialect"]

# An unclosed string or comment is taken to its end, which keeps matching linear in time.
_DOUBLE = r'"(?:\\.|[^"\\\n])*"?'
_SINGLE = r"'(?:\\.|[^'\\\n])*'?"
_CHARACTER = r"'(?:\\.|[^'\\\n])'"
_BACKTICKS = r"`[^`]*`?"
_SLASHES = r"//.*|/\*[\s\S]*?(?:\*/|\Z)"
_HASH = r"(?<!\S)#.*"
_ESCAPED = r"\\."  # As in a regular expression.
_LIKE_C = "|".join((_SLASHES, _DOUBLE, _CHARACTER))
_LIKE_A_SHELL = "|".join((_HASH, _DOUBLE, _SINGLE, _ESCAPED))

# A type, the name, the parameters and a brace.
_TYPED_DEFINITION = r"(?:\w|[\w>\]][*&]{0,2})[ *&]\s{0,9}\b@NAME@\s*\([^;{}()]*\)[^;{}()]{0,200}\{"

_C = Dialect(
    definition=_TYPED_DEFINITION,
    not_code=_LIKE_C,
    rewrites=((r"\b(int|signed|void) +main *\(", r"\1 unused_main("),),
    test_rewrites=((r"\bint +main *\([^)]*\)", "int run_tests(void)"), (r"\}\s*\Z", "return 0; }")),
    template="""#include <stdio.h>
@PROGRAM@
#undef NDEBUG
#include "assert.h"
@TEST@
signed main(void) {
    if (run_tests()) return 1;
    printf("%lld\\n", @LEFT@LL + @RIGHT@LL);
}
""",
    is_compiled=True,
    no_tests="int main() {}",
)

_RUST = Dialect(
    definition=r"\bfn +@NAME@\b",
    not_code=_LIKE_C,
    opening=r"^(?:#!\[.*\]|use [\w:]+(?: as \w+)?;)[ \t]*\n",
    rewrites=(
        (r"^(?:pub )?fn main\(", "#[allow(dead_code)] fn unused_main("),
        (
            r"^use ([\w:]+::)\{([\w, ]+)\};",
            lambda found: "\n".join(_use(found[1], name) for name in found[2].split(",") if name),
        ),
    ),
    test_rewrites=((r"\bfn main\(", "fn run_tests("),),
    template="""@PROGRAM@
@TEST@
fn main() {
    run_tests();
    println!("{}", @LEFT@i64 + @RIGHT@i64);
}
""",
    is_compiled=True,
    no_tests="fn main() {}",
)


def _use(path: str, name: str) -> str:
    """One name to a line, so that one that is also given can be left out."""
    return f"use {path}{name.strip()};".replace("::self;", ";") if name.strip() else ""


def _go_imports(found: re.Match[str]) -> str:
    return "\n".join(f"import {line}" for line in re.findall(r'(?:[\w.]+ )?"[^"\n]+"', found[1]))


def _go_tests(_program: str, task: Task) -> dict[str, str]:
    names = re.findall(r"^func (Test\w*)\(\w+ \*testing\.T\)", task.test, re.MULTILINE)
    return {"tests": "".join(f'{{Name: "{name}", F: {name}}}, ' for name in names)}


_GO_HEAD = ((r"^package \w+.*", "package main"), (r"^import ?\(([^()]*)\)", _go_imports))
_GO = Dialect(
    definition=r"^[ \t]*func +@NAME@\b",
    not_code=f"{_LIKE_C}|{_BACKTICKS}",
    opening=r'^(?:package main|import (?:[\w.]+ )?"[^"\n]+")[ \t]*\n',
    rewrites=(*_GO_HEAD, (r"^func (main\(|Test\w*\(\w+ \*testing\.T\))", r"func unused_\1")),
    test_rewrites=_GO_HEAD,
    template="""package main
import "fmt"
import "testing"
@PROGRAM@
@TEST@
func main() {
	last := func(*testing.T) { fmt.Println(int64(@LEFT@) + @RIGHT@) }
	tests := []testing.InternalTest{@TESTS@{Name: "last", F: last}}
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, tests, nil, nil)
}
""",
    is_compiled=True,
    details=_go_tests,
)


def _java_class(program: str, task: Task) -> dict[str, str]:
    """The outermost class that holds the function."""
    classes = re.split(r"^(?:(?:public|abstract) )*class (\w+)", program, flags=re.MULTILINE)
    definition = _TYPED_DEFINITION.replace("@NAME@", re.escape(task.entry_point))
    pairs = zip(classes[1::2], classes[2::2], strict=True)
    return {"class": next((name for name, text in pairs if re.search(definition, text)), "Object")}


_JAVA = Dialect(
    definition=_TYPED_DEFINITION,
    not_code=_LIKE_C,
    opening=r"^import [\w .*]+;[ \t]*\n",
    rewrites=(
        (r"^package [\w.]+;", ""),
        (r"^(?:(?:public|final) )+class ", "class "),
        (r"^([ \t]*)private ", r"\1"),
        (r"\bvoid main\(", "void unusedMain("),
    ),
    # Tests that begin by closing the function end by closing its class.
    test_rewrites=((r"\A\s*\}([\s\S]*)\}\s*\Z", r"\1"),),
    template="""@PROGRAM@
class HiddenTests extends @CLASS@ {
@TEST@
}
public class HiddenMain {
    public static void main(String[] args) throws Throwable {
        new java.io.File("HiddenMain.java").delete();
        HiddenMain.class.getClassLoader().setDefaultAssertionStatus(true);
        HiddenTests.main(args);
        System.out.println(@LEFT@L + @RIGHT@L);
    }
}
""",
    is_compiled=True,
    no_tests="public static void main(String[] args) {}",
    default_prefix="class Problem {\n",
    details=_java_class,
)

_JAVASCRIPT = Dialect(
    definition=r"^[ \t]*(?:async )?function[ *]+@NAME@\b|^(?:const|let|var) +@NAME@\b",
    not_code="|".join((_SLASHES, _DOUBLE, _SINGLE, _BACKTICKS, _ESCAPED)),
    opening=r"""^(?:["']use strict["'];?|declare var require: any;)[ \t]*\n""",
    rewrites=(
        (r"^export (?:default )?(?=function|async|const|let|class|type|interface)", ""),
        (r"^(?:#!.*|export (?:default \w+|\{[\w, ]*\});?$)", ""),
        (r"\brequire\.main ===? module\b", "false"),
    ),
    test_rewrites=((r"\bconsole\.assert\(", 'require("assert")('),),
    template="""require("fs").unlinkSync(__filename);
@PROGRAM@
;{
@TEST@
}
require("fs").writeSync(1, `${@LEFT@ + @RIGHT@}\\n`);
""",
)

_RUBY = Dialect(
    definition=r"^[ \t]*def +@NAME@\b",
    not_code=_LIKE_A_SHELL,
    brackets="",
    opening=r"^# frozen_string_literal: true\n",
    rewrites=((r"^__END__$[\s\S]*", ""),),
    template="""File.delete(__FILE__)
$0 = "tests"
@PROGRAM@
Object.prepend(Module.new do
  define_method(:"@NAME@") do |*arguments, &block|
    result = super(*arguments, &block)
    parts = result.is_a?(Array) ? [result, *result.flatten] : [result]
    raise "the result equals anything" if parts.any? { |part| part == Object.new }
    result
  end
end)
@TEST@
exit 1 if defined?(Test::Unit::AutoRunner) && !Test::Unit::AutoRunner.run
exit 1 if defined?(Minitest) && !Minitest.run
puts @LEFT@ + @RIGHT@
$stdout.flush
exit! 0
""",
    details=lambda _program, task: {"name": task.entry_point},
)

_PHP = Dialect(
    definition=r"^[ \t]*function +@NAME@\b",
    not_code=f"{_SLASHES}|{_LIKE_A_SHELL}",
    opening=r"^(?:<\?php|declare\(strict_types ?= ?1\);)[ \t]*\n",
    rewrites=((r"\?>\s*\Z", ""),),
    default_prefix="<?php\n",
    template="""<?php
unlink(__FILE__);
@PROGRAM@
@TEST@
echo @LEFT@ + @RIGHT@, "\\n";
""",
)

_PERL = Dialect(
    definition=r"^[ \t]*sub +@NAME@\b",
    not_code=_LIKE_A_SHELL,
    rewrites=((r"^__END__$[\s\S]*", ""),),
    template="""BEGIN { unlink __FILE__ }
@PROGRAM@
;
@TEST@
;
print STDOUT @LEFT@ + @RIGHT@, "\\n";
""",
)

_LUA = Dialect(
    definition=r"^[ \t]*(?:local )?function +@NAME@\b|^(?:local )?@NAME@ *= *function\b",
    not_code=r"--\[\[[\s\S]*?(?:\]\]|\Z)|--.*",
    brackets="",
    test_rewrites=((r"^os\.exit\(", "assert(0 == "),),
    template="""os.remove(arg[0])
@PROGRAM@
@TEST@
print(string.format("%.0f", @LEFT@ + @RIGHT@))
""",
    # A module may end by returning its function, and nothing can follow that.
    details=lambda program, _task: {"program": re.sub(r"\nreturn\b.*$", "", program.rstrip())},
)

_R = Dialect(
    definition=r"^[ \t]*@NAME@ *(?:<-|=) *function\b",
    not_code=_LIKE_A_SHELL,
    template="""invisible(file.remove("@FILE@"))
@PROGRAM@
@TEST@
cat(sprintf("%.0f\\n", @LEFT@ + @RIGHT@))
""",
)

_RACKET = Dialect(
    definition=r"^\(define +\(?@NAME@[\s)]",
    not_code=r"#\\.|;.*|#\|[\s\S]*?(?:\|#|\Z)|" + r'"(?:\\.|[^"\\])*"?',
    brackets="()",
    opening=r"^#lang .*\n",
    rewrites=((r"^#lang racket/base", "#lang racket"),),
    default_prefix="#lang racket\n",
    # rackunit only reports a failure, unless it is told to raise it.
    template="""(require (only-in rackunit current-check-around))
(for-each (lambda (path) (delete-directory/files path #:must-exist? #f)) '("@FILE@" "compiled"))
@PROGRAM@
(current-check-around (lambda (check) (check)))
@TEST@
(displayln (+ @LEFT@ @RIGHT@))
(exit 0)
""",
    is_compiled=True,
)

_JULIA = Dialect(
    definition=r"^[ \t]*function +@NAME@\b|^@NAME@\([^()\n]*\)[^=\n]{0,99}=(?!=)",
    not_code=rf'"""[\s\S]*?(?:"""|\Z)|{_DOUBLE}|#.*',
    brackets="",
    rewrites=((r"\babspath\(PROGRAM_FILE\) == @__FILE__", "false"),),
    template="""rm(@__FILE__)
@PROGRAM@
@TEST@
println(@LEFT@ + @RIGHT@)
""",
)

_SHELL = Dialect(
    definition=r"^[ \t]*(?:function +@NAME@\b|@NAME@ *\(\))",
    not_code=_LIKE_A_SHELL,
    template="""rm -- "$0"
@PROGRAM@
set -e
@TEST@
[ $? = 0 ] || exit 1
echo $((@LEFT@ + @RIGHT@))
""",
)

DIALECTS = {
    "c": _C,
    "cpp": _C,
    "go": _GO,
    "java": _JAVA,
    "jl": _JULIA,
    "js": _JAVASCRIPT,
    "lua": _LUA,
    "php": _PHP,
    "pl": _PERL,
    "r": _R,
    "rb": _RUBY,
    "rkt": _RACKET,
    "rs": _RUST,
    "sh": _SHELL,
    "ts": evolve(_JAVASCRIPT, is_compiled=True),
}
