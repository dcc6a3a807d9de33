import pytest
from choosing import block, chosen, extract
from xmodel_harness.events.task import listing

HEADER = "#pragma once\nint twice(int n);\n"
CODE = '#include "twice.h"\nint twice(int n) { return 2 * n; }\n'
BOTH = {"src/twice.h": HEADER, "src/twice.c": CODE}
TASK = {"solution_files": tuple(BOTH)}


@pytest.mark.parametrize(
    ("before", "info"),
    [
        ("{}", "c"),
        ("### `{}`\n", "c"),
        ("**File: ./{}**", ""),
        ("2. **{}** (the rest):", "c"),
        ("## {}\nIt is short.", "c"),
        ("Next comes `{}`, which is short.", "c"),
        ("With twice.h in place, here is {}:", "c"),
        ("", "c {}"),
        ("", "c:{}"),
        ("", 'c title="{}"'),
        ("", "{}"),
    ],
)
@pytest.mark.parametrize("folder", ["src/", ""])
def test_a_heading_or_the_info_string_names_the_file(before, info, folder):
    names = {f"{folder}twice.c": CODE, f"{folder}twice.h": HEADER}
    reply = "".join(f"{before.format(n)}\n{block(t, info.format(n))}" for n, t in names.items())
    assert chosen(reply, task=TASK) == (BOTH, 0, "")


@pytest.mark.parametrize("comment", ["// {}\n", "/* File: {} */\n", "// --- {} ---\n"])
def test_a_comment_names_the_file_also_where_one_block_holds_them_all(comment):
    files = {name: comment.format(name) + text for name, text in BOTH.items()}
    whole = "".join(files.values())
    for reply in ("".join(map(block, files.values())), block(whole), whole):
        assert extract(reply, task=TASK) == files


def test_a_label_that_is_not_code_is_removed():
    reply = block(f"a.c\n{CODE}") + block("// b.json\n{}", "json")
    assert extract(reply, task={"solution_files": ("a.c", "b.json")}) == {
        "a.c": CODE,
        "b.json": "{}\n",
    }


def test_a_file_that_a_repair_leaves_out_keeps_its_last_version():
    repaired = CODE.replace("2 * n", "n + n")
    for repair in (f"twice.c\n{block(repaired)}", block(repaired)):
        result = chosen(listing(BOTH), "", repair, task=TASK)
        assert result.program == {"src/twice.h": HEADER, "src/twice.c": repaired}


@pytest.mark.parametrize("name", ["test_twice.c", "../twice.c", "../src/twice.c", "/etc/x.c"])
def test_a_file_that_the_task_does_not_name_is_never_written(name):
    result = chosen(f"twice.h\n{block(HEADER)}{name}\n{block(CODE)}", task=TASK)
    assert (result.program, result.passed_over) == ({"src/twice.h": HEADER}, 1)
    assert "were run: block 1 as src/twice.h." in result.note
    assert chosen(f"{name}\n{block(CODE)}", task=TASK).is_empty


def test_neither_a_comment_nor_a_made_up_name_loses_a_file():
    code = f"// stdio.h is not needed\n{CODE}"
    assert extract(f"twice.c\n{block(code)}", task=TASK) == {"src/twice.c": code}
    only = {"solution_files": ("a.c",)}
    assert extract(f"solution.c\n{block(CODE)}", task=only) == {"a.c": CODE}


def test_examples_and_commands_replace_no_file():
    rest = f"Use twice.c so:\n{block('twice(4);')}Build twice.c:\n{block('cc -c twice.c', 'sh')}"
    assert extract(listing(BOTH) + rest, task=TASK) == BOTH


def test_a_block_with_no_label_goes_by_its_tag():
    task = {"solution_files": ("Cargo.toml", "src/lib.rs")}
    for reply in (block("fn f() {}", "rust"), block("fn f() {}", ""), "fn f() {}\n"):
        assert extract(reply, task=task, extension="rs") == {"src/lib.rs": "fn f() {}\n"}
    reply = block("fn f() {}", "rust") + block("[package]", "toml")
    assert list(extract(reply, task=task, extension="rs")) == list(task["solution_files"])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Write sum.h, which run.c includes:", "With sum.h in place, here is run.c:"),
        ("これがsum.hです", "これがrun.cです"),
        ("Voici sum.h :", "Puis run.c avec sum.h :"),
    ],
)
def test_a_sentence_in_any_language_names_its_file_among_others(first, second):
    files = {"sum.h": "int sum(void);\n", "run.c": '#include "sum.h"\nint main() { sum(); }\n'}
    reply = f"{first}\n{block(files['sum.h'])}{second}\n{block(files['run.c'])}"
    assert chosen(reply, task={"solution_files": ("run.c", "sum.h")}).program == files
