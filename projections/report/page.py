"""The report of one run: one file that works offline."""

from typing import TextIO

from ..analysis.arms import arms_of
from ..analysis.standings import standings_of
from ..render.ablation import ablation_tables
from ..render.costs import spending_text
from ..render.facts import cautions, facts
from ..render.figures import figures
from ..render.methods import methods_text
from ..render.standings import standings_tables
from ..render.verdict import overall_verdict, verdicts
from .charts import Charts
from .conversations import Conversations
from .templating import TEMPLATES
from .words import class_in_words, in_words, table_in_words

_FACTS_OF_RAW_NAMES = ("status", "stopped")


def write_report(run: Conversations, out: TextIO) -> None:
    scores = run.scores
    plan, arms = scores.plan, arms_of(scores)
    standings = standings_of(scores, arms=arms)
    charts = Charts(scores, arms, standings)
    ablation = ablation_tables(plan, standings.comparisons)
    tables = figures(scores, arms, standings.comparisons)
    page = TEMPLATES.get_template("report.html").generate(
        runs=[run],
        plan=plan,
        ranked=list(plan.cohorts if standings.across == "cohorts" else plan.models),
        cautions=list(map(in_words, cautions(scores))),
        verdict=overall_verdict(standings),
        spending=spending_text(scores),
        rankings=list(zip(standings_tables(standings), charts.of_standings(), strict=True)),
        ablation=ablation,
        charts=charts.others(),
        diagnostics=run.diagnostics.ranked(),
        pairs=verdicts(standings.comparisons, standings.metric, standings.margin),
        figures=[table_in_words(table) for table in tables if table not in ablation],
        facts=[
            (name, in_words(text) if name in _FACTS_OF_RAW_NAMES else text)
            for name, text in facts(scores)
        ],
        methods=methods_text(scores),
        class_in_words=class_in_words,
    )
    out.writelines(page)
