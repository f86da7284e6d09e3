"""A chemist with a shelf of ligands and no code."""

from playwright.sync_api import expect

from chemwidgets import doe, read_table
from chemwidgets.common.tables import to_xlsx
from tests.browser import harness


def test_candidates_run_sheet_results_veto_and_map(page, tmp_path):
    shelf, filled = tmp_path / "shelf.csv", tmp_path / "filled.xlsx"
    doe.example_screen().iloc[:, :5].to_csv(shelf, sep=";", index=False)
    finding = page.locator(".cw-finding")
    with harness.serving("doe") as server:
        harness.open_app(page, server.url)
        harness.open_panel(page, "Suggest")
        harness.upload(page, "Upload candidates", shelf)
        expect(finding).to_contain_text("no results yet")

        sheet = read_table(harness.download(page, "Run sheet (xlsx)"))
        filled.write_bytes(to_xlsx(sheet.assign(**{"yield (%)": [12, "failed", 48.5, 3, 30]})))
        harness.upload(page, "Upload results", filled)
        expect(finding).to_contain_text("the best of 5 results is 48.5%")
        harness.settle(page)

        harness.card(page, "Next runs").locator("tbody tr").first.click()
        expect(harness.card(page, "Vetoed runs").locator("tbody tr")).to_have_count(1)
        harness.settle(page)
        assert not harness.layout_faults(page)

        harness.open_panel(page, "Search map")
        page.get_by_label("Up", exact=True).select_option("ligand")
        expect(page.locator(".cw-pictures img")).to_have_count(12)
        harness.settle(page)
        assert not harness.layout_faults(page)
