"""The desk that is drilled, with all that it stands on."""

import json
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from benchmarks.harness import Desk
from drills import peers
from drills.machine import Clock, Disk
from drills.servers import PostgreSQL, Redis

# Without cached bytecode, each restart would compile the product again.
NOT_INHERITED = ("WATCHDESK_", "OTEL_", "PYTHONDONTWRITEBYTECODE")
ASKS_FOR_A_MODEL = "Investigate"
USERS = {"bot": "bots", "sam": "supervisors", "sue": "supervisors", "max": "managers"}
TOKENS = {"bot": "--user", "sam": "--user", "sue": "--user", "feed": "--source"}
IN_ONE_PROCESS = "from django.core.management import call_command\nfor c in {!r}: call_command(*c)"


class Rig:
    def __init__(self, folder: Path, stack: ExitStack, *, scaled: bool) -> None:
        self.folder, self.scaled = folder, scaled
        self.disk, self.clock = Disk(folder / "disk"), Clock(folder)
        stack.callback(self.disk.remove)
        self.target, self.model = peers.Peer(lambda _: "done"), peers.Peer(peers.as_a_model)
        if scaled:
            self.postgresql, self.redis = PostgreSQL(self.disk.path / "pg", folder), Redis(folder)
            # Started in the background by a script, Redis would ignore SIGQUIT.
            for service, how in (self.postgresql, signal.SIGQUIT), (self.redis, signal.SIGKILL):
                stack.callback(service.stop, how)
                service.start()
        self.desk = Desk(self.disk.path / "home", self.postgresql.url if scaled else "")
        inherited = {k: v for k, v in self.desk.env.items() if not k.startswith(NOT_INHERITED)}
        self.desk.env = inherited | {
            **self.clock.env,
            "DJANGO_SETTINGS_MODULE": "watchdesk.settings",
            "WATCHDESK_HOME": str(self.desk.home),
            "REDIS_URL": self.redis.url if scaled else "",
            "ANTHROPIC_API_KEY": "dummy-key-for-drills",
            "ANTHROPIC_BASE_URL": self.model.url,
        }
        (folder / "desk.yaml").write_text(json.dumps(self._config()))
        commands: list[tuple[str, ...]] = [("apply", str(folder / "desk.yaml"))]
        commands += [("token", option, name) for name, option in TOKENS.items()]
        tokens = self.desk.run("shell", "--no-imports", "-c", IN_ONE_PROCESS.format(commands))
        self.tokens = dict(zip(TOKENS, tokens.split()[-len(TOKENS) :], strict=True))
        stack.callback(self.desk.stop)
        self.up()

    def up(self) -> None:
        self.supervisor = self.start("up", "--port", str(self.desk.port))

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", "watchdesk", *arguments]
        with (self.folder / "desk.log").open("a") as log:
            process = subprocess.Popen(command, env=self.desk.env, stdout=log, stderr=log)
        self.desk.processes.append(process)
        return process

    def kill(self, words: str) -> bool:
        """`kill -9` the supervisor's process that has `words` in its command, if one is running."""
        for child in psutil.Process(self.supervisor.pid).children(recursive=True):
            with suppress(psutil.Error):
                if words in " ".join(child.cmdline()):
                    child.kill()
                    return True
        return False

    def _config(self) -> object:
        steps = [{"group": group, "within": "5s"} for group in ("supervisors", "managers")]
        return {
            "users": [{"name": name, "groups": [group]} for name, group in USERS.items()],
            "queues": [
                {
                    "name": "main",
                    "analysts": ["bots"],
                    "supervisors": ["supervisors"],
                    "respond_within": {"low": "5s", "medium": "5s"},
                    "investigate_when": f'title.startsWith("{ASKS_FOR_A_MODEL}")',
                }
            ],
            "sources": [{"name": "feed", "format": "generic", "queue": "main"}],
            "agents": [{"name": "investigator", "timeout": "1s"}],
            "actions": [
                {
                    "name": name,
                    "queue": "main",
                    "effect": "Erase {host}",
                    "arguments": {"type": "object", "properties": {"host": {"type": "string"}}},
                    "http": {
                        "url": self.target.url,
                        "timeout": "1s",
                        "idempotent": name == "keyed",
                    },
                    "approval": {"quorum": 2, "steps": steps},
                }
                for name in ("once", "keyed")
            ],
        }
