"""Checks the lines of a proof, read from a desk or from a file. It needs only public keys."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common.errors import Refusal
from trail import hashing, signing
from trail.signing import Statement

# A kind, and what is said.
Line = tuple[str, Any]


class Broken(Refusal):
    def __init__(self, fault: str) -> None:
        super().__init__(f"The trail is not whole. {fault}")
        self.fault = fault


@dataclass(frozen=True)
class Report:
    sealed: int
    head: str
    signed_at: str
    # As far as the checkpoints that were kept outside the database reach.
    copied: int
    erased: int
    restores: list[Statement]
    waiting: int = 0

    def __str__(self) -> str:
        lines = [
            f"The trail is whole. Sealed: {self.sealed:,}. Waiting for the sealer: "
            f"{self.waiting:,}. Last hash: {self.head}"
        ]
        if self.sealed:
            lines.append(f"Last signed at {self.signed_at}.")
            lines.append(
                f"Checkpoints kept outside the database reach position {self.copied:,}."
                if self.copied
                else "No checkpoint was kept outside the database here, so a cut-off end would "
                "not show."
            )
        if self.erased:
            lines.append(f"Texts erased on record: {self.erased:,}.")
        lines += [
            f"Restored at {each['at']} to position {each['position']:,}. Anything that had "
            "followed it is gone."
            for each in self.restores
        ]
        return "\n".join(lines)


class Checker:
    def __init__(self, keys: Collection[str]) -> None:
        self.keys = keys
        self.header: Statement = {}
        self.restores: list[Statement] = []
        self.erased: set[int] = set()
        self.checkpoints: dict[int, Statement] = {}
        self.copies: list[Statement] = []
        self.signed: defaultdict[int, set[str]] = defaultdict(set)
        self.position, self.head, self.last_entry = 0, hashing.GENESIS, 0
        # The first entry after the last checkpoint that held.
        self.unproven = 0

    def take(self, lines: Iterable[Line]) -> None:
        """Raise `Broken` at the first fault."""
        for kind, said in lines:
            if kind == "sealed":
                self._sealed(said)
            elif kind == "stray":
                raise Broken(f"Entry {said} was inserted, or its seal was removed.")
            else:
                self._statement(kind, said)

    def digest(self, entry_id: int, said: dict[str, Any]) -> str:
        entry, note = said["entry"], said["note"]
        if entry is None:
            raise Broken(f"Entry {entry_id} was removed.")
        if len(entry) != len(hashing.FIELDS) or entry["id"] != entry_id:
            raise Broken(f"Entry {entry_id} was changed.")
        is_erased = note is None and entry_id in self.erased
        if not is_erased and not _is_text_of(entry, note):
            raise Broken(f"The text of entry {entry_id} was changed or removed.")
        return hashing.of_entry([entry[name] for name in hashing.FIELDS])

    def finish(self) -> Report:
        if not self.header:
            raise Broken("Its first line, which is signed, is missing.")
        reach = max([self.header["position"], *self.signed])
        if reach > self.position:
            where = f"after entry {self.last_entry}" if self.position else "before its first entry"
            raise Broken(
                f"It was cut off {where}: it ends at position {self.position}, and was signed at "
                f"position {reach}."
            )
        if (self.header["position"], self.header["hash"]) != (self.position, self.head):
            raise Broken(f"Entry {self.last_entry} is not the one with which it was signed to end.")
        self._check_numbers()
        if self.unproven:
            raise Broken(
                f"No checkpoint covers entry {self.unproven} and those after it: they were "
                "inserted, or their checkpoint was removed."
            )
        return Report(
            sealed=self.position,
            head=self.head,
            signed_at=self.checkpoints[max(self.checkpoints)]["at"] if self.checkpoints else "",
            copied=max((each["position"] for each in self.copies), default=0),
            erased=len(self.erased),
            restores=self.restores,
        )

    def _statement(self, kind: str, said: Statement) -> None:
        if not signing.holds("checkpoint" if kind == "copy" else kind, said, self.keys):
            name = f"Checkpoint {said['number']}" if "number" in said else f"The {kind} record"
            if said.get("key") in self.keys:
                raise Broken(f"{name} was changed: its signature does not hold.")
            raise Broken(f"{name} is signed by a key that is not trusted here: {said.get('key')}.")
        if kind == "export":
            self.header = said
        elif kind == "erasure":
            self.erased.update(said["entries"])
        elif kind == "restore":
            self.restores.append(said)
        elif kind == "checkpoint":
            self.checkpoints[said["number"]] = said
            self.signed[said["position"]].add(said["hash"])
        elif not any(_is_lost_in(restore, said) for restore in self.restores):
            self.copies.append(said)
            self.signed[said["position"]].add(said["hash"])

    def _sealed(self, said: dict[str, Any]) -> None:
        self.position, entry_id = self.position + 1, said["id"]
        if said["position"] < self.position:
            raise Broken(f"Entry {entry_id} was inserted.")
        if said["position"] != self.position:
            raise Broken(
                f"The entry at position {self.position} was removed with its seal. It came "
                f"just before entry {entry_id}."
            )
        self.head = hashing.link(self.head, self.digest(entry_id, said))
        if said["seal"] != self.head:
            raise Broken(f"Entry {entry_id} or its seal was changed.")
        self.last_entry, self.unproven = entry_id, self.unproven or entry_id
        if self.position in self.signed:
            if self.signed[self.position] != {self.head}:
                raise Broken(
                    f"The chain was rebuilt: from entry {self.unproven} to entry {entry_id}, it is "
                    "not what was signed."
                )
            self.unproven = 0

    def _check_numbers(self) -> None:
        for expected, number in enumerate(sorted(self.checkpoints), start=1):
            if number != expected:
                raise Broken(f"Checkpoint {expected} was removed, or the chain had been altered.")
        for copy in self.copies:
            if self.checkpoints.get(copy["number"], {"position": 0})["position"] < copy["position"]:
                raise Broken(f"Checkpoint {copy['number']} was removed from the database.")


def check_file(path: Path, keys: Collection[str]) -> Report:
    checker, number = Checker(keys), 0

    def lines(file: Iterable[bytes]) -> Iterator[Line]:
        nonlocal number
        for text in file:
            number += 1
            [line] = json.loads(text).items()
            yield line

    try:
        with path.open("rb") as file:
            checker.take(lines(file))
    except OSError as error:
        raise Refusal(f"{path}: {error.strerror}.") from error
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise Broken(f"Line {number} is not one that `trail export` writes.") from error
    return checker.finish()


def _is_text_of(entry: dict[str, Any], note: dict[str, str] | None) -> bool:
    if note is None:
        return not entry["note_hash"]
    return (
        len(note["salt"]) == hashing.SALT_LENGTH and hashing.of_note(**note) == entry["note_hash"]
    )


def _is_lost_in(restore: Statement, copy: Statement) -> bool:
    return bool(copy["position"] > restore["position"] and copy["at"] < restore["at"])
