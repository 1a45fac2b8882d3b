"""Health in Prometheus's text format."""

from collections.abc import Iterable, Iterator

from maskwatch.station.health import CameraHealth, Health, OutletHealth

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

# Metric name: the field that it reads, and its help. A name that ends in _total is a counter.
_OF_CAMERAS = {
    "frames_received_total": ("frames_received", "Frames that arrived."),
    "frames_examined_total": ("frames_examined", "Frames given the motion test."),
    "network_runs_total": ("network_runs", "Frames that went through the network."),
    "camera_dropouts_total": ("dropouts", "Connections lost."),
    "camera_lag_seconds": ("lag_seconds", "From the latest frame's arrival to its verdicts."),
    "reminders_total": ("reminders", "People reminded."),
    "passages_total": ("passages", "People counted."),
}
_OF_OUTLETS = {
    "outlet_waiting": ("waiting", "Events in the queue."),
    "outlet_delivered_total": ("delivered", "Events delivered."),
    "outlet_retries_total": ("retries", "Deliveries tried again."),
    "outlet_dropped_total": ("dropped", "Events given up on."),
}
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def exposition(health: Health) -> str:
    return "".join(f"{line}\n" for family in _families(health) for line in family)


def _families(health: Health) -> Iterator[Iterator[str]]:
    cameras, outlets, database = health.cameras, health.outlets, health.database
    yield _family("ok", "1 if nothing is wrong.", [("", health.ok)])
    yield _family("uptime_seconds", "Time since the start.", [("", health.uptime_seconds)])
    yield _family("database_up", "1 if events are being saved.", [("", not database.problem)])
    yield _family("database_waiting", "Events not yet saved.", [("", database.waiting)])
    yield _family("database_dropped_total", "Events never saved.", [("", database.dropped)])
    yield _family("camera_up", "1 if live.", [(_label(c), c.status == "live") for c in cameras])
    yield _family("outlet_up", "1 if it works.", [(_label(o), not o.problem) for o in outlets])
    for name, (field, meaning) in _OF_CAMERAS.items():
        yield _family(name, meaning, [(_label(c), getattr(c, field)) for c in cameras])
    for name, (field, meaning) in _OF_OUTLETS.items():
        yield _family(name, meaning, [(_label(o), getattr(o, field)) for o in outlets])


def _family(name: str, meaning: str, samples: Iterable[tuple[str, float]]) -> Iterator[str]:
    yield f"# HELP maskwatch_{name} {meaning}"
    yield f"# TYPE maskwatch_{name} {'counter' if name.endswith('_total') else 'gauge'}"
    for labels, value in samples:
        yield f"maskwatch_{name}{labels} {+value}"


def _label(part: CameraHealth | OutletHealth) -> str:
    key = "camera" if isinstance(part, CameraHealth) else "outlet"
    return f'{{{key}="{part.name.translate(_ESCAPES)}"}}'
