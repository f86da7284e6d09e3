"""The commands."""

import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from chemwidgets.cli.bundled import copy_practicals
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.tools import TOOLS

app = typer.Typer(
    help="Live tools for learning from few, costly experiments.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _tool in TOOLS:
    if find_spec(f"chemwidgets.cli.{_tool.name}"):
        app.add_typer(import_module(f"chemwidgets.cli.{_tool.name}").app, name=_tool.name)

_NAMES = [tool.name for tool in TOOLS]
Browser = Annotated[bool, typer.Option(help="Open a browser.")]


@app.command()
def serve(
    tool: Annotated[str | None, typer.Argument(help=f"Serve only this tool: {', '.join(_NAMES)}.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="If it is taken, the next free one is used.")] = 8866,
    browser: Browser = True,
    host: Annotated[str, typer.Option(help="Any address but loopback needs the token in the link.")] = "127.0.0.1",
    max_kernels: Annotated[int, typer.Option(min=1, help="How many apps may be open at once.")] = 40,
) -> None:
    """Serve the apps and print the link."""
    if tool is not None:
        require_choice(tool, _NAMES, "tool")
    from chemwidgets.cli.server import run_server

    tools = [each for each in TOOLS if tool in (None, each.name)]
    run_server(tools, host=host, port=port, open_browser=browser, max_kernels=max_kernels)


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
        while jupyter.poll() is None:
            try:
                jupyter.wait()
            except KeyboardInterrupt:
                continue  # JupyterLab gets it too, and asks whether to stop
    raise typer.Exit(jupyter.returncode)


def main() -> None:
    try:
        app()
    except InputError as error:
        sys.exit(f"Error: {error}")
