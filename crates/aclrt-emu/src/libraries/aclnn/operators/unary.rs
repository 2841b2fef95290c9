//! Functions of each element, and the gated activations.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use super::binary::with_scalar;
use super::prelude::*;

/// `out = function(x)`, with `exact` in its place for integers.
fn map_exactly(
    (x, out): (Tensor, Tensor),
    exact: impl Fn(i64) -> i64 + Send + Sync + 'static,
    function: impl Fn(f64) -> f64 + Send + Sync + 'static,
) -> KernelResult<Plan> {
    if x.kind.is_float() {
        return map((x, out), function);
    }
    out.require_shape(&x.shape)?;
    Ok(Plan::new(move |call| {
        let values: Vec<_> = x.read(call)?.into_iter().map(&exact).collect();
        out.write(call, &values)
    }))
}

fn map(
    (x, out): (Tensor, Tensor),
    function: impl Fn(f64) -> f64 + Send + Sync + 'static,
) -> KernelResult<Plan> {
    out.require_shape(&x.shape)?;
    Ok(Plan::new(move |call| {
        let values: Vec<_> = x.read(call)?.into_iter().map(&function).collect();
        out.write(call, &values)
    }))
}

fn input(args: &mut Arguments, types: &[ElementType]) -> KernelResult<Tensor> {
    let x = args.tensor("self")?;
    x.require_type(types).map(|()| x)
}

/// `x`, and an output of its type.
fn same(args: &mut Arguments, x: Tensor) -> KernelResult<(Tensor, Tensor)> {
    let out = args.output_or(&x)?;
    out.require_type(&[x.kind]).map(|()| (x, out))
}

/// `x`, and an output that its type converts to.
fn converted(args: &mut Arguments, x: Tensor) -> KernelResult<(Tensor, Tensor)> {
    let out = args.output_or(&x)?;
    out.require_holds(x.kind).map(|()| (x, out))
}

/// A function whose result is a float, whatever the input's type.
fn real(
    args: &mut Arguments,
    types: &[ElementType],
    function: fn(f64) -> f64,
) -> KernelResult<Plan> {
    let x = input(args, types)?;
    let out = args.output_or(&x)?;
    out.require_type(if types.contains(&F64) { REALS } else { FLOATS })?;
    map((x, out), function)
}

pub fn abs(args: &mut Arguments) -> KernelResult<Plan> {
    let x = input(args, COMMON)?;
    map_exactly(same(args, x)?, i64::wrapping_abs, f64::abs)
}

pub fn neg(args: &mut Arguments) -> KernelResult<Plan> {
    let x = input(args, &[I8, I32, I64, F16, Bf16, F32, F64])?;
    map_exactly(converted(args, x)?, i64::wrapping_neg, |x| -x)
}

pub fn sign(args: &mut Arguments) -> KernelResult<Plan> {
    let x = input(args, &[Bool, I32, I64, F16, Bf16, F32, F64])?;
    map_exactly(same(args, x)?, i64::signum, |x| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)))
}

pub fn exp(args: &mut Arguments) -> KernelResult<Plan> {
    real(args, &[Bool, I64, F16, Bf16, F32, F64], f64::exp)
}

pub fn log(args: &mut Arguments) -> KernelResult<Plan> {
    real(args, COMMON, f64::ln)
}

pub fn sqrt(args: &mut Arguments) -> KernelResult<Plan> {
    real(args, COMMON, f64::sqrt)
}

pub fn sin(args: &mut Arguments) -> KernelResult<Plan> {
    real(args, COMMON, f64::sin)
}

pub fn cos(args: &mut Arguments) -> KernelResult<Plan> {
    real(args, COMMON, f64::cos)
}

pub fn tanh(args: &mut Arguments) -> KernelResult<Plan> {
    real(args, &[Bool, U8, I8, I16, I32, I64, F16, Bf16, F32], f64::tanh)
}

pub fn sigmoid(args: &mut Arguments) -> KernelResult<Plan> {
    real(args, COMMON, |x| 1.0 / (1.0 + (-x).exp()))
}

pub fn relu(args: &mut Arguments) -> KernelResult<Plan> {
    let x = input(args, &[U8, I8, I32, I64, F16, Bf16, F32])?;
    map_exactly(same(args, x)?, |x| x.max(0), |x| x.clamp(0.0, f64::INFINITY))
}

pub fn silu(args: &mut Arguments) -> KernelResult<Plan> {
    let x = input(args, FLOATS)?;
    map(same(args, x)?, |x| x / (1.0 + (-x).exp()))
}

fn gelu_by_tanh(x: f64) -> f64 {
    0.5 * x * (1.0 + ((2.0 / PI).sqrt() * (x + 0.044715 * x.powi(3))).tanh())
}

fn chosen_gelu(args: &mut Arguments) -> KernelResult<fn(f64) -> f64> {
    match args.value::<i64>("approximate")? {
        0 => Ok(|x| 0.5 * x * libm::erfc(-x * FRAC_1_SQRT_2)),
        1 => Ok(gelu_by_tanh),
        other => Err(format!("`approximate` is {other}, and must be 0 or 1").into()),
    }
}

pub fn gelu(args: &mut Arguments) -> KernelResult<Plan> {
    let x = input(args, FLOATS)?;
    map(same(args, x)?, gelu_by_tanh)
}

pub fn gelu_v2(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, gelu) = (input(args, FLOATS)?, chosen_gelu(args)?);
    map(same(args, x)?, gelu)
}

fn ramp(x: f64) -> f64 {
    (x / 6.0 + 0.5).clamp(0.0, 1.0)
}

pub fn hard_sigmoid(args: &mut Arguments) -> KernelResult<Plan> {
    map((input(args, &[I32, F16, Bf16, F32])?, args.tensor("out")?), ramp)
}

pub fn hard_swish(args: &mut Arguments) -> KernelResult<Plan> {
    real(args, FLOATS, |x| x * ramp(x))
}

pub fn elu(args: &mut Arguments) -> KernelResult<Plan> {
    let x = input(args, REALS)?;
    let mut next = |name| args.scalar(name).map(Scalar::get::<f64>);
    let (alpha, scale, input_scale) = (next("alpha")?, next("scale")?, next("inputScale")?);
    map(converted(args, x)?, move |x| {
        scale * if x > 0.0 { x } else { alpha * (x * input_scale).exp_m1() }
    })
}

pub fn leaky_relu(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, slope) = (input(args, REALS)?, args.scalar("negativeSlope")?.get::<f64>());
    map(converted(args, x)?, move |x| if x > 0.0 { x } else { slope * x })
}

pub fn softplus(args: &mut Arguments) -> KernelResult<Plan> {
    let x = input(args, FLOATS)?;
    let (beta, threshold): (f64, f64) =
        (args.scalar("beta")?.get(), args.scalar("threshold")?.get());
    map(
        converted(args, x)?,
        move |x| if beta * x > threshold { x } else { (beta * x).exp().ln_1p() / beta },
    )
}

pub fn threshold(args: &mut Arguments) -> KernelResult<Plan> {
    let x = input(args, &[U8, I8, I16, I32, I64, F16, Bf16, F32])?;
    let (threshold, value) = (args.scalar("threshold")?, args.scalar("value")?);
    let mut limit = [threshold.get()];
    x.kind.round::<f64>(&mut limit);
    map_exactly(
        same(args, x)?,
        move |x| if x <= threshold.get() { value.get() } else { x },
        move |x| if x <= limit[0] { value.get() } else { x },
    )
}

pub fn clamp(args: &mut Arguments) -> KernelResult<Plan> {
    let x = input(args, NUMBERS)?;
    let bounds = [args.optional_scalar("clipValueMin")?, args.optional_scalar("clipValueMax")?];
    require!(bounds.iter().any(Option::is_some) => ACLNN_ERR_PARAM_NULLPTR, "both bounds are null");
    bound(args, x, bounds)
}

pub fn clamp_min(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, least) = (input(args, NUMBERS)?, args.scalar("clipValueMin")?);
    bound(args, x, [Some(least), None])
}

pub fn clamp_max(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, most) = (input(args, NUMBERS)?, args.scalar("clipValueMax")?);
    bound(args, x, [None, Some(most)])
}

/// Where the bounds cross, the upper one wins. NaN stays NaN.
fn bound(args: &mut Arguments, x: Tensor, bounds: [Option<Scalar>; 2]) -> KernelResult<Plan> {
    fn limit<T: Value>(x: T, [least, most]: [Option<Scalar>; 2]) -> T {
        let x = least.map(Scalar::get).filter(|least| x < *least).unwrap_or(x);
        most.map(Scalar::get).filter(|most| x > *most).unwrap_or(x)
    }
    let out = args.output_or(&x)?;
    let kind = bounds.iter().flatten().fold(x.kind, |kind, bound| with_scalar(kind, bound.kind));
    out.require_type(NUMBERS).and(out.require_holds(kind))?;
    if kind.is_float() {
        return map((x, out), move |x| limit(x, bounds));
    }
    map_exactly((x, out), move |x| limit(x, bounds), move |x| limit(x, bounds))
}

/// The two halves of `x` along the axis that the next argument gives.
fn halves(args: &mut Arguments, x: &Tensor) -> KernelResult<[Tensor; 2]> {
    x.require_type(FLOATS).and(x.require_rank(1..=8))?;
    let axis = x.axis(args.value("dim")?)?;
    let both = x.split(axis, 2)?;
    Ok([both.select(axis, 0)?, both.select(axis, 1)?])
}

pub fn swiglu(args: &mut Arguments) -> KernelResult<Plan> {
    let x = args.tensor("x")?;
    let ([gate, up], out) = (halves(args, &x)?, args.tensor("out")?);
    out.require_like(&gate).and(x.require_contiguous()).and(out.require_contiguous())?;
    require!(
        args.product() != Product::AtlasInference
            || (x.len() > 0 && x.row_len() * x.kind.size() % 64 == 0),
        "on this product, the last axis of `x` must be a multiple of 64 bytes, and `x` not empty"
    );
    Ok(Plan::new(move |call| {
        let pairs = gate.read::<f32>(call)?.into_iter().zip(up.read::<f32>(call)?);
        let values: Vec<_> = pairs.map(|(gate, up)| gate / (1.0 + (-gate).exp()) * up).collect();
        out.write(call, &values)
    }))
}

pub fn geglu(args: &mut Arguments) -> KernelResult<Plan> {
    let x = args.tensor("self")?;
    let ([left, right], gelu) = (halves(args, &x)?, chosen_gelu(args)?);
    let (gate, up) = if args.value("activateLeft")? { (left, right) } else { (right, left) };
    let (out, gates_out) = (args.tensor("out")?, args.tensor("outGelu")?);
    out.require_like(&gate).and(gates_out.require_like(&gate))?;
    Ok(Plan::new(move |call| {
        let gates: Vec<_> = gate.read(call)?.into_iter().map(gelu).collect();
        let values: Vec<_> =
            up.read::<f64>(call)?.iter().zip(&gates).map(|(up, gate)| up * gate).collect();
        gates_out.write(call, &gates).and(out.write(call, &values))
    }))
}
