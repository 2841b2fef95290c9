//! Limits on the cores of a device or a stream. The runtime only keeps them, for operators to read.

use aclrt::sys::*;

use super::Call;
use super::args::Ptr;
use super::entry::entry_points;
use crate::code::{self, Outcome, ensure};

/// The limits that have been set, on cube cores and on vector cores.
pub(crate) type CoreLimits = [Option<u32>; 2];

#[derive(Clone, Copy)]
enum Scope {
    Device(i32),
    Stream(usize),
}

fn index(kind: aclrtDevResLimitType) -> Outcome<usize> {
    ensure!(kind <= ACL_RT_DEV_RES_VECTOR_CORE, code::PARAM_INVALID, "there is no resource {kind}");
    Ok(kind as usize)
}

impl Call<'_> {
    fn cores(&self, kind: usize) -> u32 {
        let chip = self.settings.product.chip();
        [chip.cube_cores, chip.vector_cores][kind] as u32
    }

    /// The scope's device, and its own limits.
    fn limits(&mut self, scope: Scope) -> Outcome<(usize, &mut CoreLimits)> {
        match scope {
            Scope::Device(id) => {
                let device = self.device_index(id)?;
                let is_open = self.devices[device].contexts > 0;
                ensure!(is_open, ACL_ERROR_RT_DEV_SETUP_ERROR, "device {id} is not open");
                Ok((device, &mut self.devices[device].core_limits))
            }
            Scope::Stream(handle) => {
                let stream = self.stream_or_default(handle)?;
                let device = self.contexts[self.streams[stream].context].device;
                Ok((device, &mut self.streams[stream].core_limits))
            }
        }
    }

    fn limit(&mut self, scope: Scope, kind: aclrtDevResLimitType, out: Ptr<u32>) -> Outcome {
        let kind = index(kind)?;
        let (device, &mut own) = self.limits(scope)?;
        out.set(own[kind].or(self.devices[device].core_limits[kind]).unwrap_or(self.cores(kind)))
    }

    fn set_limit(&mut self, scope: Scope, kind: aclrtDevResLimitType, limit: u32) -> Outcome {
        let kind = index(kind)?;
        let cores = self.cores(kind);
        let (_, limits) = self.limits(scope)?;
        ensure!(limit <= cores, code::PARAM_INVALID, "the limit is {limit}, of {cores} cores");
        limits[kind] = Some(limit);
        Ok(())
    }

    fn reset_limits(&mut self, scope: Scope) -> Outcome {
        *self.limits(scope)?.1 = CoreLimits::default();
        Ok(())
    }

    fn use_limits(&mut self, handle: usize, used: bool) -> Outcome {
        let stream = self.stream_or_default(handle)?;
        let limiting = &mut self.thread().limiting_stream;
        *limiting = if used { Some(stream) } else { limiting.filter(|&other| other != stream) };
        Ok(())
    }

    fn thread_limit(&mut self, kind: aclrtDevResLimitType, out: Ptr<u32>) -> Outcome {
        let (index, limiting) = (index(kind)?, self.thread().limiting_stream);
        let stream = limiting.and_then(|stream| self.streams.get(stream));
        if let Some(limit) = stream.and_then(|stream| stream.core_limits[index]) {
            return out.set(limit);
        }
        let device = self.device()?;
        self.limit(Scope::Device(device as i32), kind, out)
    }
}

entry_points! {
    aclrtGetDeviceResLimit(id: i32, kind: aclrtDevResLimitType, out: *mut u32) => limit(Scope::Device(id), kind, out);
    aclrtSetDeviceResLimit(id: i32, kind: aclrtDevResLimitType, limit: u32) => set_limit(Scope::Device(id), kind, limit);
    aclrtResetDeviceResLimit(id: i32) => reset_limits(Scope::Device(id));
    aclrtGetStreamResLimit(stream: aclrtStream, kind: aclrtDevResLimitType, out: *mut u32)
        => limit(Scope::Stream(stream), kind, out);
    aclrtSetStreamResLimit(stream: aclrtStream, kind: aclrtDevResLimitType, limit: u32)
        => set_limit(Scope::Stream(stream), kind, limit);
    aclrtResetStreamResLimit(stream: aclrtStream) => reset_limits(Scope::Stream(stream));
    aclrtUseStreamResInCurrentThread(stream: aclrtStream) => use_limits(stream, true);
    aclrtUnuseStreamResInCurrentThread(stream: aclrtStream) => use_limits(stream, false);
    aclrtGetResInCurrentThread(kind: aclrtDevResLimitType, out: *mut u32) => thread_limit(kind, out);
}
