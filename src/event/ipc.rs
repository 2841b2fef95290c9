//! Events that several processes share.

use std::ffi::c_char;

use super::common::{Core, Family};
use super::{Event, EventFlags};
use crate::call::call;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::product::Feature;
use crate::sys;

/// Names an [`Event`] with [`EventFlags::IPC`] to other processes on this host.
///
/// The exporter must keep its event until they have opened it. A wait sees only a record that has
/// been queued already, so the processes must tell each other when they have recorded.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// # if !device.supports(aclrt::Feature::IpcEvents) { return Ok(()) }
/// use aclrt::{EventFlags, IpcEventHandle};
///
/// let event = device.event(EventFlags::IPC)?;
/// let bytes = event.export()?.as_bytes().to_vec();
///
/// // In the other process:
/// # #[cfg(any())] {
/// // SAFETY: the bytes came from `as_bytes`, and the exporter keeps its event.
/// let shared = device.open_event(&unsafe { IpcEventHandle::from_bytes(&bytes) }?)?;
/// device.stream()?.wait(&shared)?;
/// # }
/// # // SAFETY: as above.
/// # assert_eq!(unsafe { IpcEventHandle::from_bytes(&bytes) }?, event.export()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "aclrtIpcEventHandle")]
pub struct IpcEventHandle([u8; Self::LEN]);

impl IpcEventHandle {
    /// The size of a handle in bytes.
    pub const LEN: usize = size_of::<sys::aclrtIpcEventHandle>();

    /// The bytes to send.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// A handle from the bytes that another process sent.
    ///
    /// # Safety
    ///
    /// `bytes` must come from [`as_bytes`](Self::as_bytes) or `aclrtIpcGetEventHandle`, in a process
    /// that you trust: the runtime maps the memory that they name, and takes indices from it
    /// unchecked.
    pub unsafe fn from_bytes(bytes: &[u8]) -> Result<Self> {
        bytes.try_into().map(Self).map_err(|_| {
            let (expected, given) = (Self::LEN, bytes.len());
            Error::invalid(format!("an event's handle has {expected} bytes, got {given}"))
        })
    }
}

impl Event {
    /// A handle with which other processes can open this event. Needs [`EventFlags::IPC`].
    #[doc(alias = "aclrtIpcGetEventHandle")]
    pub fn export(&self) -> Result<IpcEventHandle> {
        self.core().require(EventFlags::IPC, "exporting")?;
        let mut handle = sys::aclrtIpcEventHandle { reserved: [0; IpcEventHandle::LEN] };
        // SAFETY: the event is live, and `handle` outlives the call.
        unsafe { call!(self.device(), aclrtIpcGetEventHandle(self.as_raw(), &mut handle)) }?;
        Ok(IpcEventHandle(bytemuck::cast(handle.reserved)))
    }
}

impl Device {
    /// Opens an event that another process exported, for this device's streams to record and wait
    /// for. Needs [`Feature::IpcEvents`].
    #[doc(alias = "aclrtIpcOpenEventHandle")]
    pub fn open_event(&self, handle: &IpcEventHandle) -> Result<Event> {
        self.require(Feature::IpcEvents)?;
        let reserved: [c_char; IpcEventHandle::LEN] = bytemuck::cast(handle.0);
        // SAFETY: the handle came from an export, and `create` passes a pointer that outlives the call.
        let core = Core::create(self, EventFlags::IPC, |out| unsafe {
            call!(self, aclrtIpcOpenEventHandle(sys::aclrtIpcEventHandle { reserved }, out))
        })?;
        Ok(Event::new(core, false))
    }
}
