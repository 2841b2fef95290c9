//! What a launch's configuration becomes.

use std::time::Duration;

use aclrt::sys::*;
use aclrt::{EngineType, LaunchConfig};
use aclrt_emu::{Emulator, Kernel as StandIn, Release};

use super::{load, spy};
use crate::common::{assert_refused, emulate};

/// Asserts that each configuration reaches the kernel as these ids and values, on both paths.
fn assert_attributes(name: &str, cases: &[(LaunchConfig, &[(aclrtLaunchKernelAttrId, u64)])]) {
    for stand_in in [StandIn::new(name, &[]), StandIn::new(name, &[]).without_metadata()] {
        let seen = spy(stand_in, |call| {
            let set = (1..=9).filter_map(|id| Some((id, call.attribute(id)?)));
            Ok((call.blocks(), set.collect::<Vec<_>>()))
        });
        emulate(Emulator::builder(), |rig| {
            let (kernel, stream) = (load(&rig.device, name)?, rig.device.stream()?);
            for &(config, expected) in cases {
                // SAFETY: the stand-in takes nothing.
                unsafe { stream.launch(&kernel, config, ()) }?;
                stream.synchronize()?;
                assert_eq!(seen.try_recv()?, (config.blocks(), expected.to_vec()));
            }
            Ok(())
        });
    }
}

#[test]
fn each_setting_becomes_its_attribute() {
    let plain = LaunchConfig::new(65_535);
    let all = (plain.start_together(false).dynamic_local_memory(1 << 17))
        .engine(EngineType::AiCore)
        .block_offset(8)
        .prevent_prefetch(false)
        .dump(false)
        .no_timeout()
        .profiling(false);
    #[rustfmt::skip]
    assert_attributes("configured", &[
        (plain, &[]),
        (plain.start_together(true), &[(ACL_RT_LAUNCH_KERNEL_ATTR_SCHEM_MODE, 1)]),
        (plain.engine(EngineType::Vector), &[(ACL_RT_LAUNCH_KERNEL_ATTR_ENGINE_TYPE, 1)]),
        (plain.prevent_prefetch(true), &[(ACL_RT_LAUNCH_KERNEL_ATTR_BLOCK_TASK_PREFETCH, 1)]),
        (plain.dump(true), &[(ACL_RT_LAUNCH_KERNEL_ATTR_DATA_DUMP, 1)]),
        (plain.profiling(true), &[(ACL_RT_LAUNCH_KERNEL_ATTR_ENABLE_PROFILING, 1)]),
        (all, &[(1, 0), (2, 1 << 17), (3, 0), (4, 8), (5, 0), (6, 0), (7, 0), (9, 0)]),
    ]);
}

#[test]
fn timeout_takes_one_attribute_and_never_rounds_to_none() {
    const SECONDS: aclrtLaunchKernelAttrId = ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT;
    const MICROS: aclrtLaunchKernelAttrId = ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT_US;
    let after = |timeout| LaunchConfig::new(1).no_timeout().timeout(timeout);
    #[rustfmt::skip]
    assert_attributes("timed", &[
        (after(Duration::ZERO), &[(MICROS, 1)]),
        (after(Duration::from_nanos(1001)), &[(MICROS, 2)]),
        (after(Duration::from_secs(65_535)), &[(SECONDS, 65_535)]),
        (after(Duration::from_secs(65_536)), &[(MICROS, 65_536_000_000)]),
        (after(Duration::from_millis(5)).no_timeout(), &[(SECONDS, 0)]),
    ]);
}

#[test]
fn timeout_past_the_limit_is_refused_before_any_call() {
    aclrt_emu::register_kernel("overdue", &[], |_| Ok(()));
    emulate(Emulator::builder().release(Release::V8_5), |rig| {
        let (kernel, stream) = (load(&rig.device, "overdue")?, rig.device.stream()?);
        let (config, calls) = (LaunchConfig::new(1), rig.emulator.calls());
        // SAFETY: the stand-in takes nothing.
        let launched = unsafe { stream.launch(&kernel, config.timeout(Duration::MAX), ()) };
        assert_refused(launched, "over the limit");
        assert_eq!(rig.emulator.calls(), calls);
        Ok(())
    });
}
