import json
import threading
from email import message_from_bytes
from email.policy import default
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        target = self.server
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        call = {"method": self.command, "path": self.path, "headers": self.headers, "raw": raw}
        target.calls.append(call | {"body": json.loads(raw)})
        if target.hangs:
            target.released.wait(60)
            return
        self.send_response(target.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(target.reply)

    do_PUT = do_PATCH = do_DELETE = do_POST

    def do_GET(self):
        self.server.reads.append(self.path)
        self.server.read_headers.append(self.headers)
        self.server.on_read()
        self.send_response(self.server.read_status if self.server.live is not None else 500)
        self.end_headers()
        self.wfile.write(json.dumps(self.server.live).encode())

    def log_message(self, *_):
        pass


class Target(ThreadingHTTPServer):
    """A system that actions act on, on loopback."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.base = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.base}/wipe"
        # What a GET is answered with, and the paths that were read.
        self.live, self.reads = {}, []
        self.read_headers, self.read_status, self.on_read = [], 200, lambda: None
        self.calls, self.status, self.reply = [], 200, b"wiped"
        self.hangs, self.released = False, threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()


class Mailbox:
    """A real SMTP server on loopback."""

    def __init__(self, port):
        self.url, self.mail = f"smtp://127.0.0.1:{port}", []
        self.server = Controller(self, hostname="127.0.0.1", port=port)

    async def handle_DATA(self, server, session, envelope):
        self.mail.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=default)))
        return "250 OK"
