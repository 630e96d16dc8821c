"""Celery's in-memory broker, made to wait for a message. Polling would be much of an idle desk."""

from queue import Empty
from threading import Event
from typing import Any

from kombu.transport import memory

_arrived = Event()


class Channel(memory.Channel):
    def _put(self, *args: Any, **kwargs: Any) -> None:
        super()._put(*args, **kwargs)
        _arrived.set()


class Transport(memory.Transport):
    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None, **_: Any) -> None:
        queues: Any = self.cycle
        while True:
            _arrived.clear()
            try:
                queues.get(self._deliver, timeout=timeout)
                return
            except Empty:
                if not _arrived.wait(timeout):
                    raise TimeoutError from None
