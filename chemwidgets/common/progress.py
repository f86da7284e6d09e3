"""One progress callback for terminal, notebook and app. It cancels work by raising `Cancelled`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[float, str], None]
"""Called with the fraction done, from 0 to 1, and a few words on the current step."""


def silent(fraction: float, message: str) -> None:
    """The default progress callback: shows nothing and never cancels."""


def stage(progress: Progress, start: float, stop: float) -> Progress:
    """A callback for one stage of a longer job, which fills `start` to `stop` of its bar."""
    return lambda fraction, message: progress(start + (stop - start) * fraction, message)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar in the terminal or notebook: `with progress_bar() as progress: work(progress=progress)`."""
    from tqdm.auto import tqdm

    with tqdm(total=1.0, bar_format="{percentage:3.0f}% {bar} {elapsed}<{remaining} {desc}") as bar:

        def show(fraction: float, message: str) -> None:
            bar.set_description_str(message, refresh=False)
            bar.update(min(fraction, 1.0) - bar.n)

        yield show
