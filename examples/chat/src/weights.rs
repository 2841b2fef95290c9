//! Copying weights from safetensors files to the device.
//!
//! They are read a part at a time. Mapping the files would keep a second copy in the host's memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use aclrt::ops::{DataType, Tensor};
use aclrt::{Device, bf16, bytemuck, f16};
use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};
use serde::Deserialize;

use crate::files::{Files, progress_bar, read_json};

/// The values that are copied at a time.
const PART: usize = 1 << 18;

/// The format's own limit.
const MAX_HEADER: u64 = 100_000_000;

struct Shard {
    path: PathBuf,
    file: File,
    /// Where the tensors start.
    start: u64,
}

/// The tensors of a model's files, by name.
pub struct Weights {
    device: Device,
    tensors: HashMap<String, (Rc<Shard>, TensorInfo)>,
    /// The type that all tensors get. Attention has no `f32` form, so that becomes `bf16`.
    pub data_type: DataType,
    /// The bytes that are on the device so far.
    pub bytes: usize,
    progress: ProgressBar,
}

#[derive(Deserialize)]
struct Index {
    weight_map: BTreeMap<String, String>,
}

impl Weights {
    /// Opens `model.safetensors`, or all the shards that its index lists.
    pub fn open(files: &Files, device: &Device) -> Result<Self> {
        let first = files.require(&["model.safetensors", "model.safetensors.index.json"])?;
        let mut paths = vec![first.clone()];
        if first.extension().is_some_and(|extension| extension == "json") {
            let names: BTreeSet<_> = read_json::<Index>(&first)?.weight_map.into_values().collect();
            let find = |name: &String| {
                ensure!(
                    Path::new(name).file_name() == Some(name.as_ref()),
                    "the shard {name:?} is outside {files}"
                );
                files.require(&[name])
            };
            paths = names.iter().map(find).collect::<Result<_>>()?;
        }
        let (mut tensors, mut total) = (HashMap::new(), 0);
        for path in paths {
            let (shard, header) =
                open_shard(&path).with_context(|| format!("{} is damaged", path.display()))?;
            let shard = Rc::new(shard);
            total += header.data_len() as u64;
            tensors.extend(
                header
                    .tensors()
                    .into_iter()
                    .map(|(name, info)| (name, (Rc::clone(&shard), info.clone()))),
            );
        }
        let is_f16 = tensors
            .get("model.embed_tokens.weight")
            .is_some_and(|(_, info)| info.dtype == Dtype::F16);
        let progress = progress_bar("loading".into(), total);
        let data_type = if is_f16 { DataType::F16 } else { DataType::Bf16 };
        Ok(Self { device: device.clone(), tensors, data_type, bytes: 0, progress })
    }

    /// The tensor of this name, which must have this shape.
    pub fn load(&mut self, name: &str, shape: &[usize]) -> Result<Tensor> {
        self.join(&[(name.into(), shape[0])], &shape[1..])
    }

    /// Several tensors as one. Each has the given number of rows, and rows of shape `row`.
    pub fn join(&mut self, parts: &[(String, usize)], row: &[usize]) -> Result<Tensor> {
        let mut sources = Vec::new();
        for (name, rows) in parts {
            let (shard, info) = self
                .tensors
                .get(name)
                .with_context(|| format!("the weights lack the tensor {name}"))?;
            let shape = [&[*rows], row].concat();
            ensure!(
                info.shape == shape,
                "{name} has shape {:?}, and config.json gives {shape:?}",
                info.shape
            );
            sources.push((name, shard, info));
        }
        let shape = [&[parts.iter().map(|(_, rows)| rows).sum()], row].concat();
        let buffer = self.device.buffer::<u16>(shape.iter().product())?;
        let mut filled = 0;
        for (name, shard, info) in sources {
            let (start, end) = info.data_offsets;
            let step = PART * info.dtype.bitsize().div_ceil(8);
            for at in (start..end).step_by(step) {
                let mut bytes = vec![0; step.min(end - at)];
                let values = shard
                    .file
                    .read_exact_at(&mut bytes, shard.start + at as u64)
                    .map_err(Into::into)
                    .and_then(|()| convert(&bytes, info.dtype, self.data_type))
                    .with_context(|| format!("cannot load {name} from {}", shard.path.display()))?;
                buffer.slice(filled..filled + values.len())?.copy_from_slice(&values)?;
                filled += values.len();
                self.progress.inc(bytes.len() as u64);
            }
        }
        self.bytes += 2 * filled;
        Ok(Tensor::new(&buffer, &shape)?.reinterpret(self.data_type)?)
    }
}

fn open_shard(path: &Path) -> Result<(Shard, Metadata)> {
    let (mut file, mut prefix) = (File::open(path)?, [0; 8]);
    let len = file.metadata()?.len();
    file.read_exact(&mut prefix).context("it is too short for a header")?;
    let header_len = u64::from_le_bytes(prefix);
    ensure!(header_len <= MAX_HEADER.min(len - 8), "it does not start with a safetensors header");
    let mut header = vec![0; header_len as usize];
    file.read_exact(&mut header)?;
    let (header, start): (Metadata, _) = (serde_json::from_slice(&header)?, 8 + header_len);
    let (listed, present) = (header.data_len() as u64, len - start);
    ensure!(listed == present, "its header lists {listed} bytes of tensors, and it has {present}");
    Ok((Shard { path: path.into(), file, start }, header))
}

/// The bits of `value` in a 16-bit type.
pub fn to_bits(value: f32, to: DataType) -> u16 {
    if to == DataType::F16 {
        f16::from_f32(value).to_bits()
    } else {
        bf16::from_f32(value).to_bits()
    }
}

fn convert(bytes: &[u8], from: Dtype, to: DataType) -> Result<Vec<u16>> {
    fn each<T: bytemuck::Pod + Into<f32>>(bytes: &[u8], to: DataType) -> Vec<u16> {
        bytemuck::pod_collect_to_vec::<_, T>(bytes)
            .into_iter()
            .map(|value| to_bits(value.into(), to))
            .collect()
    }
    let values = match (from, to) {
        (Dtype::F16, DataType::F16) | (Dtype::BF16, DataType::Bf16) => {
            bytemuck::pod_collect_to_vec(bytes)
        }
        (Dtype::F16, _) => each::<f16>(bytes, to),
        (Dtype::BF16, _) => each::<bf16>(bytes, to),
        (Dtype::F32, _) => each::<f32>(bytes, to),
        _ => bail!("its type is {from:?}, and must be F16, BF16 or F32"),
    };
    let infinity = to_bits(f32::INFINITY, to);
    let greatest = values.iter().map(|bits: &u16| bits & infinity).max();
    ensure!(greatest < Some(infinity), "it is damaged: it has values that are not finite");
    Ok(values)
}
