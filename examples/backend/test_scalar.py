import pytest

from gates.testing import conformance_checks


@pytest.mark.parametrize("check", conformance_checks("scalar"), ids=str)
def test_conformance(check):
    check()
