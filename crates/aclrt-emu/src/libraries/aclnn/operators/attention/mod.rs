//! Fused attention: the arguments of its four functions, which all become one [`Request`].

mod check;
mod layout;
mod run;

use super::prelude::*;

/// A scale and an offset for quantised values, each of which may be absent.
#[derive(Clone, Default)]
struct Quantization {
    scale: Option<Tensor>,
    offset: Option<Tensor>,
    mode: i64,
}

impl Quantization {
    fn next(args: &mut Arguments, [scale, offset]: [&'static str; 2]) -> KernelResult<Self> {
        Ok(Self {
            scale: args.optional_tensor(scale)?,
            offset: args.optional_tensor(offset)?,
            mode: 0,
        })
    }
}

/// A call's arguments, before any check.
#[derive(Default)]
struct Request {
    keys: Vec<Tensor>,
    values: Vec<Tensor>,
    bias: Option<Tensor>,
    mask: Option<Tensor>,
    query_lengths: Option<Vec<i64>>,
    key_lengths: Option<Vec<i64>>,
    output: Quantization,
    /// For keys and values together, with a leading axis of 2.
    joint: Quantization,
    /// For keys and for values.
    separate: [Quantization; 2],
    table: Option<Tensor>,
    /// The rotary parts of the query and the keys in latent attention.
    rotary: [Option<Tensor>; 2],
    sink: Option<Tensor>,
    heads: i64,
    key_heads: i64,
    scale: f64,
    /// How far a query sees, backwards and forwards.
    band: [i64; 2],
    layout: String,
    sparse_mode: i64,
    precision: i64,
    page_len: i64,
    log_sums: Option<Tensor>,
    has_packed_layouts: bool,
}

/// Takes tensors whose meaning the emulator does not have.
fn refuse(args: &mut Arguments, names: &[&'static str]) -> KernelResult {
    for name in names {
        require!(
            args.optional_tensor(name)?.is_none(),
            "the emulator does not compute attention with `{name}`"
        );
    }
    Ok(())
}

impl Request {
    /// The arguments that every form has after the query.
    fn start(args: &mut Arguments) -> KernelResult<Self> {
        Ok(Self {
            keys: args.tensors("key")?,
            values: args.tensors("value")?,
            bias: args.optional_tensor("pseShift")?,
            mask: args.optional_tensor("attenMask")?,
            ..Self::default()
        })
    }

    /// The arguments that every form has from the key lengths to the block table.
    fn take_cache(&mut self, args: &mut Arguments) -> KernelResult {
        self.key_lengths = args.optional_ints("actualSeqLengthsKv")?;
        refuse(args, &["deqScale1", "quantScale1", "deqScale2"])?;
        self.output = Quantization::next(args, ["quantScale2", "quantOffset2"])?;
        self.joint = Quantization::next(args, ["antiquantScale", "antiquantOffset"])?;
        self.table = args.optional_tensor("blockTable")?;
        Ok(())
    }

    fn take_layout(&mut self, args: &mut Arguments) -> KernelResult {
        self.layout = args.optional_text("inputLayout")?.unwrap_or_else(|| "BSH".into());
        self.key_heads = args.value("numKeyValueHeads")?;
        Ok(())
    }
}

pub fn fused<const VERSION: u8>(args: &mut Arguments) -> KernelResult<Plan> {
    let (query, mut request) = (args.tensor("query")?, Request::start(args)?);
    request.query_lengths = args.optional_ints("actualSeqLengths")?;
    request.take_cache(args)?;
    refuse(args, &["queryPaddingSize", "kvPaddingSize"])?;
    request.separate = [
        Quantization::next(args, ["keyAntiquantScale", "keyAntiquantOffset"])?,
        Quantization::next(args, ["valueAntiquantScale", "valueAntiquantOffset"])?,
    ];
    refuse(args, &["keySharedPrefix", "valueSharedPrefix"])?;
    args.optional_ints("actualSharedPrefixLen")?;
    if VERSION >= 3 {
        request.has_packed_layouts = true;
        request.rotary = [args.optional_tensor("queryRope")?, args.optional_tensor("keyRope")?];
        refuse(args, &["keyRopeAntiquantScale"])?;
    }
    if VERSION >= 4 {
        refuse(args, &["dequantScaleQuery"])?;
        request.sink = args.optional_tensor("learnableSink")?;
    }
    (request.heads, request.scale) = (args.value("numHeads")?, args.value("scaleValue")?);
    request.band = [args.value("preTokens")?, args.value("nextTokens")?];
    request.take_layout(args)?;
    (request.sparse_mode, request.precision) =
        (args.value("sparseMode")?, args.value("innerPrecise")?);
    (request.page_len, request.joint.mode) =
        (args.value("blockSize")?, args.value("antiquantMode")?);
    let wants_log_sums: bool = args.value("softmaxLseFlag")?;
    request.separate[0].mode = args.value("keyAntiquantMode")?;
    request.separate[1].mode = args.value("valueAntiquantMode")?;
    if VERSION >= 4 {
        args.value::<i64>("queryQuantMode")?;
    }
    let out = args.tensor("attentionOut")?;
    if wants_log_sums {
        request.log_sums = Some(args.tensor("softmaxLse")?);
    }
    request.plan(query, out)
}

pub fn incremental(args: &mut Arguments) -> KernelResult<Plan> {
    let (query, mut request) = (args.tensor("query")?, Request::start(args)?);
    request.take_cache(args)?;
    refuse(args, &["kvPaddingSize"])?;
    (request.heads, request.scale) = (args.value("numHeads")?, args.value("scaleValue")?);
    request.take_layout(args)?;
    (request.page_len, request.precision) = (args.value("blockSize")?, args.value("innerPrecise")?);
    // The scales for each token are the only ones with three axes that are F32.
    let is_per_token = |scale: &Tensor| scale.kind == F32 && scale.rank() == 3;
    request.joint.mode = request.joint.scale.as_ref().is_some_and(is_per_token).into();
    let len = query.shape.get(if request.layout == "BNSD" { 2 } else { 1 });
    require!(
        len == Some(&1),
        "`query` has shape {:?}, and must have one token for each sequence",
        query.shape
    );
    request.plan(query, args.tensor("attentionOut")?)
}
