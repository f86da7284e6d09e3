"""The one path for parallel work. `joblib.parallel_config` chooses the back end and the workers."""

import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent.futures import wait
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, count, islice
from typing import TypeVar

from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress, silent

Item = TypeVar("Item")
Result = TypeVar("Result")

_POLL_SECONDS = 0.1
_CONNECT_SECONDS = 20
_TASKS_A_WORKER = 16
_MOST_RESTARTS = 20


def parallel_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    total: int | None = None,
    n_jobs: int | None = None,
    small: bool = False,
    ordered: bool = True,
    progress: Progress = silent,
    message: str = "Working",
) -> Iterator[Result]:
    """Yield `function(item)` in order, reading `items` only a little ahead of the results.

    `n_jobs` defaults to that of the enclosing `joblib.parallel_config`, else to every core, or to one if
    the job is too `small` to repay starting workers.
    `total` is the number of items, for progress through an iterator. Unless `ordered`, results come as they finish.
    """
    from joblib import effective_n_jobs
    from joblib.parallel import get_active_backend

    if isinstance(items, Sized):
        total = len(items)
    workers = 1 if total == 1 else n_jobs or get_active_backend()[1] or (1 if small else -1)
    progress(0.0, message)
    remaining, done = iter(items), 0
    # In waves, because joblib would otherwise finish every task and hold the results that nobody has taken yet.
    wave_size = _TASKS_A_WORKER * effective_n_jobs(workers)
    for first in remaining:
        wave = chain([first], islice(remaining, wave_size - 1))
        with closing(_run_wave(function, wave, workers, ordered)) as results:
            for result in results:
                yield result
                done += 1
                progress(min(done / total, 1.0) if total else 0.0, message)


def _run_wave(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int, ordered: bool
) -> Generator[Result, None, None]:
    """Jobs share joblib's workers, and cancelling one ends them all. The tasks that this costs are run again."""
    from joblib import Parallel, delayed
    from joblib.externals.loky.process_executor import ShutdownExecutorError

    fresh = enumerate(items)
    unfinished: dict[int, Item] = {}

    def tasks() -> Iterator[object]:
        for position, item in chain(list(unfinished.items()), fresh):
            unfinished[position] = item
            # The item travels inside its task. As an argument Dask would keep it on one worker, to be lost with it.
            yield delayed(partial(_numbered, position, function, item))()

    return_as = "generator" if ordered else "generator_unordered"
    for restarts in count():
        results = Parallel(n_jobs=workers, return_as=return_as, batch_size=1)(tasks())
        try:
            for position, result in results:
                del unfinished[position]
                yield result
            return
        except RuntimeError as error:
            lost_workers = any(isinstance(each, ShutdownExecutorError) for each in (error, error.__context__))
            if restarts == _MOST_RESTARTS or not lost_workers:
                raise
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks that a cancel drops
                results.close()


def _numbered(position: int, function: Callable[[Item], Result], item: Item) -> tuple[int, Result]:
    return position, function(item)


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Within the block, every `parallel_map` runs on the Dask scheduler at an address such as 'tcp://node1:8786'."""
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask. Install chemwidgets with its 'cluster' extra.") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address!r}. Check the address that it printed.") from error
    with client, parallel_config(backend="dask", n_jobs=-1):
        client.wait_for_workers(1)  # a queue may take its time to start them
        yield


def run_in_process(work: Callable[[], Result], *, progress: Progress = silent, message: str = "Working") -> Result:
    """Run work that cannot poll `progress` in a process of its own, which a cancel ends."""
    if progress is silent:
        return work()
    from joblib.externals.loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(max_workers=1)
    try:
        future = executor.submit(work)
        while not wait([future], timeout=_POLL_SECONDS).done:
            progress(0.0, message)
        result: Result = future.result()
        return result
    finally:
        executor.shutdown(kill_workers=True)
