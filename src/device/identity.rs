//! Which card a device is, and how it is doing.

use std::fmt;

use super::Device;
use crate::call::call;
use crate::error::Result;
use crate::sys;

/// A device's universally unique id. It prints in the usual form with hyphens.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[doc(alias = "aclrtUuid")]
pub struct Uuid([u8; 16]);

impl Uuid {
    /// The bytes, in the driver's order.
    pub fn to_bytes(self) -> [u8; 16] {
        self.0
    }
}

impl fmt::Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, byte)| {
            write!(f, "{}{byte:02x}", if matches!(index, 4 | 6 | 8 | 10) { "-" } else { "" })
        })
    }
}

impl fmt::Debug for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Uuid({self})")
    }
}

/// How busy each kind of core is, in percent. A figure is `None` if the device lacks such cores, or
/// if the driver gives no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Utilization {
    /// Cube (matrix) cores.
    pub cube: Option<u32>,
    /// Vector cores.
    pub vector: Option<u32>,
    /// AI CPUs.
    pub ai_cpu: Option<u32>,
}

impl Device {
    /// The number that the host gives this device, as in `/dev/davinci5`.
    ///
    /// It differs from [`index`](Self::index) under `ASCEND_RT_VISIBLE_DEVICES`, and in a container
    /// that has only some of the host's devices.
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// println!("device {} is /dev/davinci{}", device.index(), device.physical_id()?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("aclrtGetPhyDevIdByLogicDevId", "aclrtGetPhyDevIdByUserDevId"))]
    pub fn physical_id(&self) -> Result<u32> {
        let (index, mut id) = (self.index() as i32, 0);
        // SAFETY: `id` outlives the call.
        unsafe {
            match self.library().api().aclrtGetPhyDevIdByUserDevId {
                Some(_) => call!(self, aclrtGetPhyDevIdByUserDevId(index, &mut id)),
                // Despite its name, this takes the user's index too. A logical id would be mapped twice.
                None => call!(self, aclrtGetPhyDevIdByLogicDevId(index, &mut id)),
            }
        }?;
        Ok(id.cast_unsigned())
    }

    /// The id that tells this device from those of other hosts. Some products and drivers give
    /// [`Error::Unsupported`](crate::Error::Unsupported).
    #[doc(alias = "aclrtDeviceGetUuid")]
    pub fn uuid(&self) -> Result<Uuid> {
        let mut uuid = sys::aclrtUuid::default();
        // SAFETY: `uuid` outlives the call.
        unsafe { call!(self, aclrtDeviceGetUuid(self.index() as i32, &mut uuid)) }?;
        Ok(Uuid(bytemuck::cast(uuid.bytes)))
    }

    /// Whether the runtime has seen no fault on the device: no kernel that faulted or ran too long,
    /// and no lost heartbeat.
    ///
    /// After a fault it is `false` until the device is [reset](crate::Runtime::reset_device), even
    /// though the device may go on running work.
    #[doc(alias = "aclrtQueryDeviceStatus")]
    pub fn is_healthy(&self) -> Result<bool> {
        let mut status = sys::ACL_RT_DEVICE_STATUS_END;
        // SAFETY: `status` outlives the call.
        unsafe { call!(self, aclrtQueryDeviceStatus(self.index() as i32, &mut status)) }?;
        Ok(status == sys::ACL_RT_DEVICE_STATUS_NORMAL)
    }

    /// How busy the device is. The figures mean nothing during profiling, or on a virtual NPU.
    #[doc(alias = "aclrtGetDeviceUtilizationRate")]
    pub fn utilization(&self) -> Result<Utilization> {
        let mut rates = sys::aclrtUtilizationInfo::default();
        // SAFETY: `rates` outlives the call, and its reserved pointer is null.
        unsafe { call!(self, aclrtGetDeviceUtilizationRate(self.index() as i32, &mut rates)) }?;
        let percent = |rate: i32| u32::try_from(rate).ok();
        Ok(Utilization {
            cube: percent(rates.cubeUtilization),
            vector: percent(rates.vectorUtilization),
            ai_cpu: percent(rates.aicpuUtilization),
        })
    }
}
