import gc
import threading
import time

COLLECT_SECONDS = 20


def while_loading() -> None:
    """Imports make objects that last, and walking them would take a fifth of a command's time."""
    gc.set_threshold(1_000_000)


def settle() -> None:
    """Once a process has loaded its code, which need never be walked again."""
    # A batch, too, makes many objects that last.
    gc.set_threshold(50_000, 10, 10)
    gc.freeze()


def stay_level() -> None:
    """For a server. After `settle` alone, a quiet desk's garbage would pile up for hours."""

    def collect() -> None:
        while True:
            time.sleep(COLLECT_SECONDS)
            gc.collect()

    settle()
    threading.Thread(target=collect, daemon=True).start()
