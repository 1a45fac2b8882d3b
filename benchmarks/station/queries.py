"""`report` and the statistics API over a year of events.

python -m benchmarks.station.queries [--database KEPT.db]
"""

import random
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import typer

from benchmarks.measure import MASKWATCH, interleaved, run_process
from benchmarks.station.rig import Watch
from maskwatch.states import BARE, MASKED
from maskwatch.station.events import Event
from maskwatch.station.store import Store

DAY, PEOPLE_A_DAY, CAMERAS = 86_400, 3000, 8
GROUPS = ("camera", "day", "day,camera", "hour", "hour,camera")


def write_year(path: Path) -> None:
    """People at all hours, which is the worst case; one in seven is reminded."""
    draw, now = random.Random(0), time.time()
    with closing(Store(path)) as store:
        for day in range(365, 0, -1):
            events = []
            for at in sorted(now - (day - draw.random()) * DAY for _ in range(PEOPLE_A_DAY)):
                camera, is_bare = f"door {draw.randrange(CAMERAS)}", draw.random() < 1 / 7
                label = BARE if is_bare and draw.random() < 0.5 else MASKED
                events += [Event("reminder", camera, 1, at, BARE, True, at)] * is_bare
                events.append(Event("passage", camera, 1, at, label, is_bare, at))
            store.add(events)
        store.save_setting("retention_days", "400")


def time_requests(watch: Watch) -> None:
    def get(path: str) -> None:
        watch.http.get(path).raise_for_status()

    year_ago = time.strftime("%Y-%m-%d", time.localtime(time.time() - 360 * DAY))
    paths = [f"/api/statistics?by={by}" for by in GROUPS] + ["/api/statistics?by=hour&since=today"]
    filters = ("", "?camera=door 1&event=reminder", "?since=today", f"?until={year_ago}")
    paths += [f"/api/events{query}" for query in filters]
    show(interleaved({path: partial(get, path) for path in paths}, 3))


def show(seconds: dict[str, float]) -> None:
    for name, value in seconds.items():
        print(f"{1000 * value:8.1f} ms  {name}", flush=True)


def main(database: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        database = database or Path(folder, "year.db")
        if not database.exists():
            write_year(database)
        print(f"the database is {database.stat().st_size / 1e6:.0f} MB")
        report = partial(run_process, *MASKWATCH, "report", "--db", database)
        options = [f"--by {by}" for by in GROUPS] + ["--by hour,camera --csv"]
        show({f"report {each}": report(*each.split()).seconds for each in options})
        with Watch(database) as watch:
            watch.health()
            time_requests(watch)


if __name__ == "__main__":
    typer.run(main)
