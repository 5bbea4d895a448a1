"""Views of raw bytes."""

from collections.abc import Sequence
from typing import Any

from tenview import _core
from tenview._errors import ArgumentError

_IS_BIG_ENDIAN = {"little": False, "<": False, "native": False, "=": False, "big": True, ">": True}


def is_big_endian(byte_order: str, dtype: object) -> bool:
    big = _IS_BIG_ENDIAN.get(str(byte_order).strip().lower())
    if big is None:
        raise ArgumentError(f"byte_order is 'little', 'big' or 'native', not {byte_order!r}")
    # NumPy's types carry a byte order of their own.
    return big or getattr(dtype, "byteorder", None) == ">"


def from_buffer(
    buffer: object,
    dtype: object,
    shape: int | Sequence[int],
    *,
    strides: Sequence[int] | None = None,
    offset: int = 0,
    byte_order: str = "native",
    padding: Any = None,
    axes: str | Sequence[str | None] | None = None,
    in_bits: bool = False,
    unpacked: bool = False,
) -> _core.View:
    """A view of the bytes of a buffer, with any type, byte strides, offset and byte order.

    `offset` is that of the first element, or of the first of the padding if there is any. With
    `in_bits`, it and the strides count bits. Elements of 4 bits lie two to a byte, the first in the
    low half, unless they are `unpacked`.
    """
    big_endian = is_big_endian(byte_order, dtype)
    plain = _core.from_bytes(
        buffer, dtype, shape, strides, offset, big_endian, padding, in_bits, unpacked
    )
    return _core.view(plain, axes)
