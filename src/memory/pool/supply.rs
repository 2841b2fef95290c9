//! Getting the pool's memory from the runtime, and giving it back.
//!
//! With virtual memory, a segment is a reservation as large as the device's memory, and pieces are
//! mapped into it where that costs least. Without it, each segment is one allocation, and one piece.

use std::collections::{BTreeMap, HashMap};
use std::convert::identity;
use std::sync::Arc;
use std::{mem, ptr};

use parking_lot::Mutex;

use super::cache::{Cache, Request, State, Taken};
use super::ranges::{Id, Shelf, Users};
use crate::call::Handle;
use crate::device::Device;
use crate::error::{Error, Exhausted, Result};
use crate::ledger::{Heap, Ledger, Object, Pending};
use crate::memory::AllocationPolicy;
use crate::memory::mapping::PADDING;
use crate::product::Feature;

/// A piece goes back only whole, so any buffer in it pins all of it. Small pieces cost more calls.
/// Growth is therefore cut into this many, unless they would be larger than `LARGEST_PIECE`.
const PIECES: usize = 8;
const LARGEST_PIECE: usize = 20 << 20;

/// Without virtual memory, requests of up to half this size share segments of this size.
const SMALL_SEGMENT: usize = 2 << 20;
/// A larger segment serves no request that is this many times smaller, which would pin it.
const WORST_FIT: usize = 4;

/// Memory that the runtime takes back only whole.
struct Piece {
    len: usize,
    object: Arc<Object>,
    is_mapped: bool,
}

/// What a device with virtual memory says about it.
#[derive(Clone, Copy)]
struct Paging {
    granule: usize,
    total: usize,
}

#[derive(Default)]
pub(super) struct Supply {
    /// Once it is known.
    paging: Option<Option<Paging>>,
    /// By their addresses.
    reservations: BTreeMap<usize, Arc<Object>>,
    pieces: BTreeMap<usize, Piece>,
    /// The bytes in `pieces`.
    held: usize,
    /// The most bytes that were not idle when the pool had to grow.
    busiest: usize,
    /// The ranges of pieces that were given to the ledger. They stay lent until they are unmapped.
    leaving: HashMap<usize, Id>,
    unmapped: Arc<Mutex<Vec<usize>>>,
}

/// A piece that the pool has let go of, and the work that it must outlive.
type Released = Vec<(Arc<Object>, Pending)>;

/// Lent addresses that need memory.
struct Gap {
    id: Id,
    start: usize,
    len: usize,
    reservation: Arc<Object>,
}

impl State {
    /// Lets go of pieces that lie wholly on `chosen` shelves, until that makes `enough` bytes.
    fn release(&mut self, chosen: impl Fn(Shelf) -> bool, enough: usize) -> Released {
        let Self { ranges, supply, .. } = self;
        let is_chosen = |id: &Id| chosen(ranges[*id].shelf);
        let free = ranges.shelves().filter(|&it| chosen(it)).flat_map(|shelf| ranges.on(shelf));
        let mut runs: Vec<_> = free
            .filter(|&id| ranges.below(id).filter(is_chosen).is_none())
            .filter_map(|id| Some((id, ranges.upwards(id).take_while(is_chosen).last()?)))
            .map(|(first, last)| (first, ranges[first].start..ranges[last].end()))
            .collect();
        // Short runs are the least likely to serve a request.
        runs.sort_by_key(|(_, run)| run.len());
        let (mut released, target) = (Released::new(), supply.held.saturating_sub(enough));
        for (mut id, run) in runs {
            while supply.held > target
                && let Some((&start, piece)) = supply.pieces.range(run.clone()).next()
                && start + piece.len <= run.end
            {
                let piece = supply.pieces.remove(&start).expect("was just found");
                let first = ranges.upwards(id).find(|&id| ranges[id].end() > start);
                let mut marks = Pending::new();
                id = ranges.carve(first.expect("is in the run"), start, piece.len, |part| {
                    marks.extend_from_slice(part.users.marks());
                });
                match piece.is_mapped {
                    true => _ = supply.leaving.insert(start, id),
                    false => ranges.remove_segment(id),
                }
                supply.held -= piece.len;
                released.push((piece.object, marks));
            }
        }
        released
    }

    /// Lets go of idle pieces, if growing by `growth` would hold over 1.5 times what was ever needed.
    fn make_room(&mut self, request: Request, growth: usize, granule: usize) -> Released {
        let supply = &mut self.supply;
        supply.busiest = supply.busiest.max(supply.held - self.ranges.bytes_on(Shelf::IDLE));
        let needed = supply.busiest.max(self.peak).max(self.in_use() + request.counted);
        let limit = needed.saturating_add(needed / 2).saturating_add(granule);
        if self.supply.held + growth <= limit {
            return Released::new();
        }
        // The growth may have counted on what goes now.
        let excess = (self.supply.held + request.size.max(growth) + granule) - limit;
        self.release(|shelf| shelf == Shelf::IDLE, excess)
    }

    /// The vacant ranges to map, and how much of each, for the request to fit with the least growth.
    fn plan(&mut self, request: Request, granule: usize) -> Option<Vec<(Id, usize)>> {
        let Self { ranges, supply, .. } = self;
        for start in mem::take(&mut *supply.unmapped.lock()) {
            if let Some(id) = supply.leaving.remove(&start) {
                ranges.put(id, Shelf::VACANT, Users::None);
            }
        }
        let usable = |id: &Id| request.taker.can_use(&ranges[*id]);
        let plans = ranges.on(Shelf::VACANT).filter_map(|vacant| {
            let below = std::iter::successors(Some(vacant), |&id| ranges.below(id).filter(usable));
            let end = ranges[below.last()?].start + request.size;
            let mut gaps = Vec::new();
            for id in ranges.upwards(vacant) {
                let range = &ranges[id];
                if range.shelf == Shelf::VACANT {
                    let len = end.saturating_sub(range.start).next_multiple_of(granule);
                    gaps.extend((len > 0).then_some((id, len.min(range.len))));
                } else if !usable(&id) {
                    return None;
                }
                if range.end() >= end {
                    return Some((growth_of(&gaps), end, gaps));
                }
            }
            None
        });
        plans.min().map(|(_, _, gaps)| gaps)
    }

    fn lend_gap(&mut self, id: Id, len: usize) -> Gap {
        let start = self.ranges[id].start;
        let reservation = self.supply.reservations.range(..=start).next_back();
        let reservation = reservation.expect("vacant addresses are reserved").1.clone();
        Gap { id: self.ranges.carve(id, start, len, |_| {}), start, len, reservation }
    }

    fn add_piece(&mut self, start: usize, piece: Piece) {
        self.supply.held += piece.len;
        self.supply.pieces.insert(start, piece);
    }
}

fn growth_of(gaps: &[(Id, usize)]) -> usize {
    gaps.iter().map(|&(_, len)| len).sum()
}

fn retire(released: Released, ledger: &Ledger) {
    released.into_iter().for_each(|(object, marks)| ledger.retire(object, marks.into_iter()));
}

impl Cache {
    /// Hands every free piece to the ledger, which frees it once idle. Says whether there was one.
    pub fn trim(&self, ledger: &Ledger) -> bool {
        let released = self.lock().release(Shelf::is_cached, usize::MAX);
        let has_released = !released.is_empty();
        retire(released, ledger);
        has_released
    }

    /// Lets go of everything. For when the device has no handle, and so no buffer, left.
    pub fn close(&self, ledger: &Ledger) {
        self.trim(ledger);
        let reservations = mem::take(&mut self.lock().supply.reservations);
        reservations.into_values().for_each(|it| ledger.retire(it, std::iter::empty()));
    }
}

impl Device {
    /// Serves a request that the pool's free memory did not.
    #[cold]
    pub(super) fn grow_pool(&self, request: Request) -> Result<Taken> {
        let (cache, ledger) = (self.cache(), self.ledger());
        // Streams may have finished with their memory, unseen by the host.
        for stream in cache.busy_streams() {
            let shelf = Shelf::stream(stream);
            ledger
                .poll(stream, !matches!(request.taker, super::Taker::Stream(own) if own == shelf));
        }
        // So may graphs, with what their task groups used to hold.
        ledger.collect();
        if let Some(taken) = cache.take(request, ledger, identity) {
            return Ok(taken);
        }
        self.allocate(Heap::Device(self.index()), || {
            // Another thread can take the free neighbours that the growth was planned around.
            loop {
                if let Some(taken) = cache.take(request, ledger, identity) {
                    return Ok(taken);
                }
                self.supply(request)?;
            }
        })
    }

    /// Adds idle memory for `request`. After an error the pool holds no more than before.
    fn supply(&self, request: Request) -> Result<()> {
        let grown = match self.paging()? {
            Some(paging) if request.size <= paging.total => self.map_for(request, paging),
            None if request.size <= SMALL_SEGMENT / 2 => self.add_segment(request, SMALL_SEGMENT),
            _ => return self.add_segment(request, request.size),
        };
        match grown {
            // A driver may lack virtual memory, or the device have no whole granule left.
            Err(error)
                if error.is_out_of(Exhausted::Memory)
                    || matches!(error, Error::Unsupported { .. }) =>
            {
                self.add_segment(request, request.size)
            }
            grown => grown,
        }
    }

    fn paging(&self) -> Result<Option<Paging>> {
        if let Some(known) = self.cache().lock().supply.paging {
            return Ok(known);
        }
        let ask = || {
            self.require(Feature::GrowableBuffers)?;
            let paging = Paging { granule: self.granule()?, total: self.memory()?.total };
            self.add_reservation(paging).map(|()| paging)
        };
        let paging = match ask() {
            Err(Error::Unsupported { .. }) => None,
            Err(error) if error.is_out_of(Exhausted::Memory) => return Ok(None),
            paging => Some(paging?),
        };
        Ok(*self.cache().lock().supply.paging.get_or_insert(paging))
    }

    fn add_reservation(&self, paging: Paging) -> Result<()> {
        let len = paging.total.max(1).next_multiple_of(paging.granule);
        let (base, reservation) = self.reserve(len)?;
        let (start, mut state) = (base.get().expose_provenance(), self.cache().lock());
        state.supply.reservations.insert(start, reservation);
        let id = state.ranges.add_segment(start, len, 0);
        state.ranges.put(id, Shelf::VACANT, Users::None);
        Ok(())
    }

    fn add_segment(&self, request: Request, len: usize) -> Result<()> {
        // The runtime adds the last block's padding.
        let (address, object) = self.try_malloc(len - PADDING, AllocationPolicy::default())?;
        let (start, mut state) = (address.get().expose_provenance(), self.cache().lock());
        let released = state.make_room(request, len, SMALL_SEGMENT);
        let least = if len > SMALL_SEGMENT { len / WORST_FIT } else { 0 };
        let id = state.ranges.add_segment(start, len, least);
        state.ranges.put(id, Shelf::IDLE, Users::None);
        state.add_piece(start, Piece { len, object: Arc::new(object), is_mapped: false });
        drop(state);
        retire(released, self.ledger());
        Ok(())
    }

    fn map_for(&self, request: Request, paging: Paging) -> Result<()> {
        let (cache, granule) = (self.cache(), paging.granule);
        let mut state = cache.lock();
        let growth = state.plan(request, granule).map_or(request.size, |gaps| growth_of(&gaps));
        let released = state.make_room(request, growth, granule);
        drop(state);
        retire(released, self.ledger());

        let mut state = cache.lock();
        let Some(gaps) = state.plan(request, granule) else {
            drop(state);
            return self.add_reservation(paging);
        };
        let step = (growth_of(&gaps) / PIECES).clamp(1, LARGEST_PIECE).next_multiple_of(granule);
        let gaps: Vec<_> = gaps.into_iter().map(|(id, len)| state.lend_gap(id, len)).collect();
        let unmapped = state.supply.unmapped.clone();
        drop(state);

        let mut pieces = Vec::new();
        let mapped = gaps.iter().try_for_each(|gap| {
            (gap.start..gap.start + gap.len).step_by(step).try_for_each(|start| {
                let len = step.min(gap.start + gap.len - start);
                pieces.push((start, self.map_piece(gap, start, len, unmapped.clone())?));
                Ok(())
            })
        });
        let mut state = cache.lock();
        let shelf = if mapped.is_ok() { Shelf::IDLE } else { Shelf::VACANT };
        for gap in &gaps {
            state.ranges.put(gap.id, shelf, Users::None);
        }
        if mapped.is_ok() {
            pieces.into_iter().for_each(|(start, piece)| state.add_piece(start, piece));
            return Ok(());
        }
        // Their addresses are vacant only once they are unmapped.
        for (start, piece) in &pieces {
            let ranges = &mut state.ranges;
            let around =
                ranges.on(Shelf::VACANT).find(|&id| ranges[id].addresses().contains(start));
            let id = ranges.carve(around.expect("was just put there"), *start, piece.len, |_| {});
            state.supply.leaving.insert(*start, id);
        }
        drop(state);
        mapped
    }

    fn map_piece(
        &self,
        gap: &Gap,
        start: usize,
        len: usize,
        unmapped: Arc<Mutex<Vec<usize>>>,
    ) -> Result<Piece> {
        // SAFETY: these granules are reserved and vacant, and lent to the caller.
        let mapping =
            unsafe { self.map(Handle::new(ptr::with_exposed_provenance_mut(start)), len) }?;
        let object = Object::new(self.context(), "physical memory", move |context| {
            // SAFETY: the ledger drops this once no buffer and no work uses the piece.
            unsafe { mapping.release(context) }.inspect(|()| unmapped.lock().push(start))
        });
        let object = object.pointing_to(vec![gap.reservation.clone()]);
        let object = Arc::new(object.holding(Heap::Device(self.index()), len));
        Ok(Piece { len, object, is_mapped: true })
    }
}
