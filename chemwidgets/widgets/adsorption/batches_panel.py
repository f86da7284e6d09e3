"""Points out to a person or a cluster, and their results back."""

from functools import partial
from typing import Any

from ipywidgets import Widget

from chemwidgets import adsorption
from chemwidgets.adsorption import Campaign
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.tables import notes_of
from chemwidgets.widgets.adsorption import parts
from chemwidgets.widgets.adsorption.opening import read_uploads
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
        TableView(lambda: None if state.results is None else parts.table_of(adsorption.tables.results(state.campaign))),
    )


def _pending(state: CampaignState) -> Table:
    return parts.table_of(adsorption.tables.pending(state.campaign))


def _finding(state: CampaignState) -> list[str]:
    waiting = len(state.pending)
    advice = (
        f"{waiting} pending. Download them, simulate them, and upload the results in any order."
        if waiting
        else "Ask for a batch. Its points spread out, and none is asked twice."
    )
    return [parts.standing(state)[0], advice]


def _fields(state: CampaignState) -> list[Field]:
    idle, size = not state.pending, state.batch_size
    failed = len(state.campaign.results) - state.campaign.n_points
    template = listing(file.name for file in state.template)
    return [
        Heading("1. Ask"),
        Number("Points in a batch", size, state.setter("batch_size"), 1, adsorption.MAX_BATCH, whole=True),
        Button("Ask for a batch", lambda: state.act(lambda campaign, _: campaign.ask(size)), primary=idle),
        Heading("2. Simulate"),
        Download("Download as a table", lambda: _pending(state).file("csv"), disabled=idle),
        Upload("Give a RASPA template", partial(_set_template, state), multiple=True),
        Note(f"Template: {template}." if template else "A simulation.input that works, with any .def and .cif files."),
        Download("Download RASPA folders", lambda: _raspa_folders(state), disabled=idle or not template),
        Heading("3. Tell"),
        Upload("Upload results", partial(_upload_results, state), multiple=True, primary=not idle),
        Note("The table filled in, or RASPA's .data outputs, loose or zipped. An empty row counts as a failed run."),
        Button("Release the pending points", lambda: state.act(lambda campaign, _: campaign.release()), disabled=idle),
        Button(
            "Retry the failed runs", lambda: state.act(lambda campaign, _: campaign.retry_failed()), disabled=not failed
        ),
    ]


def _set_template(state: CampaignState, files: list[File]) -> None:
    adsorption.RaspaTemplate.of(files).files(adsorption.Point.of(state.campaign.candidates.points[0]), state.species)
    state.template = tuple(files)


def _raspa_folders(state: CampaignState) -> File:
    campaign = state.campaign
    points = campaign.candidates.points[campaign.pending_rows]
    name = campaign.caption.file_name(f"{len(points)} RASPA folders", "zip")
    return File(name, adsorption.RaspaTemplate.of(state.template).batch(points, state.species))


def _upload_results(state: CampaignState, files: list[File]) -> None:
    before, outputs = state.campaign, [file for file in files if adsorption.is_raspa_output(file)]
    n_rows, notes = 0, tuple[str, ...]()

    def tell(campaign: Campaign, progress: Progress, **answers: Any) -> None:
        nonlocal n_rows, notes
        uploads = read_uploads([file for file in files if file not in outputs], answers)
        tables = [table for _, table in uploads]
        for upload, table in uploads:
            with upload.asking() as choices:
                campaign.tell(table, skip_known=True, **choices)
        if outputs:
            tables.append(adsorption.read_raspa(outputs, campaign.species))
            campaign.tell(tables[-1], skip_known=True)
        if len(campaign.results) == len(before.results):
            raise InputError("Those files hold no result that the campaign does not have already.")
        n_rows, notes = sum(map(len, tables)), notes_of(tables[-1]) if outputs else ()

    def report(campaign: Campaign) -> None:
        added, rows = campaign.n_points - before.n_points, len(campaign.results) - len(before.results)
        counts = {"Results added": added, "Failed runs": rows - added, "Rows known or left out": n_rows - rows}
        state.upload_note = " ".join([*(f"{what}: {count}." for what, count in counts.items() if count), *notes])

    state.act(tell, report)
