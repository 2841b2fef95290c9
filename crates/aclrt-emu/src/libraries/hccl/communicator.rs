//! Making and destroying communicators.

use std::ffi::c_char;

use aclrt::sys::*;

use super::{AGAIN, CONNECT, Communicator, Group, PARAMETER, TIMEOUT, UNSUPPORTED};
use crate::api::args::{HandleOut, Ptr, as_pointer};
use crate::api::call::{PATIENCE, this_thread};
use crate::api::entry::entry_points;
use crate::api::{Call, Limit};
use crate::code::{Failure, Outcome, ensure, refuse};
use crate::engine::shadow::Mode;
use crate::{FindingKind, Product};

impl Group {
    fn join(&mut self, size: u32, rank: u32, device: usize) -> Result<(), String> {
        if self.size != 0 && self.size != size {
            let others = self.size;
            return Err(format!("rank {rank} expects {size} ranks, and another expects {others}"));
        }
        if self.devices.contains_key(&rank) {
            return Err(format!("two communicators claim rank {rank}"));
        }
        if self.devices.values().any(|&taken| taken == device) {
            return Err(format!("two ranks are on device {device}"));
        }
        self.size = size;
        self.devices.insert(rank, device);
        Ok(())
    }

    fn is_complete(&self) -> bool {
        self.size != 0 && self.devices.len() == self.size as usize
    }
}

impl Call<'_> {
    /// Checks that this call may start on `device`.
    pub(super) fn enter_hccl(&mut self, device: usize) -> Outcome {
        ensure!(
            self.settings.product != Product::Atlas200I500A2,
            UNSUPPORTED,
            "this product has no collectives"
        );
        if self.libraries.hccl().connecting.contains(&device) {
            let message = format!(
                "{} is called while another thread is in an HCCL call on device {device}",
                self.function
            );
            self.report(FindingKind::Misuse, message);
        }
        Ok(())
    }

    /// The device that the library takes this thread to serve, which is `device` if it has none yet.
    pub(super) fn serve(&mut self, device: usize) -> usize {
        *self.libraries.hccl().served.entry(this_thread()).or_insert(device)
    }

    /// Blocks until `connected` holds for a group, unless `obstacle` says why it never will.
    pub(super) fn connect(
        &mut self,
        device: usize,
        group: usize,
        connected: impl Fn(&Group) -> bool,
        obstacle: impl Fn(&Group) -> Option<String>,
    ) -> Outcome {
        let verdict = |group: Option<&Group>| match group {
            Some(group) if connected(group) => Some(Ok(())),
            Some(group) => obstacle(group).map(Err),
            None => Some(Err("every rank has destroyed its communicator".to_owned())),
        };
        self.hosts_stale = true;
        self.libraries.hccl().connecting.insert(device);
        let mut patience = self.settings.stall_timeout;
        if self.pauses > 0 {
            // Another rank may be waiting for a stream that the test holds.
            patience = patience.max(PATIENCE);
        }
        // The verdict below also covers a wait that ran out.
        _ = self.wait_until(Limit::Quiet(patience, TIMEOUT), |state| {
            verdict(state.libraries.hccl().groups.get(group)).is_some()
        });
        self.libraries.hccl().connecting.remove(&device);
        if let Some(verdict) = verdict(self.libraries.hccl().groups.get(group)) {
            return verdict.map_err(|reason| Failure::new(CONNECT, reason));
        }
        let reason = format!(
            "not every rank called {} within {patience:?}; each needs a thread of its own",
            self.function
        );
        self.break_group(group, &reason);
        Err(Failure::new(TIMEOUT, reason))
    }

    fn root_info(&mut self, out: Ptr<HcclRootInfo>) -> Outcome {
        let device = self.device()?;
        self.enter_hccl(device)?;
        let group = self.libraries.hccl().groups.add(Group::default()).to_ne_bytes();
        let mut internal = [0; HCCL_ROOT_INFO_BYTES as usize];
        internal[..group.len()].copy_from_slice(bytemuck::cast_slice(&group));
        out.set(HcclRootInfo { internal })
    }

    fn add_communicator(&mut self, group: usize, rank: u32, device: usize) -> usize {
        self.libraries.hccl().communicators.add(Communicator {
            group,
            rank,
            device,
            context: None,
            captured: Default::default(),
            history: Default::default(),
        })
    }

    fn join_group(
        &mut self,
        size: u32,
        root: Ptr<HcclRootInfo>,
        rank: u32,
        out: HandleOut,
    ) -> Outcome {
        ensure!(rank < size, PARAMETER, "there is no rank {rank} of {size}");
        let device = self.device()?;
        self.enter_hccl(device)?;
        self.serve(device);
        let root = root.get().internal;
        let handle: usize =
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(&root[..size_of::<usize>()]));
        let group = self.libraries.hccl().groups.get_mut(handle);
        let Some(group) = group.filter(|group| !group.is_complete()) else {
            refuse!(
                CONNECT,
                "the root info has been used, or is not from this emulator, whose ranks are threads"
            )
        };
        if let Some(reason) = &group.broken {
            refuse!(CONNECT, "{reason}");
        }
        if let Err(reason) = group.join(size, rank, device) {
            self.break_group(handle, &reason);
            refuse!(PARAMETER, "{reason}");
        }
        self.connect(device, handle, Group::is_complete, |group| group.broken.clone())?;
        out.set_handle(self.add_communicator(handle, rank, device))
    }

    fn create_all(&mut self, size: u32, ids: Ptr<i32>, out: HandleOut) -> Outcome {
        ensure!(size > 0, PARAMETER, "there are no devices");
        // SAFETY: the function takes an array of `size` devices.
        let ids = unsafe { ids.slice(size as usize) };
        let mut group = Group::default();
        for (rank, &id) in (0..).zip(ids) {
            let device = self.device_index(id)?;
            self.enter_hccl(device)?;
            let joined = group.join(size, rank, device);
            joined.map_err(|reason| Failure::new(PARAMETER, reason))?;
        }
        let devices = group.devices.clone();
        let group = self.libraries.hccl().groups.add(group);
        let handles: Vec<_> = devices
            .into_iter()
            .map(|(rank, device)| as_pointer(self.add_communicator(group, rank, device)))
            .collect();
        // SAFETY: the function takes room for `size` communicators.
        unsafe { out.set_all(&handles) }
    }

    pub(super) fn communicator(&mut self, handle: usize) -> Outcome<(&Communicator, &Group)> {
        let hccl = self.libraries.hccl();
        let communicator = hccl.communicators.find(handle, "communicator")?;
        Ok((communicator, &hccl.groups[communicator.group]))
    }

    fn destroy_communicator(&mut self, handle: usize) -> Outcome {
        let (host, is_running) =
            (self.host.clone().into(), self.libraries.hccl().is_running(handle));
        let (communicator, _) = self.communicator(handle)?;
        let (group, rank) = (communicator.group, communicator.rank);
        ensure!(!is_running, AGAIN, "the communicator is running an operation");
        if let Some((last, _)) = communicator.history.conflict(Mode::Write, &host) {
            let message = format!("HcclCommDestroy destroys rank {rank} with no wait for {last}");
            self.report(FindingKind::UseAfterFree, message);
        }
        self.libraries.hccl().communicators.remove(handle);
        let Group { departed, size, .. } = &mut self.libraries.hccl().groups[group];
        departed.insert(rank);
        if departed.len() == *size as usize {
            self.libraries.hccl().groups.remove(group);
        }
        self.wake_ranks();
        Ok(())
    }

    fn rank(&mut self, handle: usize, out: Ptr<u32>) -> Outcome {
        out.set(self.communicator(handle)?.0.rank)
    }

    fn rank_count(&mut self, handle: usize, out: Ptr<u32>) -> Outcome {
        out.set(self.communicator(handle)?.1.size)
    }

    /// The vendor's call sees only network errors. The nearest thing here is a rank that is gone.
    fn network_error(&mut self, handle: usize, out: Ptr<HcclResult>) -> Outcome {
        let is_whole = self.communicator(handle)?.1.departed.is_empty();
        ensure!(
            self.settings.product != Product::Atlas350,
            UNSUPPORTED,
            "this product does not report network errors"
        );
        out.set(if is_whole { HCCL_SUCCESS } else { HCCL_E_REMOTE })
    }

    fn group_name(&mut self, handle: usize, out: Ptr<c_char>) -> Outcome {
        let name = format!("group_{:x}", self.communicator(handle)?.0.group);
        // SAFETY: the caller provides 128 bytes, as HCCL requires.
        unsafe { out.set_text(name.as_bytes(), 128) }
    }

    fn describe_result(&mut self, result: HcclResult) -> Outcome<*const c_char> {
        let text = match result {
            HCCL_SUCCESS => c"success",
            HCCL_E_PARA => c"bad parameter",
            HCCL_E_PTR => c"null pointer",
            HCCL_E_NOT_SUPPORT => c"not supported",
            HCCL_E_TIMEOUT => c"timed out",
            HCCL_E_TCP_CONNECT => c"could not connect",
            HCCL_E_RUNTIME => c"a runtime call failed",
            HCCL_E_AGAIN => c"busy",
            HCCL_E_REMOTE => c"a remote rank failed",
            _ => c"unknown error",
        };
        Ok(text.as_ptr())
    }
}

entry_points! {
    HcclGetRootInfo(out: *mut HcclRootInfo) -> HcclResult => root_info(out);
    HcclCommInitRootInfo(size: u32, root: *const HcclRootInfo, rank: u32, out: *mut HcclComm) -> HcclResult
        => join_group(size, root, rank, out);
    HcclCommInitAll(size: u32, devices: *mut i32, out: *mut HcclComm) -> HcclResult => create_all(size, devices, out);
    HcclCommDestroy(communicator: HcclComm) -> HcclResult => destroy_communicator(communicator);
    HcclGetRankId(communicator: HcclComm, out: *mut u32) -> HcclResult => rank(communicator, out);
    HcclGetRankSize(communicator: HcclComm, out: *mut u32) -> HcclResult => rank_count(communicator, out);
    HcclGetCommAsyncError(communicator: HcclComm, out: *mut HcclResult) -> HcclResult
        => network_error(communicator, out);
    HcclGetCommName(communicator: HcclComm, out: *mut c_char) -> HcclResult => group_name(communicator, out);
    HcclGetErrorString(result: HcclResult) -> *const c_char => describe_result(result);
}
