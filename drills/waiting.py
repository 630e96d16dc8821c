import time
from collections.abc import Callable

# Far longer than any recovery takes on a busy machine.
PATIENCE_SECONDS = 90


class Stuck(Exception):
    pass


def until(what: str, check: Callable[[], object], *, pause: float = 0.1) -> None:
    give_up = time.monotonic() + PATIENCE_SECONDS
    while not check():
        if time.monotonic() > give_up:
            raise Stuck(f"Waited {PATIENCE_SECONDS} s in vain until {what}.")
        time.sleep(pause)
