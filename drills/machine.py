"""A disk and a wall clock that only the drilled desk has."""

import mmap
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Disk:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "drill", path], check=True)

    @contextmanager
    def full(self) -> Iterator[None]:
        ballast, space = self.path / "ballast", os.statvfs(self.path)
        try:
            # Others write meanwhile, so it is filled in ever smaller pieces.
            with ballast.open("wb") as file:
                piece = space.f_bavail * space.f_frsize
                while piece >= space.f_frsize:
                    try:
                        os.posix_fallocate(file.fileno(), ballast.stat().st_size, piece)
                    except OSError:
                        piece //= 2
            yield
        finally:
            ballast.unlink()

    def remove(self) -> None:
        subprocess.run(["umount", "--lazy", self.path], check=True)


class Clock:
    """Processes that are given `env` see the shift at once."""

    def __init__(self, folder: Path) -> None:
        library, shift = folder / "clock.so", folder / "shift"
        source = Path(__file__).with_name("clock.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
        shift.write_bytes(bytes(8))
        with shift.open("r+b") as file:
            self._shift = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")
        self.env = {"LD_PRELOAD": str(library), "DRILL_CLOCK": str(shift)}

    def jump(self, seconds: int) -> None:
        self._shift[0] += seconds
