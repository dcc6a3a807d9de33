import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulation import FakeDisk, make_plan
from xmodel_harness.events.errors import LogError
from xmodel_harness.events.plan import Key
from xmodel_harness.events.types import (
    CallFailed,
    ConversationEnded,
    ConversationReopened,
    ProgramChecked,
    ReplyReceived,
    RunStarted,
)
from xmodel_harness.events.writer import LogWriter
from xmodel_harness.projections.folds.conversation import Conversation, IllegalEventError
from xmodel_harness.projections.folds.replay import Replay
from xmodel_harness.projections.folds.scores import Score

KEY = Key("m", "a", "t0", 1)

# One letter for each event, and the legal stories of two turns written out independently.
EVENTS = {
    "r": ReplyReceived(KEY, 1, "mock", ""),
    "R": ReplyReceived(KEY, 2, "mock", ""),
    "p": ProgramChecked(KEY, 1),
    "P": ProgramChecked(KEY, 2),
    "f": ProgramChecked(KEY, 1, error_class="output"),
    "F": ProgramChecked(KEY, 2, error_class="output"),
    "x": CallFailed(KEY, 1, "5xx"),
    "g": ConversationEnded(KEY, "green"),
    "t": ConversationEnded(KEY, "turn_limit"),
    "c": ConversationEnded(KEY, "context_limit"),
    "a": ConversationEnded(KEY, "api_failure"),
    "o": ConversationReopened(KEY),
}
NEXT = {
    "": {"x": "", "a": "a", "r": "r"},
    "a": {"o": ""},
    "r": {"p": "won", "f": "f"},
    "f": {"R": "R", "c": "end", "a": "fa"},
    "fa": {"o": "f"},
    "R": {"P": "won", "F": "lost"},
    "won": {"g": "end"},
    "lost": {"t": "end"},
    "end": {},
}


@given(st.text(alphabet=list(EVENTS), min_size=60, max_size=120))
def test_illegal_orders_are_refused_and_change_nothing(letters):
    conversation, story = Conversation(Score(KEY), max_turns=2), ""
    for letter in letters:
        if letter in NEXT[story]:
            conversation.apply(EVENTS[letter])
            story = NEXT[story][letter]
        else:
            before = (conversation.state, list(conversation.turns))
            with pytest.raises(IllegalEventError):
                conversation.apply(EVENTS[letter])
            assert (conversation.state, conversation.turns) == before


@pytest.mark.parametrize(
    ("events", "problem"),
    [
        ([EVENTS["p"]], "line 2: .*`check` cannot happen in state `asking`"),
        ([EVENTS[letter] for letter in "rpgr"], "line 5: .*it has ended"),
        ([ConversationReopened(KEY._replace(task="other"))], "line 2: .*not planned"),
    ],
)
def test_an_illegal_log_names_its_line(tmp_path, events, problem):
    disk = FakeDisk()
    writer = LogWriter(disk)
    for event in (RunStarted("test", make_plan([(1, 1)])), *events):
        writer.append(event)
    (tmp_path / "events.jsonl").write_bytes(disk.data)
    with pytest.raises(LogError, match=problem):
        Replay(tmp_path).finish()
