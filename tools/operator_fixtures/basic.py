"""Element-wise, copying, indexing, reducing and ranking operators."""

import math
from collections.abc import Callable, Iterator
from itertools import cycle

import numpy as np
from cases import (
    DTYPES,
    FLOATS,
    Array,
    Case,
    Shape,
    call,
    drawn,
    given,
    out,
    refused,
    scalar,
    softmax,
)


def gelu(x: Array, approximate: int) -> Array:
    if approximate:
        return np.asarray(
            x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)))
        )
    return np.asarray(x / 2 * (1 + np.vectorize(math.erf)(x / 2**0.5)))


def silu(x: Array) -> Array:
    return np.asarray(x / (1 + np.exp(-x)))


def real(value: float) -> dict[str, object]:
    return scalar("F32", value)


def unary() -> Iterator[Case]:
    # The name, the function, the other arguments, an integer type that it takes and one it refuses.
    table: list[tuple[str, Callable[[Array], Array], list[object], str, str]] = [
        ("Abs", np.abs, [], "I8", "U64"),
        ("Neg", np.negative, [], "I64", "U8"),
        ("Sign", np.sign, [], "I32", "I8"),
        ("Relu", lambda x: np.maximum(x, 0), [], "I32", "I16"),
        ("Exp", np.exp, [], "", "I32"),
        ("Log", np.log, [], "", "U64"),
        ("Sqrt", np.sqrt, [], "", "U64"),
        ("Sin", np.sin, [], "", "U64"),
        ("Cos", np.cos, [], "", "U64"),
        ("Tanh", np.tanh, [], "", "F64"),
        ("Sigmoid", lambda x: 1 / (1 + np.exp(-x)), [], "", "U64"),
        ("Silu", silu, [], "", "F64"),
        ("Gelu", lambda x: gelu(x, 1), [], "", "F64"),
        ("GeluV2", lambda x: gelu(x, 0), [0], "", "I32"),
        ("GeluV2", lambda x: gelu(x, 1), [1], "", ""),
        ("Hardsigmoid", lambda x: np.clip(x / 6 + 0.5, 0, 1), [], "", "F64"),
        ("Hardswish", lambda x: x * np.clip(x + 3, 0, 6) / 6, [], "", "I32"),
        (
            "Elu",
            lambda x: np.where(x > 0, 2 * x, np.expm1(1.5 * x)),
            [real(0.5), real(2), real(1.5)],
            "",
            "I32",
        ),
        ("LeakyRelu", lambda x: np.maximum(x, x / 4), [real(0.25)], "", "I32"),
        (
            "Softplus",
            lambda x: np.where(2 * x > 1, x, np.logaddexp(0, 2 * x) / 2),
            [real(2), real(1)],
            "",
            "F64",
        ),
        (
            "Clamp",
            lambda x: np.clip(x, -1, 2),
            [scalar("I32", -1), scalar("I32", 2)],
            "I16",
            "Bool",
        ),
        ("ClampMin", lambda x: np.maximum(x, -1), [scalar("I32", -1)], "I64", ""),
    ]
    kinds = cycle(("F16", "Bf16"))
    for name, function, others, integer, wrong in table:
        for kind in filter(None, ("F32", next(kinds), integer)):
            x = drawn(kind, (2, 4), span=(1, 256) if name in ("Log", "Sqrt") else None)
            yield call(name, x, *others, out(kind, function(x.values)))
        if wrong:
            yield refused(
                name, drawn(wrong, (1,), span=(0, 2)), *others, out(wrong, [0])
            )
    x = drawn("F32", (2, 4))
    for name, function in (("Exp", np.exp), ("Sin", np.sin), ("Cos", np.cos)):
        yield call(f"Inplace{name}", x.becomes(function(x.values)))
    yield call("InplaceClampMax", x.becomes(np.minimum(x.values, 0.5)), real(0.5))
    yield call(
        "InplaceThreshold",
        x.becomes(np.where(x.values > 1, x.values, 7)),
        real(1),
        real(7),
    )
    x = drawn("I32", (4,), span=(0, 100))
    yield call("Sqrt", x, out("F32", np.sqrt(x.values)))
    x = given("F32", [-50, 0, 50])
    yield call("Silu", x, out("F32", silu(x.values)))


def gated() -> Iterator[Case]:
    for kind, axis in zip(FLOATS, (-1, 0, 1), strict=True):
        x = drawn(kind, (2, 32)).stored("dense")
        left, right = np.split(x.values, 2, axis)
        yield call("SwiGlu", x, axis, out(kind, silu(left) * right).stored("dense"))
    yield refused("SwiGlu", drawn("F32", (3,)), 0, out("F32", [0]))
    for kind, approximate, is_left in (("F32", 0, True), ("F16", 1, False)):
        x = drawn(kind, (2, 6))
        gate, up = np.split(x.values, 2, -1)[:: 1 if is_left else -1]
        gates = gelu(gate, approximate)
        yield call(
            "GeGluV3",
            x,
            -1,
            approximate,
            is_left,
            out(kind, gates * up),
            out(kind, gates),
        )


def binary() -> Iterator[Case]:
    operands: list[tuple[str, Shape, str, Shape, str]] = [
        *((kind, (2, 3), kind, (2, 3), kind) for kind in (*FLOATS, "I32", "I8")),
        ("F32", (2, 1, 3), "F32", (2, 1), "F32"),
        ("F32", (), "F32", (3,), "F32"),
        ("F32", (0, 3), "F32", (3,), "F32"),
        ("F16", (4,), "F32", (4,), "F32"),
        ("I32", (4,), "F32", (4,), "F32"),
        ("U8", (4,), "I8", (4,), "I16"),
    ]
    for a_kind, a_shape, b_kind, b_shape, kind in operands:
        a, b = drawn(a_kind, a_shape), drawn(b_kind, b_shape, 1)
        alpha = -0.5 if kind in FLOATS else 3
        factor = scalar("F32" if kind in FLOATS else "I64", alpha)
        yield call("Add", a, b, factor, out(kind, a.values + alpha * b.values))
        yield call("Mul", a, b, out(kind, a.values * b.values))
    # These are past what a float64 holds exactly.
    a, b, two = (
        given("I64", [2**60 + 1, -(2**55) - 3]),
        given("I64", [3, 5]),
        scalar("I64", 2),
    )
    yield call("Add", a, b, two, out("I64", a.values + 2 * b.values))
    yield call("Sub", a, b, two, out("I64", a.values - 2 * b.values))
    yield call("Mul", a, b, out("I64", a.values * b.values))
    yield call("Muls", a, two, out("I64", a.values * 2))
    yield call(
        "EqTensor", a, given("I64", [2**60 + 1, -(2**55) - 4]), out("Bool", [1, 0])
    )
    yield call("GtScalar", a, scalar("I64", 2**60), out("Bool", [1, 0]))
    yield call("InplacePowTensorTensor", b.becomes([3**35, 1]), given("I64", [35, 0]))
    yield call("Div", b, given("I64", [2, 8]), out("F32", [1.5, 0.625]))
    yield call("Muls", b, real(0.5), out("F32", [1.5, 2.5]))
    yield refused("Div", b, b, out("I64", [0, 0]))
    yield refused("InplaceMuls", b, real(0.5))
    yield refused("InplaceAdd", given("I64", [1]), b, two)

    a, b = drawn("F16", (2, 3)), drawn("F16", (3,), 1, (16, 200))
    x, y = a.values, b.values
    yield call("Sub", a, b, real(2), out("F16", x - 2 * y))
    yield call("Div", a, b, out("F16", x / y))
    yield call("Muls", a, real(0.3), out("F16", x * 0.3))
    yield call("PowScalarTensor", real(3), a, out("F16", 3**x))
    yield call("GtScalar", given("F16", [0.3, 0.31]), real(0.3), out("Bool", [0, 1]))
    yield call("EqTensor", a, given("F32", x[0]), out("Bool", x == x[0]))
    yield call("InplaceAdd", a.becomes(x + 2 * y), b, real(2))
    yield call("InplaceAdds", a.becomes(x + 6), real(3), real(2))
    yield call("InplaceSub", a.becomes(x - 2 * y), b, real(2))
    yield call("InplaceSubs", a.becomes(x - 6), real(3), real(2))
    yield call("InplaceMul", a.becomes(x * y), b)
    yield call("InplaceMuls", a.becomes(x * 3), real(3))
    yield call("InplaceDiv", a.becomes(x / y), b)
    yield call("InplaceDivs", a.becomes(x / 3), real(3))
    yield call("InplacePowTensorTensor", b.becomes(y ** x[0]), given("F16", x[0]))


def copies() -> Iterator[Case]:
    x = given("F32", [[0.0, 1.0003, -2.75], [100.6, 0.1, -127.9]])
    for kind in sorted(DTYPES.keys() - {"U8", "U64", "I4"}):
        yield call("Cast", x, kind, out(kind, x.values))
    for source, kind in (("I32", "F16"), ("I64", "I8"), ("U8", "F32"), ("Bool", "I32")):
        x = drawn(source, (5,)).stored("dense")
        yield call("Cast", x, kind, out(kind, x.values))
    yield call("Cast", given("F32", [np.nan, 7.5]), "I32", out("I32", [0, 7]))

    x, row, mask = (
        drawn("F32", (2, 3, 4)),
        drawn("I32", (4,), 1),
        drawn("Bool", (3, 1), 2),
    )
    yield call("InplaceCopy", x.becomes(row.values), row)
    yield refused("InplaceCopy", row, x)
    yield call("InplaceZero", x.becomes(0))
    yield call("InplaceFillScalar", x.becomes(2.5), real(2.5))
    yield call("InplaceFillScalar", row.becomes(-7), scalar("I64", -7))
    yield call(
        "InplaceMaskedFillScalar",
        x.becomes(np.where(mask.values, -np.inf, x.values)),
        mask,
        real(-np.inf),
    )
    yield refused("InplaceMaskedFillScalar", x, row, real(0))
    yield call("Tril", x, 1, out("F32", np.tril(x.values, 1)))
    yield call("Triu", x, -1, out("F32", np.triu(x.values, -1)))
    yield call("InplaceTriu", x.becomes(np.triu(x.values, 1)), 1)
    yield refused("Triu", row, 0, out("I32", row.values))
    parts = [
        drawn("F16", (2, 1, 2)),
        drawn("F32", (2, 3, 2), 1),
        drawn("I32", (2, 2, 2), 2),
    ]
    yield call(
        "Cat", parts, -2, out("F32", np.concatenate([part.values for part in parts], 1))
    )
    yield refused("Cat", parts, 0, out("F32", np.zeros((6, 1, 2))))
    yield call(
        "Arange", real(1), real(2.1), real(0.25), out("F32", np.arange(1, 2.1, 0.25))
    )
    yield call(
        "Arange",
        *(scalar("I64", n) for n in (5, -4, -3)),
        out("I64", np.arange(5, -4, -3)),
    )
    yield refused("Arange", real(1), real(2), real(0), out("F32", [0]))


def indexing() -> Iterator[Case]:
    for kind, indices in (
        ("F32", given("I32", [3, 0, 3])),
        ("F16", given("I64", [[1, 2], [0, 3]])),
        ("I8", given("I32", [])),
    ):
        weight = drawn(kind, (4, 3))
        yield call(
            "Embedding", weight, indices, out(kind, weight.values[indices.values])
        )
    x, index, square = (
        drawn("F32", (2, 4, 2)),
        given("I64", [3, 1]),
        given("I32", [[3, 0], [1, 1]]),
    )
    yield call("IndexSelect", x, -2, index, out("F32", x.values[:, index.values]))
    yield refused("IndexSelect", x, 1, square, out("F32", x.values[:, square.values]))
    yield call("GatherV2", x, 1, square, out("F32", x.values[:, square.values]))
    source, result = drawn("F32", (2, 2, 2), 1), x.values.copy()
    result[:, index.values] = source.values
    yield call("InplaceIndexCopy", x.becomes(result), 1, index, source)
    paths, source, result = (
        given("I32", [[1, 3], [0, 0], [1, 0]]),
        drawn("F32", (3, 2), 1),
        x.values.copy(),
    )
    result[tuple(paths.values.T)] = source.values
    yield call("ScatterNdUpdate", x.becomes(result), paths, source)

    slots = given("I32", [5, 0, 3])
    for kind in ("Bf16", "I8"):
        rows = [drawn(kind, (3, 2, 2), seed) for seed in (0, 1)]
        caches = [drawn(kind, (3, 2, 2, 2), seed).stored("dense") for seed in (2, 3)]
        for at, cache in enumerate(caches):
            result = cache.values.reshape(6, 2, 2).copy()
            result[slots.values] = rows[at].values
            caches[at] = cache.becomes(result.reshape(cache.values.shape))
        yield call("ScatterPaKvCache", rows[0], caches[0], slots, rows[1], caches[1])
    row, cache = drawn("F32", (3, 2, 2)), drawn("F32", (3, 2, 2, 2))
    yield refused("ScatterPaKvCache", row, cache, slots, row, cache)


def reductions() -> Iterator[Case]:
    x, integers = drawn("F16", (2, 3, 4)), drawn("I8", (3, 4))
    yield call(
        "ReduceSum",
        x,
        [-1, 0],
        True,
        "F32",
        out("F32", x.values.sum((0, 2), keepdims=True)),
    )
    yield call(
        "ReduceSum", integers, [], False, "I64", out("I64", integers.values.sum())
    )
    yield call("ReduceSum", drawn("F32", (2, 0)), [1], False, "F32", out("F32", [0, 0]))
    yield refused("ReduceSum", x, [2, -1], False, "F16", out("F16", x.values.sum(2)))
    yield call("Mean", x, [1], False, "F16", out("F16", x.values.mean(1)))
    yield call("Cumsum", x, 1, "F32", out("F32", x.values.cumsum(1)))
    yield call("Cumsum", integers, -1, "I32", out("I32", integers.values.cumsum(-1)))
    for p in (0, 1, 2, 3, np.inf, -np.inf):
        yield call(
            "Norm", x, real(p), [2], False, out("F32", np.linalg.norm(x.values, p, 2))
        )
    for kind, axis in zip((*FLOATS, "F64"), (-1, 0, 1, -3), strict=True):
        x = drawn(kind, (2, 3, 2))
        yield call("Softmax", x, axis, out(kind, softmax(x.values, axis)))
    x = given("F32", [1000.0, 1001.0, -1000.0])
    yield call("Softmax", x, 0, out("F32", softmax(x.values)))
    x, labels = drawn("F32", (2, 4)), drawn("F32", (2, 4), 1, (0, 32))
    shares = softmax(x.values)
    loss = -(labels.values * np.log(shares)).sum(1)
    yield call(
        "SoftmaxCrossEntropyWithLogits",
        x,
        labels,
        out("F32", loss),
        out("F32", shares - labels.values),
    )


def norms() -> Iterator[Case]:
    # Large enough to show in the result.
    epsilon = 0.25
    operands: list[tuple[str, Shape, str, Shape]] = [
        *((kind, (2, 4), kind, (4,)) for kind in FLOATS),
        ("F16", (2, 4), "F32", (4,)),
        ("F32", (2, 2, 3), "F32", (2, 3)),
    ]
    for kind, shape, gamma_kind, gamma_shape in operands:
        x, other = (drawn(kind, shape, seed, (-128, 128)) for seed in (0, 1))
        gamma, bias = (
            drawn(gamma_kind, gamma_shape, 2),
            drawn(gamma_kind, gamma_shape, 3),
        )
        axes = tuple(range(-len(gamma_shape), 0))
        rstd = (np.mean(x.values**2, axes, keepdims=True) + epsilon) ** -0.5
        y = x.values * rstd * gamma.values
        yield call(
            "RmsNorm",
            x,
            gamma,
            epsilon,
            out(kind, y).stored("dense"),
            out("F32", rstd).stored("dense"),
        )
        total = x.values + other.values
        rstd = (np.mean(total**2, axes, keepdims=True) + epsilon) ** -0.5
        results = (
            out(kind, total * rstd * gamma.values),
            out("F32", rstd),
            out(kind, total),
        )
        dense = (result.stored("dense") for result in results)
        yield (call if kind == gamma_kind else refused)(
            "AddRmsNorm", x, other, gamma, epsilon, *dense
        )
        mean = x.values.mean(axes, keepdims=True)
        rstd = (x.values.var(axes, keepdims=True) + epsilon) ** -0.5
        y = (x.values - mean) * rstd * gamma.values + bias.values
        yield call(
            "LayerNorm",
            x,
            gamma_shape,
            gamma,
            bias,
            epsilon,
            out(kind, y),
            out("F32", mean),
            out("F32", rstd),
        )
    y = (x.values - mean) * rstd
    yield call(
        "LayerNorm", x, gamma_shape, None, None, epsilon, out("F32", y), None, None
    )

    x, gamma, bias = (
        drawn("F32", (2, 4, 3)),
        drawn("F32", (4,), 1),
        drawn("F32", (4,), 2),
    )
    groups = x.values.reshape(2, 2, 6)
    mean, rstd = groups.mean(2), (groups.var(2) + epsilon) ** -0.5
    y = ((groups - mean[..., None]) * rstd[..., None]).reshape(2, 4, 3)
    results = (
        out("F32", y * gamma.values[:, None] + bias.values[:, None]),
        out("F32", mean),
        out("F32", rstd),
    )
    yield call("GroupNorm", x, gamma, bias, 2, 4, 3, 2, epsilon, *results)
    yield refused("GroupNorm", x, gamma, bias, 2, 4, 3, 3, epsilon, *results)


def ranking() -> Iterator[Case]:
    # Distinct values, since CANN does not say how ties are broken.
    distinct = (np.arange(24) * 7 % 25).reshape(2, 3, 4) - 30
    for kind, axis, keep, out_kind in (
        ("F32", -1, False, "I64"),
        ("F16", 0, True, "I32"),
        ("I32", 1, False, "I32"),
    ):
        x = given(kind, distinct)
        yield call(
            "ArgMax", x, axis, keep, out(out_kind, distinct.argmax(axis, keepdims=keep))
        )
        order = np.argsort(-distinct if keep else distinct, axis)
        yield call("Argsort", x, axis, keep, out("I64", order))
        top = order.take([0, 1], axis)
        yield call(
            "Topk",
            x,
            2,
            axis,
            keep,
            True,
            out(kind, np.take_along_axis(distinct, top, axis)),
            out("I64", top),
        )
    yield refused(
        "Topk",
        given("F32", [1]),
        2,
        0,
        True,
        True,
        out("F32", [0, 0]),
        out("I64", [0, 0]),
    )

    logits, p, k = (
        drawn("F32", (3, 8), span=(-100, 100)),
        given("F32", [0.9, 0.5, 0]),
        given("I32", [4, 0, 7]),
    )
    for has_p, has_k in ((True, True), (True, False), (False, True)):
        rows = logits.values.copy()
        for row, share, count in zip(rows, p.values, k.values, strict=True):
            falling = np.argsort(-row)
            if has_k and count:
                row[falling[count:]] = -np.inf
            if has_p:
                row[falling[1:][softmax(row)[falling].cumsum()[:-1] >= share]] = -np.inf
        yield call(
            "ApplyTopKTopP",
            logits,
            p if has_p else None,
            k if has_k else None,
            out("F32", rows),
        )

    # Weights so far apart that the draws are certain.
    weights = given("F32", [[0, 1e-20, 1e20], [1, 1e-30, 0]])
    yield call(
        "Multinomial", weights, 3, True, 7, 0, out("I64", [[2, 2, 2], [0, 0, 0]])
    )
    yield call("Multinomial", weights, 2, False, 7, 4, out("I64", [[2, 1], [0, 1]]))
    yield refused("Multinomial", weights, 4, False, 7, 0, out("I64", np.zeros((2, 4))))


GROUPS = (unary, gated, binary, copies, indexing, reductions, norms, ranking)
