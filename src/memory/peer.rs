//! Copies between devices.

use bytemuck::Pod;

use super::DeviceBuffer;
use crate::call::call;
use crate::device::{Device, Use};
use crate::error::{Error, Result};
use crate::stream::Stream;
use crate::{fork, sys};

impl Device {
    /// Whether [`enable_peer_access`](Self::enable_peer_access) can work, which depends on the
    /// product and on how the two devices are wired. True of a device and itself.
    #[doc(alias = "aclrtDeviceCanAccessPeer")]
    pub fn can_access_peer(&self, peer: &Device) -> Result<bool> {
        fork::check()?;
        self.require_peer(peer)?;
        Ok(self == peer || (self.reaches(peer)? && peer.reaches(self)?))
    }

    fn reaches(&self, peer: &Device) -> Result<bool> {
        let (ours, theirs, mut answer) = (self.index() as i32, peer.index() as i32, 0);
        // SAFETY: `answer` outlives the call.
        match unsafe { call!(self, aclrtDeviceCanAccessPeer(&mut answer, ours, theirs)) } {
            Err(Error::Unsupported { .. }) => Ok(false),
            outcome => outcome.map(|()| answer != 0),
        }
    }

    /// Lets this device and `peer` reach each other's memory, in both directions, until the runtime
    /// is shut down or either device is reset. Repeating it does nothing.
    #[doc(alias = "aclrtDeviceEnablePeerAccess")]
    #[doc(alias = "cudaDeviceEnablePeerAccess")]
    pub fn enable_peer_access(&self, peer: &Device) -> Result<()> {
        if !self.can_access_peer(peer)? {
            return Err(Error::Unsupported {
                function: "aclrtDeviceEnablePeerAccess",
                code: None,
                reason: format!(
                    "devices {} and {} cannot reach each other's memory; copy through the host",
                    self.index(),
                    peer.index()
                ),
            });
        }
        if self == peer {
            return Ok(());
        }
        for (device, other) in [(self, peer.index()), (peer, self.index())] {
            let mut enabled = device.peers().lock();
            if !enabled.contains(&other) {
                // SAFETY: the call takes only numbers.
                unsafe { call!(device, aclrtDeviceEnablePeerAccess(other as i32, 0)) }?;
                enabled.insert(other);
            }
        }
        Ok(())
    }

    fn has_enabled(&self, peer: &Device) -> bool {
        self.peers().lock().contains(&peer.index())
    }
}

impl Stream {
    /// Like [`copy`](Self::copy), but one side may be on another device, once
    /// [`Device::enable_peer_access`] has joined the two.
    ///
    /// The other device's streams are not ordered with the copy. The vendor allocates such buffers
    /// with a peer [`AllocationPolicy`](super::AllocationPolicy).
    ///
    /// ```
    /// # let runtime = aclrt_emu::runtime()?;
    /// # if runtime.device_count()? < 2 { return Ok(()) }
    /// let (first, second) = (runtime.device(0)?, runtime.device(1)?);
    /// if first.can_access_peer(&second)? {
    ///     first.enable_peer_access(&second)?;
    ///     let (from, to) = (first.buffer_from(&[1u8, 2])?, second.buffer(2)?);
    ///     first.stream()?.copy_peer(&from, &to)?;
    ///     assert_eq!(to.to_vec()?, [1, 2]);
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "aclrtMemcpyAsync")]
    #[doc(alias = "cudaMemcpyPeerAsync")]
    pub fn copy_peer<T: Pod>(&self, from: &DeviceBuffer<T>, to: &DeviceBuffer<T>) -> Result<()> {
        let device = self.device();
        let peer = match (from.device() == device, to.device() == device) {
            (true, false) => to.device(),
            (false, true) => from.device(),
            // An ordinary copy, or the error for one that is all elsewhere.
            _ => return self.copy(from, to),
        };
        fork::check()?;
        device.require_peer(peer)?;
        if !(device.has_enabled(peer) && peer.has_enabled(device)) {
            return Err(Error::invalid(format!(
                "a copy between devices {} and {} needs `Device::enable_peer_access` first",
                device.index(),
                peer.index()
            )));
        }
        let uses = [Use::peer(&from.0.resource), Use::peer(&to.0.resource)];
        self.memcpy(&from.0, &to.0, uses, sys::ACL_MEMCPY_DEVICE_TO_DEVICE)
    }
}
