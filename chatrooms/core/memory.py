import gc


def settle_memory() -> None:
    """Call once a long-lived process has started, so that the collector neither rescans its code nor runs so often."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)
