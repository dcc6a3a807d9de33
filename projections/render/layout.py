"""Numbers in words, and tables of plain text that are escaped only as they are laid out."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..analysis.statistics import Estimate
from .text import for_markdown, one_line

MISSING = "n/a"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def joined(names: Sequence[str], word: str = "and") -> str:
    """As in "a, b and c"."""
    return f" {word} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def percent(rate: float | None) -> str:
    if rate is None:
        return MISSING
    # Rounding must not turn "nearly all" into "all".
    return f"{rate:.2%}" if 1e-9 < min(rate, 1 - rate) < 0.01 else f"{rate:.0%}"


def percent_range(estimate: Estimate | None) -> str:
    if estimate is None:
        return MISSING
    return percent_between(estimate.value, estimate.low, estimate.high)


def percent_between(rate: float | None, low: float | None, high: float | None) -> str:
    if rate is None or low is None or high is None:
        return MISSING
    bound = percent if high - low < 0.05 else "{:.0%}".format
    return f"{percent(rate)} ({bound(low)} to {bound(high)})"


def points(difference: float) -> str:
    return f"{100 * difference:+z.1f}"


def whole(number: float | None) -> str:
    return MISSING if number is None else f"{number:,.0f}"


def signed(difference: float) -> str:
    return f"{difference:+z,.0f}"


def money(amount: float | None, currency: str | None = None) -> str:
    """With three significant digits at least."""
    if amount is None:
        return MISSING
    decimals = max(2, 2 - math.floor(math.log10(abs(amount)))) if amount else 2
    return f"{amount:,.{decimals}f} {currency or ''}".rstrip()


def p_value(p: float | None) -> str:
    return MISSING if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def listed(counts: Iterable[tuple[str, int]]) -> str:
    """Names with their counts, commonest first."""
    ranked = sorted(counts, key=lambda item: (-item[1], item[0]))
    return ", ".join(f"{name} (x{count})" for name, count in ranked)


def paragraph(text: str) -> str:
    """Prose for the terminal."""
    return textwrap.fill(one_line(text), 96, break_long_words=False, break_on_hyphens=False)


class Table(NamedTuple):
    """The columns in `figures` are aligned to the right."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    figures: range = range(1, 100)

    def as_text(self) -> str:
        lines = [[one_line(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            "  ".join(
                cell.rjust(widths[column]) if column in self.figures else cell.ljust(widths[column])
                for column, cell in enumerate(line)
            ).rstrip()
            for line in lines
        )

    def for_terminal(self) -> str:
        """The grid with its note."""
        return "\n\n".join(filter(None, (self.as_text(), paragraph(self.note))))

    def as_markdown(self) -> str:
        header, *rows = ([for_markdown(cell) for cell in row] for row in (self.header, *self.rows))
        rule = ["---:" if column in self.figures else "---" for column in range(len(header))]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *rows))
        heading = f"## {for_markdown(self.title)}" if self.title else ""
        parts = (heading, grid, for_markdown(self.note))
        return "\n\n".join(filter(None, parts))
