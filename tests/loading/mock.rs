//! Tiny shared libraries that stand where CANN's would, built with the C compiler that Rust links with.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Answers as the real runtime does.
pub const RUNTIME: &str = "
    int aclInit(const char* config) { return 0; }
    int aclrtGetVersion(int* major, int* minor, int* patch) { *major = 1; *minor = 17; *patch = 0; return 0; }
";

/// Answers as the vendor's link-time stubs do.
pub const STUB: &str = "
    int aclInit(const char* config) { return 100039; }
    int aclrtGetVersion(int* major, int* minor, int* patch) { return 100039; }
";

/// A temporary folder. Its name has a space and a non-ASCII letter, so every test covers those.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        let parent = std::env::temp_dir().canonicalize().unwrap();
        Self(tempfile::TempDir::with_prefix_in("昇腾 cann ", parent).unwrap())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn file(&self, relative: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.with_parents(relative);
        fs::write(&path, contents).unwrap();
        path
    }

    /// The first quarter of a library, as an interrupted copy leaves it.
    pub fn cut_short(&self, relative: &str, library: &Path) -> PathBuf {
        let whole = fs::read(library).unwrap();
        self.file(relative, &whole[..whole.len() / 4])
    }

    /// A copy of a library that says that it is for the IBM S/390.
    pub fn foreign(&self, relative: &str, library: &Path) -> PathBuf {
        const ELF_MACHINE_OFFSET: usize = 18;
        const EM_S390: u8 = 22;
        let mut bytes = fs::read(library).unwrap();
        bytes[ELF_MACHINE_OFFSET] = EM_S390;
        self.file(relative, bytes)
    }

    pub fn fifo(&self, relative: &str) -> PathBuf {
        let path = self.with_parents(relative);
        assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
        path
    }

    pub fn link(&self, relative: &str, target: &Path) -> PathBuf {
        let path = self.with_parents(relative);
        std::os::unix::fs::symlink(target, &path).unwrap();
        path
    }

    pub fn library(&self, relative: &str, source: &str) -> PathBuf {
        self.library_with(relative, source, &[])
    }

    pub fn library_with(&self, relative: &str, source: &str, options: &[&OsStr]) -> PathBuf {
        let path = self.with_parents(relative);
        let status = Command::new("cc")
            .args(["-shared", "-fPIC", "-Wl,--no-as-needed", "-o"])
            .args([&path, &self.file("source.c", source)])
            .args(options)
            .status()
            .unwrap();
        assert!(status.success(), "cannot build {relative}");
        path
    }

    fn with_parents(&self, relative: &str) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}
