//! Sleeping, registered and exported memory.

use std::io::{Read, Seek, Write};

use aclrt::{Error, IpcBufferHandle};
use memmap2::MmapMut;
use serial_test::serial;

use crate::MIB;
use crate::common::{Outcome, assert_refused, device, needs};

#[test]
#[serial]
fn a_graph_works_again_after_its_memory_has_slept() -> Outcome {
    let device = device();
    needs!(device, GrowableBuffers, Capture);
    let (stream, output) = (device.stream()?, device.zeroed::<u8>(4)?);
    let mut weights = device.growable_buffer::<u8>(64 * MIB)?;
    weights.grow_to(MIB)?;
    weights.grow_to(32 * MIB)?;
    let tail = weights.buffer().slice(32 * MIB - 4..)?;
    let graph = device.capture(|capture| capture.stream().copy(&tail, &output))?;
    stream.fill(&tail, 1)?;
    stream.replay(&graph)?;

    let free = device.memory()?.free;
    weights.sleep()?;
    weights.sleep()?;
    assert!(device.memory()?.free >= free + 32 * MIB);
    let uses = [
        stream.replay(&graph),
        stream.fill(&tail, 0),
        tail.fill(0),
        tail.to_vec().map(drop),
        device.capture(|capture| capture.stream().fill(&tail, 0)).map(drop),
        weights.grow_to(33 * MIB),
    ];
    assert!(uses.iter().all(|outcome| matches!(outcome, Err(Error::Asleep))), "{uses:?}");
    assert_eq!(output.to_vec()?, [1; 4]);

    weights.wake()?;
    tail.fill(2)?;
    stream.replay(&graph)?;
    assert_eq!(output.to_vec()?, [2; 4]);
    Ok(())
}

#[test]
#[serial]
fn a_mapped_file_is_uploaded_from_and_downloaded_to() -> Outcome {
    let device = device();
    needs!(device, HostRegistration);
    let mut file = tempfile::tempfile()?;
    file.write_all(&[1; 5000])?;
    // SAFETY: nothing else has the file.
    let host = device.register(unsafe { MmapMut::map_mut(&file) }?)?;
    let (stream, buffer) = (device.stream()?, device.buffer::<u8>(5000)?);
    stream.upload(&host, &buffer)?;
    stream.fill(&buffer.slice(..1)?, 2)?;
    stream.download(&buffer, &host)?;
    let guard = host.read()?;
    assert_eq!(guard[..2], [2, 1]);
    assert!(matches!(stream.download(&buffer, &host), Err(Error::Borrowed)));
    let mut written = [0; 2];
    file.rewind().and_then(|()| file.read_exact(&mut written))?;
    assert_eq!(written, [2, 1]);
    Ok(())
}

#[test]
#[serial]
fn unaligned_memory_is_refused_and_given_back() -> Outcome {
    struct Shifted(MmapMut);
    impl AsMut<[u8]> for Shifted {
        fn as_mut(&mut self) -> &mut [u8] {
            &mut self.0[64..]
        }
    }
    let device = device();
    needs!(device, HostRegistration);
    let mut memory = MmapMut::map_anon(8192)?;
    memory.fill(3);
    let refused = device.register(Shifted(memory)).unwrap_err();
    assert!(refused.to_string().contains("multiple of 4096 bytes"), "{refused}");
    assert_eq!(*device.register(refused.memory.0)?.read()?, [3; 8192]);
    assert!(device.register(Vec::<u8>::new())?.is_empty());
    Ok(())
}

#[test]
#[serial]
fn an_export_has_a_handle_that_survives_being_sent() -> Outcome {
    let device = device();
    needs!(device, IpcBuffers, GrowableBuffers);
    let buffer = device.buffer::<u8>(2 * MIB)?;
    let handle = buffer.export_to(&[device.process_id()?])?.handle();
    // SAFETY: none of these is opened.
    let parse = |bytes: &[u8]| unsafe { IpcBufferHandle::from_bytes(bytes) };
    assert_eq!(parse(handle.as_bytes())?, handle);
    assert_refused(parse(&handle.as_bytes()[1..]), "81 bytes, got 80");
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let bytes: Vec<_> = (0..IpcBufferHandle::LEN).map(|_| random.u8(1..)).collect();
        assert_refused(parse(&bytes), "not the handle");
    }
    assert_refused(device.open_buffer::<u8>(&handle), "stale");
    assert_refused(buffer.export_to(&[]), "at least one process");
    assert_refused(device.stream()?.scratch::<u8>(2 * MIB)?.export(), "`Device::buffer`");
    assert_refused(device.growable_buffer::<u8>(1)?.buffer().export(), "`Device::buffer`");
    Ok(())
}

#[test]
#[serial]
fn an_opened_buffer_is_the_exporters_memory() -> Outcome {
    let device = device();
    needs!(device, IpcBuffers);
    let (stream, buffer) = (device.stream()?, device.zeroed::<u32>(MIB)?);
    let exported = buffer.slice(1..3)?.export()?;
    let opened = match device.open_buffer::<u32>(&exported.handle()) {
        Err(Error::Runtime(failure)) if aclrt::Runtime::load().is_ok() => {
            println!("skipped: the driver does not open a process's own export: {failure}");
            return Ok(());
        }
        opened => opened?,
    };
    // The runtime cannot tell two imports apart when it closes one.
    let again = device.open_buffer::<u32>(&exported.handle())?;
    drop(device.open_buffer::<u8>(&exported.handle())?);
    drop(exported);
    stream.fill(&opened, 7)?;
    assert_eq!(opened.to_vec()?, [7, 7]);
    assert_eq!(buffer.slice(..4)?.to_vec()?, [0, 7, 7, 0]);
    drop((opened, buffer));
    assert_eq!(again.to_vec()?, [7, 7]);
    Ok(())
}
