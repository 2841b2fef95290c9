//! Device-wide locks, for calls that the runtime cannot take at once and does not keep apart.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{RwLock, RwLockReadGuard};

use super::Device;
use crate::error::{Error, Result};

/// How long [`Device::exclusively`] waits for a call that is blocked, as on a full queue. What
/// would release that call may be up to the waiting thread.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Locks {
    stream_table: Arc<RwLock<()>>,
    hardware_queues: RwLock<()>,
}

impl Device {
    /// An event query looks up the record's stream and uses it with no lock of the runtime's. So
    /// queries share this one, and destroying a stream takes it alone. Neither waits for work.
    pub(crate) fn stream_table(&self) -> &Arc<RwLock<()>> {
        &self.0.locks.stream_table
    }

    /// Held during calls that make streams, and need no stream's lock. When the device is short of
    /// hardware queues, these and replays free the queues of any idle graph.
    pub(crate) fn taking_queues(&self) -> RwLockReadGuard<'_, ()> {
        self.0.locks.hardware_queues.read()
    }

    /// Runs `body`, which frees a graph's hardware queues, while no other call of ours can.
    pub(crate) fn exclusively<T>(&self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        let deadline = Instant::now() + PATIENCE;
        let blocked = || {
            Error::invalid(format!(
                "another thread has been blocked in a call on device {} for {PATIENCE:?}, as on a \
                 full stream, and a graph cannot be edited meanwhile: nothing was changed",
                self.index()
            ))
        };
        // Declared before the locks, since dropping one may destroy a stream.
        let queues: Vec<_>;
        let _no_new_streams =
            self.0.locks.hardware_queues.try_write_until(deadline).ok_or_else(blocked)?;
        queues = self.ledger().queues().collect();
        let mut epochs = Vec::new();
        for queue in queues.iter().filter(|queue| queue.context.device == self.index()) {
            epochs.push(loop {
                match queue.timeline.try_lock() {
                    Some(epoch) => break epoch,
                    None if Instant::now() < deadline => thread::yield_now(),
                    None => return Err(blocked()),
                }
            });
        }
        body()
    }
}
