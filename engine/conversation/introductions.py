"""What the English prose before a block says of it.

The words that lead up to a block speak of that block, and those before them of the one above.
"""

from typing import NamedTuple

from ...events.patterns import regex

_FINAL = regex(
    r"\b(?:final|correct(?:ed)?|fixed|revised|complete|full|whole|better)"
    r"(?:\W*+$|,? (?:[\w+#]++ )?(?:one|version|code|program|solution|script|implementation|answer))"
)
_TO_BE_CHECKED = regex(r"\b(?:check|verif|confirm|test|(?:en)?sure)[^,]{0,60} correct\W*+$")
_SECOND_THOUGHT = regex(
    r"\b(?:oops|wait\b|actually|sorry|apolog|scratch that|redo|rewrit|simplif|misread|again:"
    r"|instead:|fix|i made)"
)
_FAULT = regex(
    r"\b(?:wrong|incorrect|mistake|bug(?:gy)?\b|fails?\b|not (?:quite|right|correct))|n[o']t work"
)
_DENIED = regex(r"\b(?:without|no longer|avoids|unlike)\b.*")  # As in "without the bug".
_WARNING = regex(
    r"\bcommon (?:mistake|error|pitfall|bug)"
    r"|(?:^|, )[^\w,]*+(?:do not|don't|never|avoid) [^,]*\b(?:this|following)"
)
_OPTION = regex(r"\b(?:if you|(?:can|could) also)")
_ASIDE = regex(
    r"\b(?:usage|us(?:e|ing) (?:it|th)|call|test|output|prints?\W*+$|run(?:ning)?\b|example"
    r"|instead of|lines?\W*+$|change[ds]?\b)"
)
_EXAMPLE = regex(r"\b(?:an|for) example")
_EARLIER = regex(
    r"(?<!of the )\b(?:original|previous)(?: \w++)? (?:code|version|program|attempt)"
    r"|\b(?:original|before|was)\W*+$"
)
_SENTENCE_BREAK = regex(r"[.!?]\s|\n")
_CLAUSE_BREAK = regex(r"[,;\u2014]| - | so ")


class Introduction(NamedTuple):
    """`retracts` is said of the block above, and the rest of the block that follows.

    An aside is usage, output or an excerpt.
    """

    retracts: bool
    is_final: bool
    is_faulty: bool
    is_option: bool
    is_aside: bool
    is_an_example: bool


def introduction(lead: str) -> Introduction:
    prose = lead[-1000:].lower().replace("\u2019", "'").replace("*", "").strip()
    sentence = _SENTENCE_BREAK.split(prose)[-1]
    clause = "" if sentence.endswith((".", "!")) else _CLAUSE_BREAK.split(sentence)[-1]
    clause = _DENIED.sub("", clause)
    retracts = bool(_SECOND_THOUGHT.search(prose) or _FAULT.search(prose))
    is_option = bool(_OPTION.search(sentence)) or ("alternativ" in sentence and not retracts)
    is_final = bool(_FINAL.search(_TO_BE_CHECKED.sub("", sentence))) and not is_option
    is_blamed = _WARNING.search(sentence) or _FAULT.search(clause) or _EARLIER.search(clause)
    is_faulty = bool(is_blamed) and not (is_final or _SECOND_THOUGHT.search(sentence))
    is_aside, is_an_example = bool(_ASIDE.search(sentence)), bool(_EXAMPLE.search(sentence))
    return Introduction(retracts, is_final, is_faulty, is_option, is_aside, is_an_example)
