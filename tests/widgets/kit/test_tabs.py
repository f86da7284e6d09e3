from chemwidgets.common.errors import InputError
from chemwidgets.widgets import kit
from tests.widgets import driving


class Recipe(kit.State):
    kind: str = "mixture"

    @kit.derived
    def is_mixture(self):
        if self.kind == "unknown":
            raise InputError("Which kind is it?")
        return self.kind == "mixture"


def panel(title, stage, applies=None):
    return kit.Panel(title, lambda state: kit.Text(lambda: title), stage=stage, applies=applies)


class Staged(kit.App):
    tool, title, hint = "staged", "Staged", "Try it."
    panels = (
        panel("Plan", "Plan"),
        panel("Effects", "Model"),
        panel("Residuals", "Model"),
        panel("Blends", "Model", lambda state: state.is_mixture),
        panel("Ternary", "Explore", lambda state: state.is_mixture),
    )

    def __init__(self):
        super().__init__(Recipe())

    def analysis_code(self):
        return ""


def options(app, label):
    return list(driving.find_field(app, label)[1].options)


def test_a_stage_shows_its_tabs_and_remembers_the_last():
    app = Staged()
    assert options(app, "Stage") == ["Plan", "Model", "Explore", "Python"]
    driving.use(app, "Stage", "Model")
    assert (app.panel, options(app, "Panel")) == ("Effects", ["Effects", "Residuals", "Blends"])
    driving.use(app, "Panel", "Residuals")
    driving.use(app, "Stage", "Python")
    driving.use(app, "Stage", "Model")
    assert app.panel == "Residuals"


def test_a_tab_that_stops_applying_gives_way_to_its_stage_or_to_the_first():
    for title, successor in (("Blends", "Effects"), ("Ternary", "Plan")):
        app = Staged()
        app.panel = title
        app.state.kind = "factorial"
        assert app.panel == successor
        assert options(app, "Stage") == ["Plan", "Model", "Python"]


def test_tabs_stay_as_they_are_while_it_is_not_known_what_applies():
    app = Staged()
    for kind in ("mixture", "factorial"):
        app.state.kind = kind
        titles = app.panel_titles
        app.state.kind = "unknown"
        assert (app.panel_titles, app.error) == (titles, None)


def test_saved_work_reopens_on_a_tab_that_applies_only_to_it(tmp_path):
    first, second = Staged(), Staged()
    first.panel = "Ternary"
    first.save_work(tmp_path / "work.json")
    second.state.kind = "factorial"
    second.open_work(tmp_path / "work.json")
    assert second.panel == "Ternary"
