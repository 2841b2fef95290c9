//! Loading, starting and stopping the runtime.

mod recovery;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::time::Duration;
use std::{fmt, ptr};

use parking_lot::Mutex;

use crate::call::{call, require_callable};
use crate::device::{Device, Shared};
use crate::error::{Error, ErrorCode, Result};
use crate::product::Feature;
use crate::sys::{self, Library, LoadError};
use crate::user_code::{Quiet, log};
use crate::{fork, timeout};

/// The runtimes that came from files. Those are never unloaded, so loading one again gives the
/// same runtime, and its objects mix freely.
static LOADED: Mutex<Vec<Runtime>> = Mutex::new(Vec::new());

/// A loaded and initialised CANN runtime. Clones are cheap and share everything.
///
/// Dropping it neither resets a device nor finalises CANN, since other code in the process may be
/// using them. CANN asks to be finalised before the process exits, so end with
/// [`shutdown`](Self::shutdown).
///
/// CANN does not work in a child that is forked once a `Runtime` has been made. There every call
/// is [`Error::Forked`], and dropping a handle frees nothing.
///
/// ```
/// # let runtime = aclrt_emu::runtime()?;
/// # #[cfg(any())]
/// let runtime = aclrt::Runtime::load()?;
/// for index in 0..runtime.device_count()? {
///     println!("{index}: {}", runtime.device(index)?.name());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Runtime {
    pub(crate) shared: Arc<Shared>,
    references: Arc<Mutex<References>>,
    /// Set during a shutdown, which frees objects with no handle to keep their devices open.
    stopping: Arc<AtomicBool>,
}

/// What we have taken from CANN's process-wide counts.
#[derive(Default)]
struct References {
    initialised: Option<Initialised>,
    devices: BTreeMap<usize, Device>,
    /// The devices that a reset has taken out of `devices`.
    resetting: BTreeSet<usize>,
}

/// Whether other code had initialised CANN before we did.
#[derive(Clone, Copy, PartialEq)]
enum Initialised {
    First,
    Again,
}

impl Runtime {
    /// Finds CANN and initialises it. The [guide](crate::guide::loading) says what each failure
    /// means.
    ///
    /// If `ACLRT_LIBRARY` names a library or an install folder, nothing else is tried. Otherwise
    /// the search covers the variables that `set_env.sh` sets, the loader's path and the usual
    /// install roots. The library's code runs in this process, and is trusted.
    #[doc(alias = "cuInit")]
    pub fn load() -> Result<Self> {
        fork::check()?;
        Self::new(Library::find()?)
    }

    /// Like [`load`](Self::load), from a library file or an install folder.
    pub fn load_from(path: impl AsRef<Path>) -> Result<Self> {
        fork::check()?;
        Self::new(Library::open(path)?)
    }

    /// Initialises a library that is loaded already. It is fine if other code has done so before.
    #[doc(alias = "aclInit")]
    pub fn new(library: Library) -> Result<Self> {
        require_callable()?;
        fork::watch()?;
        let identity = |library: &Library| library.symbol(c"aclInit");
        let runtime = if library.path().is_some() {
            let mut loaded = LOADED.lock();
            let known =
                loaded.iter().position(|known| identity(known.library()) == identity(&library));
            let index = known.unwrap_or_else(|| {
                loaded.push(Self::uninitialised(library));
                loaded.len() - 1
            });
            loaded[index].clone()
        } else {
            Self::uninitialised(library)
        };
        runtime.initialise(&mut runtime.references.lock())?;
        Ok(runtime)
    }

    fn uninitialised(library: Library) -> Self {
        Self {
            shared: Arc::new(Shared::new(library)),
            references: Arc::default(),
            stopping: Arc::default(),
        }
    }

    fn initialise(&self, references: &mut References) -> Result<()> {
        if references.initialised.is_some() {
            return Ok(());
        }
        // SAFETY: a null path selects the default configuration.
        let initialised = match unsafe { call!(self.library(), aclInit(ptr::null())) } {
            Ok(()) => Initialised::First,
            Err(error) => match (error.code().map(ErrorCode::get), self.library().path()) {
                // A repeated call takes a reference too.
                (Some(sys::ACL_ERROR_REPEAT_INITIALIZE), _) => Initialised::Again,
                (Some(sys::ACL_ERROR_COMPILING_STUB_MODE), Some(path)) => {
                    return Err(LoadError::Stub { path: path.into() }.into());
                }
                _ => return Err(error),
            },
        };
        references.initialised = Some(initialised);
        Ok(())
    }

    fn finalise(&self, initialised: Initialised) -> Result<()> {
        let library = self.library();
        if library.api().aclFinalizeReference.is_some() {
            let mut left = 0;
            // SAFETY: this is our reference, and `left` outlives the call.
            unsafe { call!(library, aclFinalizeReference(&mut left)) }
        } else if initialised == Initialised::First {
            // SAFETY: such a release counts no references, and leaves this to whoever started it.
            unsafe { call!(library, aclFinalize()) }
        } else {
            Ok(())
        }
    }

    /// The loaded library: its path, its C functions, and any other symbol that it exports.
    pub fn library(&self) -> &Library {
        &self.shared.library
    }

    /// The version of CANN's runtime package, such as `9.1.0`.
    ///
    /// It is read from the installation that the library is in. If that states none, as before
    /// CANN 8.5, the answer is CANN's, which describes the installation in `ASCEND_HOME_PATH`.
    #[doc(alias("aclsysGetVersionStr", "aclsysGetCANNVersion"))]
    pub fn version(&self) -> Result<String> {
        fork::check()?;
        let library = self.library();
        if let Some(version) = library.installed_version() {
            return Ok(version);
        }
        let api = library.api();
        if api.aclsysGetVersionStr.is_none() && api.aclsysGetCANNVersion.is_some() {
            let mut answer = sys::aclCANNPackageVersion::default();
            // SAFETY: `answer` outlives the call.
            unsafe { call!(library, aclsysGetCANNVersion(sys::ACL_PKG_NAME_CANN, &mut answer)) }?;
            return Ok(terminated(bytemuck::cast_slice(&answer.version)));
        }
        let mut package = *b"runtime\0";
        // The function writes up to 128 bytes; one more keeps the text terminated.
        let mut text = [0u8; 129];
        let (name, out) = (package.as_mut_ptr().cast(), text.as_mut_ptr().cast());
        // SAFETY: `name` is a C string, and `out` has the size that the function requires.
        unsafe { call!(library, aclsysGetVersionStr(name, out)) }?;
        Ok(terminated(&text))
    }

    /// How many devices this process can see.
    #[doc(alias = "aclrtGetDeviceCount")]
    #[doc(alias = "cudaGetDeviceCount")]
    pub fn device_count(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: `count` outlives the call.
        match unsafe { call!(self.library(), aclrtGetDeviceCount(&mut count)) } {
            Err(Error::NoDevice) => Ok(0),
            counted => counted.map(|()| count as usize),
        }
    }

    /// Opens a device, or gives another handle to it. The thread keeps the context that it had.
    #[doc(alias = "aclrtSetDevice")]
    #[doc(alias = "cudaSetDevice")]
    pub fn device(&self, index: usize) -> Result<Device> {
        require_callable()?;
        let _quiet = Quiet::new();
        self.open(&mut self.references.lock(), index)
    }

    fn open(&self, references: &mut References, index: usize) -> Result<Device> {
        if let Some(device) = references.devices.get(&index) {
            return Ok(device.clone());
        } else if references.resetting.contains(&index) {
            return Err(Error::invalid(format!("device {index} is being reset: let that finish")));
        }
        self.initialise(references)?;
        match self.device_count()? {
            0 => return Err(Error::NoDevice),
            count if index >= count => return Err(Error::InvalidDevice { index, count }),
            _ => {}
        }
        let device = Device::open(&self.shared, index)?;
        references.devices.insert(index, device.clone());
        Ok(device)
    }

    /// Limits how long each event wait that is queued from now on may hold up its stream; `None`
    /// lifts the limit. An expired wait lets the stream go on, and fails its next synchronize with
    /// [`ErrorCode::TASK_TIMEOUT`].
    ///
    /// The setting covers the whole process, and is rounded up to seconds. It needs
    /// [`Feature::DefaultWaitTimeout`], and may not reach the waits that
    /// [`Stream::wait_timeout`](crate::Stream::wait_timeout) refuses, nor notify and value waits.
    /// The waits that the crate itself adds around graphs and collectives never expire.
    #[doc(alias = "aclrtSetOpWaitTimeout")]
    pub fn set_wait_timeout(&self, timeout: Option<Duration>) -> Result<()> {
        require_callable()?;
        let seconds = timeout.map_or(Ok(0), timeout::seconds)?.unsigned_abs();
        // Some products accept the call and ignore it.
        self.shared.require(self.shared.soc_name().1, Feature::DefaultWaitTimeout)?;
        // One change at a time. While it is made, waits count as having the shorter limit.
        let (_turn, known) = (self.references.lock(), &self.shared.wait_timeout);
        let shorter = [known.load(Acquire), seconds].into_iter().filter(|&limit| limit > 0).min();
        known.store(shorter.unwrap_or(0), Release);
        // SAFETY: the call takes only a number.
        unsafe { call!(self.library(), aclrtSetOpWaitTimeout(seconds)) }?;
        known.store(seconds, Release);
        Ok(())
    }

    /// Waits for the work of dropped streams, frees everything, and gives back this crate's
    /// references on the devices and on CANN. Other users in the process keep theirs.
    ///
    /// Fails with [`Error::HandlesLeft`], releasing nothing, while a [`Device`] or anything made
    /// from one exists. After any other error it still goes through every step. Opening a device
    /// afterwards starts the runtime again.
    ///
    /// A release without `aclFinalizeReference` (before 8.5) does not count its users. There CANN is
    /// finalised, for the whole process, only if this crate initialised it first, and may refuse to
    /// start again.
    #[doc(alias("aclrtResetDevice", "aclFinalizeReference", "aclFinalize"))]
    pub fn shutdown(&self) -> Result<()> {
        require_callable()?;
        if self.stopping.swap(true, AcqRel) {
            return Err(Error::invalid("another shutdown is under way: let it finish"));
        }
        self.shared.watchdog.outlast();
        let released = self.release_callbacks(None);
        let outcome = self.stop(released);
        self.stopping.store(false, Release);
        self.shared.ledger.run_user_code();
        outcome
    }

    /// The part of a shutdown that no device may be opened during. `outcome` is that so far.
    fn stop(&self, mut outcome: Result<()>) -> Result<()> {
        let (ledger, _quiet) = (&self.shared.ledger, Quiet::new());
        let mut references = self.references.lock();
        let in_use = references.devices.values().find(|open| open.other_handles() > 0);
        if let Some(device) = in_use.map(Device::index).or(references.resetting.first().copied()) {
            // The caller must learn that nothing was released.
            if let Err(error) = outcome {
                log!(Error, "{error}");
            }
            return Err(Error::HandlesLeft { device });
        }
        // A future may have been dropped since the start.
        self.shared.watchdog.outlast();
        // Dropping the devices empties their pools.
        let indices: Vec<_> = std::mem::take(&mut references.devices).into_keys().collect();
        outcome = outcome.and(ledger.drain_retired(None));
        ledger.abandon();
        self.shared.stop_monitor();
        for index in indices {
            ledger.close_device(index);
            // SAFETY: this is our reference, and none of our objects on the device is reachable.
            outcome = outcome.and(unsafe { call!(self.library(), aclrtResetDevice(index as i32)) });
        }
        if let Some(initialised) = references.initialised.take() {
            outcome = outcome.and(self.finalise(initialised));
        }
        outcome
    }

    /// Lets go of the handles that callbacks own, on one device or on all. Each may be a stream or a
    /// graph with callbacks of its own, so this goes on for as long as handles disappear.
    fn release_callbacks(&self, device: Option<usize>) -> Result<()> {
        let handles = || -> usize {
            let references = self.references.lock();
            let is_chosen = |open: &&Device| device.is_none_or(|index| index == open.index());
            references.devices.values().filter(is_chosen).map(Device::other_handles).sum()
        };
        let mut outcome = Ok(());
        loop {
            let before = handles();
            outcome = outcome.and(self.shared.ledger.drain_retired(device));
            self.shared.ledger.collect_all();
            self.shared.ledger.run_user_code();
            if !(1..before).contains(&handles()) {
                return outcome;
            }
        }
    }
}

fn terminated(text: &[u8]) -> String {
    CStr::from_bytes_until_nul(text).unwrap_or_default().to_string_lossy().into_owned()
}

/// The library's path, or its name if it is no file.
impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.library().fmt(f)
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Runtime({self})")
    }
}
