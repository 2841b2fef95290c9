//! Host code in stream order: closures, and the futures that are built on them.

mod completion;
mod registry;
mod signal;

pub use completion::Completion;

use self::registry::{Callback, Closure, Registration, trampoline};
use crate::call::{call, require_callable};
use crate::device::{Resource, Use};
use crate::error::Result;
use crate::ledger::{Mark, Object};
use crate::stream::{Stream, Work};

impl Stream {
    /// Queues a call of `callback` on the host. It starts when the work queued here so far has
    /// ended, successfully or not, and later work waits until it returns.
    ///
    /// It runs once, or in a capture once per replay, for as long as the graph lives. If the launch
    /// fails or the stream is [aborted](Self::abort), it may be dropped without having run.
    /// Such a closure, like that of a dropped graph, is dropped by a later call that waits, or that
    /// drops a stream or a graph. That is never done under a lock of this crate's.
    ///
    /// - A device's callbacks share one thread of the runtime, so one must not wait for another.
    /// - Whatever needs the runtime fails there with [`Error::InCallback`](crate::Error::InCallback).
    ///   Dropping handles is fine.
    /// - It can borrow pinned memory, if all the copies that the guard would wait for were queued
    ///   before the callback on this stream. Copies in the callback's own graph never count as
    ///   such.
    /// - A panic is caught, and the stream's next synchronize gives
    ///   [`Error::CallbackPanicked`](crate::Error::CallbackPanicked). For a captured callback, that
    ///   is the next synchronize of any stream of the device.
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// let stream = device.stream()?;
    /// let (tokens, host) = (device.buffer_from(&[7u32, 8])?, device.pinned_from(&[0u32; 2])?);
    /// let (sender, receiver) = std::sync::mpsc::channel();
    /// stream.download(&tokens, &host)?;
    /// stream.callback(move || _ = sender.send(host.read().map(|tokens| tokens.to_vec())))?;
    /// assert_eq!(receiver.recv()??, [7, 8]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("aclrtLaunchHostFunc", "aclrtLaunchCallback"))]
    #[doc(alias = "cudaLaunchHostFunc")]
    pub fn callback(&self, callback: impl FnMut() + Send + 'static) -> Result<()> {
        self.queue_callback(Box::new(callback)).map(drop)
    }

    /// Gives the mark that is passed when the callback starts, unless it went into a graph.
    fn queue_callback(&self, closure: Closure) -> Result<Option<Mark>> {
        let device = self.device();
        let errors = if self.is_recording() { device.errors() } else { &self.raw().errors };
        // Before the closure is stored: a forked child could not drop it from there.
        require_callable()?;
        let callback = Callback::new(closure, errors.clone(), device.ledger().leftovers.clone());
        // This also collects the entries that earlier callbacks left parked.
        let registration = device.create(|| Ok(Registration::new(&callback)))?;
        let id = registration.0;
        let object = Object::new(device.context(), "a host callback", move |_| {
            drop(registration);
            Ok(())
        });
        let resource = Resource::new(device, Some(object.needed_only_by_replays()));
        self.enqueue(Work::Other, [Use::new(&resource)], |epoch| {
            if !self.is_recording() {
                let place = || (self.raw().state.clone(), epoch.close());
                callback.place.get_or_init(place);
                // A query can confirm the closed epoch before the runtime has the callback.
                Use::new(&resource).mark(device, epoch.mark())?;
            }
            // SAFETY: the stream is live, and the trampoline accepts any user data at any time.
            unsafe {
                call!(
                    device,
                    aclrtLaunchHostFunc(self.as_raw(), Some(trampoline), id.as_user_data())
                )
            }
        })
        // The runtime may have queued it all the same.
        .inspect_err(|_| {
            id.withdraw();
            callback.discard();
        })?;
        Ok(callback.place.get().map(|&(_, mark)| mark))
    }
}
