//! The checks that make operators safe where CANN has none. Each refuses before CANN is asked.

use aclrt::ops::{self, Attention, AttentionLayout, CacheWrite, DataType, RotaryMode, Tensor};
use aclrt::{Error, Product};

use crate::common::{self, Outcome, assert_refused};
use crate::zeros;

#[track_caller]
fn assert_invalid(outcome: aclrt::Result<()>, words: &str) {
    assert!(matches!(outcome, Err(Error::InvalidUse(_))), "{words}: {outcome:?}");
    assert_refused(outcome, words);
}

#[test]
#[serial_test::serial]
fn arguments_that_would_overrun_an_output_are_refused() -> Outcome {
    let device = common::device();
    let (s, t) = (&device.stream()?, |shape: &[usize]| zeros(&device, shape).unwrap());
    let (x, half, heads) = (&t(&[2, 8]), &t(&[2, 4]), &t(&[1, 2, 2, 8]));
    let (gapped, turned) = (&x.narrow(1, ..4)?, &heads.transpose(1, 2)?);
    let (mode, row) = (RotaryMode::Half, &t(&[8]));
    for (outcome, words) in [
        (ops::swiglu(s, x, -1, &t(&[1, 4])), "an `out` of [2, 4], got [1, 4]"),
        (ops::swiglu(s, x, -1, gapped), "ignores their strides"),
        (ops::swiglu(s, &t(&[2, 9]), 1, half), "cannot halve"),
        (ops::swiglu(s, x, 2, half), "no axis 2"),
        (ops::rotary_embedding(s, heads, heads, heads, mode, x), "an `out` of [1, 2, 2, 8]"),
        (ops::rotary_embedding(s, heads, heads, heads, mode, turned), "ignores their strides"),
        (ops::rotary_embedding_in_place(s, heads, turned, x, x, 1, mode), "ignores their strides"),
        (ops::add_rms_norm(s, x, x, &t(&[16]), 0.1, x, None, None), "last axes of [2, 8]"),
        (ops::add_rms_norm(s, x, x, row, 0.1, x, None, Some(half)), "a `sum` of [2, 8]"),
        (ops::add_rms_norm(s, x, x, row, 0.1, x, Some(row), Some(x)), "an `rstd` of [2, 1]"),
        (ops::repeat_interleave(s, x, i64::MAX, 0, x), "cannot repeat"),
        (ops::repeat_interleave(s, x, -1, 0, x), "cannot repeat"),
        (ops::pad_reflect(s, x, &[-1, 1], x), "cannot crop"),
        (ops::index_fill(s, x, 0, &[0; 16_385], 0.into()), "1 to 16384 indices"),
        (ops::index_fill(s, &t(&[]), 0, &[-1], 0.into()), "with an axis"),
    ] {
        assert_invalid(outcome, words);
    }

    let scatter = |rows: &[usize], slots, value_cache: &Tensor| {
        let (rows, slots) = (&t(rows), &t(&[slots]).reinterpret(DataType::I32)?);
        // SAFETY: every slot is 0.
        unsafe {
            ops::scatter_kv_cache(s, rows, heads, slots, rows, value_cache, &CacheWrite::new())
        }
    };
    assert_invalid(scatter(&[1, 2, 16], 1, heads), "got [1, 2, 16], [1] and [1, 2, 2, 8]");
    assert_invalid(scatter(&[2, 2, 8], 1, heads), "got [2, 2, 8], [1]");
    assert_invalid(scatter(&[1, 2, 8], 1, &t(&[1, 1, 2, 8])), "the same pages");
    assert_invalid(scatter(&[1, 2, 8], 1, turned), "ignores their strides");

    let from_table = |positions: &[usize], x: &Tensor, width, sections, head| {
        let (positions, table) = (&t(positions), &t(&[4, width]));
        ops::rotary_embedding_from_table(s, positions, x, x, table, sections, head, true, x, x)
    };
    for head in [0, -4, 3, 16] {
        assert_invalid(from_table(&[2], x, 2, None, head), "whole heads");
    }
    assert_invalid(from_table(&[1], x, 4, None, 4), "one for each");
    assert_invalid(from_table(&[0], &t(&[0, 8]), 4, None, 4), "whole heads");
    assert_invalid(from_table(&[2], x, 8, None, 4), "from 2 to 4, got 8");
    assert_invalid(from_table(&[2], x, 8, Some(&[2, 1, 1]), 8), "[3, tokens]");
    assert_invalid(from_table(&[3, 2], x, 8, Some(&[2, 2, 2]), 8), "add up to 4");
    Ok(())
}

#[test]
#[serial_test::serial]
fn range_must_fill_its_output_exactly() -> Outcome {
    let device = common::device();
    let s = &device.stream()?;
    let (floats, longs) = (&zeros(&device, &[4])?, &Tensor::scratch(s, DataType::I64, &[3])?);
    let range = |start: f32, end: f32, step: f32, out| {
        ops::arange(s, start.into(), end.into(), step.into(), out)
    };
    if device.product() == Product::Atlas200I500A2 {
        assert_refused(range(0.0, 4.0, 1.0, floats), "products lack the operator");
        return Ok(());
    }
    range(1.0, 2.75, 0.5, floats)?;
    assert_eq!(floats.to_vec::<f32>()?, [1.0, 1.5, 2.0, 2.5]);
    ops::arange(s, 7.into(), 0.into(), (-3).into(), longs)?;
    assert_eq!(longs.to_vec::<i64>()?, [7, 4, 1]);
    assert_invalid(range(0.0, 4.5, 1.0, floats), "an `out` of [5], got [4]");
    // For an `i64` output CANN makes this step 1.
    assert_invalid(range(0.0, 4.0, 1.5, longs), "an `out` of [4], got [3]");
    for (step, out) in [(0.0, floats), (-1.0, floats), (f32::NAN, floats), (0.5, longs)] {
        assert_invalid(range(0.0, 4.0, step, out), "must lead to its `end`");
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn attention_that_would_overrun_its_outputs_is_refused() -> Outcome {
    use AttentionLayout::*;
    let device = common::device();
    let (s, t) = (&device.stream()?, |shape: &[usize]| zeros(&device, shape).unwrap());
    let attend = |query: &[usize], kv: &[usize], out: &[usize], options: Attention| {
        ops::fused_attention_v4(s, &t(query), &[&t(kv)], &[&t(kv)], &t(out), &options)
    };
    let (x, packed) = (&[2, 3, 4, 16][..], &[6, 4, 16][..]);
    let (bsnd, tnd) = (Attention::new(Bsnd, 4), Attention::new(Tnd, 4));
    let (lse, table) = (t(&[2, 4, 1, 1]), t(&[3, 1]));
    for (outcome, words) in [
        (attend(x, x, &[2, 1, 4, 16], bsnd), "an `out` of [2, 3, 4, 16]"),
        (attend(x, &[2, 3, 4, 32], x, bsnd), "an `out` of [2, 3, 4, 32]"),
        (attend(x, x, x, Attention::new(BnsdToBsnd, 3)), "an `out` of [2, 4, 3, 16]"),
        (attend(&[2, 3, 64], &[2, 3, 64], x, Attention::new(Bsh, 4)), "of [2, 3, 64]"),
        (attend(x, x, x, Attention::new(Bsnd, 8)), "is not Bsnd with 8 heads"),
        (attend(x, x, x, Attention::new(Bsh, 0)), "to divide"),
        (attend(x, x, x, bsnd.kv_heads(0)), "to divide"),
        (attend(x, &[4, 3, 4, 16], x, bsnd), "for 2 sequences"),
        (attend(x, x, x, bsnd.paged(&table, 128)), "for 2 sequences"),
        (attend(x, &[2, 3], x, bsnd), "do not hold 4 equal heads"),
        (attend(x, x, x, bsnd.log_sum_exp(&lse)), "of [2, 4, 3, 1]"),
        (attend(x, x, x, bsnd.query_lengths(&[3, 4])), "exceed the query's 3 tokens"),
        (attend(x, x, x, bsnd.query_lengths(&[-1])), "not negative"),
        (attend(x, x, x, bsnd.kv_lengths(&[])), "needs 2 `kv_lengths`"),
        (attend(packed, packed, packed, tnd), "running totals up to 6"),
        (attend(packed, packed, packed, tnd.query_lengths(&[4, 2, 6])), "running totals"),
        (attend(packed, packed, packed, Attention::new(TndToNtd, 4).query_lengths(&[6])), "[4, 6,"),
        (ops::fused_attention_v2(s, &t(x), &[], &[], &t(x), &bsnd), "got 0 and 0"),
        (ops::incremental_attention(s, &t(x), &[], &[], &t(x), &bsnd), "one token"),
    ] {
        assert_invalid(outcome, words);
    }
    Ok(())
}
