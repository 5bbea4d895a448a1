"""Random chains of operations, then reads and writes, on every back end, against NumPy.

The model of a view is a NumPy array of the flat positions of its elements in the storage.
"""

import backends
import numpy as np
import pytest
from oracle import assert_same, counting

import tenview as tv


def index(rng, view, model):
    key = []
    for size in model.shape[: rng.integers(model.ndim + 1)]:
        if rng.random() < 0.15:
            key.append(None)
        if size and rng.random() < 0.15:
            key.append(int(rng.integers(-size, size)))
            continue
        step = rng.choice([None, 1, -1, 2, -2, 3, 7])
        low, high = rng.integers(-size - 2, size // 3 - size + 1), rng.integers(size // 2, size + 2)
        bounds = [None if rng.random() < 0.4 else int(bound) for bound in (low, high)]
        key.append(slice(*bounds[:: -1 if (step or 1) < 0 else 1], step))
    key = (*key, ...)
    return view[key], model[key]


def subtensor(rng, view, model):
    origin = [int(rng.integers(size // 2 + 1)) for size in model.shape]
    ends = [int(rng.integers((size + 1) // 2, size + 1)) for size in model.shape]
    size = [end - start for start, end in zip(origin, ends, strict=True)]
    return view.subtensor(origin, size), model[(*map(slice, origin, ends), ...)]


def permute(rng, view, model):
    order = rng.permutation(model.ndim).tolist()
    return view.permute(order), model.transpose(order)


def flip(rng, view, model):
    axis = int(rng.integers(-1 - model.ndim, model.ndim + 1))
    return view.unsqueeze(0).flip(axis).squeeze(0), np.flip(model[None], axis)[0, ...]


def reshape(rng, view, model):
    shape, rest = [], model.size
    for _ in range(rng.integers(4) if rest else 0):
        shape.append(int(rng.choice([n for n in range(1, rest + 1) if rest % n == 0])))
        rest //= shape[-1]
    shape.insert(rng.integers(len(shape) + 1), -1)
    if view.capabilities & {"memory", "map"} and model.size:
        # NumPy says whether strides for it exist.
        like = np.lib.stride_tricks.as_strided(np.zeros(1, view.dtype), view.shape, view.strides)
        try:
            like.reshape(shape, copy=False)
        except ValueError:
            with pytest.raises(tv.ShapeError, match="without a copy"):
                view.reshape(shape)
            return view, model
    return view.reshape(shape), model.reshape(shape)


def broadcast(rng, view, model):
    shape = [2, *(3 if size == 1 else size for size in model.shape)]
    return view.broadcast_to(shape), np.broadcast_to(model, shape)


def random_chain(rng, view, operations):
    model = counting(*view.shape, name="int64")
    for _ in range(rng.integers(6)):
        if model.ndim < 9 and model.size < 4000:
            view, model = rng.choice(operations)(rng, view, model)
            assert view.shape == model.shape
    return view, model


def random_values(rng):
    shape = rng.integers(1, 10, rng.integers(1, 5))
    return rng.integers(0, 100, shape).astype(rng.choice(["uint8", "int16", "float32", "float64"]))


GEOMETRY = [index, index, subtensor, permute, flip, reshape]


@pytest.mark.parametrize("backend", backends.WRITABLE + backends.READ_ONLY)
def test_reads_give_what_numpy_gives(backend, tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(40):
        values = random_values(rng)
        root, _ = backend(values, rng, tmp_path)
        for _ in range(8):
            view, model = random_chain(rng, root, [*GEOMETRY, broadcast])
            expected = values.reshape(-1)[model]
            assert_same(view, expected)
            out = np.empty(model.shape[::-1], np.int32).T
            tv.copy(out, view, budget=int(rng.choice([64, 1000, 1 << 20])))
            assert_same(out, expected.astype(np.int32))
            if model.size:
                place = tuple(int(rng.integers(size)) for size in model.shape)
                assert view[place].item() == expected[place]


@pytest.mark.parametrize("backend", backends.WRITABLE)
def test_writes_change_their_elements_and_no_others(backend, tmp_path):
    rng = np.random.default_rng(1)
    for _ in range(30):
        expected = random_values(rng)
        root, contents = backend(expected.copy(), rng, tmp_path)
        for _ in range(6):
            view, model = random_chain(rng, root, GEOMETRY)
            new = np.asarray(rng.integers(100, 200, model.shape[rng.integers(2) :]))
            tv.copy(view, new, budget=int(rng.choice([64, 1 << 20])))
            expected.reshape(-1)[model] = new
            assert np.array_equal(contents(), expected)


@pytest.mark.parametrize("backend", backends.WRITABLE)
def test_a_copy_onto_itself_reads_first(backend, tmp_path):
    rng = np.random.default_rng(2)
    for _ in range(25):
        expected = random_values(rng)
        root, contents = backend(expected.copy(), rng, tmp_path)
        view, model = random_chain(rng, root, GEOMETRY)
        if model.ndim and len(model) > 1:
            for to, source in [(np.s_[1:], np.s_[:-1]), (np.s_[:], np.s_[::-1])]:
                tv.copy(view[to], view[source], budget=64)
                expected.reshape(-1)[model[to]] = expected.reshape(-1)[model[source]]
        assert np.array_equal(contents(), expected)


@pytest.mark.parametrize("backend", backends.WRITABLE)
def test_copies_from_every_other_back_end(backend, tmp_path):
    rng = np.random.default_rng(3)
    for other in backends.WRITABLE + backends.READ_ONLY:
        values = random_values(rng)
        source, _ = other(values, rng, tmp_path)
        target, contents = backend(np.zeros(values.shape[::-1], np.float32), rng, tmp_path)
        tv.copy(target.flip(0), source.T, budget=int(rng.choice([200, 1 << 20])))
        assert np.array_equal(contents(), values.T[::-1])


@pytest.mark.parametrize("backend", backends.WRITABLE + backends.READ_ONLY)
def test_bad_input_is_refused_and_changes_nothing(backend, tmp_path):
    values = counting(3, 4)
    view, contents = backend(values.copy(), np.random.default_rng(4), tmp_path)
    assert ("write" in view.capabilities) == (backend in backends.WRITABLE)
    for call, cause in [
        (lambda: view[3], "index 3 is out of range"),
        (lambda: view[0, 0, 0], "too many indices"),
        (lambda: view[::0], "step"),
        (lambda: view.subtensor((2, 2), (2, 2)), "outside"),
        (lambda: view.subtensor((-1, 0), (1, 1)), "outside"),
        (lambda: view.permute(0, 0), "twice"),
        (lambda: view.reshape(5, -1), "cannot reshape"),
        (lambda: view.broadcast_to((3, 8)), "cannot broadcast"),
        (lambda: tv.copy(view, np.zeros(5)), "broadcast|cannot be written"),
        (lambda: tv.copy(view.broadcast_to((2, 3, 4)), 0), "cannot be written"),
    ]:
        with pytest.raises(tv.Error, match=cause):
            call()
    assert np.array_equal(contents(), values)
