"""Signing in, submitting, and the leaderboards."""

from functools import partial

import pandas as pd
from ipywidgets import Widget

from chemwidgets.common.errors import InputError
from chemwidgets.common.tables import label
from chemwidgets.molecules import BASELINES
from chemwidgets.molecules.competition import PRIVATE, PUBLIC, SCORE_DIGITS
from chemwidgets.widgets.kit import (
    Button,
    Controls,
    Download,
    Field,
    Finding,
    Heading,
    Note,
    Pending,
    Select,
    Stats,
    Table,
    TableView,
    TextBox,
    Upload,
    sidebar,
    stack,
    table_file,
)
from chemwidgets.widgets.molecules.competition_desk import Desk

_LARGEST_SUBMISSION = 20 * 2**20


def build(desk: Desk) -> Widget:
    forms = (_team_fields, _model_fields, _submission_fields, _data_fields)
    return sidebar(
        stack(*(Controls(partial(fields, desk)) for fields in forms)),
        Finding(lambda: _finding(desk)),
        Stats(lambda: _figures(desk)),
        TableView(lambda: _ranking(desk, "Final ranking", desk.standing.final_ranking)),
        TableView(lambda: _ranking(desk, "Public leaderboard", desk.standing.leaderboard)),
        TableView(lambda: _submissions(desk)),
    )


def _team_fields(desk: Desk) -> list[Field]:
    if team := desk.standing.team:
        return [Note(f"Signed in as {team.name}"), Button("Sign out", desk.sign_out)]
    name, dots = desk.typed
    return [
        TextBox("Team", name, desk.type_name),
        TextBox("Passcode", dots, desk.type_passcode, secret=True),
        Button("Sign in", desk.sign_in, primary=True),
    ]


def _model_fields(desk: Desk) -> list[Field] | None:
    """A view of its own, so that a file can be submitted while the model is being fitted."""
    if not desk.standing.left_today:
        return None
    button = partial(Button, "Submit the model on screen", desk.submit_model, primary=True)
    back = Button("Back to the competition's table", desk.go_back)
    try:
        if reason := desk.off_task(desk.state.data):
            return [button(disabled=True), Note(reason), back]
        model = desk.state.model
    except InputError as error:
        return [button(disabled=True), Note(error.plain), back]
    except Pending:
        return [button(disabled=True), Note("Fitting it to every training molecule.")]
    return [
        button(disabled=desk.state.activity.running),
        Note(f"{model.recipe.title}, fitted to {model.n_molecules:,} molecules. Change it in Model."),
    ]


def _submission_fields(desk: Desk) -> list[Field] | None:
    standing = desk.standing
    if standing.submissions is None or standing.is_closed:
        return None
    spent = not standing.left_today
    fields: list[Field] = [Upload("Submit a file", desk.submit_file, max_bytes=_LARGEST_SUBMISSION, disabled=spent)]
    if numbers := standing.submissions.index.tolist():
        options = {0: "Best public score"} | {number: f"Submission {number}" for number in numbers}
        fields.append(Select("Final entry", standing.chosen or 0, lambda number: desk.choose(number or None), options))
    return fields


def _data_fields(desk: Desk) -> list[Field]:
    name = desk.caption.file_name
    return [
        Heading("To work elsewhere"),
        Download("Download training file", lambda: table_file(name("train", "csv"), desk.training)),
        Download("Download test file", lambda: table_file(name("test", "csv"), desk.test)),
        Note("A submission is a table with the columns Id and Prediction, and a row for each Id of the test file."),
    ]


def _finding(desk: Desk) -> list[str]:
    standing, rules = desk.standing, desk.standing.rules
    if standing.is_closed:
        return [f"{standing.timing} The final ranking scores each team's entry on the private test molecules."]
    task = (
        f"Learn {label(rules.target, rules.unit)} from {len(desk.training):,} molecules, and predict it for "
        f"{len(desk.test):,} more. The leaderboard scores some of those; the rest decide the final ranking."
    )
    allowance = f"A team may submit {rules.per_day} a day, counted from 00:00 UTC."
    simulated = " The data are simulated." * rules.simulated
    return [*filter(None, [desk.receipt]), task + simulated, f"{standing.timing} {allowance}"]


def _figures(desk: Desk) -> dict[str, str] | None:
    standing = desk.standing
    if standing.team is None:
        return None
    if standing.final_ranking is None:
        table, score, figures = standing.leaderboard, PUBLIC, {"Submissions left today": str(standing.left_today)}
    else:
        table, score, figures = standing.final_ranking, PRIVATE, {}
    for rank, value in table.loc[table["Team"] == standing.team.name, score].dropna().items():
        figures[score] = f"{value:g} {standing.rules.unit}".strip()
        figures["Rank"] = f"{rank} of {len(table.index.dropna())}"
    return figures or None


def _ranking(desk: Desk, title: str, table: pd.DataFrame | None) -> Table | None:
    if table is None:
        return None
    baselines = [row for row, name in enumerate(table["Team"]) if name in BASELINES.values()]
    return Table(title, table, muted=baselines, digits=SCORE_DIGITS, caption=desk.caption)


def _submissions(desk: Desk) -> Table | None:
    table = desk.standing.submissions
    if table is None or table.empty:
        return None
    return Table("Your submissions", table, digits=SCORE_DIGITS, caption=desk.caption)
