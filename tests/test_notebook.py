from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[1] / "examples" / "xor.ipynb"


def test_the_notebook_is_committed_without_outputs():
    assert not any(cell.get("outputs") for cell in nbformat.read(NOTEBOOK, 4).cells)


@pytest.mark.full
def test_the_notebook_shows_what_its_text_says(tmp_path):
    notebook = nbformat.read(NOTEBOOK, 4)
    NotebookClient(notebook, timeout=240).execute(cwd=tmp_path)
    shown = [cell.outputs[-1] for cell in notebook.cells if cell.cell_type == "code"]
    table, learned, perceptron, network, arrays, stuck, remedies, adder, parity = shown

    assert "<table" in table.data["text/html"]
    assert learned.data["text/plain"].endswith(": exact>")
    assert "no non-linearity" in perceptron.data["text/html"]
    assert "Exact: right on all 4 rows" in network.data["text/html"]
    assert "hidden activations" in arrays.text
    assert "every unit of hidden layer 1 is off" in stuck.data["text/html"]
    assert "<svg" in remedies.data["text/html"]
    assert adder.data["text/plain"].endswith(": exact>")
    assert parity.text.startswith("numpy and dl4j agree at each of 200 steps")
