"""A model, what it uses and what that costs."""

from typing import Any, Literal

from attrs import Factory, frozen

BYTES_PER_TOKEN = 4  # For estimates.


@frozen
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
class Price:
    """Money per million tokens, in one currency for the whole experiment."""

    input: float
    output: float
    cached_input: float | None = None

    def of(self, usage: Usage) -> float:
        cached_rate = self.input if self.cached_input is None else self.cached_input
        return (
            (usage.prompt_tokens - usage.cached_tokens) * self.input
            + usage.cached_tokens * cached_rate
            + usage.completion_tokens * self.output
        ) / 1e6


@frozen
class Model:
    """Secrets appear here only as the names of the variables that hold them."""

    id: str
    base_url: str
    api_key_env: str | None = None
    temperature: float | Literal["omit"] = 0
    max_tokens: int = 8192
    max_tokens_field: str = "max_tokens"
    body: dict[str, Any] = Factory(dict[str, Any])
    headers: dict[str, str] = Factory(dict[str, str])
    headers_env: dict[str, str] = Factory(dict[str, str])
    requests_per_second: float | None = None
    deadline: float = 600
    retry_waits: tuple[float, ...] = (1, 4, 16)
    ca_file: str | None = None
    price: Price | None = None

    @property
    def terms(self) -> dict[str, object]:
        """All the settings that decide a reply. Keys, deadlines, rates and prices do not."""
        return {
            "endpoint": self.base_url.rstrip("/"),
            "id": self.id,
            "temperature": "omit" if self.temperature == "omit" else float(self.temperature),
            "max_tokens": self.max_tokens,
            "max_tokens_field": self.max_tokens_field,
            "body": self.body,
            "headers": self.headers,
        }
