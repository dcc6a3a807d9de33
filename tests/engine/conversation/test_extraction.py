import textwrap

import pytest
from attrs import evolve
from choosing import COHORT, F, block, chosen, extract, plan_for
from hypothesis import given
from hypothesis import strategies as st
from xmodel_harness.engine.conversation.markers import MARKERS
from xmodel_harness.engine.conversation.reasoning import without_reasoning
from xmodel_harness.engine.conversation.tags import unequal_extraction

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
        f"{F}\n{F}\n{P}{F}",
        f"{F}c\nint twice(int\n{F}c\n{P}{F}",
        f" {F}c\n{P}{F}",
        "".join(f"> {line}\n" for line in f"{F}c\n{P}{F}".split("\n")),
        f"{P}{F}\nUse it so:\n{F}c\ntwice(4);\n{F}",
        f"{F}c\n{P}{F}<|im_end|>",
        f"{F}c\n{P}{F}</answer>",
        f"{F}c\n{P}{F}<|im_end|>\n<|im_start|>user\nNow thrice.\n{F}c\n{D}{F}",
        f"{P}</s>",
        f"The code\n{F}\n{P}{F}\nThat is all.\n{F}",
        f"{F}text\n{P}{F}\nIt prints:\n{F}\nno such thing\n{F}",
        f"<answer>{P}</answer>",
        f"{F}c\n{P}{F}\n\n<answer>\nThe program above doubles its input.\n</answer>",
        f"<answer>{F}c\n{P}{F}</answer>",
        f"I will use <answer> tags.\n<answer>\n{P}</answer>\nDone.",
        f"{F}c\n{D}{F}\nNo.\n<answer>\n{P}</answer><|im_end|>",
        f"<think>\n<answer>{D}</answer></think><answer>{P}</answer>",
        f"[THINK]{F}c\n{D}{F}[/THINK]{P}",
        f"<|channel>thought\n{F}c\n{D}{F}\n<channel|>{F}c\n{P}{F}<turn|>",
        f"<|channel|>analysis<|message|>{F}c\n{D}{F}<|end|>"
        f"<|start|>assistant<|channel|>final<|message|>{P}<|return|>",
        f"<|start|>assistant<|channel|>final<|message|>{F}c\n{P}{F}",
        f" {P}",
        f"\n  {P}",
        textwrap.indent(P, "    "),
        block(textwrap.indent(P, "  ")),
        f"Here it is:\n\n{textwrap.indent(P, '    ')}\nNotes:\n- it doubles `n`\n",
        "### Solution\n\n" + textwrap.indent(P, "\t"),
        f"代码如下\uff1a\n\n{textwrap.indent(P, '    ')}",
        f"Try this:\n\n{textwrap.indent(P, '    ')}\nUsage:\n\n    twice(4);\n",
        f'<pre><code class="language-c">{P}</code></pre>',
        f"<p>It calls <code>twice</code>:</p>\n<pre>\n{P}</pre>\nThat is all.",
        f"Here it is: <code>{P}</code>",
        f"`{P}`",
    ],
)
def test_each_of_these_replies_yields_the_program(reply):
    assert extract(reply) == P


@pytest.mark.parametrize(
    "program",
    [
        "    indented = 1\n\n\n  less = 2\n",
        'print("</think>")\n',
        'print("<think>")\n',
        f'print("{F}")\n',
        'print("<|im_end|>", "[/THINK]")\nx = "</answer>"\n',
        'print("""\n<think>\n</think>\n<answer>\n</s>\n""")\n',
        "   \t\n\t\n \t\n\n\n",
        f's = """\n{F}\n"""\n',
        f"s = '''\n{F}c\nx\n{F}\n'''\nprint(s)\n",
        f'// don\'t\nlet s = r#"\n{F}\nx\n{F}\n"#;\n',
        f"cat <<'EOF'\n{F}\nx\n{F}\nEOF\n",
        f"echo '\n{F}\n'\n",
        f'#\n"""Use:\n{F}\nf()\n{F}\n"""\n',
        f"print([[\n{F}\n]])\n",
        "a\u2028b\x85cd\n",
    ],
)
@pytest.mark.parametrize("form", ["{}", F + "c\n{}" + F])
def test_a_program_survives_as_it_is(program, form):
    assert extract(form.format(program)) == program


def test_an_underline_in_a_bare_programs_documentation_is_no_fence():
    program = 'def f():\n    """Title\n    ~~~~~\n    """\n'
    assert extract(program) == program


@pytest.mark.parametrize(
    ("reply", "program"),
    [
        ("`puts 1`", "puts 1"),
        ("The program is `puts 1`, where `puts` prints.", "puts 1"),
        ("With `n - 1` as the bound, use <code>f(n &lt; 1)</code>.", "f(n < 1)"),
        ('`print("&lt;")`', 'print("&lt;")'),
        ("Here it is:\n\n    puts 6 * 7\n\nIt prints:\n\n    42", "puts 6 * 7"),
        ("OK, here it is:\n\n    puts 1\n\nwhich prints\n1", "puts 1"),
        ("<pre>f(a &lt; b &amp;&amp; c)</pre>", "f(a < b && c)"),
        ('<pre>f(&times, "&lt;")</pre>', 'f(&times, "&lt;")'),
    ],
)
def test_code_may_be_marked_without_a_fence(reply, program):
    assert extract(reply) == f"{program}\n"


@pytest.mark.parametrize(
    "reply",
    [
        "def f():\n\n    return g(1)\n",
        "# Print the date.\necho `date`\n",
        "X = `ls`\n",
        'print("""\n<pre>f(1)</pre>\n""")\n',
        "Module Twice\n\n    Sub Main()\n    End Sub\n\nEnd Module\n",
        "Theorem one : True.\nProof.\n\n    trivial.\nQed.\n",
        "  v  @.<\n  >25*^\n",
        "      program one\n      end\n",
        "I cannot write `twice` for you.",
    ],
)
def test_a_bare_reply_that_only_looks_marked_is_taken_whole(reply):
    assert extract(reply) == reply


@pytest.mark.parametrize(
    ("reply", "output"),
    [
        ("<pre><?php echo 6 * 7 ?></pre>\n", "<pre>42</pre>\n"),
        ("It is: <code><?= 6 * 7 ?></code>\n", "It is: <code>42</code>\n"),
        ("The answer:\n\n    <?= 6 * 7 ?>\n", "The answer:\n\n    42"),
    ],
)
def test_what_surrounds_php_is_markup_unless_the_task_asks_for_it(reply, output):
    assert extract(reply, task={"expected_stdout": output}) == reply
    program = extract(reply, task={"expected_stdout": "42"})
    assert program.startswith("<?") and program.endswith("?>\n")


def test_an_indented_fence_does_not_close_a_block_and_a_block_may_be_one_line():
    program = f'def f():\n    """\n    {F}\n    f()\n    {F}\n    """\n'
    assert extract(f"{F}c\n{program}{F}") == program
    assert extract(f"{F}c int x;{F}") == "int x;\n"


def test_four_backticks_can_hold_three():
    program = f'text = """\n{F}\ninner\n{F}\n"""\n'
    assert extract(f"{F}`c\n{program}{F}`") == program


@pytest.mark.parametrize(
    "reply",
    ["", " \n", f"<think>{F}c\n{P}{F}", f"{F}c\n{F}", "<think>a</think>", f"Here:\n{F}\n{F}"],
)
def test_these_hold_no_program(reply):
    assert not extract(reply).strip()


def test_a_cohort_can_name_its_tags_or_take_the_reply_raw():
    reply = f"{F}c\n{D}{F}\n{F}mine\nx\n{F}\n"
    assert extract(reply, tags=("Mine",)) == "x\n"
    assert extract(f"<think>so</think>{reply}", extract="raw") == reply


def test_a_fence_in_a_string_is_told_from_the_blocks_after_it():
    program = f'print("""\n{F}\n""")\n'
    assert extract(f"{block(program)}It prints:\n{block('x', '')}") == program


@pytest.mark.parametrize("faulty", ['puts("hi);', "x = '", '"""', "/* a"])
def test_a_literal_that_a_faulty_line_leaves_open_does_not_swallow_the_repair(faulty):
    program = 'int main() {\n    puts(" hi"); /* \' */\n}\n'
    assert extract(f"{block(faulty)}Corrected:\n{block(program)}") == program


@pytest.mark.parametrize("opening", MARKERS["reasoning_opens"])
def test_reasoning_never_counts_and_is_not_sent_back(opening):
    assert extract(f"{opening}\n{block(P)}") == ""
    for closing in MARKERS["reasoning_closes"]:
        assert without_reasoning(f"{opening}{block(P)}{closing}\n{D}") == D


LOOP = "total = 0\nfor n in range(10):\n    total += n * n\nprint(total)\n"
TWICE = "def twice(n): return 2 * n\n"
NOVEL = "routine twice(n)\n  yield 2 * n\n"


@pytest.mark.parametrize(
    ("first", "prose", "second"),
    [
        ("total += n", "Corrected:", LOOP),
        ("total += n * n", "For example, in context:", LOOP),
        ("total += n", "Corrected:", f'"""Squares."""\n{LOOP}'),
        ("total =+ n", "Das ganze Programm:", LOOP),
        (LOOP, "That is wrong, here is the final one:", "print(285)\n"),
        (LOOP, "Wait, I misread the task.", "import sys\n"),
        (LOOP + "print(n)\n", "Hmm. Final version:", LOOP),
        (LOOP, "Non. Voici:", "print(sum(n * n for n in range(10)))\n"),
        (TWICE + "print(twice(2))", "Oops, that has a bug.", "print(6)\n"),
        ("print(twice(2))", "where", TWICE),
        ("2n", "Here is an example:", TWICE),
    ],
)
def test_a_later_block_replaces_a_draft_or_a_part(first, prose, second):
    reply = f"{block(first, 'python')}{prose}\n{block(second, 'python')}"
    assert extract(reply, extension="py") == second


@pytest.mark.parametrize(
    ("first", "prose", "second"),
    [
        (TWICE, "Usage:", "n = 2\nprint(twice(n))  # will return 4"),
        (TWICE, "", "def test():\n    assert twice(2) == 4\n    assert twice(0) == 0"),
        (TWICE, "Check that the solution is correct:", "print(result)"),
        (TWICE, "Try it:", "jl> twice(big)\nBig{Int} with two parts\njl> twice(small)\nSmall{Int}"),
        (TWICE, "The final answer is:", "[2, 'four']"),
        (NOVEL, "Ejemplo:", "let n = 2\nlet m = twice(n)\nshow m"),
        (LOOP, "The mistake was in this line:", "total += n"),
        (LOOP, "The sum was wrong. It is now", "total += n * n"),
        (LOOP, "Alternatively:", "import numpy\nprint(numpy.sum(numpy.arange(10) ** 2))"),
        (LOOP, "Oder so einlesen:", "import sys\nwords = sys.stdin.read().lower().split()"),
        (f"m = input()\n{LOOP}", "To test it:", f"m = 'four'\n{LOOP}"),
        ("def f():\n    return {'a': 'b'}\n", "", ">>> f()\n{'a': 'b'}"),
        (LOOP, "", "\n".join(map(str, range(100)))),
        ("print(text)\n", "Output:", "The quick brown fox\njumps over the lazy dog"),
    ],
)
@pytest.mark.parametrize("tag", ["python", ""])
def test_a_use_an_excerpt_or_an_aside_does_not_replace_the_program(first, prose, second, tag):
    reply = f"{block(first, tag)}{prose}\n{block(second, tag)}"
    assert extract(reply, extension="py") == first


RIGHT, WRONG = "n = gets.to_i\nputs n * n\n", "n = gets.to_i\nputs n + n\n"


@pytest.mark.parametrize(
    "prose",
    [
        "That fails the second example. Use this instead:",
        "The output is wrong. This one passes the tests:",
        "Adding doesn't work. An alternative:",
        "Nein, so:",
        "On reflection, the output must be the square:",
        "Running this passes every test:",
        "This fixes the bug:",
        "Having checked the output, this one is correct:",
        "Here it is without that mistake:",
    ],
)
def test_a_whole_program_replaces_a_draft_despite_words_of_usage(prose):
    assert extract(block(WRONG, "rb") + f"{prose}\n" + block(RIGHT, "rb"), extension="rb") == RIGHT


@pytest.mark.parametrize(
    "prose",
    [
        "A common mistake is to add:",
        "Never write it like this:",
        "**Wrong:**",
        "Your original code was:",
        "If you want the double:",
        "It can be made to double. Here is an example:",
    ],
)
def test_a_warning_does_not_replace_the_program(prose):
    assert extract(block(RIGHT, "rb") + f"{prose}\n" + block(WRONG, "rb"), extension="rb") == RIGHT


@pytest.mark.parametrize(
    "other",
    [
        block("python3 square.py < numbers.txt", ""),
        block("int twice(int n) { return n + n; }\nint main() { return twice(0); }", "cpp"),
        block("def twice(n: int) -> int:\n    ...", "python"),
        block("def twice(n: int) -> int:\n    pass", "python"),
    ],
)
def test_a_command_a_translation_or_a_stub_needs_no_english_to_be_passed_over(other):
    assert extract(f"{block(TWICE, '')}例:\n{other}", extension="py") == TWICE


@pytest.mark.parametrize(
    "reply",
    [
        f"{block(P)}Done.<|eot_id|><|start_header_id|>user\n<think>a</think>{block(D)}",
        f"{P}</s>[INST] Now thrice. [/INST]\n{block(D)}",
        f"{F}c\n{P}<|im_end|>\nuser: Now thrice.\n{block(D)}",
        f"{F}c\n{P}<eos>\nThank you!",
        f"It needs no <|endoftext|> at all, nor `</s>`.\n{block(P)}",
        f"<s>A loop</s> A product:\n{block(P)}",
    ],
)
def test_an_end_token_ends_the_reply_unless_it_is_only_mentioned(reply):
    assert extract(reply) == P


def test_an_end_token_in_a_closed_block_belongs_to_the_program():
    program = "const chat = `\n${text}<|im_end|>\n`;\n"
    assert extract(f"{block(program)}Usage:\n{block('node chat.js', 'sh')}") == program


@pytest.mark.parametrize("fence", [F, f"{F}`"])
def test_a_reply_wrapped_in_a_block_of_markdown_is_unwrapped(fence):
    assert extract(f"{fence}markdown\n# Twice\n{block(P)}{fence}") == P


@pytest.mark.parametrize("program", ["puts 1", "c = 1", "print(1)"])
def test_the_first_word_of_a_block_of_one_line_may_be_code(program):
    assert extract(f"{F}{program}{F}") == f"{program}\n"


def test_a_language_that_nobody_knows_needs_no_tags():
    reply = block("go prog.zz", "sh") + block(NOVEL, "zed") + block("it is four, not five", "")
    assert extract(reply, extension="zz") == NOVEL


def test_what_the_task_knows_decides():
    helper = "def add(a, b):\n    return a + b\n"
    assert extract(block(helper) + block(TWICE), task={"entry_point": "twice"}) == TWICE
    prefix, body = "def twice(n):\n", "    return twice(n - 1) + 2 if n else 0\n"
    usage = block("for n in range(9):\n    print(n, twice(n), sep=': ')")
    for reply in (body, f"{body}{F}\nDone.", block(prefix) + block(body), block(body) + usage):
        assert extract(reply, task={"entry_point": "twice", "prefix": prefix}) == body
    output = "say it once and say it again\n"
    assert extract(block("say\n") + block(output), task={"expected_stdout": output}) == "say\n"


def test_a_quotation_of_the_previous_attempt_is_not_the_repair():
    for repair in (block(P) + block(D), block(D) + block(P)):
        assert chosen(block(D), repair).program == P


def test_the_note_says_which_block_was_run():
    result = chosen(block(TWICE) + "Then call it:\n" + block("print(twice(2))") + block("x", "sh"))
    assert result == (TWICE, 1, f"Only code block 1 of 3 was run. It begins: {TWICE.strip()}")
    assert chosen(block(P) + block("cc prog.c", "sh") + block(P)) == (P, 0, "")


def test_cohorts_of_one_language_that_extract_differently_are_warned_of():
    def warnings(**other):
        cohorts = {"a": COHORT, "b": evolve(COHORT, **other)}
        return list(unequal_extraction(evolve(plan_for(), cohorts=cohorts)))

    assert "cohorts a and b are of one language, but their `tags`" in warnings(tags=("x",))[0]
    assert "`extract`" in warnings(extract="raw")[0]
    assert warnings(tags=("C",)) == warnings(extension="py", tags=("x",)) == []


@given(
    st.lists(st.tuples(st.sampled_from([LOOP, TWICE, "4"]), st.sampled_from(["python", "a", ""]))),
    st.sampled_from(["python", "a", "short-spec"]),
)
def test_a_cohort_s_name_never_matters(blocks, name):
    reply = "".join(block(*each) for each in blocks)
    assert chosen(reply, name=name, extension="py") == chosen(reply, extension="py")


@pytest.mark.parametrize("fragment", [" ", f"> {F}\nb", f"{F}\n", ' "', "\n<think>", "/* "])
def test_a_reply_that_repeats_itself_is_read_to_an_end(fragment):
    """At this size, quadratic time would be hours."""
    assert extract(block(P) + F + fragment * (2**20 // len(fragment))) == P


@pytest.mark.parametrize("fragment", ["\n", "<pre>", "<code>", "`a", "A b:\n\n    f(1)\n\n"])
def test_so_is_one_with_no_fence(fragment):
    reply = P + fragment * (2**19 // len(fragment))
    assert extract(reply) == reply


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
    words = extract(reply).split()
    assert all(word in reply for word in words)
