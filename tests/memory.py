import tracemalloc


def peak_memory(work):
    """The most bytes that Python and NumPy hold at once for `work`."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
