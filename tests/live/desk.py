"""A desk run by the real command, in real processes, at the size that the tests were given."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import uuid
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import psycopg

WATCHDESK = Path(sys.executable).with_name("watchdesk")
DATABASE = "watchdesk.sqlite3"
PASSWORD = "correct horse battery"
NOT_INHERITED = ("ANTHROPIC_", "WATCHDESK_", "DJANGO_", "DATABASE_URL", "REDIS_URL")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(check, seconds=45):
    until = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < until, "it never came to pass"
        time.sleep(0.1)
    return result


class LiveDesk:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx2.Client(base_url=self.url, trust_env=False, timeout=90)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(NOT_INHERITED)}
        # Far from UTC, since the host's time zone must change nothing.
        self.env |= {"WATCHDESK_HOME": str(folder / "home"), "TZ": "Pacific/Chatham"}
        self.server, self.database = os.environ.get("TEST_DATABASE_URL"), f"wd_{uuid.uuid4().hex}"
        if self.server:
            self.administer(f"CREATE DATABASE {self.database}")
            self.env["DATABASE_URL"] = urlsplit(self.server)._replace(path=self.database).geturl()
        if redis := os.environ.get("TEST_REDIS_URL"):
            self.env["REDIS_URL"] = redis
        self._tokens = {}

    def run(self, *arguments, check=True):
        done = subprocess.run(
            [WATCHDESK, *arguments], env=self.env, cwd=self.folder, capture_output=True, text=True
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def apply(self, config):
        (self.folder / "desk.yaml").write_text(json.dumps(config))
        self.run("apply", "desk.yaml")

    def token(self, kind, name):
        if name not in self._tokens:
            self._tokens[name] = self.run("token", f"--{kind}", name).stdout.removesuffix("\n")
        return self._tokens[name]

    def start(self, command="up", program=WATCHDESK):
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [program, command, "--port", str(self.port)],
                env=self.env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        eventually(lambda: "is running at" in self.log() or self.process.poll() is not None, 90)
        assert self.process.poll() is None, self.log()

    def log(self):
        return (self.folder / "log").read_text()

    def children(self):
        """The processes under the supervisor, as {id: command line}."""
        rows = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,args="], text=True)
        found = {}
        for _ in range(2):
            for pid, parent, command in (row.split(None, 2) for row in rows.splitlines()):
                if int(parent) == self.process.pid or int(parent) in found:
                    found[int(pid)] = command
        return found

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)

    def close(self):
        if self.process and self.process.poll() is None:
            self.stop()
        self.http.close()
        if self.server:
            self.administer(f"DROP DATABASE {self.database} WITH (FORCE)")

    def call(self, name, path, body=None, kind="user"):
        headers = {"Authorization": f"Bearer {self.token(kind, name)}"}
        method = "GET" if body is None else "POST"
        response = self.http.request(method, f"/api/v1{path}", json=body, headers=headers)
        assert response.is_success, response.text
        return response.json()

    def send(self, body):
        return self.call("scripts", "/sources/scripts/alerts", body, kind="source")

    def cases(self, query=""):
        return self.call("ana", f"/cases?{query}")["items"]

    def administer(self, sql):
        with psycopg.connect(self.server, autocommit=True) as connection:
            connection.execute(sql)

    def execute(self, sql):
        if self.server:
            database = psycopg.connect(self.env["DATABASE_URL"], autocommit=True)
        else:
            database = sqlite3.connect(Path(self.env["WATCHDESK_HOME"], DATABASE))
        with closing(database):
            database.execute(sql)
