"""For other people's test suites: parity as an assertion, and a kit that tests a backend."""

from gates.testing.assertions import assert_model_parity, assert_parity
from gates.testing.conformance import Check, conformance_checks

__all__ = ["Check", "assert_model_parity", "assert_parity", "conformance_checks"]
