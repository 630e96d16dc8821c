import gc


def settle() -> None:
    """For a long-lived process, once it has loaded its code.

    A batch makes many objects that live until its end. By default Python would stop every 700 of
    them to look for cycles, and now and then walk all of Django as well.
    """
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)
