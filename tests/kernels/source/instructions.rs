//! What each vector instruction computes, against the same in Rust.

use aclrt::{Binary, Compiled, bf16, f16};
use bytemuck::Pod;

use super::{case, from_source, source};
use crate::common::{Outcome, Rig};

const LEN: usize = 256;
const TYPES: [&str; 5] = ["float", "half", "bfloat16_t", "int32_t", "int16_t"];
const CASTS: [&str; 10] = [
    "half, float",
    "bfloat16_t, float",
    "float, half",
    "float, bfloat16_t",
    "float, float",
    "int32_t, float",
    "int8_t, half",
    "int16_t, int32_t",
    "float, int64_t",
    "half, int32_t",
];

struct Program(Compiled, Binary);

impl Program {
    /// Always the same source, so that it is compiled once.
    fn new(rig: &Rig) -> aclrt::Result<Self> {
        let names = TYPES.map(|name| format!("tests::instruction<{name}>")).into_iter();
        let names = names.chain(CASTS.map(|names| format!("tests::cast<{names}>")));
        let source = source("instructions.asc", include_str!("instructions.asc"));
        let compiled = rig.device.compile(&names.fold(source, aclrt::Source::instantiate))?;
        let binary = compiled.load(&rig.device)?;
        Ok(Self(compiled, binary))
    }

    fn kernel(&self, expression: &str) -> aclrt::Result<aclrt::Kernel> {
        self.1.kernel(self.0.lowered_name(expression)?)
    }

    /// `mode` is a `RoundMode`.
    fn cast<To: Pod, From: Pod>(
        &self,
        types: &str,
        mode: u32,
        from: &[From],
    ) -> aclrt::Result<Vec<To>> {
        let (device, len) = (self.1.device(), from.len());
        let (to, from) = (device.zeroed::<To>(len)?, device.buffer_from(from)?);
        let (kernel, stream) = (self.kernel(&format!("tests::cast<{types}>"))?, device.stream()?);
        // SAFETY: `cast` takes two buffers of this length, and the emulator checks each access.
        unsafe { stream.launch(&kernel, 1, (&to, &from, mode, len as u32)) }?;
        to.to_vec()
    }
}

/// Small whole numbers, so that their sums are exact in every type.
fn x(index: usize) -> f64 {
    (index * 7 % 11) as f64 - 5.0
}

fn y(index: usize) -> f64 {
    (index % 13 + 1) as f64
}

fn sum(indexes: std::ops::Range<usize>) -> f64 {
    indexes.map(x).sum()
}

fn by_falling_x(rank: usize) -> f64 {
    let mut indexes: Vec<_> = (0..128).collect();
    indexes.sort_by_key(|&index| -x(index) as i64);
    indexes[rank] as f64
}

/// Gives element `i` of the result, or `None` if the case leaves it alone. A block has `b` elements.
type Reference = fn(usize, usize) -> Option<f64>;

const OF_ANY_TYPE: &[(&str, Reference)] = &[
    ("Add", |i, _| (i < 200).then(|| x(i) + y(i))),
    ("Sub", |i, _| Some(x(i) - y(i))),
    ("Mul", |i, _| Some(x(i) * y(i))),
    ("Max", |i, _| Some(x(i).max(y(i)))),
    ("Min", |i, _| Some(x(i).min(y(i)))),
    ("Abs", |i, _| Some(x(i).abs())),
    ("Relu", |i, _| Some(x(i).max(0.0))),
    ("AddRelu", |i, _| Some((x(i) + y(i)).max(0.0))),
    ("SubRelu", |i, _| Some((x(i) - y(i)).max(0.0))),
    ("Adds", |i, _| Some(x(i) + 3.0)),
    ("Muls", |i, _| Some(x(i) * -2.0)),
    ("Maxs", |i, _| Some(x(i).max(1.0))),
    ("Mins", |i, _| Some(x(i).min(1.0))),
    ("scalar first", |i, _| Some(y(5) - x(i))),
    ("Duplicate", |i, _| (i < 5).then_some(7.0)),
    ("CreateVecIndex", |i, _| Some(i as f64 - 100.0)),
    ("mask and strides", |i, b| {
        let (repeat, lane) = (i / (8 * b), i % (8 * b));
        (repeat < 2 && lane <= b).then(|| x(repeat * b + lane + lane / b * b) + y(lane))
    }),
    ("mask of bits", |i, b| (i < 16 * b && [0, 2].contains(&(i % (8 * b)))).then(|| 2.0 * x(i))),
    ("mask register", |i, b| (i < 16 * b && i % (8 * b) < 3).then(|| x(i).abs())),
    ("counter", |i, _| (i < 131).then(|| x(i) + y(i))),
    ("Copy", |i, b| (i < 2 * b).then(|| x(i / b * 8 * b + i % b))),
    ("Copy with a counter", |i, b| (i < 9 * b).then(|| x(i % b))),
    ("DataCopy", |i, b| (i < 2 * b).then(|| x(i + i / b * b))),
    ("GetValue", |i, _| [1, 2].contains(&i).then(|| x(i + 8))),
    ("Brcb", |i, b| (i < 16 * b).then(|| x(i / b))),
    ("Broadcast rows", |i, _| Some(x(i % 16))),
    ("Broadcast columns", |i, _| Some(x(i / 16))),
    ("Gather", |i, _| Some(x(i / 2 + 3))),
    ("GatherMask", |i, b| {
        (i < 8 * b).then(|| x(2 * i + 1)).or((i == LEN - 1).then_some(8.0 * b as f64))
    }),
    ("GatherMask by bits", |i, b| [1, 4, b + 1, b + 4].get(i).map(|&i| x(i))),
    ("Select", |i, _| Some(x(i).min(y(i)))),
    ("Select a scalar", |i, _| Some(if x(i) >= 2.0 { x(i) } else { 9.0 })),
    ("ReduceSum", |i, _| (i == 1).then(|| sum(0..200))),
    ("ReduceMin", |i, _| (i == 0).then_some(-5.0)),
    ("ReduceMax", |i, _| [5.0, 3.0].get(i).copied()),
    ("WholeReduceSum", |i, b| [0, 3].contains(&i).then(|| sum(i / 3 * 8 * b..i / 3 * 8 * b + 10))),
    ("ReduceRepeat", |i, b| (i < 2).then(|| (0..3).map(|j| x(i * 8 * b + j)).fold(-9.0, f64::max))),
    ("BlockReduceSum", |i, b| (i < 16).then(|| sum(i * b..(i + 1) * b))),
    ("PairReduceSum", |i, b| (i < 8 * b).then(|| sum(2 * i..2 * i + 2))),
];

const OF_REALS: &[(&str, Reference)] = &[
    ("Div", |i, _| Some(x(i) / y(i))),
    ("Divs", |i, _| Some(3.0 / y(i))),
    ("Exp", |i, _| Some(x(i).exp())),
    ("Ln", |i, _| Some(y(i).ln())),
    ("Sqrt", |i, _| Some(y(i).sqrt())),
    ("Rsqrt", |i, _| Some(y(i).sqrt().recip())),
    ("Reciprocal", |i, _| Some(y(i).recip())),
    ("LeakyRelu", |i, _| Some(x(i).max(x(i) / 2.0))),
    ("Axpy", |i, _| Some(2.0 * x(i) + y(i))),
    ("MulAddDst", |i, _| Some(x(i) * x(i) + y(i))),
    ("FusedMulAdd", |i, _| Some(x(i) * y(i) + x(i))),
    ("Ceil", |i, _| Some((x(i) / 4.0).ceil())),
    ("Sort", |i, _| (i < 128).then(|| by_falling_x(i))),
    ("MrgSort", |i, _| (i < 128).then(|| by_falling_x(i))),
];

const OF_INTEGERS: &[(&str, Reference)] = &[
    ("And", |i, _| Some((x(i) as i32 & y(i) as i32).into())),
    ("Or", |i, _| Some((x(i) as i32 | y(i) as i32).into())),
    ("Not", |i, _| Some(-1.0 - x(i))),
    ("Ands", |i, _| Some((x(i) as i32 & 6).into())),
    ("Ors", |i, _| Some((x(i) as i32 | 6).into())),
    ("ShiftLeft", |i, _| Some(x(i) * 4.0)),
    ("ShiftRight", |i, _| Some((x(i) / 2.0).floor())),
];

fn check<T: Pod + PartialEq + std::fmt::Debug>(
    program: &Program,
    name: &str,
    more: &[(&str, Reference)],
    round: fn(f64) -> T,
) -> Outcome {
    let (device, kernel) =
        (program.1.device(), program.kernel(&format!("tests::instruction<{name}>"))?);
    let [xs, ys] = [x, y].map(|value| (0..LEN).map(value).map(round).collect::<Vec<_>>());
    let (xs, ys) = (device.buffer_from(&xs)?, device.buffer_from(&ys)?);
    let (stream, z) = (device.stream()?, device.zeroed::<T>(LEN)?);
    for (instruction, reference) in OF_ANY_TYPE.iter().chain(more) {
        // SAFETY: it takes a case and three buffers of `LEN`, and the emulator checks each access.
        unsafe { stream.launch(&kernel, 1, (case(instruction), &xs, &ys, &z)) }?;
        let expected = (0..LEN).map(|i| round(reference(i, 32 / size_of::<T>()).unwrap_or(y(i))));
        assert_eq!(z.to_vec()?, expected.collect::<Vec<_>>(), "{instruction} in {name}");
    }
    Ok(())
}

fn check_casts(program: &Program) -> Outcome {
    let mut random = fastrand::Rng::with_seed(1);
    // Every size from far below the smallest `f16` to far above the largest, with many ties.
    let bits =
        |_| (random.u32(95 << 23..145 << 23) & !0 << random.u32(..16)) | random.u32(..2) << 31;
    let mut floats: Vec<_> = (0..8000).map(bits).map(f32::from_bits).collect();
    floats.extend([0.0, f32::INFINITY, f32::MAX, f32::MIN_POSITIVE / 3.0, 65_519.9, 65_520.0]);
    let halves: Vec<_> = floats.iter().copied().map(f16::from_f32).collect();
    let brains: Vec<_> = floats.iter().copied().map(bf16::from_f32).collect();
    assert!(program.cast::<f16, _>("half, float", 0, &floats)? == halves);
    assert!(program.cast::<bf16, _>("bfloat16_t, float", 1, &floats)? == brains);
    let widened = program.cast::<f32, _>("float, half", 0, &halves)?;
    assert!(widened.into_iter().eq(halves.iter().map(|half| half.to_f32())));
    let widened = program.cast::<f32, _>("float, bfloat16_t", 0, &brains)?;
    assert!(widened.into_iter().eq(brains.iter().map(|brain| brain.to_f32())));

    let modes = [f32::round_ties_even, f32::floor, f32::ceil, f32::round, f32::trunc];
    for (mode, round) in (1..).zip(modes) {
        let whole: Vec<_> = floats.iter().copied().map(round).collect();
        assert!(program.cast::<f32, _>("float, float", mode, &floats)? == whole, "mode {mode}");
        let integers = program.cast::<i32, _>("int32_t, float", mode, &floats)?;
        assert!(integers.into_iter().eq(whole.iter().map(|&value| value as i32)), "mode {mode}");
        let bytes = program.cast::<i8, _>("int8_t, half", mode, &halves)?;
        assert!(bytes.into_iter().eq(halves.iter().map(|half| round(half.to_f32()) as i8)));
    }
    let odd = program.cast::<f16, _>("half, float", 6, &[2048.5_f32, 2051.9, 1e9])?;
    assert_eq!(odd, [2050.0, 2050.0, 65_504.0].map(f16::from_f32));
    assert_eq!(
        program.cast::<i16, _>("int16_t, int32_t", 0, &[-7, 1 << 20, i32::MIN])?,
        [-7, i16::MAX, i16::MIN]
    );
    let long = [i64::MIN, (1 << 60) + (1 << 36) + 1];
    assert_eq!(program.cast::<f32, _>("float, int64_t", 1, &long)?, long.map(|value| value as f32));
    assert_eq!(program.cast::<f16, _>("half, int32_t", 0, &[-6])?, [f16::from_f32(-1.5)]);
    Ok(())
}

#[test]
fn instructions_and_casts_agree_with_rust_in_each_type() {
    from_source(|rig| {
        let program = Program::new(rig)?;
        check(&program, "float", OF_REALS, |value| value as f32)?;
        check(&program, "half", OF_REALS, f16::from_f64)?;
        check(&program, "bfloat16_t", OF_REALS, bf16::from_f64)?;
        check(&program, "int32_t", OF_INTEGERS, |value| value as i32)?;
        check(&program, "int16_t", OF_INTEGERS, |value| value as i16)?;
        check_casts(&program)
    });
}
