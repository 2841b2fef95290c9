//! Two real programs with each of their waits removed in turn, under 100 seeds.

use std::ptr::null_mut;

use aclrt::sys::*;
use aclrt_emu::{Emulator, FindingKind};

use crate::acl::{Acl, Handle, code, make, ok};

const LEN: usize = 64;

fn seeded() -> impl Iterator<Item = Acl> {
    (0..100).map(|seed| Acl::with(Emulator::builder().seed(seed)))
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum PipelineWait {
    HostForUpload,
    UploadForCompute,
    ComputeForDownload,
    ComputeForUpload,
    HostForDownload,
    DownloadForCompute,
}

/// Double-buffered upload, compute and download. Gives each chunk's first byte as the host read it.
fn pipeline(acl: &Acl, removed: Option<PipelineWait>) -> Vec<u8> {
    use PipelineWait::*;
    const CHUNKS: usize = 6;
    let [up, run, down] = [(); 3].map(|()| acl.stream());
    let pinned = || make!(acl, aclrtMallocHost(LEN));
    let slots = [(); 2].map(|()| {
        ([pinned(), pinned(), acl.buffer(LEN), acl.buffer(LEN)], [(); 3].map(|()| acl.event()))
    });
    // A finding fails these, and the program goes on.
    let host_wait =
        |wait, event| _ = removed != Some(wait) && code!(acl, aclrtSynchronizeEvent(event)) == 0;
    let stream_wait = |wait, stream, event| {
        if removed != Some(wait) {
            ok!(acl, aclrtStreamWaitEvent(stream, event));
        }
    };

    let mut results = Vec::new();
    for chunk in 0..CHUNKS + 2 {
        let ([host_in, host_out, device_in, device_out], [uploaded, computed, downloaded]) =
            slots[chunk % 2];
        if chunk < CHUNKS {
            host_wait(HostForUpload, uploaded);
            ok!(acl, aclrtMemset(host_in, LEN, chunk as i32, LEN));
            stream_wait(UploadForCompute, up, computed);
            acl.copy(up, device_in, host_in, LEN);
            ok!(acl, aclrtRecordEvent(uploaded, up));
            stream_wait(ComputeForDownload, run, downloaded);
            stream_wait(ComputeForUpload, run, uploaded);
            acl.copy(run, device_out, device_in, LEN);
            ok!(acl, aclrtRecordEvent(computed, run));
        }
        if chunk >= 2 {
            host_wait(HostForDownload, downloaded);
            results.push(acl.fetch(host_out, LEN)[0]);
        }
        if chunk < CHUNKS {
            stream_wait(DownloadForCompute, down, computed);
            acl.copy(down, host_out, device_out, LEN);
            ok!(acl, aclrtRecordEvent(downloaded, down));
        }
    }
    results
}

#[test]
fn intact_pipeline_is_never_reported() {
    for acl in seeded() {
        assert_eq!(pipeline(&acl, None), [0, 1, 2, 3, 4, 5]);
        assert_eq!(acl.found(), []);
    }
}

#[test]
fn pipeline_without_any_one_wait_is_always_reported() {
    use PipelineWait::*;
    for wait in [
        HostForUpload,
        UploadForCompute,
        ComputeForDownload,
        ComputeForUpload,
        HostForDownload,
        DownloadForCompute,
    ] {
        for (seed, acl) in seeded().enumerate() {
            pipeline(&acl, Some(wait));
            assert_eq!(acl.found(), [FindingKind::Race], "without {wait:?}, seed {seed}");
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum DecodeMistake {
    UpdateNotBehindReplay,
    NoGateWait,
    NoGateReset,
    GateOpenedBeforeUpdate,
}

#[derive(Clone, Copy, Debug)]
enum Gate {
    Event,
    Word,
}

const LAYERS: usize = 3;
const STEPS: u8 = 4;

/// A decode graph whose layers are updated while it runs, with the host running ahead.
/// Gives the stream that replays it, and what the layers wrote in each step.
fn decode(acl: &Acl, gates: Gate, mistake: Option<DecodeMistake>) -> (Handle, Handle) {
    use DecodeMistake::*;
    let (main, update) = (acl.stream(), acl.stream());
    let (outputs, history) = (acl.buffer(LAYERS), acl.buffer(LAYERS * usize::from(STEPS)));
    let mut layers = Vec::new();
    let graph = acl.capture(|stream| {
        for layer in 0..LAYERS {
            let gate = match gates {
                Gate::Event => make!(acl, aclrtCreateEventWithFlag(ACL_EVENT_EXTERNAL)),
                Gate::Word => acl.buffer(8),
            };
            match gates {
                _ if mistake == Some(NoGateWait) => {}
                Gate::Event => ok!(acl, aclrtStreamWaitEvent(stream, gate)),
                Gate::Word => ok!(acl, aclrtValueWait(gate, 1, ACL_STREAM_WAIT_VALUE_EQ, stream)),
            }
            match gates {
                _ if mistake == Some(NoGateReset) => {}
                Gate::Event => ok!(acl, aclrtResetEvent(gate, stream)),
                Gate::Word => ok!(acl, aclrtValueWrite(gate, 0, 0, stream)),
            }
            let (output, mut group) = (outputs.wrapping_byte_add(layer), null_mut());
            ok!(acl, aclmdlRICaptureTaskGrpBegin(stream));
            acl.launch(stream, "write", output, 1, 0);
            ok!(acl, aclmdlRICaptureTaskGrpEnd(stream, &mut group));
            layers.push((gate, group, output));
        }
    });
    let open = |gate| match gates {
        Gate::Event => ok!(acl, aclrtRecordEvent(gate, update)),
        Gate::Word => ok!(acl, aclrtValueWrite(gate, 1, 0, update)),
    };

    for step in 0..STEPS {
        if mistake != Some(UpdateNotBehindReplay) {
            acl.order(main, update);
        }
        ok!(acl, aclmdlRIExecuteAsync(graph, main));
        for &(gate, group, output) in &layers {
            let early = mistake == Some(GateOpenedBeforeUpdate);
            early.then(|| open(gate));
            ok!(acl, aclmdlRICaptureTaskUpdateBegin(update, group));
            acl.launch(update, "write", output, 1, step + 1);
            ok!(acl, aclmdlRICaptureTaskUpdateEnd(update));
            (!early).then(|| open(gate));
        }
        acl.copy(main, history.wrapping_byte_add(LAYERS * usize::from(step)), outputs, LAYERS);
    }
    (main, history)
}

#[test]
fn intact_decode_loop_is_never_reported() {
    for gates in [Gate::Event, Gate::Word] {
        for acl in seeded() {
            let (main, history) = decode(&acl, gates, None);
            ok!(acl, aclrtSynchronizeStream(main));
            assert_eq!(acl.fetch(history, 12), [1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4]);
            assert_eq!(acl.found(), []);
        }
    }
}

#[test]
fn decode_loop_with_any_one_mistake_is_always_reported() {
    use DecodeMistake::*;
    for gates in [Gate::Event, Gate::Word] {
        for mistake in [UpdateNotBehindReplay, NoGateWait, NoGateReset, GateOpenedBeforeUpdate] {
            for (seed, acl) in seeded().enumerate() {
                decode(&acl, gates, Some(mistake));
                assert!(
                    acl.found().contains(&FindingKind::Race),
                    "{mistake:?} with {gates:?} gates, seed {seed}"
                );
            }
        }
    }
}
