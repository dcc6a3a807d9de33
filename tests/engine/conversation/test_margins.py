import textwrap

import pytest
from choosing import F, block, extract

STRINGS = [('"""', '"""'), ("`", "`"), ('"', '"'), ("'", "'"), ("<<EOF\n", "\nEOF")]


@pytest.fixture(params=STRINGS)
def show(request):
    opening, closing = request.param
    return lambda text: f"show {opening}{text}{closing}\n"


def in_a_list(code):
    return f"1. Write:\n   {F}c\n{code}   {F}\n2. Run it."


def test_the_margin_of_markdown_is_no_part_of_a_string(show):
    program = show("a\nb\n\n  c") + "stop()\n"
    indented = textwrap.indent(program, "    ")
    quoted = textwrap.indent(block(program), "> ", lambda _: True)
    for reply in (
        in_a_list(textwrap.indent(program, "   ")),
        quoted,
        indented,
        f"So:\n\n{indented}",
    ):
        assert extract(reply) == program


def test_a_string_with_a_line_left_of_the_margin_was_written_without_one(show):
    pyramid = show("\n    *\n   ***\n *******")
    assert extract(in_a_list(f"   {pyramid}   stop()\n")) == f"{pyramid}stop()\n"
    assert extract(f"    {pyramid}    stop()\n") == f"{pyramid}stop()\n"


@pytest.mark.parametrize("text", ["a\n b", "a\n  b\n   c", "a\nb\n  c"])
@pytest.mark.parametrize("margin", [" ", "  "])
def test_a_stray_margin_is_taken_from_code_alone(show, text, margin):
    assert extract(margin + show(text)) == show(text)
    code = f"{margin}{show(text)}{margin}stop()\n"
    assert extract(code) == extract(block(code)) == f"{show(text)}stop()\n"


def test_a_line_of_code_loses_as_much_of_a_fences_margin_as_it_has():
    assert extract(in_a_list("   import os\n print(1)\nprint(2)\n")) == (
        "import os\nprint(1)\nprint(2)\n"
    )


def test_code_that_ignores_its_fences_margin_keeps_its_own_indentation():
    program = "if x:\n  if y:\n    f()\n"
    assert extract(in_a_list(program)) == program


def test_a_first_line_that_the_model_indented_in_its_fence_stays_so():
    assert extract(block("  import os\nprint(1)")) == "  import os\nprint(1)\n"


def test_a_string_with_a_prefix_ends_within_its_line():
    program = "print(f'{a}: ')\nprint(rb'b ')\nprint('c')\n"
    assert extract(block(textwrap.indent(program, "  "))) == program
