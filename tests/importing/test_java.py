import base64
import re
import zlib
from pathlib import Path

import pytest

from gates import InputError
from gates.export import export_bytes
from gates.importing import import_model
from tests.export.models import random_model

MODEL = random_model("relu")
SOURCE = export_bytes(MODEL, "java", "Decoder").decode()
[WEIGHTS] = re.findall(r'decode\(packed, "(.*)"\)', SOURCE)


@pytest.fixture
def read(tmp_path):
    def read_source(source):
        (path := tmp_path / "Decoder.java").write_bytes(source.encode())
        return import_model(path, MODEL.table)

    return read_source


def test_a_class_of_the_first_format_still_verifies():
    assert import_model(Path(__file__).with_name("Format1.java"), "xor").exact


@pytest.mark.parametrize(
    "source",
    [
        "\ufeff/* © Acme. No class is public. */\npackage com.acme;\n" + SOURCE + "// the end",
        SOURCE.replace("\n", "\r\n").replace("  ", "\t").replace(" = ", "\n="),
        SOURCE.replace("class Decoder", "class Router").replace(" Decoder()", " Router()"),
        SOURCE.replace("public final class", "final class"),
    ],
    ids=["header", "layout", "renamed", "not-public"],
)
def test_harmless_edits_are_accepted(read, source):
    assert read(source).exact


def test_the_layers_are_read_from_the_code_that_runs(read):
    assert not read(SOURCE.replace('true, "relu"', 'true, "step"')).exact


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("values[i] > 0.5", "values[i] < 0.5", "it has '<' where Gates wrote '>'"),
        ("return bits;", "bits[0] = true; return bits;", "has been edited"),
        ("return bits;", r"// \u000a bits[0] = true;" + "\nreturn bits;", r"\\u escape"),
        ("return bits;", "// \r bits[0] = true;\nreturn bits;", "has been edited"),
        ("    weights0(packed);", "", "has been edited"),
        ("GATES_FORMAT = 1", "GATES_FORMAT = 2", "from a newer Gates"),
        (
            "import java.io.ByteArrayI",
            r"package a\u003b class B {}; import java.io.ByteArrayI",
            "edited",
        ),
        ("GATES_FORMAT", "OTHER", "not a class that Gates exported"),
        ("new Layer(5, 7", "new Layer(5, 2000000000", "too many parameters"),
        ("new Layer(5, 7", "new Layer(5, -7", "has been edited"),
        ("new Layer(5, 7", "new Layer(5, 8", "do not fit its layers"),
        (WEIGHTS, WEIGHTS[::-1], "damaged"),
        (WEIGHTS, base64.b64encode(zlib.compress(bytes(2**24))).decode(), "do not fit"),
        ("import", ";" * 10**5 + "import", "too many tokens"),
    ],
    ids=lambda text: text[:24],
)
def test_other_edits_are_refused(read, old, new, message):
    assert old in SOURCE
    with pytest.raises(InputError, match=message):
        read(SOURCE.replace(old, new))
