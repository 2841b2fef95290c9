//! The rules of pinned memory's guards.

use std::{mem, thread};

use aclrt::{Error, Result, Rows};

use crate::common::{Outcome, device, needs};
use crate::{counting, staged};

#[track_caller]
fn assert_borrowed<T>(outcome: Result<T>) {
    let error = outcome.err();
    assert!(matches!(error, Some(Error::Borrowed)), "{error:?}");
}

#[test]
#[serial_test::serial]
fn readers_share_with_each_other_and_with_uploads() -> Outcome {
    let device = device();
    let (stream, (host, buffer)) = (device.stream()?, staged(&device, 4)?);
    let (first, second) = (host.read()?, host.read()?);
    stream.upload(&host, &buffer)?;
    assert_eq!(buffer.to_vec()?, *first);
    drop(first);
    assert_borrowed(host.write());
    assert_borrowed(stream.download(&buffer, &host));
    assert_borrowed(stream.download_2d(&buffer, &host, Rows::new(2, 1).source_pitch(2)));
    assert_borrowed(stream.download_batch(&[(buffer.slice(..)?, host.slice(..)?)]));
    drop(second);
    Ok(stream.download(&buffer, &host)?)
}

#[test]
#[serial_test::serial]
fn a_writer_excludes_everything_on_every_slice_and_cast() -> Outcome {
    let device = device();
    let (stream, (host, buffer)) = (device.stream()?, staged(&device, 4)?);
    let (low, high, half) = (host.slice(..2)?, host.slice(2..)?, buffer.slice(2..)?);
    let guard = low.write()?;
    assert_borrowed(high.read());
    assert_borrowed(host.cast::<u8>()?.write());
    assert_borrowed(stream.upload(&high, &half));
    assert_borrowed(stream.upload_2d(&high, &half, Rows::new(1, 2)));
    assert_borrowed(stream.download(&half, &high));
    drop(guard);
    stream.upload(&high, &half)?;
    assert_eq!(buffer.to_vec()?, [0, 0, 3, 4]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn a_leaked_guard_keeps_the_device_out() -> Outcome {
    let device = device();
    let (stream, (host, buffer)) = (device.stream()?, staged(&device, 4)?);
    mem::forget(host.write()?);
    assert_borrowed(stream.upload(&host, &buffer));
    assert_borrowed(host.read());
    Ok(())
}

#[test]
#[serial_test::serial]
fn a_panic_releases_its_guard() -> Outcome {
    let host = device().pinned_from(&counting(2))?;
    let joined = thread::scope(|scope| {
        let writer = scope.spawn(|| {
            let mut guard = host.write().unwrap();
            guard[0] = 9;
            std::panic::resume_unwind(Box::new(()));
        });
        writer.join()
    });
    assert!(joined.is_err());
    assert_eq!(*host.write()?, [9, 2]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn a_guard_holds_off_only_the_replays_that_conflict() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (stream, (host, buffer)) = (device.stream()?, staged(&device, 4)?);
    let upload = device.capture(|capture| capture.stream().upload(&host, &buffer))?;
    let download = device.capture(|capture| capture.stream().download(&buffer, &host))?;
    let reader = host.read()?;
    stream.replay(&upload)?;
    assert_borrowed(stream.replay(&download));
    drop(reader);
    let mut writer = host.write()?;
    writer.fill(0);
    assert_borrowed(stream.replay(&upload));
    drop(writer);
    stream.replay(&download)?;
    assert_eq!(*host.read()?, counting(4));
    Ok(())
}

#[test]
#[serial_test::serial]
fn racing_threads_never_see_a_torn_buffer() -> Outcome {
    let device = device();
    let host = device.pinned_zeroed::<u32>(512)?;
    let take_turns = |id: u32| -> Result<()> {
        let (stream, source) = (device.stream()?, device.buffer_from(&[id; 512])?);
        for round in 0..300 {
            let step = match (id, round % 2) {
                (_, 0) => host.read().map(|seen| assert_eq!(*seen, [seen[0]; 512])),
                (0, _) => stream.download(&source, &host),
                _ => host.write().map(|mut guard| guard.fill(id)),
            };
            match step {
                Err(Error::Borrowed) => thread::yield_now(),
                step => step?,
            }
        }
        stream.synchronize()
    };
    thread::scope(|scope| {
        let threads = [0, 1, 2].map(|id| scope.spawn(move || take_turns(id)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    Ok(())
}
