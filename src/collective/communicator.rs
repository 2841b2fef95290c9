//! One rank's membership of a group.

use std::ffi::{CStr, CString};
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::RootInfo;
use super::library::{Hccl, hccl};
use super::order::{DeviceTurn, Sequence};
use crate::call::Handle;
use crate::device::{Device, Resource};
use crate::error::{Error, Result};
use crate::ledger::Object;
use crate::sys;

/// One device's place in a group of ranks.
///
/// Its operations run one at a time, in the order in which they were queued. An operation on a new
/// stream waits, on the device, for all the work queued on the previous stream. So does the replay
/// of a graph that holds such an operation. Threads may share it, but then they must agree with the
/// other ranks on that order.
///
/// Dropping it does not wait. It is destroyed once its operations have ended and the graphs that
/// hold them are gone. See the [module](super) for an example.
#[doc(alias("HcclComm", "HcclCommDestroy"))]
#[doc(alias("ncclComm_t", "Comm"))]
pub struct Communicator {
    raw: Handle,
    rank: usize,
    ranks: usize,
    name: OnceLock<CString>,
    pub(super) library: Arc<Hccl>,
    pub(super) resource: Arc<Resource>,
    pub(super) sequence: Arc<Sequence>,
}

impl Communicator {
    /// Joins the group that meets at `root`, as `rank` of `ranks`, numbered from 0.
    ///
    /// This blocks until every rank has joined, or for `HCCL_CONNECT_TIMEOUT` (120 s unless set).
    /// Other threads' collectives on `device` wait meanwhile.
    ///
    /// ```
    /// use aclrt::collective::{Communicator, RootInfo};
    ///
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// # if device.product() == aclrt::Product::Atlas200I500A2 { return Ok(()) }
    /// let alone = Communicator::new(&device, &RootInfo::new(&device)?, 0, 1)?;
    /// assert_eq!((alone.rank(), alone.ranks()), (0, 1));
    /// # Ok::<(), aclrt::Error>(())
    /// ```
    #[doc(alias = "HcclCommInitRootInfo")]
    pub fn new(device: &Device, root: &RootInfo, rank: usize, ranks: usize) -> Result<Self> {
        let (own, size) = (raw_rank(rank, ranks)?, raw_count(ranks)?);
        let (library, turn) = (Hccl::of(device)?, DeviceTurn::of(device));
        // HCCL takes device memory and streams. A second attempt would not find the others.
        device.cache().trim(device.ledger());
        device.ledger().collect_all();
        let (root, mut raw) = (root.as_bytes().as_ptr().cast(), Handle::NULL);
        let taken = (turn.take()?, device.taking_queues());
        // SAFETY: the root info has the C type's size, and it and `raw` outlive the call.
        unsafe {
            hccl!(library, device.context(), HcclCommInitRootInfo(size, root, own, raw.out()))
        }?;
        drop(taken);
        Ok(Self::owning(device, &library, raw, rank, ranks))
    }

    /// Makes a group of distinct devices of this host. Each one's position is its rank.
    #[doc(alias = "HcclCommInitAll")]
    pub fn all(devices: &[Device]) -> Result<Vec<Self>> {
        let Some(first) = devices.first() else {
            return Err(Error::invalid("a group needs at least one device"));
        };
        let mut sorted: Vec<_> = devices.iter().collect();
        sorted.sort_by_key(|device| device.index());
        for pair in sorted.windows(2) {
            pair[0].require_peer(pair[1])?;
            if pair[0] == pair[1] {
                return Err(Error::invalid(format!(
                    "device {} is listed twice, but can hold only one rank of a group",
                    pair[0].index()
                )));
            }
        }
        let (library, size) = (Hccl::of(first)?, raw_count(devices.len())?);
        devices.iter().for_each(|device| _ = device.cache().trim(device.ledger()));
        first.ledger().collect_all();
        let mut indices: Vec<_> = devices.iter().map(|device| device.index() as i32).collect();
        let mut handles = vec![Handle::NULL; devices.len()];
        // In order of index, so that two such calls cannot wait for each other.
        let turns: Vec<_> = sorted.iter().map(|device| DeviceTurn::of(device)).collect();
        let taken = turns.iter().zip(sorted);
        let taken = taken.map(|(turn, device)| Ok((turn.take()?, device.taking_queues())));
        let taken = taken.collect::<Result<Vec<_>>>()?;
        // SAFETY: both arrays have `size` entries and outlive the call. A `Handle` is a pointer.
        unsafe {
            hccl!(
                library,
                first.context(),
                HcclCommInitAll(size, indices.as_mut_ptr(), handles.as_mut_ptr().cast())
            )
        }?;
        drop(taken);
        let ranks = devices.iter().zip(handles).enumerate();
        Ok(ranks
            .map(|(rank, (device, raw))| Self::owning(device, &library, raw, rank, devices.len()))
            .collect())
    }

    fn owning(
        device: &Device,
        library: &Arc<Hccl>,
        raw: Handle,
        rank: usize,
        ranks: usize,
    ) -> Self {
        let owner = library.clone();
        // Without the device's turn, since a drop must not wait. HCCL allows that of an idle one.
        let object = Object::new(device.context(), "a communicator", move |context| {
            // SAFETY: the ledger drops this once no handle, graph or queued work uses it.
            unsafe { hccl!(owner, context, HcclCommDestroy(raw.get())) }
        });
        Self {
            raw,
            rank,
            ranks,
            name: OnceLock::new(),
            library: library.clone(),
            resource: Resource::new(device, Some(object)),
            sequence: Sequence::new(DeviceTurn::of(device)),
        }
    }

    /// This rank's number, from 0.
    #[doc(alias = "HcclGetRankId")]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many ranks the group has.
    #[doc(alias = "HcclGetRankSize")]
    pub fn ranks(&self) -> usize {
        self.ranks
    }

    /// HCCL's name for the group, by which operators and other libraries find it. To pass it to an
    /// operator, declare that parameter as `&Communicator`, which also orders the call.
    #[doc(alias = "HcclGetCommName")]
    pub fn name(&self) -> Result<&CStr> {
        if let Some(name) = self.name.get() {
            return Ok(name);
        }
        // HCCL writes at most 128 bytes, so the last stays zero.
        let mut bytes = [0u8; 129];
        let (context, out) = (self.device().context(), bytes.as_mut_ptr().cast());
        // SAFETY: the communicator is live, and `bytes` has room and outlives the call.
        unsafe { hccl!(self.library, context, HcclGetCommName(self.as_raw(), out)) }?;
        let name = CStr::from_bytes_until_nul(&bytes).expect("the last byte is zero");
        Ok(self.name.get_or_init(|| name.into()))
    }

    /// The device that this rank runs on.
    pub fn device(&self) -> &Device {
        &self.resource.device
    }

    /// Fails if the network has reported an error on a link to another host. It does not wait, so
    /// a watchdog thread can call it while the rank is stuck. Ascend 950 does not support it.
    #[doc(alias = "HcclGetCommAsyncError")]
    pub fn check_network(&self) -> Result<()> {
        let mut state = sys::HCCL_SUCCESS;
        // SAFETY: the communicator is live, and `state` outlives the call.
        unsafe {
            hccl!(
                self.library,
                self.device().context(),
                HcclGetCommAsyncError(self.as_raw(), &mut state)
            )
        }?;
        if state == sys::HCCL_SUCCESS {
            return Ok(());
        }
        let advice = "check the other ranks, and make a new communicator";
        Err(self.library.error("HcclGetCommAsyncError", state, advice))
    }

    /// HCCL's handle. Calls made through it are not ordered with this crate's.
    pub fn as_raw(&self) -> sys::HcclComm {
        self.raw.get()
    }
}

fn raw_count(ranks: usize) -> Result<u32> {
    u32::try_from(ranks).map_err(|_| Error::invalid(format!("a group cannot have {ranks} ranks")))
}

pub(super) fn raw_rank(rank: usize, ranks: usize) -> Result<u32> {
    if rank < ranks {
        return raw_count(rank);
    }
    Err(Error::invalid(format!("there is no rank {rank}: the group has {ranks}, numbered from 0")))
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Communicator")
            .field("rank", &self.rank)
            .field("ranks", &self.ranks)
            .field("device", &self.device().index())
            .finish()
    }
}
