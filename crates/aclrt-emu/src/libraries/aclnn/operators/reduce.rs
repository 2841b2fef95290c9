//! Sums, norms and softmax along axes.

use super::prelude::*;

/// A tensor whose reduced axes have moved to the end, and the output that they leave.
struct Reduction {
    x: Tensor,
    out: Tensor,
    /// The elements that go into each result.
    count: usize,
}

impl Reduction {
    /// With no `dims`, all the axes are reduced.
    fn new(x: &Tensor, dims: &[i64], keep: bool, out: &Tensor) -> KernelResult<Self> {
        let mut axes = Vec::new();
        for &dim in dims {
            let axis = x.axis(dim)?;
            require!(!axes.contains(&axis), "dim {dim} is given twice");
            axes.push(axis);
        }
        if axes.is_empty() {
            axes.extend(0..x.rank().max(1));
        }
        let left = |(axis, &len)| if axes.contains(&axis) { keep.then_some(1) } else { Some(len) };
        let out =
            out.filled_as(&x.shape.iter().enumerate().filter_map(left).collect::<Vec<_>>())?;
        let x = x.with_last(&axes);
        Ok(Self { count: x.shape[x.rank() - axes.len()..].iter().product(), x, out })
    }

    /// Converts the elements to the output's type, and gives each row of them to `function`.
    fn plan<T: Value>(self, function: impl Fn(&[T]) -> T + Send + Sync + 'static) -> Plan {
        let Self { x, out, count } = self;
        let plan = Plan::new(move |call| {
            let (values, mut results) = (x.read_as(call, out.kind)?, zeros(out.len())?);
            for (row, result) in results.iter_mut().enumerate() {
                *result = function(&values[row * count..][..count]);
            }
            out.write(call, &results)
        });
        plan.reducing()
    }
}

/// The arguments that sums and means share.
fn typed_reduction(args: &mut Arguments, types: &[ElementType]) -> KernelResult<Reduction> {
    let (x, dims, keep) = (args.tensor("self")?, args.ints("dims")?, args.value("keepDims")?);
    let (kind, out) = (args.element_type("dtype")?, args.tensor("out")?);
    x.require_type(types).and(out.require_type(types)).and(out.require_type(&[kind]))?;
    Reduction::new(&x, &dims, keep, &out)
}

pub fn sum(args: &mut Arguments) -> KernelResult<Plan> {
    let reduction = typed_reduction(args, COMMON)?;
    Ok(match reduction.out.kind.is_float() {
        true => reduction.plan::<f64>(|row| row.iter().fold(0.0, |sum, x| sum + x)),
        false => reduction.plan::<i64>(|row| row.iter().fold(0, |sum, &x| sum.wrapping_add(x))),
    })
}

pub fn mean(args: &mut Arguments) -> KernelResult<Plan> {
    let reduction = typed_reduction(args, NUMBERS)?;
    reduction.out.require_holds(reduction.x.kind)?;
    Ok(reduction.plan::<f64>(|row| row.iter().sum::<f64>() / row.len() as f64))
}

pub fn norm(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, p) = (args.tensor("self")?, args.scalar("pScalar")?.get::<f64>());
    let (dims, keep, out) = (args.ints("dim")?, args.value("keepdim")?, args.tensor("out")?);
    x.require_type(FLOATS).and(out.require_type(&[x.kind, F32]))?;
    require!(
        p.is_infinite() || [0.0, 1.0, 2.0, 3.0].contains(&p) || args.product() == Product::Atlas350,
        "p is {p}, and must be 0, 1, 2, 3 or an infinity"
    );
    Ok(Reduction::new(&x, &dims, keep, &out)?.plan::<f64>(move |row| {
        let sizes = row.iter().map(|x| x.abs());
        match p {
            0.0 => sizes.filter(|&size| size != 0.0).count() as f64,
            f64::INFINITY => sizes.fold(0.0, f64::max),
            f64::NEG_INFINITY => sizes.fold(f64::INFINITY, f64::min),
            _ => sizes.map(|size| size.powf(p)).sum::<f64>().powf(p.recip()),
        }
    }))
}

pub fn cumsum(args: &mut Arguments) -> KernelResult<Plan> {
    fn running<T: Value>(
        call: &KernelCall,
        x: &Tensor,
        out: &Tensor,
        plus: fn(T, T) -> T,
    ) -> KernelResult {
        let mut values = x.read_as(call, out.kind)?;
        for row in values.chunks_mut(x.row_len()) {
            (1..row.len()).for_each(|at| row[at] = plus(row[at - 1], row[at]));
        }
        out.write(call, &values)
    }
    let (x, dim) = (args.tensor("self")?, args.value("dim")?);
    let (kind, out) = (args.element_type("dtype")?, args.tensor("out")?);
    x.require_type(ALL).and(out.require_type(NUMBERS)).and(out.require_type(&[kind]))?;
    out.require_shape(&x.shape)?;
    let axis = [x.axis(dim)?];
    let (x, out) = (x.with_last(&axis), out.with_last(&axis));
    let plan = Plan::new(move |call| match kind.is_float() {
        true => running::<f64>(call, &x, &out, |a, b| a + b),
        false => running(call, &x, &out, i64::wrapping_add),
    });
    Ok(plan.reducing())
}

/// Turns `row` into its softmax, and gives the logarithm of the sum of its exponentials.
pub(super) fn to_softmax(row: &mut [f64]) -> f64 {
    let greatest = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    row.iter_mut().for_each(|x| *x = (*x - greatest).exp());
    let sum: f64 = row.iter().sum();
    row.iter_mut().for_each(|x| *x /= sum);
    greatest + sum.ln()
}

pub fn softmax(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, dim, out) = (args.tensor("self")?, args.value("dim")?, args.tensor("out")?);
    x.require_type(REALS).and(out.require_type(REALS)).and(out.require_shape(&x.shape))?;
    let axis = [x.axis(dim)?];
    let (x, out) = (x.with_last(&axis), out.with_last(&axis));
    let plan = Plan::new(move |call| {
        let mut values = x.read(call)?;
        values.chunks_mut(x.row_len()).for_each(|row| _ = to_softmax(row));
        out.write(call, &values)
    });
    Ok(plan.reducing())
}

pub fn cross_entropy(args: &mut Arguments) -> KernelResult<Plan> {
    let (features, labels) = (args.tensor("features")?, args.tensor("labels")?);
    let (loss, gradient) = (args.tensor("loss")?, args.tensor("backprop")?);
    features.require_type(FLOATS).and(labels.require_type(FLOATS))?;
    loss.require_type(&[features.kind]).and(gradient.require_type(&[features.kind]))?;
    let shape = broadcast(&features.axes::<2>()?, &labels.axes::<2>()?)?;
    let (features, labels) = (features.expand(&shape)?, labels.expand(&shape)?);
    let (loss, gradient) = (loss.filled_as(&shape[..1])?, gradient.filled_as(&shape)?);
    let plan = Plan::new(move |call| {
        let (mut values, labels) = (features.read::<f64>(call)?, labels.read::<f64>(call)?);
        let (len, mut losses) = (features.row_len(), zeros::<f64>(loss.len())?);
        for ((row, labels), loss) in values.chunks_mut(len).zip(labels.chunks(len)).zip(&mut losses)
        {
            let logits = row.to_vec();
            let total = to_softmax(row);
            *loss = logits.iter().zip(labels).map(|(logit, label)| label * (total - logit)).sum();
            row.iter_mut().zip(labels).for_each(|(share, label)| *share -= label);
        }
        loss.write(call, &losses).and(gradient.write(call, &values))
    });
    Ok(plan.reducing())
}
