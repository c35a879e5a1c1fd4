"""NumPy's BLAS on one thread.

Its order of addition then never varies, and on a busy machine many small products run 20 times
faster, because its threads wait for each other by spinning.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy  # noqa: F401 - its BLAS must be loaded before the controller looks
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_lock, _limit = threading.Lock(), ExitStack()
_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's: the first caller in sets it, and the last out lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
