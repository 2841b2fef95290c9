//! The main job: a double-buffered pipeline on three streams, and then one chunk as a graph.
//!
//! While one chunk is computed, the next is uploaded and the last downloaded. The loop never
//! allocates and never waits for a whole stream: the host waits only for the events that it
//! recorded, and the guards on pinned memory then have nothing left to wait for.

pub mod common;

use std::process::ExitCode;

use aclrt::{
    Device, DeviceBuffer, Event, EventFlags, Feature, PinnedBuffer, Result, Runtime, Stream,
    TaskParams,
};
use common::kernels::Kernels;
use common::{Outcome, check, supports};

const CHUNK: usize = 1 << 14;
const FACTOR: f32 = 3.0;

/// Whole numbers that stay exact in `f32`, and differ from chunk to chunk.
fn input(chunk: usize) -> impl Iterator<Item = f32> {
    (0..CHUNK).map(move |index| ((chunk * 7919 + index) % 100_003) as f32)
}

/// The memory and events of one chunk in flight.
struct Slot {
    host_in: PinnedBuffer<f32>,
    host_out: PinnedBuffer<f32>,
    device_in: DeviceBuffer<f32>,
    device_out: DeviceBuffer<f32>,
    uploaded: Event,
    computed: Event,
    downloaded: Event,
}

impl Slot {
    fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            host_in: device.pinned_zeroed(CHUNK)?,
            host_out: device.pinned_zeroed(CHUNK)?,
            device_in: device.buffer(CHUNK)?,
            device_out: device.buffer(CHUNK)?,
            uploaded: device.event(EventFlags::SYNC)?,
            computed: device.event(EventFlags::SYNC)?,
            downloaded: device.event(EventFlags::SYNC)?,
        })
    }

    fn fill(&self, chunk: usize) -> Result<()> {
        self.host_in.write()?.iter_mut().zip(input(chunk)).for_each(|(to, from)| *to = from);
        Ok(())
    }

    fn consume(&self, chunk: usize) -> Outcome {
        let expected: Vec<f32> = input(chunk).map(|value| FACTOR * value).collect();
        check(&format!("chunk {chunk}"), &self.host_out.read()?, &expected)
    }

    fn upload(&self, up: &Stream) -> Result<()> {
        up.upload(&self.host_in, &self.device_in)?;
        up.record(&self.uploaded)
    }

    fn compute(&self, run: &Stream, kernels: &Kernels) -> Result<()> {
        run.wait(&self.uploaded)?;
        kernels.scale(run, &self.device_in, &self.device_out, FACTOR)?;
        run.record(&self.computed)
    }

    fn download(&self, down: &Stream) -> Result<()> {
        down.wait(&self.computed)?;
        down.download(&self.device_out, &self.host_out)?;
        down.record(&self.downloaded)
    }
}

/// Sends `chunks` chunks through the three streams.
pub fn stream_chunks(device: &Device, kernels: &Kernels, chunks: usize) -> Outcome {
    let (up, run, down) = (device.stream()?, device.stream()?, device.stream()?);
    let slots = [Slot::new(device)?, Slot::new(device)?];
    let (start, end) = (device.event(EventFlags::TIME_LINE)?, device.event(EventFlags::TIME_LINE)?);

    up.record(&start)?;
    for chunk in 0..chunks {
        // On a slot's first use its events have no record yet, and waiting for them does nothing.
        let slot = &slots[chunk % 2];
        slot.uploaded.synchronize()?;
        slot.fill(chunk)?;
        up.wait(&slot.computed)?;
        slot.upload(&up)?;
        run.wait(&slot.downloaded)?;
        slot.compute(&run, kernels)?;
        if let Some(earlier) = chunk.checked_sub(2) {
            slot.downloaded.synchronize()?;
            slot.consume(earlier)?;
        }
        slot.download(&down)?;
    }
    down.record(&end)?;
    for chunk in chunks.saturating_sub(2)..chunks {
        slots[chunk % 2].downloaded.synchronize()?;
        slots[chunk % 2].consume(chunk)?;
    }
    let elapsed = end.elapsed_since(&start)?;
    // Events show that work has ended; only this shows that all of it succeeded.
    device.synchronize()?;
    println!("{chunks} chunks of {CHUNK} values in {elapsed:.2?} between events, all correct");
    Ok(())
}

/// Captures one chunk's device work and replays it `replays` times.
fn replay_chunk(device: &Device, kernels: &Kernels, replays: usize) -> Outcome {
    // New events: a capture cannot wait for records that were made outside it.
    let slot = Slot::new(device)?;
    let graph = device.capture(|capture| {
        let (up, run, down) = (capture.stream(), capture.fork()?, capture.fork()?);
        slot.upload(up)?;
        slot.compute(run, kernels)?;
        slot.download(down)
    })?;
    let stream = device.stream()?;
    for chunk in 0..replays {
        slot.fill(chunk)?;
        stream.replay(&graph)?;
        slot.consume(chunk)?; // waits for the replay
    }
    println!("{replays} replays of one chunk as a graph, all correct");

    if !supports(device, Feature::TaskInspection, "listing the graph's tasks") {
        return Ok(());
    }
    let tasks = match graph.tasks() {
        Err(error @ aclrt::Error::Unsupported { .. }) => {
            println!("skipped listing the graph's tasks: {error}");
            return Ok(());
        }
        tasks => tasks?,
    };
    println!("its event records, with those that fork and join the streams:");
    for task in tasks {
        if let TaskParams::EventRecord(record) = task.params()? {
            println!("  {:?} {:?} {:?}", record.event, record.event_flags, record.record_flag);
        }
    }
    Ok(())
}

/// Streams `rounds` chunks, and replays a few.
pub fn run(runtime: &Runtime, rounds: usize) -> Outcome {
    let device = runtime.device(0)?;
    println!("device: {} ({})", device.name(), device.product());
    let Some(kernels) = Kernels::load(&device)? else {
        return Ok(());
    };
    stream_chunks(&device, &kernels, rounds)?;
    if supports(&device, Feature::Capture, "the graph") {
        replay_chunk(&device, &kernels, rounds.min(8))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    common::main(|runtime| run(runtime, 64))
}
