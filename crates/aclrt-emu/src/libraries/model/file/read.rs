//! Finding a model's inputs, outputs and presets in its graph, as the vendor's loader does.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;

use aclrt::sys::{ACL_DT_UNDEFINED, ACL_FORMAT_UNDEFINED, ACL_MAX_BATCH_NUM, ACL_MAX_DIM_CNT};
use prost::Message;
use prost::bytes::Bytes;

use super::super::BAD_FILE;
use super::container::Contents;
use super::messages::{
    self, Attribute, Census, List, Operation, OperationKind, Tensor, Value, key,
};
use super::{FORMATS, Layout, Port, PresetKind, Presets, TYPES};
use crate::code::{Failure, Outcome, ensure};

// With these, what is decoded takes a bounded amount of memory, whatever the file holds.
const MOST_ENTRIES: usize = 1 << 20;
const LARGEST_MESSAGE: usize = 2 << 20;
const MOST_PORTS: usize = 4096;
const MOST_PRESET_OUTPUTS: usize = 1 << 14;

fn damaged(what: impl std::fmt::Display) -> Failure {
    Failure::new(BAD_FILE, format!("the model's graph is damaged: {what}"))
}

fn decode<M: Message + Default>(bytes: &Bytes) -> Outcome<M> {
    let is_small = bytes.len() <= LARGEST_MESSAGE;
    ensure!(is_small, BAD_FILE, "the emulator reads descriptions of at most 2 MiB each");
    M::decode(bytes.clone()).map_err(damaged)
}

/// For the model and its graph, which can be of any size.
fn decode_large<M: Message + Default>(bytes: &Bytes) -> Outcome<M> {
    let Census { operations, graphs, attributes } = Census::decode(&bytes[..]).map_err(damaged)?;
    let entries = operations.len() + graphs.len() + attributes.len();
    ensure!(entries <= MOST_ENTRIES, BAD_FILE, "the emulator reads at most 2^20 operations");
    M::decode(bytes.clone()).map_err(damaged)
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn c_name(name: impl Into<Vec<u8>>) -> Outcome<CString> {
    CString::new(name).map_err(|_| damaged("a name holds a NUL"))
}

fn checked(dims: Vec<i64>) -> Outcome<Vec<i64>> {
    let count = dims.len();
    ensure!(count <= ACL_MAX_DIM_CNT as usize, BAD_FILE, "a shape has {count} extents");
    Ok(dims)
}

/// Looks attributes up, also in a compressed graph.
#[derive(Default)]
struct Codes {
    names: Vec<Bytes>,
    /// A [`Value`], decoded only if it is needed.
    texts: Bytes,
}

impl Codes {
    /// A code is a zero byte and then digits to base 127, the lowest first, each plus one.
    fn name<'a>(&'a self, stored: &'a [u8]) -> Option<&'a [u8]> {
        let [0, digits @ ..] = stored else { return Some(stored) };
        let position = digits.iter().try_rfold(0_usize, |position, digit| {
            position.checked_mul(127)?.checked_add(digit.checked_sub(1)?.into())
        });
        self.names.get(position?).map(|name| &name[..])
    }

    fn raw<'a>(&self, attributes: &'a [Attribute], name: &str) -> Option<&'a Bytes> {
        let is_wanted = |entry: &&Attribute| self.name(&entry.name) == Some(name.as_bytes());
        attributes.iter().rfind(is_wanted).map(|entry| &entry.value)
    }

    fn value(&self, attributes: &[Attribute], name: &str) -> Outcome<Value> {
        self.raw(attributes, name).map_or_else(|| Ok(Value::default()), decode)
    }

    fn dims(&self, attributes: &[Attribute], name: &str) -> Outcome<Option<Vec<i64>>> {
        self.value(attributes, name)?.list.map(|list| checked(list.numbers)).transpose()
    }

    fn texts(&self, attributes: &[Attribute], name: &str) -> Outcome<Vec<Bytes>> {
        let List { texts, numbers } = self.value(attributes, name)?.list.unwrap_or_default();
        if numbers.is_empty() {
            return Ok(texts);
        }
        let table = decode::<Value>(&self.texts)?.list.unwrap_or_default().texts;
        let look_up = |&code: &i64| table.get(code as usize).cloned();
        numbers.iter().map(look_up).collect::<Option<_>>().ok_or_else(|| damaged("an unknown code"))
    }

    fn special_size(&self, tensor: &Tensor) -> Outcome<Option<usize>> {
        let size = self.value(&tensor.attributes, key::SPECIAL_SIZE)?.number;
        Ok(size.filter(|&size| size > 0).map(|size| size as usize))
    }

    /// The size is that of the data alone, or 0 if the shape is open.
    fn port(&self, name: CString, tensor: &Tensor) -> Outcome<Port> {
        let dims = checked(tensor.shape.iter().flat_map(|shape| &shape.values).copied().collect())?;
        let ranges = self.value(&tensor.attributes, key::RANGES)?.table.unwrap_or_default().rows;
        let ranges: Option<Vec<_>> =
            ranges.into_iter().map(|row| row.values.try_into().ok()).collect();
        let data_type = TYPES.iter().find(|known| known.0 == tensor.data_type);
        let format = FORMATS.iter().find(|known| known.0.as_bytes() == tensor.format);
        let port = Port {
            name,
            data_type: data_type.map_or(ACL_DT_UNDEFINED, |known| known.1),
            format: format.map_or(ACL_FORMAT_UNDEFINED, |known| known.1),
            ranges: ranges.filter(|ranges| ranges.len() == dims.len()).unwrap_or_default(),
            dims,
            ..Port::default()
        };
        Ok(Port { size: port.bytes_in(&port.dims).unwrap_or(0), ..port })
    }

    fn input(&self, operation: &Operation, is_dynamic: bool) -> Outcome<Port> {
        let first = |tensors: &[Bytes]| {
            decode::<Tensor>(tensors.first().ok_or_else(|| damaged("an input has no tensor"))?)
        };
        let tensor = first(&operation.inputs)?;
        let mut port = self.port(c_name(&operation.name[..])?, &tensor)?;
        port.dims = self.dims(&operation.attributes, key::OPEN_DIMS)?.unwrap_or(port.dims);
        port.image_dims = self.dims(&operation.attributes, key::IMAGE_DIMS)?;
        if !is_dynamic {
            let special = self.special_size(&first(&operation.outputs)?)?;
            port.size = special.unwrap_or(tensor.size.max(0) as usize);
        }
        Ok(port)
    }

    fn outputs(&self, operation: &Operation, names: &[Bytes]) -> Outcome<Vec<Port>> {
        let count = operation.inputs.len();
        ensure!(count <= MOST_PORTS, BAD_FILE, "the emulator reads at most {MOST_PORTS} outputs");
        let output = |(index, tensor): (usize, &Bytes)| {
            let source = operation.source_names.get(index).zip(operation.source_ports.get(index));
            let (source, port) = source.ok_or_else(|| damaged("an output has no source"))?;
            let name = match names.get(index).filter(|_| names.len() == count) {
                Some(name) if name.contains(&b':') => text(name),
                Some(name) => format!("{}:{port}", text(name)),
                None => format!("output_{index}_{}_{port}", text(source)),
            };
            let tensor: Tensor = decode(tensor)?;
            let port = self.port(c_name(name)?, &tensor)?;
            Ok(Port { size: self.special_size(&tensor)?.unwrap_or(port.size), ..port })
        };
        operation.inputs.iter().enumerate().map(output).collect()
    }

    fn presets(&self, case: &Operation, end: &Operation, of: &Layout) -> Outcome<Option<Presets>> {
        let number = |name| Ok::<_, Failure>(self.value(&case.attributes, name)?.number);
        let (kind, count) = match (number(key::PRESET_KIND)?, number(key::PRESET_COUNT)?) {
            (Some(1), Some(count)) => (PresetKind::Batch, count),
            (Some(2), Some(count)) => (PresetKind::ImageSize, count),
            (Some(3), Some(count)) => (PresetKind::Dims, count),
            _ => return Ok(None),
        };
        let is_in_range = (1..=ACL_MAX_BATCH_NUM.into()).contains(&count);
        ensure!(is_in_range, BAD_FILE, "the model has {count} presets");
        let values = (0..count).map(|number| {
            let values = self.dims(&case.attributes, &format!("{}{number}", key::PRESET))?;
            let fits = |values: &Vec<_>| kind == PresetKind::Dims || values.len() == kind as usize;
            values.filter(fits).ok_or_else(|| damaged(format!("preset {number} has no values")))
        });
        let values = values.collect::<Outcome<Vec<_>>>()?;

        let names = self.texts(&case.attributes, key::PRESET_ORDER)?;
        let position = |name: &Bytes| of.inputs.iter().position(|it| it.name.to_bytes() == name);
        let mut seen = BTreeSet::new();
        let order = names.iter().take(MOST_PORTS).filter_map(position);
        let order = order.filter(|&position| seen.insert(position)).collect();

        let lines = self.texts(&end.attributes, key::PRESET_OUTPUTS)?;
        let entries = lines.len().max(values.len() * of.outputs.len());
        ensure!(entries <= MOST_PRESET_OUTPUTS, BAD_FILE, "the presets have too many outputs");
        let declared: Vec<_> = of.outputs.iter().map(|output| output.dims.clone()).collect();
        let mut output_dims = vec![declared; values.len()];
        // Each line has a preset, or -1 for all, then an output, and then its extents.
        for line in lines.iter().rev() {
            ensure!(line.len() <= 4096, BAD_FILE, "the shape of an output is too long");
            let line = text(line);
            let numbers = line.split([',', ':']).map(str::parse).collect::<Result<Vec<i64>, _>>();
            let Ok([preset, output, dims @ ..]) = numbers.as_deref() else {
                return Err(damaged(format!("{line:?} is not the shape of an output")));
            };
            for (number, outputs) in output_dims.iter_mut().enumerate() {
                if let Some(slot) = outputs.get_mut(*output as usize)
                    && [-1, number as i64].contains(preset)
                {
                    *slot = checked(dims.to_vec())?;
                }
            }
        }
        Ok(Some(Presets { kind, values, order, output_dims }))
    }
}

pub(super) fn layout(Contents { is_dynamic, graph }: Contents) -> Outcome<Layout> {
    let model: messages::Model = decode_large(&graph.into())?;
    let (plain, attributes) = (Codes::default(), &model.attributes);
    let codes = Codes {
        names: plain.texts(attributes, key::CODED_NAMES)?,
        texts: plain.raw(attributes, key::CODED_TEXTS).cloned().unwrap_or_default(),
    };
    let root = model.graphs.first().ok_or_else(|| damaged("it is empty"))?;
    let (mut inputs, mut count, mut case, mut end) = (BTreeMap::new(), 0, None, None);
    for operation in decode_large::<messages::Graph>(root)?.operations {
        match &OperationKind::decode(operation.clone()).map_err(damaged)?.kind[..] {
            b"Data" | b"AippData" | b"AnnData" | b"RefData" => {
                ensure!(count < MOST_PORTS, BAD_FILE, "the emulator reads at most {count} inputs");
                let operation: Operation = decode(&operation)?;
                let index = codes.value(&operation.attributes, key::INDEX)?.number;
                inputs.insert(index.unwrap_or(count as i64), codes.input(&operation, is_dynamic)?);
                count += 1;
            }
            b"Case" => case = Some(operation),
            b"NetOutput" => end = Some(operation),
            _ => {}
        }
    }
    let end: Operation = end.as_ref().map(decode).transpose()?.unwrap_or_default();
    let mut layout = Layout {
        name: text(&model.name),
        is_dynamic,
        inputs: inputs.into_values().collect(),
        outputs: codes.outputs(&end, &plain.texts(attributes, key::OUTPUT_NAMES)?)?,
        presets: None,
    };
    if let Some(case) = case.filter(|_| layout.selector().is_some()) {
        layout.presets = codes.presets(&decode(&case)?, &end, &layout)?;
    }
    Ok(layout)
}
