//! The pool, and shared, sleeping and registered memory, with each of their calls failing in turn.

use aclrt::{Feature, Result, Runtime};
use memmap2::MmapMut;

use crate::common::Outcome;
use crate::examples::check;
use crate::sweep::{Workload, sweep};

const MIB: usize = 1 << 20;

fn pool_and_graphs(runtime: &Runtime) -> Outcome {
    let device = runtime.device(0)?;
    let (streams, output) = ([device.stream()?, device.stream()?], device.zeroed::<u8>(2)?);
    let pool = device.graph_pool()?;
    let capture = |index: usize| {
        pool.capture(|capture| {
            let (stream, between) =
                (capture.stream(), capture.stream().scratch((1 + index) * MIB)?);
            stream.fill(&between, 1 + index as u8)?;
            stream.copy(&between.slice(..1)?, &output.slice(index..=index)?)
        })
    };
    for (index, stream) in streams.iter().enumerate() {
        stream.fill(&stream.scratch::<u8>(5 * MIB)?, 0)?;
        stream.replay(&capture(index)?)?;
        device.pool().trim();
    }
    check("output", &output.to_vec()?, &[1, 2])?;
    Ok(device.synchronize()?)
}

fn sleep_and_wake(runtime: &Runtime) -> Outcome {
    let device = runtime.device(0)?;
    let (stream, mut cache) = (device.stream()?, device.growable_buffer::<u8>(MIB)?);
    cache.grow_to(2)?;
    let graph = device.capture(|capture| capture.stream().fill(cache.buffer(), 7))?;
    stream.replay(&graph)?;
    cache.sleep()?;
    cache.wake()?;
    stream.replay(&graph)?;
    check("cache", &cache.buffer().to_vec()?, &[7, 7])
}

fn register_and_share(runtime: &Runtime) -> Outcome {
    let device = runtime.device(0)?;
    let (stream, weights) = (device.stream()?, device.buffer_from(&[7u8; 4096])?);
    let host = match device.supports(Feature::HostRegistration) {
        true => device.register(MmapMut::map_anon(4096)?)?,
        false => device.pinned_zeroed(4096)?,
    };
    let download = |exported: aclrt::ExportedBuffer| -> Result<()> {
        stream.download(&device.open_buffer(&exported.handle())?, &host)?;
        stream.synchronize()
    };
    download(weights.export()?)?;
    download(weights.export_to(&[device.process_id()?])?)?;
    check("host", &host.read()?, &[7; 4096])
}

#[test]
fn memory_survives_each_failing_call() {
    let workloads: [Workload; 3] = [pool_and_graphs, sleep_and_wake, register_and_share];
    let problems: Vec<_> = workloads.into_iter().flat_map(sweep).collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
