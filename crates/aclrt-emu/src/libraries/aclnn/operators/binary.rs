//! Functions of two elements, with broadcasting and type promotion.

use super::prelude::*;

#[derive(Clone)]
enum Operand {
    Tensor(Tensor),
    Scalar(Scalar),
}

impl Operand {
    fn next(args: &mut Arguments, name: &'static str, types: &[ElementType]) -> KernelResult<Self> {
        if args.next_is_scalar() {
            return args.scalar(name).map(Self::Scalar);
        }
        let tensor = args.tensor(name)?;
        tensor.require_type(types).map(|()| Self::Tensor(tensor))
    }

    /// Its `len` values, of the type `kind`.
    fn read<T: Value>(
        &self,
        call: &KernelCall,
        kind: ElementType,
        len: usize,
    ) -> KernelResult<Vec<T>> {
        match self {
            Self::Tensor(tensor) => tensor.read_as(call, kind),
            Self::Scalar(scalar) => {
                let mut values = zeros(len)?;
                values.fill(scalar.get());
                Ok(values)
            }
        }
    }
}

/// The type in which a tensor meets a scalar. The scalar counts only if it is of a higher class.
pub(super) fn with_scalar(tensor: ElementType, scalar: ElementType) -> ElementType {
    let counts = !tensor.is_float() && (scalar.is_float() || tensor == Bool);
    if counts { tensor.promote(scalar) } else { tensor }
}

/// Two operands, both expanded to the result's shape.
struct Pair {
    operands: [Operand; 2],
    /// The first tensor as it was given, which an operator in place writes.
    own: Tensor,
    shape: Vec<usize>,
    /// The type in which they are combined.
    kind: ElementType,
}

impl Pair {
    fn next(args: &mut Arguments, types: &[ElementType]) -> KernelResult<Self> {
        let mut operands =
            [Operand::next(args, "self", types)?, Operand::next(args, "other", types)?];
        let (own, shape, kind) = match &operands {
            [Operand::Tensor(a), Operand::Tensor(b)] => {
                (a.clone(), broadcast(&a.shape, &b.shape)?, a.kind.promote(b.kind))
            }
            [Operand::Tensor(a), Operand::Scalar(b)] | [Operand::Scalar(b), Operand::Tensor(a)] => {
                (a.clone(), a.shape.clone(), with_scalar(a.kind, b.kind))
            }
            _ => unreachable!("no operator has two scalars for operands"),
        };
        for operand in &mut operands {
            if let Operand::Tensor(tensor) = operand {
                *tensor = tensor.expand(&shape)?;
            }
        }
        Ok(Self { operands, own, shape, kind })
    }

    /// Takes the output, and plans results of the type `result` by one of the two functions.
    fn plan(
        self,
        args: &mut Arguments,
        result: ElementType,
        exact: impl Fn(i64, i64) -> i64 + Send + Sync + 'static,
        function: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
    ) -> KernelResult<Plan> {
        let out = args.output_or(&self.own)?;
        out.require_shape(&self.shape).and(out.require_type(ALL)).and(out.require_holds(result))?;
        Ok(Plan::new(move |call| match self.kind.is_float() {
            true => self.combine(call, result, &out, &function),
            false => self.combine(call, result, &out, &exact),
        }))
    }

    fn combine<T: Value>(
        &self,
        call: &KernelCall,
        result: ElementType,
        out: &Tensor,
        function: impl Fn(T, T) -> T,
    ) -> KernelResult {
        let [a, b] = &self.operands;
        let (mut values, others) =
            (a.read(call, self.kind, out.len())?, b.read(call, self.kind, out.len())?);
        values.iter_mut().zip(others).for_each(|(a, b)| *a = function(*a, b));
        result.round(&mut values);
        out.write(call, &values)
    }
}

/// `self + sign · alpha · other`.
fn add_times(args: &mut Arguments, sign: i8) -> KernelResult<Plan> {
    let (pair, alpha) = (Pair::next(args, COMMON)?, args.scalar("alpha")?);
    let kind = pair.kind;
    require!(
        alpha.kind.converts_to(kind) || (kind == Bool && !alpha.kind.is_float()),
        "`alpha` is {:?}, which does not convert to {kind:?}",
        alpha.kind
    );
    let (exact, factor) =
        (alpha.get::<i64>().wrapping_mul(sign.into()), alpha.get::<f64>() * f64::from(sign));
    pair.plan(
        args,
        kind,
        move |a, b| a.wrapping_add(b.wrapping_mul(exact)),
        move |a, b| a + factor * b,
    )
}

pub fn add(args: &mut Arguments) -> KernelResult<Plan> {
    add_times(args, 1)
}

pub fn sub(args: &mut Arguments) -> KernelResult<Plan> {
    add_times(args, -1)
}

pub fn mul(args: &mut Arguments) -> KernelResult<Plan> {
    let pair = Pair::next(args, COMMON)?;
    let kind = pair.kind;
    pair.plan(args, kind, i64::wrapping_mul, |a, b| a * b)
}

/// True division, so that integers give a float.
pub fn div(args: &mut Arguments) -> KernelResult<Plan> {
    let pair = Pair::next(args, COMMON)?;
    let kind = if pair.kind.is_float() { pair.kind } else { F32 };
    Pair { kind, ..pair }.plan(args, kind, |_, _| unreachable!("the type is a float"), |a, b| a / b)
}

pub fn pow(args: &mut Arguments) -> KernelResult<Plan> {
    let pair = Pair::next(args, COMMON)?;
    let kind = pair.kind;
    require!(kind != Bool, "the base and the exponent are both Bool");
    let exact = |base: i64, exponent: i64| match u32::try_from(exponent) {
        Ok(exponent) => base.wrapping_pow(exponent),
        Err(_) if base.unsigned_abs() == 1 => base.pow((exponent & 1) as u32),
        Err(_) => 0,
    };
    pair.plan(args, kind, exact, f64::powf)
}

pub fn equal(args: &mut Arguments) -> KernelResult<Plan> {
    let types = if args.product().is_recent() { COMMON } else { ALL };
    Pair::next(args, types)?.plan(
        args,
        Bool,
        |a, b| (a == b).into(),
        |a, b| u8::from(a == b).into(),
    )
}

pub fn greater(args: &mut Arguments) -> KernelResult<Plan> {
    let pair = Pair::next(args, ALL)?;
    let kind = pair.kind;
    let exact = move |a: i64, b: i64| if kind == U64 { a as u64 > b as u64 } else { a > b }.into();
    pair.plan(args, Bool, exact, move |a, b| {
        // The scalar takes the tensor's type first, so that a value is not greater than itself.
        let mut b = [b];
        kind.round(&mut b);
        u8::from(a > b[0]).into()
    })
}
