import sys

import pytest
from xmodel_harness.miniail import cli


@pytest.fixture(autouse=True)
def as_deep_as_the_command_allows():
    """Some tests call the readers without the command, which is what raises the limit."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), cli._RECURSION_LIMIT))
