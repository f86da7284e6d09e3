"""Each practical runs to its end, solved or not, and its checks tell the two apart."""

import nbformat
import pytest
from nbclient import NotebookClient

from chemwidgets.cli.bundled import PRACTICALS, practical


@pytest.mark.parametrize("solved", [False, True], ids=["unsolved", "solved"])
@pytest.mark.parametrize("path", sorted(PRACTICALS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_practical_runs(path, solved, tmp_path):
    notebook = nbformat.v4.to_notebook_json(practical(path, solved=solved))
    NotebookClient(notebook, timeout=300, store_widget_state=False).execute(cwd=str(tmp_path))
    feedback = [
        "".join(output.get("data", {}).get("text/plain", "") for output in cell.outputs)
        for cell in notebook.cells
        if cell.cell_type == "code" and {"exercise", "solution"} & set(cell.metadata.get("tags", ()))
    ]
    assert len(feedback) >= 5
    assert all(text.startswith("Correct." if solved else "No answer yet.") for text in feedback), feedback
