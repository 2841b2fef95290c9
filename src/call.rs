//! Calling C: the current context, the missing symbol and the error text, in one place.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Arc;

use crate::error::{Error, ErrorCode, Result};
use crate::fork;
use crate::sys::{self, Api, Library};
use crate::user_code::{Quiet, log};

/// Calls a runtime function through a [`Caller`] and gives `Result<()>`. Needs an `unsafe` block.
macro_rules! call {
    ($caller:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::call::Caller::call(&$caller, stringify!($function), |api| {
            api.$function.map(|function| function($($argument),*))
        })
    };
}
pub(crate) use call;

/// A runtime handle or a device address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Handle(*mut c_void);

// SAFETY: a handle is only a name. The runtime accepts it on any thread, and each use is `unsafe`.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub const NULL: Self = Self(ptr::null_mut());

    pub fn new(raw: *mut c_void) -> Self {
        Self(raw)
    }

    #[inline]
    pub fn get(self) -> *mut c_void {
        self.0
    }

    /// Where a C function should write a new handle.
    pub fn out(&mut self) -> *mut *mut c_void {
        &mut self.0
    }

    /// The address `bytes` further on.
    #[inline]
    pub fn offset(self, bytes: usize) -> Self {
        Self(self.0.wrapping_byte_add(bytes))
    }
}

/// Users' code in which the crate cannot call the runtime.
#[derive(Clone, Copy)]
pub(crate) enum Confinement {
    /// CANN forbids it.
    Callback,
    /// The thread holds a stream's lock.
    RawWork,
}

thread_local! {
    static CONFINEMENT: Cell<Option<Confinement>> = const { Cell::new(None) };
}

/// Whether this thread is in code where calls fail and drops only park.
#[inline]
pub(crate) fn is_confined() -> bool {
    CONFINEMENT.get().is_some()
}

/// Fails in such code, and in a forked child.
///
/// Also goes before any lock that is held across a call: its holder may be waiting for a callback's
/// stream, or may not exist in the child.
#[inline(always)]
pub(crate) fn require_callable() -> Result<()> {
    #[cold]
    fn refusal() -> Error {
        match CONFINEMENT.get() {
            _ if fork::is_child() => Error::Forked,
            Some(Confinement::RawWork) => Error::invalid(
                "the closure of `enqueue_raw` cannot use a device through this crate: prepare what \
                 it needs before the call",
            ),
            _ => Error::InCallback,
        }
    }
    if fork::is_child() | is_confined() { Err(refusal()) } else { Ok(()) }
}

impl Confinement {
    pub fn run<T>(self, body: impl FnOnce() -> T) -> T {
        struct Outer(Option<Confinement>);
        impl Drop for Outer {
            fn drop(&mut self) {
                CONFINEMENT.set(self.0);
            }
        }
        let _outer = Outer(CONFINEMENT.replace(Some(self)));
        body()
    }
}

/// What [`call!`] goes through.
pub(crate) trait Caller {
    /// `invoke` gives the function's code, or `None` if the table lacks it.
    fn call(&self, function: &'static str, invoke: impl FnOnce(&Api) -> Option<i32>) -> Result<()>;
}

impl<C: Caller> Caller for &C {
    #[inline(always)]
    fn call(&self, function: &'static str, invoke: impl FnOnce(&Api) -> Option<i32>) -> Result<()> {
        C::call(self, function, invoke)
    }
}

/// For the few functions that need no context.
impl Caller for Library {
    fn call(&self, function: &'static str, invoke: impl FnOnce(&Api) -> Option<i32>) -> Result<()> {
        require_callable()?;
        check(self, function, invoke(self.api()))
    }
}

/// Turns a C function's code into a result. `None` stands for a function that is missing.
#[inline(always)]
pub(crate) fn check(library: &Library, function: &'static str, code: Option<i32>) -> Result<()> {
    match code {
        Some(sys::ACL_SUCCESS) => Ok(()),
        Some(code) => Err(failure(library, function, code)),
        None => Err(Error::missing(function)),
    }
}

#[cold]
fn failure(library: &Library, function: &'static str, code: i32) -> Error {
    Error::from_code(function, ErrorCode::new(code), recent_message(library))
}

/// Drains the messages that this thread's failed calls have left.
pub(crate) fn recent_message(library: &Library) -> String {
    // SAFETY: the function takes no arguments and works in any state.
    let text = library.api().aclGetRecentErrMsg.map_or(ptr::null(), |recent| unsafe { recent() });
    if text.is_null() {
        return String::new();
    }
    // SAFETY: a C string that stays valid until this thread's next call.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().trim().to_owned()
}

/// The calling thread's context, or null.
#[inline(always)]
pub(crate) fn current_context(library: &Library) -> Result<Handle> {
    let mut current = Handle::NULL;
    let get = library.api().aclrtGetCurrentContext;
    // SAFETY: `current` outlives the call.
    match get.map(|get| unsafe { get(current.out()) }) {
        Some(sys::ACL_SUCCESS) => Ok(current),
        code => no_context(library, code),
    }
}

#[cold]
fn no_context(library: &Library, code: Option<i32>) -> Result<Handle> {
    match check(library, "aclrtGetCurrentContext", code) {
        Err(error) if error.code() != Some(ErrorCode::CONTEXT_NULL) => Err(error),
        _ => Ok(Handle::NULL),
    }
}

/// Puts back, when dropped, the context that a call displaced. "No context" cannot be restored.
pub(crate) struct Restore<'a> {
    pub library: &'a Library,
    pub context: Handle,
}

impl Restore<'_> {
    #[cold]
    fn run(&self) {
        let _quiet = Quiet::new();
        // SAFETY: the runtime gave this handle, and checks it against its live contexts.
        let restored = unsafe { call!(self.library, aclrtSetCurrentContext(self.context.get())) };
        if let Err(error) = restored {
            log!(Warn, "could not restore the thread's context: {error}");
        }
    }
}

impl Drop for Restore<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.context != Handle::NULL && !fork::is_child() {
            self.run();
        }
    }
}

/// A device's primary context, and the library that it lives in.
#[derive(Clone)]
pub(crate) struct Context {
    pub library: Arc<Library>,
    pub raw: Handle,
    pub device: usize,
    /// Counts the clones. Whatever will destroy an object of the context holds one.
    pub users: Arc<()>,
}

impl Context {
    /// Makes this context current until the guard is dropped.
    #[inline(always)]
    pub fn enter(&self) -> Result<Restore<'_>> {
        require_callable()?;
        let current = current_context(&self.library)?;
        let context = if current == self.raw { Handle::NULL } else { current };
        let restore = Restore { library: &self.library, context };
        if current != self.raw {
            self.make_current()?;
        }
        Ok(restore)
    }

    #[cold]
    fn make_current(&self) -> Result<()> {
        // SAFETY: the runtime checks the handle, and our reference on the device keeps it live.
        unsafe { call!(*self.library, aclrtSetCurrentContext(self.raw.get())) }
    }
}

impl Caller for Context {
    #[inline(always)]
    fn call(&self, function: &'static str, invoke: impl FnOnce(&Api) -> Option<i32>) -> Result<()> {
        let _restore = self.enter()?;
        // On the warm paths a result is never passed on whole: moving all of it, just after only its
        // tag was written, stalls the processor for longer than the rest of the call takes.
        check(&self.library, function, invoke(self.library.api()))?;
        Ok(())
    }
}
