//! From a call in the fixture to the function of `aclrt::ops`.

use std::collections::BTreeMap;

use aclrt::ops::{
    self, Attention, AttentionLayout, CacheWrite, DataType, Gelu, Masking, Precision, QuantMatmul,
    RotaryMode, Scalar, Tensor, WeightQuant,
};
use aclrt::{Result, Stream};
use serde_json::Value;

use super::tensors::{self, data_type, number};
use crate::common::fixtures::{int, items};

/// An argument or an option. It has one tensor for each that the fixture describes in it.
struct Argument<'a> {
    stored: &'a Value,
    tensors: Vec<Tensor>,
    ints: Vec<i64>,
}

impl<'a> Argument<'a> {
    fn upload(stream: &Stream, stored: &'a Value, is_scattered: bool) -> Result<Self> {
        let parts = stored.as_array().map_or(std::slice::from_ref(stored), Vec::as_slice);
        let described = parts.iter().filter(|part| part["shape"].is_array());
        let tensors = described.map(|part| tensors::upload(stream, part, is_scattered));
        Ok(Self {
            stored,
            tensors: tensors.collect::<Result<_>>()?,
            ints: parts.iter().filter_map(Value::as_i64).collect(),
        })
    }

    fn list(&self) -> Vec<&Tensor> {
        self.tensors.iter().collect()
    }

    fn get<'b, T: Parameter<'b>>(&'b self) -> T {
        T::of(self)
    }
}

/// The type of an operator's parameter.
trait Parameter<'a> {
    fn of(argument: &'a Argument) -> Self;
}

macro_rules! parameters {
    ($argument:ident, $stored:ident; $($type:ty => $value:expr;)*) => {$(
        impl<'a> Parameter<'a> for $type {
            #[allow(unused_variables)]
            fn of($argument: &'a Argument) -> Self {
                let $stored = $argument.stored;
                $value
            }
        }
    )*};
}

parameters! {
    argument, stored;
    &'a Tensor => &argument.tensors[0];
    &'a [i64] => &argument.ints;
    i64 => int(stored);
    i32 => int(stored) as i32;
    u32 => int(stored) as u32;
    f64 => number(stored);
    bool => stored == true;
    DataType => data_type(stored);
    Precision => Precision::Keep;
    Gelu => if stored == 1 { Gelu::Tanh } else { Gelu::Erf };
    Scalar => match data_type(&stored["scalar"]) {
        DataType::F32 => (number(&stored["value"]) as f32).into(),
        DataType::I32 => (int(&stored["value"]) as i32).into(),
        _ => int(&stored["value"]).into(),
    };
    RotaryMode => match stored.as_str() {
        Some("quarter") => RotaryMode::Quarter,
        style if style == Some("interleave") || stored == 1 => RotaryMode::Interleave,
        _ => RotaryMode::Half,
    };
    Masking => match int(stored) {
        1 => Masking::Full,
        2 => Masking::CausalFromStart,
        3 => Masking::CausalFromEnd,
        _ => Masking::Band,
    };
    AttentionLayout => match stored.as_str() {
        Some("BSH") => AttentionLayout::Bsh,
        Some("BSND") => AttentionLayout::Bsnd,
        Some("BNSD_BSND") => AttentionLayout::BnsdToBsnd,
        _ => AttentionLayout::Tnd,
    };
}

impl<'a, T: Parameter<'a>> Parameter<'a> for Option<T> {
    fn of(argument: &'a Argument) -> Self {
        (!argument.stored.is_null()).then(|| T::of(argument))
    }
}

/// A case whose tensors are on the device.
pub struct Call<'a> {
    operator: &'a str,
    arguments: Vec<Argument<'a>>,
    options: BTreeMap<&'a str, Argument<'a>>,
}

/// Calls each method of a builder whose options the case has.
macro_rules! build {
    ($call:expr, $builder:expr, $($method:ident($($option:literal),*))*) => {{
        let mut builder = $builder;
        $(if $($call.options.contains_key($option))&&* {
            builder = builder.$method($($call.options[$option].get()),*);
        })*
        builder
    }};
}

impl<'a> Call<'a> {
    pub fn upload(stream: &Stream, case: &'a Value, is_scattered: bool) -> Result<Self> {
        let upload = |stored| Argument::upload(stream, stored, is_scattered);
        let options = case.as_object().unwrap().iter().filter(|(name, _)| *name != "arguments");
        Ok(Self {
            operator: case["operator"].as_str().unwrap(),
            arguments: items(&case["arguments"]).iter().map(upload).collect::<Result<_>>()?,
            options: options
                .map(|(name, stored)| Ok((name.as_str(), upload(stored)?)))
                .collect::<Result<_>>()?,
        })
    }

    pub fn compare(&self) -> Result<(), String> {
        for argument in self.arguments.iter().chain(self.options.values()) {
            if let [tensor] = &argument.tensors[..] {
                tensors::compare(tensor, argument.stored)
                    .map_err(|error| error.to_string())?
                    .map_or(Ok(()), Err)?;
            }
        }
        Ok(())
    }

    #[rustfmt::skip]
    pub fn run(&self, stream: &Stream) -> Result<()> {
        let all = &self.arguments;
        let mut rest = all.iter();
        /// Each `_` is the next argument, as the type that the function takes there.
        macro_rules! next {
            (_) => { rest.next().unwrap().get() };
        }
        macro_rules! table {
            ($($($name:literal $function:ident($($hole:tt)*))*;)* else $other:expr) => {
                match self.operator {
                    $($($name => ops::$function(stream, $(next!($hole)),*),)*)*
                    _ => $other,
                }
            };
        }
        table! {
            "Abs" abs(_ _) "Neg" neg(_ _) "Sign" sign(_ _) "Relu" relu(_ _) "Exp" exp(_ _) "Log" log(_ _)
            "Sqrt" sqrt(_ _) "Sin" sin(_ _) "Cos" cos(_ _) "Tanh" tanh(_ _) "Sigmoid" sigmoid(_ _)
            "Silu" silu(_ _) "Gelu" gelu(_ _) "GeluV2" gelu_with(_ _ _) "Hardsigmoid" hardsigmoid(_ _)
            "Hardswish" hardswish(_ _) "Elu" elu(_ _ _ _ _) "LeakyRelu" leaky_relu(_ _ _)
            "Softplus" softplus(_ _ _ _) "Clamp" clamp(_ _ _ _) "ClampMin" clamp_min(_ _ _)
            "InplaceExp" exp_in_place(_) "InplaceSin" sin_in_place(_) "InplaceCos" cos_in_place(_)
            "InplaceClampMax" clamp_max_in_place(_ _) "InplaceThreshold" threshold_in_place(_ _ _)
            "SwiGlu" swiglu(_ _ _) "GeGluV3" geglu(_ _ _ _ _ _);

            "Add" add(_ _ _ _) "InplaceAdd" add_in_place(_ _ _) "InplaceAdds" add_scalar_in_place(_ _ _)
            "Sub" sub(_ _ _ _) "InplaceSub" sub_in_place(_ _ _) "InplaceSubs" sub_scalar_in_place(_ _ _)
            "Mul" mul(_ _ _) "Muls" mul_scalar(_ _ _) "InplaceMul" mul_in_place(_ _)
            "InplaceMuls" mul_scalar_in_place(_ _) "Div" div(_ _ _) "InplaceDiv" div_in_place(_ _)
            "InplaceDivs" div_scalar_in_place(_ _) "PowScalarTensor" scalar_pow(_ _ _)
            "InplacePowTensorTensor" pow_in_place(_ _) "EqTensor" equal(_ _ _) "GtScalar" greater_scalar(_ _ _);

            "Cast" cast(_ _ _) "InplaceCopy" assign(_ _) "InplaceZero" zero(_) "InplaceFillScalar" fill(_ _)
            "InplaceMaskedFillScalar" masked_fill(_ _ _) "Tril" tril(_ _ _) "Triu" triu(_ _ _)
            "InplaceTriu" triu_in_place(_ _) "Arange" arange(_ _ _ _) "Embedding" embedding(_ _ _)
            "IndexSelect" index_select(_ _ _ _) "GatherV2" gather(_ _ _ _);

            "ReduceSum" sum(_ _ _ _ _) "Mean" mean(_ _ _ _ _) "Cumsum" cumsum(_ _ _ _) "Norm" norm(_ _ _ _ _)
            "Softmax" softmax(_ _ _) "SoftmaxCrossEntropyWithLogits" softmax_cross_entropy(_ _ _ _)
            "RmsNorm" rms_norm(_ _ _ _ _) "AddRmsNorm" add_rms_norm(_ _ _ _ _ _ _)
            "LayerNorm" layer_norm(_ _ _ _ _ _ _ _) "GroupNorm" group_norm(_ _ _ _ _ _ _ _ _ _ _)
            "ArgMax" argmax(_ _ _ _) "Argsort" argsort(_ _ _ _) "Topk" top_k(_ _ _ _ _ _ _)
            "ApplyTopKTopP" top_k_top_p(_ _ _ _) "Multinomial" multinomial(_ _ _ _ _ _);

            "Matmul" matmul(_ _ _ _) "Mm" mm(_ _ _ _) "Mv" mv(_ _ _ _) "BatchMatMul" batch_matmul(_ _ _ _)
            "Addmm" addmm(_ _ _ _ _ _ _) "MatmulWeightNz" matmul_tiled(_ _ _ _)
            "DynamicQuant" dynamic_quant(_ _ _ _) "RotaryPositionEmbedding" rotary_embedding(_ _ _ _ _)
            "ApplyRotaryPosEmbV2" rotary_embedding_in_place(_ _ _ _ _ _)
            "RopeWithSinCosCache" rotary_embedding_from_table(_ _ _ _ _ _ _ _ _);

            else self.run_other(stream)
        }
    }

    /// The functions that are unsafe, or whose parameters are not the C function's.
    fn run_other(&self, stream: &Stream) -> Result<()> {
        let all = &self.arguments;
        let tensor = |index: usize| &all[index].tensors[0];
        match self.operator {
            "Cat" => ops::cat(stream, &all[0].list(), all[1].get(), tensor(2)),
            // SAFETY: the fixture's indices are in range. Damaged calls go only to the emulator,
            // which checks them.
            "InplaceIndexCopy" => unsafe {
                ops::index_copy(stream, tensor(0), all[1].get(), tensor(2), tensor(3))
            },
            // SAFETY: as above.
            "ScatterNdUpdate" => unsafe {
                ops::scatter_nd(stream, tensor(0), tensor(1), tensor(2))
            },
            // SAFETY: as above.
            "ScatterPaKvCache" => unsafe {
                ops::scatter_kv_cache(
                    stream,
                    tensor(0),
                    tensor(1),
                    tensor(2),
                    tensor(3),
                    tensor(4),
                    &CacheWrite::new(),
                )
            },
            // The second tensor is the storage of the tiles.
            "NpuFormatCast" => {
                let tiled = Tensor::from_tiles(
                    tensor(1).bytes(),
                    tensor(0).data_type(),
                    tensor(0).shape(),
                )?;
                ops::format_cast(stream, tensor(0), &tiled)?;
                // Going back and forth once more must change nothing.
                ops::format_cast(stream, &tiled, tensor(0))?;
                ops::format_cast(stream, tensor(0), &tiled)
            }
            "TransMatmulWeight" => {
                let start = tensor(1).reshape(&[tensor(1).len()])?.narrow(0, ..tensor(0).len())?;
                let weight = start.reshape(tensor(0).shape())?;
                ops::assign(stream, &weight, tensor(0))?;
                ops::tile_in_place(stream, &weight).map(drop)
            }
            "WeightQuantBatchMatmulV2" => {
                let options = build!(self, WeightQuant::new(tensor(2)), offset("offset") bias("bias") group_size("group")
                    output_scale("output_scale") output_offset("output_offset"));
                ops::weight_quant_matmul(stream, tensor(0), tensor(1), tensor(3), &options)
            }
            "QuantMatmulV4" => {
                let options = build!(self, QuantMatmul::new(tensor(2)), offset("offset") token_scale("per_token") bias("bias")
                    transpose_a("transpose_a") transpose_b("transpose_b"));
                ops::quant_matmul(stream, tensor(0), tensor(1), tensor(3), &options)
            }
            name => {
                let attention = match name {
                    "FusedInferAttentionScoreV2" => ops::fused_attention_v2,
                    "FusedInferAttentionScoreV3" => ops::fused_attention_v3,
                    "FusedInferAttentionScoreV4" => ops::fused_attention_v4,
                    "IncreFlashAttentionV4" => ops::incremental_attention,
                    _ => panic!("no function for {name}"),
                };
                let options = build!(self, Attention::new(self.options["layout"].get(), self.options["heads"].get()),
                    kv_heads("key_heads") scale("scale") bias("bias") mask("mask") masking("sparse_mode")
                    window("before", "after") query_lengths("query_lengths") kv_lengths("key_lengths")
                    paged("table", "page") rope("query_rope", "key_rope") sinks("sink") log_sum_exp("log_sums")
                    kv_scale("cache_scale", "cache_mode") kv_offset("cache_offset") output_scale("output_scale")
                    key_scale("key_scale", "cache_mode") value_scale("value_scale", "cache_mode"));
                attention(stream, tensor(0), &all[1].list(), &all[2].list(), tensor(3), &options)
            }
        }
    }
}
