//! Products of float matrices. Sums are in `f32`, and HF32 is computed as `f32`.

use aclrt::{bf16, f16};

use super::gemm::Weighting;
use super::prelude::*;

/// A product of two stacks of matrices, both expanded to the same leading axes.
pub(super) struct Factors {
    pub a: Tensor,
    pub b: Tensor,
    /// The rows, the inner length and the columns.
    pub sizes: [usize; 3],
    /// That of the result.
    pub shape: Vec<usize>,
}

impl Factors {
    /// A vector is a row on the left and a column on the right, and leaves no axis in the result.
    pub fn new(a: &Tensor, b: &Tensor) -> KernelResult<Self> {
        a.require_rank(1..=6).and(b.require_rank(1..=6))?;
        let left = if a.rank() > 1 { a.clone() } else { a.with_unit_axis(0) };
        let right = if b.rank() > 1 { b.clone() } else { b.with_unit_axis(1) };
        let (Some((a_batch, &[rows, inner])), Some((b_batch, &[b_rows, columns]))) =
            (left.shape.split_last_chunk(), right.shape.split_last_chunk())
        else {
            unreachable!("both have two axes or more");
        };
        require!(inner == b_rows, "shapes {:?} and {:?} cannot be multiplied", a.shape, b.shape);
        let batch = broadcast(a_batch, b_batch)?;
        let mut shape = batch.clone();
        shape.extend((a.rank() > 1).then_some(rows));
        shape.extend((b.rank() > 1).then_some(columns));
        let mut factors = Self {
            a: left.expand(&[&batch[..], &[rows, inner]].concat())?,
            b: right.clone(),
            sizes: [rows, inner, columns],
            shape,
        };
        if right.rank() == 2 {
            // One matrix serves the whole stack, which is then one tall matrix.
            factors.sizes[0] *= batch.iter().product::<usize>();
        } else {
            factors.b = right.expand(&[&batch[..], &[inner, columns]].concat())?;
        }
        Ok(factors)
    }

    /// The result, of operands that have been converted to `kind`.
    fn multiply(&self, call: &KernelCall, kind: ElementType) -> KernelResult<Vec<f32>> {
        let Self { b, sizes: sizes @ [rows, inner, columns], .. } = self;
        let mut out = zeros(self.shape.iter().product())?;
        if out.is_empty() || *inner == 0 {
            return Ok(out);
        }
        let a = self.a.read_as::<f32>(call, kind)?;
        let pairs = a.chunks(rows * inner).zip(out.chunks_mut(rows * columns));
        for ((a, out), b) in pairs.zip(b.slices(b.rank() - 2)) {
            let b = b?;
            let is_transposed = b.is_transposed();
            let stored = if is_transposed { b.transposed() } else { b };
            // Weights are most of a model, so they are used where they lie.
            let add = Weighting { a, is_transposed, sizes: *sizes };
            let is_done = match stored.kind {
                F16 => stored.borrow::<f16>(call)?.map(|weights| add.to(out, weights)),
                Bf16 => stored.borrow::<bf16>(call)?.map(|weights| add.to(out, weights)),
                _ if kind == F32 => stored.borrow::<f32>(call)?.map(|weights| add.to(out, weights)),
                _ => None,
            };
            if is_done.is_none() {
                add.to(out, &stored.read_as::<f32>(call, kind)?);
            }
        }
        Ok(out)
    }
}

/// Takes `cubeMathType`, and gives the type in which the cube cores multiply `a` and `b`.
fn cube_type(
    args: &mut Arguments,
    a: &Tensor,
    b: &Tensor,
    out: &Tensor,
) -> KernelResult<ElementType> {
    const KEEP: i8 = 0;
    const ALLOW_REDUCED: i8 = 1;
    const USE_F16: i8 = 2;
    const USE_HF32: i8 = 3;
    [a, b, out].into_iter().try_for_each(|tensor| tensor.require_type(FLOATS))?;
    require!(a.tiles.is_none(), "`{}` is FRACTAL_NZ, which only the right matrix may be", a.name);
    let (kind, math) = (a.kind.promote(b.kind), args.value::<i8>("cubeMathType")?);
    require!((0..=4).contains(&math), "there is no cubeMathType {math}");
    let lacks_f32 = matches!(args.product(), Product::AtlasTraining | Product::AtlasInference);
    require!(
        !(kind == F32 && lacks_f32 && matches!(math, KEEP | USE_HF32)),
        "this product cannot multiply in F32, which cubeMathType {math} asks for"
    );
    let reduced = math == USE_F16 || (math == ALLOW_REDUCED && lacks_f32);
    Ok(if kind == F32 && reduced { F16 } else { kind })
}

/// The operators that differ only in what they require of their two operands.
fn product(
    args: &mut Arguments,
    check: fn(&Tensor, &Tensor, &Tensor) -> KernelResult,
) -> KernelResult<Plan> {
    let (a, b, out) = (args.matrix("self")?, args.matrix("mat2")?, args.tensor("out")?);
    let kind = cube_type(args, &a, &b, &out)?;
    check(&a, &b, &out)?;
    let factors = Factors::new(&a, &b)?;
    let out = out.filled_as(&factors.shape)?;
    Ok(Plan::new(move |call| out.write(call, &factors.multiply(call, kind)?)).reducing())
}

pub fn matmul(args: &mut Arguments) -> KernelResult<Plan> {
    product(args, |_, _, out| out.require_contiguous())
}

pub fn mm(args: &mut Arguments) -> KernelResult<Plan> {
    product(args, |a, b, out| out.require_shape(&[a.axes::<2>()?[0], b.axes::<2>()?[1]]))
}

pub fn mv(args: &mut Arguments) -> KernelResult<Plan> {
    product(args, |a, b, out| {
        b.axes::<1>().and(b.require_type(&[a.kind])).and(out.require_type(&[a.kind]))?;
        out.require_shape(&a.axes::<2>()?[..1])
    })
}

pub fn batch_matmul(args: &mut Arguments) -> KernelResult<Plan> {
    product(args, |a, b, out| {
        out.require_shape(&[out.axes::<3>()?[0], a.axes::<3>()?[1], b.axes::<3>()?[2]])
    })
}

pub fn matmul_tiled(args: &mut Arguments) -> KernelResult<Plan> {
    product(args, |a, b, _| {
        require!(b.tiles.is_some(), "`mat2` must be FRACTAL_NZ");
        require!(a.kind == b.kind || a.kind.max(b.kind) == F32, "F16 and Bf16 cannot be mixed");
        a.axes::<2>().and(b.axes::<2>()).map(drop)
    })
}

pub fn addmm(args: &mut Arguments) -> KernelResult<Plan> {
    let (bias, a, b) = (args.tensor("self")?, args.matrix("mat1")?, args.matrix("mat2")?);
    let (beta, alpha): (f32, f32) = (args.scalar("beta")?.get(), args.scalar("alpha")?.get());
    let out = args.tensor("out")?;
    let kind = cube_type(args, &a, &b, &out)?;
    bias.require_type(FLOATS).and(out.require_shape(&[a.axes::<2>()?[0], b.axes::<2>()?[1]]))?;
    let (factors, bias) = (Factors::new(&a, &b)?, bias.expand(&out.shape)?);
    let plan = Plan::new(move |call| {
        let mut values = factors.multiply(call, kind)?;
        values.iter_mut().for_each(|value| *value *= alpha);
        if beta != 0.0 {
            values
                .iter_mut()
                .zip(bias.read::<f32>(call)?)
                .for_each(|(value, bias)| *value += beta * bias);
        }
        out.write(call, &values)
    });
    Ok(plan.reducing())
}
