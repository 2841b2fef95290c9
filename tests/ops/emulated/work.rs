//! What the built-in operators do on the device that NumPy has no answer for.

use aclrt::f16;
use aclrt::ops::{self, Attention, AttentionLayout, CacheWrite, DataType, Masking, Tensor};
use aclrt_emu::{Emulator, FindingKind};

use crate::common::{Outcome, Rig, assert_refused, emulate};
use crate::{tensor, zeros};

fn halves(device: &aclrt::Device, shape: &[usize]) -> aclrt::Result<Tensor> {
    Tensor::new(&device.zeroed::<f16>(shape.iter().product())?, shape)
}

#[test]
fn tensor_may_be_larger_than_the_host_could_hold() {
    emulate(Emulator::builder(), |Rig { device, .. }| {
        let (stream, table) = (device.stream()?, zeros(device, &[1 << 31, 2])?);
        ops::fill(&stream, &table.select(0, (1 << 31) - 1)?, 5.into())?;
        let out = zeros(device, &[2, 2])?;
        ops::embedding(&stream, &table, &tensor(device, &[i32::MAX, 0], &[2])?, &out)?;
        assert_eq!(out.to_vec::<f32>()?, [5.0, 5.0, 0.0, 0.0]);
        Ok(())
    });
}

#[test]
fn bad_slot_fails_the_stream() {
    for (slots, words) in
        [([0, 8], "index 8 is outside the 8 slots"), ([0, -1], "index -1"), ([3, 3], "twice")]
    {
        emulate(Emulator::builder(), |Rig { device, .. }| {
            let (stream, rows) = (device.stream()?, tensor(device, &[f16::ONE; 2], &[2, 1, 1])?);
            let (cache, slots) = (halves(device, &[2, 4, 1, 1])?, tensor(device, &slots, &[2])?);
            // SAFETY: the emulator checks the slots.
            unsafe {
                ops::scatter_kv_cache(
                    &stream,
                    &rows,
                    &cache,
                    &slots,
                    &rows,
                    &cache,
                    &CacheWrite::new(),
                )
            }?;
            assert_refused(stream.synchronize(), words);
            Ok(())
        });
    }
}

#[test]
fn cache_with_the_heads_first_is_written_by_slot() {
    emulate(Emulator::builder(), |Rig { device, .. }| {
        let (stream, rows) = (device.stream()?, tensor(device, &[1i8, 2], &[1, 2, 1])?);
        let (cache, slots) =
            (tensor(device, &[0i8; 12], &[2, 2, 3, 1])?, tensor(device, &[4], &[1])?);
        let options = CacheWrite::new().scatter_mode(c"NHSD");
        // SAFETY: the slot is in range, and the shapes are those of this mode.
        unsafe { ops::scatter_kv_cache(&stream, &rows, &cache, &slots, &rows, &cache, &options) }?;
        assert_eq!(cache.to_vec::<i8>()?, [0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 2, 0]);
        Ok(())
    });
}

#[test]
fn attention_reads_only_the_tokens_of_its_sequence() -> Outcome {
    let Rig { emulator, device, .. } = Rig::new();
    let stream = device.stream()?;
    let cache = Tensor::new(&device.buffer::<f16>(3 * 16 * 16)?, &[3, 16, 16])?;
    ops::fill(&stream, &cache.select(0, 2)?.narrow(0, ..5)?, 2.into())?;
    let (query, out) = (halves(&device, &[1, 1, 16])?, halves(&device, &[1, 1, 16])?);
    let attend = |page: i32, len| {
        let (table, lengths) = (tensor(&device, &[page], &[1, 1])?, [len]);
        let options =
            Attention::new(AttentionLayout::Bsh, 1).paged(&table, 16).kv_lengths(&lengths);
        ops::fused_attention_v2(&stream, &query, &[&cache], &[&cache], &out, &options)?;
        stream.synchronize()
    };
    attend(2, 5)?;
    assert_eq!(out.to_vec::<f16>()?, [f16::from_f32(2.0); 16]);
    assert_refused(attend(3, 5), "index 3 is outside the 3 pages");
    assert_refused(attend(2, 6), "nothing has written");
    assert_eq!(emulator.findings()[0].kind, FindingKind::Uninitialized);
    Ok(())
}

#[test]
fn causal_attention_needs_the_triangle() {
    emulate(Emulator::builder(), |Rig { device, .. }| {
        let (stream, x, out) =
            (device.stream()?, halves(device, &[1, 2, 16])?, halves(device, &[1, 2, 16])?);
        let mask = Tensor::from_bytes(&device.zeroed(2048 * 2048)?, DataType::Bool, &[2048, 2048])?;
        let options =
            Attention::new(AttentionLayout::Bsh, 1).mask(&mask).masking(Masking::CausalFromEnd);
        ops::fused_attention_v2(&stream, &x, &[&x], &[&x], &out, &options)?;
        assert_refused(stream.synchronize(), "must be 1 above its diagonal");
        Ok(())
    });
}

#[test]
fn draws_follow_the_weights_and_the_seed() {
    const DRAWS: usize = 4000;
    emulate(Emulator::builder(), |Rig { device, .. }| {
        let stream = device.stream()?;
        let weights = tensor(device, &[1.0f32, 0.0, 3.0], &[1, 3])?.expand(&[DRAWS, 3])?;
        let out = Tensor::new(&device.buffer::<i64>(DRAWS)?, &[DRAWS, 1])?;
        for replace in [true, false] {
            let draw = |seed, offset| {
                ops::multinomial(&stream, &weights, 1, replace, seed, offset, &out)?;
                out.to_vec::<i64>()
            };
            let drawn = draw(1, 0)?;
            let count = |category| drawn.iter().filter(|&&drawn| drawn == category).count();
            assert!(count(1) == 0 && count(0).abs_diff(DRAWS / 4) < 100, "{}", count(0));
            assert!(drawn == draw(1, 0)? && drawn != draw(2, 0)? && drawn != draw(1, 4)?);
        }
        Ok(())
    });
}
