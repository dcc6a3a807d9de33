import io
import shutil

import pytest
from attrs import evolve
from playwright.sync_api import expect, sync_playwright
from run_builder import (
    FAILED,
    GREEN,
    REPAIRED,
    by_chance,
    events_of,
    folded,
    plan_of,
    replay_of,
    task,
)
from xmodel_harness.events.types import ReplyReceived
from xmodel_harness.projections.report.page import write_report

MARKUP = '</script><!--<script>document.title="x"</script><img src=x onerror=alert(1)>{a}&amp;'
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def report_of(events):
    out = io.StringIO()
    write_report(folded(events), replay_of(events).conversations(), out)
    return out.getvalue()


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report, which must raise no error and ask for nothing but itself."""
    page, path, trouble = browser.new_page(), tmp_path / "report.html", []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda sent: sent.url.startswith(path.as_uri()) or trouble.append(sent.url))

    def open_report(events, fragment=""):
        path.write_text(report_of(events), encoding="utf-8")
        page.goto(path.as_uri() + fragment)
        return page

    yield open_report
    page.close()
    assert trouble == []


def test_the_order_of_concurrent_events_changes_nothing():
    plan = plan_of(tasks=9, models=["m", "n"], samples=2)
    reports = {report_of(events_of(plan, by_chance, shuffle=n, cost=0.1)) for n in range(3)}
    assert len(reports) == 1


def test_markup_stays_text_everywhere(visit):
    tasks = [task("t", title=MARKUP, description=MARKUP, meta={MARKUP: MARKUP})]
    plan = plan_of([MARKUP, "b"], tasks, [MARKUP], mock={})
    page = visit(events_of(plan, [REPAIRED, FAILED], content=MARKUP, stderr=MARKUP))
    expect(page.locator("main h2").first).to_have_text(f"Inconclusive between {MARKUP} and b.")
    expect(page.locator("#verdict .caution")).to_contain_text("Scripted replies")
    page.locator("#grid a").first.click()
    expect(page.locator("dialog details[open] pre")).to_have_text(MARKUP)
    expect(page.locator("dialog .feedback")).to_have_text(f"parse: {MARKUP}")
    assert page.locator("img").count() == 0
    assert page.title().endswith("report")


def test_a_diagnostic_opens_its_conversation_with_the_changes_between_turns(visit):
    middle = [f"line {number}" for number in range(20)]
    programs = {1: ["x = 1;", *middle, "gone"], 2: ["x = 22;", "", *middle]}
    programs[3] = ["x = 33;", "", *middle]
    events = [
        evolve(event, content="\n".join(programs[event.turn]))
        if isinstance(event, ReplyReceived)
        else event
        for event in events_of(plan_of(["a"], 2), [GREEN, "parse parse green"])
    ]
    page = visit(events)
    for _ in range(2):
        page.locator(".obstacles a").click()
        expect(page.locator("dialog h2")).to_have_text("t00001 in a")
        expect(page.locator("dialog del")).to_have_text(["x = 1;", "gone", "x = 22;"])
        expect(page.locator("dialog ins")).to_have_text(["x = 22;", "", "x = 33;"])
        expect(page.locator("dialog mark")).to_have_text(["22", "33"])
        assert "line 10" not in page.locator(".diff").first.inner_text()
        page.keyboard.press("Escape")
        page.wait_for_url("**#_")


def test_a_run_with_no_reply_yet_has_a_report(visit):
    page = visit(events_of(plan_of(), lambda _: "..."), "#c0")
    expect(page.locator("dialog header")).to_contain_text("unfinished, 0 turns")


def test_ten_thousand_conversations_are_paged_searched_and_filtered(visit):
    def story(key):
        return FAILED if key.cohort == "b" and key.task.endswith("999") else GREEN

    page = visit(events_of(plan_of(tasks=5000), story))
    expect(page.locator("#grid a")).to_have_count(100)
    page.click("#next")
    expect(page.locator("#range")).to_have_text("51 to 100 of 5,000 tasks")
    page.select_option("#filter", "differing")
    expect(page.locator("#range")).to_have_text("1 to 5 of 5 tasks")
    page.fill("#search", "T04")
    page.locator("#grid a.failed").click()
    expect(page.locator("dialog h2")).to_have_text("t04999 in b")
    expect(page.locator("dialog .feedback")).to_have_count(3)
