import pytest
from choosing import F, block, extract

LITERALS = [
    ('"""Use:', '"""'),
    ("/* Use:", "*/"),
    ("{- Use:", "-}"),
    ("module Main where\n{-|", "-}"),
    ("(** Use:", "*)"),
    ("let s = {|", "|}"),
    ("(define (square n) (* n n))\n#| Use:", "|#"),
    ("#=", "=#"),
    ("<#", "#>"),
    ("/-", "-/"),
    ("--[[ Use:", "]]"),
    ("s = [==[", "]==]"),
    ("s = %q{", "}"),
    ("print qq[", "];"),
    ("=begin", "=end"),
    ("=head1 USE", "=cut"),
    ("puts DATA.read\n__END__", ""),
    ("puts <<T\nTitle", "T"),
    ("puts <<~doc1.strip", "  doc1"),
    ("cat << 'MD' > a.md\nSee README.MD", "MD"),
    ('print <<"Text";', "Text"),
    ("echo <<<md", "  md;"),
    ("echo 'Use:", "'"),
    ('s = R"(A "use":', ')";'),
    ('s = r#"A "use":', '"#;'),
    ('s = """', '"""[1:]'),
    ('s = """', '"""+end'),
    ('for line in """', '""":'),
]


@pytest.mark.parametrize(("opening", "closing"), LITERALS)
@pytest.mark.parametrize("tag", ["", "c"])
def test_a_fence_in_a_comment_or_a_string_belongs_to_the_program(opening, closing, tag):
    program = f"{opening}\n{block('f(1)', tag)}{closing}\nf(2)\n"
    assert extract(program) == program
    if closing:
        assert extract(f"{block(program)}It prints:\n{block('2', '')}") == program


@pytest.mark.parametrize("sign", ["//!", "/// Use:", "-- Use:", ";; Use:"])
def test_so_does_one_in_a_comment_of_a_line(sign):
    program = f"{sign} {F}c\n{sign} f(1)\n{sign} {F}\nf(2)\n"
    assert extract(program) == program


@pytest.mark.parametrize(
    ("line", "prose"),
    [
        ('cout << "YES" << endl;', "It prints YES if so."),
        ('cout<<"YES";', "### Output"),
        ("out << 'YES'", "**Output:**\n"),
        ("x = 1 << BITS", "There are BITS of them."),
        ("(* n n)", "It is a product (*) of two."),
        ("(cons n '())", "It splits at ',' and no other."),
        ("where T: 'static", "It sums the workers' results."),
        ("y = (*p)++;", "There is no cast to (int *) here."),
    ],
)
def test_an_operator_opens_no_literal(line, prose):
    program = f"f({{\n{line}\n}})\n"
    assert extract(f"{block(program)}{prose}\n{block('YES', '')}") == program


@pytest.mark.parametrize("line", ["(eq? x '+)", "(f '#(1 2))", "#' Adds.", "s/ '//g;", "/[ `]/"])
def test_a_stray_quote_does_not_pair_with_one_in_the_prose(line):
    program = f"{line}\nf(1)\n"
    prose = "It prints the numbers' sum, as `f`, too.\n\n"
    assert extract(f"{block(program)}{prose}{block('1', '')}") == program


@pytest.mark.parametrize("quote", ['"""', '"', "'"])
def test_a_string_may_hold_a_single_fence(quote):
    program = f"s = {quote}\n{F}\n{quote}\nf(s)\n"
    assert extract(f"{block(program)}It prints:\n{block('1', '')}") == program


def test_a_closing_fence_may_be_indented_like_the_last_line():
    program = "def f():\n    return g(1)\n"
    assert extract(f"{F}c\n{program}    {F}\nIt gives:\n{block('1', '')}") == program


@pytest.mark.parametrize("sign", ["'", '"', "/*", "(*", "`"])
def test_nor_does_a_sign_in_the_prose(sign):
    program = "f(' ', \" \", ` `) /* a */ (* b *)\n"
    assert extract(f"Mind the {sign} in it:\n{block(program)}") == program


@pytest.mark.parametrize("fragment", ["(* ", " <<a\n", "=begin\n", " `\n", " 'a\n b'"])
def test_openers_without_number_are_read_to_an_end(fragment):
    program = "go(1)\n" + fragment * (2**16 // len(fragment))
    assert extract(f" {program}").startswith("go(1)\n")
