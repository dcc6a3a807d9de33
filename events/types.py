"""The events of a run. An empty default is left out of the log, so defaults never change.

Those of every turn have no slots, since a frozen class is a third quicker to build without them.
"""

from typing import Literal

from attrs import Factory, frozen

from .model import Model, Usage
from .plan import Key, Plan, Settings, Sources
from .task import Submission

Status = Literal[
    "green", "turn_limit", "context_limit", "budget_abort", "api_failure", "unfinished", "skipped"
]
MEASURED: tuple[Status, ...] = ("green", "turn_limit", "context_limit")
CUT_OFF = ("length", "model_length", "repetition")  # Finish reasons of a truncated reply.


@frozen
class Toolchain:
    """A fingerprint: content hashes by the names that the experiment uses, and a version text."""

    hashes: dict[str, str]
    version: str = ""


@frozen(slots=False)
class Step:
    """One stage, or one run of the program. Case 0 is the visible one.

    `status` is the exit status, or minus the signal. `limit` says which limit ended the command.
    A step has `failed` also if it ran well and printed the wrong output.
    """

    name: str
    status: int = 0
    case: int | None = None
    hidden: bool = False
    limit: str | None = None
    stdout: str = ""
    stderr: str = ""
    ms: int = 0
    failed: bool = False

    @property
    def diagnostic(self) -> str:
        """Some compilers report on standard output."""
        return self.stderr if self.case is not None or self.stderr.strip() else self.stdout


def first_failure(steps: tuple[Step, ...]) -> Step:
    """The step that decided a failed check. With `all_cases`, others follow it."""
    return next((step for step in steps if step.failed), steps[-1])


@frozen
class Baseline:
    """How a cohort's toolchain, while it was sound, met a reference or else an empty program."""

    task: str
    program: Submission
    ending: str


@frozen
class RunStarted:
    """The first event of every log. `ail` says which AILang compiler was in use, if any."""

    harness: str
    plan: Plan
    toolchains: dict[str, Toolchain] = Factory(dict[str, Toolchain])
    baselines: dict[str, Baseline] = Factory(dict[str, Baseline])
    ail: str | None = None


@frozen
class SweepStarted:
    """Work began or resumed, under these protections. None at all means unconfined.

    `environment` is what every program found: pinned variables, and limits by their names.
    """

    protections: tuple[str, ...]
    environment: dict[str, str] = Factory(dict[str, str])


@frozen
class SettingsChanged:
    """`sources` are given where the experiment's folder has moved."""

    settings: Settings
    models: dict[str, Model]
    sources: Sources | None = None


@frozen
class SweepStopped:
    """`cause` is `done`, `budget`, `interrupted`, or the name of a fault."""

    cause: str
    detail: str = ""


@frozen
class LookTaken:
    """Early stopping looked at the first `tasks` of the seeded order.

    `settled` has the comparisons that this look settled, each as the names of its two sides.
    `stopped` has each model and cohort that it stopped, and that begins no further task.
    """

    tasks: int
    settled: tuple[tuple[str, str], ...] = ()
    stopped: tuple[tuple[str, str], ...] = ()


@frozen
class ModelProbed:
    """A tiny request, sent to tell an outage from a prompt that fails. `cause` is its fault."""

    model: str
    cause: str = ""
    usage: Usage = Usage()
    cost: float | None = None


@frozen
class BatchSubmitted:
    """The provider took the calls that were started with this `token`, as its batch `id`."""

    token: str
    id: str


@frozen(slots=False)
class CallStarted:
    """A call that may be billed is about to be sent. `usage` and `cost` are its worst case.

    `batch` is the token of the batch that it goes in, if any.
    """

    conversation: Key
    turn: int
    usage: Usage = Usage()
    cost: float | None = None
    batch: str | None = None


@frozen(slots=False)
class ReplyReceived:
    """`content` is the reply as it came, and `answer` what went back to the model, if not that.

    `request` is the digest of the messages that were sent. `source` names the run that a reused
    reply came from.
    """

    conversation: Key
    turn: int
    origin: Literal["model", "mock", "reuse", "task", "import"]
    content: str
    usage: Usage = Usage()
    cost: float | None = None
    finish_reason: str | None = None
    reasoning: str = ""
    source: str | None = None
    request_id: str | None = None
    ms: int = 0
    request: str = ""
    answer: str | None = None

    @property
    def is_paid(self) -> bool:
        """Whether the budget counts it."""
        return self.origin in ("model", "mock")


@frozen
class CallFailed:
    """A call gave no usable reply. It spends no turn, though it may have been billed.

    Nobody reported what an `unanswered` call used, so its `usage` and `cost` are its worst case.
    """

    conversation: Key
    turn: int
    cause: str
    detail: str = ""
    retry_in: float | None = None
    usage: Usage = Usage()
    cost: float | None = None
    request_id: str | None = None
    unanswered: bool = False


@frozen(slots=False)
class ProgramChecked:
    """Green when `error_class` is None. `program` is None where it is the whole reply.

    `no_code` has no steps. `passed_over` counts the reply's blocks that might have been the
    program, and were not run.
    """

    conversation: Key
    turn: int
    program: Submission | None = None
    steps: tuple[Step, ...] = ()
    error_class: str | None = None
    feedback: str = ""
    passed_over: int = 0

    @property
    def cases_passed(self) -> int:
        return sum(step.case is not None and not step.failed for step in self.steps)


@frozen
class ConversationEnded:
    conversation: Key
    status: Status
    cause: str = ""
    detail: str = ""


@frozen
class ConversationReopened:
    """A resume took up a conversation that had ended unmeasured."""

    conversation: Key


RunEvent = (
    RunStarted
    | SweepStarted
    | SettingsChanged
    | SweepStopped
    | LookTaken
    | ModelProbed
    | BatchSubmitted
)
ConversationEvent = (
    CallStarted
    | ReplyReceived
    | CallFailed
    | ProgramChecked
    | ConversationEnded
    | ConversationReopened
)
Event = RunEvent | ConversationEvent
