"""Render spec.md into ../rendered, once a form: `python -m xmodel_harness.master.spec.render`.

All code in spec.md is written as S-expressions, parsed, and printed in the form at hand.
A module is a block fenced as `example`; a fragment is `{{sort code}}`. Prose about one form
goes between `<!-- only FORM -->` and `<!-- end -->`.
"""

import json
import re
from pathlib import Path

from ..miniail import ailx_form, json_form

FORMS = ("json", "ailx")
HERE = Path(__file__).parent

_ONLY = re.compile(r"<!-- only (\w+) -->\n(.*?)<!-- end -->\n", re.DOTALL)
_FRAGMENT = re.compile(r"\{\{(\w+) (.*?)\}\}")
_EXAMPLE = re.compile(r"```example\n(.*?)```", re.DOTALL)


def render(master: str, form: str) -> str:
    def fragment(match: re.Match[str]) -> str:
        sort, code = match.groups()
        tree = ailx_form.read(code.encode(), sort=sort)
        text = json.dumps(tree) if form == "json" else ailx_form.write(tree, sort)
        return f"`{' '.join(text.split())}`"

    def example(match: re.Match[str]) -> str:
        module = ailx_form.read(match[1].encode())
        text = json_form.write(module) if form == "json" else ailx_form.write(module)
        return f"```{form}\n{text}\n```"

    prose = _ONLY.sub(lambda match: match[2] if match[1] == form else "", master)
    return _EXAMPLE.sub(example, _FRAGMENT.sub(fragment, prose))


def main() -> None:
    master = (HERE / "spec.md").read_text(encoding="utf-8")
    for form in FORMS:
        (HERE.parent / "rendered" / f"{form}.md").write_text(render(master, form), encoding="utf-8")


if __name__ == "__main__":
    main()
