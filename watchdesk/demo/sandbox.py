"""Stands in for the systems that actions act on. It only writes down what arrives."""

import json
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from django.conf import settings

from common import clock


class Handler(BaseHTTPRequestHandler):
    timeout = 5

    def do_POST(self) -> None:
        call = {
            "at": clock.now().isoformat(),
            "path": self.path,
            "key": self.headers["Idempotency-Key"],
            "body": json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
        }
        with _log().open("a") as log:
            log.write(json.dumps(call) + "\n")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"The sandbox target received it.")

    def log_message(self, format: str, *args: Any) -> None:
        pass


def start() -> str:
    """Listen on loopback until the process ends, and return the URL."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def calls() -> list[dict[str, Any]]:
    lines = _log().read_text().split("\n")[:-1] if _log().exists() else []
    return [
        call
        | {"at": datetime.fromisoformat(call["at"]), "json": json.dumps(call["body"], indent=2)}
        for call in map(json.loads, reversed(lines))
    ]


def _log() -> Path:
    return Path(settings.HOME, "sandbox.jsonl")
