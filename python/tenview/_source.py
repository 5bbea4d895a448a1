"""Where a view of a file comes from, and pickling it as that."""

import contextlib
import os
import pickle
import uuid
from typing import Any, NamedTuple

from tenview import _core
from tenview._errors import DTypeError, Error, FormatError
from tenview._files import from_json
from tenview._memory import from_buffer

_Extents = tuple[int, ...]


class Source(NamedTuple):
    """The file of a view, and how the tensor is stored there. Shapes are on the view's axes."""

    path: str
    name: str
    format: str
    attributes: dict[str, Any]
    chunks: _Extents | None
    shards: _Extents | None
    codec: str


class _Facts(NamedTuple):
    path: bytes
    name: str
    format: str
    attributes: str | None
    raw: tuple[Any, ...] | None
    chunks: _Extents | None
    shards: _Extents | None
    codec: str
    origin: _Extents
    axes: _Extents
    steps: _Extents


def _facts_of(view: _core.View) -> _Facts | None:
    facts = _core.file_facts(view)
    return _Facts(*facts) if facts else None


def source_of(view: _core.View) -> Source | None:
    if not (f := _facts_of(view)):
        return None
    path, attributes = os.fsdecode(f.path), from_json(f.attributes)
    return Source(path, f.name, f.format, attributes, f.chunks, f.shards, f.codec)


def _reopen(facts: _Facts, writable: bool, dtype: str, shape: _Extents) -> _core.View:
    file = _core.open_file(facts.path, writable, False, False, facts.raw)
    view = _core.file_view(file, facts.name)
    opened = _facts_of(view)
    if opened and len(opened.origin) == len(facts.origin):
        # A file in Fortran order opens with the axes of its storage reversed.
        view = view.permute([opened.axes.index(axis) for axis in range(view.ndim)])
        key: list[int | slice] = list(facts.origin)
        for axis, step, size in zip(facts.axes, facts.steps, shape, strict=True):
            if axis >= 0:
                start, stop = facts.origin[axis], facts.origin[axis] + step * size
                key[axis] = slice(start, stop if stop >= 0 else None, step) if size else slice(0)
        kept = [axis for axis in facts.axes if axis >= 0]
        view = view[tuple(key)].permute([sorted(kept).index(axis) for axis in kept])
        view = view[tuple(slice(None) if axis >= 0 else None for axis in facts.axes)]
        sizes = zip(facts.axes, shape, strict=True)
        if view.dtype == dtype and view.shape == tuple(n if a >= 0 else 1 for a, n in sizes):
            return view if view.shape == shape else view.broadcast_to(shape)
    raise FormatError(f"{os.fsdecode(facts.path)}: has changed since this view of it was pickled")


def _restore(place: tuple[Any, ...], axes: Any, valid: Any, scales: list[Any] | None) -> _core.View:
    view = _reopen(*place).with_axes(axes)
    view.valid_region = valid
    return view.quantized(*scales) if scales else view


class _ByValue:
    """Pickles as a view of a copy of the values."""

    def __init__(self, view: _core.View) -> None:
        self.view = view.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return from_buffer, (bytes(memoryview(self.view)), str(self.view.dtype), self.view.shape)


def reduce(view: _core.View) -> tuple[Any, ...]:
    facts = None if view.format else _facts_of(view)
    if not facts:
        raise DTypeError(
            "only a view of a file can be pickled, after any geometry but reshape(): "
            "convert it after unpickling, or pickle np.asarray() of it"
        )
    _core.file_version(view)  # fails if the path would give other values than the view
    place = facts._replace(attributes=None), "write" in view.capabilities, str(view.dtype)
    scales = [_ByValue(x) if isinstance(x, _core.View) else x for x in view.quantization or ()]
    return _restore, ((*place, view.shape), view.axes, view.valid_region, scales)


def token(view: _core.View) -> object:
    """dask takes arrays with one token to be equal. Where that is in doubt, no two get the same."""
    if view._is_quantized:
        raise DTypeError(
            "dask would take the type of a quantized view's codes for that of its values: "
            "pass its .astype('float32'), or its .stored()"
        )
    with contextlib.suppress(Error):
        if version := _core.file_version(view):
            return version, pickle.dumps(view)
    return uuid.uuid4().hex
