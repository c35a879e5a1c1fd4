"""Real files against answers that were worked out elsewhere."""

import csv
import json
import tracemalloc

import pytest

import gates
from tests.tables.helpers import FORMATS_FOLDER, columns

EXPECTED = json.loads((FORMATS_FOLDER / "expected.json").read_text())


def test_every_sample_has_an_answer():
    assert {path.name for path in FORMATS_FOLDER.iterdir()} == {*EXPECTED, "expected.json"}


@pytest.mark.parametrize("name", [name for name in EXPECTED if "columns" in EXPECTED[name]])
def test_sample_reads_as_expected(name):
    table, expected = gates.read_table(FORMATS_FOLDER / name), EXPECTED[name]
    assert len(table.inputs) == expected["input_count"]
    assert columns(table) == expected["columns"]
    if "inputs" in expected:
        assert list(table.inputs) == expected["inputs"]
        assert list(table.outputs) == expected["outputs"]
    if not name.endswith(".truth"):
        assert gates.tables.parse_table((FORMATS_FOLDER / name).read_bytes()) == table


@pytest.mark.parametrize("name", [name for name in EXPECTED if "refused" in EXPECTED[name]])
def test_sample_is_refused_with_its_cause(name):
    with pytest.raises(gates.InputError) as caught:
        gates.read_table(FORMATS_FOLDER / name)
    path, _, message = str(caught.value).partition(f"{name}: ")
    assert path
    assert all(part in message for part in EXPECTED[name]["refused"])


@pytest.mark.parametrize(("folder", "count"), [("espresso", 55), ("iwls2022", 50)])
def test_corpus_counts(corpus, folder, count):
    with (corpus / folder / "expected.tsv").open() as file:
        answers = list(csv.DictReader(file, delimiter="\t"))
    assert len(answers) == count
    for answer in answers:
        table = gates.read_table(corpus / folder / answer["file"])
        found = {
            "inputs": str(len(table.inputs)),
            "outputs": str(len(table.outputs)),
            "ones_per_output": ",".join(map(str, table.ones)),
            "dont_cares_per_output": ",".join(map(str, table.dont_cares)),
            "file": answer["file"],
        }
        assert answer.items() <= found.items()


@pytest.mark.parametrize(("name", "inputs"), [("table5", 17), ("mark1", 20)])
def test_wide_corpus_tables_read(corpus, name, inputs):
    assert len(gates.read_table(corpus / "espresso-wide" / f"{name}.pla")) == 2**inputs


@pytest.mark.parametrize("name", ["cordic", "cps", "o64"])
def test_tables_past_the_row_limit_are_refused_before_allocating(corpus, name):
    data = (corpus / "espresso-wide" / f"{name}.pla").read_bytes()
    tracemalloc.start()
    try:
        with pytest.raises(gates.LimitError, match=r"too many rows.*1,048,576"):
            gates.tables.parse_table(data)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()
