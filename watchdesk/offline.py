"""`watchdesk trail verify FILE --key KEY`, on a machine that has no desk and is to get none."""

from argparse import ArgumentParser
from pathlib import Path

from trail import checking, signing


def verify(arguments: list[str]) -> None:
    parser = ArgumentParser("watchdesk trail verify", description="Check an export of a trail.")
    parser.add_argument("file", type=Path, help="what `trail export` wrote")
    parser.add_argument("--key", action="append", required=True, help="repeat it for former keys")
    given = parser.parse_args(arguments)
    print(checking.check_file(given.file, [signing.parse_key(key, "--key") for key in given.key]))
