//! The closures that the runtime may call.
//!
//! C gets a number, never a pointer, and no number is used twice. So a callback that comes late,
//! twice or never, as it may after an abort or a failed launch, cannot touch freed memory.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::{mem, ptr};

use parking_lot::Mutex;

use crate::call::Confinement;
use crate::error::Error;
use crate::ledger::{Mark, StreamState, Unreported};
use crate::user_code::{Leftovers, Quiet, discard_panic};

/// No user code runs under this lock, not even a closure's `Drop`.
static CALLBACKS: Mutex<BTreeMap<Id, Arc<Callback>>> = Mutex::new(BTreeMap::new());

pub(super) type Closure = Box<dyn FnMut() + Send>;

pub(super) struct Callback {
    /// Empty once it has run on a stream.
    closure: Mutex<Option<Guarded>>,
    leftovers: Arc<Leftovers>,
    /// Where in a stream it runs, once. A graph's callback has no such place.
    pub place: OnceLock<(Arc<StreamState>, Mark)>,
}

impl Callback {
    /// Panics go to `errors`. A closure that is left when this is dropped goes to `leftovers`.
    pub fn new(closure: Closure, errors: Unreported, leftovers: Arc<Leftovers>) -> Arc<Self> {
        let closure = Mutex::new(Some(Guarded { closure, errors }));
        Arc::new(Self { closure, leftovers, place: OnceLock::new() })
    }

    /// Drops a closure that could not be queued, in the call that it was passed to.
    pub fn discard(&self) {
        if !Quiet::is_active() {
            let closure = self.closure.try_lock().and_then(|mut closure| closure.take());
            drop(closure);
        }
    }
}

impl Drop for Callback {
    fn drop(&mut self) {
        if let Some(closure) = self.closure.get_mut().take() {
            self.leftovers.push(closure);
        }
    }
}

/// A closure that cannot unwind, whether it is called or dropped.
struct Guarded {
    closure: Closure,
    errors: Unreported,
}

impl Guarded {
    fn call(&mut self) {
        catch_panic(&self.errors, &mut self.closure);
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        let closure = mem::replace(&mut self.closure, Box::new(|| ()));
        catch_panic(&self.errors, || drop(closure));
    }
}

fn catch_panic(errors: &Unreported, body: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(body)) {
        errors.put(Error::CallbackPanicked { message: message_of(&*payload).to_owned() });
        discard_panic(|| drop(payload));
    }
}

fn message_of(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("(no message)")
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id(usize);

impl Id {
    pub fn as_user_data(self) -> *mut c_void {
        ptr::without_provenance_mut(self.0)
    }

    /// Makes sure that the callback does not start from now on.
    pub fn withdraw(self) {
        let callback = CALLBACKS.lock().remove(&self);
        drop(callback);
    }
}

/// Keeps a callback within the runtime's reach until it is dropped.
pub(super) struct Registration(pub Id);

impl Registration {
    pub fn new(callback: &Arc<Callback>) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let id = Id(NEXT.fetch_add(1, Relaxed));
        CALLBACKS.lock().insert(id, callback.clone());
        Self(id)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.0.withdraw();
    }
}

/// What the runtime calls, on a thread of its own.
pub(super) extern "C" fn trampoline(user_data: *mut c_void) {
    Confinement::Callback.run(|| {
        let id = Id(user_data.addr());
        let Some(callback) = CALLBACKS.lock().get(&id).cloned() else {
            return;
        };
        let mut closure = callback.closure.lock();
        let Some((stream, mark)) = callback.place.get() else {
            return closure.iter_mut().for_each(Guarded::call);
        };
        // Dropped here, whoever else still holds the entry, so that a synchronize covers the drop.
        let mut once = closure.take();
        drop(closure);
        id.withdraw();
        // The stream has come this far, so the closure can borrow what earlier work wrote.
        stream.raise(*mark);
        once.iter_mut().for_each(Guarded::call);
    });
}
