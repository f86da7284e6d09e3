"""Points out to a person or a cluster, and their results back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd
from ipywidgets import Widget

from chemwidgets import adsorption
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.widgets.adsorption import parts, uploads
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import (
    Button,
    Controls,
    Download,
    Field,
    Finding,
    Heading,
    Note,
    Number,
    Select,
    Table,
    TableView,
    Text,
    Upload,
    sidebar,
)


def build(state: CampaignState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        Text(lambda: state.upload_note or None),
        TableView(lambda: _pending(state) if state.pending else None),
        TableView(lambda: None if state.results is None else _results(state)),
    )


def _batch(state: CampaignState) -> int | None:
    """The one that is shown and downloaded, or None for all."""
    batches = state.campaign.batches
    return None if state.batch_shown == 0 else state.batch_shown if state.batch_shown in batches else max(batches)


def _pending(state: CampaignState) -> Table:
    return parts.table_of(adsorption.tables.pending(state.campaign, _batch(state)))


def _results(state: CampaignState) -> Table:
    def correct(edited: pd.DataFrame) -> None:
        if len(edited) > len(state.campaign.runs):
            raise InputError("New results come in through Upload results.")
        state.results = state.campaign.restored(edited, state.pending).settings.results

    table = parts.table_of(adsorption.tables.results(state.campaign))
    return table if state.replay else replace(table, on_edit=correct, grows=False)


def _finding(state: CampaignState) -> list[str]:
    campaign, waiting = state.shown, len(state.pending)
    if waiting:
        advice = f"{waiting} pending. Download them, simulate them, and upload the results in any order."
    elif campaign.reason_to_stop:
        advice = "The isotherms and what follows from them are under Use."
    else:
        advice = "Ask for a batch. Its points spread out, and none is asked twice."
    return [campaign.verdict, *campaign.disagreements[:5], advice, *adsorption.findings.start(campaign)]


def _ask(state: CampaignState) -> None:
    size = state.batch_size
    state.act(
        lambda campaign, progress: campaign.ask(size, progress=progress),
        lambda _: state.set(batch_shown=None, upload_note=""),
    )


def _remove(state: CampaignState, number: int | None) -> None:
    if number is not None:
        state.act(
            lambda campaign, _: campaign.remove(number - 1),
            lambda _: state.set(upload_note=f"Result {number} was removed."),
        )


def _batch_list(state: CampaignState) -> list[Field]:
    batches = state.campaign.batches
    if len(batches) < 2:
        return []
    options = {batch: f"Batch {batch}: {len(rows)} points" for batch, rows in batches.items()} | {
        0: "All pending points"
    }
    return [Select("Points to download", _batch(state) or 0, state.setter("batch_shown"), options)]


def _fields(state: CampaignState) -> list[Field]:
    idle, n_runs = not state.pending, len(state.campaign.runs)
    template = listing(file.name for file in state.template)
    needed = "A simulation.input or simulation.json that works, with the files that it needs."
    return [
        Heading("1. Ask"),
        Number("Points in a batch", state.batch_size, state.setter("batch_size"), 1, adsorption.MAX_BATCH, whole=True),
        Button("Ask for a batch", partial(_ask, state), primary=idle),
        Heading("2. Simulate"),
        *_batch_list(state),
        Download("Download as a table", lambda: _pending(state).file("csv"), disabled=idle),
        Upload("Give a RASPA template", partial(uploads.set_template, state), multiple=True),
        Note(f"Template: {template}." if template else needed),
        Download("Download RASPA folders", lambda: _raspa_folders(state), disabled=idle or not template),
        Heading("3. Tell"),
        Upload("Upload results", partial(uploads.add_results, state), multiple=True, primary=not idle),
        Note(
            "The table filled in, or RASPA's outputs, loose or zipped. "
            "An empty row stays pending, unless it says 'failed'."
        ),
        Heading("Put right"),
        Number(
            "Remove the result in row",
            None,
            partial(_remove, state),
            1,
            max(n_runs, 1),
            whole=True,
            optional=True,
            disabled=not n_runs,
        ),
        *([] if state.replay else [Note("Or correct a value in the table of results.")]),
        Button("Release the pending points", lambda: state.act(lambda campaign, _: campaign.release()), disabled=idle),
        Button(
            "Retry the failed runs",
            lambda: state.act(lambda campaign, _: campaign.retry_failed()),
            disabled=n_runs == state.campaign.n_points,
        ),
    ]


def _raspa_folders(state: CampaignState) -> Callable[[Progress], File]:
    campaign, batch = state.campaign, _batch(state)
    points = campaign.candidates.points[campaign.pending_rows if batch is None else campaign.batches[batch]]
    name = campaign.caption.file_name(f"{len(points)} RASPA folders" + f" of batch {batch}" * bool(batch), "zip")
    template = adsorption.RaspaTemplate.of(state.template, state.components)
    return lambda progress: File(name, template.batch(points, campaign.species))
