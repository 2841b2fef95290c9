//! Calling through the function table, and owning what the calls return.

use std::ptr::{self, NonNull};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Error, MediaStatus, Result, SciError};

/// Calls a C function of a [`Functions`](crate::sys::Functions) table and checks its status.
macro_rules! call {
    ($functions:expr, $name:ident($($argument:expr),* $(,)?)) => {
        match $functions.$name {
            Some(function) => $crate::ffi::check(stringify!($name), function($($argument),*)),
            None => Err($crate::Error::Unsupported(stringify!($name))),
        }
    };
}

/// Calls a C function whose last parameter receives a new handle, which `$free` will release.
macro_rules! create {
    ($functions:expr, $name:ident($($argument:expr),*), $free:ident) => {{
        let mut raw = std::ptr::null_mut();
        $crate::ffi::call!($functions, $name($($argument,)* &mut raw))
            .and_then(|()| $crate::ffi::Handle::new(raw, $functions.$free))
    }};
}

pub(crate) use {call, create};

/// Both families return zero for success, but number their failures differently.
pub(crate) fn check(function: &'static str, code: u32) -> Result<()> {
    if code == 0 {
        Ok(())
    } else if function.starts_with("NvSci") {
        let code = SciError(code);
        Err(Error::Sci { function, code })
    } else {
        let status = MediaStatus(code);
        Err(Error::Media { function, status })
    }
}

/// No user code runs under the crate's locks, and no panic leaves their data half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

type Free<T> = Option<unsafe extern "C" fn(*mut T)>;

/// A C handle, released on drop if it has a function for that.
///
/// A struct declares it before the fields that it depends on, so that it is released first.
#[derive(Debug)]
pub(crate) struct Handle<T> {
    raw: NonNull<T>,
    free: Free<T>,
}

// SAFETY: NVIDIA's handles belong to no thread.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: NVIDIA documents each function used here as thread-safe, except against the release of
// its arguments, which takes the `Handle` by `&mut`.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    /// # Safety
    /// `raw` is null, or stays valid until the drop, when `free` may be called on it.
    pub(crate) unsafe fn new(raw: *mut T, free: Free<T>) -> Result<Self> {
        let raw = NonNull::new(raw).ok_or_else(|| Error::invalid("the handle is null"))?;
        Ok(Self { raw, free })
    }

    pub(crate) fn raw(&self) -> *mut T {
        self.raw.as_ptr()
    }

    /// Runs one of the two `AttrListReconcile` functions, and frees its list of conflicts.
    ///
    /// # Safety
    /// `reconcile` leaves each of its arguments null or a new list that `free` releases.
    pub(crate) unsafe fn reconciled(
        free: Free<T>,
        reconcile: impl FnOnce(&mut *mut T, &mut *mut T) -> Result<()>,
    ) -> Result<Self> {
        let (mut list, mut conflicts) = (ptr::null_mut(), ptr::null_mut());
        let result = reconcile(&mut list, &mut conflicts);
        // SAFETY: the caller's promise.
        drop(unsafe { Self::new(conflicts, free) });
        result?;
        // SAFETY: the caller's promise.
        unsafe { Self::new(list, free) }
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        if let Some(free) = self.free {
            // SAFETY: promised to `new`.
            unsafe { free(self.raw()) };
        }
    }
}
