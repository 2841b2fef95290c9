//! What the threads of a random program share.

use std::any::Any;
use std::mem;
use std::sync::{Arc, Mutex};

use aclrt::{
    Device, DeviceBuffer, Event, EventFlags, Graph, GraphPool, GrowableBuffer, PinnedBuffer,
    Result, Stream, TaskGroup,
};
use aclrt_emu::Emulator;
use fastrand::Rng;

use crate::common::Kernels;

/// The length of every buffer, so that the pool's blocks are reused.
pub const LEN: usize = 8;

/// What a program does beyond ordinary work.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub threads: usize,
    /// It aborts the shared streams.
    pub aborts: bool,
    /// Some of its calls fail, and it carries on.
    pub faults: bool,
    pub forgets: bool,
}

impl Plan {
    pub fn random(rng: &mut Rng) -> Self {
        let threads = rng.usize(1..=3);
        Self {
            threads,
            // Streams that wait for an aborted one must be aborted too, before any more is queued.
            aborts: threads == 1 && rng.bool(),
            faults: rng.u8(..3) == 0,
            forgets: rng.u8(..4) == 0,
        }
    }
}

#[repr(align(4096))]
struct Page([f32; LEN]);

/// Host memory to register.
struct Owned(Box<Page>);

impl AsMut<[f32]> for Owned {
    fn as_mut(&mut self) -> &mut [f32] {
        &mut self.0.0
    }
}

pub type Handle = Arc<dyn Any + Send + Sync>;

/// A few objects of one type, which any thread may use or take away at any time.
pub struct Slots<T>([Mutex<Option<Arc<T>>>; 3]);

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T: Send + Sync + 'static> Slots<T> {
    /// One of the objects. An empty slot gets a new one from `make`.
    pub fn pick(&self, choice: usize, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let slot = &self.0[choice % self.0.len()];
        let held = slot.lock().unwrap().clone();
        held.map_or_else(
            || {
                let made = Arc::new(make()?);
                let _displaced = slot.lock().unwrap().replace(made.clone());
                Ok(made)
            },
            Ok,
        )
    }

    pub fn take(&self, choice: usize) -> Option<Handle> {
        let taken = self.0[choice % self.0.len()].lock().unwrap().take();
        taken.map(|taken| taken as Handle)
    }

    pub fn clear(&self) {
        (0..self.0.len()).for_each(|index| drop(self.take(index)));
    }
}

pub struct World {
    /// `None` on the installed runtime, which has no pauses and no injected faults.
    pub emulator: Option<Emulator>,
    pub device: Device,
    pub kernels: Kernels,
    pub plan: Plan,
    pub streams: Slots<Stream>,
    pub events: Slots<Event>,
    pub buffers: Slots<DeviceBuffer<f32>>,
    pub pinned: Slots<PinnedBuffer<f32>>,
    pub graphs: Slots<(Graph, Vec<TaskGroup>)>,
    pub graph_pools: Slots<GraphPool>,
    /// The owners of the buffers that can sleep.
    pub sleepers: Slots<Mutex<GrowableBuffer<f32>>>,
    /// Where streams are aborted, all that were ever shared: any may be waiting for another.
    pub abortable: Mutex<Vec<Arc<Stream>>>,
    pub complaints: Arc<Mutex<Vec<String>>>,
    forgotten: Mutex<Vec<Handle>>,
}

impl World {
    pub fn new(emulator: Option<&Emulator>, device: Device, plan: Plan) -> Result<Self> {
        Ok(Self {
            emulator: emulator.cloned(),
            kernels: Kernels::load(&device)?.expect("the programs need the example kernels"),
            device,
            plan,
            streams: Slots::default(),
            events: Slots::default(),
            buffers: Slots::default(),
            pinned: Slots::default(),
            graphs: Slots::default(),
            graph_pools: Slots::default(),
            sleepers: Slots::default(),
            abortable: Mutex::default(),
            complaints: Arc::default(),
            forgotten: Mutex::default(),
        })
    }

    pub fn stream(&self, choice: usize) -> Result<Arc<Stream>> {
        let stream = self.streams.pick(choice, || self.device.stream())?;
        let mut abortable = self.abortable.lock().unwrap();
        if self.plan.aborts && !abortable.iter().any(|known| Arc::ptr_eq(known, &stream)) {
            abortable.push(stream.clone());
        }
        Ok(stream)
    }

    pub fn event(&self, choice: usize) -> Result<Arc<Event>> {
        self.events.pick(choice, || self.device.event(EventFlags::SYNC))
    }

    pub fn pinned(&self, choice: usize) -> Result<Arc<PinnedBuffer<f32>>> {
        self.pinned.pick(choice, || match choice.is_multiple_of(2) && self.can_register() {
            true => Ok(self.device.register(Owned(Box::new(Page([1.0; LEN]))))?),
            false => self.device.pinned_from(&[1.0; LEN]),
        })
    }

    fn can_register(&self) -> bool {
        self.device.supports(aclrt::Feature::HostRegistration)
    }

    /// Takes any one object away from the other threads.
    pub fn take_any(&self, rng: &mut Rng) -> Option<Handle> {
        let choice = rng.usize(..);
        match rng.u8(..8) {
            0 => self.streams.take(choice),
            1 => self.events.take(choice),
            2 | 3 => self.buffers.take(choice),
            4 => self.pinned.take(choice),
            5 | 6 => self.graphs.take(choice),
            _ if rng.bool() => self.graph_pools.take(choice),
            _ => self.sleepers.take(choice),
        }
    }

    pub fn clear_faults(&self) {
        self.emulator.iter().for_each(Emulator::clear_faults);
    }

    pub fn require(&self, holds: bool, complaint: &str) {
        if !holds {
            self.complaints.lock().unwrap().push(complaint.to_owned());
        }
    }

    pub fn forget(&self, handle: Option<Handle>) {
        self.forgotten.lock().unwrap().extend(handle);
    }

    pub fn has_forgotten(&self) -> bool {
        !self.forgotten.lock().unwrap().is_empty()
    }

    pub fn drop_forgotten(&self) {
        drop(mem::take(&mut *self.forgotten.lock().unwrap()));
    }

    pub fn drop_shared(&self) {
        self.streams.clear();
        self.events.clear();
        self.buffers.clear();
        self.pinned.clear();
        self.graphs.clear();
        self.graph_pools.clear();
        self.sleepers.clear();
        self.abortable.lock().unwrap().clear();
    }
}
