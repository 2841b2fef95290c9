"""Matrix products, tiled weights and quantisation."""

from collections.abc import Iterator

import numpy as np
from cases import (
    FLOATS,
    Array,
    Case,
    Shape,
    Tensor,
    call,
    drawn,
    given,
    out,
    refused,
    rounded,
    scalar,
)

KEEP = 0


def floats() -> Iterator[Case]:
    operands: list[tuple[str, Shape, Shape]] = [
        *((kind, (2, 3), (3, 4)) for kind in FLOATS),
        ("F16", (3,), (3,)),
        ("F16", (3,), (2, 3, 2)),
        ("F16", (2, 2, 3), (3,)),
        ("F16", (2, 1, 2, 3), (3, 3, 2)),
        ("F16", (2, 0), (0, 3)),
        ("F16", (0, 2), (2, 3)),
    ]
    for kind, a_shape, b_shape in operands:
        a, b = drawn(kind, a_shape), drawn(kind, b_shape, 1)
        yield call("Matmul", a, b, out(kind, a.values @ b.values).stored("dense"), KEEP)
    # A decode step, a prefill, and weights of several panels in either order.
    for kind, rows, layout in (
        ("Bf16", 1, "transposed"),
        ("F16", 3, "transposed"),
        ("Bf16", 9, "transposed"),
        ("F32", 2, "dense"),
    ):
        a, b = (
            drawn(kind, (rows, 270), span=(-16, 16)),
            drawn(kind, (270, 250), 1).stored(layout),
        )
        yield call("Matmul", a, b, out(kind, a.values @ b.values).stored("dense"), KEEP)

    a, b, bias = (
        drawn("F16", (2, 20)),
        drawn("F16", (20, 18), 1),
        drawn("F16", (18,), 2),
    )
    product = out("F16", a.values @ b.values).stored("dense")
    yield call("Mm", a, b, product, KEEP)
    yield call("MatmulWeightNz", a, b.stored("tiled"), product, KEEP)
    yield refused("MatmulWeightNz", a, b, product, KEEP)
    yield call("Mv", b, bias, out("F16", b.values @ bias.values), KEEP)
    yield refused("Mm", b, bias, out("F16", b.values @ bias.values), KEEP)
    total = out("F16", 2 * bias.values - a.values @ b.values / 2)
    yield call("Addmm", bias, a, b, scalar("F32", 2), scalar("F32", -0.5), total, KEEP)
    a, b = drawn("F16", (2, 2, 3)), drawn("F16", (1, 3, 2), 1)
    yield call("BatchMatMul", a, b, out("F16", a.values @ b.values), KEEP)
    yield refused(
        "BatchMatMul", a, drawn("F16", (3, 2)), out("F16", a.values @ b.values), KEEP
    )


def tiles(matrix: Array, width: int) -> Array:
    """FRACTAL_NZ, as it lies in memory."""
    padded = np.pad(matrix, [(0, -matrix.shape[0] % 16), (0, -matrix.shape[1] % width)])
    return padded.reshape(-1, 16, padded.shape[1] // width, width).transpose(2, 0, 1, 3)


def formats() -> Iterator[Case]:
    for operator in ("TransMatmulWeight", "NpuFormatCast"):
        for kind, width in (("F16", 16), ("I8", 32)):
            weight = drawn(kind, (30, 62)).stored("dense")
            yield call(
                operator, weight, out(kind, tiles(weight.values, width)).stored("dense")
            )


def dense(*tensors: Tensor) -> list[Tensor]:
    return [tensor.stored("dense") for tensor in tensors]


def dynamic() -> Iterator[Case]:
    for kind, out_kind, most, is_smoothed in (
        ("F16", "I8", 127, False),
        ("Bf16", "I8", 127, True),
        ("F16", "I4", 7, False),
    ):
        x, smooth = drawn(kind, (2, 32)), drawn(kind, (32,), 1, (32, 96))
        values = x.values * smooth.values if is_smoothed else x.values
        scales = np.abs(values).max(1) / most
        results = dense(
            out(out_kind, np.round(values / scales[:, None])), out("F32", scales)
        )
        yield call("DynamicQuant", x, smooth if is_smoothed else None, *results)
    yield refused(
        "DynamicQuant",
        drawn("F32", (1, 32)),
        None,
        out("I8", np.zeros((1, 32))),
        out("F32", [0]),
    )


def packed(scales: Array) -> Tensor:
    """Scales in the form that aclnnTransQuantParam gives them."""
    return given(
        "U64", scales.astype(np.float32).view(np.uint32).astype(np.int64) | 1 << 46
    )


def weight_only() -> Iterator[Case]:
    name = "WeightQuantBatchMatmulV2"
    for kind, weight_kind, layout, group, scale_shape in (
        ("F16", "I8", "dense", 0, (1,)),
        ("Bf16", "I8", "transposed", 0, (4,)),
        ("F16", "I4", "transposed", 32, (3, 4)),
    ):
        x, weight = (
            drawn(kind, (2, 80), span=(-32, 32)).stored("dense"),
            drawn(weight_kind, (80, 4), 1).stored(layout),
        )
        scale, offset = dense(
            drawn(kind, scale_shape, 2, (1, 9)), drawn(kind, scale_shape, 3)
        )
        bias = drawn("F16" if kind == "F16" else "F32", (4,), 4).stored("dense")
        scales, offsets = (
            t.values.repeat(32, 0)[:80] if group else t.values for t in (scale, offset)
        )
        y = x.values @ rounded(kind, (weight.values + offsets) * scales) + bias.values
        yield call(
            name,
            x,
            weight,
            scale,
            *dense(out(kind, y)),
            offset=offset,
            bias=bias,
            group=group,
        )
        y = x.values @ rounded(kind, weight.values * scales)
        yield call(name, x, weight, scale, *dense(out(kind, y)), group=group)
    y8 = out("I8", np.clip(np.round(y * 16), -128, 127)).stored("dense")
    yield call(
        name,
        x,
        weight,
        scale,
        y8,
        group=group,
        output_scale=packed(np.array([16])).stored("dense"),
    )
    yield refused(name, x, weight, drawn("F16", (4, 4)), out("F16", y), group=20)


def both_quantised() -> Iterator[Case]:
    name = "QuantMatmulV4"
    a, b = dense(drawn("I8", (2, 3, 40)), drawn("I8", (40, 4), 1))
    scale, per_token = dense(
        drawn("F32", (4,), 2, (1, 9)), drawn("F32", (3,), 3, (1, 9))
    )
    whole, fraction = dense(drawn("I32", (4,), 4), drawn("F32", (4,), 5))
    sums = a.values @ b.values
    y = sums * scale.values * per_token.values[:, None] + fraction.values
    yield call(name, a, b, scale, out("F16", y), per_token=per_token, bias=fraction)
    yield call(
        name,
        a,
        b.stored("tiled"),
        scale,
        out("Bf16", (sums + whole.values) * scale.values),
        bias=whole,
    )
    yield call(
        name,
        a,
        b.stored("transposed"),
        scale,
        out("I32", sums + whole.values),
        bias=whole,
    )
    swapped = dense(drawn("I8", (40, 3)), drawn("I8", (4, 40), 1))
    y = swapped[0].values.T @ swapped[1].values.T
    yield call(name, *swapped, scale, out("I32", y), transpose_a=True, transpose_b=True)
    small = scale.values / 16
    yield call(name, a, b, packed(small).stored("dense"), out("F16", sums * small))
    y = np.clip(np.round(sums * small + fraction.values), -128, 127)
    yield call(name, a, b, packed(small).stored("dense"), out("I8", y), offset=fraction)
    yield refused(name, a, b, scale, out("F32", sums))
    a, b = dense(drawn("I4", (3, 16)), drawn("I4", (16, 4), 1))
    y = a.values @ b.values * scale.values * per_token.values[:, None]
    yield call(name, a, b, scale, out("F16", y), per_token=per_token)


GROUPS = (floats, formats, dynamic, weight_only, both_quantised)
