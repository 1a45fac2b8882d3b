"""A person's mask state, voted over time.

A look counts for the seconds that it covers times how well the face could be seen. Old evidence
fades only as new evidence comes, so a poor last glimpse cannot undo a good view.
"""

from maskwatch.states import BARE, INCORRECT, MASKED
from maskwatch.station.sightings import Shares

UNKNOWN = "unknown"

ENOUGH = 0.25
"""Seconds of plain view before any verdict: at least three looks, even at five frames a second."""
HALF_LIFE = 0.6
LONGEST_LOOK = 0.2
SURE_MASKED = 0.65
SURE_UNMASKED = 0.75
"""Between these two shares the state stays as it was."""


class Vote:
    def __init__(self) -> None:
        self.label = UNKNOWN
        self.is_contested = False
        """Whether the latest look went against the label."""
        self._evidence = [0.0, 0.0, 0.0]
        self._total = 0.0
        self._previous: tuple[Shares, float] | None = None

    def add(self, shares: Shares, weight: float, seconds: float) -> None:
        """Count the `seconds` since the last frame, half for each of the looks at its ends."""
        for look in (self._previous, (shares, weight)) if self._previous else ():
            self._count(look[0], look[1] * min(seconds, LONGEST_LOOK) / 2)
        self._previous = (shares, weight)
        bare, masked, incorrect = self._evidence
        if self._total >= ENOUGH:
            if masked >= SURE_MASKED * (bare + masked + incorrect):
                self.label = MASKED
            elif bare + incorrect >= SURE_UNMASKED * (bare + masked + incorrect):
                self.label = BARE if bare >= incorrect else INCORRECT
        if weight and self.label != UNKNOWN:
            self.is_contested = (shares[1] > 0.5) != (self.label == MASKED)

    @property
    def needs_reminder(self) -> bool:
        return self.label in (BARE, INCORRECT) and not self.is_contested

    def _count(self, shares: Shares, amount: float) -> None:
        kept = 0.5 ** (amount / HALF_LIFE)
        self._evidence = [
            kept * e + amount * s for e, s in zip(self._evidence, shares, strict=True)
        ]
        self._total += amount
