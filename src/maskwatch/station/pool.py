"""Worker threads that take cameras in turn, so that overload slows them all alike."""

import logging
import threading
from queue import SimpleQueue

from maskwatch.errors import cause
from maskwatch.station.camera import Camera

log = logging.getLogger(__name__)


class Pool:
    def __init__(self, workers: int) -> None:
        self._turns: SimpleQueue[Camera | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._woken_since_turn: dict[Camera, bool] = {}
        """Holds the cameras that are in the queue or with a worker."""
        self._threads = [
            threading.Thread(target=self._work, name="examine", daemon=True) for _ in range(workers)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def wake(self, camera: Camera) -> None:
        """Give the camera a turn. It takes its frame only then, and so gets the newest."""
        with self._lock:
            if camera not in self._woken_since_turn:
                self._turns.put(camera)
            self._woken_since_turn[camera] = True

    def stop(self) -> None:
        for _ in self._threads:
            self._turns.put(None)
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        while camera := self._turns.get():
            with self._lock:
                self._woken_since_turn[camera] = False
            try:
                camera.step()
            except Exception as error:  # one camera's bad frame must not stop the others
                problem = f"a frame could not be examined: {cause(error)}"
                if problem != camera.problem:
                    log.exception("%s: %s", camera.name, problem)
                camera.problem = problem
            with self._lock:
                if self._woken_since_turn[camera]:
                    self._turns.put(camera)
                else:
                    del self._woken_since_turn[camera]
