import json
from functools import partial
from unittest import mock

import ipywidgets
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chemwidgets import InputError, NeedsChoice
from chemwidgets.common.files import File
from chemwidgets.common.plotting.scales import choose_ticks
from chemwidgets.common.progress import silent
from chemwidgets.common.reading import Vocabulary, read_columns
from chemwidgets.common.saved_work import dump_in_steps
from chemwidgets.common.tables import annotate, to_xlsx
from chemwidgets.widgets import kit
from chemwidgets.widgets.kit import Axis, Plot
from chemwidgets.widgets.kit.charts.scene import Scene
from tests.widgets import driving, live
from tests.widgets.driving import upload, use, words
from tests.widgets.kit.sample_app import SampleApp


@pytest.fixture
def app():
    return SampleApp()


@pytest.fixture(scope="module")
def shared_app():
    app = SampleApp()
    app.panel = "Forms"
    return app


def test_a_hidden_panel_computes_nothing(app):
    app.state.seconds = 600  # would hang if the panel that sleeps were drawn
    assert "Map" in driving.plots(app)


def test_redrawing_makes_no_widgets(app, monkeypatch):
    made = []
    monkeypatch.setattr(ipywidgets.Widget, "_widget_construction_callback", made.append)
    for step in range(5):
        app.state.drag(0, step / 2, 1)
    assert driving.plots(app)["Drag"].layers[0].x[0] == 2
    assert not made


def test_unsaved_work_is_replaced_only_after_asking(app):
    driving.upload(app, "Open data", File("a.csv", b"a,b\n1,2"))
    driving.upload(app, "Open data", File("b.csv", b"c,d\n1,2"))
    assert app.state.table.columns[0] == "a"
    driving.use(app, "Cancel")
    assert app.state.table.columns[0] == "a"
    driving.download(app, "Save work")
    driving.upload(app, "Open data", File("b.csv", b"c,d\n1,2"))
    assert app.state.table.columns[0] == "c"


def test_the_user_is_asked_for_the_sheet_and_then_the_decimal_mark(app):
    sheets = {"One": pd.DataFrame({"x": [1]}), "Two": pd.DataFrame({"y": ["1,500"]})}
    driving.upload(app, "Open data", File("two.xlsx", to_xlsx(sheets)))
    driving.use(app, "Two")
    driving.use(app, "Decimal comma")
    assert app.state.table.to_dict("list") == {"y": [1.5]}


def test_saved_work_keeps_every_kind_of_value(app, tmp_path):
    table = pd.DataFrame({"f": [0.1, np.nan, np.inf], "i": [1, 2, 2**60], "t": ["1", None, "é"]})
    table = annotate(table.assign(c=pd.Categorical(["b", "a", None], ["b", "a"])), units={"f": "K"}, notes=["Noted."])
    app.state.set(table=table, handles=[[np.nan, 1 / 3], [1, 2]], file=File("x", b"\xff\x00"), choice="a")
    app.save_work(tmp_path / "work.json")
    json.loads((tmp_path / "work.json").read_bytes(), parse_constant=pytest.fail)
    other = SampleApp()
    other.open_work(tmp_path / "work.json")
    pd.testing.assert_frame_equal(other.state.table, table)
    assert other.state.table.attrs.items() >= table.attrs.items()
    np.testing.assert_array_equal(other.state.handles, app.state.handles)
    assert (other.state.file, other.state.choice) == (app.state.file, "a")


def work(**changes):
    return json.dumps({"format": "chemwidgets", "version": 1, "tool": "sample", "settings": {}} | changes).encode()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (work(version=2), "newer chemwidgets"),
        (work(tool="tga"), "belongs to the 'tga' tool"),
        (work()[:-5], "damaged"),
        (work(settings={"choice": "a", "seconds": "long"}), "Bad value for seconds"),
        (work(settings={"activity": 1}), "no setting 'activity'"),
    ],
)
def test_refused_work_changes_nothing(shared_app, content, cause):
    shared_app.state.clicked = (4,)
    with pytest.raises(InputError, match=cause):
        shared_app.open_work(content)
    assert (shared_app.state.clicked, shared_app.state.choice) == ((4,), "b")


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "float", "int", "x", 0.5]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["columns", "units", "notes", "name", "kind", "values", "base64"]), inner)
    ),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from(["table", "handles", "file", "clicked", "choice"]), JSON, max_size=2))
def test_any_saved_work_opens_or_gives_an_input_error(shared_app, settings):
    before = driving.download(shared_app, "Save work").content
    try:
        shared_app.open_work(work(settings=settings))
    except InputError:
        assert driving.download(shared_app, "Save work").content == before


@pytest.mark.parametrize(
    ("label", "value"), [("Seconds", -1), ("Seconds", "one"), ("Seconds", None), ("Choice", "z"), ("Small", "/etc")]
)
def test_values_from_the_browser_are_checked(shared_app, label, value):
    before = shared_app.state.snapshot()
    driving.use(shared_app, label, value, fails=True)
    assert isinstance(shared_app.error, InputError)
    assert all(value is before[name] for name, value in shared_app.state.snapshot().items())


def test_thinning_keeps_a_spike_and_an_outlier():
    x, y = np.random.default_rng(0).normal(size=(2, 100_000))
    y[54_321] = 50
    for layer in Scene(Plot("", "", "").line(np.sort(x), y).points(x, y), None).layers:
        assert np.isfinite(layer.y).sum() <= 2500
        assert np.nanmax(layer.y) == 50


@given(st.lists(st.floats(-1e30, 1e30) | st.just(np.nan), max_size=4), st.booleans())
def test_any_data_gets_limits_and_a_few_distinct_ticks(values, log):
    axis = Axis(log=log)
    low, high = Scene(Plot("", axis, "").points(values, values), None).limits[0]
    labels = list(choose_ticks(axis, (low, high)).values())
    assert low < high
    assert 1 <= len(labels) == len(set(labels)) <= 10


@pytest.mark.parametrize("seed", range(5))
def test_lines_that_are_straightened_and_merged_look_the_same(seed):
    rng, plot = np.random.default_rng(seed), Plot("", "x", "y")
    curves = []
    for size in (900, 1500):
        x = np.linspace(0, 1, size)
        y = np.sin(rng.uniform(1, 9) * x) + (rng.random(size) < 0.003)
        y[size // 2] = np.nan
        curves.append((x, y))
        plot.line(x, y)
    (layer,) = Scene(plot, None).layers
    assert layer.x.shape[1] < 500
    for (x, y), drawn_x, drawn_y in zip(curves, layer.x, layer.y, strict=True):
        assert np.interp(x, drawn_x, drawn_y) == pytest.approx(y, abs=0.01, nan_ok=True)


def test_lines_of_one_point_each_are_not_joined():
    chart = kit.Chart(lambda: None)
    chart.draw(Plot("", "", "").line([1], [2]).line([3], [4]))
    assert chart.figure.marks[0].x.tolist() == [[1, 1], [3, 3]]


def test_no_line_ends_in_a_gap():
    plot = Plot("", "x", "y").error_bars([1, 2], [0, 0], [1, 1]).line([1, 2], [np.nan] * 2).rule(x=1)
    plot.map([0, 1, 2], [0, 1, 2], [[0, 1, 2], [1, 5, 1], [2, 1, 0]], "z")
    lines = [layer for layer in Scene(plot, None).layers if layer.kind == "line"]
    assert len(lines) >= 3
    assert all(np.isfinite([line.x[..., -1], line.y[..., -1]]).all() for line in lines)


def test_bars_stand_at_names_and_a_table_needs_no_title():
    plot = Plot("", "", "y").bars(["a", "b"], [1, 2]).error_bars(["b", "c"], [0, 0], [1, 1])
    assert plot.x.categories == ["a", "b", "c"]
    assert (plot.layers[0].x.mean(axis=1).tolist(), plot.layers[1].x[::3].tolist()) == ([0, 1], [1, 2])
    assert kit.Table(pd.DataFrame({"a": [1]})).file("csv")(silent).content.split()[-1] == b"1"


def test_long_columns_are_saved_in_steps_as_they_would_be_at_once(app):
    rng, size = np.random.default_rng(0), 45_000
    table = pd.DataFrame({"f": rng.choice([0.1, np.nan, np.inf], size), "t": rng.choice(["é", '"', None], size)})
    table = table.assign(i=range(size), c=pd.Categorical(rng.choice(["a", "b"], size)))
    for name, value in (("table", table), ("handles", rng.choice([1 / 3, np.nan], (size, 2)))):
        dump, steps = partial(app.state.declared[name].dump, value), []
        assert dump_in_steps(dump, lambda *step, steps=steps: steps.append(step)) == dump()
        assert len(steps) >= 5


def test_a_refusal_that_a_drag_would_hide_stays_as_a_remark(app):
    async def scenario(visit):
        app.panel = "Queues"
        visit.use("Open data", File("empty.csv", b""))
        await visit.rest()
        [budget] = visit.fields(kit.Slider)
        visit.use(budget, 50)
        return visit.messages()

    with mock.patch("chemwidgets.widgets.kit.activity._SECONDS_TO_NOTICE", 600):
        [message] = live.play(app, scenario)
    assert (app.error, "empty.csv" in message) == (None, True)


def test_a_waiting_download_is_not_given_the_next_work(app):
    async def scenario(visit):
        app.state.gate.clear()
        saved = driving.download(app, "Save work").content
        app.state.activity.when_ready(lambda: visit.files.append(app.state.fitted))
        app.open_work(saved)
        app.state.gate.set()
        await visit.rest()
        return visit.files, visit.messages()

    assert live.play(app, scenario) == ([], ["A download or edit of the earlier work was dropped."])


class AskingState(kit.State):
    mass: float | None = None
    roles: dict[str, str] = {}  # noqa: RUF012

    def weighed(self):
        if self.mass is None:
            raise NeedsChoice("How heavy was it?", "mass", unit="mg")
        return f"{self.mass:g} mg"

    def reading(self):
        table = pd.DataFrame({f"c{number}": [1] for number in range(50)})
        return read_columns(table, Vocabulary(("factor",), []), self.roles)


class AskingApp(kit.App):
    tool, title, hint = "asking", "Asking", ""
    panels = (
        kit.Panel("Mass", lambda state: kit.Finding(state.weighed)),
        kit.Panel(
            "Card", lambda state: kit.reading_card(state.reading, lambda *pair: state.set(roles=dict([pair])), print)
        ),
    )


def test_a_view_can_ask_for_a_number_in_any_unit():
    app = AskingApp(AskingState())
    use(app, "Answer (mg)", "2 h", fails=True)
    use(app, "Dismiss", fails=True)
    use(app, "Answer (mg)", "0.012 g")
    assert "12 mg" in words(app)


def test_every_column_of_a_wide_table_can_be_reached_on_the_card():
    app = AskingApp(AskingState(), panel="Card")
    use(app, "Columns shown", "41 to 50")
    use(app, "Role of c45", "factor")
    assert app.state.reading().columns("factor") == ["c45"]


@pytest.mark.filterwarnings("ignore::chemwidgets.common.errors.InputWarning")
def test_what_the_reader_says_reaches_the_screen(app):
    upload(app, "Open data", File("runs.csv", b"x,y\n1,2\n2,lost\n3,4"))
    assert "'lost' in row 3" in "".join(app.state.activity.remarks)
    use(app, "Noted")
    assert not app.state.activity.remarks


def test_a_count_is_read_with_its_thousands():
    received = []
    kit.Slider("People", 100, received.append, 1, 100_000, whole=True).receive("5,000")
    assert received == [5000]
