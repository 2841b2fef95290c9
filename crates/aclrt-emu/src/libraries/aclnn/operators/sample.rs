//! Ranking values, and drawing tokens from them.
//!
//! Among equal values the first wins, which the vendor does not promise. NaN ranks above all others.

use std::cmp::Ordering;

use super::prelude::*;
use super::reduce::to_softmax;

fn compare<T: Value>(a: &T, b: &T) -> Ordering {
    let is_nan = |x: &T| x.partial_cmp(x).is_none();
    a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

/// The positions of the first `count` values of `row`, in the order of their values.
fn ranked<T: Value>(row: &[T], descending: bool, count: usize) -> Vec<usize> {
    let order = |&a: &usize, &b: &usize| match descending {
        true => compare(&row[b], &row[a]),
        false => compare(&row[a], &row[b]),
    };
    if count == 1 {
        return (0..row.len()).min_by(order).into_iter().collect();
    }
    let mut positions: Vec<_> = (0..row.len()).collect();
    positions.sort_by(order);
    positions.truncate(count);
    positions
}

/// Ranks each row along the last axis of `x`, and keeps as many as a row of `positions` holds.
struct Ranking {
    x: Tensor,
    descending: bool,
    positions: Tensor,
    values: Option<Tensor>,
}

impl Ranking {
    fn plan(self) -> Plan {
        let plan = Plan::new(move |call| match self.x.kind {
            _ if self.positions.len() == 0 => Ok(()),
            F16 | Bf16 | F32 => self.run::<f32>(call),
            F64 => self.run::<f64>(call),
            _ => self.run::<i64>(call),
        });
        plan.reducing()
    }

    fn run<T: Value>(&self, call: &KernelCall) -> KernelResult {
        let (mut positions, mut values) = (Vec::new(), Vec::new());
        for row in self.x.read::<T>(call)?.chunks(self.x.row_len()) {
            for position in ranked(row, self.descending, self.positions.row_len()) {
                positions.push(position as i64);
                values.push(row[position]);
            }
        }
        self.values.iter().try_for_each(|out| out.write(call, &values))?;
        self.positions.write(call, &positions)
    }
}

pub fn argmax(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, dim, keep) = (args.tensor("self")?, args.value("dim")?, args.value::<bool>("keepdim")?);
    let out = args.tensor("out")?;
    x.require_type(NUMBERS).and(out.require_type(INDICES))?;
    let (axis, mut shape) = (x.axis(dim)?, x.shape.clone());
    if let Some(&len) = x.shape.get(axis) {
        require!(len > 0, "dim {dim} of `self` is empty, so it has no greatest value");
        shape.splice(axis..=axis, keep.then_some(1));
    }
    let positions = out.filled_as(&shape)?.with_unit_axis(shape.len());
    Ok(Ranking { x: x.with_last(&[axis]), descending: true, positions, values: None }.plan())
}

pub fn argsort(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, dim, descending) =
        (args.tensor("self")?, args.value("dim")?, args.value("descending")?);
    let out = args.tensor("out")?;
    x.require_type(&[U8, I8, I16, I32, I64, F16, Bf16, F32])?;
    out.require_type(&[I64]).and(out.require_shape(&x.shape))?;
    let axis = [x.axis(dim)?];
    Ok(Ranking { x: x.with_last(&axis), descending, positions: out.with_last(&axis), values: None }
        .plan())
}

pub fn top_k(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, k, dim) =
        (args.tensor("self")?.with_an_axis(), args.value::<i64>("k")?, args.value("dim")?);
    let (descending, _) = (args.value("largest")?, args.value::<bool>("sorted")?);
    let (values, positions) = (args.tensor("valuesOut")?, args.tensor("indicesOut")?);
    x.require_type(NUMBERS)
        .and(values.require_type(&[x.kind]))
        .and(positions.require_type(&[I64]))?;
    let (axis, mut shape) = (x.axis(dim)?, x.shape.clone());
    require!(
        (0..=shape[axis] as i64).contains(&k),
        "k is {k}, and the axis has {} values",
        shape[axis]
    );
    shape[axis] = k as usize;
    let by_row = |out: Tensor| out.filled_as(&shape).map(|out| out.with_last(&[axis]));
    let (positions, values) = (by_row(positions)?, Some(by_row(values)?));
    Ok(Ranking { x: x.with_last(&[axis]), descending, positions, values }.plan())
}

pub fn top_k_top_p(args: &mut Arguments) -> KernelResult<Plan> {
    let (logits, p, k) =
        (args.tensor("logits")?, args.optional_tensor("p")?, args.optional_tensor("k")?);
    let out = args.tensor("out")?;
    let [batch, len] = logits.axes()?;
    logits.require_type(FLOATS).and(out.require_like(&logits))?;
    require!(p.is_some() || k.is_some(), "`p` and `k` are both null");
    for (limit, kind) in [(&p, logits.kind), (&k, I32)] {
        limit
            .iter()
            .try_for_each(|limit| limit.require_type(&[kind]).and(limit.require_shape(&[batch])))?;
    }
    let plan = Plan::new(move |call| {
        let p = p.as_ref().map(|p| p.read::<f64>(call)).transpose()?;
        let k = k.as_ref().map(|k| k.read::<i64>(call)).transpose()?;
        let mut values = logits.read::<f64>(call)?;
        for (at, row) in values.chunks_mut(len.max(1)).enumerate() {
            let rising = ranked(row, false, len);
            if let Some(k) = k.as_ref().map(|k| k[at] as usize).filter(|k| (1..=len).contains(k)) {
                let least = row[rising[len - k]];
                row.iter_mut().filter(|x| **x < least).for_each(|x| *x = f64::NEG_INFINITY);
            }
            let Some(p) = &p else { continue };
            let (mut shares, mut total) = (row.to_vec(), 0.0);
            to_softmax(&mut shares);
            for &position in &rising[..len - 1] {
                total += shares[position];
                if total <= 1.0 - p[at] {
                    row[position] = f64::NEG_INFINITY;
                }
            }
        }
        out.write(call, &values)
    });
    Ok(plan.reducing())
}

/// The draws follow from `seed` and `offset` alone, but are not those of a device.
pub fn multinomial(args: &mut Arguments) -> KernelResult<Plan> {
    let (weights, draws) = (args.tensor("self")?, args.value::<i64>("numsamples")?);
    let replace: bool = args.value("replacement")?;
    let (seed, offset, out) =
        (args.value::<u64>("seed")?, args.value::<u64>("offset")?, args.tensor("out")?);
    weights.require_type(REALS).and(weights.require_rank(1..=2)).and(out.require_type(&[I64]))?;
    let (batch, len) = (&weights.shape[..weights.rank() - 1], weights.shape[weights.rank() - 1]);
    require!((1..=1 << 24).contains(&len), "`self` has {len} categories, and must have 1 to 2^24");
    require!(draws > 0, "numsamples is {draws}, and must be above 0");
    let draws = draws as usize;
    require!(replace || draws <= len, "{draws} samples of {len} categories need replacement");
    require!(
        offset % 4 == 0 || args.product() != Product::Atlas350,
        "the offset must be a multiple of 4"
    );
    out.require_shape(&[batch, &[draws]].concat())?;
    let plan = Plan::new(move |call| {
        let mut random = fastrand::Rng::with_seed(fastrand::Rng::with_seed(seed).u64(..) ^ offset);
        let mut drawn = Vec::new();
        for row in weights.read::<f64>(call)?.chunks(len) {
            let sums = row.iter().scan(0.0, |sum, weight| {
                *sum += weight;
                Some(*sum)
            });
            let sums: Vec<f64> = sums.collect();
            let total = sums[len - 1];
            require!(
                total > 0.0 && total.is_finite() && row.iter().all(|&weight| weight >= 0.0),
                "a row of `self` must have finite weights of 0 or more, and not only zeros"
            );
            if replace {
                let draw = |point: f64| sums.partition_point(|&sum| sum <= point).min(len - 1);
                drawn.extend((0..draws).map(|_| draw(random.f64() * total)));
            } else {
                // The order in which clocks with these rates would ring.
                let times: Vec<_> =
                    row.iter().map(|weight| -(1.0 - random.f64()).ln() / weight).collect();
                drawn.extend(ranked(&times, false, draws));
            }
        }
        out.write(call, &drawn.into_iter().map(|position| position as i64).collect::<Vec<_>>())
    });
    Ok(plan.reducing())
}
