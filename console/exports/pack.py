"""One dated zip file for an auditor, made while it is being sent."""

import hashlib
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.db.models import QuerySet
from django.template.loader import render_to_string

from accounts.models import User
from common import clock
from console.exports import oversight, rows
from console.exports.asking import Period
from console.exports.tables import Row, Table
from trail import proof, signing
from trail.checking import Broken
from trail.models import Entry
from triage import audits
from triage.models import Queue


class Pipe(io.RawIOBase):
    """Holds what `ZipFile` writes until it is taken."""

    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.held += data
        return len(data)

    def take(self) -> bytes:
        taken, self.held = bytes(self.held), bytearray()
        return taken


class Pack:
    def __init__(
        self,
        viewer: User | None,
        queues: list[Queue],
        entries: QuerySet[Entry],
        is_whole: bool,
        period: Period,
    ) -> None:
        # A proof can leave nothing out, not even why a case closed that its reader is to audit.
        self.has_proof = is_whole and not (viewer and audits.owed_by(viewer).exists())
        # Worked out now, while the asker's time zone is the current one.
        self.about = {
            "viewer": viewer,
            "queues": queues,
            "is_whole": is_whole,
            "has_proof": self.has_proof,
            "key": signing.public_key(),
            "start": period.start,
            "end": period.end,
            "made_at": clock.now(),
        }
        self.tables = {
            "executions": oversight.executions(queues, period),
            "rights": oversight.rights(queues, period),
            "rule_changes": oversight.rule_changes(queues, period),
            "miss_bounds": oversight.miss_bounds(queues),
            "trail": rows.of_entries(period.within(entries, "at")),
        }
        self.counts: Counter[str] = Counter()

    def chunks(self) -> Iterator[bytes]:
        pipe, sums = Pipe(), []
        with ZipFile(pipe, "w") as archive:
            for name, content in self._files():
                digest = hashlib.sha256()
                with archive.open(_member(name), "w", force_zip64=True) as file:
                    for chunk in content:
                        digest.update(chunk)
                        file.write(chunk)
                        yield pipe.take()
                sums.append(f"{digest.hexdigest()}  {name}\n")
            archive.writestr(_member("SHA256SUMS"), "".join(sums))
        yield pipe.take()

    def _files(self) -> Iterator[tuple[str, Iterable[bytes]]]:
        for name, table in self.tables.items():
            counted = Table(table.columns, self._counted(name, table))
            yield f"{name}.csv", counted.chunks("csv")
        if self.has_proof:
            yield "proof.jsonl", rows.as_proof()
        try:
            verification: dict[str, object] = {"report": proof.verify()}
        except Broken as broken:
            verification = {"fault": broken.fault}
        context = self.about | verification | {"counts": self.counts}
        yield "index.html", [render_to_string("console/exports/pack.html", context).encode()]

    def _counted(self, name: str, table: Table) -> Iterator[list[Row]]:
        for batch in table.batches:
            self.counts[name] += len(batch)
            yield batch


def _member(name: str) -> ZipInfo:
    member = ZipInfo(name, clock.now().timetuple()[:6])
    member.compress_type = ZIP_DEFLATED
    return member
