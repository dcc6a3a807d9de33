"""What a run used, in tokens and money."""

import math
from collections.abc import Sequence

from ...events.model import currency_of
from ..analysis.arms import Arm
from ..folds.scores import Score, Scores
from .facts import unanswered_text
from .layout import MISSING, Table, counted, joined, money, percent, whole


class _Bill:
    """The figures of some conversations, in words."""

    def __init__(self, scores: Scores, rows: Sequence[Score]) -> None:
        self.models = scores.plan.models
        self.rows = rows
        self.green = sum(row.green for row in rows)
        self.tokens = sum(row.tokens for row in rows)
        self.cost = math.fsum(row.cost for row in rows)
        self.cached = sum(row.cached_tokens for row in rows)
        self.is_partly_priced = any(row.unpriced for row in rows)

    def tokens_per_green(self) -> str:
        return whole(self.tokens / self.green if self.green else None)

    def money(self, per: int = 1) -> str:
        if not per or (self.is_partly_priced and not self.cost):
            return MISSING
        amount = money(self.cost / per, currency_of(self.models))
        return f"at least {amount}" if self.is_partly_priced else amount

    def cached_share(self) -> str:
        prompts = sum(row.prompt_tokens for row in self.rows)
        return percent(self.cached / prompts if prompts else None)

    def saved(self) -> str:
        savings = [
            self.models[row.key.model].saved_by_caching(row.cached_tokens, row.cache_write_tokens)
            for row in self.rows
            if row.cached_tokens or row.cache_write_tokens
        ]
        if None in savings:
            return MISSING
        return money(math.fsum(filter(None, savings)), currency_of(self.models))


def cost_table(scores: Scores, arms: Sequence[Arm], heading: str) -> Table:
    total = _Bill(scores, list(scores.rows.values()))
    bills = [(arm.name, _Bill(scores, arm.rows)) for arm in arms]
    if len(arms) > 1:
        bills.append(("(total)", total))
    is_priced = total.cost or any(model.price for model in scores.plan.models.values())
    is_cached = total.cached or any(row.cache_write_tokens for row in total.rows)
    columns = {
        "tokens": [whole(bill.tokens) for _, bill in bills],
        "tokens per green": [bill.tokens_per_green() for _, bill in bills],
    }
    if is_priced:
        columns["money"] = [bill.money() for _, bill in bills]
        columns["money per green"] = [bill.money(per=bill.green) for _, bill in bills]
    if is_cached:
        columns["prompt cached"] = [bill.cached_share() for _, bill in bills]
    if is_cached and is_priced:
        columns["saved by caching"] = [bill.saved() for _, bill in bills]
    rows = list(zip((name for name, _ in bills), *columns.values(), strict=True))
    return Table("Cost", (heading, *columns), rows, " ".join(_notes(scores)))


def _notes(scores: Scores) -> list[str]:
    notes = ["All that was used, failures included."]
    prices = (model.price for model in scores.plan.models.values())
    if tables := sorted({price.table for price in prices if price and price.table}):
        notes.append(f"Prices that the experiment does not give are from {joined(tables)}.")
    if unanswered := unanswered_text(scores):
        notes.append(f"Not included: {unanswered}.")
    if probes := scores.probes.tokens:
        notes.append(f"Probes for an outage used {counted(probes, 'more token')}.")
    return notes


def spending_text(scores: Scores) -> str:
    """One or two sentences. Empty if nothing was used."""
    total = _Bill(scores, list(scores.rows.values()))
    sentences: list[str] = []
    if total.tokens:
        price = f" and {total.money()}" if total.cost else ""
        sentences.append(f"In all: {counted(total.tokens, 'token')}{price}.")
    if total.tokens and scores.reused_replies:
        sentences.append("That counts the reused replies, which this run did not pay for.")
    if total.cached:
        saving = "" if total.saved() == MISSING else f", which saved {total.saved()}"
        sentences.append(f"Of the prompts, {total.cached_share()} came from the cache{saving}.")
    if unanswered := unanswered_text(scores):
        sentences.append(f"Not included: {unanswered}.")
    return " ".join(sentences)
