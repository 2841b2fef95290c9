//! Objects of other C libraries, which their queued work uses.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{RawWork, Stream};
use crate::call::{Caller, require_callable};
use crate::device::{Device, Resource, Use};
use crate::error::{Error, Result};
use crate::event::Link;
use crate::ledger::{Heap, Mark, Object};
use crate::sys;
use crate::user_code::Quiet;

/// Owns an object of another C library. Make one with [`Device::adopt_object`].
///
/// List it among the uses of [`Stream::enqueue_raw`]. Dropping it does not wait: the object is
/// destroyed once that work has ended.
pub struct RawObject {
    resource: Arc<Resource>,
    /// Held while work that needs the object alone is queued. Taken before a stream's lock.
    turn: Mutex<Turn>,
}

#[derive(Default)]
struct Turn {
    /// Covers the latest such work.
    latest: Option<Mark>,
    link: Link,
}

struct Adopted<H>(H);

// SAFETY: the caller of `adopt_object` vouches that any thread may destroy the object.
unsafe impl<H> Send for Adopted<H> {}

impl<H> Adopted<H> {
    /// A method, so that a closure captures the wrapper and not its field.
    fn into_inner(self) -> H {
        self.0
    }
}

impl Device {
    /// Takes ownership of `handle`, which `destroy` gives back: a C function with its name.
    ///
    /// `what` names the object in the log, as in "a model". `device_bytes` is about how much device
    /// memory it holds. If that is not zero, an allocation that would fail waits for a dropped
    /// object, and the object may be destroyed before a dropped graph that used it.
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// let (api, stream, mut memory) = (device.library().api(), device.stream()?, std::ptr::null_mut());
    /// // SAFETY: the memory has the four bytes that are set, and nothing else frees it.
    /// unsafe {
    ///     device.with_context(|| device.check("aclrtMalloc", api.aclrtMalloc.unwrap()(&mut memory, 4, 0)))??;
    ///     let object = device.adopt_object("a table", memory, ("aclrtFree", api.aclrtFree.unwrap()), 4);
    ///     stream.enqueue_raw([(&object).into()], |work| {
    ///         device.check("aclrtMemsetAsync", api.aclrtMemsetAsync.unwrap()(memory, 4, 0, 4, work.stream()))
    ///     })?;
    /// } // freed after the work
    /// stream.synchronize()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Safety
    ///
    /// It must be sound to call `destroy(handle)` once, on any thread and with this device's context
    /// current, at any time after the result is dropped and the work that lists it has ended. The
    /// function may run inside any call of this crate, so it must not call the crate itself.
    pub unsafe fn adopt_object<H: Copy + 'static>(
        &self,
        what: &'static str,
        handle: H,
        (function, destroy): (&'static str, unsafe extern "C" fn(H) -> sys::aclError),
        device_bytes: usize,
    ) -> RawObject {
        let handle = Adopted(handle);
        let mut object = Object::new(self.context(), what, move |context| {
            // SAFETY: the ledger drops this once no handle, graph or queued work uses the object.
            context.call(function, |_| Some(unsafe { destroy(handle.into_inner()) }))
        });
        if device_bytes > 0 {
            object = object.holding(Heap::Device(self.index()), device_bytes);
        }
        RawObject { resource: Resource::new(self, Some(object)), turn: Mutex::default() }
    }
}

impl Stream {
    /// Like [`enqueue_raw`](Self::enqueue_raw), for work that needs `object` to itself.
    ///
    /// The closures of such calls on one object run one at a time, and on the device each piece of
    /// work starts after the one before has ended, whatever the streams. `object` counts as one of
    /// `uses`. A recording stream is refused, since replays would not keep that order.
    ///
    /// # Safety
    ///
    /// As for [`enqueue_raw`](Self::enqueue_raw).
    pub unsafe fn enqueue_raw_exclusive<'a, T, E: From<Error>>(
        &self,
        object: &'a RawObject,
        uses: impl IntoIterator<Item = Use<'a>>,
        submit: impl FnOnce(&RawWork<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let uses: SmallVec<[_; 16]> = uses.into_iter().chain([object.into()]).collect();
        require_callable()?;
        self.require_eager("queue exclusive work on")?;
        self.device.require_same(&object.resource.device)?;
        // If the work is refused, the closure is dropped out here, where no lock is held.
        let mut submit = Some(submit);
        let outcome = (|| {
            let (_quiet, mut turn) = (Quiet::new(), object.turn.lock());
            let Turn { latest, link } = &mut *turn;
            link.follow(self, *latest)?;
            // SAFETY: the caller's promise is the same.
            unsafe {
                self.enqueue_raw(uses, |work| {
                    // Noted first, since a closure that fails or panics may have queued a part.
                    *latest = Some(work.mark());
                    Ok::<_, Error>(submit.take().expect("runs once")(work))
                })
            }
        })();
        outcome?
    }
}

impl<'a> From<&'a RawObject> for Use<'a> {
    #[inline]
    fn from(object: &'a RawObject) -> Self {
        Use::new(&object.resource)
    }
}

impl fmt::Debug for RawObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RawObject").field("device", &self.resource.device).finish_non_exhaustive()
    }
}
