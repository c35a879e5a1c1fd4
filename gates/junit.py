"""Results in the JUnit XML that CI servers read."""

import re
from collections.abc import Mapping
from xml.etree import ElementTree

from gates.files import PathLike, write_file

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_junit(path: PathLike, suite: str, cases: Mapping[str, str | None]) -> None:
    """Write one suite. `cases` maps each name to its failure message, or to None if it passed."""
    failures = sum(message is not None for message in cases.values())
    counts = {"tests": str(len(cases)), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    parent = ElementTree.SubElement(root, "testsuite", counts, name=suite)
    for name, message in cases.items():
        case = ElementTree.SubElement(parent, "testcase", classname=suite, name=name)
        if message is not None:
            summary = message.partition("\n")[0]
            ElementTree.SubElement(case, "failure", message=summary).text = message
    ElementTree.indent(root)
    # XML cannot hold these characters even as entities, and a user's column name may have them.
    text = _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], ElementTree.tostring(root, "unicode"))
    write_file(path, f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode())
