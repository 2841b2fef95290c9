//! Resetting one device while the others go on.

use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;
use std::thread;
use std::time::{Duration, Instant};

use super::Runtime;
use crate::call::{call, require_callable};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::user_code::{Quiet, log};

/// How long a reset waits for other devices' work that uses the device's memory or events. That work
/// may be waiting for the failed device, and so may never end.
const PATIENCE: Duration = Duration::from_secs(1);

impl Runtime {
    /// Resets one device, opens it again and checks that it runs work. The other devices go on.
    ///
    /// Drop the [`Device`] and everything made from it first, or this fails with
    /// [`Error::HandlesLeft`]. It waits for the work of the dropped streams, as CANN would, so
    /// [`abort`](crate::Stream::abort) a stream that hangs before you drop it. Failures of that work
    /// are logged, and not returned. If another device's work still uses this device's memory or
    /// events after a second, the reset is refused with [`Error::InvalidUse`].
    ///
    /// This gives back only this crate's reference on the device. If other code in the process has
    /// one too, nothing is reset, and a device that has stopped fails the check. Only
    /// [`force_reset_device`](Self::force_reset_device) helps then.
    ///
    /// ```
    /// # let runtime = aclrt_emu::Emulator::new().runtime()?;
    /// # let device = runtime.device(0)?;
    /// # let stream = device.stream()?;
    /// drop((stream, device));
    /// let device = runtime.reset_device(0)?;
    /// assert_eq!(device.buffer_from(&[7u8])?.to_vec()?, [7]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "aclrtResetDevice")]
    #[doc(alias = "cudaDeviceReset")]
    pub fn reset_device(&self, index: usize) -> Result<Device> {
        // SAFETY: this is our reference, and none of our objects on the device is left.
        self.recover(index, || unsafe { call!(self.library(), aclrtResetDevice(index as i32)) })
    }

    /// Like [`reset_device`](Self::reset_device), but also if other code has the device open.
    ///
    /// **This destroys the streams, events and memory that every other ACL user in the process has
    /// on the device**, such as torch_npu, and takes away their references. They are not told.
    ///
    /// # Safety
    ///
    /// No other code in the process may be using the device during the call, nor use or free
    /// afterwards anything that it made there before. That includes a `Runtime` that is not a clone
    /// of this one, and another version of this crate.
    #[doc(alias = "aclrtResetDeviceForce")]
    pub unsafe fn force_reset_device(&self, index: usize) -> Result<Device> {
        let library = self.library();
        // SAFETY: none of our objects on the device is left, and the caller vouches for other code.
        let reset = || unsafe { call!(library, aclrtResetDeviceForce(index as i32)) };
        match library.api().aclrtResetDeviceForce {
            Some(_) => self.recover(index, reset),
            None => Err(Error::missing("aclrtResetDeviceForce")),
        }
    }

    fn recover(&self, index: usize, reset: impl FnOnce() -> Result<()>) -> Result<Device> {
        require_callable()?;
        self.shared.ledger.waiting(|| {
            drop(self.device(index)?);
            note_lost_work(index, self.release_callbacks(Some(index)));
            let _quiet = Quiet::new();
            let device = self.replace(self.withdraw(index)?, reset)?;
            let (stream, byte) = (device.stream()?, device.buffer::<u8>(1)?);
            stream.fill(&byte, 0)?;
            stream.synchronize()?;
            Ok(device)
        })
    }

    /// Takes the device's last handle, and keeps other threads from getting a new one.
    fn withdraw(&self, index: usize) -> Result<Device> {
        let mut references = self.references.lock();
        if self.stopping.load(Acquire) {
            return Err(Error::invalid("a shutdown is under way: let it finish"));
        }
        let device = self.open(&mut references, index)?;
        // The other one is in `references`.
        if device.other_handles() > 1 {
            return Err(Error::HandlesLeft { device: index });
        }
        references.devices.remove(&index);
        references.resetting.insert(index);
        Ok(device)
    }

    /// Resets a device that was withdrawn, and opens it again. The waits hold no lock.
    fn replace(&self, device: Device, reset: impl FnOnce() -> Result<()>) -> Result<Device> {
        let (index, device) = (device.index(), device.renew());
        let outcome = match self.empty(&device) {
            Ok(()) => {
                self.shared.ledger.close_device(index);
                drop(device);
                let outcome = reset();
                for other in self.references.lock().devices.values() {
                    other.peers().lock().remove(&index);
                }
                outcome
            }
            Err(error) => {
                self.references.lock().devices.insert(index, device);
                Err(error)
            }
        };
        let mut references = self.references.lock();
        references.resetting.remove(&index);
        outcome.and_then(|()| self.open(&mut references, index))
    }

    /// Frees or leaks every object of the device. After the reset, freeing one might hit a new
    /// object with the same address.
    fn empty(&self, device: &Device) -> Result<()> {
        let (ledger, index) = (&self.shared.ledger, device.index());
        note_lost_work(index, ledger.drain_retired(Some(index)));
        ledger.abandon_device(index);
        let start = Instant::now();
        while Arc::strong_count(&device.context().users) > 1 {
            if start.elapsed() > PATIENCE {
                return Err(Error::invalid(format!(
                    "work on another device still uses memory or events of device {index}: \
                     synchronize or abort that stream, and reset again"
                )));
            }
            thread::sleep(Duration::from_millis(1));
            ledger.collect_all();
        }
        Ok(())
    }
}

fn note_lost_work(index: usize, outcome: Result<()>) {
    if let Err(error) = outcome {
        log!(Warn, "work of device {index} had failed before its reset: {error}");
    }
}
