//! Device-wide locks, for calls that the runtime cannot take at once and does not keep apart.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{RwLock, RwLockReadGuard};

use super::Device;
use crate::error::{Error, Result};
use crate::ledger::{Epoch, RawStream};

/// How long [`Device::exclusively`] waits for a call that is blocked, as on a full queue. What
/// would release that call may be up to the waiting thread.
const PATIENCE: Duration = Duration::from_secs(5);
/// How long it waits for one lock at first, while it holds others.
const FIRST_TURN: Duration = Duration::from_millis(10);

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
        let (deadline, mut turn) = (Instant::now() + PATIENCE, FIRST_TURN);
        let own = || self.ledger().streams().filter(|it| it.context.device == self.index());
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            // A blocked call may need another stream to go on, so all locks are given up now and then.
            let patience = turn.min(left);
            turn *= 2;
            // Declared before the locks, since dropping one may destroy a stream.
            let (streams, newer): (Vec<_>, Vec<_>);
            streams = own().collect();
            let Some(_epochs) = lock_all(&streams, patience) else {
                continue;
            };
            let Some(_no_new_streams) = self.0.locks.hardware_queues.try_write_for(patience) else {
                continue;
            };
            let known: HashSet<_> = streams.iter().map(Arc::as_ptr).collect();
            newer = own().filter(|stream| !known.contains(&Arc::as_ptr(stream))).collect();
            if let Some(_epochs) = lock_all(&newer, patience) {
                return body();
            }
        }
        Err(Error::invalid(format!(
            "another thread has been blocked in a call on device {} for {PATIENCE:?}, as on a full \
             stream, and a graph cannot be edited meanwhile: nothing was changed",
            self.index()
        )))
    }
}

fn lock_all(streams: &[Arc<RawStream>], patience: Duration) -> Option<Vec<Epoch<'_>>> {
    streams.iter().map(|stream| stream.state.try_lock_for(patience)).collect()
}
