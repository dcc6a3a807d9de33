"""What the client needs to know of an API."""

from collections.abc import Collection, Mapping
from typing import Protocol

from ....events.dialogue import Message
from ....events.errors import InputError
from ....events.model import Model
from ....events.patterns import regex
from ..draft import Draft

Fields = dict[str, object]

CACHE_CONTROL: Fields = {"cache_control": {"type": "ephemeral"}}
BREAKPOINT: Fields = {"prompt_cache_breakpoint": {"mode": "explicit"}}
# Without this, OpenAI also writes each task to the cache, at a premium.
ONLY_BREAKPOINTS: Fields = {"prompt_cache_options": {"mode": "explicit"}}
_SINCE_GPT_5_6 = regex(r"(?:^|/)gpt-(?:5\.(?:[6-9]|\d\d)|[6-9])")


class Dialect(Protocol):
    @property
    def route(self) -> str:
        """What follows the base URL."""
        ...

    def fields(self, model: Model) -> Fields:
        """What every request holds, unless `body` says otherwise.

        Raises InputError for a setting that has no meaning in this API.
        """
        ...

    def cap_field(self, model: Model) -> str: ...

    def stream_fields(self, host: str) -> Fields: ...

    def needs_marks(self, model: Model) -> bool:
        """Whether a prefix is cached only if the request marks its end."""
        ...

    def prompt(self, model: Model, messages: list[Message], marks: Collection[int]) -> Fields:
        """`marks` are the positions of the messages that end a prefix worth caching."""
        ...

    def read(self, draft: Draft, document: object) -> None:
        """Take in a whole reply."""
        ...

    def read_event(self, draft: Draft, event: Mapping[str, object]) -> None:
        """Take in one event of a stream. This runs for every token."""
        ...


def takes_breakpoints(model: Model) -> bool:
    """OpenAI's earlier models cache by themselves, and refuse a breakpoint."""
    return bool(_SINCE_GPT_5_6.search(model.id))


def marked(messages: list[Message], marks: Collection[int], part: Fields) -> list[Fields]:
    """A marked message's text goes into a `part`, since only a part can carry a mark."""
    return [
        {**message, "content": [{**part, "text": message["content"]}]}
        if position in marks and message["content"].strip()
        else {**message}
        for position, message in enumerate(messages)
    ]


def refuse_chat_settings(model: Model, cap_field: str, effort: str) -> None:
    """Some servers would ignore these without a word."""
    mends = {"reasoning_effort": f"Write {effort} = {{ effort = ... }}", "seed": "Remove it"}
    for name, mend in mends.items():
        if name in model.body:
            raise InputError(
                f'body: api = "{model.api}" has no `{name}`. {mend}, or set api = "chat".'
            )
    if model.max_tokens_field not in ("max_tokens", cap_field):
        raise InputError(
            f'max_tokens_field: api = "{model.api}" has only `{cap_field}`. '
            'Remove the key, or set api = "chat".'
        )
