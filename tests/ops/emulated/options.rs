//! Each option of a builder reaches the C parameter that it stands for.

use std::cell::RefCell;
use std::ffi::{CStr, CString};

use aclrt::ops::{self, Attention, AttentionLayout, CacheWrite, Masking, Tensor};
use aclrt::ops::{QuantMatmul, RotaryMode, WeightQuant};
use aclrt::sys::Library;
use aclrt::{Device, Runtime};
use aclrt_emu::{Arguments, Emulator, KernelResult, Plan};

use crate::common::{Outcome, assert_refused};
use crate::{signatures, zeros};

thread_local! {
    static SEEN: RefCell<String> = const { RefCell::new(String::new()) };
}

/// The next argument as a word. That of a tensor is its number of elements.
fn word(args: &mut Arguments, kind: &str) -> KernelResult<String> {
    let len = |shape: &[usize]| format!("t{}", shape.iter().product::<usize>());
    let word = match kind.trim_start_matches("const ") {
        "aclTensor*" => args.optional_tensor("tensor")?.map(|tensor| len(tensor.shape())),
        "aclTensorList*" => Some(len(args.tensors("list")?[0].shape())),
        "aclIntArray*" => args.optional_ints("array")?.map(|values| format!("{values:?}")),
        "char*" => args.optional_text("text")?,
        "double" => Some(args.value::<f64>("value")?.to_string()),
        "bool" => Some(args.value::<bool>("value")?.to_string()),
        "int" => Some(args.value::<i32>("value")?.to_string()),
        _ => Some(args.value::<i64>("value")?.to_string()),
    };
    Ok(word.unwrap_or("-".into()))
}

/// A device on which these operators only note their arguments in `SEEN`. The stand-ins have other
/// names, since the rest of this process uses the real ones.
fn spying_on(operators: &[&str]) -> aclrt::Result<Device> {
    for operator in operators {
        let kinds = signatures::c_parameters().remove(*operator).unwrap();
        aclrt_emu::register_operator(&format!("spy_{operator}"), move |args| {
            let words = kinds.iter().map(|kind| word(args, kind));
            SEEN.set(words.collect::<KernelResult<Vec<_>>>()?.join(" "));
            Ok(Plan::new(|_| Ok(())))
        });
    }
    let library = Emulator::new().library();
    let lookup = move |name: &CStr| {
        let spy = CString::new([b"spy_", name.to_bytes()].concat()).unwrap();
        library.symbol(&spy).or_else(|| library.symbol(name))
    };
    // SAFETY: each stand-in takes the parameters of its operator, and `library` keeps them all.
    Runtime::new(unsafe { Library::from_lookup("spying", lookup) })?.device(0)
}

/// Tensor `n` has the shape `[1, n]`.
fn numbered(device: &Device) -> aclrt::Result<Vec<Tensor>> {
    (0..25).map(|len| zeros(device, &[1, len])).collect()
}

#[test]
fn options_of_attention_arrive_in_the_order_of_the_header() -> Outcome {
    let device = spying_on(&[
        "aclnnIncreFlashAttentionV4",
        "aclnnFusedInferAttentionScoreV2",
        "aclnnFusedInferAttentionScoreV3",
        "aclnnFusedInferAttentionScoreV4",
    ])?;
    let (stream, t) = (&device.stream()?, numbered(&device)?);
    let (query, out) = (&zeros(&device, &[1, 1, 4, 16])?, &zeros(&device, &[1, 1, 4, 8])?);
    let (keys, values) = (&[&zeros(&device, &[1, 128, 32])?], &[&zeros(&device, &[1, 128, 16])?]);
    let lse = zeros(&device, &[1, 4, 1, 1])?;

    let plain = Attention::new(AttentionLayout::Bsnd, 4).kv_heads(2);
    ops::fused_attention_v2(stream, query, keys, values, out, &plain)?;
    let rest = "4 0.25 2147483647 2147483647 BSND 2 0 0 0 0 false 0 0 t32 -";
    assert_eq!(SEEN.take(), format!("t64 t4096 t2048 {}{rest}", "- ".repeat(21)));

    let options = (plain.bias(&t[1]).mask(&t[2]).kv_lengths(&[77]).scale(0.5).fast(true))
        .integer_scales(&t[3], &t[4], &t[5])
        .output_scale(&t[6])
        .output_offset(&t[7])
        .kv_scale(&t[8], 0)
        .kv_offset(&t[9])
        .paged(&t[10], 128)
        .kv_padding(&t[12]);
    ops::incremental_attention(stream, query, keys, values, out, &options)?;
    assert_eq!(
        SEEN.take(),
        "t64 t4096 t2048 t1 t2 [77] t3 t4 t5 t6 t7 t8 t9 t10 t12 4 0.5 BSND 2 128 1 t32"
    );

    // SAFETY: the stand-in writes nothing.
    let options = unsafe { options.query_padding(&t[11]) }
        .query_lengths(&[1])
        .kv_scale(&t[8], 5)
        .key_scale(&t[13], 6)
        .key_offset(&t[14])
        .value_scale(&t[15], 7)
        .value_offset(&t[16])
        .shared_prefix(&t[17], &t[18])
        .prefix_lengths(&[9])
        .window(30, 40)
        .masking(Masking::Band)
        .repair_hidden_rows(true)
        .log_sum_exp(&lse);
    let head = "t64 t4096 t2048 t1 t2 [1] [77] t3 t4 t5 t6 t7 t8 t9 t10 t11 t12 t13 t14 t15 t16 t17 \
                t18 [9]";
    let tail = "4 0.5 30 40 BSND 2 4 3 128 5 true 6 7";
    let outcome = ops::incremental_attention(stream, query, keys, values, out, &options);
    assert_refused(outcome, "`masking` needs `fused_attention_v2`");
    ops::fused_attention_v2(stream, query, keys, values, out, &options)?;
    assert_eq!(SEEN.take(), format!("{head} {tail} t32 t4"));

    let options = options.rope(&t[19], &t[20]).key_rope_scale(&t[21]);
    let outcome = ops::fused_attention_v2(stream, query, keys, values, out, &options);
    assert_refused(outcome, "`rope` needs `fused_attention_v3`");
    ops::fused_attention_v3(stream, query, keys, values, out, &options)?;
    assert_eq!(SEEN.take(), format!("{head} t19 t20 t21 {tail} t32 t4"));

    let options = options.query_scale(&t[22], 8).sinks(&t[23]);
    let outcome = ops::fused_attention_v3(stream, query, keys, values, out, &options);
    assert_refused(outcome, "`sinks` needs `fused_attention_v4`");
    ops::fused_attention_v4(stream, query, keys, values, out, &options)?;
    assert_eq!(SEEN.take(), format!("{head} t19 t20 t21 t22 t23 {tail} 8 t32 t4"));
    Ok(())
}

#[test]
fn other_options_arrive_in_the_order_of_the_header() -> Outcome {
    let device = spying_on(&[
        "aclnnQuantMatmulV4",
        "aclnnWeightQuantBatchMatmulV2",
        "aclnnScatterPaKvCache",
        "aclnnApplyRotaryPosEmbV2",
        "aclnnRepeatInterleaveIntWithDim",
    ])?;
    let (stream, t) = (&device.stream()?, numbered(&device)?);

    let options = QuantMatmul::new(&t[3]).offset(&t[4]).token_scale(&t[5]).bias(&t[6]);
    ops::quant_matmul(stream, &t[1], &t[2], &t[7], &options.transpose_b(true))?;
    assert_eq!(SEEN.take(), "t1 t2 t3 t4 t5 t6 false true t7");

    let options = WeightQuant::new(&t[3]).offset(&t[4]).output_scale(&t[5]).output_offset(&t[6]);
    ops::weight_quant_matmul(stream, &t[1], &t[2], &t[8], &options.bias(&t[7]).group_size(32))?;
    assert_eq!(SEEN.take(), "t1 t2 t3 t4 t5 t6 t7 32 t8");

    let options = (CacheWrite::new().cache_mode(c"Norm").scatter_mode(c"Nct").strided(&[1], &[2]))
        .compressed_lengths(&t[6])
        .compressed_offsets(&t[7])
        .lengths(&t[8]);
    // SAFETY: the stand-in writes nothing.
    unsafe { ops::scatter_kv_cache(stream, &t[1], &t[2], &t[3], &t[4], &t[5], &options) }?;
    assert_eq!(SEEN.take(), "t1 t2 t3 t4 t5 t6 t7 t8 Norm Nct [1] [2]");

    ops::rotary_embedding_in_place(stream, &t[1], &t[2], &t[3], &t[4], 1, RotaryMode::Interleave)?;
    assert_eq!(SEEN.take(), "t1 t2 t3 t4 1 interleave");

    ops::repeat_interleave(stream, &t[5], 3, -1, &t[15])?;
    assert_eq!(SEEN.take(), "t5 3 -1 15 t15");
    Ok(())
}
