"""Notices a server that drops old messages to fit its window, and answers as if it had not."""

from itertools import pairwise

from ...events.model import BYTES_PER_TOKEN, Usage
from .interface import Request

_SMALLEST_WINDOW = 256  # Tokens.
_CLEAR_GROWTH = 200  # Characters, as are the next two.
_VAST_GROWTH = 8192
_LONGEST_TOKEN = 32


def is_truncated(request: Request, usage: Usage) -> bool:
    """Whether the history has twice in a row grown without the prompt's token count following."""
    sizes = [len(message["content"]) for message in request.messages]
    # Each turn adds two messages, so every earlier request is a prefix of this one.
    turns = [
        (sum(sizes[: len(sizes) - 2 * age]), turn.prompt_tokens)
        for age, turn in enumerate(reversed((*request.earlier_usage, usage)))
        if turn.prompt_tokens and not turn.estimated
    ][::-1]
    if usage.estimated or len(turns) < 3:
        return False
    for (size, count), (next_size, next_count) in pairwise(turns[-3:]):
        growth = next_size - size
        if growth < _CLEAR_GROWTH or (next_count - count) * _LONGEST_TOKEN >= growth:
            return False
    counts = {count for _, count in turns}
    if len(counts) > 1 and usage.prompt_tokens >= _SMALLEST_WINDOW:
        # A full window stays about full. A count that collapses just leaves out cached tokens.
        return 2 * usage.prompt_tokens >= max(counts)
    # A count that is tiny or never moves may be made up, so the history must have grown far more.
    total_growth = turns[-1][0] - turns[0][0]
    return total_growth >= max(_VAST_GROWTH, BYTES_PER_TOKEN * max(counts))
