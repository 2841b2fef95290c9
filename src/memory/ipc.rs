//! Device buffers that several processes share.
//!
//! The runtime closes exports and imports alike by their key. If a process has several under one
//! key, it closes an import, and not always the caller's. So this process opens each key once, and
//! closes its own export only after its own import.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_char;
use std::fmt;
use std::sync::{Arc, Weak};

use bytemuck::Pod;
use parking_lot::Mutex;

use super::DeviceBuffer;
use super::span::{Span, bytes_of};
use crate::call::{Context, Handle, call, require_callable};
use crate::device::{Device, Resource};
use crate::error::{Error, Exhausted, Result};
use crate::ledger::Object;
use crate::product::Feature;
use crate::sys;
use crate::user_code::Quiet;

/// With its terminator.
const KEY_LEN: usize = 65;
type Key = [u8; KEY_LEN];

/// What this process has open. The lock is held across the calls that open and close.
static OPEN: Mutex<BTreeMap<Key, Entry>> = Mutex::new(BTreeMap::new());

/// The allocations that are exported, by context and address. A second export could get the same
/// key, and change who may open the first. Taken after `OPEN`.
static EXPORTED: Mutex<BTreeSet<(usize, usize)>> = Mutex::new(BTreeSet::new());

#[derive(Default)]
struct Entry {
    /// The export, if it is this process's own. Imports point to it, and so go first.
    export: Option<Weak<Object>>,
    /// The context that it is imported into, and its address there.
    imported: Option<(Handle, Handle)>,
    /// The objects that stand for the import.
    imports: usize,
    /// A failed call may have left an import open that has no owner.
    has_stray_import: bool,
}

/// Names an [`ExportedBuffer`] to other processes on this host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IpcBufferHandle([u8; Self::LEN]);

impl IpcBufferHandle {
    /// The size of a handle in bytes.
    pub const LEN: usize = KEY_LEN + 2 * size_of::<u64>();

    /// The bytes to send.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// A handle from the bytes that another process sent.
    ///
    /// # Safety
    ///
    /// `bytes` must come from [`as_bytes`](Self::as_bytes), in a process that you trust, since they
    /// say how large the memory is. That process must keep its [`ExportedBuffer`] until the buffers
    /// opened here are dropped and their work has ended.
    pub unsafe fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let handle = bytes.try_into().map(Self).map_err(|_| {
            let (expected, given) = (Self::LEN, bytes.len());
            Error::invalid(format!("a buffer's handle has {expected} bytes, got {given}"))
        })?;
        let (key, offset, len) = handle.parts();
        let end = offset.checked_add(len).filter(|&end| bytes_of::<u8>(end).is_ok());
        if key[0] == 0 || key[KEY_LEN - 1] != 0 || end.is_none() {
            return Err(Error::invalid("these bytes are not the handle of an exported buffer"));
        }
        Ok(handle)
    }

    /// For `bytes` at `offset` of the allocation with `key`.
    fn new(key: Key, offset: usize, bytes: usize) -> Self {
        let mut handle = [0; Self::LEN];
        handle[..KEY_LEN].copy_from_slice(&key);
        handle[KEY_LEN..].copy_from_slice(bytemuck::bytes_of(&[offset as u64, bytes as u64]));
        Self(handle)
    }

    fn parts(&self) -> (Key, usize, usize) {
        let (key, numbers) = self.0.split_first_chunk().expect("a handle starts with a key");
        let [offset, bytes]: [u64; 2] = bytemuck::pod_read_unaligned(numbers);
        (*key, offset as usize, bytes as usize)
    }
}

/// A buffer that other processes can open, for as long as this lives. It keeps the allocation.
///
/// Each process waits only for its own work on the memory: order them with an
/// [`IpcEventHandle`](crate::IpcEventHandle). Drop this only after the other processes have dropped
/// their buffers.
///
/// ```
/// # let device = aclrt_emu::Emulator::new().runtime()?.device(0)?;
/// let weights = device.buffer_from(&[7u8; 4096])?;
/// let exported = weights.export()?;
/// let bytes = exported.handle().as_bytes().to_vec();
///
/// // In the other process:
/// // SAFETY: the bytes came from `as_bytes`, and the exporter keeps its export.
/// let handle = unsafe { aclrt::IpcBufferHandle::from_bytes(&bytes) }?;
/// assert_eq!(device.open_buffer::<u8>(&handle)?.to_vec()?, [7; 4096]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "aclrtIpcMemClose")]
pub struct ExportedBuffer {
    handle: IpcBufferHandle,
    _resource: Arc<Resource>,
}

impl ExportedBuffer {
    /// What another process needs for [`Device::open_buffer`].
    pub fn handle(&self) -> IpcBufferHandle {
        self.handle
    }
}

impl<T: Pod> DeviceBuffer<T> {
    /// Lets any process on this host that has the handle open the buffer. Needs
    /// [`Feature::IpcBuffers`].
    ///
    /// The memory must come from [`Device::buffer`] or a similar method, not from the pool, and
    /// fill at least a page of 4 KiB. The handle of a slice names that slice, but the other process
    /// can reach all of the allocation. An allocation has one export at a time.
    #[doc(alias = "aclrtIpcMemGetExportKey")]
    pub fn export(&self) -> Result<ExportedBuffer> {
        self.export_with(sys::ACL_RT_IPC_MEM_EXPORT_FLAG_DISABLE_PID_VALIDATION.into())
    }

    /// Like [`export`](Self::export), for only the processes with these [ids](Device::process_id).
    #[doc(alias = "aclrtIpcMemSetImportPid")]
    pub fn export_to(&self, processes: &[i32]) -> Result<ExportedBuffer> {
        if processes.is_empty() {
            return Err(Error::invalid("an export needs at least one process that may open it"));
        }
        let exported = self.export_with(sys::ACL_RT_IPC_MEM_EXPORT_FLAG_DEFAULT.into())?;
        let (key, mut ids) = (exported.handle.parts().0, processes.to_vec());
        // SAFETY: the key is a C string, and both pointers outlive the call.
        unsafe {
            call!(self.device(), aclrtIpcMemSetImportPid(text(&key), ids.as_mut_ptr(), ids.len()))
        }?;
        Ok(exported)
    }

    fn export_with(&self, flags: u64) -> Result<ExportedBuffer> {
        require_callable()?;
        let (device, _quiet) = (self.device(), Quiet::new());
        device.require(Feature::IpcBuffers)?;
        let Some((allocation, base)) = self.0.resource.allocation() else {
            return Err(Error::invalid(
                "only memory from `Device::buffer` can be exported: an empty, scratch, growable, \
                 adopted or opened buffer cannot",
            ));
        };
        let (mut key, bytes) = ([0; KEY_LEN], allocation.bytes);
        let (mut open, out) = (OPEN.lock(), key.as_mut_ptr().cast());
        let place = (device.as_raw().addr(), base.get().addr());
        if EXPORTED.lock().contains(&place) {
            return Err(Error::invalid(
                "the allocation is exported already: use that handle, and slice the opened buffer",
            ));
        }
        // SAFETY: the allocation has that size, and `key` that length.
        let exported = unsafe {
            call!(device, aclrtIpcMemGetExportKey(base.get(), bytes, out, KEY_LEN, flags))
        };
        // Only the text counts, and the runtime promises nothing of what follows it.
        let len = key.iter().position(|&byte| byte == 0).unwrap_or(KEY_LEN - 1);
        key[len..].fill(0);
        if let Err(error) = exported {
            if len > 0 && !open.contains_key(&key) {
                // SAFETY: the key is a C string. The runtime can fail after it has made the export.
                _ = unsafe { call!(device, aclrtIpcMemClose(text(&key))) };
            }
            return Err(hint(error, "shared memory must be whole pages of 4 KiB or more"));
        }
        EXPORTED.lock().insert(place);
        let object = Object::new(device.context(), "shared memory", move |context| {
            close_export(context, key, place)
        });
        let object = Arc::new(object.pointing_to(vec![allocation.clone()]));
        open.insert(key, Entry { export: Some(Arc::downgrade(&object)), ..Entry::default() });
        drop(open);
        let offset = self.0.addresses().start - base.get().addr();
        Ok(ExportedBuffer {
            handle: IpcBufferHandle::new(key, offset, self.0.bytes()),
            _resource: Resource::sharing(device, object),
        })
    }
}

impl Device {
    /// This process, as the driver knows it, for another's [`DeviceBuffer::export_to`]. In a
    /// container it differs from `std::process::id`.
    #[doc(alias = "aclrtDeviceGetBareTgid")]
    pub fn process_id(&self) -> Result<i32> {
        let mut id = 0;
        // SAFETY: `id` outlives the call.
        unsafe { call!(self, aclrtDeviceGetBareTgid(&mut id)) }?;
        Ok(id)
    }

    /// Opens a buffer that another process exported. It is closed once it is dropped and its work
    /// has ended. Needs [`Feature::IpcBuffers`].
    ///
    /// Memory of another device also needs [peer access](Self::enable_peer_access), and the runtime
    /// then allows only kernels and queued copies within this device to use it.
    #[doc(alias = "aclrtIpcMemImportByKey")]
    pub fn open_buffer<T: Pod>(&self, handle: &IpcBufferHandle) -> Result<DeviceBuffer<T>> {
        require_callable()?;
        self.require(Feature::IpcBuffers)?;
        let (key, offset, bytes) = handle.parts();
        let (base, export) = self.create(|| self.import(key))?;
        let object =
            Object::new(self.context(), "shared memory", move |context| close_import(context, key));
        let object = object.pointing_to(export.into_iter().collect()).needed_only_by_replays();
        let resource = Resource::new(self, Some(object));
        // SAFETY: a handle names bytes within its allocation, which the resource keeps open.
        DeviceBuffer::<u8>(unsafe { Span::new(resource, base.offset(offset), bytes) }).cast()
    }

    /// Gives the address, and the export if that is this process's own.
    fn import(&self, key: Key) -> Result<(Handle, Option<Arc<Object>>)> {
        const STALE: &str = "the handle may be stale: its `ExportedBuffer` must still exist, and \
                             allow this process";
        // Declared before the lock, which dropping the export takes.
        let export;
        let (mut open, context) = (OPEN.lock(), self.context().raw);
        let entry = open.get(&key);
        export = entry.and_then(|entry| entry.export.as_ref()).map(Weak::upgrade);
        let address = match entry.and_then(|entry| entry.imported) {
            _ if matches!(export, Some(None)) => return Err(Error::invalid(STALE)),
            Some((known, address)) if known == context => address,
            Some(_) => {
                return Err(Error::invalid(
                    "a process can open a buffer on only one device at a time",
                ));
            }
            None if entry.is_some_and(|entry| entry.has_stray_import) => {
                return Err(Error::invalid(
                    "this handle could not be opened or closed before: export the buffer again",
                ));
            }
            None => {
                let (mut address, flags) = (Handle::NULL, sys::ACL_RT_IPC_MEM_IMPORT_FLAG_DEFAULT);
                // SAFETY: the key is a C string, and both pointers outlive the call.
                let imported = unsafe {
                    call!(self, aclrtIpcMemImportByKey(address.out(), text(&key), flags.into()))
                };
                if let Err(error) = imported {
                    if !error.is_out_of(Exhausted::Memory) {
                        open.entry(key).and_modify(|entry| entry.has_stray_import = true);
                    }
                    return Err(hint(error, STALE));
                }
                address
            }
        };
        let entry = open.entry(key).or_default();
        (entry.imported, entry.imports) = (Some((context, address)), entry.imports + 1);
        Ok((address, export.flatten()))
    }
}

fn close_import(context: &Context, key: Key) -> Result<()> {
    let mut open = OPEN.lock();
    let Some(entry) = open.get_mut(&key) else { return Ok(()) };
    entry.imports -= 1;
    if entry.imports > 0 {
        return Ok(());
    }
    entry.imported = None;
    // SAFETY: the key is a C string, and no handle and no work uses the import any more.
    unsafe { call!(context, aclrtIpcMemClose(text(&key))) }
        .inspect_err(|_| entry.has_stray_import = true)?;
    if entry.export.is_none() {
        open.remove(&key);
    }
    Ok(())
}

fn close_export(context: &Context, key: Key, place: (usize, usize)) -> Result<()> {
    let mut open = OPEN.lock();
    EXPORTED.lock().remove(&place);
    let has_stray_import = open.remove(&key).is_some_and(|entry| entry.has_stray_import);
    // SAFETY: the key is a C string, and this process's imports of it have lost their owners.
    let close = || unsafe { call!(context, aclrtIpcMemClose(text(&key))) };
    // The first call may have closed that import instead. If not, the second one fails.
    close().inspect(|()| _ = has_stray_import.then(close))
}

fn text(key: &Key) -> *const c_char {
    key.as_ptr().cast()
}

fn hint(mut error: Error, hint: &str) -> Error {
    if let Error::Runtime(failure) = &mut error {
        failure.message = format!("{hint}. {}", failure.message).trim_end().to_owned();
    }
    error
}

impl fmt::Debug for ExportedBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Whoever has the key may be able to open the memory, so it stays out of logs.
        f.debug_struct("ExportedBuffer")
            .field("bytes", &self.handle.parts().2)
            .finish_non_exhaustive()
    }
}
