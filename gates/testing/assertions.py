"""Parity checks that fail a test, under pytest or any other runner."""

from collections.abc import Callable
from typing import ParamSpec

from gates.parity import Parity, check_parity, compare_models

Arguments = ParamSpec("Arguments")


def asserting(check: Callable[Arguments, Parity]) -> Callable[Arguments, Parity]:
    def assertion(*args: Arguments.args, **options: Arguments.kwargs) -> Parity:
        """Takes the check's arguments, and raises `AssertionError` at the first mismatch."""
        __tracebackhide__ = True  # pytest then points at the caller's line
        parity = check(*args, **options)
        if not parity.passed:
            raise AssertionError(str(parity))
        return parity

    return assertion


assert_parity = asserting(check_parity)
assert_model_parity = asserting(compare_models)
