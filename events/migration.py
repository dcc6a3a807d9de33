"""Records of an earlier format, brought up to date as they are read. Stored bytes never change.

Format 1 derived a request from the rules of release 0.1.0, which are therefore frozen here.
"""

import re

from .codec import Json
from .patterns import regex

_TAG = regex(r"<(/?)think(?:ing)?>", re.IGNORECASE)
_TAG_OR_FENCE = regex(rf"{_TAG.pattern}|^[ \t]*(?:```|~~~)", re.IGNORECASE | re.MULTILINE)
_REST_OF_A_SENTENCE = regex(r" [a-z][^\n]{0,200}\.\s*\Z")
_QUOTES = ('"', "'", "`")


def from_format_1(record: Json) -> None:
    match record["type"]:
        case "run_started":
            cohorts, sources = record["plan"]["cohorts"], record["plan"].get("sources", {})
            for cohort in cohorts.values():
                cohort["placeholders"] = ["description"]
            specs = sources.pop("specs", {})
            sources["spec_parts"] = {specs[name]: cohorts[name]["spec_digest"] for name in specs}
        case "reply_received" if record["origin"] != "task":
            if (answer := _without_reasoning(record["content"])) != record["content"]:
                record["answer"] = answer
        case "program_checked" if "error_class" in record and record.get("steps"):
            record["steps"][-1]["failed"] = True
        case _:
            pass


def _without_reasoning(content: str) -> str:
    """The reply less its inline reasoning, which lasts to the end if it never closes.

    A tag inside a fence or a string is a part of the program. Some servers send no opening tag.
    """
    if not _TAG.search(content):
        return content
    pieces: list[str] = []
    start, opened, is_fenced = 0, None, False
    for found in _TAG_OR_FENCE.finditer(content):
        at = found.start()
        line = content[max(start, at - 200) : at].rpartition("\n")[2]
        if found[1] is None:
            is_fenced = not is_fenced
        elif not found[1]:
            if opened is None and not is_fenced and not line.strip():
                opened = at
        elif opened is not None or not (start or _is_only_mentioned(found, line, is_fenced)):
            pieces += [] if opened is None else [content[start:opened]]
            start, opened, is_fenced = found.end(), None, False
    last = content[start:opened]
    pieces.append(last.lstrip(" ").lstrip("\r\n") if start else last)
    # Without a fence, only position tells the program from the words around it.
    fenced = [piece for piece in pieces if "```" in piece or "~~~" in piece]
    return "\n".join(fenced) or next((piece for piece in reversed(pieces) if piece.strip()), "")


def _is_only_mentioned(tag: re.Match[str], line: str, is_fenced: bool) -> bool:
    """`line` is what stands before a closing tag on its line."""
    if not line.strip():
        return False
    if is_fenced or line.endswith(_QUOTES) or line.count('"') % 2:
        return True
    is_in_a_last_sentence = line.endswith(" ") and _REST_OF_A_SENTENCE.match(tag.string, tag.end())
    return bool(is_in_a_last_sentence)
