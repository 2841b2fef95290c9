//! Builds and loads the libraries that do nothing.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Outcome;

pub struct NullLibrary {
    pub path: PathBuf,
    library: libloading::Library,
}

impl NullLibrary {
    /// Compiles `source` into the library `name`. Once that is loaded, loading `name` finds it.
    pub fn build(source: &str, name: &str) -> Outcome<Self> {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/overhead").join(source);
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        let mut cc = Command::new("cc");
        cc.args(["-O2", "-shared", "-fPIC", &format!("-Wl,-soname,{name}"), "-o"]);
        if !cc.arg(&path).arg(source).status()?.success() {
            return Err(format!("could not compile {name}").into());
        }
        // SAFETY: the library has no initialisers.
        let library = unsafe { libloading::Library::new(&path) }?;
        Ok(Self { path, library })
    }

    /// How many calls this thread has made.
    pub fn calls(&self) -> u64 {
        self.counter(b"null_calls")
    }

    /// How many device allocations are live.
    pub fn allocations(&self) -> u64 {
        self.counter(b"null_allocations")
    }

    /// The bytes of physical memory that are live.
    pub fn mapped(&self) -> u64 {
        self.counter(b"null_mapped")
    }

    fn counter(&self, name: &[u8]) -> u64 {
        // SAFETY: the sources define the counters with this type.
        unsafe { self.library.get::<extern "C" fn() -> u64>(name) }.expect("a counter")()
    }
}
