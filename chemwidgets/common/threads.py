"""Linear algebra on one thread.

numpy and scipy each bring a pool of threads that spin while they wait. Work that passes small matrices from one to
the other runs several times slower with those pools than without, and its last digits depend on their size.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from typing import Any

_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@cache
def _pools() -> Any:
    import scipy.linalg  # noqa: F401  (only libraries that are loaded can be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _openmp_limit() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp").limit(limits=1)


@contextmanager
def one_thread(*, openmp: bool = False) -> Iterator[None]:
    """A block or a decorator. The limit is the whole process's, so it is lifted when its last user leaves.

    `openmp` also limits scikit-learn's compiled loops, whose limit is each thread's own.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_pools().limit(limits=1))
        _users += 1
    try:
        with _openmp_limit() if openmp else nullcontext():
            yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
