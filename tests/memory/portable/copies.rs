//! Linear, 2D, batch and peer copies.

use aclrt::{AllocationPolicy, Device, Error, Rows};

use crate::common::{Outcome, assert_refused, device, needs, runtime};
use crate::{counting, reversal, staged};

pub fn check_empty_copies(device: &Device) -> Outcome {
    let stream = device.stream()?;
    let (host, buffer) = staged(device, 4)?;
    let empties = [
        (device.pinned_from(&[])?, device.buffer_from(&[])?),
        (device.pinned_zeroed(0)?, device.zeroed(0)?),
        (host.slice(4..)?, buffer.slice(2..2)?),
        (host.slice(..0)?, stream.scratch(0)?),
    ];
    for (host, buffer) in &empties {
        assert!(host.is_empty() && buffer.is_empty());
        stream.upload(host, buffer)?;
        stream.download(buffer, host)?;
        stream.copy(buffer, buffer)?;
        stream.fill(buffer, 7)?;
        stream.upload_2d(host, buffer, Rows::new(0, 3))?;
        stream.download_2d(buffer, host, Rows::new(3, 0).source_pitch(9))?;
        buffer.fill(7)?;
        assert_eq!((buffer.to_vec()?.len(), host.write()?.len()), (0, 0));
    }
    stream.upload_batch(&empties)?;
    stream.download_batch::<u32>(&[])?;

    let (units, host_units) = (device.zeroed::<()>(3)?, device.pinned_from(&[(); 3])?);
    stream.upload(&host_units, &units)?;
    stream.fill(&units, ())?;
    assert_eq!((units.to_vec()?.len(), host_units.read()?.len()), (3, 3));
    stream.synchronize()?;
    assert_eq!(buffer.to_vec()?, [0; 4]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn empty_buffers_and_copies_work() -> Outcome {
    check_empty_copies(&device())
}

#[test]
#[serial_test::serial]
fn data_survives_upload_copy_and_download() -> Outcome {
    let device = device();
    let (stream, (host, first)) = (device.stream()?, staged(&device, 1000)?);
    let (second, back) = (device.buffer(1000)?, device.pinned_zeroed(1000)?);
    stream.upload(&host, &first)?;
    stream.copy(&first, &second)?;
    stream.download(&second, &back)?;
    assert_eq!(*back.read()?, counting(1000));
    Ok(())
}

#[test]
#[serial_test::serial]
fn a_length_mismatch_gives_source_then_destination() -> Outcome {
    let device = device();
    let (stream, (host, _)) = (device.stream()?, staged(&device, 3)?);
    let buffer = device.zeroed::<u32>(5)?;
    assert_refused(stream.upload(&host, &buffer), "3 elements into 5");
    assert_refused(stream.download(&buffer, &host), "5 elements into 3");
    assert_refused(stream.copy(&buffer, &buffer.slice(1..)?), "5 elements into 4");
    assert_refused(stream.upload(&host.slice(..0)?, &buffer), "0 elements into 5");
    assert_refused(buffer.copy_from_slice(&[1, 2]), "2 elements into 5");
    assert_refused(buffer.copy_to_slice(&mut [0; 6]), "5 elements into 6");
    assert_eq!(buffer.to_vec()?, [0; 5]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn a_copy_may_touch_or_equal_its_source_but_not_partly_overlap() -> Outcome {
    let device = device();
    let (stream, buffer) = (device.stream()?, device.buffer_from(&counting(32))?);
    let (low, high) = (buffer.slice(..16)?, buffer.slice(16..)?);
    assert_refused(stream.copy(&low, &buffer.slice(15..31)?), "overlap");
    assert_refused(stream.copy(&buffer.slice(15..31)?, &low), "overlap");
    stream.copy(&low, &low)?;
    stream.copy(&low, &high)?;
    assert_eq!(buffer.to_vec()?, counting(16).repeat(2));
    Ok(())
}

/// Spreads two rows of three out, moves them, and packs them again.
pub fn check_2d_copies(device: &Device) -> Outcome {
    let (stream, host) = (device.stream()?, device.pinned_from(&counting(6))?);
    // Each ends with its last row.
    let (narrow, wide) = (device.zeroed(7)?, device.zeroed(9)?);
    let (back, rows) = (device.pinned_zeroed(6)?, Rows::new(2, 3));
    stream.upload_2d(&host, &narrow, rows.destination_pitch(4))?;
    let moved = rows.source_pitch(4).destination_pitch(5);
    stream.copy_2d(&narrow, &wide.slice(1..)?, moved)?;
    stream.download_2d(&wide.slice(1..)?, &back, rows.source_pitch(5))?;
    assert_eq!(*back.read()?, counting(6));
    assert_eq!(narrow.to_vec()?, [1, 2, 3, 0, 4, 5, 6]);
    assert_eq!(wide.to_vec()?, [0, 1, 2, 3, 0, 0, 4, 5, 6]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn rows_are_copied_and_gaps_left_alone() -> Outcome {
    check_2d_copies(&device())
}

#[test]
#[serial_test::serial]
fn rows_must_fit_both_buffers() -> Outcome {
    let device = device();
    let (stream, (host, buffer)) = (device.stream()?, staged(&device, 10)?);
    let upload = |rows| stream.upload_2d(&host, &buffer, rows);
    let rows = Rows::new(3, 3);
    assert_refused(upload(rows.source_pitch(4)), "8..11 does not fit 10 elements");
    assert_refused(upload(rows.destination_pitch(5)), "10..13");
    assert_refused(upload(rows.source_pitch(2)), "3 elements need a pitch of at least that, not 2");
    assert_refused(upload(rows.source_pitch(usize::MAX / 2 + 1)), "does not fit 10 elements");
    assert_refused(upload(Rows::new(usize::MAX, usize::MAX)), "does not fit 10 elements");
    upload(Rows::new(1, 2).source_pitch(usize::MAX))?;
    assert_eq!(buffer.to_vec()?, [1, 2, 0, 0, 0, 0, 0, 0, 0, 0]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn rows_within_one_buffer_are_refused_exactly_when_they_partly_overlap() -> Outcome {
    let device = device();
    let (stream, buffer) = (device.stream()?, device.buffer::<u32>(40)?);
    let mut random = fastrand::Rng::with_seed(1);
    let (mut refused, mut copied) = (0, 0);
    for _ in 0..200 {
        let (count, width) = (random.usize(1..4), random.usize(1..4));
        let [from, to] = [(); 2].map(|()| (random.usize(0..12), width + random.usize(0..6)));
        let cells = |(start, pitch): (usize, usize)| -> Vec<usize> {
            let row = |row| (start + row * pitch..).take(width);
            (0..count).flat_map(row).collect()
        };
        let (sources, destinations) = (cells(from), cells(to));
        buffer.copy_from_slice(&counting(40))?;
        let rows = Rows::new(count, width).source_pitch(from.1).destination_pitch(to.1);
        let outcome = stream.copy_2d(&buffer.slice(from.0..)?, &buffer.slice(to.0..)?, rows);
        let mut expected = counting(40);
        if sources != destinations && sources.iter().any(|cell| destinations.contains(cell)) {
            assert_refused(outcome, "overlap");
            refused += 1;
        } else {
            outcome?;
            for (from, to) in sources.into_iter().zip(destinations) {
                expected[to] = expected[from];
            }
            copied += 1;
        }
        assert_eq!(buffer.to_vec()?, expected, "{rows:?} from {from:?} to {to:?}");
    }
    assert!(refused > 20 && copied > 20);
    Ok(())
}

/// Reverses five elements on the way up, and again on the way down.
pub fn check_batches(device: &Device) -> Outcome {
    let (stream, (host, buffer)) = (device.stream()?, staged(device, 5)?);
    let mut uploads = reversal(&host, &buffer)?;
    uploads.insert(2, (host.slice(1..1)?, buffer.slice(1..1)?));
    stream.upload_batch(&uploads)?;
    let back = device.pinned_zeroed(5)?;
    let entries = reversal(&back, &buffer)?.into_iter();
    stream.download_batch(&Vec::from_iter(entries.map(|(to, from)| (from, to))))?;
    assert_eq!(*back.read()?, counting(5));
    assert_eq!(buffer.to_vec()?, [5, 4, 3, 2, 1]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn a_batch_copies_every_entry() -> Outcome {
    check_batches(&device())
}

#[test]
#[serial_test::serial]
fn one_bad_entry_keeps_the_whole_batch_from_being_queued() -> Outcome {
    let device = device();
    let (stream, (host, buffer)) = (device.stream()?, staged(&device, 8)?);
    let other = device.pinned_from(&counting(4))?;
    let after_a_good_one =
        |from, to| stream.upload_batch(&[(host.slice(..4)?, buffer.slice(..4)?), (from, to)]);
    assert_refused(after_a_good_one(other.slice(1..)?, buffer.slice(4..)?), "3 elements into 4");
    assert_refused(
        after_a_good_one(other.slice(..)?, buffer.slice(3..7)?),
        "entries 0 and 1 overlap",
    );
    let _guard = other.write()?;
    let borrowed = after_a_good_one(other.slice(..)?, buffer.slice(4..)?);
    assert!(matches!(borrowed, Err(Error::Borrowed)));
    assert_eq!(buffer.to_vec()?, [0; 8]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn batches_2d_copies_and_fills_can_be_captured() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (stream, (host, buffer)) = (device.stream()?, staged(&device, 4)?);
    let (column, triples) = (device.pinned_zeroed(2)?, device.zeroed::<[u8; 3]>(200)?);
    let graph = device.capture(|capture| {
        let stream = capture.stream();
        stream.upload_batch(&reversal(&host, &buffer)?)?;
        stream.download_2d(&buffer, &column, Rows::new(2, 1).source_pitch(2))?;
        stream.fill(&triples, [1, 2, 3])
    })?;
    host.write()?[3] = 9;
    stream.replay(&graph)?;
    assert_eq!(*column.read()?, [9, 2]);
    assert_eq!(triples.to_vec()?, [[1, 2, 3]; 200]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn peers_copy_both_ways_on_either_stream() -> Outcome {
    let runtime = runtime();
    let near = runtime.device(0)?;
    let far = runtime.device(runtime.device_count()? - 1)?;
    if !near.can_access_peer(&far)? {
        assert_refused(near.enable_peer_access(&far), "copy through the host");
        return Ok(());
    }
    near.enable_peer_access(&far)?;
    let allocate = |device: &Device| device.buffer_with(4, AllocationPolicy::HugeFirstPeer);
    for stream in [near.stream()?, far.stream()?] {
        let (first, second, third) = (allocate(&near)?, allocate(&far)?, allocate(&near)?);
        first.copy_from_slice(&counting(4))?;
        stream.copy_peer(&first, &second)?;
        stream.copy_peer(&second, &third)?;
        assert_eq!(third.to_vec()?, counting(4));
        assert_refused(stream.copy_peer(&first, &second.slice(1..)?), "4 elements into 3");
    }
    Ok(())
}
