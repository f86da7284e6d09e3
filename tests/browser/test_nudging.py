from pathlib import Path

from playwright.sync_api import expect

from chemwidgets import read_table
from tests.browser import harness


def test_from_a_slider_to_the_people_to_nudge_in_a_real_trial(page, reference_data):
    with harness.serving("nudging") as server:
        harness.open_app(page, server.url)
        strength = page.get_by_label("Nudge strength", exact=True)
        strength.fill("0.75")
        strength.press("Enter")
        expect(harness.stat(page, "True average effect")).to_have_text("0.750")

        harness.upload(page, "Open data", reference_data / "nudging" / "insurance_default_cai2015.csv")
        harness.press(page, "Replace")
        harness.press(page, "Yes, by address")
        expect(harness.stat(page, "Average effect")).to_have_text("0.106")
        expect(harness.stat(page, "Standard error")).to_have_text("0.0337")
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


def test_a_question_the_card_and_a_second_file(page):
    cases = Path(__file__).parents[1] / "cases" / "nudging"
    with harness.serving("nudging") as server:
        harness.open_app(page, server.url)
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
        harness.upload(page, "Rank other people", cases / "people_to_rank.csv")
        for typed in ("00011", "1004b", "12.10"):
            expect(harness.card(page, "People, best first")).to_contain_text(typed)
