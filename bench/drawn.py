"""Cases drawn at random, so that nothing can be tuned to them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from copies import Cases
from harness import Call, Case
from peers import Shape, copy_case, dtype, sample, shifted, tensor, torch_source
from weights import quantize_case

import tenview as tv

# The common types are drawn three times as often.
_TYPES = 3 * ["uint8", "int16", "int32", "float16", "bfloat16", "float32", "float64"]
_TYPES += ["bool", "int8", "uint16", "uint32", "int64", "uint64", "complex64", "complex128"]
_TYPES += ["float8_e4m3fn", "float8_e5m2"]
_SLICES = {":": np.s_[:], "1:": np.s_[1:], "::-1": np.s_[::-1], "::2": np.s_[::2]}
_LEAST_BYTES, _MOST_BYTES = 4 << 10, 512 << 20


@dataclass
class _Job:
    source: str
    target: str
    step: str
    """Empty, or one of affine and quantize."""
    axis: int | None
    """Of the result, along which the step's factors vary."""
    shape: Shape
    slices: list[str]
    order: Shape
    shifts: Shape
    """Elements from an allocation to the source, and to the destination."""

    def __str__(self) -> str:
        text = f"{self.source} {'×'.join(map(str, self.shape))}"
        text += f"[{','.join(self.slices)}]" if set(self.slices) != {":"} else ""
        text += f" as {''.join(map(str, self.order))}"
        text += f", {self.step}" if self.step else ""
        text += f" on {self.axis}" if self.axis is not None else ""
        return text + (f" to {self.target}" if self.target != self.source else "")

    def __call__(self) -> Case:
        base = shifted(sample(self.shape, self.source), self.shifts[0])
        view = base[tuple(_SLICES[kind] for kind in self.slices)].transpose(self.order)
        if not self.step:
            return copy_case(base, view, self.target, self.shifts[1])
        counts = [size if axis == self.axis else 1 for axis, size in enumerate(view.shape)]
        scales = np.random.default_rng(1).uniform(1, 2, counts).astype(np.float32)
        if self.step == "quantize":
            return quantize_case(base, view, scales)

        offsets = 1 - scales
        expected = np.ascontiguousarray(view * scales + offsets)
        out = shifted(expected, self.shifts[1])
        dst, src = tv.view(out), tv.view(view).affine(scales.ravel(), offsets.ravel(), self.axis)
        given, (result, factors, terms) = torch_source(view), map(tensor, (out, scales, offsets))
        peers: dict[str, Call | None] = {
            "NumPy": lambda: np.add(np.multiply(view, scales, out), offsets, out),
            "PyTorch, in one call": lambda: torch.addcmul(terms, given(), factors, out=result),
            "PyTorch, in place": lambda: result.copy_(given()).mul_(factors).add_(terms),
        }
        read = base.reshape(-1)[: view.size]
        return Case(
            out, expected, read, partial(tv.copy, dst, src), peers, 1e-4, view.size == base.size
        )


def _draw(rng: np.random.Generator) -> _Job:
    source, target = map(str, rng.choice(_TYPES, 2))
    step = str(rng.choice(["", "affine", "quantize"], p=[0.88, 0.08, 0.04]))
    if step == "affine":
        source, target = str(rng.choice(["uint8", "int16", "float16", "float32"])), "float32"
    elif step == "quantize":
        source, target = "float32", "int8"
    elif rng.random() < 0.65 or "complex" in source:
        target = source

    rank = int(rng.integers(1, 9))
    total = np.exp(rng.uniform(np.log(_LEAST_BYTES), np.log(_MOST_BYTES)))
    elements = total / (dtype(source).itemsize + dtype(target).itemsize)
    sizes = np.maximum(elements ** rng.dirichlet(np.full(rank, 2)), 2)
    sizes = 2 ** np.round(np.log2(sizes)) if rng.random() < 0.3 else np.round(sizes)
    return _Job(
        source,
        target,
        step,
        int(rng.integers(rank)) if step and rng.random() < 0.7 else None,
        tuple(sizes.astype(int).tolist()),
        rng.choice(list(_SLICES), rank, p=[0.85, 0.07, 0.05, 0.03]).tolist(),
        tuple(rng.permutation(rank).tolist()),
        tuple(rng.choice([0, 0, 1, 3, 7], 2).tolist()),
    )


def cases(seed: int, count: int) -> Cases:
    """Ranks 1 to 8, that read and write from 4 KiB to 512 MiB in all."""
    rng = np.random.default_rng(seed)
    drawn: Cases = {}
    while len(drawn) < count:
        job = _draw(rng)
        kept = (range(n)[_SLICES[kind]] for n, kind in zip(job.shape, job.slices, strict=True))
        elements = np.prod(list(map(len, kept)))
        total = elements * (dtype(job.source).itemsize + dtype(job.target).itemsize)
        if _LEAST_BYTES <= total <= _MOST_BYTES:
            drawn[str(job)] = job
    return drawn
