"""What the server may take of the machine, and what each visitor may."""

import sys
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

import psutil

_LEAST_OPEN_FILES = 4096
_OPEN_FILES_A_KERNEL = 64
_MOST_OPEN_FILES_ON_MACOS = 10_240  # whatever its hard limit says
_WORKER_NICENESS = 10


def allow_open_files(kernels: int) -> None:
    """Each tab takes some twenty, and macOS starts with 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = max(_LEAST_OPEN_FILES, _OPEN_FILES_A_KERNEL * kernels)
        if sys.platform == "darwin":
            wanted = min(wanted, _MOST_OPEN_FILES_ON_MACOS)
        if hard != resource.RLIM_INFINITY:
            wanted = min(wanted, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def cap_own_memory(most_bytes: int) -> None:
    """Past the cap, this process and each that it starts get a `MemoryError`. Only Linux can do that."""
    if sys.platform == "linux" and most_bytes:
        import resource

        # Not RLIMIT_AS, which also counts libraries and space that is reserved and never used.
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or soft > most_bytes:
            resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, hard))


def restrain(kernel_pids: Collection[int], most_bytes: int) -> set[int]:
    """Put workers behind kernels in the queue for a core, and hold each kernel and its workers to one cap.

    The largest worker goes first, since that costs only a job. Returns the kernels that are too large on their own.
    """
    children = defaultdict(list)
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            children[process.ppid()].append(process)
    too_large = set()
    for pid in kernel_pids:
        workers = list(children[pid])
        for worker in workers:
            workers += children[worker.pid]
        with suppress(psutil.Error):  # one has just ended, so the next round will do
            for worker in workers:
                if sys.platform != "win32" and worker.nice() < _WORKER_NICENESS:
                    worker.nice(_WORKER_NICENESS)
            own = _bytes_held(psutil.Process(pid))
            if own > most_bytes > 0:
                too_large.add(pid)
            elif own + sum(map(_bytes_held, workers)) > most_bytes > 0:
                max(workers, key=_bytes_held).kill()
    return too_large


def _bytes_held(process: psutil.Process) -> int:
    memory = process.memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))
