"""Features beside the usual loops over RDKit, and the lab in Chromium on 10,000 real molecules."""

import re
import time

import numpy as np
from rdkit import Chem

from benchmarks.browser_timing import quiet, slide_ms, type_ms
from benchmarks.measuring import Result, median_ms
from chemwidgets import molecules, read_table
from chemwidgets.molecules.chemistry.graphs import graphs_of
from chemwidgets.molecules.chemistry.huckel import textbook_levels
from tests.browser import harness
from tests.reference_data import reference_folder

CEP = reference_folder() / "molecules" / "cep_gap_10k.csv.gz"


def plain_huckel(molecule):
    """One matrix at a time, built atom by atom."""
    atoms = {atom.GetIdx(): atom for atom in molecule.GetAtoms() if atom.GetTotalDegree() < 4}
    place = {index: position for position, index in enumerate(atoms)}
    matrix = np.diag([0.0 if atom.GetAtomicNum() == 6 else -1.0 for atom in atoms.values()])
    for bond in molecule.GetBonds():
        first, second = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        if first in place and second in place:
            matrix[place[first], place[second]] = matrix[place[second], place[first]] = -1
    return np.linalg.eigvalsh(matrix)


def run():
    parsed = [Chem.MolFromSmiles(text) for text in read_table(CEP)["Smile"].iloc[:2500]]
    ours = median_ms(lambda: textbook_levels(graphs_of(parsed)), 3)
    loop = median_ms(lambda: [plain_huckel(molecule) for molecule in parsed], 3)
    yield Result("Hückel levels of 2,500 molecules", ours, loop, "a loop over atoms", ratio_at_least=2)

    typed = molecules.example(11, seed=7)["smiles"].tolist()
    with harness.open_browser() as browser, quiet(harness.serving("molecules")) as server:
        page = harness.open_app(harness.new_page(browser), server.url)
        start = time.perf_counter()
        harness.upload(page, "Open data", CEP)
        page.get_by_text("Quick model's RMSE").wait_for(timeout=300_000)
        yield Result("Upload of 10,002 molecules to a quick model", time.perf_counter() - start, unit="s", at_most=3)
        page.get_by_text(re.compile("fitted to [78],... molecules")).wait_for(timeout=300_000)
        yield Result("Upload to the default model's score", time.perf_counter() - start, unit="s")
        harness.open_panel(page, "Molecule")
        page.get_by_text("Predicted Gap:").wait_for(timeout=300_000)
        answer = type_ms(page.get_by_label("SMILES"), typed)
        yield Result("Typed SMILES to repaint, default model, 10,002 molecules", answer, at_most=100)

        harness.open_panel(page, "Model")
        page.get_by_label("Model", exact=True).select_option("Ridge")
        page.get_by_label("Penalty slider").wait_for()
        harness.settle(page)
        yield Result("Penalty slider to repaint, 10,002 molecules", slide_ms(page, "Penalty"), at_most=100)
