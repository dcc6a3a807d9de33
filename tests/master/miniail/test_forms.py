import contextlib
import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from miniail_support import MASTER, module, prints
from xmodel_harness.miniail import ailx_form, json_form
from xmodel_harness.miniail.checker import check
from xmodel_harness.miniail.cli import main
from xmodel_harness.miniail.codegen import to_c
from xmodel_harness.miniail.errors import ProgramError
from xmodel_harness.miniail.reader import MAX_DEPTH, MAX_SIZE, is_name
from xmodel_harness.miniail.syntax import SORTS, header

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
KEYWORDS = ["null", "_", "-", *(tag for sort in SORTS.values() for tag in sort.nodes), "params"]
names = st.sampled_from(KEYWORDS) | st.text("aZ09_+-*/%<>=!?&|.'", min_size=1).filter(is_name)
literals = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1)


@st.composite
def trees(draw, sort="module", depth=5):
    if sort in ("name", "literal"):
        return draw(names if sort == "name" else literals)
    nodes = SORTS[sort].nodes
    tags = list(nodes) if depth > 0 else [t for t in nodes if t in ("lit", "var")] or list(nodes)
    tag = draw(st.sampled_from(tags))
    values = header()
    for field in nodes[tag]:
        if field.sort != "header":
            child = trees(field.sort, depth - 1)
            values[field.key] = draw(st.lists(child, max_size=3) if field.many else child)
    return SORTS[sort].build(tag, values)


@settings(seeded, max_examples=60)
@given(trees())
def test_parse_and_render_are_inverses(tree):
    # Compared as text, where true is not 1 and key order counts.
    canonical = json.dumps(tree)
    assert json.dumps(ailx_form.read(ailx_form.write(tree).encode())) == canonical
    assert json.dumps(json.loads(json_form.write(tree))) == canonical
    assert json.dumps(json_form.read(json.dumps(tree, sort_keys=True).encode())) == canonical


REFERENCE = MASTER / "tasks" / "t4_count_zeros.reference"
FORMS = {"ailx": ailx_form, "ail.json": json_form}


@pytest.mark.parametrize("extension", FORMS)
@settings(seeded, max_examples=200)
@given(data=st.data())
def test_a_damaged_program_compiles_or_gets_a_diagnostic(extension, data):
    with open(f"{REFERENCE}.{extension}", "rb") as file:
        tokens = re.findall(rb'"[^"]*"|[\w/]+|\S', file.read())
    for _ in range(data.draw(st.integers(1, 2))):
        index = data.draw(st.integers(0, len(tokens) - 1))
        tokens[index] = data.draw(st.sampled_from(tokens) | st.binary(max_size=3))
    source = b" ".join(tokens)
    try:
        tree = FORMS[extension].read(source)
        if extension == "ail.json":
            assert json.loads(source) == tree
        check(tree)
    except ProgramError as error:
        assert re.match(r"(parse error|error|Error): ", str(error))
        assert str(error).isascii()
    else:
        assert "void program(void) {" in to_c(tree)


@pytest.mark.parametrize("form", FORMS.values())
@settings(seeded, max_examples=50)
@given(source=st.binary() | st.text('(){}[]",:;\\ module1').map(str.encode))
def test_noise_gets_a_diagnostic(form, source):
    with pytest.raises(ProgramError):
        form.read(source)


def json_module(body):
    template = json.dumps(ailx_form.read(module("HOLE").encode()))
    return template.replace('{"t": "var", "name": "HOLE"}', body)


def json_literal(text):
    return f'{{"t": "lit", "value": {text}}}'


def diagnostic(form, source):
    with pytest.raises(ProgramError) as raised:
        form.read(source.encode(errors="surrogatepass"), "prog.ail.json")
    return str(raised.value)


ONE = json_literal(1)
SAME_MISTAKE = {
    "huge integer": ("9" * 5000, json_literal("9" * 5000), "does not fit in 64 bits"),
    "just too large": (str(2**63), json_literal(2**63), "does not fit in 64 bits"),
    "fraction": ("1.5", json_literal("1.5"), "got `1.5`"),
    "unknown tag": ("(lambda x)", '{"t": "lambda"}', "`match` (tag of an expression, `body` of"),
    "no app": ("(+ 1 1)", f'{{"t": "+", "args": [{ONE}, {ONE}]}}', "write an `app`"),
    "no tag": ("((app f) 1)", f'{{"fn": {ONE}, "args": []}}', "write an `app`"),
    "call as a list": ("(f 1)", '["f", 1]', "write an `app`"),
    "no else": ("(if 1 1)", f'{{"t": "if", "cond": {ONE}, "then": {ONE}}}', "of if-expr)"),
    "unclosed": ("(if 1 1 1 1", f'{{"t": "if", "cond": {ONE} {ONE}', "(end of if-expr)"),
    "bad name": ("(ctor é)", '{"t": "ctor", "name": "é"}', "invalid name `\\xe9`"),
    "deep": ("(do " * 20_000, '{"t": "do", "steps": [' * 5000, f"more than {MAX_DEPTH} nodes deep"),
    "long": (
        "(do" + " 1" * MAX_SIZE,
        '{"t": "do", "steps": [' + f"{ONE}," * (MAX_SIZE // 2),
        f"more than {MAX_SIZE} nodes",
    ),
}


@pytest.mark.parametrize("mistake", SAME_MISTAKE)
def test_both_forms_explain_a_mistake_and_name_its_definition(mistake):
    ailx_body, json_body, explanation = SAME_MISTAKE[mistake]
    for text in (
        diagnostic(ailx_form, module(ailx_body)),
        diagnostic(json_form, json_module(json_body)),
    ):
        assert explanation in text
        assert "in definition `main`" in text
        assert "\n" not in text and len(text) < 300


@pytest.mark.parametrize(
    ("body", "explanation"),
    [
        ('{"t": "var", "name": "a", "name": "b"}', "duplicate field `name`"),
        ('{"t": "var", "name": "\\ud800"}', "invalid name `\\ud800`"),
        ('{"t": "var", "name": "\\q"}', "expected a name"),
        ('{"t": "var", "name": "a",}', "expected a field name"),
        ('{"t": "var", "id": "a"}', "unknown field `id` (var-expr has `name`, `t`)"),
        ('{"name": "a"}', "missing field `t`"),
        ("{t: 1}", "a field name in double quotes"),
        (json_literal("NaN"), "expected an integer"),
        ("1", "expected an expression as an object"),
    ],
)
def test_mistakes_that_only_json_allows(body, explanation):
    assert explanation in diagnostic(json_form, json_module(body))


def test_only_an_expression_gets_the_hint_to_write_an_app():
    assert "`app`" not in diagnostic(ailx_form, "(module m (fn f (type (Int")
    assert "`app`" not in diagnostic(json_form, '{"defs": [{"kind": "fn", "type": {"k": "Int"}')


def test_the_json_header_is_checked():
    source = json_module(ONE)
    assert '`"ailang/v0"`' in diagnostic(json_form, source.replace("v0", "v1"))
    assert "must be empty" in diagnostic(json_form, source.replace("[]", '["prelude"]', 1))


def test_json_escapes_are_decoded():
    tree = json_form.read(rb'{"\u0074": "var", "name": "io\/print_int"}', sort="expr")
    assert tree == {"t": "var", "name": "io/print_int"}


@pytest.mark.parametrize("form", FORMS.values())
def test_a_raw_surrogate_is_invalid_utf8(form):
    assert "invalid UTF-8" in diagnostic(form, "\ud800")


def test_diagnostics_have_the_shapes_that_a_harness_strips():
    assert diagnostic(ailx_form, "(module m (fn f (type a) (params) (body 1) (fn") == (
        "parse error: expected `)` (end of fn-def), got `(` in definition `f` at byte 43"
    )
    assert diagnostic(json_form, '{"defs": [{"kind": "fn", "name": "f"\n}') == (
        "Error: schema/parse error in prog.ail.json: json: missing field `type` (of fn-def)"
        " in definition `f` at line 2 column 1"
    )


def test_text_after_the_module_is_placed_after_its_last_definition():
    assert "after definition `main`" in diagnostic(ailx_form, module("1") + ")")
    assert "after definition `main`" in diagnostic(json_form, json_module(ONE) + "}")


@pytest.mark.parametrize(("excess", "status"), [(0, 0), (1, 1)])
def test_the_nesting_limit_is_exact_and_the_same_in_both_forms(excess, status, tmp_path):
    calls = MAX_DEPTH - 5 + excess  # around them: module, fn, do, print; inside: a literal
    source = module(prints("(app + 1 " * calls + "0" + ")" * calls))
    body = json.dumps(ailx_form.read(prints("HOLE").encode(), sort="expr")).replace(
        '{"t": "var", "name": "HOLE"}',
        f'{{"t": "app", "fn": {{"t": "var", "name": "+"}}, "args": [{ONE}, ' * calls
        + ONE
        + "]}" * calls,
    )
    with contextlib.chdir(tmp_path):
        (tmp_path / "prog.ailx").write_text(source)
        (tmp_path / "prog.ail.json").write_text(json_module(body))
        assert main(["parse", "prog.ailx", "-o", "parsed"]) == status
        assert main(["render", "prog.ail.json", "-o", "rendered"]) == status
        assert main(["build", "prog.ail.json", "-o", "prog.bin"]) == status


# What the readers scan for by hand, stated briefly.
TOKENS = {
    ailx_form._AilxReader: r";.*|(\(\)|[()]|[^ \t\r\n();]+)",
    json_form._JsonReader: r'("[^"\\\n]*(?:\\.[^"\\\n]*)*"?|[][{}:,]|[^][{}:," \t\r\n]+)',
}
NAME = re.compile(r"(?!-?\d|(?:true|false)\Z)[\w+\-*/%<>=!?&|.']+", re.ASCII)


@settings(seeded, max_examples=300)
@given(st.lists(st.sampled_from([*'"\\\n\r\t ();[]{}:,a1-_é²', "true"]), max_size=12).map("".join))
def test_tokens_and_names_follow_their_patterns(text):
    assert is_name(text) == bool(NAME.fullmatch(text))
    for form, pattern in TOKENS.items():
        reader = form(text.encode())
        found = [(match.start(), match[1]) for match in re.finditer(pattern, text) if match[1]]
        assert list(zip(reader.offsets, reader.tokens, strict=True))[:-1] == found
