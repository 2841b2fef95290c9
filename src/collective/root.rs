//! How ranks find each other.

use std::fmt;

use super::library::{Hccl, hccl};
use super::order::DeviceTurn;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::sys;

/// The address at which the ranks of one new communicator meet.
///
/// One rank makes it and sends its bytes to the others by any means. It serves for one group of
/// ranks, and the process that made it must stay alive until they have all joined.
///
/// ```
/// use aclrt::collective::RootInfo;
///
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// # if device.product() == aclrt::Product::Atlas200I500A2 { return Ok(()) }
/// let root = RootInfo::new(&device)?;
/// let message: Vec<u8> = root.as_bytes().to_vec();
/// assert_eq!(RootInfo::from_bytes(&message)?, root);
/// # Ok::<(), aclrt::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
#[doc(alias = "HcclRootInfo")]
pub struct RootInfo(Box<[u8; RootInfo::LEN]>);

impl RootInfo {
    /// The length of [`as_bytes`](Self::as_bytes).
    pub const LEN: usize = size_of::<sys::HcclRootInfo>();

    /// Makes this process the meeting point. `device` is the one that its rank will use.
    #[doc(alias = "HcclGetRootInfo")]
    pub fn new(device: &Device) -> Result<Self> {
        let (library, turn) = (Hccl::of(device)?, DeviceTurn::of(device));
        let mut root = Self(Box::new([0; Self::LEN]));
        let out = root.0.as_mut_ptr().cast();
        let _turn = turn.take()?;
        // SAFETY: the C type is an array of this many bytes, and `root` outlives the call.
        unsafe { hccl!(library, device.context(), HcclGetRootInfo(out)) }?;
        Ok(root)
    }

    /// Takes what [`as_bytes`](Self::as_bytes) gave on another rank.
    ///
    /// Only the length can be checked. HCCL trusts the contents, and the ranks that they lead to.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let whole = bytes.try_into().map_err(|_| {
            let (expected, given) = (Self::LEN, bytes.len());
            Error::invalid(format!("root info has {expected} bytes, got {given}"))
        })?;
        Ok(Self(Box::new(whole)))
    }

    /// The bytes to send to the other ranks.
    pub fn as_bytes(&self) -> &[u8] {
        &*self.0
    }
}

impl fmt::Debug for RootInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RootInfo").finish_non_exhaustive()
    }
}
