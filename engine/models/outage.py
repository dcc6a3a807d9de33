"""While a model is down, one call at a time tries it, at growing intervals."""

_FIRST_GAP, _LONGEST_GAP = 1, 30  # Seconds.


class Outage:
    """`is_costly` says that its failed calls may be billed."""

    def __init__(self, now: float, patience: float) -> None:
        self.is_costly = False
        self._since = now
        self._give_up = now + patience
        self._gap = _FIRST_GAP
        self._last_try = now
        self._next_try = now + min(self._gap, patience)

    def wait(self, now: float) -> float:
        return max(self._next_try - now, 0)

    def note_try(self, now: float) -> None:
        """Should this call hang, another follows it."""
        self._last_try, self._next_try = now, now + _LONGEST_GAP

    def was_a_try(self, sent: float) -> bool:
        """Calls that were in flight when the outage began say nothing new."""
        return sent >= self._last_try

    def note_failure(self, sent: float, now: float, requested_wait: float) -> None:
        if self.was_a_try(sent):
            self._gap = min(2 * self._gap, _LONGEST_GAP)
            self._next_try = min(now + self._gap, self._give_up)
        self._next_try = max(self._next_try, now + requested_wait)

    def is_hopeless(self, now: float) -> bool:
        return now >= self._give_up

    def countdown(self, now: float) -> str:
        return (
            f"down for {_clock(now - self._since)}, next try in {_clock(self.wait(now))}, "
            f"giving up in {_clock(self._give_up - now)}"
        )


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(max(seconds, 0)), 60)
    return f"{minutes}:{rest:02}"
