"""Keeps secrets out of whatever a server sends back, whole, in part or escaped."""

import json
import re
import string
from collections.abc import Iterable
from urllib.parse import quote, unquote

from ...events.codec import well_formed
from ...events.patterns import regex

BLOT = "[secret]"
_PIECE = 6  # So many characters of a secret in a row are blotted in a message,
_LONG_PIECE = 2 * _PIECE  # and so many in a model's text.
_MESSAGE_LENGTH = 240
_SCHEME = regex(r"^(?:bearer|basic|token) +", re.IGNORECASE)
_JSON_ESCAPE = regex(r"\\+(?:u([0-9a-fA-F]{4})|([/\"]))")
_MASKED_KEY = r"[\w-]*\*{3,}[\w-]*"
_COMMON_RUNS = string.digits + string.ascii_lowercase + string.digits + "0"


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        every = {_SCHEME.sub("", secret) for secret in secrets} - {""}
        real = {secret for secret in every if not _is_placeholder(secret)}
        spellings = {spelling for secret in real for spelling in _spellings(secret)}
        self._spellings = sorted(spellings, key=len, reverse=True)
        self._pieces = _pieces(every, _PIECE)
        self._long_pieces = {piece for piece in _pieces(real, _LONG_PIECE) if not _is_common(piece)}
        ends = {secret[-length:] for secret in real for length in range(4, _PIECE)}
        words = [rf"(?<!\w){re.escape(word)}(?!\w)" for word in ends | (every - real)]
        self._words = re.compile("|".join([_MASKED_KEY, *words]))

    def model_text(self, text: str) -> str:
        """Blots only what cannot be chance, since this text is compiled and scored."""
        text = well_formed(text)
        for spelling in self._spellings:
            text = text.replace(spelling, BLOT)
        # Any long piece covers a short one at one of these offsets, which spares most of the scan.
        samples = (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
        if self._long_pieces and not self._pieces.isdisjoint(samples):
            return _blot(text, self._long_pieces, _LONG_PIECE)
        return text

    def message(self, text: str) -> str:
        """One short printable line, blotted wherever there is doubt."""
        import html  # Slow to import, and most runs meet no error.

        text = self.model_text(text[: 16 * _MESSAGE_LENGTH])
        text = _JSON_ESCAPE.sub(lambda match: match[2] or chr(int(match[1], 16)), text)
        text = html.unescape(unquote(text))
        if not text.isprintable():
            text = "".join(char if char.isprintable() else " " for char in text)
        text = " ".join(self._words.sub(BLOT, _blot(text, self._pieces, _PIECE)).split())
        return text if len(text) <= _MESSAGE_LENGTH else text[:_MESSAGE_LENGTH] + "..."


def _is_placeholder(secret: str) -> bool:
    """Such as `x`, `EMPTY` or `anything`, which a program may well hold by itself."""
    is_word = len(secret) < _LONG_PIECE and (secret.isalpha() or secret.isdigit())
    return len(secret) < 8 or is_word or _is_common(secret)


def _is_common(text: str) -> bool:
    return text.lower() in _COMMON_RUNS or len(set(text)) == 1


def _spellings(secret: str) -> set[str]:
    in_json = json.dumps(secret)[1:-1]
    in_codes = "".join(f"\\u{ord(char):04x}" for char in secret)
    return {secret, in_json, in_json.replace("/", "\\/"), in_codes, quote(secret, safe="")}


def _pieces(secrets: Iterable[str], width: int) -> set[str]:
    return {
        secret[start : start + width]
        for secret in secrets
        for start in range(len(secret) - width + 1)
    }


def _blot(text: str, pieces: set[str], width: int) -> str:
    """Replace each run of overlapping pieces with one blot."""
    kept: list[str] = []
    end = 0
    for start in range(len(text) - width + 1):
        if text[start : start + width] in pieces:
            if start >= end:
                kept += text[end:start], BLOT
            end = start + width
    return "".join(kept) + text[end:]
