//! The normalising layers.

use super::prelude::*;

/// The part that RmsNorm and AddRmsNorm share.
struct RootMeanSquare {
    gamma: Tensor,
    epsilon: f64,
    y: Tensor,
    rstd: Option<Tensor>,
}

impl RootMeanSquare {
    fn checked(mut self, x: &Tensor) -> KernelResult<Self> {
        let Self { gamma, epsilon, y, rstd } = &self;
        x.require_type(FLOATS).and(y.require_type(&[x.kind]))?;
        rstd.iter().try_for_each(|rstd| rstd.require_type(&[F32]))?;
        let rstd_shape = rstd.as_ref().map_or(&[][..], |rstd| &rstd.shape);
        let mut rstd_axes = rstd_shape.iter().enumerate();
        require!(
            x.len() > 0
                && gamma.rank() > 0
                && x.shape.ends_with(&gamma.shape)
                && y.shape == x.shape
                && rstd_axes.all(|(axis, len)| *len == 1 || x.shape.get(axis) == Some(len))
                => ACLNN_ERR_INNER_TILING_ERROR,
            "`x` {:?} must not be empty, and must fit `gamma` {:?}, `y` {:?} and `rstd` {rstd_shape:?}",
            x.shape,
            gamma.shape,
            y.shape
        );
        require!(*epsilon >= 0.0 => ACLNN_ERR_INNER_TILING_ERROR, "epsilon is {epsilon}, below 0");
        // The vendor lets any axis of `rstd` be 1, and writes a value for each row all the same.
        let rows = x.len() / gamma.len();
        self.rstd =
            self.rstd.map(|rstd| if rstd.len() == rows { rstd } else { rstd.packed(&[rows]) });
        Ok(self)
    }

    fn apply(&self, call: &KernelCall, mut values: Vec<f32>) -> KernelResult {
        let gamma = self.gamma.read::<f32>(call)?;
        let normalize = |row: &mut [f32]| {
            let squares: f64 = row.iter().map(|&x| f64::from(x).powi(2)).sum();
            let factor = (squares / row.len() as f64 + self.epsilon).sqrt().recip() as f32;
            row.iter_mut().zip(&gamma).for_each(|(x, gamma)| *x *= factor * gamma);
            factor
        };
        let factors: Vec<_> = values.chunks_mut(gamma.len()).map(normalize).collect();
        self.rstd.iter().try_for_each(|rstd| rstd.write(call, &factors))?;
        self.y.write(call, &values)
    }
}

pub fn rms_norm(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, gamma, epsilon) = (args.tensor("x")?, args.tensor("gamma")?, args.value("epsilon")?);
    let (y, rstd) = (args.tensor("y")?, args.tensor("rstd")?);
    gamma.require_type(&[x.kind, if args.product().is_recent() { F32 } else { x.kind }])?;
    // The vendor ignores the strides of both outputs, whatever its documentation says.
    let (y, rstd) = (y.packed(&y.shape), Some(rstd.packed(&rstd.shape)));
    let norm = RootMeanSquare { gamma, epsilon, y, rstd }.checked(&x)?;
    Ok(Plan::new(move |call| norm.apply(call, x.read(call)?)).reducing())
}

pub fn add_rms_norm(args: &mut Arguments) -> KernelResult<Plan> {
    let (a, b, mut gamma) = (args.tensor("x1")?, args.tensor("x2")?, args.tensor("gamma")?);
    let (epsilon, y) = (args.value("epsilon")?, args.tensor("yOut")?);
    let (rstd, sum) = (args.optional_tensor("rstdOut")?, args.optional_tensor("xOut")?);
    gamma.require_type(&[a.kind])?;
    [&b, &y].into_iter().chain(&sum).try_for_each(|tensor| tensor.require_like(&a))?;
    if rstd.is_none() {
        require!(
            HALVES.contains(&a.kind) && matches!(gamma.shape[..], [1, _]) => ACLNN_ERR_PARAM_NULLPTR,
            "`rstdOut` is null, which needs F16 or Bf16 and a `gamma` of shape [1, H]"
        );
        gamma = gamma.select(0, 0)?;
    }
    require!(sum.is_some() || rstd.is_none() => ACLNN_ERR_PARAM_NULLPTR, "`xOut` is null, and `rstdOut` is not");
    let mut norm = RootMeanSquare { gamma, epsilon, y, rstd }.checked(&a)?;
    norm.rstd.take_if(|_| args.product() == Product::AtlasInference);
    let plan = Plan::new(move |call| {
        let mut values = a.read::<f32>(call)?;
        values.iter_mut().zip(b.read::<f32>(call)?).for_each(|(a, b)| *a += b);
        a.kind.round(&mut values);
        sum.iter().try_for_each(|sum| sum.write(call, &values))?;
        norm.apply(call, values)
    });
    Ok(plan.reducing())
}

/// The part that LayerNorm and GroupNorm share.
struct Standardize {
    x: Tensor,
    /// The elements that have one mean.
    row_len: usize,
    epsilon: f64,
    /// Both have been expanded to the shape of `x`.
    weight: Option<Tensor>,
    bias: Option<Tensor>,
    out: Tensor,
    mean: Option<Tensor>,
    rstd: Option<Tensor>,
}

impl Standardize {
    fn plan(self) -> Plan {
        let Self { x, row_len, epsilon, weight, bias, out, mean, rstd } = self;
        let plan = Plan::new(move |call| {
            if x.len() == 0 {
                return Ok(());
            }
            let standardize = |row: &mut [f64]| {
                let mean = row.iter().sum::<f64>() / row_len as f64;
                let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / row_len as f64;
                let factor = (variance + epsilon).sqrt().recip();
                row.iter_mut().for_each(|x| *x = (*x - mean) * factor);
                (mean, factor)
            };
            let mut values = x.read(call)?;
            let (means, factors): (Vec<_>, Vec<_>) =
                values.chunks_mut(row_len).map(standardize).unzip();
            if let Some(weight) = &weight {
                values
                    .iter_mut()
                    .zip(weight.read::<f64>(call)?)
                    .for_each(|(x, weight)| *x *= weight);
            }
            if let Some(bias) = &bias {
                values.iter_mut().zip(bias.read::<f64>(call)?).for_each(|(x, bias)| *x += bias);
            }
            mean.iter().try_for_each(|mean| mean.write(call, &means))?;
            rstd.iter().try_for_each(|rstd| rstd.write(call, &factors))?;
            out.write(call, &values)
        });
        plan.reducing()
    }
}

pub fn layer_norm(args: &mut Arguments) -> KernelResult<Plan> {
    let x = args.tensor("input")?;
    let normalized = lengths("normalizedShape", &args.ints("normalizedShape")?)?;
    let (weight, bias) = (args.optional_tensor("weight")?, args.optional_tensor("bias")?);
    let (epsilon, out) = (args.value("eps")?, args.tensor("out")?);
    let (mean, rstd) = (args.optional_tensor("meanOut")?, args.optional_tensor("rstdOut")?);
    x.require_type(FLOATS).and(out.require_type(FLOATS)).and(out.require_shape(&x.shape))?;
    require!(
        !normalized.is_empty() && x.shape.ends_with(&normalized),
        "`input` has shape {:?}, which does not end in `normalizedShape` {normalized:?}",
        x.shape
    );
    let mut reduced = x.shape.clone();
    reduced[x.rank() - normalized.len()..].fill(1);
    for statistic in mean.iter().chain(&rstd) {
        statistic.require_type(FLOATS).and(statistic.require_shape(&reduced))?;
    }
    if let Some((weight, bias)) = weight.as_ref().zip(bias.as_ref()) {
        bias.require_type(&[weight.kind])?;
    }
    let expand = |tensor: Tensor| {
        tensor.require_type(&[x.kind, F32]).and(tensor.require_shape(&normalized))?;
        tensor.expand(&x.shape)
    };
    let (weight, bias) = (weight.map(expand).transpose()?, bias.map(expand).transpose()?);
    let row_len = normalized.iter().product();
    Ok(Standardize { x, row_len, epsilon, weight, bias, out, mean, rstd }.plan())
}

pub fn group_norm(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, weight, bias) =
        (args.tensor("self")?, args.optional_tensor("gamma")?, args.optional_tensor("beta")?);
    let stated: [i64; 3] = [args.value("N")?, args.value("C")?, args.value("HxW")?];
    let (groups, epsilon): (i64, f64) = (args.value("group")?, args.value("eps")?);
    let (out, mean, rstd) = (args.tensor("out")?, args.tensor("meanOut")?, args.tensor("rstdOut")?);
    x.require_type(FLOATS).and(x.require_rank(2..=8)).and(out.require_like(&x))?;
    let sizes @ [batch, channels, area] = [x.shape[0], x.shape[1], x.shape[2..].iter().product()];
    require!(
        stated == sizes.map(|len| len as i64),
        "N, C and HxW are {stated:?}, and those of `self` are {sizes:?}"
    );
    require!(
        groups > 0 && channels as i64 % groups == 0,
        "{channels} channels do not make {groups} groups"
    );
    require!(epsilon > 0.0, "eps is {epsilon}, and must be above 0");
    for statistic in [&mean, &rstd] {
        statistic
            .require_type(&[x.kind])
            .and(statistic.require_shape(&[batch, groups as usize]))?;
    }
    let expand = |tensor: Tensor| {
        tensor.require_type(&[x.kind]).and(tensor.require_shape(&[channels]))?;
        (2..x.rank()).fold(tensor, |tensor, _| tensor.with_unit_axis(1)).expand(&x.shape)
    };
    let (weight, bias) = (weight.map(expand).transpose()?, bias.map(expand).transpose()?);
    let (row_len, mean, rstd) = (channels / groups as usize * area, Some(mean), Some(rstd));
    Ok(Standardize { x, row_len, epsilon, weight, bias, out, mean, rstd }.plan())
}
