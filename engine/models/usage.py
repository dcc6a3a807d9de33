"""What a reply says that it used and cost, under any provider's names."""

import math

from attrs import evolve

from ...events.model import BYTES_PER_TOKEN, Usage
from .documents import at, count, number, table


def reported_usage(counts: object) -> Usage:
    """From a reply's `usage`, with 0 for whatever it leaves out."""
    get = table(counts).get
    of_prompt = table(get("prompt_tokens_details") or get("input_tokens_details")).get
    of_output = table(get("completion_tokens_details") or get("output_tokens_details")).get
    # Anthropic alone counts these two beside its input tokens, and not among them.
    read, written = count(get("cache_read_input_tokens")), count(get("cache_creation_input_tokens"))

    prompt = count(get("prompt_tokens")) or count(get("input_tokens")) + read + written
    output = count(get("completion_tokens") or get("output_tokens"))
    total = count(get("total_tokens"))
    if output and not prompt:
        prompt = max(total - output, 0)
    if prompt:
        output = max(output, total - prompt)
    reasoning = count(of_output("reasoning_tokens") or of_output("thinking_tokens"))
    if reasoning > output:  # It cannot be a part of the output, so it was counted apart.
        output += reasoning

    hits = of_prompt("cached_tokens") or get("prompt_cache_hit_tokens") or get("cached_tokens")
    read = min(count(hits) or read, prompt)
    written = min(count(of_prompt("cache_write_tokens")) or written, prompt - read)
    return Usage(prompt, output, read, reasoning, cache_write_tokens=written)


def charged_usage(counts: object, prompt_bytes: int, written: str) -> Usage:
    """The reported usage, with estimates in its gaps."""
    usage = reported_usage(counts)
    if usage.prompt_tokens and (usage.completion_tokens or not written):
        return usage
    prompt = usage.prompt_tokens or tokens_in(prompt_bytes)
    output = usage.completion_tokens or tokens_in(len(written.encode(errors="replace")))
    total = count(at(counts, "total_tokens"))
    if total > 1 and not usage.total:
        output = min(output, total - 1)
        prompt = total - output
    return evolve(usage, prompt_tokens=prompt, completion_tokens=output, estimated=True)


def reported_cost(counts: object) -> float | None:
    """With a key of the user's own, OpenRouter's `cost` is only its fee on top of that bill."""
    cost = number(at(counts, "cost"))
    if at(counts, "is_byok") is not True:
        return cost
    upstream = number(at(counts, "cost_details", "upstream_inference_cost"))
    return None if upstream is None else upstream + (cost or 0)


def tokens_in(size: int) -> int:
    return max(math.ceil(size / BYTES_PER_TOKEN), 1)
