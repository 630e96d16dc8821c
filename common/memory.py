import gc
import threading
import time

COLLECT_SECONDS = 20


def settle() -> None:
    """Once a process has loaded its code.

    A batch makes many objects that live until its end. By default Python would stop every 700 of
    them to look for cycles, and now and then walk all of Django as well.
    """
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)


def stay_level() -> None:
    """For a server. After `settle` alone, a quiet desk's garbage would pile up for hours."""

    def collect() -> None:
        while True:
            time.sleep(COLLECT_SECONDS)
            gc.collect()

    settle()
    threading.Thread(target=collect, daemon=True).start()
