//! Hearing from the runtime that a task has failed.
//!
//! The runtime calls each registered function before any work behind a failed task ends. It passes
//! no user data, so each [`Runtime`](crate::Runtime) gets a function of its own.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::call::{Handle, call};
use crate::error::{Error, ErrorCode, Failure, Result};
use crate::fork;
use crate::sys::{ACL_SUCCESS, Library, aclError, aclrtExceptionInfo, aclrtFuncHandle};
use crate::user_code::{discard_panic, log};

type Entry = unsafe extern "C" fn(*mut aclrtExceptionInfo);
type Getter = unsafe extern "C" fn(*const aclrtExceptionInfo) -> u32;
type FunctionGetter =
    unsafe extern "C" fn(*const aclrtExceptionInfo, *mut aclrtFuncHandle) -> aclError;
type Hear = Box<dyn Fn(&FailedTask) + Send + Sync>;

/// What the runtime says of a task that has failed.
pub(super) struct FailedTask {
    pub device: usize,
    /// The id of its stream.
    pub stream: u32,
    /// Its kernel. Releases before 9.0 cannot tell.
    pub function: Option<Handle>,
    code: ErrorCode,
}

impl FailedTask {
    /// The error of the work that is blamed for it. `work` names the task.
    pub fn failure(&self, work: String) -> Failure {
        let message = "this work may depend on it; work that is queued after its stream's \
                       `synchronize` is trusted again";
        let failure = Failure::new("aclrtGetErrorCodeFromExceptionInfo", self.code, message.into());
        Failure { work: Some(work.into()), ..failure }
    }
}

macro_rules! entries {
    ($($digit:literal)*) => { entries!(@rows [$($digit)*] $($digit)*) };
    (@rows $digits:tt $($high:literal)*) => { [$(entries!(@row $high $digits)),*] };
    (@row $high:literal [$($low:literal)*]) => { [$(entry::<{ $high * ROW + $low }>),*] };
}

const ROW: usize = 32;

/// A process has one CANN, but a test program can have an emulator for each test.
static ENTRIES: [[Entry; ROW]; ROW] = entries!(
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
);

struct Listener {
    device: Getter,
    stream: Getter,
    code: Getter,
    function: Option<FunctionGetter>,
    hear: Hear,
}

struct Listeners {
    by_entry: BTreeMap<usize, Arc<Listener>>,
    /// Entries are used in turn, so that a late call finds its entry vacant.
    next: usize,
}

static LISTENERS: Mutex<Listeners> = Mutex::new(Listeners { by_entry: BTreeMap::new(), next: 0 });

/// # Safety
///
/// `info` must be what the runtime passes to an exception callback.
unsafe extern "C" fn entry<const INDEX: usize>(info: *mut aclrtExceptionInfo) {
    // SAFETY: the caller's promise.
    unsafe { dispatch(INDEX, info) }
}

/// # Safety
///
/// As for [`entry`].
#[inline(never)]
unsafe extern "C" fn dispatch(index: usize, info: *mut aclrtExceptionInfo) {
    discard_panic(|| {
        let Some(listener) = LISTENERS.lock().by_entry.get(&index).cloned() else {
            return;
        };
        // SAFETY: these only read `info`, and are the library's that made it.
        let [device, stream, code] =
            [listener.device, listener.stream, listener.code].map(|get| unsafe { get(info) });
        let mut function = Handle::NULL;
        // SAFETY: as above, and `function` outlives the call. It fails for a task that is no kernel.
        let found = listener.function.map(|get| unsafe { get(info, function.out()) });
        (listener.hear)(&FailedTask {
            device: device as usize,
            stream,
            function: (found == Some(ACL_SUCCESS)).then_some(function),
            code: ErrorCode::new(code.cast_signed()),
        });
    });
}

/// A registration with the runtime, which ends when this is dropped.
pub(super) struct Monitor {
    library: Arc<Library>,
    index: usize,
}

impl Monitor {
    /// Has `hear` called with each failed task. It must not call the runtime. Gives
    /// `None` if the library cannot do that.
    pub fn start(
        library: &Arc<Library>,
        hear: impl Fn(&FailedTask) + Send + Sync + 'static,
    ) -> Result<Option<Self>> {
        let api = library.api();
        let (Some(device), Some(stream), Some(code)) = (
            api.aclrtGetDeviceIdFromExceptionInfo,
            api.aclrtGetStreamIdFromExceptionInfo,
            api.aclrtGetErrorCodeFromExceptionInfo,
        ) else {
            return Ok(None);
        };
        let mut listeners = LISTENERS.lock();
        let mut indices = (0..ROW * ROW).map(|step| (listeners.next + step) % (ROW * ROW));
        let Some(index) = indices.find(|index| !listeners.by_entry.contains_key(index)) else {
            return Ok(None);
        };
        let function = api.aclrtGetFuncHandleFromExceptionInfo;
        let listener = Listener { device, stream, code, function, hear: Box::new(hear) };
        listeners.by_entry.insert(index, Arc::new(listener));
        listeners.next = index + 1;
        drop(listeners);
        let monitor = Self { library: library.clone(), index };
        match monitor.register(true) {
            Err(Error::Unsupported { .. }) => Ok(None),
            registered => registered.map(|()| Some(monitor)),
        }
    }

    /// Both ways leave other libraries' callbacks in place.
    fn register(&self, wanted: bool) -> Result<()> {
        let (library, entry) = (&*self.library, ENTRIES[self.index / ROW][self.index % ROW]);
        // Unique also if a program holds two versions of this crate.
        let name = CString::new(format!("aclrt-{entry:p}")).unwrap_or_default();
        // SAFETY: the runtime copies the name, and the entry can be called at any time.
        unsafe {
            match (library.api().rtRegTaskFailCallbackByModule, wanted) {
                (Some(_), _) => {
                    let entry = wanted.then_some(entry);
                    call!(library, rtRegTaskFailCallbackByModule(name.as_ptr(), entry))
                }
                (None, true) => call!(library, aclrtExceptionInfoCallbackRegister(Some(entry))),
                (None, false) => call!(library, aclrtExceptionInfoCallbackUnregister(Some(entry))),
            }
        }
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        if fork::is_child() {
            return;
        }
        match self.register(false) {
            Ok(()) | Err(Error::Unsupported { .. }) => {}
            Err(error) => log!(Warn, "leaked the registration of an exception callback: {error}"),
        }
        LISTENERS.lock().by_entry.remove(&self.index);
    }
}
