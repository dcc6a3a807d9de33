from attrs import evolve
from run_builder import FAILED, GREEN, events_of, folded, plan_of, scores_of
from xmodel_harness.events.types import Toolchain
from xmodel_harness.projections.render.methods import methods_text
from xmodel_harness.projections.render.paper import paper_text

STORIES = [GREEN, FAILED, FAILED, GREEN, GREEN, FAILED]


def test_markdown_has_a_decimal_place_and_owns_up_to_a_mock():
    text = paper_text(
        scores_of(plan_of(tasks=3, mock={}), STORIES), None, "markdown", methods=False
    )
    header, _, first, second, *_ = text.splitlines()
    assert header.startswith("| cohort | tasks | green (%) | 95% interval |")
    assert first.startswith("| b | 3 | 66.7 |") and second.startswith("| a | 3 | 33.3 |")
    assert "Scripted replies" in text


def test_names_stay_text_in_latex():
    scores = scores_of(plan_of([r"\input{x}&50%", "[a]_--#$~^"], 3), STORIES)
    text = paper_text(scores, None, "latex", methods=True)
    assert r"\textbackslash{}input\{x\}\&50\% & 3 & 33.3 &" in text
    assert r"{[}a{]}\_-{}-\#\$\textasciitilde{}\textasciicircum{} & 3 & 66.7 &" in text
    assert r"\input" not in text


def test_the_methods_name_the_settings_and_change_with_a_toolchain():
    start, *events = events_of(plan_of(tasks=3, seed=7, baseline="b", metric="by_turn"), STORIES)

    def methods(digest):
        toolchains = {"a": Toolchain({"cc": digest}, "cc 12.2\nCopyright")}
        return methods_text(folded([evolve(start, toolchains=toolchains), *events]))

    for phrase in ("seed 7", "temperature 0", "cc 12.2 (hash", "baseline b on the by-turn score"):
        assert phrase in methods("one")
    assert methods("one") != methods("two")
