"""Which of a task's `solution_files` each block of a reply is."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from posixpath import basename

from ...events.cohort import Cohort
from ...events.patterns import regex
from .candidates import Candidate, candidates
from .fences import MOST_FENCES, Block
from .tags import NOT_CODE, names_of, standing

_PATH = r"[\w./-]{1,200}+"
_WORD = regex(_PATH)
_FILE_NAME = regex(r"[\w./-]*\w\.[A-Za-z]\w{0,5}")
_COMMENT = (
    r"""(?://|#|--|;|%|/\*|\(\*|<!--|["']{3}\s*+)[-=#;/* ]*+"""
    r"(?i:file(?: ?name|path)?:? ++|path: ++)?"
)
_FIRST_LINE = regex(rf"(?:#!.*+)?\s*+(?:{_COMMENT}(?<!#)({_PATH})|({_PATH})(?= *+\n))")
_END_OF_A_COMMENT = regex(r"[-=*/)>\"' ]*+\n")
_DIVIDER = regex(rf"\n(?={_COMMENT}({_PATH}){_END_OF_A_COMMENT.pattern})")
_HEADING = regex(rf"(?:[^\w./]|\d++\.)*+(?i:file(?: ?name)?[^\w./]++)?({_PATH})\W*+")
# Scripts from Thai on, Chinese among them, put no space between a name and the next word.
_UNSPACED = regex(r"(?<=[A-Za-z])(?=[\u0e00-\uffff])|(?<=[\u0e00-\uffff])(?=[A-Za-z])")
_IMPORT = regex(r"\b(?:import|from|include|require\w*+|use|mod)\b.*+")
_REMARK = regex(r"[(\uff08]|\b(?:which|that|used|imported|included)\b")


def blocks_by_file(
    blocks: Sequence[Block], names: Sequence[str], before: Mapping[str, str], cohort: Cohort
) -> dict[str, list[Block]]:
    """`before` has each file's last version. A block for a file not in `names` is left out."""
    labels = [_label(block, names, cohort) for block in blocks]
    versions = {name: Candidate(Block(before.get(name, ""))) for name in names}
    # Beside labelled files, a block with no label is more often an example than a file.
    is_guessing = len(names) == 1 or not set(labels).intersection(names)
    found: dict[str, list[Block]] = {}
    for each, label in zip(candidates(blocks), labels, strict=True):
        name = label or _likeliest_file(each, versions, cohort, is_guessing=is_guessing)
        if name and name in names:
            found.setdefault(name, []).append(_without_label(each.block, name))
    if len(names) == 1 and len(blocks) == 1:
        return found or {names[0]: [*blocks]}  # Whatever the model calls it, it can be no other.
    return found


def divided(blocks: Sequence[Block], names: Sequence[str]) -> Iterator[Block]:
    """One block may hold several files, each below a comment that is just its name."""
    for block in blocks:
        start = 0
        for comment in islice(_DIVIDER.finditer(block.text), MOST_FENCES):
            if _file(comment[1], names) and len(names) > 1:
                if block.text[start : comment.start()].strip():
                    yield block._replace(text=block.text[start : comment.end()])
                start, block = comment.end(), block._replace(info=block.tag, lead="")
        yield block._replace(text=block.text[start:])


def _label(block: Block, names: Sequence[str], cohort: Cohort) -> str | None:
    """The surest first: the info string, a comment, a heading, and a name in the last sentence."""
    lines = _UNSPACED.sub(" ", block.lead[-1000:]).replace("\\_", "_").strip().split("\n")
    first_line, heading = _FIRST_LINE.match(block.text), _HEADING.fullmatch(lines[-1])
    headings = [line for line in lines if line.startswith(("#", "**"))]
    # A comment that goes on after another name, as in "// console.log prints", is no label.
    is_whole_line = first_line and _END_OF_A_COMMENT.match(block.text, first_line.end())
    comment = first_line.groups("") if first_line else ()
    for word in (
        *_WORD.findall(block.info[:1000]),
        *(word for word in comment if is_whole_line or _file(word, names)),
        *(heading.groups("") if heading else ()),
    ):
        if (name := _file(word, names)) or _FILE_NAME.fullmatch(word):
            return name or word
    for line in (*headings[-1:], lines[-1].rpartition(". ")[2], lines[-1]):
        if named := [name for name in _named_in(line, names) if _may_be(block, name, cohort)]:
            return min(named, key=lambda name: _imports(block, name))
    return None


def _named_in(sentence: str, names: Sequence[str]) -> list[str]:
    """The likeliest first.

    A sentence leads up to its file, as in "With a.h in place, here is a.c:", and may add a remark
    on it, as in "Here is a.h, which a.c includes:".
    """
    found: list[str] = []
    for part in _REMARK.split(sentence):
        words = _WORD.findall(part)
        found += filter(None, (_file(word, names) for word in (*words[-2:][::-1], *words)))
    return list(dict.fromkeys(found))


def _imports(block: Block, name: str) -> bool:
    """A block that imports a file is not that file, whatever the sentence before it says."""
    file = basename(name)
    imported = _WORD.findall(" ".join(_IMPORT.findall(block.text[:2000])))
    return not {file, file.rpartition(".")[0]}.isdisjoint(map(basename, imported))


def _file(word: str, names: Sequence[str]) -> str | None:
    """By its whole name, or by the end of it if that is of one file only."""
    word = word.removeprefix("./").rstrip(".")
    found = [name for name in names if name == word] or [
        name for name in names if f"/{name}".endswith(f"/{word}") or word.endswith(f"/{name}")
    ]
    return found[0] if len(found) == 1 and ".." not in word else None


def _without_label(block: Block, name: str) -> Block:
    """A comment stays, so that lines keep their numbers, but JSON has no comments."""
    line = _FIRST_LINE.match(block.text)
    if line and (line[2] or name.endswith(".json")) and basename(name) in line[0]:
        return block._replace(text=block.text.lstrip().partition("\n")[2])
    return block


def _may_be(block: Block, name: str, cohort: Cohort) -> bool:
    """Whether its tag allows it, as `bash` does not after "Now compile main.c:"."""
    return standing(block.tag, cohort) != NOT_CODE or _is_tagged_as(block, name)


def _is_tagged_as(block: Block, name: str) -> bool:
    return block.tag in names_of(basename(name).rpartition(".")[2])


def _likeliest_file(
    candidate: Candidate, versions: Mapping[str, Candidate], cohort: Cohort, *, is_guessing: bool
) -> str | None:
    """The file that it revises. A guess is a file of its tag, or else of the cohort's language."""
    block = candidate.block
    names = [name for name in versions if _may_be(block, name, cohort)]
    shares = {name: versions[name].share_in(candidate) for name in names}
    if names and max(shares.values()) >= 0.6:
        return max(names, key=shares.__getitem__)
    if not (names and is_guessing):
        return None

    def likelihood(name: str) -> tuple[bool, bool, float]:
        return _is_tagged_as(block, name), name.endswith(f".{cohort.extension}"), shares[name]

    return max(names, key=likelihood)
