//! The vendor's rules, which the emulator holds a C program to.

use std::ptr::null_mut;

use aclrt::DeviceBuffer;
use aclrt::sys::{self, Api, aclmdlDataset};
use aclrt_emu::{FindingKind, ModelFile};

use crate::common::{Outcome, Rig};
use crate::incrementing;

macro_rules! c {
    ($api:expr, $function:ident($($argument:expr),*)) => {
        // SAFETY: every pointer is live. The emulator reports the rules that a test breaks.
        unsafe { $api.$function.unwrap()($($argument),*) }
    };
}

fn load(api: &Api, file: ModelFile) -> u32 {
    let (file, mut id) = (file.to_bytes(), 0);
    assert_eq!(c!(api, aclmdlLoadFromMem(file.as_ptr().cast(), file.len(), &mut id)), 0);
    id
}

fn dataset(api: &Api, buffers: &[&DeviceBuffer<f32>]) -> *mut aclmdlDataset {
    let dataset = c!(api, aclmdlCreateDataset());
    for buffer in buffers {
        let buffer = c!(api, aclCreateDataBuffer(buffer.as_raw().cast(), 4 * buffer.len()));
        assert_eq!(c!(api, aclmdlAddDatasetBuffer(dataset, buffer)), 0);
    }
    dataset
}

/// Destroys the datasets with their data buffers.
fn destroy(api: &Api, datasets: &[*mut aclmdlDataset]) {
    for &dataset in datasets {
        for index in 0..c!(api, aclmdlGetDatasetNumBuffers(dataset)) {
            let buffer = c!(api, aclmdlGetDatasetBuffer(dataset, index));
            assert_eq!(c!(api, aclDestroyDataBuffer(buffer)), 0);
        }
        assert_eq!(c!(api, aclmdlDestroyDataset(dataset)), 0);
    }
}

fn kinds(rig: &Rig) -> Vec<FindingKind> {
    rig.emulator.wait_until_idle();
    rig.emulator.findings().iter().map(|finding| finding.kind).collect()
}

#[test]
fn counts_lengths_modes_contexts_and_captures_are_checked() -> Outcome {
    let rig = Rig::new();
    let (api, stream) = (rig.device.library().api(), rig.device.stream()?);
    let (id, x) = (load(api, incrementing(&[64])), rig.device.zeroed(64)?);
    let all = [&[&x][..], &[&x, &x], &[&x.slice(..40)?]].map(|buffers| dataset(api, buffers));
    let [one, two, short] = all;
    assert_eq!(c!(api, aclmdlExecute(id, two, one)), sys::ACL_ERROR_GE_FAILURE);
    assert_eq!(c!(api, aclmdlExecute(id, one, short)), sys::ACL_ERROR_GE_FAILURE);
    assert_eq!(c!(api, aclmdlExecute(id + 1, one, one)), 145_003);
    assert_eq!(c!(api, aclmdlExecute(id, one, one)), 0);
    assert_eq!(x.to_vec()?, [1.0; 64]);
    assert_eq!(
        c!(api, aclmdlExecuteAsync(id, one, one, stream.as_raw())),
        sys::ACL_ERROR_GE_FAILURE
    );
    let elsewhere = rig.runtime.device(1)?.with_context(|| c!(api, aclmdlExecute(id, one, one)))?;
    assert_eq!(elsewhere, 107_004);
    let (queued, mut code) = (load(api, incrementing(&[64])), 0);
    _ = rig.device.capture(|capture| {
        code = c!(api, aclmdlExecuteAsync(queued, one, one, capture.stream().as_raw()));
        Ok(())
    });
    assert_eq!((code, kinds(&rig)), (107_027, vec![]));
    assert_eq!(c!(api, aclmdlLoadFromFile(c"/no/such.om".as_ptr(), &mut 0)), 145_002);
    destroy(api, &all);
    Ok(())
}

#[test]
fn two_streams_at_once_and_an_early_unload_are_findings() -> Outcome {
    let rig = Rig::new();
    let (api, streams) = (rig.device.library().api(), [rig.device.stream()?, rig.device.stream()?]);
    let (id, x) = (load(api, incrementing(&[1])), [rig.device.zeroed(1)?, rig.device.zeroed(1)?]);
    let all = x.each_ref().map(|x| dataset(api, &[x]));
    for (stream, dataset) in streams.iter().zip(all) {
        assert_eq!(c!(api, aclmdlExecuteAsync(id, dataset, dataset, stream.as_raw())), 0);
    }
    assert_eq!(kinds(&rig), [FindingKind::Race]);
    assert_eq!(c!(api, aclmdlUnload(id)), 0);
    assert_eq!(kinds(&rig), [FindingKind::Race, FindingKind::UseAfterFree]);
    destroy(api, &all);
    Ok(())
}

#[test]
fn setting_a_preset_disturbs_a_queued_run() -> Outcome {
    let rig = Rig::new();
    let (api, stream) = (rig.device.library().api(), rig.device.stream()?);
    let (id, mut at) = (load(api, incrementing(&[-1]).batches(&[1, 2])), 0);
    let description = c!(api, aclmdlCreateDesc());
    assert_eq!(c!(api, aclmdlGetDesc(description, id)), 0);
    c!(api, aclmdlGetInputIndexByName(description, c"ascend_mbatch_shape_data".as_ptr(), &mut at));
    let (x, selector) = (rig.device.zeroed(2)?, rig.device.zeroed(1)?);
    let (from, to) = (dataset(api, &[&x, &selector]), dataset(api, &[&x]));
    assert_eq!(c!(api, aclmdlSetDynamicBatchSize(id, from, at, 3)), 145_013);
    assert_eq!(c!(api, aclmdlSetDynamicBatchSize(id, null_mut(), at, 1)), 100_000);
    assert_eq!(c!(api, aclmdlSetDynamicBatchSize(id, from, at, 1)), 0);
    let pause = rig.emulator.pause(stream.as_raw());
    assert_eq!(c!(api, aclmdlExecuteAsync(id, from, to, stream.as_raw())), 0);
    assert_eq!(c!(api, aclmdlSetDynamicBatchSize(id, from, at, 2)), 0);
    destroy(api, &[from, to]);
    drop(pause);
    assert_eq!(kinds(&rig), [FindingKind::Race]);
    Ok(())
}
