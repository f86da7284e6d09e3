import pytest

from chemwidgets import InputError, doe


@pytest.fixture(scope="module")
def model():
    return doe.fit(doe.example(), "yield", terms="saturated")


def test_every_result_draws_each_of_its_figures_with_no_arguments(model):
    for result in (model, doe.optimize(model), doe.autotune(model), doe.design(doe.EXAMPLE_FACTORS, n_runs=17)):
        figures = [getattr(result.plot, name)() for name in dir(result.plot)]
        assert all(figure.caption.data for figure in figures)
        assert len({figure.file_name("png") for figure in figures}) == len(figures)


def test_a_factor_that_is_set_is_held_and_not_spread_over_panels(model):
    figure = model.plot.contour(settings={"catalyst": 3.5})
    assert (len(figure), figure.caption.held) == (1, ("catalyst = 3.5 mol %",))
    assert model.plot.contour(y="time")[0].title == "catalyst = 2 mol %"


def test_a_figure_that_cannot_be_drawn_says_why(model):
    with pytest.raises(InputError, match="Did you mean 'temp'"):
        model.plot.contour("tmp")
    with pytest.raises(InputError, match="no interaction"):
        model.with_terms("linear").plot.interactions()
    with pytest.raises(InputError, match="two numeric factors"):
        doe.fit(doe.example(), "yield", ["time"]).plot.contour()


def test_an_unused_term_of_many_levels_takes_one_row():
    runs = doe.example_screen().sample(60, random_state=0)
    model = doe.fit(runs, "yield", factors=["ligand", "base", "solvent"], terms="linear")
    effects = doe.term_effects(model)
    assert len(model.plot.coefficients(unused=True).y.categories) == effects["in_model"].sum() + 3
