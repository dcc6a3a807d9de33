"""The three APIs. Each says only how a request is worded and how a reply is read."""

from ....events.model import Api
from . import chat, messages, responses
from .interface import Dialect

DIALECTS: dict[Api, Dialect] = {
    "chat": chat.Chat(),
    "messages": messages.Messages(),
    "responses": responses.Responses(),
}
