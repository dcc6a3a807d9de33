"""What the report's files hold. test_browser.py has what they do."""

import re
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest
from attrs import evolve
from run_builder import (
    FAILED,
    GREEN,
    REPAIRED,
    by_chance,
    events_of,
    folded,
    plan_of,
    task,
    write_log,
)
from xmodel_harness.engine.cli.commands import invoke
from xmodel_harness.engine.runs.reporting import finishing_command, write_charts, write_html_report
from xmodel_harness.events.cohort import Ablation
from xmodel_harness.events.model import Price
from xmodel_harness.events.types import LookTaken, SweepStopped
from xmodel_harness.projections.render.summary import headline

SVG = "{http://www.w3.org/2000/svg}"


def page_of(folder, events):
    return write_html_report(write_log(folder, events)).read_text(encoding="utf-8")


def words_of(page):
    """What a reader sees above the data, with single spaces."""
    body = page[page.index("<header>") : page.index("</main>")]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_the_order_of_concurrent_events_changes_nothing(tmp_path):
    plan, pages = plan_of(tasks=9, models=["m", "n"], samples=2), set()
    for seed in range(3):
        pages.add(page_of(tmp_path, events_of(plan, by_chance, shuffle=seed, cost=0.1)))
        (tmp_path / "events.jsonl").unlink()
    assert len(pages) == 1


def test_cautions_verdict_standings_and_cost_come_first_in_plain_words(tmp_path):
    plan = plan_of("abc", 12, ["m", "n"])
    priced = {n: evolve(m, price=Price(1, 1, currency="EUR")) for n, m in plan.models.items()}
    odd = ["api_failure:rate_limit", "parse budget_abort", "no_code compiler_crash truncated"]

    def story(key):
        if key.cohort == "a" and int(key.task[1:]) < len(odd):
            return odd[int(key.task[1:])]
        return GREEN if key.cohort == "b" else FAILED

    events = events_of(evolve(plan, models=priced), story, cost=0.5)
    words = words_of(page_of(tmp_path, events))
    verdict = " ".join(headline(folded(events)).split("\n\n")[0].split())
    assert verdict.startswith("b is best")
    in_order = [
        "Not measured: 4 of 72",
        "the provider's rate limit did not lift",
        verdict,
        "Standings across 2 models",
        "It is green once a program passes every check.",
        "In all: 18,960 tokens and 79.00 EUR.",
        "Pair by pair",
        "Compiler crashes",
    ]
    places = [words.index(text) for text in in_order]
    assert places == sorted(places)
    assert re.findall(r"\w+_\w+", words.replace(str(tmp_path), "")) == []


@pytest.mark.parametrize(
    ("story", "settings", "flags"),
    [
        ("api_failure:auth", {}, ""),
        ("api_failure:filtered", {}, " --retry-all"),
        ("parse budget_abort", {}, " --token-budget N  # more than 500000"),
        (
            "parse budget_abort",
            {"cost_budget": 1},
            " --token-budget N --cost-budget X  # now 500000 and 1",
        ),
    ],
)
def test_each_way_of_going_unmeasured_has_its_command(story, settings, flags):
    scores = folded(events_of(plan_of(["a"], 1, **settings), [story]))
    command = finishing_command(Path.home() / "my runs", scores, *scores.rows.values())
    assert command == f"xmodel-harness resume ~/'my runs'{flags}"


def test_what_early_stopping_skipped_is_not_called_unmeasured(tmp_path):
    plan = plan_of(tasks=32, stop_early=True)
    first = plan.task_order()[:16]

    def story(key):
        return {"a": GREEN, "b": FAILED}[key.cohort] if key.task in first else "..."

    look = LookTaken(16, (("a", "b"),), (("m", "a"), ("m", "b")))
    words = words_of(page_of(tmp_path, [*events_of(plan, story), look, SweepStopped("done")]))
    assert "32 conversations skipped: the run stopped early" in words
    assert f"xmodel-harness resume {tmp_path} --to-end" in words
    assert "Not measured:" not in words


def test_imported_replies_are_labelled_and_have_no_chart_of_cost(tmp_path):
    plan = plan_of(["a"], 2, ["m", "n"], max_turns=1)
    imported = {model: dict.fromkeys(plan.tasks, ("x",)) for model in plan.models}
    page = page_of(tmp_path, events_of(evolve(plan, imported=imported), [GREEN, "parse"] * 2))
    assert "Imported replies" in words_of(page) and "Tokens per green" not in page
    charts = write_charts(tmp_path, tmp_path / "charts")
    assert [path.name for path in charts] == ["standings.svg"]
    assert all("Imported replies" in path.read_text() for path in charts)


def test_the_ablation_table_follows_the_standings(tmp_path):
    plan = plan_of(baseline="a")
    less = evolve(plan.cohorts["b"], spec="", ablation=Ablation("a", "Loops"))
    plan = evolve(plan, cohorts=plan.cohorts | {"b": less})
    words, title = words_of(page_of(tmp_path, events_of(plan, by_chance))), "What each section"
    assert words.count(title) == 1 and words.index(title) < words.index("Green by turn")


def test_control_and_bidirectional_characters_are_spelt_out(tmp_path):
    odd = "a\u202e\x1b<b>"
    tasks = [task("t", title=odd, description=odd, meta={odd: odd})]
    events = events_of(
        plan_of([odd, "b"], tasks, [odd]), [REPAIRED, FAILED], content=odd, stderr=odd
    )
    page = page_of(tmp_path, events)
    assert r"a\u202e\x1b&lt;b&gt;" in page
    assert not re.search(r"[\u202e\x1b]|(?<!\\)\\u001b|x1b<b>", page)


def test_each_chart_is_a_file_that_needs_no_css(tmp_path):
    plan = plan_of(["<a>&\uffff", "b"], 6, ["x/../m", "X m"], mock={}, samples=3)

    def story(key):
        return (GREEN, REPAIRED, FAILED)[key.sample - 1]

    folder = tmp_path / "charts"
    run = write_log(tmp_path, events_of(plan, story, cost=0.25))
    assert invoke(["report", str(run), "--charts", str(folder)]) == 0
    for_each_model = ("standings", "green-by-turn", "repair-against-resampling")
    assert {path.stem for path in folder.iterdir()} == {
        *("standings", "first-attempt", "repair", "tokens-per-green", "money-per-green"),
        *(f"{name}-{number}-x-m" for name in for_each_model for number in (1, 2)),
    }
    for path in folder.iterdir():
        chart = ElementTree.parse(path).getroot()
        assert not any({"class", "style"} & each.attrib.keys() for each in chart.iter())
        text = " ".join(chart.itertext())
        assert r"<a>&\uffff" in text and "Scripted replies" in text
    dots = ElementTree.parse(folder / "standings.svg").iter(f"{SVG}circle")
    assert [dot.get("cx") for dot in dots] == ["66.67%", "66.67%"]
    curves = (folder / "repair-against-resampling-1-x-m.svg").read_text()
    assert "b, repair: 67% for 200 tokens" in curves
    assert "b, resampling: 100% for 240 tokens" in curves


def test_two_runs_are_reported_in_the_words_of_compare(tmp_path, capsys):
    plan = plan_of(["a"], 8)
    edited = evolve(plan, cohorts={"a": evolve(plan.cohorts["a"], spec="spec\nClose it.")})
    before = write_log(tmp_path / "old", events_of(plan, lambda _: FAILED))
    after = write_log(tmp_path / "new", events_of(edited, lambda _: "check:new green"))
    assert invoke(["compare", str(before), str(after)]) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert invoke(["report", str(before), str(after)]) == 0
    assert capsys.readouterr().out == f"{after / 'comparison.html'}\n"
    shown = words_of((after / "comparison.html").read_text(encoding="utf-8"))
    verdict = re.search(r"B is better than A\..*?p \d\.\d+\)", said)[0]
    for text in (verdict, "spec (a):", "Close it.", "Green more often in B", "t00007", "24 / 8"):
        assert text in said and text in shown


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--out", "x.pdf"], "must end in .html"),
        (["--out", "summary.MD"], "must end in .html"),
        (["--out", "nowhere/x.html"], "no folder nowhere"),
        ([".", "--charts", "charts"], "--charts draws one run"),
    ],
)
def test_what_cannot_be_written_is_refused(flags, complaint, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write_log(tmp_path, events_of(plan_of(), by_chance)))
    assert invoke(["report", ".", *flags]) == 2
    assert complaint in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["events.jsonl"]
