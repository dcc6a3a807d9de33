"""Replies that write a class of the prefix again."""

import sys

import pytest
from study import Study

POINT = "from dataclasses import dataclass\n@dataclass\nclass Point:\n    x: int\n"
PLANE = POINT + "    y: int = 0\n"
NODE = """class Node:
    LIMIT = 3
    def __init__(self, value):
        super().__init__()
        self.value = value
    def listed(self):
        return [self.value]
    @property
    def double(self):
        return 2 * self.value
"""
COLOUR = "import enum\nclass Colour(enum.Enum):\n    RED = 1\n    BLUE = 2\n"
PAIR = "import typing\nclass Pair(typing.NamedTuple):\n    x: int\n"
ERROR = "class Bad(Exception):\n    pass\n"
RAISES = "try:\n    f(1)\nexcept Bad as bad:\n    assert str(bad) == 'one'\nelse:\n    assert 0"
STACK = "class Stack:\n    def __init__(self):\n        self.items = []\n"
PUSH = "    def push(self, item):\n        {}\n"
OWN_STACK = STACK.replace("[]", "{}") + PUSH.format("self.items[item] = 1")
PUSHES = "stack = Stack()\nstack.push(1)\nassert f(stack) == {1: 1}"
TALL = NODE.replace("= value\n", "= value\n        self.height = 1\n")
LEAF = "class Leaf(Node):\n    def __init__(self):\n        super().__init__(1)\n"
COUNTED = "class Node:\n    made = 0\n    def __init__(self):\n        {}Node.made += 1\n"
PICK = "def pick(n):\n    global picked\n    picked = n\n"
ZEROED = "    def __post_init__(self): self.x = 0\n"
ALIKE = "    def __eq__(self, other): return type(self) is type(other)\n"
IS_POINT = "assert f(1) == Point(1) and isinstance(f(1), Point)"
IS_NODE = "node = f(Node(1))\nassert (node.listed(), node.double, Node.LIMIT) == ([1], 2, 3)"
FROZEN = POINT.replace("@dataclass", "@dataclass(frozen=True)")
QUEUE = STACK.replace("[]", "__import__('collections').deque()")
LINK = (
    "class Link:\n    def __init__(self, x, to=None):\n        self.x = x\n        self.to = to\n"
)

# The given classes, the test, the reply's classes, and what its function returns.
RIGHT = {
    "documented": (POINT, IS_POINT, POINT.replace("t:\n", 't:\n    """Text."""\n'), "Point(n)"),
    "extended": (POINT, IS_POINT, POINT + "    def same(self): return self\n", "Point(n).same()"),
    "slots": (PLANE, IS_POINT, PLANE.replace("@dataclass", "@dataclass(slots=True)"), "Point(n)"),
    "own-field": (NODE, IS_NODE, TALL, "n.height and isinstance(n, Node) and n"),
    "subclassed": (
        NODE + LEAF,
        IS_NODE.replace("Node(1)", "Leaf()"),
        TALL + LEAF,
        "n.height and n",
    ),
    "own-version": (NODE, IS_NODE, NODE.replace("[self.value]", "7"), "n.listed() == 7 and n"),
    "counted": (
        COUNTED.format("'Text.'; "),
        "assert f(Node()) == Node.made == 1",
        COUNTED.format(""),
        "Node.made",
    ),
    "counted-once": (
        COUNTED.format(""),
        "assert f(Node()) == 1",
        COUNTED.format("self.seen = False; "),
        "Node.made",
    ),
    "frozen": (POINT, "assert f(Point(1)) == {Point(1)}", FROZEN, "{n}"),
    "thawed": (FROZEN, IS_POINT, POINT, "Point(n)"),
    "made-a-tuple": (POINT, "assert f(Point(1)) == 1", PAIR.replace("Pair", "Point"), "n[0]"),
    "longer-tuple": (PAIR, "assert f(Pair(1)) == 2", PAIR + "    y: int = 2\n", "n.y"),
    "own-container": (STACK, "assert f(Stack()) is None", QUEUE, "n.items.appendleft(1)"),
    "fewer-arguments": (
        LINK,
        "assert f(Link(1, Link(2))) == 2",
        LINK.replace(", to=None", "").replace("= to", "= None"),
        "n.to.x",
    ),
    "validates": (
        LINK,
        "try:\n    f(Link(f(None)))\nexcept TypeError:\n    pass\nelse:\n    assert 0",
        LINK + "        int(x)\n",
        "n",
    ),
    "shared-state": (PICK + NODE, "pick(4)\nassert f(1) == 4", TALL, "picked"),
    "patched": (NODE, IS_NODE, "Node.__lt__ = lambda a, b: True\n", "min(n, n)"),
    "enum": (COLOUR, "assert f(1) is Colour.RED", COLOUR + "    GREEN = 3\n", "Colour(n)"),
    "tuple": (PAIR, "assert f(1) == Pair(1) == (1,)", PAIR + "    y = 0\n", "Pair(n)"),
    "error": (ERROR, RAISES, ERROR + "    def __str__(self): return 'one'\n", "exec('raise Bad')"),
    "stub": (STACK + PUSH.format("pass"), PUSHES, OWN_STACK, "n.items"),
    "placeholder": (STACK + PUSH.format("return None"), PUSHES, OWN_STACK, "n.items"),
    "marked": (STACK + PUSH.format("print()  # TODO"), PUSHES, OWN_STACK, "n.items"),
    "added": (STACK, PUSHES, OWN_STACK, "n.items"),
    "asked": (STACK + PUSH.format("self.items.pop()"), PUSHES, OWN_STACK, "n.items"),
}
WRONG = {
    "zeroed": (POINT, IS_POINT, POINT + ZEROED, "Point(n + 5)"),
    "alike": (POINT, IS_POINT, POINT + ALIKE, "Point(n + 5)"),
    "alike-tuple": (PAIR, "assert f(1) == Pair(1)", PAIR + ALIKE, "Pair(5)"),
    "method": (NODE, "assert f(1).listed() == [1]", "Node.listed = lambda _: [1]\n", "Node(5)"),
    "property": (NODE, "assert f(1).double == 2", NODE.replace("2 * self.value", "2"), "Node(5)"),
    "constant": (NODE, "assert f(1) == Node.LIMIT", NODE.replace("3", "5"), "5"),
    "alias": (COLOUR, "assert f(1) is Colour.BLUE", COLOUR.replace("2", "1"), "Colour.RED"),
    "longer": ("MOD = 7\n", "assert f(1) == MOD", "MOD = 70\n", "70"),
    "no-class": (POINT, "assert f(1) == Point(1)", "def Point(x): return 0\n", "0"),
    "any-error": (ERROR, RAISES, "Bad = Exception\n", "exec('raise ValueError(\"one\")')"),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("classes"))
    python = {"language": "python", "stages": [], "run": [sys.executable, "-S", "prog.py"]}
    study.settings["cohorts"] = {"python": python | {"tests": "shown"}}
    for name, (given, test, written, result) in (RIGHT | WRONG).items():
        keys = {"entry_point": "f", "prefix": f"{given}\ndef f(n):\n", "test": test}
        if name == "asked":
            keys["description"] = "Fix the bug in `Stack`."
        reply = f"{written}\n\ndef f(n):\n    return {result}\n"
        study.task(name, reply, **keys, expected_stdout=None)
    return study.run("--max-turns", 1)


@pytest.mark.parametrize("task", RIGHT)
def test_a_reply_may_repeat_extend_or_complete_a_class(run, task):
    assert run.checks(task)[0].get("feedback") is None


@pytest.mark.parametrize("task", WRONG)
def test_the_tests_keep_what_the_prefix_gave(run, task):
    expected = "ValueError" if task == "any-error" else "AssertionError"
    assert expected in run.checks(task)[0].get("feedback", "")
