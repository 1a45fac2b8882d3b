"""An RTSP server, a broker and a station as real processes on loopback. Tests use them too."""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import httpx

from benchmarks.measure import MASKWATCH

LOOPBACK = "127.0.0.1"


def find_program(name: str) -> str | None:
    return shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition: Callable[[], Any], seconds: float = 60) -> Any:
    """The first true value. The limit is far more than is needed, for a loaded machine's sake."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(0.03)
    return value


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Processes:
    """Ends whatever it started."""

    def __init__(self) -> None:
        self._started: list[subprocess.Popen] = []

    def spawn(self, *command: object, **options: Any) -> subprocess.Popen:
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        self._started.append(subprocess.Popen([*map(str, command)], **streams | options))
        return self._started[-1]

    def cpu_seconds(self) -> float:
        stats = (Path(f"/proc/{process.pid}/stat").read_text() for process in self._started)
        ticks = sum(int(n) for stat in stats for n in stat.rpartition(")")[2].split()[11:13])
        return ticks / os.sysconf("SC_CLK_TCK")

    def stop(self) -> None:
        while self._started:
            end(self._started.pop())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def end(process: subprocess.Popen) -> None:
    process.kill()
    process.wait()


class RtspServer(Processes):
    """mediamtx. Reading a path that begins with `locked` takes `admin` and `PASSWORD`."""

    PASSWORD = "s3cr@t#word"

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.port = free_port()
        anyone = [{"action": "publish"}, {"action": "read", "path": "~^open"}]
        settings = {
            "rtspAddress": f"{LOOPBACK}:{self.port}",
            "rtspTransports": ["tcp"],
            **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
            "authInternalUsers": [
                {"user": "any", "permissions": anyone},
                {"user": "admin", "pass": self.PASSWORD, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(settings))
        self.spawn(find_program("mediamtx"), "mediamtx.yml", cwd=folder)
        eventually(lambda: is_listening(self.port))

    def url(self, path: str, login: str = "") -> str:
        return f"rtsp://{login}{LOOPBACK}:{self.port}/{path}"

    def is_serving(self, path: str) -> bool:
        with socket.create_connection((LOOPBACK, self.port)) as probe:
            probe.sendall(f"DESCRIBE {self.url(path)} RTSP/1.0\r\nCSeq: 1\r\n\r\n".encode())
            return probe.recv(4096).startswith(b"RTSP/1.0 200")

    def publish(self, clip: Path, path: str) -> subprocess.Popen:
        """Play a clip over and over at its own speed, as a camera would."""
        source = ("-re", "-stream_loop", -1, "-i", clip)
        sink = ("-f", "rtsp", "-rtsp_transport", "tcp", self.url(path))
        return self.spawn("ffmpeg", "-nostats", *source, "-c", "copy", *sink)


class Broker(Processes):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.port = free_port()
        self.url = f"mqtt://{LOOPBACK}:{self.port}"
        self._settings = folder / "mosquitto.conf"
        self._settings.write_text(f"listener {self.port} {LOOPBACK}\nallow_anonymous true\n")

    def start(self) -> None:
        self.spawn(find_program("mosquitto"), "-c", self._settings)
        eventually(lambda: is_listening(self.port))


class Watch(Processes):
    """`maskwatch watch --json ARGUMENTS`, with what it prints gathered as it comes."""

    def __init__(self, database: Path, *arguments: object, **options: Any) -> None:
        super().__init__()
        self.port = free_port()
        self.http = httpx.Client(
            base_url=f"http://{LOOPBACK}:{self.port}", timeout=60, trust_env=False
        )
        self.events: list[dict[str, Any]] = []
        self.log: list[str] = []
        command = (*MASKWATCH, "watch", "--json", "--db", database, "--port", self.port, *arguments)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.process = self.spawn(*command, **pipes, **options)
        self._readers = [threading.Thread(target=t) for t in (self._read_events, self._read_log)]
        for reader in self._readers:
            reader.start()

    def health(self) -> dict[str, Any]:
        eventually(lambda: is_listening(self.port) or self.process.poll() is not None)
        return self.http.get("/api/health").json()

    def stop(self) -> None:
        self.http.close()
        super().stop()
        for reader in self._readers:
            reader.join()

    def _read_events(self) -> None:
        with self.process.stdout as lines, suppress(ValueError):  # a line cut short by a kill
            for line in lines:
                self.events.append(json.loads(line) | {"heard": time.time()})

    def _read_log(self) -> None:
        with self.process.stderr as lines:
            self.log.extend(lines)


def idle_seconds() -> float:
    return int(Path("/proc/stat").read_text().split()[4]) / os.sysconf("SC_CLK_TCK")


def usage(watch: Watch) -> tuple[float, int, int]:
    """Megabytes, threads and open files. Libraries' pages come and go, so they are left out."""
    process = Path(f"/proc/{watch.process.pid}")
    _, resident, from_files, *_ = map(int, (process / "statm").read_text().split())
    threads, files = (len(list((process / name).iterdir())) for name in ("task", "fd"))
    return (resident - from_files) * os.sysconf("SC_PAGE_SIZE") / 1e6, threads, files
