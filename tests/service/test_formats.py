"""Tables in, and exports out."""

import pytest

import gates
from gates.export import FORMATS, export_bytes
from gates.tables import ReadingOptions, parse_table
from gates.v1 import gates_pb2 as pb
from gates.wire.checks import Coverage
from gates.wire.tables import reading_message
from tests.service.support import refusal
from tests.tables.helpers import FORMATS_FOLDER, workbook

RULES = "rule,a,b,c,ship\nfirst,Y,-,-,Y\nsecond,Y,N,-,N\nthird,N,N,-,N\n"
PART = {"rows": {"inputs": ["00"], "outputs": ["1"]}}
BOOK = workbook(One=[["a", "y"], [0, 0], [1, 1]], Two=[["a", "y"], [0, 1], [1, 0]])


def describe(stub, **table):
    return stub.DescribeTable(pb.DescribeTableRequest(table=table))


def test_every_sample_file_is_read_as_the_library_reads_it(stub):
    paths = [path for path in FORMATS_FOLDER.iterdir() if path.suffix != ".json"]
    assert paths
    for path in paths:
        file = {"content": path.read_bytes(), "format": path.suffix[1:]}
        if path.name.startswith("refuse"):
            request = pb.DescribeTableRequest(table={"file": file})
            assert refusal(stub.DescribeTable, request)[2] == "table.file.content"
        else:
            assert describe(stub, file=file).table.sha256 == gates.read_table(path).digest


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("y = a & !b", {}),
        ("a & !b", {"inputs": ["b", "a"]}),
        ("p,q,r\n0,0,1\n1,1,0\n", {"outputs": 2}),
        ("p,q,r\n0,0,1\n1,1,0\n", {"inputs": ["r"], "outputs": ["p"]}),
        ("a,b,go\nY,Y,X\nY,N,\n", {"outputs": 1, "marks": True, "unlisted": "zero"}),
        (RULES, {"outputs": 1, "hit_policy": "collect"}),
        (BOOK, {"outputs": 1, "sheet": 2}),
    ],
    ids=range(7),
)
def test_reading_options_reach_the_reader(stub, content, options):
    options = ReadingOptions(**options)
    source = {"text": content} if isinstance(content, str) else {"file": {"content": content}}
    table = source | {"reading": reading_message(options)}
    expected = parse_table(content, None, options)
    assert describe(stub, **table).table.sha256 == expected.digest
    model = stub.Train(pb.TrainRequest(name="m", table=table)).model
    assert (model.exact, tuple(model.inputs), model.rows) == (True, expected.inputs, len(expected))


@pytest.mark.parametrize(
    ("table", "reading", "field"),
    [
        ({"text": RULES}, {"hit_policy": "luck"}, "hit_policy"),
        ({"text": RULES}, {"outputs": {}}, "outputs"),
        ({"text": RULES}, {"outputs": {"count": 1, "names": ["ship"]}}, "outputs"),
        ({"text": "xor"}, {"marks": True}, "marks"),
        ({"file": {"content": BOOK}}, {"sheet": "Three"}, "sheet"),
        (PART, {"unlisted": "zero"}, "unlisted"),
        (PART, {"require_complete": True}, "require_complete"),
    ],
)
def test_a_bad_option_is_named(stub, table, reading, field):
    request = pb.DescribeTableRequest(table=table | {"reading": reading})
    assert refusal(stub.DescribeTable, request)[2] == f"table.reading.{field}"


def test_gaps_and_idle_rules_are_listed(client, tmp_path):
    (path := tmp_path / "rules.csv").write_text(RULES)
    options = {"outputs": "ship", "hit_policy": "first", "unlisted": "zero"}
    idle = gates.read_table(path, **options).idle_rules
    assert client.describe_rules(path, **options) == Coverage(2, ("01-",), True, 1, idle)
    with pytest.raises(gates.InputError, match=r"rules\.csv: .* no rule covers 2 cases"):
        client.describe_rules(path, require_complete=True, **options)


def test_coverage_is_capped(stub):
    repeats = describe(stub, text="a,|,y\n" + "1,|,1\n" * 500).coverage
    assert (repeats.never_fire_count, len(repeats.never_fire)) == (499, 100)
    wide = describe(stub, rows={"inputs": ["0" * 1024], "outputs": ["1"]}).coverage
    assert (int(wide.uncovered_rows), wide.all_uncovered_listed) == (2**1024 - 1, False)


@pytest.mark.parametrize("format", FORMATS)
def test_every_export_format_is_served(client, tmp_path, format):
    client.train("adder:2", name="m")
    client.download_model("m", path := tmp_path / f"Adder{FORMATS[format].suffix}")
    assert path.read_bytes() == export_bytes(client.fetch_model("m"), format, "Adder")


def test_a_format_that_cannot_hold_the_model_is_refused(client, stub):
    client.train(gates.TruthTable.from_arrays([[0] * 30], [1]), name="m")
    request = pb.DownloadModelRequest(name="m", format="csv")
    assert refusal(stub.DownloadModel, request)[::2] == ("INVALID_ARGUMENT", "format")
