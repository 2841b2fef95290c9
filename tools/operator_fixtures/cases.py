"""Tensors and calls, in the form that tests/ops/cases reads.

To keep the file small, an input is stored as the recipe for its values, and a large output as a
sample of its values.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
Case = dict[str, object]

DTYPES = {
    "F16": "float16",
    "Bf16": "float32",
    "F32": "float32",
    "F64": "float64",
    "I4": "int8",
    "I8": "int8",
    "I16": "int16",
    "I32": "int32",
    "I64": "int64",
    "U8": "uint8",
    "U64": "uint64",
    "Bool": "bool",
}
FLOATS = ("F16", "Bf16", "F32")
DIGITS = {"F16": 5, "Bf16": 4, "F32": 7, "F64": 15}
SAMPLES = 40


def rounded(kind: str, values: ArrayLike) -> Array:
    """Values as the type `kind` holds them, widened again so that sums of them are exact."""
    array = np.asarray(values).astype(DTYPES[kind])
    if kind == "Bf16":
        # NumPy has no bfloat16: round a float32 to its upper half, ties to even.
        bits = array.view(np.uint32).astype(np.uint64)
        nearest = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16 << 16
        array = np.asarray(nearest).astype(np.uint32).view(np.float32)
    return array.astype(np.float64 if kind in DIGITS else np.int64)


def listed(kind: str, values: Array) -> list[object]:
    """JSON has no infinity or NaN, so those are text."""

    def short(value: float) -> object:
        if not math.isfinite(value):
            return str(value)
        return int(value) if value % 1 == 0 else float(f"{value:.{DIGITS[kind]}g}")

    return [short(x) if kind in DIGITS else x for x in values.ravel().tolist()]


@dataclass(frozen=True)
class Tensor:
    """An input, an output or both."""

    kind: str
    values: Array
    fields: dict[str, object]

    def becomes(self, result: ArrayLike) -> "Tensor":
        """This tensor, which the operator must leave with these values."""
        flat = np.broadcast_to(rounded(self.kind, result), self.values.shape).ravel()
        # A step that shares no factor with the length reaches every row and column.
        step = math.ceil(flat.size / SAMPLES) or 1
        while math.gcd(step, flat.size or 1) > 1:
            step += 1
        sample = {"step": step} if step > 1 else {}
        expected = {"expect": listed(self.kind, flat[::step]), **sample}
        return replace(self, fields={**self.fields, **expected})

    def stored(self, layout: str) -> "Tensor":
        """The same tensor, which is always `dense`, `transposed` or `tiled` in memory."""
        return replace(self, fields={**self.fields, "layout": layout})


def given(kind: str, values: ArrayLike) -> Tensor:
    array = rounded(kind, values)
    return Tensor(kind, array, {"values": listed(kind, array)})


def drawn(
    kind: str, shape: Shape, seed: int = 0, span: tuple[int, int] | None = None
) -> Tensor:
    """Scattered integers from the half-open `span`. A float has them in 64ths."""
    spans = {"U8": (0, 200), "Bool": (0, 2), "I4": (-8, 8)}
    low, high = span or spans.get(kind, (-256, 256) if kind in DIGITS else (-100, 100))
    index = np.arange(math.prod(shape), dtype=np.uint32) + np.uint32(977 * seed + 1)
    mixed = index * np.uint32(2654435761)
    mixed = ((mixed ^ (mixed >> 15)) * np.uint32(2246822519)) >> 13
    values = (mixed.astype(np.int64) % (high - low) + low).reshape(shape)
    exact = rounded(kind, values / 64 if kind in DIGITS else values)
    return Tensor(kind, exact, {"draw": [seed, low, high]})


def out(kind: str, result: ArrayLike) -> Tensor:
    return Tensor(kind, np.asarray(result), {}).becomes(result)


def scalar(kind: str, value: float) -> dict[str, object]:
    return {"scalar": kind, "value": listed(kind, np.asarray(value))[0]}


def encode(argument: object) -> object:
    if isinstance(argument, Tensor):
        return {
            "type": argument.kind,
            "shape": argument.values.shape,
            **argument.fields,
        }
    if isinstance(argument, list):
        return [encode(item) for item in argument]
    return argument


def call(operator: str, *arguments: object, **options: object) -> Case:
    """The arguments are in the C order. Options are those of a builder in `aclrt::ops`."""
    named = {name: encode(value) for name, value in options.items()}
    return {"operator": operator, "arguments": encode(list(arguments)), **named}


def refused(operator: str, *arguments: object, **options: object) -> Case:
    """A call that is past one of the vendor's limits."""
    return {**call(operator, *arguments, **options), "refused": True}


def softmax(x: Array, axis: int = -1) -> Array:
    powers = np.exp(x - x.max(axis, keepdims=True))
    return np.asarray(powers / powers.sum(axis, keepdims=True))
