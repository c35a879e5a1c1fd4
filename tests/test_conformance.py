import pytest

from gates.backends.dl4j import Dl4jBackend
from gates.backends.numpy import NumpyBackend
from gates.testing import conformance_checks


@pytest.mark.parametrize("check", conformance_checks(NumpyBackend()), ids=str)
def test_numpy(check):
    check()


@pytest.mark.parametrize("check", conformance_checks(Dl4jBackend()), ids=str)
def test_dl4j(check):
    check()
