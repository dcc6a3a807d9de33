"""The report in Chromium."""

import re
import shutil
from itertools import count

import pytest
from attrs import evolve
from playwright.sync_api import expect, sync_playwright
from run_builder import FAILED, GREEN, REPAIRED, by_chance, events_of, plan_of, task, write_log
from xmodel_harness.engine.runs.reporting import write_charts, write_html_report
from xmodel_harness.events.types import ConversationEnded, ProgramChecked, ReplyReceived

pytestmark = pytest.mark.extended

MARKUP = '</script><!--<script>document.title="x"</script><img src=x onerror=alert(1)>{{a}}&amp;'
LONG = "a-long-name-with_no_space_in_it" * 3
PHONE = {"width": 360, "height": 740}
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report, which must raise no error and ask for nothing but itself."""
    page, numbers, trouble = browser.new_page(viewport={"width": 1280, "height": 800}), count(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda r: r.url.startswith(tmp_path.as_uri()) or trouble.append(r.url))

    def open_report(events, fragment="", other=None):
        run, later = (e and write_log(tmp_path / str(next(numbers)), e) for e in (events, other))
        page.goto(write_html_report(run, other=later).as_uri() + fragment)
        return page

    yield open_report
    page.close()
    assert trouble == []


def study():
    """Two models, four cohorts and two samples. Only `two_sum` is never green in cohort b."""
    names = ["edit_distance", "two_sum", *(f"t{number:02}" for number in range(58))]
    tasks = [task(name, meta={"long": len(name) > 3}) for name in sorted(names)]

    def story(key):
        if key.task == "two_sum" and key.cohort == "b":
            return "check:odd parse parse"
        return "check:odd green" if key.task == "edit_distance" else GREEN

    return events_of(plan_of("abcd", tasks, ["m", "vendor/n"], samples=2), story, cost=0.01)


def altered(events, kind, change):
    return [evolve(e, **change(e)) if isinstance(e, kind) else e for e in events]


def test_markup_stays_text_everywhere(visit):
    tasks = [task("t", title=MARKUP, description=MARKUP, meta={MARKUP: MARKUP})]
    plan = plan_of([MARKUP, "b"], tasks, [MARKUP], mock={})
    events = events_of(plan, [REPAIRED, FAILED], content=MARKUP, stderr=MARKUP)
    page = visit(events)
    expect(page.locator(".verdict h2")).to_have_text(f"Inconclusive between {MARKUP} and b.")
    expect(page.locator("#standings .caution")).to_contain_text("Scripted replies")
    page.locator(".diagnostics a").first.click()
    page.click("#grid .chip")
    expect(page.locator("dialog .listing").first).to_have_text(MARKUP)
    expect(page.locator("dialog .feedback")).to_have_text(f"parse: {MARKUP}")
    expect(page.locator("dialog .caution")).to_contain_text("Scripted replies")
    assert page.locator("img").count() == 0
    assert page.title() == f"{MARKUP} vs b: xmodel-harness report"
    assert visit(events, other=events).locator("img").count() == 0


def test_the_first_screen_holds_the_verdict_standings_chart_and_cost(visit):
    page = visit(study())
    for part in (".verdict", ".ranking table", ".ranking .rows", "#spending", ".glossary"):
        expect(page.locator(part).first).to_be_in_viewport(ratio=1)


def test_filters_and_links_are_named_in_the_address_and_survive_a_reload(visit):
    page = visit(study())
    entries = page.evaluate("history.length")
    page.fill("#search", "Edit distance ")
    expect(page.locator("#grid tbody th")).to_have_text(["edit_distance"])
    page.click("#clear")
    page.select_option("#sort", "hardest")
    page.select_option("#label", "long: true")
    expect(page.locator("#grid tbody th")).to_have_text(["two_sum", "edit_distance"])
    page.select_option("#model", "vendor/n")
    page.select_option("#cohort", "b")
    page.select_option("#outcome", "failed")
    page.click("nav >> text=Figures")
    assert page.evaluate("history.length") == entries
    page.locator("#grid .chip").last.click()
    assert page.url.endswith("&open=vendor/n/b/two_sum/2")
    page.reload()
    expect(page.locator("dialog section > h3")).to_contain_text("vendor/n / b, sample 2")
    page.click("#close")
    expect(page).not_to_have_url(re.compile("open="))
    expect(page.locator("#range")).to_have_text("1 to 1 of 1 task, with 2 conversations")
    expect(page.locator("#outcome")).to_have_value("failed")


def test_closing_leaves_no_entry_in_the_history_and_selecting_text_closes_nothing(visit):
    page = visit(study())
    start, panel = page.url, page.locator("dialog")
    for close in (
        lambda: page.click("#close"),
        lambda: page.keyboard.press("Escape"),
        lambda: page.mouse.click(20, 300),
        page.go_back,
    ):
        page.locator("#grid .chip").first.click()
        page.click("#later")
        page.locator(".relatives a").last.click()
        box = page.locator("dialog .listing").first.bounding_box()
        page.mouse.move(box["x"] + 100, box["y"] + 15)
        page.mouse.down()
        page.mouse.move(20, box["y"] + 40)
        page.mouse.up()
        expect(panel).to_be_visible()
        close()
        expect(panel).to_be_hidden()
        expect(page).to_have_url(start)
    page.go_back()
    assert page.url == "about:blank"


def test_the_grid_keeps_its_headers_and_is_one_tab_stop(visit):
    page = visit(study())
    page.focus("#next")
    for key in ("Tab", "ArrowRight", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_attribute("href", "#open=m/a/t00/2")
    page.keyboard.press("End")
    expect(page.locator("#grid thead th").last).to_be_in_viewport()
    expect(page.locator("#grid tbody th").first).not_to_be_in_viewport()
    page.keyboard.press("Tab")
    expect(page.locator("#figures :focus")).to_have_count(1)


def test_one_task_is_seen_in_two_cohorts_side_by_side(visit):
    page = visit(study(), "#search=two+sum")
    page.click("#grid tbody th a")
    titles = page.locator(".columns > section > h3")
    expect(titles).to_contain_text(["m / a, sample 1", "m / b, sample 1"])
    left, right = (title.bounding_box() for title in titles.all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    page.select_option("#beside", "vendor/n/d/two_sum/2")
    expect(titles.last).to_contain_text("vendor/n / d, sample 2")


def test_a_diagnostic_opens_each_of_its_conversations_at_the_blocked_turn(visit):
    stories = ["parse check:odd green"] * 4 + ["parse parse check:odd", REPAIRED]
    page = visit(events_of(plan_of(["a"], 6), stories, content="line\n" * 60))
    page.locator(".diagnostics tr", has_text="odd").get_by_text("show 5").click()
    expect(page.locator("#grid .chip")).to_have_count(5)
    page.locator("#grid .chip").nth(3).click()
    expect(page.locator(".blocked h3")).to_contain_text("Turn 2")
    page.click("#later")
    expect(page.locator(".blocked h3")).to_contain_text("Turn 3")
    expect(page.locator(".blocked h3")).to_be_in_viewport()


def test_changes_between_turns_have_the_line_numbers_of_the_later_program(visit):
    middle = [f"line {number}" for number in range(20)]
    programs = {1: ["x = 1;", *middle, "gone"], 2: ["x = 22;", "", *middle]}
    programs[3] = ["x = 33;", "", *middle]
    events = events_of(plan_of(["a"], 1), ["parse parse green"])
    events = altered(events, ReplyReceived, lambda e: {"content": "\n".join(programs[e.turn])})
    page = visit(events, "#open=m/a/t00000/1")
    expect(page.locator("dialog del")).to_have_text(["x = 1;", "gone", "x = 22;"])
    expect(page.locator("dialog ins")).to_have_text(["x = 22;", "", "x = 33;"])
    expect(page.locator("dialog mark")).to_have_text(["22", "33"])
    assert "line 10" not in page.locator(".diff").first.inner_text()
    expect(page.locator(".diff [data-line='22']")).to_have_text("line 19")


def test_several_files_reasoning_and_a_turn_with_no_program(visit):
    programs = {1: "", 2: {"a.c": "one\n", "b.c": "two\n"}, 3: {"a.c": "one\n", "b.c": "2\n"}}
    events = events_of(plan_of(["a"], 1), ["no_code compiler_crash green"], content="Let me see.")
    events = altered(events, ProgramChecked, lambda e: {"program": programs[e.turn]})
    events = altered(events, ReplyReceived, lambda _: {"reasoning": "Hmm."})
    first, second, third = visit(events, "#open=m/a/t00000/1").locator(".turn").all()
    expect(first.locator(".chip")).to_have_text("no program")
    expect(first.locator("details[open] pre")).to_have_text("Let me see.")
    expect(first.locator("details", has_text="Reasoning")).to_contain_text("Hmm.")
    expect(second.locator(".chip")).to_have_text("compiler crash")
    expect(second.locator("details[open]")).to_contain_text(["a.cone", "b.ctwo"])
    expect(second.locator("[data-line='1']")).to_have_count(2)
    expect(third).to_contain_text("a.c (unchanged)")
    expect(third.locator("ins")).to_have_text("2")


def test_an_unmeasured_conversation_says_why_and_how_to_finish_it(visit):
    events = events_of(plan_of(["a"], 2), ["parse api_failure:filtered", "..."])
    events = altered(events, ConversationEnded, lambda _: {"detail": "HTTP 400: blocked"})
    page = visit(events, "#open=m/a/t00000/1")
    expect(page.locator(".why")).to_contain_text("Not measured: the provider's content filter")
    expect(page.locator(".why")).to_contain_text("HTTP 400: blocked")
    expect(page.locator(".command")).to_have_text(re.compile("resume .* --retry-all$"))
    page.click("#later")
    expect(page.locator(".why")).to_contain_text("still going or was killed")
    expect(page.locator("dialog article")).to_contain_text("Solve t00001.")


def test_a_run_with_no_reply_yet_has_a_report_that_survives_a_stale_link(visit):
    page = visit(events_of(plan_of(), lambda _: "..."), "#open=gone&page=9&sort=constructor")
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("#grid .unmeasured")).to_have_count(8)


def test_many_cohorts_with_long_names_fit_a_phone(visit, tmp_path):
    plan = plan_of([LONG, *"bcdefghijkl"], [task(LONG, title=LONG), task("t")], [LONG], samples=2)
    page = visit(events_of(plan, by_chance))
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.locator(".rows > svg").first.bounding_box()["width"] > 250
    assert page.locator(".plot text").first.bounding_box()["height"] >= 12
    page.locator("#grid tbody th a").first.click()
    assert page.evaluate("document.querySelector('dialog').scrollWidth") == PHONE["width"]
    for chart in write_charts(tmp_path / "0", tmp_path / "charts"):
        page.goto(chart.as_uri())
        frame = page.locator("rect").first.bounding_box()
        boxes = "texts => texts.map(text => text.getBoundingClientRect().toJSON())"
        for box in page.locator("text").evaluate_all(boxes):
            assert box["left"] >= 0 and box["right"] <= frame["width"]
            assert box["bottom"] <= frame["height"]


def test_a_flipped_task_opens_before_beside_after(visit):
    before = events_of(plan_of(["old"], 2, samples=2), [GREEN, FAILED, GREEN, GREEN])
    page = visit(before, other=events_of(plan_of(["new"], 2, samples=2), [GREEN] * 4))
    page.click("text=t00000 (1/2 to 2/2)")
    titles = page.locator(".columns > section > h3")
    expect(titles).to_contain_text(["A: old, sample 2never green", "B: new, sample 1green"])
    page.click("#close")
    expect(page).not_to_have_url(re.compile("open="))
    page.click("text=3 / 4")
    expect(page.locator("#grid .chip")).to_have_count(1)


def test_ten_thousand_conversations_are_paged_searched_and_filtered(visit):
    def story(key):
        return FAILED if key.cohort == "b" and key.task.endswith("999") else GREEN

    page = visit(events_of(plan_of(tasks=5000), story))
    expect(page.locator("#grid .chip")).to_have_count(100)
    page.click("#next")
    page.reload()
    expect(page.locator("#range")).to_contain_text("51 to 100 of 5,000 tasks")
    page.select_option("#outcome", "differing")
    expect(page.locator("#range")).to_contain_text("1 to 5 of 5 tasks")
    page.fill("#search", "T04")
    page.locator("#grid a.failed").click()
    expect(page.locator("dialog h2")).to_have_text("t04999")
    expect(page.locator("dialog .feedback")).to_have_count(3)
