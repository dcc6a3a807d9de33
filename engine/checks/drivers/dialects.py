"""Function tasks in each language but Python, by extension."""

import re

from attrs import evolve

from ....events.task import Task
from . import macros, watch_java
from .joining import Syntax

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
_TYPED_DEFINITION = (
    r"(?:\w|[\w>\]][*&]{0,2})[\s*&]\s{0,9}\b@NAME@\s*+"
    r"\((?:[^;{}()]|\([^;{}()]*+\))*+\)[^;{}()]{0,200}+\{"
)

_C = Syntax(
    definition=_TYPED_DEFINITION,
    not_code=_LIKE_C,
    rewrites=((r"\b(int|int32_t|signed|void|auto)(\s+)main *\(", r"\1\2unused_main("),),
    test_rewrites=(
        (r"\b(?:int|int32_t|signed)\s+main *\([^)]*\)", "int xmodel_tests(void)"),
        (r"\}\s*\Z", "return 0; }"),
        (r"\b(?:std::)?exit\((?:0|EXIT_SUCCESS)\)", "(xmodel_proof(), exit(0))"),
    ),
    template="""#include <stdio.h>
@PROGRAM@
#undef NDEBUG
#include "assert.h"
static void xmodel_proof(void) { printf("%lld\\n", @LEFT@LL + @RIGHT@LL); }
@TEST@
signed main(void) {
    if (xmodel_tests()) return 1;
    xmodel_proof();
}
""",
    is_compiled=True,
    no_tests="int main() {}",
    defines_once=True,
    details=lambda program, task: macros.restored(program, task, _C.code),
)

_RUST = Syntax(
    definition=r"\bfn +@NAME@\b",
    not_code=_LIKE_C,
    opening=r"#!\[.*\]|use [\w:]+(?: as \w+)?;",
    rewrites=(
        (r"^(?:pub )?fn main\(", "#[allow(dead_code)] fn unused_main("),
        (
            r"^use ([\w:]+::)\{([\w, ]+)\};",
            lambda found: "\n".join(_use(found[1], name) for name in found[2].split(",") if name),
        ),
    ),
    test_rewrites=(
        (r"\bfn main\(", "fn xmodel_tests("),
        (r"(?<![\w:])assert(?:_eq|_ne)?!", r"::std::\g<0>"),  # Whatever the program has defined.
    ),
    template="""@PROGRAM@
@TEST@
fn main() {
    xmodel_tests();
    println!("{}", @LEFT@i64 + @RIGHT@i64);
}
""",
    is_compiled=True,
    no_tests="fn main() {}",
    defines_once=True,
)


def _use(path: str, name: str) -> str:
    """One name to a line, so that one that is also given can be left out."""
    return f"use {path}{name.strip()};".replace("::self;", ";") if name.strip() else ""


def _go_imports(found: re.Match[str]) -> str:
    packages = re.findall(r'(?:(?<![\w.])[\w.]++ )?"[^"\n]++"', re.sub(_SLASHES, "", found[1]))
    return "\n".join(f"import {package}" for package in packages)


def _go_details(program: str, task: Task) -> dict[str, str]:
    """An unused import is an error in Go, but the reply need not use those that it was given."""
    used = set(re.findall(r"\b(\w++)\.\w", _GO.code(program + task.test)))
    for path, name in re.findall(r'"((?:[\w.]++/)*+(\w++))"', task.prefix):
        if name not in used:
            program = program.replace(f'import "{path}"\n', "")
    names = re.findall(r"^func (Test\w*)\(\w+ \*testing\.T\)", task.test, re.MULTILINE)
    tests = "".join(f'{{Name: "{name}", F: {name}}}, ' for name in names)
    return {"program": program, "tests": tests}


_GO_HEAD = ((r"^package \w+.*", "package main"), (r"^import ?\(((?://.*+|[^()])*+)\)", _go_imports))
_GO = Syntax(
    definition=r"^[ \t]*func +(?!init\b)@NAME@\b",
    not_code=f"{_LIKE_C}|{_BACKTICKS}",
    opening=r'package main$|import (?:[\w.]+ )?"[^"\n]+"',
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
    defines_once=True,
    details=_go_details,
)


def _java_details(program: str, task: Task) -> dict[str, str]:
    test = watch_java.watched(program, task, _JAVA.code)
    return {"class": _java_class(program, task), "test": test}


def _java_class(program: str, task: Task) -> str:
    """The outermost class that holds the function."""
    classes = re.split(r"^(?:abstract )?class (\w+)", program, flags=re.MULTILINE)
    definition = _TYPED_DEFINITION.replace("@NAME@", re.escape(task.entry_point))
    pairs = zip(classes[1::2], classes[2::2], strict=True)
    return next((name for name, text in pairs if re.search(definition, text)), "Object")


def _java_members(found: re.Match[str]) -> str:
    """Tests may be in a class of their own, or close the one that the prefix left open."""
    test, code = found[1], _JAVA.code(found[1])
    before_main = code.partition("void main")[0]
    heads = [*re.finditer(r"^(?:(?:public|final) )*+class \w++\s*+\{", before_main, re.MULTILINE)]
    is_in_a_class = bool(heads) and before_main.count("{") > before_main.count("}")
    if is_in_a_class or code.count("}") > code.count("{"):
        test = test[: code.rfind("}")]
    return test[: heads[-1].start()] + test[heads[-1].end() :] if is_in_a_class else test


_JAVA = Syntax(
    definition=_TYPED_DEFINITION,
    not_code=_LIKE_C,
    opening=r"import [\w .*]+;",
    rewrites=(
        (r"^package [\w.]+;", ""),
        (r"^(?:(?:public|final) )++(?=(?:abstract |sealed )?(?:class|interface|enum|record) )", ""),
        (r"^([ \t]*)private ", r"\1"),
        (r"\bvoid main\(", "void unusedMain("),
    ),
    test_rewrites=((r"\A(?:\s*+\})?([\s\S]*)", _java_members),),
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
    details=_java_details,
)


def _javascript_watched(program: str, task: Task) -> dict[str, str]:
    """The tests get a stand-in for a function, but not for a class or a method."""
    if not _JAVASCRIPT.defines(program, task.entry_point):
        return {"name": "", "watched": ""}
    return {"watched": f"new globalThis.Proxy({task.entry_point}, hiddenRunner.watcher)"}


_JAVASCRIPT = Syntax(
    definition=r"^[ \t]*(?:async )?function[ *]+@NAME@\b|^(?:const|let|var) +@NAME@\b",
    not_code="|".join((_SLASHES, _DOUBLE, _SINGLE, _BACKTICKS, _ESCAPED)),
    opening=r"""["']use strict["'];?|declare var require: any;""",
    rewrites=(
        (r"^export (?:default )?(?=function|async|const|let|class|type|interface)", ""),
        (r"^(?:#!.*|export (?:default \w+|\{[\w,\s]*+\});?$)", ""),
        (r"\brequire\.main ===? module\b", "false"),
    ),
    test_rewrites=(
        (r"\bconsole\.assert\(", 'require("assert")('),
        (r"\bprocess\.exit\(", "hiddenRunner.exit("),
    ),
    # The tests have ended once their last line has run, every promise that the function returned
    # is settled, and every callback in which they assert has been called.
    template="""{
    // The program stays on disk, since a worker or a child process may load it again.
    const fs = require("fs"), end = fs.readFileSync(__filename).indexOf("\\n// The tests follow.");
    if (end >= 0) fs.truncateSync(__filename, end);
    global.Object.freeze(require("assert"));
}
@PROGRAM@
// The tests follow.
;{
const hiddenRunner = (({ process, Promise, Proxy, Reflect, Set }) => {
    const awaited = new Set(), exit = process.exit.bind(process);
    const expectCall = () => {
        const call = () => awaited.delete(call);
        awaited.add(call);
        return call;
    };
    const reachEnd = expectCall();
    const watchCallback = (given) => {
        if (typeof given !== "function" || !/\\bassert\\b(?!\\W+fail)/.test(given)) return given;
        const called = expectCall();
        return new Proxy(given, { apply: (f, self, args) => (called(), f.apply(self, args)) });
    };
    const apply = (f, self, args) => {
        const result = Reflect.apply(f, self, args.map(watchCallback));
        if (result instanceof Promise) {
            const settled = expectCall();
            result.then(settled, settled);
        }
        return result;
    };
    process.on("exit", () => {
        if (!awaited.size) require("fs").writeSync(1, `${@LEFT@ + @RIGHT@}\\n`);
    });
    return {
        watcher: { apply },
        exit: (status = process.exitCode) => (reachEnd(), exit(status)),
        waitFor(tests) {
            tests.then(reachEnd);
            // An exit that the program has put off must not cut the tests short.
            process.exit = (status) => status && exit(status);
        },
    };
})(global);
hiddenRunner.waitFor((async (@NAME@) => {
@HELPERS@
{
@TEST@
}
})(@WATCHED@));
}
""",
    details=_javascript_watched,
)
# The tests are CommonJS. TypeScript's compiler does this by itself.
_IMPORT_AS_REQUIRE = (
    r"""^import (?:\* as )?(\w++|\{[\w,\s]*+\}) from (["'][\w:/]++["'])""",
    r"const \1 = require(\2)",
)

_RUBY = Syntax(
    definition=r"^[ \t]*def +@NAME@\b",
    not_code=_LIKE_A_SHELL,
    brackets="",
    opening="# frozen_string_literal: true",
    rewrites=((r"^__END__$[\s\S]*", ""),),
    template="""File.delete(__FILE__)
$0 = "tests"
@PROGRAM@
@HELPERS@
Object.prepend(Module.new do
  is_running = false
  define_method(:"@NAME@") do |*arguments, **keywords, &block|
    next super(*arguments, **keywords, &block) if is_running # It has called itself.
    begin
      is_running = true
      result = super(*arguments, **keywords, &block)
    ensure
      is_running = false
    end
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
)

_PHP = Syntax(
    definition=r"^[ \t]*function +@NAME@\b",
    not_code=f"{_SLASHES}|{_LIKE_A_SHELL}",
    opening=r"<\?php|declare\(strict_types ?= ?1\);",
    rewrites=((r"^<\?php +", "<?php\n"), (r"^namespace [\w\\]+;|\?>\s*\Z", "")),
    defines_once=True,
    default_prefix="<?php\n",
    template="""<?php
unlink(__FILE__);
@PROGRAM@
@TEST@
echo @LEFT@ + @RIGHT@, "\\n";
""",
)

_PERL = Syntax(
    definition=r"^[ \t]*sub +@NAME@\b",
    not_code=_LIKE_A_SHELL,
    rewrites=(
        (r"^__END__$[\s\S]*", ""),
        (r"\b(unless[ (]*+|if[ (]*+(?:!|not) *+)caller\b(?:\(0?\))?", r"\g<1>1"),
    ),
    # The program's documentation may run to its end, without a `=cut`.
    template="""BEGIN { unlink __FILE__ }
@PROGRAM@
;
=pod
=cut
@HELPERS@
@TEST@
;
print STDOUT @LEFT@ + @RIGHT@, "\\n";
""",
)

_LUA = Syntax(
    definition=r"^[ \t]*(?:local )?function +@NAME@\b|^(?:local )?@NAME@ *= *function\b",
    not_code=r"--\[\[[\s\S]*?(?:\]\]|\Z)|--.*",
    brackets="",
    test_rewrites=((r"^os\.exit\(", "assert(0 == "),),
    template="""os.remove(arg[0])
@PROGRAM@
@HELPERS@
@TEST@
print(string.format("%.0f", @LEFT@ + @RIGHT@))
""",
    # A module may end by returning its function, and nothing can follow that.
    details=lambda program, _task: {"program": re.sub(r"\nreturn\b.*$", "", program.rstrip())},
)

_R = Syntax(
    definition=r"^[ \t]*@NAME@ *(?:<-|=) *function\b|^@NAME@ *<-",
    not_code=_LIKE_A_SHELL,
    rewrites=((r"\bsys\.nframe\(\) *== *0L?|! *interactive\(\)", "FALSE"),),
    # With a method of its own for `all.equal`, a result could equal anything.
    template="""invisible(file.remove("@FILE@"))
@PROGRAM@
base::rm(list = base::ls(pattern = "^all[.]equal"))
@HELPERS@
@TEST@
cat(sprintf("%.0f\\n", @LEFT@ + @RIGHT@))
""",
)

_RACKET = Syntax(
    definition=r"^\(define +\(?@NAME@[\s)]",
    not_code=r"#\\.|;.*|#\|[\s\S]*?(?:\|#|\Z)|" + r'"(?:\\.|[^"\\])*"?',
    brackets="()",
    opening=r"#lang .*\S",
    rewrites=((r"^#lang racket/base", "#lang racket"),),
    default_prefix="#lang racket\n",
    test_rewrites=((r"\(module\+\s+(?:test|main)(?=\s)", "(begin"),),
    # rackunit only reports a failure, unless it is told to raise it. A suite catches even that.
    template="""(require (only-in rackunit current-check-around) (only-in rackunit/log test-log))
(for-each (lambda (path) (delete-directory/files path #:must-exist? #f)) '("@FILE@" "compiled"))
@PROGRAM@
(current-check-around (lambda (check) (check)))
(define failures-before-the-tests (car (test-log)))
@TEST@
(when (> (car (test-log)) failures-before-the-tests) (exit 1))
(displayln (+ @LEFT@ @RIGHT@))
(exit 0)
""",
    is_compiled=True,
)


def _julia_watched(program: str, task: Task) -> dict[str, str]:
    """The tests call the function through one that looks at its result."""
    name = task.entry_point
    if not _JULIA.defines(program, name) or re.search(rf"\bstruct +{re.escape(name)}\b", program):
        return {}
    return {"test": _JULIA.renamed(task.test, name, "watched_function")}


_JULIA = Syntax(
    definition=r"^[ \t]*function +@NAME@\b|^@NAME@\([^()\n]*\)[^=\n]{0,99}=(?!=)",
    not_code=rf'"""[\s\S]*?(?:"""|\Z)|{_DOUBLE}|#.*',
    brackets="",
    rewrites=((r"\babspath\(PROGRAM_FILE\) == @__FILE__", "false"),),
    template="""rm(@__FILE__)
@PROGRAM@
@HELPERS@
function watched_function(arguments...; keywords...)
    result = @NAME@(arguments...; keywords...)
    equals(part, other) = try (part == other) === true catch; false end
    strangers = (-7.0625e17, -70625, "\\0?", ["\\0?"], ("\\0?",), Dict("\\0?" => 0))
    for part in (result isa Union{Array, Tuple} ? result : (result,))
        parentmodule(typeof(part)) === Main || continue
        is_true_and_false = equals(part, true) && equals(part, false)
        if is_true_and_false || any(other -> equals(part, other), strangers)
            error("the result equals anything")
        end
    end
    result
end
@TEST@
println(@LEFT@ + @RIGHT@)
""",
    details=_julia_watched,
)

_SHELL = Syntax(
    definition=r"^[ \t]*(?:function +@NAME@\b|@NAME@ *\(\))",
    not_code=_LIKE_A_SHELL,
    template="""rm -- "$0"
BASH_ARGV0=tests
@PROGRAM@
@HELPERS@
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
    "js": evolve(_JAVASCRIPT, rewrites=(*_JAVASCRIPT.rewrites, _IMPORT_AS_REQUIRE)),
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
