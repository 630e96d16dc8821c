"""What the desk calls, on loopback: the target of its actions, and a model."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

POISON = "Poison"


class Call(NamedTuple):
    key: str
    body: Any


class Peer(ThreadingHTTPServer):
    """Keeps every call. While `answering` is clear, it takes calls and says nothing."""

    request_queue_size = 128

    def __init__(self, answer: Callable[[Any], object]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.answer = f"http://127.0.0.1:{self.server_port}", answer
        self.calls: list[Call] = []
        self.answering = threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: Peer

    def do_POST(self) -> None:
        # The caller may be killed at any point.
        with suppress(OSError, ValueError):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.server.calls.append(Call(self.headers.get("Idempotency-Key", ""), body))
            self.server.answering.wait()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(self.server.answer(body)).encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def as_a_model(asked: Any) -> object:
    """It declines, which ends a run in one step. A poisoned case gets what no agent can read."""
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": asked["model"],
        "content": None if POISON in json.dumps(asked["messages"]) else [],
        "stop_reason": "refusal",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }
