from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from common.errors import Invalid
from common.text import written
from trail import chain, losses, proof, signing
from watchdesk.management.base import DeskCommand, write_out


class Command(DeskCommand):
    help = "Verify the trail, or export it for someone else to verify."
    writes = False

    def add_arguments(self, parser: CommandParser) -> None:
        jobs = parser.add_subparsers(dest="job", required=True)
        verify = jobs.add_parser("verify", help="exit 0 only if the trail is whole")
        # With --key the command never gets this far: see `watchdesk.offline`.
        verify.add_argument("file", nargs="?", help="an export to check instead, with no desk")
        verify.add_argument("--key", help="the public key of the desk that made the export")
        export = jobs.add_parser("export", help="write the whole trail, with its proof")
        export.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
        jobs.add_parser("key", help="print the public key")
        restored = jobs.add_parser("restored", help="record a restore made with another tool")
        restored.add_argument("--reason", required=True)

    def handle(self, *args: Any, job: str, **options: Any) -> None:
        if job == "key":
            self.stdout.write(signing.public_key())
        elif job == "export":
            from console.exports import files

            chunks = files.proof()
            chain.seal()
            write_out(chunks, options["out"])
        elif options.get("file"):
            raise Invalid("Give --key too: what `watchdesk trail key` prints on the export's desk.")
        else:
            if job == "restored":
                from watchdesk.backups.restoring import doubt_approved

                reason = written(options["reason"], "--reason", required=True)
                # A restore explains an end that is missing, and nothing else.
                proof.verify(kept=[])
                doubt_approved()
                losses.accept_restore(reason)
            self.stdout.write(str(proof.verify()))
