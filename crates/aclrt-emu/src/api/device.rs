//! What a device says about itself, and peer access.

use std::ffi::c_char;
use std::ptr;

use aclrt::sys::*;

use crate::Product;
use crate::api::args::Ptr;
use crate::api::entry::entry_points;
use crate::api::{Call, State};
use crate::code::{self, Outcome, ensure, refuse};

impl State {
    /// Refuses a feature that only Atlas A2 and later have.
    pub fn require_recent(&self, feature: &str) -> Outcome {
        self.require(self.settings.product.is_recent(), feature)
    }

    pub fn require(&self, present: bool, feature: &str) -> Outcome {
        ensure!(
            present,
            code::NOT_SUPPORTED,
            "{:?} does not support {feature}",
            self.settings.product.chip().soc
        );
        Ok(())
    }

    fn physical_id(&self, id: impl Into<i64>) -> Outcome<u32> {
        let index = self.device_index(id)?;
        Ok(self.settings.physical_ids.get(index).copied().unwrap_or(index as u32))
    }

    /// The bytes of memory that each device has.
    pub fn capacity(&self) -> usize {
        self.settings.device_memory.unwrap_or(self.settings.product.chip().memory_gib << 30)
    }
}

impl Call<'_> {
    fn device_count(&mut self, out: Ptr<u32>) -> Outcome {
        out.set(self.devices.len() as u32)
    }

    fn soc_name(&mut self) -> Outcome<*const c_char> {
        let name = self.settings.product.chip().soc;
        Ok(if self.devices.is_empty() { ptr::null() } else { name.as_ptr() })
    }

    /// Both C functions take the user's index, whatever their names say.
    fn give_physical_id(&mut self, id: i32, out: Ptr<i32>) -> Outcome {
        ensure!(id >= 0, code::PARAM_INVALID, "the device id {id} is negative");
        out.set(self.physical_id(id)?.cast_signed())
    }

    /// The emulator's name, and the physical id in the last byte.
    fn uuid(&mut self, id: i32, out: Ptr<aclrtUuid>) -> Outcome {
        let mut bytes = *b"aclrt-emu\0\0\0\0\0\0\0";
        bytes[15] = self.physical_id(id)? as u8;
        self.require_recent("device UUIDs")?;
        out.set(aclrtUuid { bytes: bytes.map(|byte| byte as c_char) })
    }

    fn run_mode(&mut self, out: Ptr<aclrtRunMode>) -> Outcome {
        out.set(if self.settings.product == Product::Atlas200I500A2 {
            ACL_DEVICE
        } else {
            ACL_HOST
        })
    }

    fn device_info(&mut self, id: u32, attribute: aclrtDevAttr, out: Ptr<i64>) -> Outcome {
        self.device_index(id)?;
        let chip = self.settings.product.chip();
        out.set(match attribute {
            ACL_DEV_ATTR_AICORE_CORE_NUM | ACL_DEV_ATTR_CUBE_CORE_NUM => chip.cube_cores,
            ACL_DEV_ATTR_VECTOR_CORE_NUM => chip.vector_cores,
            ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE => chip.local_buffer_kib << 10,
            ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE => self.capacity() as i64,
            ACL_DEV_ATTR_L2_CACHE_SIZE => chip.l2_mib << 20,
            ACL_DEV_ATTR_PHY_CHIP_ID => self.physical_id(id)?.into(),
            ACL_DEV_ATTR_IS_VIRTUAL => 0,
            ACL_DEV_ATTR_NPU_ARCH if self.settings.release >= crate::Release::V9_1 => chip.arch,
            ACL_DEV_ATTR_AICPU_CORE_NUM | 202..=212 | 401..=409 => {
                refuse!(code::NOT_SUPPORTED, "the emulator has no figure for attribute {attribute}")
            }
            _ => refuse!(code::PARAM_INVALID, "there is no device attribute {attribute}"),
        })
    }

    fn memory_info(
        &mut self,
        attribute: aclrtMemAttr,
        free: Ptr<usize>,
        total: Ptr<usize>,
    ) -> Outcome {
        let device = self.device()?;
        ensure!(
            attribute <= ACL_MEM_P2P_HUGE1G,
            code::PARAM_INVALID,
            "there is no memory attribute {attribute}"
        );
        free.set(self.capacity() - self.memory.used[device])?;
        total.set(self.capacity())
    }

    fn can_access_peer(&mut self, out: Ptr<i32>, id: i32, peer: i32) -> Outcome {
        ensure!(id != peer, code::INVALID_PARAM, "device {id} is not its own peer");
        self.device_index(id)?;
        self.device_index(peer)?;
        out.set((self.settings.product != Product::Atlas200I500A2).into())
    }

    fn set_peer_access(&mut self, peer: i32, flags: u32, enabled: bool) -> Outcome {
        ensure!(flags == 0, code::INVALID_PARAM, "the flags are reserved and must be 0");
        let (device, peer) = (self.device()?, self.device_index(peer)?);
        ensure!(device != peer, code::INVALID_PARAM, "device {device} is not its own peer");
        self.require(self.settings.product != Product::Atlas200I500A2, "peer access")?;
        let peers = &mut self.peers[device];
        _ = if enabled { peers.insert(peer) } else { peers.remove(&peer) };
        Ok(())
    }
}

entry_points! {
    aclrtGetDeviceCount(out: *mut u32) => device_count(out);
    aclrtGetSocName() -> *const c_char => soc_name();
    aclrtGetPhyDevIdByUserDevId(id: i32, out: *mut i32) => give_physical_id(id, out);
    aclrtGetPhyDevIdByLogicDevId(id: i32, out: *mut i32) => give_physical_id(id, out);
    aclrtDeviceGetUuid(id: i32, out: *mut aclrtUuid) => uuid(id, out);
    aclrtGetRunMode(out: *mut aclrtRunMode) => run_mode(out);
    aclrtGetDeviceInfo(id: u32, attribute: aclrtDevAttr, out: *mut i64) => device_info(id, attribute, out);
    aclrtGetMemInfo(attribute: aclrtMemAttr, free: *mut usize, total: *mut usize) => memory_info(attribute, free, total);
    aclrtDeviceCanAccessPeer(out: *mut i32, id: i32, peer: i32) => can_access_peer(out, id, peer);
    aclrtDeviceEnablePeerAccess(peer: i32, flags: u32) => set_peer_access(peer, flags, true);
    aclrtDeviceDisablePeerAccess(peer: i32) => set_peer_access(peer, 0, false);
}
