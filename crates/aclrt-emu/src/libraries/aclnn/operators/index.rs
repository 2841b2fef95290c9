//! Operators that gather and scatter by indices on the device.
//!
//! A device follows any index, into whatever memory lies there. Here one that is out of range fails
//! the kernel. Only the slices that the indices name are touched, so the rest races with nothing.

use super::prelude::*;

/// `index` as a position along an axis of `len`.
pub(super) fn position(index: i64, len: usize, what: &str, of: &Tensor) -> KernelResult<usize> {
    let outside = || format!("index {index} is outside the {len} {what} of `{}`", of.name);
    Ok(usize::try_from(index).ok().filter(|&index| index < len).ok_or_else(outside)?)
}

/// The slice of `x` at `index` along `axis`.
fn slice(x: &Tensor, axis: usize, index: i64) -> KernelResult<Tensor> {
    let what = if axis == 0 { "rows" } else { "positions along the axis" };
    x.select(axis, position(index, x.shape[axis], what, x)?)
}

/// `out` is `x` with the axes of `indices` in place of `axis`.
fn gathering(x: Tensor, axis: usize, indices: Tensor, out: Tensor) -> KernelResult<Plan> {
    indices.require_type(INDICES).and(out.require_type(&[x.kind]))?;
    out.require_shape(&[&x.shape[..axis], &indices.shape, &x.shape[axis + 1..]].concat())?;
    let out = out.with_first(axis..axis + indices.rank());
    Ok(Plan::new(move |call| {
        if x.len() == 0 && out.len() == 0 {
            return Ok(());
        }
        let mut pairs = indices.read(call)?.into_iter().zip(out.slices(indices.rank()));
        pairs.try_for_each(|(index, to)| slice(&x, axis, index)?.copy_to(call, &to?))
    }))
}

pub fn embedding(args: &mut Arguments) -> KernelResult<Plan> {
    let (weight, indices, out) =
        (args.tensor("weight")?, args.tensor("indices")?, args.tensor("out")?);
    weight.require_type(COMMON).and(weight.axes::<2>())?;
    gathering(weight, 0, indices, out)
}

pub fn gather(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, dim) = (args.tensor("self")?.with_an_axis(), args.value("dim")?);
    x.require_type(COMMON)?;
    let axis = x.axis(dim)?;
    gathering(x, axis, args.tensor("index")?, args.tensor("out")?)
}

pub fn index_select(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, dim) = (args.tensor("self")?.with_an_axis(), args.value("dim")?);
    let (index, out) = (args.tensor("index")?.with_an_axis(), args.tensor("out")?.with_an_axis());
    x.require_type(ALL).and(index.axes::<1>())?;
    let axis = x.axis(dim)?;
    gathering(x, axis, index, out)
}

/// Copies each of `sources` to its target, once all the targets are known to be in range.
fn scatter(
    call: &KernelCall,
    sources: impl Iterator<Item = KernelResult<Tensor>>,
    targets: impl Iterator<Item = KernelResult<Tensor>>,
) -> KernelResult {
    let targets: Vec<_> = targets.collect::<Result<_, _>>()?;
    sources.zip(&targets).try_for_each(|(source, target)| source?.copy_to(call, target))
}

pub fn index_copy(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, dim) = (args.tensor("selfRef")?.with_an_axis(), args.value("dim")?);
    let (index, source) =
        (args.tensor("index")?.with_an_axis(), args.tensor("source")?.with_an_axis());
    x.require_type(COMMON).and(index.require_type(INDICES)).and(source.require_type(&[x.kind]))?;
    let (axis, mut shape) = (x.axis(dim)?, x.shape.clone());
    [shape[axis]] = index.axes()?;
    source.require_shape(&shape)?;
    let source = source.with_first(axis..axis + 1);
    Ok(Plan::new(move |call| {
        let targets = index.read(call)?.into_iter().map(|index| slice(&x, axis, index));
        scatter(call, source.slices(1), targets)
    }))
}

pub fn scatter_nd(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, indices, updates) =
        (args.tensor("varRef")?, args.tensor("indices")?, args.tensor("updates")?);
    x.require_type(match args.product() {
        Product::Atlas350 => &[Bool, U8, I8, I64, F16, Bf16, F32],
        product if product.is_recent() => &[Bool, I8, I16, I32, I64, F16, Bf16, F32],
        _ => &[Bool, F16, F32],
    })?;
    indices
        .require_type(INDICES)
        .and(indices.require_rank(2..=8))
        .and(updates.require_type(&[x.kind]))?;
    let (leading, depth) = (indices.rank() - 1, indices.shape[indices.rank() - 1]);
    let most = x.rank().min(7);
    require!(
        (1..=most).contains(&depth),
        "the last axis of `indices` is {depth}, and must be 1 to {most}"
    );
    updates.require_shape(&[&indices.shape[..leading], &x.shape[depth..]].concat())?;
    Ok(Plan::new(move |call| {
        let indices = indices.read::<i64>(call)?;
        let target =
            |path: &[i64]| path.iter().try_fold(x.clone(), |view, &index| slice(&view, 0, index));
        scatter(call, updates.slices(leading), indices.chunks(depth).map(target))
    }))
}

pub fn scatter_cache(args: &mut Arguments) -> KernelResult<Plan> {
    let (key, key_cache, slots) =
        (args.tensor("key")?, args.tensor("keyCacheRef")?, args.tensor("slotMapping")?);
    let (value, value_cache) = (args.tensor("value")?, args.tensor("valueCacheRef")?);
    for name in ["compressLens", "compressSeqOffset", "seqLens"] {
        require!(
            args.optional_tensor(name)?.is_none(),
            "the emulator does not compress caches, so `{name}` must be null"
        );
    }
    let cache_mode = args.optional_text("cacheMode")?;
    require!(
        matches!(cache_mode.as_deref(), None | Some("Norm")),
        "the emulator has only the cache mode Norm"
    );
    let heads_first = match args.optional_text("scatterMode")?.as_deref() {
        None | Some("None") => false,
        Some("NHSD") => true,
        Some(_) => return Err("the emulator has only the scatter modes None and NHSD".into()),
    };
    key.require_type(&[I8, F16, Bf16]).and(slots.require_type(INDICES))?;
    let [tokens] = slots.axes()?;
    let [pages, second, third, _] = key_cache.axes()?;
    let (page_len, heads) = if heads_first { (third, second) } else { (second, third) };
    let mut pairs = [(key, key_cache), (value, value_cache)];
    let kind = pairs[0].0.kind;
    for (rows, cache) in &mut pairs {
        let [.., width] = rows.axes::<3>()?;
        rows.require_shape(&[tokens, heads, width])
            .and(cache.require_shape(&[pages, second, third, width]))?;
        rows.require_type(&[kind]).and(cache.require_type(&[kind]))?;
        if heads_first {
            *cache = cache.permuted([0, 2, 1, 3]);
        }
    }
    Ok(Plan::new(move |call| {
        let slots = slots
            .read(call)?
            .into_iter()
            .map(|slot| position(slot, pages * page_len, "slots", &pairs[0].1));
        let slots: Vec<_> = slots.collect::<Result<_, _>>()?;
        let mut seen = rustc_hash::FxHashSet::default();
        if let Some(slot) = slots.iter().find(|&slot| !seen.insert(slot)) {
            return Err(format!("slot {slot} is in `slotMapping` twice").into());
        }
        pairs.iter().try_for_each(|(rows, cache)| {
            let targets = slots
                .iter()
                .map(|slot| cache.select(0, slot / page_len)?.select(0, slot % page_len));
            scatter(call, rows.slices(1), targets)
        })
    }))
}
