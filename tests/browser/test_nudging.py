from pathlib import Path

from playwright.sync_api import expect

from chemwidgets import nudging, read_table
from tests.browser import harness


def test_from_a_slider_to_the_people_to_nudge_in_a_real_trial(page, site, reference_data):
    harness.open_app(page, f"{site}/nudging")
    strength = page.get_by_label("Nudge strength", exact=True)
    strength.fill("0.75")
    strength.press("Enter")
    expect(harness.stat(page, "True average effect")).to_have_text("0.750")

    harness.upload(page, "Open data", reference_data / "nudging" / "insurance_default_cai2015.csv")
    harness.press(page, "Replace")
    harness.press(page, "Yes, by address")
    expect(harness.stat(page, "Average effect")).to_have_text("10.6 points")
    expect(harness.stat(page, "Standard error")).to_have_text("3.39 points")
    expect(page.locator(".cw-finding")).to_contain_text("The arms differ in pre_takeup_rate")
    harness.press(page, "pre_takeup_rate")
    expect(page.locator(".cw-finding")).not_to_contain_text("pre_takeup_rate")
    harness.press(page, "These predate the nudge")

    harness.open_panel(page, "Whom to nudge")
    expect(harness.stat(page, "Chosen")).to_have_text("352 of 1,410")
    assert harness.layout_faults(page) == []
    with page.expect_download() as pending:
        harness.card(page, "People, best first").get_by_role("button", name="CSV").click()
    assert read_table(pending.value.path())["rank"].tolist() == list(range(1, 1411))


def test_a_question_the_card_and_a_second_file(page, site, tmp_path):
    cases = Path(__file__).parents[1] / "cases" / "nudging"
    harness.open_app(page, f"{site}/nudging")
    people = page.get_by_label("People", exact=True)
    people.fill("5,000")
    people.press("Enter")
    expect(people).to_have_value("5000")

    harness.upload(page, "Open data", cases / "unequal_chance.csv")
    harness.press(page, "Replace")
    harness.press(page, "No, one chance for all")
    expect(page.locator(".cw-finding")).to_contain_text("The nudge raises outcome by 0.83")
    page.get_by_label("Role of site").select_option(label="block")
    expect(page.locator(".cw-finding")).to_contain_text("No clear effect")
    harness.settle(page)
    assert harness.layout_faults(page) == []

    harness.press(page, "These predate the nudge")
    harness.open_panel(page, "Whom to nudge")
    harness.upload(page, "Open data", cases / "people_to_rank.csv")
    harness.press(page, "Rank them")
    for typed in ("00011", "1004b", "12.10"):
        expect(harness.card(page, "People, best first")).to_contain_text(typed)

    budget, upward = (
        page.get_by_label("Budget (% of people)", exact=True),
        page.get_by_label("A higher outcome is better"),
    )
    harness.enter(page, "Budget (% of people)", "40")
    upward.uncheck()
    harness.enter(page, "Budget (% of people)", "60")
    harness.settle(page)
    harness.press(page, "Undo")
    expect(upward).to_be_checked()
    expect(budget).to_have_value("60")

    (corrected := tmp_path / "corrected.csv").write_text(
        (cases / "unequal_chance.csv").read_text().replace("2.89", "2.98")
    )
    harness.upload(page, "Open data", corrected)
    harness.press(page, "Replace")
    expect(page.get_by_label("Role of site")).to_have_value("block")
    harness.open_panel(page, "Whom to nudge")
    expect(harness.card(page, "People, best first")).to_contain_text("1004b")


def test_many_arms_and_then_several_studies(page, site, tmp_path):
    nudging.megastudy().to_csv(arms := tmp_path / "arms.csv", index=False)
    studies = nudging.generate_related_datasets(3, n_samples=200)
    for number, study in enumerate(studies):
        study.table.to_csv(tmp_path / f"study-{number}.csv", index=False)
    harness.open_app(page, f"{site}/nudging")
    harness.upload(page, "Open data", arms)
    harness.press(page, "These predate the nudge")
    expect(harness.card(page, "Each person's best arm")).to_contain_text("text 3")
    expect(page.locator(".cw-finding").first).to_contain_text("Of 12 arms against none")
    assert harness.layout_faults(page) == []

    harness.open_panel(page, "Pool studies")
    harness.upload(page, "Add studies", *sorted(tmp_path.glob("study-*.csv")))
    expect(harness.stat(page, "People")).to_have_text("600")
    harness.settle(page)
    assert harness.layout_faults(page) == []
