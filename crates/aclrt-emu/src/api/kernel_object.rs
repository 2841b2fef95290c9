//! The kernels that an Ascend ELF file declares, by the rules of the vendor's loader.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use bytemuck::{Pod, pod_read_unaligned};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian, elf};

use crate::KernelType;
use crate::api::stand_in::Declared;

const ASCEND_MACHINE: u16 = 0x1029;
const CUBE_HALF: &str = "_mix_aic";
const VECTOR_HALF: &str = "_mix_aiv";

type Parsed<T> = Result<T, Box<dyn std::error::Error>>;

/// Whether this is the start of an ELF file for the AI Core.
pub(super) fn is_ascend(header: &[u8]) -> bool {
    elf::FileHeader64::<LittleEndian>::parse(header)
        .is_ok_and(|header| header.e_machine(LittleEndian) == ASCEND_MACHINE)
}

/// What the section `.ascend.meta.<symbol>` says.
#[derive(Default)]
struct Records {
    kind: u32,
    synchronizes: bool,
    ratio: [u16; 2],
    /// Present, and then none, if the kernel cannot be found by entry.
    entry: Option<Option<u64>>,
    schedule_mode: u32,
    params: Option<Vec<Range<usize>>>,
}

fn field<T: Pod>(payload: &[u8], offset: usize) -> Parsed<T> {
    let bytes = payload.get(offset..offset + size_of::<T>()).ok_or("a record is too short")?;
    Ok(pod_read_unaligned(bytes))
}

/// Each record is a 16-bit type, a 16-bit length and a payload. One that is cut short ends them.
fn split_records(mut section: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    std::iter::from_fn(move || {
        let [kind, len] = field::<[u16; 2]>(section, 0).ok()?;
        let payload;
        (payload, section) = section[4..].split_at_checked(len.into())?;
        Some((kind, payload))
    })
}

impl Records {
    fn parse(section: &[u8]) -> Parsed<Self> {
        let (mut records, mut count, mut params) = (Self::default(), None, Vec::new());
        for (kind, payload) in split_records(section) {
            match kind {
                1 => records.kind = field(payload, 0)?,
                2 => records.synchronizes = field::<u32>(payload, 0)? == 1,
                3 => records.ratio = field(payload, 0)?,
                14 => {
                    records.entry = match field::<u8>(payload, 0)? {
                        0 => Some(Some(field(payload, 4)?)),
                        0x80 => Some(None),
                        flag => Err(format!("its entry has the unknown flag {flag:#x}"))?,
                    }
                }
                16 => count = Some(field::<u32>(payload, 0)? as usize),
                17 => params.push(field::<[u32; 3]>(payload, 4)?.map(|value| value as usize)),
                18 => records.schedule_mode = field(payload, 0)?,
                _ => {}
            }
        }
        if let Some(count) = count {
            params.sort_unstable();
            if !params.iter().map(|[position, ..]| *position).eq(0..count) {
                Err(format!("its records do not describe each of its {count} parameters once"))?;
            }
            let params: Vec<_> = params.iter().map(|&[_, at, size]| at..at + size).collect();
            // The runtime's arguments take at most 64 KiB.
            if !params.is_sorted_by(|a, b| a.end <= b.start)
                || params.iter().any(|p| p.end > 1 << 16)
            {
                Err("its parameters overlap, or are too large")?;
            }
            records.params = Some(params);
        }
        if !matches!(records.ratio, [0 | 1, 0 | 1] | [1, 2] | [2, 1]) || records.schedule_mode > 1 {
            Err("its core ratio or its schedule mode is not valid")?;
        }
        Ok(records)
    }

    /// The type of the symbol's code if it has one, and the cores that it takes in a mixed task.
    fn cores(&self, symbol: &str) -> Parsed<(Option<KernelType>, [u16; 2])> {
        let (cube, vector) = ((Some(KernelType::Cube), [1, 0]), (Some(KernelType::Vector), [0, 1]));
        let by_name = [(CUBE_HALF, cube), (VECTOR_HALF, vector)]
            .into_iter()
            .find_map(|(suffix, cores)| symbol.contains(suffix).then_some(cores));
        let alone = |(kind, share)| (kind, if self.synchronizes { share } else { [0, 0] });
        Ok(match self.kind {
            1 => (Some(KernelType::AiCore), by_name.unwrap_or_default().1),
            2 | 6 => alone(cube),
            3 | 7 => alone(vector),
            4 | 5 => by_name.ok_or("it is mixed, and its name does not say which half it is")?,
            _ => by_name.unwrap_or_default(),
        })
    }

    /// The ratio of cube to vector cores when two halves run together.
    fn mixed_ratio(&self) -> [u16; 2] {
        match (self.ratio, self.kind) {
            ([1, 1], _) => [1, 1],
            ([0, 1] | [1, 0], _) => [0, 0],
            (_, 5) => [2, 1],
            _ => [1, 2],
        }
    }
}

/// The name that a symbol's kernel is looked up by.
fn kernel_name(symbol: &str) -> String {
    let halves = symbol.rsplit_once(CUBE_HALF).or_else(|| symbol.rsplit_once(VECTOR_HALF));
    halves.map_or_else(|| symbol.to_owned(), |(before, after)| [before, after].concat())
}

/// The kernels by name. Two halves of one name make a kernel of the type `mixed`.
pub(super) fn kernels(image: &[u8], mixed: KernelType) -> Parsed<BTreeMap<String, Declared>> {
    let header = elf::FileHeader64::<LittleEndian>::parse(image)?;
    let order = header.endian()?;
    let sections = header.sections(order, image)?;
    let symbols = sections.symbols(order, image, elf::SHT_SYMTAB)?;

    let mut metadata = BTreeMap::new();
    for section in sections.iter() {
        if let Some(symbol) = sections.section_name(order, section)?.strip_prefix(b".ascend.meta.")
        {
            metadata.insert(symbol, section.data(order, image)?);
        }
    }
    // With this record, kernels find the sync address in a global variable.
    let whole = sections.section_by_name(order, b".ascend.meta");
    let whole = whole.map_or(Ok(&[][..]), |(_, section)| section.data(order, image))?;
    let has_global_sync = split_records(whole).any(|record| record == (4, &[2, 0, 0, 0]));
    let mut packed_sizes = BTreeMap::new();
    if let Some((index, section)) = sections.section_by_name(order, b"__CCE_KernelArgSize") {
        let sizes = section.data(order, image)?;
        for symbol in symbols.iter().filter(|symbol| usize::from(symbol.st_shndx(order)) == index.0)
        {
            let offset = symbol.st_value(order).wrapping_sub(section.sh_addr(order)) as usize;
            let size = sizes.get(offset..).and_then(|rest| field::<u32>(rest, 0).ok());
            packed_sizes.extend(symbols.symbol_name(order, symbol)?.strip_suffix(b"__").zip(size));
        }
    }

    let mut kernels = BTreeMap::new();
    let mut functions =
        symbols.iter().filter(|symbol| symbol.st_type() == elf::STT_FUNC).peekable();
    functions.peek().ok_or("it has no function")?;
    for symbol in functions {
        let raw_name = symbols.symbol_name(order, symbol)?;
        if symbol.st_bind() != elf::STB_GLOBAL
            || symbol.st_visibility() == elf::STV_HIDDEN
            || raw_name.is_empty()
        {
            continue;
        }
        let symbol = String::from_utf8_lossy(raw_name);
        let blame = |error| format!("kernel `{symbol}`: {error}");
        let records = Records::parse(metadata.get(raw_name).unwrap_or(&&[][..])).map_err(blame)?;
        let (kind, ratio) = records.cores(&symbol).map_err(blame)?;
        match kernels.entry(kernel_name(&symbol)) {
            Entry::Vacant(place) => {
                let number = place.key().rsplit('_').next().and_then(|last| last.parse().ok());
                place.insert(Declared {
                    kind,
                    ratio,
                    schedule_mode: records.schedule_mode,
                    wants_sync_address: !has_global_sync
                        && (records.synchronizes || ratio != [0, 0]),
                    entry: records.entry.unwrap_or(Some(number.unwrap_or(0))),
                    packed_size: packed_sizes.get(raw_name).map(|&size| size as usize),
                    params: records.params,
                });
            }
            Entry::Occupied(mut other) => {
                let other = other.get_mut();
                if other.kind == Some(KernelType::Mix) || [other.ratio, [0, 0]].contains(&ratio) {
                    Err(blame("another symbol has its name, and is not its other half".into()))?;
                }
                (other.kind, other.ratio) = (Some(KernelType::Mix), records.mixed_ratio());
            }
        }
    }
    for kernel in kernels.values_mut().filter(|kernel| kernel.kind == Some(KernelType::Mix)) {
        kernel.kind = Some(mixed);
    }
    Ok(kernels)
}
