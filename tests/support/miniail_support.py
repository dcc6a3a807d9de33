"""Builders of small programs, and a way to run them."""

import subprocess
from pathlib import Path

from xmodel_harness.miniail.cli import main

MASTER = Path(__file__).parents[2] / "master"
INT, BOOL, UNIT = "(con Int)", "(con Bool)", "(con Unit)"
LIST = "(data List (vars a) (ctor Nil) (ctor Cons a (con List a)))"
PAIR = "(data Pair (vars a b) (ctor Pair a b))"


def fn_type(params, result, effects=""):
    return f"(fn-type (params {' '.join(params)}) (ret {result}) (effects {effects}))"


def fn(name, params, result, body, effects="", forall=""):
    signature = fn_type(params.values(), result, effects)
    if forall:
        signature = f"(forall (vars {forall}) {signature})"
    return f"(fn {name} (type {signature}) (params {' '.join(params)}) (body {body}))"


def module(main_body, *definitions):
    return f"(module m {' '.join(definitions)} {fn('main', {}, UNIT, main_body, 'IO')})"


def prints(*expressions):
    return "(do " + " ".join(f"(app io/print_int {each})" for each in expressions) + ")"


def build(source_file, folder):
    """Returns a function that runs the program on some input."""
    binary = folder / "prog.bin"
    assert main(["build", str(source_file), "-o", str(binary)]) == 0
    return lambda stdin="": subprocess.run(
        [binary], input=stdin, capture_output=True, text=True, timeout=60
    )


def build_text(source, folder, name="prog.ailx"):
    (folder / name).write_text(source)
    return build(folder / name, folder)
