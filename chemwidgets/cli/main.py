"""The commands."""

import gc
import signal
import subprocess
import sys
import warnings
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from chemwidgets.cli.bundled import copy_practicals
from chemwidgets.cli.competition import app as competition_commands
from chemwidgets.cli.console import forgiving_console
from chemwidgets.cli.options import Wording
from chemwidgets.cli.scheduler import with_scheduler_option
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.files import reason_for
from chemwidgets.tools import TOOLS

_OBJECTS_BETWEEN_COLLECTIONS = 30_000  # with Python's 700, collecting takes a seventh of the time of the imports


class _Commands(TyperGroup):
    def main(self, *arguments: Any, **options: Any) -> Any:
        with forgiving_console():
            return super().main(*arguments, **options)


class _BatchCommand(TyperCommand):
    """A command whose errors speak of its options, and of the disk in plain words."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise InputError(Wording(self.params).message(error)) from error
        except OSError as error:
            raise InputError(f"Cannot use {error.filename or 'a working file'}: {reason_for(error)}.") from error
        except KeyboardInterrupt:
            typer.echo("Stopped.", err=True)
            raise


def _add_batch_commands(commands: typer.Typer, name: str) -> None:
    for command in commands.registered_commands:
        command.cls = _BatchCommand
    app.add_typer(commands, name=name)


app = typer.Typer(
    cls=_Commands,
    help="Live tools for learning from few, costly experiments.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _tool in TOOLS:
    if find_spec(f"chemwidgets.cli.{_tool.name}"):
        _commands = import_module(f"chemwidgets.cli.{_tool.name}").app
        for _command in _commands.registered_commands:
            _command.callback = with_scheduler_option(_command.callback)
        _add_batch_commands(_commands, _tool.name)
_add_batch_commands(competition_commands, "competition")

_NAMES = [tool.name for tool in TOOLS]
Browser = Annotated[bool, typer.Option(help="Open a browser.")]


@app.command()
def serve(
    tool: Annotated[str | None, typer.Argument(help=f"Serve only this tool: {', '.join(_NAMES)}.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="If it is taken, the next free one is used.")] = 8866,
    browser: Browser = True,
    host: Annotated[str, typer.Option(help="Any address but loopback needs the token in the link.")] = "127.0.0.1",
    base_url: Annotated[str, typer.Option(help="A URL prefix, or the whole address that a proxy shows.")] = "/",
    token: Annotated[str, typer.Option(envvar="CHEMWIDGETS_TOKEN", help="A token of your own choosing.")] = "",
    new_token: Annotated[
        bool, typer.Option("--new-token", help="Replace the kept token: old links stop working.")
    ] = False,
    max_kernels: Annotated[int, typer.Option(min=1, help="How many apps may be open at once.")] = 40,
    idle_minutes: Annotated[float, typer.Option(min=0.01, help="End an app that nobody has used for so long.")] = 120,
    workers: Annotated[int, typer.Option(min=1, help="How many cores one app's long jobs may use.")] = 1,
    memory_per_user: Annotated[
        float, typer.Option(min=0, max=10**6, help="How many GB one app and its jobs may use. 0 lifts the cap.")
    ] = 4,
    competition: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, resolve_path=True, help="Open the molecule lab on it.")
    ] = None,
) -> None:
    """Serve the apps and print the link."""
    from chemwidgets.cli.serving.options import Options, free_port
    from chemwidgets.cli.serving.requirements import require_server_packages
    from chemwidgets.cli.serving.tokens import kept_token

    if tool is not None:
        require_choice(tool, _NAMES, "tool")
    tools = [each for each in TOOLS if tool in (None, each.name)]
    if competition and tool not in (None, "molecules"):
        raise InputError("A competition runs in the molecule lab. Serve molecules, or every tool.")
    if new_token and token:
        raise InputError("--new-token replaces a generated token. Leave out --token and CHEMWIDGETS_TOKEN.")
    if 0 < memory_per_user < 1:
        raise InputError("An app needs a --memory-per-user of at least 1 (GB), or 0 for no cap.")
    require_server_packages()
    options = Options(
        tools,
        host,
        free_port(host, port),
        base_url,
        token,
        browser,
        max_kernels,
        60 * idle_minutes,
        workers,
        int(memory_per_user * 2**30),
        competition,
    )
    if not (options.is_private or token):
        options = replace(options, token=kept_token(options.address, renew=new_token))

    from chemwidgets.cli.serving import forking

    forking.prepare(options)

    from chemwidgets.cli.serving.server import run_server

    run_server(options)


@app.command()
def lab(
    folder: Annotated[Path, typer.Argument(help="Where the practicals go.")] = Path("chemwidgets-practicals"),
    solutions: Annotated[bool, typer.Option("--solutions", help="Copy the solutions too.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8888,
    browser: Browser = True,
) -> None:
    """Copy the practicals into a folder, overwriting nothing, and open JupyterLab there."""
    for path in copy_practicals(folder, solutions=solutions):
        typer.echo(f"Copied {path}")
    options = [f"--ServerApp.root_dir={folder.resolve()}", f"--port={port}", *([] if browser else ["--no-browser"])]
    with subprocess.Popen([sys.executable, "-P", "-m", "jupyterlab", *options]) as jupyter:
        signal.signal(signal.SIGTERM, lambda *_: jupyter.terminate())
        while jupyter.poll() is None:
            try:
                jupyter.wait()
            except KeyboardInterrupt:
                continue  # JupyterLab gets it too, and asks whether to stop
    raise typer.Exit(jupyter.returncode)


def _interrupt(*_: object) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # `timeout` sends two, and the second would cut the clean-up short
    raise KeyboardInterrupt


def _plain_warning(message: Warning | str, *_: object, **__: object) -> str:
    return f"Warning: {message}\n"


def main() -> None:
    """Run the `chemwidgets` command. Bad input ends it with a message and the code 1; Ctrl-C or SIGTERM with 130."""
    signal.signal(signal.SIGTERM, _interrupt)
    warnings.formatwarning = _plain_warning
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        app()
    except InputError as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # or Python would search all that was imported for garbage as it exits
