//! Copies of rows that have gaps between them.

use bytemuck::Pod;

use super::span::Span;
use super::transfer::Transfer;
use super::{DeviceBuffer, PinnedBuffer};
use crate::call::call;
use crate::device::Use;
use crate::error::{Error, Result};
use crate::product::Feature;
use crate::stream::{Stream, Work};
use crate::sys;

/// The most that one runtime call takes.
const MAX_ROW_BYTES: usize = 5_000_000;
const MAX_ROWS: usize = 5 << 20;

/// The shape of a 2D copy, in elements.
///
/// On each side the first row is at the start of the buffer, so slice it to start elsewhere. The
/// buffer may end with the last row, or be longer.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// use aclrt::Rows;
///
/// let matrix = device.buffer_from(&[1u8, 2, 3, 4, 5, 6])?; // 2 by 3
/// let columns = device.pinned_zeroed::<u8>(4)?;
/// let rows = Rows::new(2, 2).source_pitch(3);
/// device.stream()?.download_2d(&matrix.slice(1..)?, &columns, rows)?;
/// assert_eq!(*columns.read()?, [2, 3, 5, 6]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Rows {
    count: usize,
    width: usize,
    source_pitch: usize,
    destination_pitch: usize,
}

impl Rows {
    /// `count` rows of `width` elements, with no gaps on either side.
    pub fn new(count: usize, width: usize) -> Self {
        Self { count, width, source_pitch: width, destination_pitch: width }
    }

    /// The distance from the start of one source row to the next: at least the width.
    pub fn source_pitch(mut self, pitch: usize) -> Self {
        self.source_pitch = pitch;
        self
    }

    /// The distance from the start of one destination row to the next: at least the width.
    pub fn destination_pitch(mut self, pitch: usize) -> Self {
        self.destination_pitch = pitch;
        self
    }

    /// Checks that the rows, `pitch` apart, lie within `len` elements.
    fn require_fit(self, pitch: usize, len: usize) -> Result<()> {
        let width = self.width;
        if pitch < width {
            return Err(Error::invalid(format!(
                "rows of {width} elements need a pitch of at least that, not {pitch}"
            )));
        }
        if self.count == 0 || width == 0 {
            return Ok(());
        }
        let start = (self.count - 1).saturating_mul(pitch);
        match start.saturating_add(width) {
            end if end <= len => Ok(()),
            end => Err(Error::OutOfRange { start, end, len }),
        }
    }
}

/// A 2D copy that has bytes and lies within its buffers. Pitches are in bytes.
struct Plan {
    first: Transfer,
    rows: usize,
    source_pitch: usize,
    destination_pitch: usize,
}

impl Plan {
    /// `None` if there is nothing to copy.
    fn new<T>(from: &Span<T>, to: &Span<T>, rows: Rows) -> Result<Option<Self>> {
        rows.require_fit(rows.source_pitch, from.len)?;
        rows.require_fit(rows.destination_pitch, to.len)?;
        if [rows.count, rows.width, size_of::<T>()].contains(&0) {
            return Ok(None);
        }
        let gapless = [rows.source_pitch, rows.destination_pitch] == [rows.width; 2];
        let rows =
            if gapless || rows.count == 1 { Rows::new(1, rows.count * rows.width) } else { rows };
        // Nothing overflows: each of these is now at most a buffer's size.
        Ok(Some(Self {
            first: Transfer::new(from, to, rows.width),
            rows: rows.count,
            source_pitch: rows.source_pitch * size_of::<T>(),
            destination_pitch: rows.destination_pitch * size_of::<T>(),
        }))
    }

    fn row(&self, index: usize) -> Transfer {
        Transfer {
            from: self.first.from.offset(index * self.source_pitch),
            to: self.first.to.offset(index * self.destination_pitch),
            ..self.first
        }
    }

    /// Whether each row would be copied onto itself.
    fn is_identity(&self) -> bool {
        self.first.from == self.first.to && self.source_pitch == self.destination_pitch
    }

    /// Whether any source row shares a byte with any destination row. Interleaved rows do not.
    fn overlaps(&self) -> bool {
        let (base, width) = (self.first.to.get().addr(), self.first.bytes);
        (0..self.rows).any(|index| {
            let start = self.row(index).from.get().addr();
            // Only the last destination row that starts before this row's end can reach it.
            (start + width - 1).checked_sub(base).is_some_and(|offset| {
                let nearest = (offset / self.destination_pitch).min(self.rows - 1);
                base + nearest * self.destination_pitch + width > start
            })
        })
    }
}

impl Stream {
    /// Queues a copy of [`Rows`] from pinned memory into a device buffer.
    ///
    /// Any shape that fits the buffers works. One with more than the runtime's 5,242,880 rows is
    /// split. Rows over its 5,000,000 bytes go one by one, as all do where it has no 2D copy.
    #[doc(alias("aclrtMemcpy2dAsync", "aclrtMemcpy2d"))]
    pub fn upload_2d<T: Pod>(
        &self,
        from: &PinnedBuffer<T>,
        to: &DeviceBuffer<T>,
        rows: Rows,
    ) -> Result<()> {
        self.admit_write(&to.0)?;
        let Some(plan) = Plan::new(&from.0, &to.0, rows)? else {
            return Ok(());
        };
        let uses = [Use::pinned_read(&from.0.resource), to.used()];
        // SAFETY: the plan was checked against the buffers in `uses`.
        unsafe { self.copy_rows(&plan, uses, sys::ACL_MEMCPY_HOST_TO_DEVICE) }
    }

    /// Queues a copy of [`Rows`] from a device buffer into pinned memory, as
    /// [`upload_2d`](Self::upload_2d) does the other way.
    #[doc(alias("aclrtMemcpy2dAsync", "aclrtMemcpy2d"))]
    pub fn download_2d<T: Pod>(
        &self,
        from: &DeviceBuffer<T>,
        to: &PinnedBuffer<T>,
        rows: Rows,
    ) -> Result<()> {
        let Some(plan) = Plan::new(&from.0, &to.0, rows)? else {
            return Ok(());
        };
        let uses = [Use::pinned_write(&to.0.resource), from.used()];
        // SAFETY: the plan was checked against the buffers in `uses`.
        unsafe { self.copy_rows(&plan, uses, sys::ACL_MEMCPY_DEVICE_TO_HOST) }
    }

    /// Queues a copy of [`Rows`] between two device buffers. The rows of the two sides may
    /// interleave, but not partly overlap. Each row is a task for the device, also in a graph.
    /// Without [`Feature::DeviceCopy2d`] each is a runtime call too.
    #[doc(alias = "aclrtMemcpy2dAsync")]
    pub fn copy_2d<T: Pod>(
        &self,
        from: &DeviceBuffer<T>,
        to: &DeviceBuffer<T>,
        rows: Rows,
    ) -> Result<()> {
        self.admit_write(&to.0)?;
        let Some(plan) = Plan::new(&from.0, &to.0, rows)? else {
            return Ok(());
        };
        if from.0.overlaps(&to.0) && !plan.is_identity() && plan.overlaps() {
            return Err(Error::invalid(
                "the rows of the two sides overlap: go through a third buffer",
            ));
        }
        let uses = [from.used(), to.used()];
        // SAFETY: the plan was checked against the buffers in `uses`.
        unsafe { self.copy_rows(&plan, uses, sys::ACL_MEMCPY_DEVICE_TO_DEVICE) }
    }

    /// # Safety
    ///
    /// Every row of `plan` must lie within `uses`.
    unsafe fn copy_rows(
        &self,
        plan: &Plan,
        uses: [Use<'_>; 2],
        kind: sys::aclrtMemcpyKind,
    ) -> Result<()> {
        let device = self.device();
        let mut at_once = plan.rows > 1
            && plan.first.bytes <= MAX_ROW_BYTES
            && (kind != sys::ACL_MEMCPY_DEVICE_TO_DEVICE || device.supports(Feature::DeviceCopy2d));
        self.enqueue(Work::Other, uses, |_| {
            let mut done = 0;
            while at_once && done < plan.rows {
                let (first, rows) = (plan.row(done), MAX_ROWS.min(plan.rows - done));
                // SAFETY: these are rows of the plan, which `uses` keeps alive and the host away from.
                let outcome = unsafe {
                    call!(
                        device,
                        aclrtMemcpy2dAsync(
                            first.to.get(),
                            plan.destination_pitch,
                            first.from.get(),
                            plan.source_pitch,
                            first.bytes,
                            rows,
                            kind,
                            self.as_raw(),
                        )
                    )
                };
                match outcome {
                    // Boards on which host and device are one have no 2D copy.
                    Err(Error::Unsupported { .. }) => at_once = false,
                    Err(error) => return Err(error),
                    Ok(()) => done += rows,
                }
            }
            // SAFETY: as above.
            (done..plan.rows).try_for_each(|index| unsafe { plan.row(index).submit(self, kind) })
        })
    }
}
