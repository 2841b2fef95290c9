//! Buffers that grow in place.

use aclrt::{Device, Error, Feature, GrowableBuffer, Result};

use crate::MIB;
use crate::common::{Outcome, assert_refused, device, needs};

/// `None`, with a note, on a board without virtual memory.
fn growable(device: &Device, capacity: usize) -> Result<Option<GrowableBuffer<u32>>> {
    match device.growable_buffer(capacity) {
        Err(error @ Error::Unsupported { .. }) => {
            assert!(!device.supports(Feature::GrowableBuffers), "{error}");
            println!("skipped: {error}");
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

#[test]
#[serial_test::serial]
fn growing_keeps_the_address_and_the_contents() -> Outcome {
    let device = device();
    let Some(mut cache) = growable(&device, 2 * MIB)? else {
        return Ok(());
    };
    assert_eq!((cache.buffer().len(), cache.capacity()), (0, 2 * MIB));
    cache.grow_to(2)?;
    let early = cache.buffer().slice(..)?;
    early.copy_from_slice(&[1, 2])?;
    cache.grow_to(2 * MIB)?;
    device.stream()?.fill(&cache.buffer().slice(2..)?, 7)?;
    assert_eq!(cache.buffer().as_raw(), early.as_raw());
    assert_eq!(cache.buffer().slice(..3)?.to_vec()?, [1, 2, 7]);
    assert_eq!(cache.buffer().slice(2 * MIB - 1..)?.to_vec()?, [7]);
    drop(cache);
    assert_eq!(early.to_vec()?, [1, 2]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn a_buffer_neither_shrinks_nor_passes_its_capacity() -> Outcome {
    let device = device();
    for capacity in [0, 10] {
        let Some(mut cache) = growable(&device, capacity)? else {
            return Ok(());
        };
        cache.grow_to(capacity)?;
        cache.grow_to(0)?;
        let words = format!("11 elements with a capacity of {capacity}");
        assert_refused(cache.grow_to(11), &words);
        assert_refused(cache.grow_to(usize::MAX), "capacity");
        assert_refused(cache.buffer().slice(..11), "does not fit");
        assert_eq!(cache.buffer().len(), capacity);
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn a_graph_replays_after_its_buffer_has_grown_and_gone() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let Some(mut cache) = growable(&device, MIB)? else {
        return Ok(());
    };
    cache.grow_to(2)?;
    let output = device.zeroed(2)?;
    let graph = device.capture(|capture| capture.stream().copy(cache.buffer(), &output))?;
    cache.grow_to(MIB)?;
    cache.buffer().slice(..2)?.copy_from_slice(&[3, 4])?;
    drop(cache);
    device.stream()?.replay(&graph)?;
    assert_eq!(output.to_vec()?, [3, 4]);
    Ok(())
}
