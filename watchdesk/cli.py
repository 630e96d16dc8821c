"""The `watchdesk` command. Its subcommands are Django management commands."""

import os
import sys
import tempfile
from contextlib import ExitStack

from common import memory
from common.errors import Refusal

USAGE = """\
usage: watchdesk COMMAND [--help]

  demo      Run a separate, generated desk to look around in
  up        Run the web server, the workers and the scheduler
  apply     Check a YAML config, show the differences and apply it
  assets    Load assets from a file
  invite    Print a one-time link with which a user sets a password
  token     Print a new API token for a user or a source; list or revoke them
  secret    Print the secret that signs what a source sends, or what we send
  export    Write the config, cases, the trail or an auditor's pack
  ingest    Take in a file of alerts, or follow a log
  map       Draft a mapping for an unknown format, or preview one
  requests  Make requests from a file
  replay    Show what it would have done with a labelled history
  learn     Learn from a history of past verdicts or requests
  runbooks  Index the runbook folders now, and measure recall
  eval      Score a model agent on past verdicts
  trail     Verify the trail, or export it for an auditor to verify
  doctor    Check the set-up, and say how to mend each fault
  backup    Write the whole desk to one file, while it runs
  restore   Fill an empty desk from a backup, on either database
  erase     Erase personal data, on record
  mcp       Run an MCP server for outside agents
  web       Run only the web server
  worker    Run only one worker
"""
# These run on a scratch desk, and must not be able to reach the real one.
SCRATCH_SETTINGS = {"demo": "watchdesk.demo.settings", "replay": "watchdesk.replay.settings"}


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in ([], ["-h"], ["--help"], ["help"]):
        print(USAGE, end="")
        return
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(version("watchdesk"))
        return
    memory.while_loading()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # The database and the secret key are for their owner alone.
    os.umask(0o077)
    with ExitStack() as stack:
        _choose_settings(arguments, stack)
        try:
            _run(arguments)
        except Refusal as refusal:
            sys.exit(f"watchdesk: {refusal}")
        except KeyboardInterrupt:
            sys.exit(130)
        except BrokenPipeError:
            # The reader, such as `head`, has had enough. Python would complain again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _choose_settings(arguments: list[str], stack: ExitStack) -> None:
    if arguments[0] not in SCRATCH_SETTINGS:
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "watchdesk.settings")
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = SCRATCH_SETTINGS[arguments[0]]
    home = stack.enter_context(tempfile.TemporaryDirectory(prefix=f"watchdesk-{arguments[0]}-"))
    os.environ["WATCHDESK_HOME"] = home
    if "--model" not in arguments:
        os.environ.pop("ANTHROPIC_API_KEY", None)
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        del os.environ[name]


def _run(arguments: list[str]) -> None:
    # Loading the settings makes a home folder and a key, which these two must not do.
    if arguments[0] == "doctor":
        from watchdesk.doctor import examining

        return examining.main(arguments[1:])
    if arguments[:2] == ["trail", "verify"] and any(a.startswith("--key") for a in arguments):
        from watchdesk import offline

        return offline.verify(arguments[2:])
    return _manage(arguments)


def _manage(arguments: list[str]) -> None:
    from django.core.management import execute_from_command_line
    from django.db import OperationalError

    try:
        execute_from_command_line(["watchdesk", *arguments])
    except OperationalError as error:
        raise Refusal(f"The database cannot be used: {' '.join(str(error).split())}") from error
