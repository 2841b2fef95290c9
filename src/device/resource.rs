//! Anything that queued work can use, and that must therefore outlive it.

use std::ops::Range;
use std::sync::Arc;
use std::{fmt, mem};

use super::Device;
use crate::call::{Handle, require_callable};
use crate::error::Result;
use crate::fork;
use crate::ledger::{Epoch, Gate, Holder, HostUsage, Loan, Mark, Marks, Object, Usage};
use crate::memory::{Block, Tenancy};

/// What happens to a resource when its last handle goes.
enum Backing {
    /// Nothing: it is empty, or someone else owns it.
    None,
    Owned(Arc<Object>),
    /// The same for memory from `aclrtMalloc`, with its address.
    Allocated(Arc<Object>, Handle),
    Pooled(Block),
    Tenant(Box<Tenancy>),
}

/// An allocation, a binary, an event or a callback, with the record of its uses.
pub(crate) struct Resource {
    pub device: Device,
    usage: Usage,
    /// For pinned memory, and device memory that can sleep.
    host: Option<Box<HostUsage>>,
    backing: Backing,
}

impl Resource {
    /// A resource that drops `object`, if there is one, when it is dropped and idle.
    pub fn new(device: &Device, object: Option<Object>) -> Arc<Self> {
        Arc::new(Self::owning(device, object))
    }

    /// The same for an object that lives on while something else holds it.
    pub fn sharing(device: &Device, object: Arc<Object>) -> Arc<Self> {
        Arc::new(Self::backed(device, Backing::Owned(object)))
    }

    /// The same for a whole allocation at `address`.
    pub fn allocated(device: &Device, object: Object, address: Handle) -> Arc<Self> {
        Arc::new(Self::backed(device, Backing::Allocated(Arc::new(object), address)))
    }

    /// The same for memory that the host can keep the device away from.
    pub fn gated(device: &Device, object: Option<Object>, gate: Gate) -> Arc<Self> {
        let mut resource = Self::owning(device, object);
        resource.host = Some(Box::new(HostUsage::new(gate)));
        Arc::new(resource)
    }

    /// A resource that goes back to the device's pool. The work with `mark` still uses its memory.
    #[inline(always)]
    pub fn pooled(device: &Device, block: Block, mark: Option<Mark>) -> Arc<Self> {
        let (usage, backing) = (Usage::new(Marks::starting_with(mark)), Backing::Pooled(block));
        Arc::new(Self { device: device.clone(), usage, host: None, backing })
    }

    /// Scratch memory of a capture.
    pub fn tenant(device: &Device, tenancy: Tenancy) -> Arc<Self> {
        Arc::new(Self::backed(device, Backing::Tenant(Box::new(tenancy))))
    }

    fn owning(device: &Device, object: Option<Object>) -> Self {
        Self::backed(device, object.map_or(Backing::None, |it| Backing::Owned(Arc::new(it))))
    }

    fn backed(device: &Device, backing: Backing) -> Self {
        Self { device: device.clone(), usage: Usage::default(), host: None, backing }
    }

    #[inline]
    fn tenancy(&self) -> Option<&Tenancy> {
        if let Backing::Tenant(tenancy) = &self.backing { Some(tenancy) } else { None }
    }

    /// Goes before a write that is not part of a graph.
    #[inline(always)]
    pub fn admit_outside_write(&self) -> Result<()> {
        if let Some(tenancy) = self.tenancy() {
            tenancy.note_outside_write()?;
        }
        Ok(())
    }

    /// Called by each buffer on this resource as it is dropped.
    #[inline]
    pub fn note_dropped_span(self: &Arc<Self>) {
        #[cold]
        fn end_use(resource: &Arc<Resource>, tenancy: &Tenancy) {
            // A graph takes its handle before it links, and drops it after it unlinks. So a race can
            // only hide the last buffer.
            if !fork::is_child()
                && resource.usage.with_link_count(|links| links + 1 == Arc::strong_count(resource))
                && resource.usage.marks.all().next().is_none()
            {
                tenancy.give_back();
            }
        }
        if let Some(tenancy) = self.tenancy() {
            end_use(self, tenancy);
        }
    }

    /// Blocks until the work queued so far on this resource has ended, and then runs `judge`.
    fn after_uses(&self, pending: &[Mark], judge: impl FnOnce() -> Result<()>) -> Result<()> {
        let ledger = self.device.ledger();
        let outcome = ledger.wait_for(pending).and_then(|()| judge());
        // A fresh allocation is also written in this way, and must run no users' code.
        if !pending.is_empty() {
            ledger.run_user_code();
        }
        outcome
    }

    /// Keeps device memory from falling asleep during a blocking copy.
    fn keep_awake(&self) -> Result<Option<Loan<'_>>> {
        require_callable()?;
        let borrow = |host| HostUsage::borrow(host, &self.usage, false, self.device.ledger());
        Ok(self.host.as_deref().map(borrow).transpose()?.map(|(loan, _)| loan))
    }

    /// Lets `read` copy `addresses` to the host, once the queued work has ended. Fails if they may
    /// hold a failed task's results.
    pub fn read(&self, addresses: Range<usize>, read: impl FnOnce() -> Result<()>) -> Result<()> {
        let (_awake, ledger) = (self.keep_awake()?, self.device.ledger());
        self.after_uses(&self.usage.pending(ledger)?, || self.usage.check(addresses, ledger))?;
        read()
    }

    /// Lets `write` replace `addresses` from the host, once the queued work has ended.
    pub fn overwrite(
        &self,
        addresses: Range<usize>,
        write: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (_awake, ledger) = (self.keep_awake()?, self.device.ledger());
        self.after_uses(&self.usage.pending(ledger)?, || {
            self.admit_outside_write()?;
            write()?;
            self.usage.overwritten(addresses, ledger)
        })
    }

    /// Lends pinned memory to the host, once conflicting work has ended and succeeded.
    pub fn borrow(&self, write: bool, addresses: Range<usize>) -> Result<Loan<'_>> {
        fork::check()?;
        let ledger = self.device.ledger();
        let host = self.host.as_ref().expect("only pinned memory is borrowed");
        let (loan, pending) = host.borrow(&self.usage, write, ledger)?;
        self.after_uses(&pending, || match write {
            true => host.check_write(&self.usage, addresses, ledger),
            false => host.writes.check(addresses, ledger),
        })?;
        Ok(loan)
    }

    /// Refuses all new uses until [`wake`](Self::wake), and waits for the work queued so far.
    pub fn fall_asleep(&self) -> Result<()> {
        require_callable()?;
        let host = self.host.as_ref().expect("only gated memory sleeps");
        let (loan, pending) = host.borrow(&self.usage, true, self.device.ledger())?;
        self.after_uses(&pending, || Ok(())).map(|()| mem::forget(loan))
    }

    pub fn wake(&self) {
        self.host.iter().for_each(|host| host.end_loan(true, self.device.ledger()));
    }

    /// Goes before a wait for this latch, notify or word. The result, called with the wait's epoch,
    /// makes the work behind it share the fate of whatever sets this. A capture has no epoch.
    #[inline]
    pub fn prepare_wait(&self) -> impl FnOnce(Option<&Epoch<'_>>) {
        // The wait is a new use, but must not count as one that makes the resource good again.
        let (ledger, renewed) = (self.device.ledger(), self.usage.marks.renewed());
        move |epoch| {
            if let Some(epoch) = epoch.filter(|_| ledger.has_doubts()) {
                self.usage.note_wait(epoch.mark(), renewed, ledger);
            }
        }
    }

    /// The same for the work that sets it, which may be queued after the wait.
    #[inline]
    pub fn note_set(&self, epoch: Option<&Epoch<'_>>) {
        if let Some(epoch) = epoch.filter(|_| self.device.ledger().has_doubts()) {
            self.usage.note_set(epoch.mark(), self.device.ledger());
        }
    }

    /// The device memory that dropping this would free.
    pub fn bytes(&self) -> usize {
        match &self.backing {
            Backing::None => 0,
            Backing::Owned(object) | Backing::Allocated(object, _) => object.bytes,
            Backing::Pooled(block) => block.counted,
            Backing::Tenant(tenancy) => tenancy.bytes,
        }
    }

    pub fn object(&self) -> Option<&Arc<Object>> {
        match &self.backing {
            Backing::Owned(object) | Backing::Allocated(object, _) => Some(object),
            Backing::None | Backing::Pooled(_) | Backing::Tenant(_) => None,
        }
    }

    /// The allocation and its address, if this is one from `aclrtMalloc`.
    pub fn allocation(&self) -> Option<(&Arc<Object>, Handle)> {
        if let Backing::Allocated(object, at) = &self.backing { Some((object, *at)) } else { None }
    }

    pub(super) fn link(&self, write: bool, holder: &Arc<Holder>) -> Result<()> {
        self.tenancy().inspect(|tenancy| tenancy.note_graph(holder));
        match &self.host {
            Some(host) => host.link(&self.usage, write, holder)?,
            None => self.usage.link(holder),
        }
        Ok(())
    }

    /// Links a graph that will not be replayed again, even if the memory is asleep.
    pub(super) fn link_finished(&self, holder: &Arc<Holder>) {
        self.usage.link(holder);
    }

    pub(super) fn unlink(&self, write: bool, holder: &Arc<Holder>) {
        self.usage.unlink(holder, self.device.ledger());
        if let Some(host) = &self.host {
            host.unlink(write, holder, self.device.ledger());
        }
    }
}

impl Drop for Resource {
    #[inline]
    fn drop(&mut self) {
        // No graph holds the resource any more, so its own marks are all there is.
        let ledger = self.device.ledger();
        let (backing, marks) = (mem::replace(&mut self.backing, Backing::None), &self.usage.marks);
        if fork::is_child() {
            return mem::forget(backing);
        }
        if let Some(host) = &self.host {
            host.close(ledger);
        }
        match backing {
            Backing::None => {}
            Backing::Owned(object) | Backing::Allocated(object, _) => {
                ledger.retire(object, marks.pending(ledger));
            }
            Backing::Pooled(block) => self.device.cache().put(block, marks, ledger),
            Backing::Tenant(mut tenancy) => tenancy.end(&self.device, marks),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Access {
    /// Not pinned memory, so reading and writing are all one.
    Device,
    /// The same, and it may belong to another device of the runtime.
    Peer,
    PinnedRead,
    PinnedWrite,
}

/// Something that one piece of work touches, for [`Stream::enqueue_raw`](crate::Stream::enqueue_raw).
///
/// Make one with `into()` from a reference to a [`DeviceBuffer`](crate::DeviceBuffer), a
/// [`Kernel`](crate::Kernel), a [`ResettableEvent`](crate::ResettableEvent), a
/// [`RawObject`](crate::RawObject) or a [`Notify`](crate::Notify), or to a tensor. For pinned
/// memory, use [`reading`](Self::reading) or [`writing`](Self::writing).
#[derive(Clone, Copy)]
pub struct Use<'a> {
    pub(super) resource: &'a Arc<Resource>,
    access: Access,
}

impl<'a> Use<'a> {
    /// For anything but pinned memory.
    #[inline(always)]
    pub(crate) fn new(resource: &'a Arc<Resource>) -> Self {
        Self { resource, access: Access::Device }
    }

    /// For device memory that may be on another device of the same runtime.
    pub(crate) fn peer(resource: &'a Arc<Resource>) -> Self {
        Self { access: Access::Peer, ..Self::new(resource) }
    }

    #[inline(always)]
    pub(crate) fn pinned_read(resource: &'a Arc<Resource>) -> Self {
        Self { resource, access: Access::PinnedRead }
    }

    #[inline(always)]
    pub(crate) fn pinned_write(resource: &'a Arc<Resource>) -> Self {
        Self { resource, access: Access::PinnedWrite }
    }

    /// Notes that the work is captured on `stream`.
    pub(crate) fn note_captured_on(self, stream: Handle) {
        self.resource.tenancy().inspect(|tenancy| tenancy.note_stream(stream));
    }

    pub(crate) fn is_pinned(self) -> bool {
        matches!(self.access, Access::PinnedRead | Access::PinnedWrite)
    }

    #[inline(always)]
    pub(super) fn writes_pinned(self) -> bool {
        self.access == Access::PinnedWrite
    }

    #[inline(always)]
    pub(super) fn check(self, device: &Device) -> Result<()> {
        match self.access {
            Access::Peer => device.require_peer(&self.resource.device),
            _ => device.require_same(&self.resource.device),
        }
    }

    /// Notes that work on `device` uses the resource. The caller holds the stream's lock.
    #[inline(always)]
    pub(crate) fn mark(self, device: &Device, mark: Mark) -> Result<()> {
        if self.access == Access::Device
            && self.resource.device == *device
            && self.resource.host.is_none()
        {
            self.resource.usage.marks.add(mark, device.ledger());
            return Ok(());
        }
        self.mark_checked(device, mark)
    }

    #[inline(never)]
    fn mark_checked(self, device: &Device, mark: Mark) -> Result<()> {
        self.check(device)?;
        let Resource { usage, host, .. } = &**self.resource;
        let note = |usage: &Usage| usage.marks.add(mark, device.ledger());
        match host {
            Some(host) => host.admit(usage, self.writes_pinned(), note)?,
            None => note(usage),
        }
        Ok(())
    }
}

impl fmt::Debug for Use<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Use").field("access", &self.access).finish_non_exhaustive()
    }
}

/// All the resources of one piece of work.
pub(crate) trait Uses<'a>: Sized {
    fn into_uses(self) -> impl Iterator<Item = Use<'a>>;

    /// Notes that work on `device` uses them. The caller holds the stream's lock.
    #[inline(always)]
    fn mark(self, device: &Device, mark: Mark) -> Result<()> {
        for used in self.into_uses() {
            used.mark(device, mark)?;
        }
        Ok(())
    }
}

impl<'a, I: IntoIterator<Item = Use<'a>>> Uses<'a> for I {
    #[inline(always)]
    fn into_uses(self) -> impl Iterator<Item = Use<'a>> {
        self.into_iter()
    }
}
