//! Looking at a library and its dependencies before the system loader does.
//!
//! The loader maps a file that is cut short, and the process dies of `SIGBUS`. It blocks for ever on
//! a FIFO. It passes over a library for another processor, and then reports that there is no file.
//!
//! `aclrt` and `nvmedia-dla` share this file through a symbolic link.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, fmt};

use elf::endian::AnyEndian;
use elf::file::Class;
use elf::{ElfStream, ParseError, abi};

/// A file that must not be given to the loader, or that the loader would pass over.
#[derive(Debug)]
pub(super) struct Unfit {
    pub path: PathBuf,
    pub reason: String,
}

impl fmt::Display for Unfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.reason)
    }
}

enum Verdict {
    /// Absent or unreadable. The loader has the words for that.
    Unseen,
    Foreign(Unfit),
    Damaged(Unfit),
    /// Safe to try, with the names of the libraries that it needs.
    Fit {
        path: PathBuf,
        needed: Vec<PathBuf>,
    },
}

/// Checks what loading `file` would open, and gives the dependencies that it found. Those, and a
/// name with no folder, are looked for in `LD_LIBRARY_PATH`.
pub(super) fn check(file: &Path) -> Result<Vec<PathBuf>, Unfit> {
    let (mut dependencies, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = match find(file) {
        Verdict::Unseen => Vec::new(),
        Verdict::Foreign(unfit) | Verdict::Damaged(unfit) => return Err(unfit),
        Verdict::Fit { needed, .. } => needed,
    };
    while let Some(name) = pending.pop() {
        if seen.insert(name.clone()) {
            match find(&name) {
                Verdict::Unseen | Verdict::Foreign(_) => {}
                Verdict::Damaged(unfit) => return Err(unfit),
                Verdict::Fit { path, needed } => {
                    dependencies.push(path);
                    pending.extend(needed);
                }
            }
        }
    }
    Ok(dependencies)
}

/// What is wrong with the file at `path`, if it is a library for another processor.
pub(super) fn foreign(path: &Path) -> Option<Unfit> {
    match examine(path) {
        Verdict::Foreign(unfit) => Some(unfit),
        _ => None,
    }
}

/// The paths that `LD_LIBRARY_PATH` gives to `name`, in order. None if `name` has a folder.
pub(super) fn on_library_path(name: &Path) -> Vec<PathBuf> {
    let folders = env::var_os("LD_LIBRARY_PATH").filter(|all| !all.is_empty() && is_bare(name));
    // For the loader an empty entry is the working folder, and so it is here.
    let folders = folders.iter().flat_map(env::split_paths);
    folders.map(|folder| folder.join(name)).collect()
}

fn is_bare(name: &Path) -> bool {
    name.parent() == Some(Path::new(""))
}

/// The verdict on the file at which the loader would stop.
fn find(name: &Path) -> Verdict {
    if !is_bare(name) {
        return examine(name);
    }
    let mut verdicts = on_library_path(name).into_iter().map(|path| examine(&path));
    let stops = |verdict: &Verdict| matches!(verdict, Verdict::Damaged(_) | Verdict::Fit { .. });
    verdicts.find(stops).unwrap_or(Verdict::Unseen)
}

fn examine(path: &Path) -> Verdict {
    let unfit = |reason: &str| Unfit { path: path.into(), reason: reason.into() };
    let cut_short = || Verdict::Damaged(unfit("the file is cut short or damaged"));
    let Ok(metadata) = fs::metadata(path) else {
        return Verdict::Unseen;
    };
    if !metadata.is_file() {
        return Verdict::Damaged(unfit("it is not a regular file"));
    }
    let Ok(file) = File::open(path) else {
        return Verdict::Unseen;
    };
    // This reads the section table, which comes last in the file.
    let mut elf = match ElfStream::<AnyEndian, _>::open_stream(file) {
        Ok(elf) => elf,
        // The loader refuses such a file, or the system has another format.
        Err(ParseError::BadMagic(_)) => {
            return Verdict::Fit { path: path.into(), needed: Vec::new() };
        }
        Err(_) => return cut_short(),
    };
    let (machine, class) = (elf.ehdr.e_machine, elf.ehdr.class);
    let host = match env::consts::ARCH {
        "x86_64" => Some(abi::EM_X86_64),
        "aarch64" => Some(abi::EM_AARCH64),
        _ => None,
    };
    if host.is_some_and(|host| (machine, class) != (host, Class::ELF64)) {
        let name = elf::to_str::e_machine_to_human_str(machine).unwrap_or("unknown");
        return Verdict::Foreign(unfit(&format!("it is built for another processor: {name}")));
    }
    let mut mapped = elf.segments().iter().filter(|segment| segment.p_type == abi::PT_LOAD);
    if mapped.any(|segment| segment.p_offset.saturating_add(segment.p_filesz) > metadata.len()) {
        return cut_short();
    }
    Verdict::Fit { path: path.into(), needed: needed(&mut elf).unwrap_or_default() }
}

/// `None` if they cannot be read, or if the library has an `RPATH`, which the loader tries first.
fn needed(elf: &mut ElfStream<AnyEndian, File>) -> Option<Vec<PathBuf>> {
    let entries = elf.dynamic().ok()??;
    if entries.iter().any(|entry| entry.d_tag == abi::DT_RPATH) {
        return None;
    }
    let entries = entries.iter().filter(|entry| entry.d_tag == abi::DT_NEEDED);
    let offsets: Vec<_> = entries.map(|entry| entry.d_val() as usize).collect();
    let sections = elf.section_headers();
    let dynamic = sections.iter().find(|section| section.sh_type == abi::SHT_DYNAMIC)?;
    let strings = *sections.get(dynamic.sh_link as usize)?;
    let strings = elf.section_data_as_strtab(&strings).ok()?;
    offsets.into_iter().map(|offset| strings.get(offset).ok().map(PathBuf::from)).collect()
}
