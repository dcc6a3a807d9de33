"""What can go wrong with a call, how each fault shows, and what is done about it."""

import re
import ssl
import time
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Literal, NamedTuple

from urllib3.exceptions import ReadTimeoutError

from .complaints import Complaint
from .transport import DroppedError, StaleConnectionError


class CallFault(NamedTuple):
    """`retries` of None draws on the model's `retry_waits`, which all such faults share.

    `then` is what follows once they are used up, and `advice` what a stop tells the user.
    """

    cause: str
    then: Literal["fail", "stop"]
    retries: int | None = 0
    advice: str = ""


_LATER = "Resume later, perhaps with a lower --concurrency."
_SLOWER = "Resume later, or with a lower --concurrency or --set requests_per_second=N."
_RETRIED = "Check the server and the network, then resume; --base-url names another address."

BILLING = CallFault("billing", "stop", advice="Add credit or wait for the quota, then resume.")
AUTH = CallFault(
    "auth", "stop", advice="{key} Export a valid key and resume; --api-key-env names its variable."
)
ADDRESS = CallFault(
    "configuration",
    "stop",
    advice="Check the model's id and the URL, which mostly ends in /v1; redirects are not "
    "followed. Resume with --base-url URL or --set id=ID.",
)
NO_BATCHES = CallFault(
    "configuration",
    "stop",
    advice="The server may have no batch interface, or no longer this batch. "
    "Check the URL, or resume with --set batch=false.",
)
PARAMETER = CallFault(
    "configuration",
    "stop",
    advice="Resume with that setting changed, as in --set temperature=omit, "
    "--set max_tokens_field=max_completion_tokens (or max_tokens), --set max_tokens=N or "
    "--set id=ID.",
)
CERTIFICATE = CallFault(
    "certificate",
    "stop",
    advice="If the server has a private authority, resume with --set ca_file=PATH.",
)
NOT_TLS = CallFault("configuration", "stop", advice="If it speaks plain HTTP, use an http:// URL.")
PROXY = CallFault(
    "proxy",
    "stop",
    advice="Check the address and credentials in HTTPS_PROXY or HTTP_PROXY, "
    "or add the host to NO_PROXY, then resume.",
)
CONTEXT_OVERFLOW = CallFault(
    "context_overflow",
    "fail",
    advice="The spec, the task and the output cap must fit the model's window. "
    "Enlarge the window, or resume with a lower --set max_tokens=N.",
)
REQUEST_TOO_LARGE = CallFault(
    "request_too_large",
    "fail",
    advice="Raise the provider's limit, or resume with a lower --set max_tokens=N.",
)
REJECTED = CallFault(
    "rejected", "fail", advice="Check the model's settings, and resume with --set KEY=VALUE."
)
FILTERED = CallFault("filtered", "fail")
CONTEXT_TRUNCATED = CallFault("context_truncated", "fail")
REPLY_TOO_LARGE = CallFault("reply_too_large", "fail")
# Just once, as it may have been billed.
TIMEOUT = CallFault("timeout", "fail", 1, "Check the server, or resume with a longer --deadline.")
EMPTY_REPLY = CallFault("empty_reply", "fail", retries=1)
RATE_LIMIT = CallFault("rate_limit", "stop", 5, _SLOWER)
OVERLOADED = CallFault("overloaded", "stop", None, _LATER)
SERVER_ERROR = CallFault("server_error", "stop", None, _LATER)
ABORTED = CallFault("aborted", "stop", None, _LATER)
BAD_REPLY = CallFault("bad_reply", "stop", None, _RETRIED)
CONNECTION = CallFault("connection", "stop", None, _RETRIED)
STALE_CONNECTION = CallFault("stale_connection", "stop", 3, _RETRIED)
# A batch that is still running may be the one that a crash kept out of the log.
UNDECIDED = CallFault("undecided", "stop", None, "Resume later.")

SHARING_RETRIES = {
    fault.cause for fault in (OVERLOADED, SERVER_ERROR, ABORTED, BAD_REPLY, CONNECTION)
}

_ERRORS = range(400, 1000)
_BILLING = (
    r"insufficient.(quota|balance|credits|funds)|credit.balance|spend(ing)?.limit|usage_limit"
    r"|api usage limit|blocked_api_access|billing_(hard_limit|not_active|error)|per.?day"
)
_CONTEXT_OVERFLOW = (
    r"context.(length|window).exceeded|exceed_context_size|maximum context length"
    r"|(prompt|input) is too long|exceeds the maximum number of tokens allowed"
    r"|context length is only|exceed context limit|param=input_tokens"
    r"|too large for model with|reduce the length of the messages"
    r"|(exceeds?|longer than) (the |this )?(model's |available |maximum )*"
    r"(context (window|length|size|limit)|model length)"
)
_PARAMETER = (
    r"param=(?!messages|prompt)|extra_forbidden|extra inputs"
    r"|(unsupported|unknown|unrecognized).(parameter|field|name|request argument)"
    r"|(invalid|unknown|unsupported|no such|not a valid).model"
    r"|model.{0,100}(not.(found|exist|supported|available|loaded)|decommissioned|deprecated)"
)

# Statuses, wording and fault. The first match wins.
_TABLE: tuple[tuple[Container[int], str, CallFault], ...] = (
    ((402,), "", BILLING),
    ((400, 429), _BILLING, BILLING),
    # llama.cpp's slots share one window, so this depends on the other calls, not on the prompt.
    (_ERRORS, "context size has been exceeded", OVERLOADED),
    (_ERRORS, _CONTEXT_OVERFLOW, CONTEXT_OVERFLOW),
    ((413,), "", REQUEST_TOO_LARGE),
    ((429,), "request too large", REQUEST_TOO_LARGE),
    ((400,), "content_filter|policy_violation|invalid_prompt|bio_policy", FILTERED),
    ((403,), "moderation|flagged|reasons=|message=request blocked", FILTERED),
    ((401, 403), "", AUTH),
    ((400,), "api_key_invalid|api key not valid", AUTH),
    ((407,), "", PROXY),
    ((429,), "", RATE_LIMIT),
    ((529,), "", OVERLOADED),
    (_ERRORS, r"\bretryable=true", SERVER_ERROR),
    ((*range(300, 400), 404, 501), "", ADDRESS),
    ((400, 422), _PARAMETER, PARAMETER),
    ((408, 409, 498, *range(500, 1000)), "", SERVER_ERROR),
)

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_AMOUNT = r"(\d+(?:\.\d+)?) ?(ms|s|m(?!illi)|h)"
_WAIT_HINT = rf"(?:retrydelay=|(?:try again|retry) (?:in|after) )((?:{_AMOUNT})+)"


def of_complaint(
    complaint: Complaint, fields: Iterable[str], headers: Mapping[str, str]
) -> CallFault:
    """`fields` are the names in the request's body, any of which the server may have refused."""
    if complaint.status == 402 and "retry-after" in headers:
        return RATE_LIMIT  # OpenRouter's credit is only held by the calls in flight.
    for statuses, wording, fault in _TABLE:
        if complaint.status in statuses and re.search(wording, complaint.wording):
            return fault
    # The word "model" is in too many complaints about one prompt to prove a wrong setting.
    named = set(re.findall(r"\w+", complaint.wording)).intersection(fields) - {"model"}
    return PARAMETER if named and complaint.status in (400, 422) else REJECTED


def means_cut_off(complaint: Complaint) -> bool:
    """OpenAI answers 400 when reasoning has used up the cap, though it bills the call."""
    return "model output limit was reached" in complaint.wording


def was_sent(error: BaseException) -> bool:
    """Whether the server had taken the request, and so may bill it."""
    return any(isinstance(link, DroppedError | ReadTimeoutError) for link in _chain(error))


def of_exception(error: BaseException) -> tuple[CallFault, str]:
    """The fault and its innermost description."""
    chain = _chain(error)
    text = str(chain[-1]) or type(chain[-1]).__name__
    for link in chain:
        match link:
            case StaleConnectionError():
                return STALE_CONNECTION, text
            case ReadTimeoutError():
                return TIMEOUT, "no whole reply within the deadline; --deadline sets a longer one"
            case ssl.SSLCertVerificationError():
                return CERTIFICATE, text
            case ssl.SSLError() if re.search("WRONG_VERSION_NUMBER|(?i:record.layer)", text):
                return NOT_TLS, text
            case _:
                continue
    return (PROXY if re.match(r"Tunnel connection failed: 40[357]", text) else CONNECTION), text


def requested_wait(headers: Mapping[str, str], wording: str) -> float | None:
    """The seconds that the server asks for, if it does."""
    for name, unit in (("retry-after-ms", "ms"), ("retry-after", "s")):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "")):
            return float(value) * _SECONDS[unit]
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(headers.get("retry-after", "")):
            return max(mktime_tz(date) - time.time(), 0)
    if hint := re.search(_WAIT_HINT, wording):
        return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_AMOUNT, hint[1]))
    return None


def _chain(error: BaseException) -> list[BaseException]:
    """The error, and each that it wraps."""
    inner = next((arg for arg in error.args if isinstance(arg, BaseException)), error.__cause__)
    return [error, *_chain(inner)] if inner else [error]
