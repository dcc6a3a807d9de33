"""A model, what it uses and what that costs."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from attrs import Factory, frozen

from .ranges import Range, Seconds, Wait

BYTES_PER_TOKEN = 4  # For estimates.
DOLLARS = "USD"  # The currency of the price table, and of the costs that providers report.
BATCH_SHARE = 0.5  # Of the usual price, at both OpenAI and Anthropic.
_WRITE_PREMIUM = 1.25  # Likewise.

Api = Literal["chat", "messages", "responses"]


@frozen(slots=False)
class Usage:
    """Cache reads and writes are parts of the prompt, and reasoning is a part of the completion."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    estimated: bool = False
    cache_write_tokens: int = 0

    @property
    def total(self) -> int:
        return self.prompt_tokens + self.completion_tokens


@frozen
class Tier:
    """The rates of a whole call whose prompt has more tokens than `above`."""

    above: int
    input: float
    output: float
    cached_input: float | None = None
    cache_write: float | None = None


@frozen
class Price:
    """Money per million tokens.

    `currency` is None where the user named none. `table` is the source of a listed price.
    """

    input: float
    output: float
    cached_input: float | None = None
    cache_write: float | None = None
    currency: str | None = None
    tiers: tuple[Tier, ...] = ()
    table: str | None = None

    @property
    def read_rate(self) -> float:
        return self.input if self.cached_input is None else self.cached_input

    @property
    def write_rate(self) -> float:
        return self.input * _WRITE_PREMIUM if self.cache_write is None else self.cache_write

    def of(self, usage: Usage) -> float:
        if reached := [tier for tier in self.tiers if usage.prompt_tokens > tier.above]:
            tier = max(reached, key=lambda tier: tier.above)
            return Price(tier.input, tier.output, tier.cached_input, tier.cache_write).of(usage)
        return (
            (usage.prompt_tokens - usage.cached_tokens - usage.cache_write_tokens) * self.input
            + usage.cached_tokens * self.read_rate
            + usage.cache_write_tokens * self.write_rate
            + usage.completion_tokens * self.output
        ) / 1e6


@frozen
class Model:
    """Secrets appear here only as the names of the variables that hold them."""

    id: str
    base_url: str
    api_key_env: str | None = None
    temperature: float | Literal["omit"] = 0
    max_tokens: Annotated[int, Range(1, 10**9)] = 8192
    max_tokens_field: str = "max_tokens"
    body: dict[str, Any] = Factory(dict[str, Any])
    headers: dict[str, str] = Factory(dict[str, str])
    headers_env: dict[str, str] = Factory(dict[str, str])
    requests_per_second: Annotated[float, Range(0.001, 10**6)] | None = None
    deadline: Seconds = 600
    retry_waits: tuple[Wait, ...] = (1, 4, 16)
    ca_file: str | None = None
    price: Price | None = None
    api: Api = "chat"
    stream: bool = True
    cache: bool = True
    batch: bool = False
    patience: Wait = 1800

    def saved_by_caching(self, cached_tokens: int, cache_write_tokens: int) -> float | None:
        """What reads saved, less what writes cost extra, at the rates below any tier."""
        if (price := self.price) is None:
            return None
        saved = cached_tokens * (price.input - price.read_rate)
        extra = cache_write_tokens * (price.write_rate - price.input)
        return (saved - extra) / 1e6 * (BATCH_SHARE if self.batch else 1)

    @property
    def terms(self) -> dict[str, object]:
        """All the settings that decide a reply. Keys, prices, and how it is delivered do not."""
        route = "" if self.api == "chat" else f" ({self.api})"
        return {
            "endpoint": self.base_url.rstrip("/") + route,
            "id": self.id,
            "temperature": "omit" if self.temperature == "omit" else float(self.temperature),
            "max_tokens": self.max_tokens,
            "max_tokens_field": self.max_tokens_field,
            "body": self.body,
            "headers": self.headers,
        }


def currency_of(models: Mapping[str, Model]) -> str | None:
    """The one currency of a run's money. None if its prices name none."""
    return next((model.price.currency for model in models.values() if model.price), DOLLARS)


def cost_of(
    models: Mapping[str, Model],
    name: str,
    usage: Usage,
    reported: float | None = None,
    *,
    batch: bool = False,
) -> float | None:
    """What a call cost, in the run's currency, or None if that is not known.

    The user's own price comes first, then what the provider `reported`, then the table's price.
    """
    price = models[name].price
    if price is None or (price.table and reported is not None):
        return reported if currency_of(models) == DOLLARS else None
    return price.of(usage) * (BATCH_SHARE if batch else 1)
