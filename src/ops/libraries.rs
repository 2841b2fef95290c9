//! Finding an operator among the custom packages and CANN's libraries.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_void};
use std::path::{self, Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs, io, mem, ptr};

use crate::call::{Handle, recent_message};
use crate::error::{Error, ErrorCode, Result};
use crate::sys::{self, Library, LoadError};
use crate::user_code::log;

/// Has the descriptors and executors.
const BASE: &str = "libnnopbase.so";

/// Every operator library links to [`BASE`], and so offers this. Probing for the operator itself
/// would unload each library that lacks it, after that has registered its kernels with `BASE`.
const PROBE: &CStr = c"aclCreateTensor";

const IN_PACKAGE: &str = "op_api/lib/libcust_opapi.so";

/// The split libraries that CANN searches first, in its order. Any others follow, then [`LEGACY`].
const SPLIT: [&str; 6] = [
    "libopapi_math.so",
    "libopapi_nn.so",
    "libopapi_cv.so",
    "libopapi_transformer.so",
    "libopapi_oam.so",
    "libopapi_ras.so",
];

const LEGACY: &str = "libopapi_legacy.so";

/// Older releases have only this one. It must not be mixed with the split ones.
const SINGLE: &str = "libopapi.so";

type Free = unsafe extern "C" fn(*mut c_void);

type Launch = unsafe extern "C" fn(
    *mut c_void,
    u64,
    *mut sys::aclOpExecutor,
    sys::aclrtStream,
) -> sys::aclnnStatus;

/// An operator's two functions, from one library. Libraries are never unloaded.
#[derive(Clone, Copy)]
pub(super) struct Phases {
    /// Its type depends on the operator.
    pub plan: Handle,
    pub launch: Launch,
}

/// One declaration of [`operators!`](crate::operators). Not part of the API.
#[derive(Debug)]
pub struct Operator {
    /// The names of the first and the second phase.
    pub(super) plan: &'static str,
    pub(super) launch: &'static str,
    /// Its place in the table of every runtime, so that a call need not look for a name.
    place: OnceLock<usize>,
}

impl Operator {
    /// The operator whose phases have these names.
    pub const fn new(plan: &'static str, launch: &'static str) -> Self {
        Self { plan, launch, place: OnceLock::new() }
    }

    fn place(&self) -> usize {
        static PLACES: AtomicUsize = AtomicUsize::new(0);
        *self.place.get_or_init(|| PLACES.fetch_add(1, Relaxed))
    }
}

/// What one runtime has loaded.
pub(super) struct Libraries {
    pub base: Library,
    /// Frees an array that `base` has made.
    pub delete_array: Free,
    /// By [`Operator::place`].
    found: boxcar::Vec<OnceLock<Phases>>,
}

impl Libraries {
    pub fn load(runtime: &Library) -> Result<Self> {
        let base = runtime.companion(BASE, PROBE)?;
        // `aclInit` does this only where the model library is loaded. Without it, the operators'
        // packages are loaded on first use, which races and may be skipped for good. There is no
        // `aclnnFinalize` to match: that is not counted, and would end other libraries' operators.
        if let Some(init) = base.api().aclnnInit {
            // SAFETY: a null path selects the default configuration.
            let status = unsafe { init(ptr::null()) };
            if status != sys::ACLNN_SUCCESS {
                let code = ErrorCode::new(status);
                return Err(Error::from_code("aclnnInit", code, recent_message(runtime)));
            }
        }
        // Its arrays come from C++'s `new[]`. A library with no C++ in it has only `malloc`.
        // SAFETY: that is `operator delete[]`, which has this type.
        let delete = base.symbol(c"_ZdaPv").map(|at| unsafe { mem::transmute::<_, Free>(at) });
        Ok(Self { base, delete_array: delete.unwrap_or(libc::free), found: boxcar::Vec::new() })
    }

    /// The functions of an operator that was found before.
    pub fn known(&self, operator: &Operator) -> Option<Phases> {
        self.found.get(operator.place())?.get().copied()
    }

    #[cold]
    pub fn find(&self, runtime: &Library, operator: &Operator) -> Result<Phases> {
        let Operator { plan, launch, .. } = *operator;
        // Loading can take seconds, during which other threads go on with known operators.
        let library = find(runtime, plan)?;
        let function = |name| {
            symbol(&library, name).ok_or_else(|| Error::Unsupported {
                function: name,
                reason: format!("{library} has only the operator's other phase"),
                code: None,
            })
        };
        let phases = Phases {
            plan: function(plan)?,
            // SAFETY: the second phase of every operator has this signature.
            launch: unsafe { mem::transmute::<*mut c_void, Launch>(function(launch)?.get()) },
        };
        while self.found.count() <= operator.place() {
            self.found.push(OnceLock::new());
        }
        // If another thread is still adding this place, a later call fills it.
        let place = self.found.get(operator.place());
        Ok(place.map_or(phases, |place| *place.get_or_init(|| phases)))
    }
}

fn symbol(library: &Library, name: &str) -> Option<Handle> {
    let address = library.symbol(&CString::new(name).ok()?)?;
    Some(Handle::new(address.as_ptr()))
}

/// The first library with `function`.
///
/// A custom package that does not load is passed over, as CANN does, and is the error if no other
/// library has the operator. So is a library that we do not know. A known one ends the search.
fn find(runtime: &Library, function: &'static str) -> Result<Library> {
    let packages = packages().into_iter().map(|folder| folder.join(IN_PACKAGE));
    let built_in = built_in(runtime);
    let (mut is_split, mut tried, mut passed_over) = (false, Vec::new(), None);
    for file in packages.chain(built_in) {
        if is_split && file == Path::new(SINGLE) {
            break;
        }
        let place = match runtime.companion(&file, PROBE) {
            Ok(library) if symbol(&library, function).is_some() => return Ok(library),
            Ok(library) => {
                is_split |= file.is_relative();
                library.to_string()
            }
            Err(LoadError::NotFound { .. }) => format!("{} (absent)", file.display()),
            Err(damaged) if file.is_absolute() => {
                log!(
                    Warn,
                    "looking for {function} without a library that does not load: {damaged}"
                );
                passed_over.get_or_insert(damaged);
                continue;
            }
            Err(damaged) => return Err(damaged.into()),
        };
        if !tried.contains(&place) {
            tried.push(place);
        }
    }
    if let Some(damaged) = passed_over {
        return Err(damaged.into());
    }
    if runtime.symbol(PROBE).is_some() || runtime.path().is_none() {
        // Each companion of such a runtime is the runtime itself, so no package can help.
        let reason = format!("{runtime} lacks it, and takes no operators from other libraries");
        return Err(Error::Unsupported { function, reason, code: None });
    }
    let reason = format!(
        "no operator library has it. Check its name, and that CANN's operator package is installed \
         or the custom one is in ASCEND_CUSTOM_OPP_PATH. Tried:\n  - {}",
        tried.join("\n  - ")
    );
    Err(Error::Unsupported { function, reason, code: None })
}

/// CANN's own operator libraries, highest priority first: the known ones by name, others by path.
fn built_in(runtime: &Library) -> impl Iterator<Item = PathBuf> + use<> {
    let is_other = |name: &str| {
        name.starts_with("libopapi_")
            && name.ends_with(".so")
            && name != LEGACY
            && !SPLIT.contains(&name)
    };
    let entries = runtime.folders().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let others = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_other));
    let others: BTreeSet<_> = others.map(|entry| entry.path()).collect();
    SPLIT.map(PathBuf::from).into_iter().chain(others).chain([LEGACY, SINGLE].map(PathBuf::from))
}

/// The absolute folders of the custom packages, highest priority first.
fn packages() -> Vec<PathBuf> {
    let listed = env::var_os("ASCEND_CUSTOM_OPP_PATH").unwrap_or_default();
    let installed = env::var_os("ASCEND_OPP_PATH")
        .filter(|folder| !folder.is_empty())
        .map(|folder| vendors(&Path::new(&folder).join("vendors")));
    env::split_paths(&listed)
        .chain(installed.unwrap_or_default())
        // This also drops empty entries, which the packages' own scripts leave.
        .filter_map(|folder| path::absolute(folder).ok())
        .collect()
}

/// The packages that `config.ini` lists, as in `load_priority=first,second`.
fn vendors(folder: &Path) -> Vec<PathBuf> {
    let file = folder.join("config.ini");
    let config = fs::read_to_string(&file).unwrap_or_else(|error| {
        // CANN too goes on without a file that it cannot read, and so without those kernels.
        if error.kind() != io::ErrorKind::NotFound {
            log!(Warn, "ignoring the packages in {}: {error}", file.display());
        }
        String::new()
    });
    let mut settings = config.lines().filter_map(|line| line.split_once('='));
    let (_, names) = settings.find(|(key, _)| key.trim() == "load_priority").unwrap_or_default();
    let names = names.split(',').map(str::trim);
    names.filter(|name| !name.is_empty()).map(|name| folder.join(name)).collect()
}
