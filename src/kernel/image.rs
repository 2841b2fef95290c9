//! What an ELF image says of itself, and the runtime does not pass on.
//!
//! The layout of the records was decoded from objects that CANN 9.1.0 built. What does not fit it
//! is ignored, so that another compiler's object only goes without these checks.

use std::collections::HashMap;

use elf::endian::AnyEndian;
use elf::{ElfBytes, ParseError, abi};

const HEADER_BYTES: usize = 64;
const ASCEND_MACHINE: u16 = 0x1029;
const PARAMETER_RECORD: u16 = 17;
const POINTER_CLASS: u16 = 2;

/// What the image says of one kernel's parameters, hidden ones included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Signature {
    /// The positions of the pointers.
    pub pointers: Vec<usize>,
    /// The size of the packed arguments, rounded up to 8.
    pub packed_size: Option<usize>,
}

/// By the name that a kernel is looked up under.
pub(super) type Signatures = HashMap<String, Signature>;

/// Reads an ELF file. The error says what is missing from one that was cut short, which the
/// runtime would read past the end of.
pub(super) fn inspect(image: &[u8]) -> Result<Signatures, String> {
    let cut_short = |error| format!("its {} bytes are cut short or damaged: {error}", image.len());
    let file = match ElfBytes::<AnyEndian>::minimal_parse(image) {
        // The runtime can judge a whole header of a kind that is unknown here.
        Err(
            ParseError::UnsupportedElfClass(_)
            | ParseError::UnsupportedElfEndianness(_)
            | ParseError::UnsupportedVersion(_),
        ) if image.len() >= HEADER_BYTES => return Ok(Signatures::new()),
        parsed => parsed.map_err(cut_short)?,
    };
    for section in file.section_headers().into_iter().flatten() {
        if section.sh_type != abi::SHT_NULL {
            file.section_data(&section).map_err(cut_short)?;
        }
    }
    let is_ascend = file.ehdr.e_machine == ASCEND_MACHINE;
    Ok(is_ascend.then(|| signatures(&file).ok()).flatten().unwrap_or_default())
}

/// The runtime joins the halves of a mixed kernel, under their common name.
fn kernel_name(symbol: &str) -> String {
    let halves = symbol.rsplit_once("_mix_aic").or_else(|| symbol.rsplit_once("_mix_aiv"));
    halves.map_or_else(|| symbol.to_owned(), |(before, after)| [before, after].concat())
}

fn signatures(file: &ElfBytes<AnyEndian>) -> Result<Signatures, ParseError> {
    let mut found = Signatures::new();
    let (Some(sections), Some(names)) = file.section_headers_with_strtab()? else {
        return Ok(found);
    };
    for (index, section) in sections.iter().enumerate() {
        let name = names.get(section.sh_name as usize)?;
        if let Some(symbol) = name.strip_prefix(".ascend.meta.") {
            let pointers = pointers(file.section_data(&section)?.0);
            if !pointers.is_empty() {
                found.entry(kernel_name(symbol)).or_default().pointers = pointers;
            }
        } else if name == "__CCE_KernelArgSize"
            && let Some((symbols, names)) = file.symbol_table()?
        {
            let sizes = file.section_data(&section)?.0;
            for symbol in symbols.iter().filter(|symbol| usize::from(symbol.st_shndx) == index) {
                if let Some(name) = names.get(symbol.st_name as usize)?.strip_suffix("__") {
                    let size = field(sizes, symbol.st_value.wrapping_sub(section.sh_addr) as usize);
                    let size = size.map(|size| u32::from_le_bytes(size) as usize);
                    found.entry(kernel_name(name)).or_default().packed_size = size;
                }
            }
        }
    }
    Ok(found)
}

fn field<const LEN: usize>(bytes: &[u8], offset: usize) -> Option<[u8; LEN]> {
    bytes.get(offset..)?.first_chunk().copied()
}

/// Each record is a 16-bit type, a 16-bit length and a payload.
fn pointers(mut records: &[u8]) -> Vec<usize> {
    let mut positions = Vec::new();
    while let Some((&[kind_low, kind_high, low, high], rest)) = records.split_first_chunk()
        && let Some((payload, rest)) = rest.split_at_checked(u16::from_le_bytes([low, high]).into())
    {
        if u16::from_le_bytes([kind_low, kind_high]) == PARAMETER_RECORD
            && field(payload, 18).map(u16::from_le_bytes) == Some(POINTER_CLASS)
        {
            positions
                .extend(field(payload, 4).map(|position| u32::from_le_bytes(position) as usize));
        }
        records = rest;
    }
    positions
}
