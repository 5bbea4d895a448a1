"""Comparing values."""

from typing import NamedTuple

from tenview import _core


class Comparison(NamedTuple):
    """The result of compare(). It is true if the two are close."""

    close: bool
    compared: int
    mismatches: int
    worst_error: float = 0.0
    """The largest absolute error among the mismatches; without any, among all elements."""
    worst_index: tuple[int, ...] | None = None
    actual: complex | None = None
    """The values at `worst_index`."""
    expected: complex | None = None

    def __bool__(self) -> bool:
        return self.close


def compare(
    actual: object,
    expected: object,
    *,
    atol: float = 0.0,
    rtol: float = 0.0,
    allowed_fraction: float = 0.0,
) -> Comparison:
    """Compare two tensors of one shape and any types, inside both valid regions.

    An element matches if |actual - expected| <= atol + rtol * |expected|; NaN matches NaN. The
    tensors are close if at most `allowed_fraction` of the elements do not match.
    """
    return Comparison(*_core.compare(actual, expected, atol, rtol, allowed_fraction))
