"""PostgreSQL and Redis of the drill's own, on free ports."""

import signal
import subprocess
from pathlib import Path

from benchmarks.harness import free_port
from drills.waiting import until

# PostgreSQL refuses to run as root, which the drill is in its namespace.
AS_A_USER = ["unshare", "--map-user=1000", "--map-group=1000"]


class Service:
    def __init__(self, command: list[str], probe: list[str], log: Path) -> None:
        self.command, self.probe, self.log = command, probe, log
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Also after it has ended by itself, as a service manager would."""
        until(f"{self.log.stem} answers", self._answers)

    def stop(self, how: signal.Signals = signal.SIGQUIT) -> None:
        if self.process:
            self.process.send_signal(how)
            self.process.wait()

    def _answers(self) -> bool:
        if self.process is None or self.process.poll() is not None:
            with self.log.open("a") as log:
                self.process = subprocess.Popen(self.command, stdout=log, stderr=log)
        return subprocess.run(self.probe, capture_output=True).returncode == 0


class PostgreSQL(Service):
    def __init__(self, data: Path, logs: Path) -> None:
        # Debian keeps the server's programs off the PATH.
        initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        programs, port = initdb.parent, str(free_port())
        options = ["-U", "drill", "-A", "trust", "-E", "UTF8", "--locale=C", "--wal-segsize=1"]
        subprocess.run([*AS_A_USER, initdb, *options, data], check=True, stdout=subprocess.DEVNULL)
        address = ["-h", "127.0.0.1", "-p", port]
        super().__init__(
            [*AS_A_USER, f"{programs}/postgres", "-D", str(data), "-k", "", *address],
            [f"{programs}/pg_isready", "-U", "drill", "-d", "postgres", *address],
            logs / "postgresql.log",
        )
        self.url = f"postgresql://drill@127.0.0.1:{port}/postgres"


class Redis(Service):
    def __init__(self, logs: Path) -> None:
        port = str(free_port())
        self.client = ["redis-cli", "-p", port]
        super().__init__(
            ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""],
            [*self.client, "ping"],
            logs / "redis.log",
        )
        self.url = f"redis://127.0.0.1:{port}/0"

    def empty(self) -> None:
        subprocess.run([*self.client, "flushall"], check=True, capture_output=True)
