"""What a station reports."""

import time
import uuid
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Event:
    kind: Literal["reminder", "passage"]
    camera: str
    track: int
    time: float
    """A file's own timestamp; for a live camera, Unix time."""
    label: str
    reminded: bool
    at: float = field(default_factory=lambda: time.time())
    """Unix time at which it was noticed; reports go by this."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Lets a receiver drop the repeat that a retried delivery can cause."""
    is_test: bool = False
    picture: bytes | None = field(default=None, repr=False)

    def summary(self) -> dict[str, Any]:
        """The line that `watch --json` prints."""
        return {
            "event": self.kind,
            "camera": self.camera,
            "track": self.track,
            "time": round(self.time, 3),
            "label": self.label,
        }

    def to_dict(self) -> dict[str, Any]:
        details = {"reminded": self.reminded, "at": local_time(self.at), "id": self.id}
        return self.summary() | details | {"test": self.is_test}


def local_time(at: float) -> str:
    return datetime.fromtimestamp(at).astimezone().isoformat(timespec="milliseconds")
