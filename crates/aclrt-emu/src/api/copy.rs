//! Copies and fills, blocking and queued.

use std::ffi::c_void;

use aclrt::sys::*;

use crate::api::args::Ptr;
use crate::api::entry::entry_points;
use crate::api::run::op::Op;
use crate::api::{Call, Limit, State};
use crate::code::{self, Failure, Outcome, ensure};
use crate::engine::access::{Checked, Toucher};
use crate::engine::memory::Place;
use crate::engine::transfer::Transfer;
use crate::{Product, Release};

/// Where a copy or fill runs.
#[derive(Clone, Copy)]
enum On {
    Host,
    Stream(usize),
}

/// The arrays of a batch copy, which all have `count` entries, and its attributes.
struct Batch {
    to: Ptr<*mut c_void>,
    room: Ptr<usize>,
    from: Ptr<*mut c_void>,
    lens: Ptr<usize>,
    count: usize,
    attributes: Ptr<aclrtMemcpyBatchAttr>,
    firsts: Ptr<usize>,
    attribute_count: usize,
}

fn crosses_the_bus(transfer: &Transfer) -> bool {
    (transfer.to.place == Place::Device) != (transfer.from.place == Place::Device)
}

impl Call<'_> {
    /// Does a blocking copy or fill, which no stream is ordered with.
    fn on_host(&mut self, work: impl FnOnce(&mut State, &Toucher) -> Checked) -> Outcome {
        let function = self.function;
        let by = self.host_toucher(function);
        work(self, &by).map_err(|finding| Failure::new(code::PARAM_INVALID, finding.to_string()))
    }

    fn run_transfer(&mut self, transfer: Transfer, on: On) -> Outcome {
        let On::Stream(stream) = on else {
            self.check_capture_mode(code::CAPTURE_MODE)?;
            return self.on_host(|state, by| state.transfer(by, transfer));
        };
        let stream = self.admit(stream)?;
        let places = [transfer.to.place, transfer.from.place];
        let one_memory = self.settings.product == Product::Atlas200I500A2;
        self.require(
            one_memory || places.contains(&Place::Device),
            "asynchronous copies from host to host",
        )?;
        if !places.contains(&Place::Pageable) || self.settings.queues_pageable_copies {
            return self.submit(stream, Op::Copy(transfer));
        }
        let refusal = if self.settings.release <= Release::V8_5 {
            code::STREAM_CAPTURED
        } else {
            code::PARAM_INVALID
        };
        ensure!(
            self.streams[stream].capture.is_none(),
            refusal,
            "a copy of pageable memory cannot be captured"
        );
        self.check_capture_mode(code::CAPTURE_BLOCKS_ASYNC)?;
        self.finish_stream(stream, Limit::Stall)?;
        self.on_host(|state, by| state.transfer(by, transfer))
    }

    fn empty_copy(&self) -> Outcome {
        ensure!(self.settings.release >= Release::V9_1, code::PARAM_INVALID, "the size is 0");
        Ok(())
    }

    fn memcpy(
        &mut self,
        (to, room): (usize, usize),
        from: usize,
        len: usize,
        kind: aclrtMemcpyKind,
        on: On,
    ) -> Outcome {
        if len == 0 {
            return self.empty_copy();
        }
        ensure!(to != 0 && from != 0, code::INVALID_PARAM, "a pointer is null");
        ensure!(
            kind <= ACL_MEMCPY_INTER_DEVICE_TO_DEVICE,
            code::INVALID_PARAM,
            "there is no copy kind {kind}"
        );
        ensure!(len <= room, code::PARAM_INVALID, "{len} bytes do not fit a destination of {room}");
        if to == from {
            return Ok(());
        }
        // The direction comes from the pointers, whatever the kind says.
        self.run_transfer(Transfer::linear(self.pointer(to), self.pointer(from), len), on)
    }

    fn memcpy_2d(
        &mut self,
        (to, to_pitch): (usize, usize),
        (from, from_pitch): (usize, usize),
        (width, rows): (usize, usize),
        kind: aclrtMemcpyKind,
        on: On,
    ) -> Outcome {
        if width == 0 || rows == 0 {
            return self.empty_copy();
        }
        ensure!(to != 0 && from != 0, code::INVALID_PARAM, "a pointer is null");
        ensure!(
            width <= to_pitch.min(from_pitch),
            code::INVALID_PARAM,
            "the width, {width}, exceeds a pitch"
        );
        let kinds = ACL_MEMCPY_HOST_TO_DEVICE..=ACL_MEMCPY_DEFAULT;
        let too_early =
            kind == ACL_MEMCPY_DEVICE_TO_DEVICE && self.settings.release < Release::V9_0;
        ensure!(
            kinds.contains(&kind) && !too_early,
            code::INVALID_PARAM,
            "a 2D copy cannot have kind {kind}"
        );
        ensure!(
            width <= 5_000_000 && rows <= 5_242_880,
            code::PARAM_INVALID,
            "{width} by {rows} is too large"
        );
        let on_chip = matches!(on, On::Stream(_)) && self.settings.product.is_recent();
        self.require(
            on_chip || kind != ACL_MEMCPY_DEVICE_TO_DEVICE,
            "this 2D copy from device to device",
        )?;
        let transfer = Transfer {
            to: self.pointer(to),
            from: self.pointer(from),
            width,
            rows,
            to_pitch,
            from_pitch,
        };
        let allowed = crosses_the_bus(&transfer) || (on_chip && transfer.to.place == Place::Device);
        ensure!(allowed, code::PARAM_INVALID, "this 2D copy must go between host and device");
        self.run_transfer(transfer, on)
    }

    fn memcpy_batch(&mut self, batch: Batch, failed: Option<Ptr<usize>>, stream: usize) -> Outcome {
        let Batch { count, attribute_count, .. } = batch;
        let blame = |index| failed.as_ref().map_or(Ok(()), |failed| failed.set(index));
        ensure!(count > 0, code::INVALID_PARAM, "the batch is empty");
        blame(usize::MAX)?;
        // SAFETY: these are the lengths that the function's contract gives to its arrays.
        let (to, room, from, lens, attributes, firsts) = unsafe {
            let attributes = batch.attributes.slice(attribute_count);
            let firsts = batch.firsts.slice(attribute_count);
            (
                batch.to.slice(count),
                batch.room.slice(count),
                batch.from.slice(count),
                batch.lens.slice(count),
                attributes,
                firsts,
            )
        };
        if lens.iter().all(|&len| len == 0) {
            return self.empty_copy();
        }
        ensure!(
            lens.iter().zip(room).all(|(len, room)| len <= room),
            code::INVALID_PARAM,
            "a copy exceeds its destination"
        );
        ensure!(
            attributes.iter().all(|entry| entry.rsv == [0; 16]),
            code::INVALID_PARAM,
            "reserved bytes must be 0"
        );
        self.require_recent("batch copies")?;
        let ordered = firsts.first() == Some(&0)
            && firsts.is_sorted_by(|a, b| a < b)
            && firsts.last() < Some(&count);
        ensure!(
            ordered,
            code::PARAM_INVALID,
            "the attribute indexes must start at 0 and rise within the batch"
        );
        let limit = self.settings.batch_limit.unwrap_or(usize::MAX);
        ensure!(
            count <= limit,
            code::PARAM_INVALID,
            "the batch has {count} copies, and the limit is {limit}"
        );

        let is_device = |location: aclrtMemLocation| location.type_ == ACL_MEM_LOCATION_TYPE_DEVICE;
        for index in (0..count).filter(|&index| lens[index] > 0) {
            blame(index)?;
            let attribute = attributes[firsts.partition_point(|&first| first <= index) - 1];
            let [to, from] =
                [to[index], from[index]].map(|pointer| self.pointer(pointer.expose_provenance()));
            let transfer = Transfer::linear(to, from, lens[index]);
            let uploads = to.place == Place::Device;
            ensure!(
                to.address != 0 && from.address != 0,
                code::PARAM_INVALID,
                "copy {index} has a null pointer"
            );
            ensure!(
                crosses_the_bus(&transfer)
                    && [
                        is_device(attributes[0].dstLoc),
                        is_device(attribute.dstLoc),
                        !is_device(attribute.srcLoc)
                    ] == [uploads; 3],
                code::PARAM_INVALID,
                "copy {index} must go between host and device, as its attribute says and as the others do"
            );
            self.run_transfer(transfer, On::Stream(stream))?;
        }
        blame(usize::MAX)
    }

    fn run_fill(&mut self, to: usize, len: usize, pattern: [u8; 4], on: On) -> Outcome {
        let to = self.pointer(to);
        let On::Stream(stream) = on else {
            self.check_capture_mode(code::CAPTURE_MODE)?;
            return self.on_host(|state, by| state.fill(by, to, len, pattern));
        };
        let stream = self.admit(stream)?;
        ensure!(
            to.place != Place::Pageable,
            code::PARAM_INVALID,
            "{:#x} is not the runtime's memory",
            to.address
        );
        self.submit(stream, Op::Fill { to, len, pattern })
    }

    fn memset(&mut self, to: usize, room: usize, value: i32, len: usize, on: On) -> Outcome {
        if len == 0 {
            return self.empty_copy();
        }
        ensure!(to != 0, code::INVALID_PARAM, "the pointer is null");
        ensure!(len <= room, code::PARAM_INVALID, "{len} bytes do not fit a destination of {room}");
        self.run_fill(to, len, [value as u8; 4], on)
    }

    fn memset_words(
        &mut self,
        to: usize,
        room: usize,
        value: u32,
        count: usize,
        on: On,
    ) -> Outcome {
        if count == 0 {
            return Ok(());
        }
        let valid = to.is_multiple_of(4) && self.memory.place(to) != Place::Pageable;
        ensure!(
            valid,
            code::INVALID_PARAM,
            "{to:#x} is not an aligned address in the runtime's memory"
        );
        ensure!(
            count <= room / 4,
            code::INVALID_PARAM,
            "{count} words do not fit a destination of {room} bytes"
        );
        if matches!(on, On::Stream(_)) && !self.settings.product.is_recent() {
            // The outer layer turns the runtime's refusal into a success.
            return Ok(());
        }
        self.require_recent("32-bit fills")?;
        self.run_fill(to, count * 4, value.to_ne_bytes(), on)
    }
}

entry_points! {
    aclrtMemcpy(to: *mut c_void, room: usize, from: *const c_void, len: usize, kind: aclrtMemcpyKind)
        => memcpy((to, room), from, len, kind, On::Host);
    aclrtMemcpyAsync(to: *mut c_void, room: usize, from: *const c_void, len: usize, kind: aclrtMemcpyKind, stream: aclrtStream)
        => memcpy((to, room), from, len, kind, On::Stream(stream));
    aclrtMemcpy2d(
        to: *mut c_void, to_pitch: usize, from: *const c_void, from_pitch: usize, width: usize, rows: usize,
        kind: aclrtMemcpyKind
    ) => memcpy_2d((to, to_pitch), (from, from_pitch), (width, rows), kind, On::Host);
    aclrtMemcpy2dAsync(
        to: *mut c_void, to_pitch: usize, from: *const c_void, from_pitch: usize, width: usize, rows: usize,
        kind: aclrtMemcpyKind, stream: aclrtStream
    ) => memcpy_2d((to, to_pitch), (from, from_pitch), (width, rows), kind, On::Stream(stream));
    aclrtMemcpyBatchAsync(
        to: *mut *mut c_void, room: *mut usize, from: *mut *mut c_void, lens: *mut usize, count: usize,
        attributes: *mut aclrtMemcpyBatchAttr, firsts: *mut usize, attribute_count: usize, failed: *mut usize,
        stream: aclrtStream
    ) => memcpy_batch(Batch { to, room, from, lens, count, attributes, firsts, attribute_count }, Some(failed), stream);
    aclrtMemcpyBatchAsyncV2(
        to: *mut *mut c_void, room: *mut usize, from: *mut *mut c_void, lens: *mut usize, count: usize,
        attributes: *mut aclrtMemcpyBatchAttr, firsts: *mut usize, attribute_count: usize, stream: aclrtStream
    ) => memcpy_batch(Batch { to, room, from, lens, count, attributes, firsts, attribute_count }, None, stream);
    aclrtMemset(to: *mut c_void, room: usize, value: i32, len: usize) => memset(to, room, value, len, On::Host);
    aclrtMemsetAsync(to: *mut c_void, room: usize, value: i32, len: usize, stream: aclrtStream)
        => memset(to, room, value, len, On::Stream(stream));
    aclrtMemsetD32(to: *mut c_void, room: usize, value: u32, count: usize) => memset_words(to, room, value, count, On::Host);
    aclrtMemsetD32Async(to: *mut c_void, room: usize, value: u32, count: usize, stream: aclrtStream)
        => memset_words(to, room, value, count, On::Stream(stream));
}
