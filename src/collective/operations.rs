//! Queueing collectives.

use std::ffi::c_void;

use super::communicator::raw_rank;
use super::order::Sequence;
use super::{Communicator, Element, Reduction};
use crate::device::Use;
use crate::error::{Error, ErrorCode, Result};
use crate::fork;
use crate::ledger::Kind;
use crate::memory::DeviceBuffer;
use crate::stream::{Stream, Work};
use crate::sys::{Api, HCCL_E_INTERNAL, HCCL_E_RUNTIME, HcclComm, HcclResult, aclrtStream};

/// Gives an HCCL function all its arguments but the last two, for [`Stream::operate`] to call.
/// Needs an `unsafe` block.
macro_rules! bind {
    ($function:ident($($argument:expr),*)) => {
        (stringify!($function), |api: &Api, communicator, stream| {
            api.$function.map(|function| function($($argument,)* communicator, stream))
        })
    };
}

/// [Collectives](crate::collective). The stream and the buffers are those of the communicator's
/// device. An operation on empty buffers does nothing.
impl Stream {
    /// Combines the ranks' `from` element by element, and gives every rank the result in `to`.
    /// The two have the same length, and may be the same buffer.
    #[doc(alias = "HcclAllReduce")]
    #[doc(alias = "ncclAllReduce")]
    pub fn all_reduce<T: Element>(
        &self,
        communicator: &Communicator,
        from: &DeviceBuffer<T>,
        to: &DeviceBuffer<T>,
        reduction: Reduction,
    ) -> Result<()> {
        require_equal("an all-reduce", from, to)?;
        if from.as_raw() != to.as_raw() {
            require_apart(from, to)?;
        }
        let (count, reduction) = (from.len() as u64, reduction.to_raw());
        // SAFETY: both buffers have `count` elements.
        let call =
            unsafe { bind!(HcclAllReduce(address(from), address(to), count, T::RAW, reduction)) };
        self.operate(communicator, [from, to], call)
    }

    /// Gives every rank, in `to`, all the ranks' `from` in order of rank. So `to` is
    /// [`ranks`](Communicator::ranks) times as long as `from`.
    #[doc(alias = "HcclAllGather")]
    pub fn all_gather<T: Element>(
        &self,
        communicator: &Communicator,
        from: &DeviceBuffer<T>,
        to: &DeviceBuffer<T>,
    ) -> Result<()> {
        let count = share("an all-gather's output", to, from.len(), communicator)?;
        require_apart(from, to)?;
        // SAFETY: `from` has `count` elements, and `to` as many for each rank.
        let call = unsafe { bind!(HcclAllGather(address(from), address(to), count, T::RAW)) };
        self.operate(communicator, [from, to], call)
    }

    /// Combines the ranks' `from` element by element, and gives rank `i` the `i`th part of the
    /// result in `to`. So `from` is [`ranks`](Communicator::ranks) times as long as `to`.
    #[doc(alias = "HcclReduceScatter")]
    pub fn reduce_scatter<T: Element>(
        &self,
        communicator: &Communicator,
        from: &DeviceBuffer<T>,
        to: &DeviceBuffer<T>,
        reduction: Reduction,
    ) -> Result<()> {
        let count = share("a reduce-scatter's input", from, to.len(), communicator)?;
        require_apart(from, to)?;
        let reduction = reduction.to_raw();
        // SAFETY: `to` has `count` elements, and `from` as many for each rank.
        let call = unsafe {
            bind!(HcclReduceScatter(address(from), address(to), count, T::RAW, reduction))
        };
        self.operate(communicator, [from, to], call)
    }

    /// Sends the `i`th part of `from` to rank `i`, and receives the `i`th part of `to` from it.
    /// The two have the same length, a multiple of [`ranks`](Communicator::ranks).
    #[doc(alias = "HcclAlltoAll")]
    pub fn all_to_all<T: Element>(
        &self,
        communicator: &Communicator,
        from: &DeviceBuffer<T>,
        to: &DeviceBuffer<T>,
    ) -> Result<()> {
        require_equal("an all-to-all", from, to)?;
        require_apart(from, to)?;
        let (len, ranks) = (from.len(), communicator.ranks());
        if len % ranks != 0 {
            return Err(Error::invalid(format!(
                "an all-to-all cannot split {len} elements evenly among {ranks} ranks"
            )));
        }
        let count = (len / ranks) as u64;
        // SAFETY: both buffers have `count` elements for each rank.
        let call = unsafe {
            bind!(HcclAlltoAll(address(from), count, T::RAW, address(to), count, T::RAW))
        };
        self.operate(communicator, [from, to], call)
    }

    /// Copies `buffer` of rank `root` into `buffer` of every other rank.
    #[doc(alias = "HcclBroadcast")]
    pub fn broadcast<T: Element>(
        &self,
        communicator: &Communicator,
        buffer: &DeviceBuffer<T>,
        root: usize,
    ) -> Result<()> {
        let (count, root) = (buffer.len() as u64, raw_rank(root, communicator.ranks())?);
        // SAFETY: the buffer has `count` elements.
        let call = unsafe { bind!(HcclBroadcast(address(buffer), count, T::RAW, root)) };
        self.operate(communicator, [buffer], call)
    }

    /// Sends `buffer` to rank `to`, which must [`receive`](Self::receive) the same length and type.
    ///
    /// The send ends only once it has been received, so two ranks must not both send first.
    #[doc(alias = "HcclSend")]
    pub fn send<T: Element>(
        &self,
        communicator: &Communicator,
        buffer: &DeviceBuffer<T>,
        to: usize,
    ) -> Result<()> {
        let (count, to) = (buffer.len() as u64, peer(communicator, to)?);
        // SAFETY: the buffer has `count` elements.
        let call = unsafe { bind!(HcclSend(address(buffer), count, T::RAW, to)) };
        self.operate(communicator, [buffer], call)
    }

    /// Fills `buffer` with what rank `from` [`send`](Self::send)s.
    #[doc(alias = "HcclRecv")]
    pub fn receive<T: Element>(
        &self,
        communicator: &Communicator,
        buffer: &DeviceBuffer<T>,
        from: usize,
    ) -> Result<()> {
        let (count, from) = (buffer.len() as u64, peer(communicator, from)?);
        // SAFETY: the buffer has `count` elements.
        let call = unsafe { bind!(HcclRecv(address(buffer), count, T::RAW, from)) };
        self.operate(communicator, [buffer], call)
    }

    /// Makes an HCCL call in its turn, and keeps the communicator and `buffers` alive for it.
    fn operate<T: Element, const N: usize>(
        &self,
        communicator: &Communicator,
        buffers: [&DeviceBuffer<T>; N],
        (name, call): (
            &'static str,
            impl FnOnce(&Api, HcclComm, aclrtStream) -> Option<HcclResult>,
        ),
    ) -> Result<()> {
        fork::check()?;
        self.device().require_same(communicator.device())?;
        if buffers.iter().all(|buffer| buffer.is_empty()) {
            return Ok(());
        }
        let uses = buffers.map(DeviceBuffer::used).into_iter();
        let uses = uses.chain([Use::new(&communicator.resource)]);
        let invoke = |api: &Api| call(api, communicator.as_raw(), self.as_raw());
        let (library, context) = (&communicator.library, self.device().context());
        let enqueue = || {
            self.enqueue(Work::Other, uses, |epoch| {
                epoch.note_call(Kind::Collective, name);
                epoch.note_unstoppable();
                // SAFETY: the operations capture only numbers, addresses and buffers.
                unsafe { library.call(context, name, invoke) }.inspect_err(|error| {
                    // A capture runs nothing, and cannot end with a stream left unjoined.
                    if may_be_running(error) && !self.is_recording() {
                        epoch.poison();
                    }
                })
            })
        };
        Sequence::append([&communicator.sequence].into_iter(), self, enqueue)
    }
}

/// HCCL starts an operation on streams of its own, and only then makes the caller's wait for them.
/// These are the results of the steps in between; the others come from its checks and from linking.
fn may_be_running(error: &Error) -> bool {
    let is_result = |result| error.code() == Some(ErrorCode::new(result as i32));
    is_result(HCCL_E_RUNTIME) || is_result(HCCL_E_INTERNAL)
}

fn address<T: Element>(buffer: &DeviceBuffer<T>) -> *mut c_void {
    buffer.as_raw().cast()
}

fn require_equal<T: Element>(
    operation: &str,
    from: &DeviceBuffer<T>,
    to: &DeviceBuffer<T>,
) -> Result<()> {
    let (from, to) = (from.len(), to.len());
    if from == to {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{operation} needs buffers of one length, got {from} and {to} elements"
    )))
}

fn require_apart<T>(from: &DeviceBuffer<T>, to: &DeviceBuffer<T>) -> Result<()> {
    if from.0.overlaps(&to.0) {
        return Err(Error::invalid(
            "a collective's input and output overlap: only an all-reduce works in place, on one buffer",
        ));
    }
    Ok(())
}

/// Gives `each` as a count, if `whole` has that many elements for every rank.
fn share<T: Element>(
    role: &str,
    whole: &DeviceBuffer<T>,
    each: usize,
    communicator: &Communicator,
) -> Result<u64> {
    let (len, ranks) = (whole.len(), communicator.ranks());
    if each.checked_mul(ranks) == Some(len) {
        return Ok(each as u64);
    }
    Err(Error::invalid(format!(
        "{role} needs {each} elements for each of {ranks} ranks, got {len} in all"
    )))
}

fn peer(communicator: &Communicator, rank: usize) -> Result<u32> {
    if rank == communicator.rank() {
        return Err(Error::invalid(format!(
            "rank {rank} cannot be its own peer: use `Stream::copy`"
        )));
    }
    raw_rank(rank, communicator.ranks())
}
