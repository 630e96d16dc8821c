from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Result:
    level: Literal["ok", "note", "FAULT"]
    found: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.level:6}{self.found}" + (f"\n      {self.remedy}" if self.remedy else "")


def ok(found: str) -> Result:
    return Result("ok", found)


def note(found: str, remedy: str) -> Result:
    return Result("note", found, remedy)


def fault(found: str, remedy: str) -> Result:
    return Result("FAULT", found, remedy)


def cause(error: Exception) -> str:
    return " ".join(str(error).split()).rstrip(".")
