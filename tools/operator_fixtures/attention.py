"""Rotary embeddings and fused attention."""

from collections.abc import Iterator

import numpy as np
from cases import Array, Case, Shape, Tensor, call, drawn, given, out, refused, softmax

V2, V3, V4 = (f"FusedInferAttentionScoreV{version}" for version in (2, 3, 4))


def rotated(x: Array, cos: Array, sin: Array, mode: str) -> Array:
    if mode == "interleave":
        turned = np.stack([-x[..., 1::2], x[..., ::2]], -1).reshape(x.shape)
    else:
        parts = np.split(x, 2 if mode == "half" else 4, -1)
        pairs = zip(parts[::2], parts[1::2], strict=True)
        turned = np.concatenate([half for a, b in pairs for half in (-b, a)], -1)
    return np.asarray(x * cos + turned * sin)


def rotary() -> Iterator[Case]:
    name = "RotaryPositionEmbedding"
    for kind, mode, shape in (
        ("Bf16", 0, (1, 3, 1, 4)),
        ("F32", 0, (2, 1, 2, 4)),
        ("F16", 1, (1, 3, 1, 4)),
    ):
        x, cos, sin = (
            drawn(kind, (2, 3, 2, 4)),
            drawn(kind, shape, 1),
            drawn(kind, shape, 2),
        )
        y = out(
            kind,
            rotated(x.values, cos.values, sin.values, ("half", "interleave")[mode]),
        )
        yield call(name, x, cos, sin, mode, y.stored("dense"))
    yield refused(name, x, x, x, 1, y)

    name = "ApplyRotaryPosEmbV2"
    query, key = dense("F16", (1, 2, 2, 128)), dense("F16", (1, 2, 1, 128), 1)
    cos, sin = dense("F16", (1, 2, 1, 128), 2), dense("F16", (1, 2, 1, 128), 3)
    for style in ("half", "interleave", "quarter"):
        both = (
            x.becomes(rotated(x.values, cos.values, sin.values, style))
            for x in (query, key)
        )
        yield call(name, *both, cos, sin, 1, style)

    query, key, cache = (
        dense("F32", (2, 16)),
        dense("F32", (2, 8), 1),
        dense("F32", (5, 6), 2),
    )
    for style, sections, rows in (
        ("half", None, [4, 1]),
        ("interleave", None, [0, 3]),
        ("half", [1, 1, 1], [[4, 1], [0, 2], [3, 3]]),
    ):
        positions = given("I64", rows).stored("dense")
        each_angle = np.broadcast_to(positions.values, (3, 2)).T
        halves = (
            cache.values[each_angle, np.arange(3) + start][:, None] for start in (0, 3)
        )
        tables = [
            np.tile(half, 2) if style == "half" else half.repeat(2, -1)
            for half in halves
        ]
        results = []
        for x in (query, key):
            heads = x.values.reshape(2, -1, 8).copy()
            heads[..., :6] = rotated(heads[..., :6], tables[0], tables[1], style)
            results.append(out("F32", heads.reshape(2, -1)).stored("dense"))
        yield call(
            "RopeWithSinCosCache",
            positions,
            query,
            key,
            cache,
            sections,
            8,
            style == "half",
            *results,
        )


def dense(kind: str, shape: Shape, seed: int = 0) -> Tensor:
    return drawn(kind, shape, seed).stored("dense")


SCALE = 0.03


def attend(
    query: Array, keys: Array, values: Array, bias: Array | float = 0
) -> tuple[Array, Array]:
    """For one sequence of token × head × width. Gives the result, and the log-sum of the scores."""
    keys, values = (x.repeat(query.shape[1] // x.shape[1], 1) for x in (keys, values))
    scores = np.einsum("qhd,khd->hqk", query, keys) * SCALE + bias
    return np.einsum("hqk,khd->qhd", softmax(scores), values), np.log(
        np.exp(scores).sum(-1)
    )


def hiding(hidden: Array) -> Array:
    return np.where(hidden, -np.inf, 0)


def fused(
    operator: str,
    query: Tensor,
    keys: list[Tensor],
    values: list[Tensor],
    result: Array,
    **options: object,
) -> Case:
    kind = "I8" if "output_scale" in options else query.kind
    return call(
        operator,
        query,
        keys,
        values,
        out(kind, result).stored("dense"),
        scale=SCALE,
        **options,
    )


def triangle() -> Tensor:
    return Tensor(
        "Bool", np.empty((2048, 2048), bool), {"triangle": True, "layout": "dense"}
    )


def padded() -> Iterator[Case]:
    query, keys, values = (
        dense("F16", (2, tokens, heads, 16), seed)
        for seed, (tokens, heads) in enumerate(((3, 4), (6, 2), (6, 2)))
    )
    common = {"heads": 4, "key_heads": 2, "layout": "BSND"}

    def expect(bias: Array, lengths: tuple[int, int] = (6, 6)) -> Array:
        full = np.broadcast_to(bias, (2, 4, 3, 6))
        return np.stack(
            [
                attend(
                    query.values[at],
                    keys.values[at, :n],
                    values.values[at, :n],
                    full[at, ..., :n],
                )[0]
                for at, n in enumerate(lengths)
            ]
        )

    def case(operator: str, result: Array, **options: object) -> Case:
        return fused(operator, query, [keys], [values], result, **common, **options)

    yield case(V2, expect(np.zeros(1), (4, 6)), key_lengths=[4, 6])
    ahead = np.arange(6) - np.arange(3)[:, None]
    yield case(V2, expect(hiding(ahead > 0)), mask=triangle(), sparse_mode=2)
    yield case(
        V3,
        expect(hiding(np.stack([ahead > 2, ahead > 3])[:, None]), (5, 6)),
        mask=triangle(),
        sparse_mode=3,
        key_lengths=[5, 6],
    )
    yield case(
        V4,
        expect(hiding((ahead < 1) | (ahead > 4))),
        mask=triangle(),
        sparse_mode=4,
        before=2,
        after=1,
    )
    mask, bias = dense("Bool", (2, 1, 3, 6), 5), dense("F16", (1, 4, 3, 6), 4)
    sums = [
        attend(query.values[at], keys.values[at], values.values[at], bias.values[0])[1]
        for at in (0, 1)
    ]
    yield case(V2, expect(hiding(mask.values)), mask=mask, sparse_mode=1)
    yield case(
        V2,
        expect(bias.values),
        bias=bias,
        log_sums=out("F32", np.stack(sums)[..., None]).stored("dense"),
    )
    plain = expect(np.zeros(1))
    yield case(
        V2,
        plain * (np.arange(3) < np.array([[2], [3]]))[..., None, None],
        query_lengths=[2, 3],
    )
    scale = given("F32", [40]).stored("dense")
    yield case(V2, np.clip(np.round(plain * 40), -128, 127), output_scale=scale)
    yield {**case(V2, plain, mask=mask, sparse_mode=3), "refused": True}
    yield {**case(V2, plain, key_lengths=[7, 1]), "refused": True}
    floats = drawn("F32", (1, 1, 1, 16))
    yield {
        **fused(V2, floats, [floats], [floats], floats.values, heads=1, layout="BSND"),
        "refused": True,
    }

    # A decode step from keys and values of i8, with a scale for each token.
    query, cache = dense("F16", (2, 1, 2, 16)), dense("I8", (2, 5, 1, 16), 1)
    scales = [drawn("F32", (1, 2, 5), seed, (1, 5)).stored("dense") for seed in (2, 3)]
    both = [cache.values * each.values.reshape(2, 5, 1, 1) for each in scales]
    result = np.stack(
        [attend(query.values[at], both[0][at], both[1][at])[0] for at in (0, 1)]
    )
    yield fused(
        V2,
        query,
        [cache],
        [cache],
        result,
        heads=2,
        key_heads=1,
        layout="BSND",
        key_scale=scales[0],
        value_scale=scales[1],
        cache_mode=1,
    )

    # One tensor for each sequence, with the heads before the tokens.
    query = dense("Bf16", (2, 2, 3, 16))
    parts = [dense("Bf16", (1, 1, tokens, 16), tokens) for tokens in (5, 2)]
    results = [
        attend(
            *(
                x.swapaxes(0, 1)
                for x in (query.values[at], part.values[0], part.values[0])
            )
        )[0]
        for at, part in enumerate(parts)
    ]
    yield fused(
        V2,
        query,
        parts,
        parts,
        np.stack(results),
        heads=2,
        key_heads=1,
        layout="BNSD_BSND",
    )


def paged() -> Iterator[Case]:
    table = given("I32", [[3, 0], [2, 1]]).stored("dense")
    # A decode step, a prefill of more than one block of queries, and a decode step from i8.
    for operator, kind, queries, page, lengths in (
        (V2, "Bf16", 1, 16, [20, 7]),
        (V2, "Bf16", 140, 128, [150, 256]),
        ("IncreFlashAttentionV4", "F16", 1, 16, [32, 17]),
        (V3, "I8", 1, 32, [40, 64]),
    ):
        query = dense("F16" if kind == "I8" else kind, (2, queries, 64))
        caches = [dense(kind, (4, page, 32), seed) for seed in (1, 2)]
        options: dict[str, object] = {
            "heads": 4,
            "key_heads": 2,
            "layout": "BSH",
            "table": table,
            "page": page,
        }
        tokens = [cache.values[table.values].reshape(2, -1, 2, 16) for cache in caches]
        if kind == "I8":
            scale, offset = (
                drawn("F16", (2, 32), 3, (1, 4)).stored("dense"),
                dense("F16", (2, 32), 4),
            )
            tokens = [
                (tokens[at] + offset.values[at].reshape(2, 16))
                * scale.values[at].reshape(2, 16)
                for at in (0, 1)
            ]
            options |= {"cache_scale": scale, "cache_offset": offset, "cache_mode": 0}
        if queries > 1:
            options |= {"mask": triangle(), "sparse_mode": 3}
        results = []
        for at, n in enumerate(lengths):
            future = np.arange(n) > np.arange(n - queries, n)[:, None]
            heads = query.values[at].reshape(-1, 4, 16)
            results.append(
                attend(heads, tokens[0][at, :n], tokens[1][at, :n], hiding(future))[0]
            )
        result = np.reshape(results, query.values.shape)
        yield fused(
            operator,
            query,
            caches[:1],
            caches[1:],
            result,
            key_lengths=lengths,
            **options,
        )
    yield {
        **fused(operator, query, caches[:1], caches[1:], result, **options),
        "refused": True,
    }


def packed() -> Iterator[Case]:
    query, keys, values = (
        dense("Bf16", (tokens, heads, 128), seed)
        for seed, (tokens, heads) in enumerate(((5, 2), (7, 1), (7, 1)))
    )
    spans = ((slice(0, 2), slice(0, 4)), (slice(2, 5), slice(4, 7)))
    options = {
        "heads": 2,
        "key_heads": 1,
        "layout": "TND",
        "query_lengths": [2, 5],
        "key_lengths": [4, 7],
    }
    results = [
        attend(query.values[q], keys.values[k], values.values[k]) for q, k in spans
    ]
    result, sums = (
        np.concatenate([r[0] for r in results]),
        np.concatenate([r[1].T for r in results]),
    )
    yield fused(V3, query, [keys], [values], result, **options)
    sink = dense("Bf16", (2,), 5)
    yield fused(
        V4,
        query,
        [keys],
        [values],
        result / (1 + np.exp(sink.values - sums))[..., None],
        sink=sink,
        **options,
    )
    of_query, of_keys = dense("Bf16", (5, 2, 64), 3), dense("Bf16", (7, 1, 64), 4)
    joined = [
        np.concatenate([x.values, part.values], -1)
        for x, part in ((query, of_query), (keys, of_keys))
    ]
    result = np.concatenate(
        [attend(joined[0][q], joined[1][k], values.values[k])[0] for q, k in spans]
    )
    yield fused(
        V3,
        query,
        [keys],
        [values],
        result,
        query_rope=of_query,
        key_rope=of_keys,
        **options,
    )


GROUPS = (rotary, padded, paged, packed)
