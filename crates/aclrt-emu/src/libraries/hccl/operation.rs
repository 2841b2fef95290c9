//! The calls that queue an operation.

use std::ffi::c_void;
use std::fmt;

use aclrt::sys::*;

use super::element::Element;
use super::{Channel, Group, PARAMETER, UNSUPPORTED};
use crate::api::Call;
use crate::api::entry::entry_points;
use crate::api::reduce::Reduction;
use crate::api::run::op::Op;
use crate::code::{self, Outcome, ensure};
use crate::{FindingKind, Product};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    AllReduce(Reduction),
    ReduceScatter(Reduction),
    AllGather,
    AllToAll,
    Broadcast { root: u32 },
    Transfer { from: u32, to: u32 },
}

/// What the ranks must agree on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Terms {
    pub kind: Kind,
    pub count: u64,
    pub element: &'static str,
    /// For an operation of a graph, its place among the captured ones, from 1.
    pub captured: Option<u64>,
}

impl fmt::Display for Terms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::AllReduce(reduction) => write!(f, "an all-reduce ({reduction:?})"),
            Kind::ReduceScatter(reduction) => write!(f, "a reduce-scatter ({reduction:?})"),
            Kind::AllGather => write!(f, "an all-gather"),
            Kind::AllToAll => write!(f, "an all-to-all"),
            Kind::Broadcast { root } => write!(f, "a broadcast from rank {root}"),
            Kind::Transfer { from, to } => write!(f, "a transfer from rank {from} to rank {to}"),
        }?;
        write!(f, " of {} {}", self.count, self.element)?;
        self.captured.map_or(Ok(()), |place| write!(f, " (captured operation {place})"))
    }
}

/// One rank's part in an operation.
pub(super) struct Operation {
    pub(super) communicator: usize,
    pub(super) group: usize,
    pub(super) rank: u32,
    pub(super) channel: Channel,
    pub(super) terms: Terms,
    pub(super) element: &'static Element,
    pub(super) buffers: Buffers,
}

/// The addresses that a rank reads and writes, and how many elements make one rank's share.
#[derive(Clone, Copy)]
pub(super) struct Buffers {
    pub send: usize,
    pub receive: usize,
    pub count: u64,
    data_type: HcclDataType,
}

fn buffers(send: usize, receive: usize, count: u64, data_type: HcclDataType) -> Buffers {
    Buffers { send, receive, count, data_type }
}

/// The vendor's bound on a count, which also keeps sizes in bytes from overflowing.
const MAX_COUNT: u64 = 0x7_ffff_ffff;

impl Kind {
    fn check(self, element: &Element, size: u32, product: Product) -> Outcome {
        let named = match self {
            Self::AllReduce(reduction) | Self::ReduceScatter(reduction) => {
                return element.check_reducible(reduction, product);
            }
            Self::AllGather | Self::AllToAll => return Ok(()),
            Self::Broadcast { root } => root,
            Self::Transfer { from, to } => {
                ensure!(from != to, UNSUPPORTED, "a rank cannot be its own peer");
                from.max(to)
            }
        };
        ensure!(
            product != Product::AtlasInference,
            UNSUPPORTED,
            "this product has no broadcast, send or receive"
        );
        ensure!(named < size, PARAMETER, "there is no rank {named} of {size}");
        Ok(())
    }
}

impl Buffers {
    fn check(self, element: &Element) -> Outcome {
        let count = self.count;
        ensure!(count <= MAX_COUNT, PARAMETER, "{count} elements are too many");
        for address in [self.send, self.receive] {
            ensure!(address != 0, code::INVALID_PARAM, "a buffer is null");
            ensure!(
                address % element.size == 0,
                PARAMETER,
                "{address:#x} is not aligned for {}",
                element.name
            );
        }
        Ok(())
    }
}

impl Call<'_> {
    fn operate(&mut self, kind: Kind, buffers: Buffers, handle: usize, stream: usize) -> Outcome {
        if buffers.count == 0 {
            return Ok(());
        }
        ensure!(stream != 0, code::INVALID_PARAM, "the stream is null");
        let product = self.settings.product;
        let (communicator, Group { size, .. }) = self.communicator(handle)?;
        let (group, rank, device) = (communicator.group, communicator.rank, communicator.device);
        let element = Element::from_raw(buffers.data_type, product)?;
        buffers.check(element)?;
        kind.check(element, *size, product)?;
        self.own_stream(stream)?;
        self.check_context(handle)?;
        self.enter_hccl(device)?;
        let served = self.serve(device);
        if served != device {
            let message = format!(
                "{} is for device {device}, and HCCL remembers device {served} for this thread",
                self.function
            );
            self.report(FindingKind::Misuse, message);
        }

        let channel = match kind {
            Kind::Transfer { from, to } => Channel::Pair(from.min(to), from.max(to)),
            _ => Channel::Everyone,
        };
        self.link(device, group, rank, channel)?;

        let stream = self.admit(stream)?;
        let capturing = self.streams[stream].capture.is_some();
        let communicators = &mut self.libraries.hccl().communicators;
        let captured = &mut communicators.find_mut(handle, "communicator")?.captured;
        let captured =
            capturing.then(|| *captured.entry(channel).and_modify(|n| *n += 1).or_insert(1));
        let operation = Operation {
            communicator: handle,
            group,
            rank,
            channel,
            terms: Terms { kind, count: buffers.count, element: element.name, captured },
            element,
            buffers,
        };
        self.submit(stream, Op::job(operation))
    }

    /// Links are made on first use, so that call returns only once the others have made theirs.
    fn link(&mut self, device: usize, group: usize, rank: u32, channel: Channel) -> Outcome {
        let callers = self.libraries.hccl().groups[group].callers.entry(channel);
        if !callers.or_default().insert(rank) {
            return Ok(());
        }
        let linked = |group: &Group| group.callers[&channel].len() == group.ranks(channel).len();
        let outcome = self.connect(device, group, linked, |group| group.obstacle(channel));
        if let (Err(_), Some(group)) = (&outcome, self.libraries.hccl().groups.get_mut(group)) {
            group.callers.entry(channel).or_default().remove(&rank);
        }
        outcome
    }

    fn check_context(&mut self, handle: usize) -> Outcome {
        let (context, current) = (self.context()?, self.device()?);
        let communicator = &mut self.libraries.hccl().communicators[handle];
        let device = communicator.device;
        ensure!(
            device == current,
            PARAMETER,
            "the communicator is on device {device}, and the stream on device {current}"
        );
        if *communicator.context.get_or_insert(context) != context {
            let message = format!("{} uses a communicator in a second context", self.function);
            self.report(FindingKind::Misuse, message);
        }
        Ok(())
    }

    fn reduce(
        &mut self,
        kind: fn(Reduction) -> Kind,
        reduction: HcclReduceOp,
        buffers: Buffers,
        handle: usize,
        stream: usize,
    ) -> Outcome {
        let kind = kind(Reduction::from_raw(reduction)?);
        self.operate(kind, buffers, handle, stream)
    }

    fn all_to_all(
        &mut self,
        buffers: Buffers,
        received: (u64, HcclDataType),
        handle: usize,
        stream: usize,
    ) -> Outcome {
        ensure!(
            received == (buffers.count, buffers.data_type),
            PARAMETER,
            "the count and type to receive differ from those to send"
        );
        ensure!(
            buffers.count == 0 || buffers.send != buffers.receive,
            PARAMETER,
            "the two buffers are the same"
        );
        self.operate(Kind::AllToAll, buffers, handle, stream)
    }

    /// `from` and `to` are ranks, of which `None` is the caller's.
    fn pass(
        &mut self,
        [from, to]: [Option<u32>; 2],
        buffers: Buffers,
        handle: usize,
        stream: usize,
    ) -> Outcome {
        let own = self.communicator(handle)?.0.rank;
        let (from, to) = (from.unwrap_or(own), to.unwrap_or(own));
        self.operate(Kind::Transfer { from, to }, buffers, handle, stream)
    }
}

entry_points! {
    HcclAllReduce(
        send: *mut c_void, receive: *mut c_void, count: u64, data_type: HcclDataType, reduction: HcclReduceOp,
        communicator: HcclComm, stream: aclrtStream
    ) -> HcclResult
        => reduce(Kind::AllReduce, reduction, buffers(send, receive, count, data_type), communicator, stream);
    HcclReduceScatter(
        send: *mut c_void, receive: *mut c_void, count: u64, data_type: HcclDataType, reduction: HcclReduceOp,
        communicator: HcclComm, stream: aclrtStream
    ) -> HcclResult
        => reduce(Kind::ReduceScatter, reduction, buffers(send, receive, count, data_type), communicator, stream);
    HcclAllGather(
        send: *mut c_void, receive: *mut c_void, count: u64, data_type: HcclDataType, communicator: HcclComm,
        stream: aclrtStream
    ) -> HcclResult => operate(Kind::AllGather, buffers(send, receive, count, data_type), communicator, stream);
    HcclAlltoAll(
        send: *const c_void, count: u64, data_type: HcclDataType, receive: *const c_void, receive_count: u64,
        receive_type: HcclDataType, communicator: HcclComm, stream: aclrtStream
    ) -> HcclResult
        => all_to_all(buffers(send, receive, count, data_type), (receive_count, receive_type), communicator, stream);
    HcclBroadcast(
        buffer: *mut c_void, count: u64, data_type: HcclDataType, root: u32, communicator: HcclComm, stream: aclrtStream
    ) -> HcclResult => operate(Kind::Broadcast { root }, buffers(buffer, buffer, count, data_type), communicator, stream);
    HcclSend(
        buffer: *mut c_void, count: u64, data_type: HcclDataType, to: u32, communicator: HcclComm, stream: aclrtStream
    ) -> HcclResult => pass([None, Some(to)], buffers(buffer, buffer, count, data_type), communicator, stream);
    HcclRecv(
        buffer: *mut c_void, count: u64, data_type: HcclDataType, from: u32, communicator: HcclComm, stream: aclrtStream
    ) -> HcclResult => pass([Some(from), None], buffers(buffer, buffer, count, data_type), communicator, stream);
}
