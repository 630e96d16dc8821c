import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        target = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        target.calls.append({"path": self.path, "headers": self.headers, "body": body})
        if target.hangs:
            target.released.wait(60)
            return
        self.send_response(target.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(target.reply)

    def log_message(self, *_):
        pass


class Target(ThreadingHTTPServer):
    """A system that actions act on, on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/wipe"
        self.calls, self.status, self.reply = [], 200, b"wiped"
        self.hangs, self.released = False, threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()
