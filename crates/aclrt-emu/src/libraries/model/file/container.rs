//! A file's header and its tables of partitions. Only the graph's partition is ever read.

use std::io::{self, Read, Seek, SeekFrom};

use super::super::{BAD_FILE, BAD_PATH, CUT_SHORT};
use crate::code::{self, Failure, Outcome, ensure};

const HEADER: usize = 256;
const MAGIC: &[u8] = b"IMOD";
const VERSION_1: u32 = 0x1000_0000;
const VERSION_2: u32 = 0x2000_0000;

/// Where the header's fields are.
mod at {
    pub const HEADER_SIZE: usize = 4;
    pub const VERSION: usize = 8;
    pub const SHORT_LENGTH: usize = 76;
    pub const ENCRYPTED: usize = 80;
    pub const KIND: usize = 82;
    pub const NAME: usize = 84;
    pub const MODELS: usize = 156;
    pub const LONG_LENGTH: usize = 184;
    pub const DYNAMIC: usize = 193;
}

const NAME_LEN: usize = 32;
const FLOW: u8 = 3;
const BUNDLE: u8 = 5;
const GRAPH: u64 = 0;

const MOST_PARTITIONS: u64 = 1 << 16;
const LARGEST_GRAPH: u64 = 256 << 20;

pub(super) struct Contents {
    pub is_dynamic: bool,
    /// That of the first model, which has the inputs and outputs of the whole.
    pub graph: Vec<u8>,
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn unreadable(error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Failure::new(CUT_SHORT, "the model is cut short"),
        _ => Failure::new(BAD_PATH, format!("the model cannot be read: {error}")),
    }
}

pub(super) fn read(file: &mut (impl Read + Seek)) -> Outcome<Contents> {
    let len = file.seek(SeekFrom::End(0)).map_err(unreadable)?;
    let mut read_at = |start: u64, count: u64| -> Outcome<Vec<u8>> {
        let fits = start.checked_add(count).is_some_and(|end| end <= len);
        ensure!(fits, CUT_SHORT, "the model has {len} bytes, and needs {count} at byte {start}");
        let mut bytes = vec![0; count as usize];
        file.seek(SeekFrom::Start(start)).map_err(unreadable)?;
        file.read_exact(&mut bytes).map_err(unreadable)?;
        Ok(bytes)
    };
    let header = read_at(0, HEADER as u64)?;
    let field = |at: usize, bytes: usize| number(&header[at..at + bytes]);
    ensure!(header.starts_with(MAGIC), BAD_FILE, "the file is not an offline model");
    let is_wide = field(at::LONG_LENGTH, 8) != 0;
    let body = if is_wide { field(at::LONG_LENGTH, 8) } else { field(at::SHORT_LENGTH, 4) };
    let mut next = HEADER as u64;
    ensure!(
        body == len - next,
        BAD_FILE,
        "the header gives {body} bytes, and {} follow",
        len - next
    );
    ensure!(header[at::ENCRYPTED] == 0, BAD_FILE, "the model is encrypted");
    ensure!(
        ![FLOW, BUNDLE].contains(&header[at::KIND]),
        code::NOT_SUPPORTED,
        "the emulator loads no bundles and no flow models"
    );
    // In the first version, other fields lie in these places.
    let is_dynamic = field(at::VERSION, 4) >= VERSION_2.into()
        && (field(at::MODELS, 4) > 1 || header[at::DYNAMIC] == 1);

    let (width, mut partitions, mut graph) = (if is_wide { 8 } else { 4 }, 0, None);
    for model in 0..if is_dynamic { field(at::MODELS, 4).max(1) } else { 1 } {
        let count = number(&read_at(next, 4)?);
        partitions += count.max(1);
        ensure!(partitions <= MOST_PARTITIONS, BAD_FILE, "the model has too many partitions");
        let table = read_at(next + width, count * 3 * width)?;
        next += width + table.len() as u64;
        // The partitions lie back to back, whatever their offsets say.
        for entry in table.chunks(3 * width as usize) {
            let size = number(&entry[2 * width as usize..]);
            ensure!(size <= len - next, CUT_SHORT, "a partition reaches past the end of the model");
            if model == 0 && number(&entry[..4]) == GRAPH {
                graph.get_or_insert((next, size));
            }
            next += size;
        }
    }
    let (start, size) = graph.ok_or_else(|| Failure::new(BAD_FILE, "the model has no graph"))?;
    ensure!(size <= LARGEST_GRAPH, BAD_FILE, "the emulator reads graphs of at most 256 MiB");
    Ok(Contents { is_dynamic, graph: read_at(start, size)? })
}

pub(super) fn write(name: &str, is_dynamic: bool, is_old: bool, graph: &[u8]) -> Vec<u8> {
    let width = if is_old { 4 } else { 8 };
    let table = [1, GRAPH, 0, graph.len() as u64].map(u64::to_le_bytes);
    let table: Vec<u8> = table.iter().flat_map(|number| &number[..width]).copied().collect();
    let body = ((table.len() + graph.len()) as u64).to_le_bytes();

    let mut header = [0; HEADER];
    let mut put = |at: usize, bytes: &[u8]| header[at..at + bytes.len()].copy_from_slice(bytes);
    put(0, MAGIC);
    put(at::HEADER_SIZE, &(HEADER as u32).to_le_bytes());
    put(at::NAME, &name.as_bytes()[..name.len().min(NAME_LEN - 1)]);
    if is_old {
        put(at::VERSION, &VERSION_1.to_le_bytes());
        put(at::SHORT_LENGTH, &body[..4]);
    } else {
        put(at::VERSION, &VERSION_2.to_le_bytes());
        put(at::LONG_LENGTH, &body);
        put(at::MODELS, &[1]);
        put(at::DYNAMIC, &[is_dynamic.into()]);
    }
    [&header, &table[..], graph].concat()
}
