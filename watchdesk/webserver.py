"""The web server's main process. It only keeps workers alive, so it loads none of the app.

python -m watchdesk.webserver HOST PORT WORKERS
"""

import socket
import sys
from pkgutil import resolve_name

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from watchdesk import children


def serve(host: str, port: int, workers: int) -> None:
    children.end_with_supervisor()
    Granian(
        "watchdesk.wsgi:application",
        address=host if ":" in host else socket.gethostbyname(host),
        port=port,
        interface=Interfaces.WSGI,
        websockets=False,
        workers=workers,
        blocking_threads=64,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
        # Its own loader would import from the current folder first.
    ).serve(target_loader=resolve_name)


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
