"""Noticing that a stream is being read late, and catching up."""

import math

MAX_BEHIND = 1.0
WAITED = 0.02
"""A read that takes this long found nothing buffered."""


class Backlog:
    """Decides which packets of an inter-coded stream to decode.

    When decoding cannot keep up, packets wait unseen in the socket. Their timestamps then fall
    behind the clock, and the only way to catch up is to skip to a recent key frame.
    """

    def __init__(self) -> None:
        self.behind = 0.0
        self._least_delay = math.inf
        self._waits = 0
        self._skipping = False

    def wants(self, timestamp: float, is_key: bool, now: float, waited: float) -> bool:
        delay = now - timestamp
        self._waits = self._waits + 1 if waited >= WAITED else 0
        # After several empty reads we are up to date, whatever the camera's clock says.
        if delay < self._least_delay or self._waits >= 3:
            self._least_delay = delay
        elif self._skipping and self.behind <= delay - self._least_delay:
            # Skipping gains nothing, so the timestamps jumped or the camera's clock is slow.
            self._least_delay = delay if is_key else self._least_delay
        self.behind = delay - self._least_delay
        if self.behind > MAX_BEHIND and not self._waits:
            self._skipping = True
        elif is_key and self.behind <= MAX_BEHIND:
            self._skipping = False
        return not self._skipping
