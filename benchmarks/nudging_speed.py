"""The simulator and the estimates from Python, and the explorer's sliders in Chromium."""

from benchmarks.browser_timing import quiet, slide_ms, wait_for_warm_kernel
from benchmarks.measuring import Result, median_ms
from chemwidgets import nudging
from tests.browser import harness


def tables(n, **parameters):
    return [dataset.table for dataset in nudging.generate_datasets(n, **parameters)]


def python_results():
    handbook = median_ms(lambda: tables(10, avg_correlation=0.1, n_samples=1000))
    yield Result("The handbook's example: ten datasets", handbook, at_most=40)
    widest = {"n_features_uncorrelated": 9, "n_features_correlated": 9, "linear": False, "n_rescale": 3}
    for kind, parameters in (("default", {}), ("18 bent features", widest)):
        million = median_ms(lambda parameters=parameters: tables(1, n_samples=10**6, **parameters), 3)
        yield Result(f"A million rows, {kind}", million, at_most=1000)
    truth = median_ms(lambda: nudging.generate_datasets(1, n_samples=5000, **widest)[0].truth, 3)
    yield Result("The true conditional effect of 5,000 rows, 18 bent features", truth)
    for rows in (1000, 100_000):
        table = tables(1, n_samples=rows)[0]
        yield Result(f"Average effect, {rows:,} rows", median_ms(lambda table=table: nudging.average_effect(table), 3))
        yield Result(f"Default learner, {rows:,} rows", median_ms(lambda table=table: nudging.estimate(table), 1))


def browser_results():
    with harness.open_browser() as browser, quiet(harness.serving("nudging")) as server:
        page = harness.open_app(harness.new_page(browser), server.url)
        people = page.get_by_label("People", exact=True)
        people.fill("5000")
        people.press("Enter")
        wait_for_warm_kernel()
        for label in ("Nudge strength", "Noise fraction", "Average correlation"):
            yield Result(f"{label} slider to repaint, n = 5,000", slide_ms(page, label), at_most=70)
        harness.open_panel(page, "Whom to nudge")
        yield Result("Budget slider to repaint, n = 5,000", slide_ms(page, "Budget (% of people)"), at_most=70)


def run():
    yield from python_results()
    yield from browser_results()
