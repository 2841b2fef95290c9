//! Operators that copy, convert or set elements.

use aclrt::sys::ACL_FORMAT_FRACTAL_NZ;

use super::super::tiles::Tiles;
use super::prelude::*;

fn copying(from: Tensor, to: Tensor) -> Plan {
    Plan::new(move |call| from.copy_to(call, &to))
}

pub fn cast(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, to, out) = (args.tensor("self")?, args.element_type("dtype")?, args.tensor("out")?);
    x.require_type(ALL).and(out.require_type(&[to])).and(out.require_shape(&x.shape))?;
    require!(to != I4 || args.product() == Product::Atlas350, "this product cannot convert to I4");
    Ok(copying(x, out))
}

pub fn copy(args: &mut Arguments) -> KernelResult<Plan> {
    let (to, from) = (args.tensor("selfRef")?, args.tensor("src")?);
    to.require_type(ALL).and(from.require_type(ALL))?;
    Ok(copying(from.expand(&to.shape)?, to))
}

pub fn cat(args: &mut Arguments) -> KernelResult<Plan> {
    let (mut parts, dim, out) = (args.tensors("tensors")?, args.value("dim")?, args.tensor("out")?);
    let types = if args.product() == Product::Atlas350 { ALL } else { COMMON };
    parts.iter().chain([&out]).try_for_each(|tensor| tensor.require_type(types))?;
    let kind = parts.iter().map(|part| part.kind).reduce(ElementType::promote);
    out.require_holds(kind.ok_or("`tensors` is empty")?)?;
    // As in PyTorch, an empty vector joins tensors of any shape.
    parts.retain(|part| part.shape != [0]);
    let Some(first) = parts.first() else { return Ok(Plan::new(|_| Ok(()))) };
    first.require_rank(1..=8)?;
    let (axis, mut shape) = (first.axis(dim)?, first.shape.clone());
    let mut copies = Vec::new();
    let mut end = 0;
    for part in parts {
        shape[axis] = part.shape.get(axis).copied().unwrap_or_default();
        part.require_shape(&shape)?;
        copies.push((part, end..end + shape[axis]));
        end += shape[axis];
    }
    shape[axis] = end;
    let out = out.filled_as(&shape)?;
    Ok(Plan::new(move |call| {
        copies
            .iter()
            .try_for_each(|(part, range)| part.copy_to(call, &out.narrow(axis, range.clone())?))
    }))
}

fn set_all<T: Value>(call: &KernelCall, to: &Tensor, value: T) -> KernelResult {
    let mut values = zeros(to.len())?;
    values.fill(value);
    to.write(call, &values)
}

pub fn zero(args: &mut Arguments) -> KernelResult<Plan> {
    let x = args.tensor("selfRef")?;
    x.require_type(&[COMMON, &[U16]].concat())?;
    Ok(Plan::new(move |call| set_all(call, &x, 0)))
}

pub fn fill(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, value) = (args.tensor("selfRef")?, args.scalar("value")?);
    x.require_type(if args.product().is_recent() { ALL } else { COMMON })?;
    Ok(Plan::new(move |call| match value.kind.is_float() {
        true => set_all::<f64>(call, &x, value.get()),
        false => set_all::<i64>(call, &x, value.get()),
    }))
}

/// Copies `x` to `out`, with `value` at each row-major position for which `replaces` holds.
fn replace(
    call: &KernelCall,
    [x, out]: [&Tensor; 2],
    value: Option<Scalar>,
    replaces: impl Fn(usize) -> bool,
) -> KernelResult {
    fn replaced<T: Value>(
        mut values: Vec<T>,
        value: Option<Scalar>,
        replaces: impl Fn(usize) -> bool,
    ) -> Vec<T> {
        let value = value.map_or(T::zeroed(), Scalar::get);
        (0..values.len()).filter(|&at| replaces(at)).for_each(|at| values[at] = value);
        values
    }
    match x.kind.is_float() {
        true => out.write(call, &replaced::<f64>(x.read(call)?, value, replaces)),
        false => out.write(call, &replaced::<i64>(x.read(call)?, value, replaces)),
    }
}

pub fn masked_fill(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, mask, value) = (args.tensor("selfRef")?, args.tensor("mask")?, args.scalar("value")?);
    x.require_type(&[Bool, I8, I32, I64, F16, Bf16, F32]).and(mask.require_type(&[Bool]))?;
    let mask = mask.expand(&x.shape)?;
    Ok(Plan::new(move |call| {
        let mask = mask.read::<f32>(call)?;
        replace(call, [&x, &x], Some(value), |at| mask[at] != 0.0)
    }))
}

/// Zeroes each element for which `clears(column - row, diagonal)` holds.
fn triangle(args: &mut Arguments, clears: fn(&i64, &i64) -> bool) -> KernelResult<Plan> {
    let (x, diagonal) = (args.tensor("self")?, args.value("diagonal")?);
    let out = args.output_or(&x)?;
    x.require_type(ALL).and(x.require_rank(2..=8)).and(out.require_like(&x))?;
    let (rows, columns) = (x.shape[x.rank() - 2], x.row_len());
    Ok(Plan::new(move |call| {
        let distance = |at| (at % columns) as i64 - (at / columns % rows) as i64;
        replace(call, [&x, &out], None, |at| clears(&distance(at), &diagonal))
    }))
}

pub fn tril(args: &mut Arguments) -> KernelResult<Plan> {
    triangle(args, i64::gt)
}

pub fn triu(args: &mut Arguments) -> KernelResult<Plan> {
    triangle(args, i64::lt)
}

pub fn arange(args: &mut Arguments) -> KernelResult<Plan> {
    let scalars = [args.scalar("start")?, args.scalar("end")?, args.scalar("step")?];
    let out = args.tensor("out")?;
    out.require_type(&[I32, I64, F16, Bf16, F32, F64])?;
    let [start, end, step] = scalars.map(Scalar::get::<f64>);
    let [first, last, stride] = scalars.map(Scalar::get::<i64>);
    let steps = match out.kind.is_float() {
        true => (end - start) / step,
        false => (i128::from(last) - i128::from(first)) as f64 / stride as f64,
    };
    require!(
        steps.is_finite() && steps >= 0.0,
        "steps of {step} do not lead from {start} to {end}"
    );
    // CANN takes the length from `out`. Floats may round either way, so one more or less is allowed.
    let len = out.len();
    require!(
        (len as f64 - steps.ceil()).abs() <= u8::from(out.kind.is_float()).into(),
        "`out` has {len} elements, and the range has {}",
        steps.ceil()
    );
    Ok(Plan::new(move |call| {
        let positions = 0..len as i64;
        match out.kind.is_float() {
            true => {
                out.write(call, &positions.map(|at| start + at as f64 * step).collect::<Vec<_>>())
            }
            false => out.write(
                call,
                &positions
                    .map(|at| first.wrapping_add(at.wrapping_mul(stride)))
                    .collect::<Vec<_>>(),
            ),
        }
    }))
}

/// The result is padded, and nothing tells the operator whether the allocation has room for that.
pub fn tile_in_place(args: &mut Arguments) -> KernelResult<Plan> {
    let weight = args.tensor("mmWeightRef")?;
    let product = args.product();
    weight.require_type(if product.is_recent() { &[U8, I8, F16, Bf16] } else { &[I8, F16] })?;
    let batches = weight.kind == I8 || matches!(product, Product::AtlasA2 | Product::AtlasA3);
    weight.require_rank(2..=if batches { 6 } else { 2 })?;
    let tiles = Tiles::new(&weight.shape, Tiles::usual_width(weight.kind));
    let address = weight.address.wrapping_add((weight.offset * weight.kind.size()) as u64);
    let tiled = Tensor { tiles: Some(tiles), address, offset: 0, ..weight.packed(&weight.shape) };
    args.call.redescribe(weight.descriptor, |view| {
        view.storage = view.shape[..view.shape.len() - 2].to_vec();
        view.storage.extend(tiles.axes().map(|len| len as i64));
        (view.format, view.strides) = (ACL_FORMAT_FRACTAL_NZ, None);
        (view.address, view.offset) = (address as usize, 0);
    });
    let bytes = tiles.len().saturating_mul(weight.kind.size());
    Ok(copying(weight, tiled).with_workspace(bytes))
}

pub fn format_cast(args: &mut Arguments) -> KernelResult<Plan> {
    let (from, to) = (args.matrix("srcTensor")?, args.matrix("dstTensor")?);
    from.require_type(&[U8, I8, U32, I32, F16, Bf16, F32]).and(from.require_rank(2..=6))?;
    to.require_like(&from).and(from.require_contiguous()).and(to.require_contiguous())?;
    require!(
        from.tiles.is_some() != to.tiles.is_some(),
        "exactly one of the two tensors must be FRACTAL_NZ"
    );
    Ok(copying(from, to))
}
