import gc
import threading
import time

COLLECT_SECONDS = 20


def collect_seldom() -> None:
    """An import or a batch makes many objects that last. Python would stop often to walk them."""
    gc.set_threshold(50_000, 10, 10)


def settle() -> None:
    """Once a process has loaded its code, which need never be walked again."""
    collect_seldom()
    gc.freeze()


def stay_level() -> None:
    """For a server. After `settle` alone, a quiet desk's garbage would pile up for hours."""

    def collect() -> None:
        while True:
            time.sleep(COLLECT_SECONDS)
            gc.collect()

    settle()
    threading.Thread(target=collect, daemon=True).start()
