import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from xmodel_harness.projections.render.layout import money, percent
from xmodel_harness.projections.render.text import for_csv, for_markdown, for_terminal, one_line

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_the_terminal_sees_controls_spelt_out():
    text = "\x1b[2J\x9b\r\x00\u202e\ud835\tcaf\u00e9\n"
    assert for_terminal(text) == "\\x1b[2J\\x9b\\r\\x00\\u202e\\ud835\tcaf\u00e9\n"


@given(st.text("ab1 _*`[]()<>&#|~\\!-+.=:\n", min_size=1).filter(lambda text: text.strip(" ")))
@example("<script>alert(1)</script>")
@example("1. item")
@example("1.")
@example("--")
@example("a #")
@settings(max_examples=200, derandomize=True, deadline=None)
def test_markdown_renders_any_text_as_that_text(text):
    for frame in ("## {}", "- {}", "| h |\n| - |\n| {} |"):
        inline = [t for t in MARKDOWN.parse(frame.format(for_markdown(text))) if t.children][-1]
        assert [(t.type, t.content) for t in inline.children] == [
            ("text", one_line(text).strip(" "))
        ]


@pytest.mark.parametrize("name", ["no_code (x3)", "c++", "c#", "Qwen/Qwen3-Coder-Next", "1.50"])
def test_markdown_leaves_ordinary_names_alone(name):
    assert for_markdown(name) == name


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t1", " =1", "\n=1"])
def test_csv_disarms_formulas(text):
    assert for_csv(text) == "'" + text


def test_csv_keeps_numbers():
    values = (-5, -0.25, "-5", "+1.5e3", True, None)
    assert [for_csv(value) for value in values] == ["-5", "-0.25", "-5", "+1.5e3", "true", ""]


def test_rounding_hides_neither_a_rare_failure_nor_a_small_cost():
    assert [percent(rate) for rate in (0.999, 1, 0.001)] == ["99.90%", "100%", "0.10%"]
    assert [money(amount) for amount in (0, 0.0004376, 1234.5)] == ["0.00", "0.000438", "1,234.50"]
