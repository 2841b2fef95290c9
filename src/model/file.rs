//! Telling from its header whether a file is a whole model. The library only gives a code.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

const HEADER: usize = 256;
const MAGIC: &[u8] = b"IMOD";
const SHORT_LENGTH_AT: usize = 76;
const LONG_LENGTH_AT: usize = 184;
const KIND_AT: usize = 82;
const BUNDLE: u8 = 5;

/// Checks the file, and gives its path for the library, and its length.
pub(super) fn check_file(path: &Path) -> io::Result<(CString, u64)> {
    // Rebuilding the path drops a trailing slash, which would hide a file.
    let path: std::path::PathBuf = std::path::absolute(path)?.components().collect();
    // Before it is opened, since opening a pipe blocks.
    let metadata = fs::metadata(&path)?;
    if !metadata.is_file() {
        let kind = if metadata.is_dir() { "a folder" } else { "not a regular file" };
        let message = format!("it is {kind}: name the `.om` file");
        return Err(io::Error::new(ErrorKind::InvalidInput, message));
    }
    let mut start = Vec::new();
    File::open(&path)?.take(HEADER as u64).read_to_end(&mut start)?;
    check(&start, metadata.len())?;
    Ok((CString::new(path.into_os_string().into_vec())?, metadata.len()))
}

/// Checks a model of `len` bytes that begins with `start`.
pub(super) fn check(start: &[u8], len: u64) -> io::Result<()> {
    let refuse = |kind, message: &str| Err(io::Error::new(kind, message));
    if start.is_empty() {
        return refuse(ErrorKind::UnexpectedEof, "it is empty");
    }
    if !start.starts_with(MAGIC) && !MAGIC.starts_with(start) {
        return refuse(ErrorKind::InvalidData, foreign(start));
    }
    let Some(header) = start.get(..HEADER) else {
        let message = format!("it is cut short: it has {len} bytes, and a header has {HEADER}");
        return refuse(ErrorKind::UnexpectedEof, &message);
    };
    let number = |at: usize, bytes: usize| {
        header[at..at + bytes].iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
    };
    let body = match number(LONG_LENGTH_AT, 8) {
        0 => number(SHORT_LENGTH_AT, 4),
        long => long,
    };
    let stated = body.saturating_add(HEADER as u64);
    let lengths = format!("it has {len} bytes, and its header says {stated}");
    if len < stated {
        refuse(ErrorKind::UnexpectedEof, &format!("it is cut short: {lengths}"))
    } else if len > stated {
        refuse(ErrorKind::InvalidData, &format!("it is damaged: {lengths}"))
    } else if header[KIND_AT] == BUNDLE {
        refuse(ErrorKind::Unsupported, "it is a bundle of models: compile each model by itself")
    } else {
        Ok(())
    }
}

fn foreign(start: &[u8]) -> &'static str {
    match start {
        // An ONNX file begins with its small version number, as a protobuf field.
        [0x08, 1..=0x1f, ..] => {
            "it looks like an ONNX model: compile it first, with `atc --framework=5 \
             --model=FILE.onnx --output=FILE --soc_version=CHIP`, where CHIP is `Device::name`"
        }
        [b'P', b'K', 3, 4, ..] => {
            "it is a zip archive, such as a PyTorch file or an OM2 model: make an `.om` file with \
             `atc`"
        }
        _ if start.starts_with(b"version https://git-lfs") => {
            "it is a Git LFS pointer: fetch the model with `git lfs pull`"
        }
        _ => "it is not an offline model: make an `.om` file with CANN's compiler `atc`",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_stated_length_passes_whatever_else_a_header_holds() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut header = [0; HEADER];
            random.fill(&mut header);
            header[..4].copy_from_slice(MAGIC);
            header[KIND_AT] = 0;
            let body = random.u32(1..);
            let long = if random.bool() { u64::from(body) } else { 0 };
            header[LONG_LENGTH_AT..][..8].copy_from_slice(&long.to_le_bytes());
            if long == 0 {
                header[SHORT_LENGTH_AT..][..4].copy_from_slice(&body.to_le_bytes());
            }
            let len = u64::from(body) + HEADER as u64;
            let kind = |start, len| check(start, len).map_err(|error| error.kind());
            assert_eq!(kind(&header, len), Ok(()));
            assert_eq!(kind(&header, len - 1), Err(ErrorKind::UnexpectedEof));
            assert_eq!(kind(&header, len + 1), Err(ErrorKind::InvalidData));
            let cut = random.usize(..HEADER);
            assert_eq!(kind(&header[..cut], cut as u64), Err(ErrorKind::UnexpectedEof));
        }
    }
}
