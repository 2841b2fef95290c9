//! Quantisation, and products of quantised matrices.

use super::gemm::{Matrix, add_product};
use super::matmul::Factors;
use super::prelude::*;

/// `tensor` as 4-bit values if it is `I32`, where each holds eight along the inner axis.
fn unpacked(tensor: Tensor) -> KernelResult<Tensor> {
    let is_transposed = tensor.is_transposed();
    let mut stored = if is_transposed { tensor.transposed() } else { tensor };
    require!(stored.is_contiguous(), "`{}` must be contiguous, or transposed", stored.name);
    if stored.kind == I32 {
        require!(
            stored.tiles.is_none() && stored.rank() > 0,
            "the emulator unpacks I32 only from plain matrices"
        );
        let mut shape = stored.shape.clone();
        shape[stored.rank() - 1] *= 8;
        stored = Tensor { kind: I4, offset: stored.offset * 8, ..stored.packed(&shape) };
    }
    require!(
        stored.kind != I4 || stored.row_len() % 2 == 0,
        "the inner axis of `{}` must be even",
        stored.name
    );
    Ok(if is_transposed { stored.transposed() } else { stored })
}

/// The nearest value that an integer type of these `bits` holds.
pub(super) fn saturate(value: f64, bits: u32) -> f64 {
    let limit = f64::from(1 << (bits - 1));
    value.round_ties_even().clamp(-limit, limit - 1.0)
}

/// The scale and the offset in each value. `aclnnTransQuantParam` packs both into 64 bits.
fn read_scales(call: &KernelCall, scale: &Tensor) -> KernelResult<Vec<(f64, f64)>> {
    if scale.kind.is_float() {
        return Ok(scale.read(call)?.into_iter().map(|scale| (scale, 0.0)).collect());
    }
    let unpack =
        |bits: i64| (f32::from_bits(bits as u32 & 0xffff_e000).into(), (bits << 18 >> 55) as f64);
    Ok(scale.read(call)?.into_iter().map(unpack).collect())
}

/// Has `change` apply an optional tensor, which has been expanded to the shape of `values`.
fn apply(
    call: &KernelCall,
    values: &mut [f64],
    tensor: Option<&Tensor>,
    change: fn(&mut f64, f64),
) -> KernelResult {
    let others = tensor.map(|tensor| tensor.read(call)).transpose()?;
    values
        .iter_mut()
        .zip(others.into_iter().flatten())
        .for_each(|(value, other)| change(value, other));
    Ok(())
}

/// An optional tensor of one of these types, expanded to `shape`.
fn spread(
    tensor: Option<Tensor>,
    types: &[ElementType],
    shape: &[usize],
) -> KernelResult<Option<Tensor>> {
    tensor.map(|tensor| tensor.require_type(types).and(tensor.expand(shape))).transpose()
}

pub fn dynamic(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, smooth) = (args.tensor("x")?, args.optional_tensor("smoothScales")?);
    let (y, scales_out) = (args.tensor("yOut")?, args.tensor("scaleOut")?);
    let is_recent = args.product().is_recent();
    x.require_type(HALVES).and(x.require_rank(2..=8))?;
    y.require_type(if is_recent { &[I4, I8, I32] } else { &[I8] })?;
    require!(
        is_recent || x.row_len() % 32 == 0,
        "on this product, the last axis of `x` must be a multiple of 32"
    );
    let y = if y.kind == I8 { y } else { unpacked(y)? };
    y.require_shape(&x.shape).and(scales_out.require_type(&[F32]))?;
    scales_out.require_shape(&x.shape[..x.rank() - 1])?;
    smooth.iter().try_for_each(|smooth| smooth.require_shape(&x.shape[x.rank() - 1..]))?;
    let (smooth, bits) = (spread(smooth, &[x.kind], &x.shape)?, if y.kind == I4 { 4 } else { 8 });
    let plan = Plan::new(move |call| {
        let (mut values, mut scales) = (x.read::<f64>(call)?, zeros(scales_out.len())?);
        apply(call, &mut values, smooth.as_ref(), |x, smooth| *x *= smooth)?;
        for (row, scale) in values.chunks_mut(x.row_len()).zip(&mut scales) {
            *scale = row.iter().fold(0.0, |most, x| x.abs().max(most)) / saturate(f64::MAX, bits);
            row.iter_mut().for_each(|x| *x = saturate(*x / *scale, bits));
        }
        y.write(call, &values).and(scales_out.write::<f64>(call, &scales))
    });
    Ok(plan.reducing())
}

pub fn weight_matmul(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, weight) = (args.matrix("x")?, args.matrix("weight")?);
    let (scale, offset) =
        (args.matrix("antiquantScale")?, args.optional_tensor("antiquantOffset")?);
    let (out_scale, out_offset) =
        (args.optional_tensor("quantScale")?, args.optional_tensor("quantOffset")?);
    let (bias, group, y) = (
        args.optional_tensor("bias")?,
        args.value::<i32>("antiquantGroupSize")?,
        args.tensor("y")?,
    );
    x.require_type(HALVES).and(scale.require_type(&[x.kind]))?;
    weight.require_type(if args.product().is_recent() { &[I4, I8, I32] } else { &[I8] })?;
    let (x, weight) = (unpacked(x)?, unpacked(weight)?);
    let ([rows, inner], [_, columns]) = (x.axes()?, weight.axes()?);
    weight.require_shape(&[inner, columns]).and(y.require_shape(&[rows, columns]))?;
    y.require_type(&[if out_scale.is_some() { I8 } else { x.kind }])?;
    require!(
        group == 0 || (group % 32 == 0 && (32..inner as i64).contains(&group.into())),
        "antiquantGroupSize is {group}, and must be 0 or a multiple of 32 below {inner}"
    );
    let group_len = if group == 0 { inner.max(1) } else { group as usize };
    let groups = [inner.div_ceil(group_len).max(1), columns];
    if group != 0 {
        scale.require_shape(&groups)?;
    }
    offset.iter().try_for_each(|offset| offset.require_like(&scale))?;
    let (scale, offset) = (scale.expand(&groups)?, spread(offset, &[x.kind], &groups)?);
    let row = [1, columns];
    let bias = spread(bias, &[if x.kind == F16 { F16 } else { F32 }], &row)?;
    require!(out_offset.is_none() || out_scale.is_some(), "`quantOffset` needs `quantScale`");
    let (out_scale, out_offset) =
        (spread(out_scale, &[U64, F32], &y.shape)?, spread(out_offset, &[F32], &y.shape)?);
    let bias = spread(bias, FLOATS, &y.shape)?;
    let plan = Plan::new(move |call| {
        let (mut weights, scales) = (weight.read::<f64>(call)?, scale.read::<f64>(call)?);
        let mut offsets = zeros(scales.len())?;
        apply(call, &mut offsets, offset.as_ref(), |zero, offset| *zero = offset)?;
        for (at, weight) in weights.iter_mut().enumerate() {
            let own = at / columns / group_len * columns + at % columns;
            *weight = (*weight + offsets[own]) * scales[own];
        }
        x.kind.round(&mut weights);
        let (left, mut values) = (x.read(call)?, zeros(y.len())?);
        let (left, right) = (
            Matrix::row_major(&left, [rows, inner]),
            Matrix::row_major(&weights, [inner, columns]),
        );
        add_product(left, right, &mut values, columns);
        apply(call, &mut values, bias.as_ref(), |value, bias| *value += bias)?;
        if let Some(out_scale) = &out_scale {
            let scaled = values.iter_mut().zip(read_scales(call, out_scale)?);
            scaled.for_each(|(value, (scale, offset))| *value = *value * scale + offset);
            apply(call, &mut values, out_offset.as_ref(), |value, offset| *value += offset)?;
            values.iter_mut().for_each(|value| *value = saturate(*value, 8));
        }
        y.write(call, &values)
    });
    Ok(plan.reducing())
}

/// The types of bias that go with the other types, or none if the vendor's table has no such row.
fn bias_types(
    product: Product,
    [x, scale, out]: [ElementType; 3],
    per_token: bool,
) -> Option<&'static [ElementType]> {
    Some(match (x, scale, per_token, out) {
        (_, U64 | I64, false, F16) | (I8, U64 | I64, false, I8) => &[I32],
        (I8, U64 | I64, false, Bf16) if product == Product::Atlas350 => &[I32],
        (_, F32, true, F16) if product.is_recent() => &[I32, F16, F32],
        (_, F32, true, F16) => &[I32],
        (I8, F32 | Bf16, _, Bf16) | (I4, F32 | Bf16, true, Bf16) => &[I32, Bf16, F32],
        (I8, F32 | Bf16, false, I32) if product.is_recent() => &[I32],
        _ => return None,
    })
}

pub fn matmul(args: &mut Arguments) -> KernelResult<Plan> {
    let (a, b, scale) = (args.matrix("x1")?, args.matrix("x2")?, args.tensor("scale")?);
    let (offset, per_token) =
        (args.optional_tensor("offset")?, args.optional_tensor("pertokenScale")?);
    let bias = args.optional_tensor("bias")?;
    let mut operand = |tensor: Tensor, flag| {
        tensor.require_type(if args.product().is_recent() { &[I4, I8, I32] } else { &[I8] })?;
        let tensor = tensor.require_rank(2..=6).and_then(|()| unpacked(tensor))?;
        let is_wide = tensor.kind == I8 && scale.kind.is_float() && args.product().is_recent();
        require!(
            is_wide || tensor.row_len() <= 65535,
            "the last axis of `{}` is above 65535",
            tensor.name
        );
        KernelResult::Ok(if args.value(flag)? { tensor.transposed() } else { tensor })
    };
    let (a, b) = (operand(a, "transposeX1")?, operand(b, "transposeX2")?);
    let out = args.tensor("out")?;
    b.require_type(&[a.kind]).and(scale.axes::<1>())?;
    let kinds = [a.kind, scale.kind, out.kind];
    let refusal = || {
        let with = if per_token.is_some() { "with" } else { "without" };
        format!("the inputs, `scale` and `out` cannot be {kinds:?} {with} a scale for each token")
    };
    let bias_types = bias_types(args.product(), kinds, per_token.is_some()).ok_or_else(refusal)?;
    require!(offset.is_none() || out.kind == I8, "`offset` needs an `out` of I8");
    let Factors { a, b, sizes: [rows, inner, columns], shape } = Factors::new(&a, &b)?;
    out.require_shape(&shape)?;
    per_token.iter().try_for_each(|scales| scales.require_shape(&[shape[shape.len() - 2]]))?;
    let per_token = spread(per_token.map(|scales| scales.with_unit_axis(1)), &[F32], &shape)?;
    let (scale, offset, bias) =
        (scale.expand(&shape)?, spread(offset, &[F32], &shape)?, spread(bias, bias_types, &shape)?);
    let plan = Plan::new(move |call| {
        // An `f64` holds every sum of these integers exactly.
        let (a, b, mut values) = (a.read::<f64>(call)?, b.read(call)?, zeros(out.len())?);
        for (at, sums) in values.chunks_mut((rows * columns).max(1)).enumerate() {
            let left = Matrix::row_major(&a[at * rows * inner..], [rows, inner]);
            add_product(
                left,
                Matrix::row_major(&b[at * inner * columns..], [inner, columns]),
                sums,
                columns,
            );
        }
        let plus = |value: &mut f64, other| *value += other;
        apply(call, &mut values, bias.as_ref().filter(|bias| bias.kind == I32), plus)?;
        if out.kind != I32 {
            for (value, (scale, offset)) in values.iter_mut().zip(read_scales(call, &scale)?) {
                *value = *value * scale + if out.kind == I8 { offset } else { 0.0 };
            }
        }
        apply(call, &mut values, per_token.as_ref(), |value, scale| *value *= scale)?;
        apply(call, &mut values, bias.as_ref().filter(|bias| bias.kind != I32), plus)?;
        apply(call, &mut values, offset.as_ref(), plus)?;
        if out.kind == I8 {
            values.iter_mut().for_each(|value| *value = saturate(*value, 8));
        }
        out.write(call, &values)
    });
    Ok(plan.reducing())
}
