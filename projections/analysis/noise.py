"""What a tool prints differently each time: colours, timings, addresses and temporary names.

Without them, the same program gets the same feedback, and `--reuse` finds the reply that followed.
"""

import re

from ...events.patterns import regex
from .source_lines import lines_of

_TERMINAL_CODES = regex(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b]*+(?:\a|\x1b\\)|\(B)")
_DURATION = r"\d++(?:\.\d++)? ?(?:[m\u00b5n]?s|seconds?)\b"
# Each row has clues, a pattern and its replacement. Every match holds or adjoins one of the clues,
# so a text with none of them is spared compiling and running the pattern.
_VARYING = (
    # The timings and seeds of test runners.
    (
        (" in ",),
        rf"((?:passed|failed|errors?|warnings?|skipped|deselected|tests?|ran|[Ff]inished|\(s\))"
        rf") in {_DURATION}(?: \([^)\n]{{1,60}}\)|, [\d.]++ runs/s.*)?",
        r"\1",
    ),
    (("s)", "second)", "\t"), rf" \({_DURATION}\)$|\t{_DURATION}$", ""),
    ((" tests/s",), r"^[\d.]++ tests/s, [\d.]++ assertions/s$", ""),
    (
        ("duration_ms", "Time:", "seed", "Allocations:"),
        r"(duration_ms:?|^Time:|with seed|--seed|^Allocations:) ++\d.*",
        r"\1 ...",
    ),
    # Addresses, and the identities of objects.
    (("0x",), r"\b0x0*+[0-9a-f]{10,12}\b", "0x..."),
    (("0x",), r"((?: at|table:|function:|environment:) |[A-Z]\()0x[0-9a-f]{6,16}\b", r"\g<1>0x..."),
    (("@",), r"(?<=[\w;])@[0-9a-f]{6,8}(?![\w.])", "@..."),
    (("<",), r"<[0-9a-f]{32}>", "<...>"),
    (("#",), r"#(PID|Reference|Port|Function)<[\d.]++", r"#\1<..."),
    # The numbers of processes and threads.
    (("' (",), r"(?<=') \(\d++\)(?= panicked| has overflowed)", ""),
    (("thread ", "goroutine "), r"^(thread|goroutine) \d++", r"\1"),
    (
        ("thread ", "goroutine ", " started"),
        r"( in goroutine| in thread| started(?: daemon)?(?= \d{9})) \d++",
        r"\1",
    ),
    (("==", "(node:", "] signal "), r"^==\d++==|^\(node:\d++\) |^\[\d++\] (?=signal )", ""),
    (
        (": ",),
        r"(?<=:) ++\d++(?= (?:Segmentation|Killed|Aborted|Floating|Terminated|Bus error))",
        "",
    ),
    # Temporary files.
    (("cc",), r"\bcc\w{6}(?=\.(?:o|s|res)\b)", "cc"),
    ((".o",), r"-[0-9a-f]{6}(?=\.o\b)", ""),
    (("go-", "ghc", "pytest-"), r"\b(go-build|go-link-|ghc|pytest-)\d++(?=[/_])", r"\1"),
    (("rustc", "Rtmp", "caml"), r"\b(rustc|Rtmp|camlstartup|camlasm)\w{6}(?=[/.])", r"\1"),
    (("tmp",), r"\btmp(?:[a-z0-9_]{8}|\.\w{10})\b", "tmp..."),
)


def without_noise(diagnostic: str) -> str:
    """The program's own lines stay as they are."""
    plain = _TERMINAL_CODES.sub("", diagnostic)
    steady = without_varying_parts(plain)
    if steady == plain:
        return plain
    pairs = zip(lines_of(plain), steady.split("\n"), strict=True)
    return "\n".join(line.text if line.is_source else changed for line, changed in pairs)


def without_varying_parts(text: str) -> str:
    for clues, pattern, steady in _VARYING:
        for clue in clues:
            if clue in text:
                text = re.sub(pattern, steady, text, flags=re.MULTILINE)
                break
    return text
