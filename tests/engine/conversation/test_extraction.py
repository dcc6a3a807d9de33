import textwrap

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st
from xmodel_harness.engine.conversation.extraction import extract
from xmodel_harness.events.cohort import Cohort

COHORT = Cohort("", "c", ("x",))
F = "```"
P = "int twice(int n) {\n\n    return n * 2;\n}\nint main(void) { return twice(0); }\n"
D = P.replace("n * 2", "n * 3")


@pytest.mark.parametrize(
    "reply",
    [
        P,
        f"Here it is:\n\n{F}c\n{P}{F}\n\nThat is all.",
        f"Here:\n{F}\n{P}{F}",
        f"{F}C\n{P}{F}",
        f"{F}c11\n{P}{F}\nprints\n{F}\n0\n{F}",
        f"{F}c title=prog.c\n{P}{F}",
        f"{F}cpp\n{P}{F}",
        f"~~~c\n{P}~~~",
        "1. Write this:\n\n" + textwrap.indent(f"{F}c\n{P}{F}\n", "   ") + "2. Run it.",
        "- Steps\n  - Write:\n" + textwrap.indent(f"{F}c\n{P}{F}\n", "    "),
        "Write:\n\n" + textwrap.indent(f"{F}c\n{P}{F}\n", "    "),
        f"<answer>\n{F}c\n{P}{F}\n</answer>",
        f"Here:\n{F}c\n{P}{F}\n".replace("\n", "\r\n"),
        f"{F}c\n{P}{F}\nuse it so:\n{F}c\ntwice(4);\n{F}",
        f"{F}c\n{P}{F}\nIt prints:\n{F}\n8\n{F}",
        f"Build with\n{F}sh\ncc prog.c\n{F}\n{F}c\n{P}{F}",
        f"{F}c\n{D}{F}\nfixed:\n{F}c\n{P}{F}",
        f"{F}c\n{F}\n{F}c\n{P}{F}",
        f"<think>\n{F}c\n{D}{F}\n</think>\n\n{P}",
        f"<thinking>{F}c\n{D}{F}</thinking>{F}c\n{P}{F}",
        f"Let me see.\n{F}c\n{D}{F}\n</think>\n{F}c\n{P}{F}",
        f"Let me see.</think>\n{P}",
        f"Let me see.</think>{P}",
        f"Sure.\n<think>\n{F}c\n{D}{F}\n</think>\n{F}c\n{P}{F}",
        f"{F}c\n{P}{F}\n<think>done</think>",
        f"<think>a</think>\n{F}c\n{P}{F}\n<think>ok</think>\nThat is it.",
        f"{F}c\n{P}{F}\nNo </think> here.",
        f"1. Code:\n   {F}c\n{P}   {F}\nDone.",
        f"{F}c\n{P}{F} Hope this helps!",
        f"\ufeff{F}c\n{P}{F}",
        f"{F}c\n{F}c\n{P}{F}",
        f"{P}{F}",
        f"{P}{F}\n",
        f"{P}{F}\nThat doubles it.",
        f"{F}c\n{P}",
        f"Here:\n{F}\n{P}",
        f"Here it is: {F}c\n{P}{F}",
        f"{F}c\n{P.rstrip()}{F}",
    ],
)
def test_each_of_these_replies_yields_the_program(reply):
    assert extract(reply, "c", COHORT) == P


@pytest.mark.parametrize(
    "program",
    [
        "    indented = 1\n\n\n  less = 2\n",
        'print("</think>")\n',
        'print("<think>")\n',
        f'print("{F}")\n',
        "a\u2028b\x85cd\n",
    ],
)
@pytest.mark.parametrize("form", ["{}", F + "c\n{}" + F])
def test_a_program_survives_as_it_is(program, form):
    assert extract(form.format(program), "c", COHORT) == program


@pytest.mark.parametrize(
    "program",
    [
        'def f():\n    """Title\n    ~~~~~\n    """\n',
        f'"""Use:\n{F}\nf()\n{F}\n"""\nprint(1)\n',
        f"/* Use:\n{F}\nf()\n{F}\n*/\nint x;\n",
    ],
)
def test_a_fence_in_a_bare_programs_own_documentation_is_not_the_program(program):
    assert extract(program, "c", COHORT) == program


def test_an_indented_fence_does_not_close_a_block_and_a_block_may_be_one_line():
    program = f'def f():\n    """\n    {F}\n    f()\n    {F}\n    """\n'
    assert extract(f"{F}c\n{program}{F}", "c", COHORT) == program
    assert extract(f"{F}c int x;{F}", "c", COHORT) == "int x;\n"


def test_four_backticks_can_hold_three():
    program = f'text = """\n{F}\ninner\n{F}\n"""\n'
    assert extract(f"{F}`c\n{program}{F}`", "c", COHORT) == program


@pytest.mark.parametrize(
    "reply", ["", " \n", f"<think>{F}c\n{P}{F}", f"{F}c\n{F}", "<think>a</think>"]
)
def test_these_hold_no_program(reply):
    assert not extract(reply, "c", COHORT).strip()


def test_a_cohort_can_name_its_tags_or_take_the_reply_raw():
    reply = f"{F}c\n{D}{F}\n{F}mine\nx\n{F}\n"
    assert extract(reply, "c", evolve(COHORT, tags=("Mine",))) == "x\n"
    assert extract(f"<think>so</think>{reply}", "c", evolve(COHORT, extract="raw")) == reply


PIECES = [
    F,
    "~~~",
    "\n",
    "\n",
    "    ",
    "> ",
    "- ",
    "c",
    "x;",
    ":",
    "<think>",
    "</think>",
    '"""',
    "\r",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=30).map("".join))
def test_any_reply_is_read_and_no_words_are_invented(reply):
    words = extract(reply, "c", COHORT).replace("\ufffd", " ").split()  # CommonMark's NUL.
    assert all(word in reply for word in words)
