"""Makes a process's writers queue. SQLite's own wait is to sleep and try again, so that under load
one writer can lose every try until it times out."""

import threading
from collections import deque


class WriteQueue:
    def __init__(self) -> None:
        self._waiting: deque[threading.Event] = deque()
        self._guard = threading.Lock()

    def take(self, seconds: float) -> bool:
        """Whether the turn came in time."""
        mine = threading.Event()
        with self._guard:
            self._waiting.append(mine)
            self._waiting[0].set()
        mine.wait(seconds)
        with self._guard:
            if not mine.is_set():
                self._waiting.remove(mine)
            return mine.is_set()

    def end(self) -> None:
        with self._guard:
            self._waiting.popleft()
            if self._waiting:
                self._waiting[0].set()
