"""From the moment that a bare face's first frame is sent over RTSP, to its reminder being read.

python -m benchmarks.station.latency
"""

import statistics
import tempfile
import time
from pathlib import Path

import av

from benchmarks.measure import Bars
from benchmarks.station.clips import HD, Walk, astronaut, scenes, write_clip
from benchmarks.station.rig import RtspServer, Watch

RATE, PEOPLE, WARM_UP, EVERY = 15, 8, 4, 1.6


def send(clip: Path, url: str) -> list[float]:
    """Play the clip to the server, and return the time at which each frame went."""
    sent: list[float] = []
    with av.open(clip) as source, av.open(url, "w", "rtsp", {"rtsp_transport": "tcp"}) as sink:
        stream = sink.add_stream_from_template(source.streams.video[0])
        start = time.time()
        for packet in filter(lambda packet: packet.size, source.demux()):
            time.sleep(max(0.0, start + len(sent) / RATE - time.time()))
            sent.append(time.time())
            packet.stream = stream
            sink.mux(packet)
    return sent


def main() -> None:
    head, starts = astronaut(), [WARM_UP + EVERY * person for person in range(PEOPLE)]
    walks = [Walk(head, start - 0.01, 0.9, (300, 300, 90), (800, 340, 110)) for start in starts]
    with tempfile.TemporaryDirectory() as name, RtspServer(folder := Path(name)) as server:
        clip = write_clip(folder / "a.mp4", scenes(walks, starts[-1] + EVERY, HD, RATE), RATE)
        with Watch(folder / "events.db", server.url("open")) as watch:
            watch.health()
            sent = send(clip, server.url("open"))
    heard = [event["heard"] for event in watch.events if event["event"] == "reminder"]
    delays = [at - sent[round(start * RATE)] for at, start in zip(heard, starts, strict=True)]
    print(f"median {statistics.median(delays):.3f} s")
    bars = Bars()
    bars.at_most(f"seconds to a reminder, worst of {PEOPLE}", max(delays), 0.5)
    bars.exit()


if __name__ == "__main__":
    main()
