//! What each operator accepts, and the work that it plans.

use std::ffi::c_void;

use aclrt::sys::*;

use super::arithmetic;
use super::descriptor::Opaque;
use super::executor::Plan;
use super::number::{Number, Type};
use super::tensor::{Tensor, broadcast};
use super::validate::{Planner, invalid, require, require_computable};
use crate::Product;
use crate::api::entry::entry_points;
use crate::code::{Outcome, ensure, refuse};

const FLOATS: &[Type] = &[Type::F16, Type::Bf16, Type::F32];
const INDICES: &[Type] = &[Type::I32, Type::I64];

fn common_shape(a: &[usize], b: &[usize]) -> Outcome<Vec<usize>> {
    broadcast(a, b).ok_or_else(|| invalid(format!("shapes {a:?} and {b:?} do not broadcast")))
}

impl Planner<'_, '_> {
    /// The operands of an operator that works element by element, and the type it computes in.
    fn operands(&mut self, [a, b, out]: [Opaque; 3]) -> Outcome<([Tensor; 3], Type)> {
        let (a, b) = (self.tensor("self", a)?, self.tensor("other", b)?);
        let out = self.tensor("out", out)?;
        let (shape, kind) = (common_shape(&a.shape, &b.shape)?, a.kind.promote(b.kind));
        out.require_shape(&shape)?;
        require!(
            kind.converts_to(out.kind),
            "the result is {kind:?}, which does not convert to {:?}, the type of `out`",
            out.kind
        );
        Ok(([a.expand(&shape), b.expand(&shape), out], kind))
    }

    fn add(&mut self, tensors: [Opaque; 3], alpha: Opaque) -> Outcome<Plan> {
        let (alpha_kind, alpha) = self.scalar("alpha", alpha)?;
        let (tensors, kind) = self.operands(tensors)?;
        require!(
            alpha_kind.converts_to(kind) || (kind == Type::Bool && !alpha_kind.is_float()),
            "`alpha` is {alpha_kind:?}, which does not convert to {kind:?}"
        );
        Ok(combine(tensors, kind, move |a, b| a.plus(alpha.times(b))))
    }

    fn mul(&mut self, tensors: [Opaque; 3]) -> Outcome<Plan> {
        let (tensors, kind) = self.operands(tensors)?;
        Ok(combine(tensors, kind, Number::times))
    }

    /// An input, and an output of its shape.
    fn pair(&mut self, x: Opaque, out: Opaque) -> Outcome<(Tensor, Tensor)> {
        let (x, out) = (self.tensor("self", x)?, self.tensor("out", out)?);
        out.require_shape(&x.shape)?;
        Ok((x, out))
    }

    fn cast(&mut self, x: Opaque, to: aclDataType, out: Opaque) -> Outcome<Plan> {
        let (x, out) = self.pair(x, out)?;
        out.require_type(&[Type::from_raw(to)?])?;
        Ok(Plan::new(move |call| out.write(call, &x.read(call)?)))
    }

    fn silu(&mut self, x: Opaque, out: Opaque) -> Outcome<Plan> {
        let (x, out) = self.pair(x, out)?;
        x.require_type(FLOATS)?;
        out.require_type(&[x.kind])?;
        Ok(Plan::new(move |call| {
            let values = x.read_floats(call, x.kind)?.into_iter();
            out.write_floats(call, values.map(arithmetic::silu).collect())
        }))
    }

    fn softmax(&mut self, x: Opaque, dim: i64, out: Opaque) -> Outcome<Plan> {
        let (x, out) = self.pair(x, out)?;
        for tensor in [&x, &out] {
            tensor.require_type(&[Type::F16, Type::Bf16, Type::F32, Type::F64])?;
        }
        let axis = x.axis(dim)?;
        let (x, out) = (x.with_last(axis), out.with_last(axis));
        let plan = Plan::new(move |call| {
            let mut values = x.read_floats(call, x.kind)?;
            values.chunks_mut(row_len(&x)).for_each(arithmetic::softmax);
            out.write_floats(call, values)
        });
        Ok(plan.reducing())
    }

    fn argmax(&mut self, x: Opaque, dim: i64, keep: bool, out: Opaque) -> Outcome<Plan> {
        let (x, out) = (self.tensor("self", x)?, self.tensor("out", out)?);
        require!(x.kind != Type::Bool, "`self` is Bool, and must be a number");
        out.require_type(INDICES)?;
        let (axis, mut shape) = (x.axis(dim)?, x.shape.clone());
        if let Some(&len) = x.shape.get(axis) {
            require!(len > 0, "dim {dim} of `self` is empty, so it has no greatest value");
            shape.splice(axis..=axis, keep.then_some(1));
        }
        out.require_shape(&shape)?;
        let x = x.with_last(axis);
        let plan = Plan::new(move |call| {
            let values = x.read(call)?;
            let rows = values.chunks(row_len(&x));
            out.write(call, &rows.map(arithmetic::argmax).collect::<Vec<_>>())
        });
        Ok(plan.reducing())
    }

    /// The type in which the cube cores multiply operands of type `kind`.
    fn cube_type(&self, kind: Type, math: i8) -> Outcome<Type> {
        const KEEP: i8 = 0;
        const ALLOW_REDUCED: i8 = 1;
        const USE_F16: i8 = 2;
        require!((0..=4).contains(&math), "there is no cubeMathType {math}");
        let product = self.call.settings.product;
        let lacks_f32 = matches!(product, Product::AtlasTraining | Product::AtlasInference);
        require!(
            !(kind == Type::F32 && lacks_f32 && math == KEEP),
            "this product cannot multiply in F32, which cubeMathType 0 asks for"
        );
        let reduced = math == USE_F16 || (math == ALLOW_REDUCED && lacks_f32);
        Ok(if kind == Type::F32 && reduced { Type::F16 } else { kind })
    }

    fn matmul(&mut self, a: Opaque, b: Opaque, out: Opaque, math: i8) -> Outcome<Plan> {
        let (a, b) = (self.tensor("self", a)?, self.tensor("mat2", b)?);
        let out = self.tensor("out", out)?;
        for tensor in [&a, &b] {
            let (name, rank) = (tensor.name, tensor.shape.len());
            tensor.require_type(FLOATS)?;
            require!((1..=6).contains(&rank), "`{name}` has {rank} axes, and must have 1 to 6");
        }
        out.require_type(FLOATS)?;
        require!(out.is_contiguous(), "`out` must be contiguous");
        let kind = self.cube_type(a.kind.promote(b.kind), math)?;

        // A vector is a row on the left and a column on the right, and leaves no axis in `out`.
        let (a_is_matrix, b_is_matrix) = (a.shape.len() > 1, b.shape.len() > 1);
        let left = if a_is_matrix { a.clone() } else { a.with_unit_axis(0) };
        let right = if b_is_matrix { b.clone() } else { b.with_unit_axis(1) };
        let (Some((a_batch, &[rows, inner])), Some((b_batch, &[b_rows, columns]))) =
            (left.shape.split_last_chunk(), right.shape.split_last_chunk())
        else {
            unreachable!("both have two axes or more");
        };
        require!(inner == b_rows, "shapes {:?} and {:?} cannot be multiplied", a.shape, b.shape);
        let batch = common_shape(a_batch, b_batch)?;
        let mut shape = batch.clone();
        shape.extend(a_is_matrix.then_some(rows));
        shape.extend(b_is_matrix.then_some(columns));
        out.require_shape(&shape)?;

        let a = left.expand(&[&batch[..], &[rows, inner]].concat());
        let b = right.expand(&[&batch[..], &[inner, columns]].concat());
        require_computable(&a.shape).and(require_computable(&b.shape))?;
        let sizes = [batch.iter().product(), rows, inner, columns];
        let plan = Plan::new(move |call| {
            let (a, b) = (a.read_floats(call, kind)?, b.read_floats(call, kind)?);
            out.write_floats(call, arithmetic::matmul(&a, &b, sizes))
        });
        Ok(plan.reducing())
    }

    fn rms_norm(&mut self, [x, gamma, y, rstd]: [Opaque; 4], epsilon: f64) -> Outcome<Plan> {
        let (x, gamma) = (self.tensor("x", x)?, self.tensor("gamma", gamma)?);
        let (y, rstd) = (self.tensor("y", y)?, self.tensor("rstd", rstd)?);
        x.require_type(FLOATS)?;
        gamma.require_type(&[x.kind, if self.is_recent() { Type::F32 } else { x.kind }])?;
        y.require_type(&[x.kind])?;
        rstd.require_type(&[Type::F32])?;
        let mut rstd_axes = rstd.shape.iter().enumerate();
        ensure!(
            x.len() > 0
                && !gamma.shape.is_empty()
                && x.shape.ends_with(&gamma.shape)
                && y.shape == x.shape
                && rstd_axes.all(|(axis, len)| *len == 1 || x.shape.get(axis) == Some(len)),
            ACLNN_ERR_INNER_TILING_ERROR,
            "`x` {:?} must not be empty, and must fit `gamma` {:?}, `y` {:?} and `rstd` {:?}",
            x.shape,
            gamma.shape,
            y.shape,
            rstd.shape
        );
        if epsilon < 0.0 {
            refuse!(ACLNN_ERR_INNER_TILING_ERROR, "epsilon is {epsilon}, below 0");
        }
        // The vendor lets any axis of `rstd` be 1, and writes a value for each row all the same.
        // It also ignores the strides of both outputs, whatever its documentation says.
        let (y, rstd) = (y.packed(&x.shape), rstd.packed(&[x.len() / gamma.len()]));
        let plan = Plan::new(move |call| {
            let gamma = gamma.read_floats(call, gamma.kind)?;
            let mut values = x.read_floats(call, x.kind)?;
            let rows = values.chunks_mut(gamma.len());
            let factors = rows.map(|row| arithmetic::rms_norm(row, &gamma, epsilon));
            rstd.write_floats(call, factors.collect())?;
            y.write_floats(call, values)
        });
        Ok(plan.reducing())
    }

    fn embedding(&mut self, weight: Opaque, indices: Opaque, out: Opaque) -> Outcome<Plan> {
        let (weight, indices) = (self.tensor("weight", weight)?, self.tensor("indices", indices)?);
        let out = self.tensor("out", out)?;
        indices.require_type(INDICES)?;
        out.require_type(&[weight.kind])?;
        require!(
            weight.shape.len() == 2,
            "`weight` has shape {:?}, and must have 2 axes",
            weight.shape
        );
        out.require_shape(&[&indices.shape[..], &weight.shape[1..]].concat())?;
        Ok(Plan::new(move |call| {
            if weight.len() == 0 {
                return Ok(());
            }
            let (mut row, mut values) = (weight.clone(), Vec::with_capacity(out.len()));
            row.shape[0] = 1;
            for index in indices.read(call)?.into_iter().map(Number::int) {
                // A device would read whatever lies there.
                if !usize::try_from(index).is_ok_and(|index| index < weight.shape[0]) {
                    let rows = weight.shape[0];
                    return Err(
                        format!("index {index} is outside the {rows} rows of `weight`").into()
                    );
                }
                let distance = index as usize * weight.strides[0] * weight.kind.size();
                row.address = weight.address + distance as u64;
                values.extend(row.read(call)?);
            }
            out.write(call, &values)
        }))
    }
}

/// Computes `out` from each pair of elements, in the type `kind`.
fn combine(
    [a, b, out]: [Tensor; 3],
    kind: Type,
    operation: impl Fn(Number, Number) -> Number + Send + Sync + 'static,
) -> Plan {
    Plan::new(move |call| {
        let pairs = a.read(call)?.into_iter().zip(b.read(call)?);
        let results = pairs.map(|(a, b)| kind.convert(operation(kind.convert(a), kind.convert(b))));
        out.write(call, &results.collect::<Vec<_>>())
    })
}

/// The length of the last axis, as a size for `chunks`.
fn row_len(tensor: &Tensor) -> usize {
    tensor.shape.last().map_or(1, |&len| len.max(1))
}

/// Exports both phases of each operator, and the functions on executors.
macro_rules! operators {
    ($($launch:ident, $plan:ident($($argument:ident: $type:ty),*) => $method:ident $values:tt;)*) => {
        entry_points! {
            $(
                #[run_despite_fault] $plan($($argument: $type,)* size: *mut u64, executor: *mut *mut aclOpExecutor)
                    => plan((size, executor), |planner| planner.$method $values);
                #[run_despite_fault] $launch(workspace: *mut c_void, size: u64, executor: *mut aclOpExecutor, stream: aclrtStream)
                    => run_executor((workspace, size), executor, stream);
            )*
            #[run_despite_fault] aclSetAclOpExecutorRepeatable(executor: *mut aclOpExecutor) => make_repeatable(executor);
            #[run_despite_fault] aclDestroyAclOpExecutor(executor: *mut aclOpExecutor) => destroy_executor(executor);
        }
    };
}

type In = *const aclTensor;
type Out = *mut aclTensor;

operators! {
    aclnnAdd, aclnnAddGetWorkspaceSize(a: In, b: In, alpha: *const aclScalar, out: Out) => add([a, b, out], alpha);
    aclnnMul, aclnnMulGetWorkspaceSize(a: In, b: In, out: Out) => mul([a, b, out]);
    aclnnCast, aclnnCastGetWorkspaceSize(x: In, to: aclDataType, out: Out) => cast(x, to, out);
    aclnnSilu, aclnnSiluGetWorkspaceSize(x: In, out: Out) => silu(x, out);
    aclnnSoftmax, aclnnSoftmaxGetWorkspaceSize(x: In, dim: i64, out: Out) => softmax(x, dim, out);
    aclnnArgMax, aclnnArgMaxGetWorkspaceSize(x: In, dim: i64, keep: bool, out: Out) => argmax(x, dim, keep, out);
    aclnnMatmul, aclnnMatmulGetWorkspaceSize(a: In, b: In, out: Out, math: i8) => matmul(a, b, out, math);
    aclnnRmsNorm, aclnnRmsNormGetWorkspaceSize(x: In, gamma: In, epsilon: f64, y: In, rstd: In)
        => rms_norm([x, gamma, y, rstd], epsilon);
    aclnnEmbedding, aclnnEmbeddingGetWorkspaceSize(weight: In, indices: In, out: In) => embedding(weight, indices, out);
}
