"""How many cores there are, and keeping torch to one of them a worker."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

MOST_WORKERS = 4096


def available() -> int:
    """Within this process's affinity and its container's quota."""
    from loky import cpu_count

    return int(cpu_count())


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """The products are too small to share out, and the thread count would change their rounding."""
    torch = sys.modules.get("torch")
    threads = torch.get_num_threads() if torch else 1
    if torch:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if torch:
            torch.set_num_threads(threads)
