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
        import ctypes

        # glibc keeps what was freed in the middle of its heap, and so stays at its peak.
        trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
        while True:
            time.sleep(COLLECT_SECONDS)
            gc.collect()
            if trim:
                trim(ctypes.c_size_t(0))

    settle()
    threading.Thread(target=collect, daemon=True).start()
