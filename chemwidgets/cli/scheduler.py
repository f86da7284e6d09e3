"""The --scheduler option, which every batch command gets."""

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from typing import Annotated, Any

import typer

from chemwidgets.common.parallel import on_cluster

_Address = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask scheduler at this address.")]


def with_scheduler_option(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(*, scheduler: str | None = None, **options: Any) -> None:
        with on_cluster(scheduler) if scheduler else nullcontext():
            command(**options)

    signature = inspect.signature(command)
    option = inspect.Parameter("scheduler", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_Address)
    run.__signature__ = signature.replace(parameters=[*signature.parameters.values(), option])  # type: ignore[attr-defined]
    run.__annotations__ = {**command.__annotations__, "scheduler": _Address}
    return run
