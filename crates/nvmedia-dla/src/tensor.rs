//! Tensors, and the host's access to them.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use std::{ptr, slice};

use crate::ffi::{Handle, call, create, lock};
use crate::progress::{Deadline, Storage, Task};
use crate::{Error, MediaStatus, Result, Runtime, sys};

/// One input or output of a loadable. See [`Tensor`] for an example.
#[derive(Debug, Clone)]
#[doc(alias = "NvMediaDlaTensorDescriptor")]
pub struct TensorDescriptor(pub(crate) sys::NvMediaDlaTensorDescriptor);

impl TensorDescriptor {
    /// The tensor's name in the network.
    pub fn name(&self) -> String {
        let bytes = self.0.name.map(|character| character.to_ne_bytes()[0]);
        let name = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        String::from_utf8_lossy(name).into_owned()
    }

    /// The extents N, C, H and W, whatever their order in memory.
    pub fn shape(&self) -> [u32; 4] {
        [
            sys::NVM_TENSOR_ATTR_4D_N,
            sys::NVM_TENSOR_ATTR_4D_C,
            sys::NVM_TENSOR_ATTR_4D_H,
            sys::NVM_TENSOR_ATTR_4D_W,
        ]
        .map(|key| self.attr(key))
    }

    /// The size of an element.
    pub fn bits_per_element(&self) -> u32 {
        self.attr(sys::NVM_TENSOR_ATTR_BITS_PER_ELEMENT)
    }

    /// The C descriptor, with the remaining attributes.
    pub fn as_raw(&self) -> &sys::NvMediaDlaTensorDescriptor {
        &self.0
    }

    fn attrs(&self) -> &[sys::NvMediaTensorAttr] {
        let all = &self.0.tensorAttrs;
        all.get(..self.0.numAttrs as usize).unwrap_or(all)
    }

    fn attr(&self, key: sys::NvMediaTensorAttrType) -> u32 {
        let attr = self.attrs().iter().find(|attr| attr.type_ == key);
        attr.map_or(0, |attr| attr.value)
    }
}

/// Memory that tasks read and write. Clones are the same tensor, and engines with which it is
/// registered keep it alive.
///
/// The host copies in and out, after waiting up to a timeout for the tasks that use the tensor.
/// A task counts as using its inputs until the latest task with the same first output has ended.
///
/// ```
/// # let runtime = nvmedia_dla_emu::Emulator::new().runtime()?;
/// # let mut engine = runtime.engine(0, &nvmedia_dla_emu::loadable(1, 1, 4))?;
/// # let timeout = std::time::Duration::from_secs(1);
/// assert_eq!(engine.inputs()[0].shape(), [1, 1, 1, 4]);
/// let (input, output) = (engine.alloc_input(0)?, engine.alloc_output(0)?);
/// input.write(&[1, 2, 3, 4], timeout)?;
/// engine.submit(&[&input], &[&output])?;
/// assert_eq!(output.read(timeout)?, [2, 3, 4, 5]); // waits for the task
/// # Ok::<(), nvmedia_dla::Error>(())
/// ```
#[derive(Debug, Clone)]
#[doc(alias = "NvMediaTensor", alias = "NvMediaTensorDestroy")]
pub struct Tensor {
    pub(crate) storage: Arc<Storage>,
    byte_len: usize,
    /// Held across each copy and each submit, so that the two exclude each other.
    uses: Arc<Mutex<Uses>>,
}

#[derive(Debug, Default)]
pub(crate) struct Uses {
    /// Tasks that may not have ended, at most one for each output tensor.
    tasks: Vec<Task>,
    /// Whether a task, rather than the host, was the last to write.
    holds_result: bool,
}

impl Uses {
    pub(crate) fn add(&mut self, task: Task, writes: bool) {
        self.tasks.retain(|earlier| {
            !Arc::ptr_eq(&earlier.output, &task.output) && !earlier.is_known_to_have_ended()
        });
        self.tasks.push(task);
        self.holds_result |= writes;
    }
}

impl Tensor {
    /// A zeroed tensor that matches `descriptor`.
    pub(crate) fn alloc(runtime: &Runtime, descriptor: &TensorDescriptor) -> Result<Self> {
        let (functions, device) = (runtime.functions(), runtime.device());
        let attrs = descriptor.attrs();
        let permission = sys::NvSciBufAccessPerm_ReadWrite;
        let mut pair = sys::NvSciBufAttrKeyValuePair {
            key: sys::NvSciBufGeneralAttrKey_RequiredPerm,
            value: ptr::from_ref(&permission).cast(),
            len: size_of_val(&permission),
        };
        // SAFETY: each call gets live handles from the runtime or the calls before it, and arrays
        // with their true lengths. `Storage` keeps the buffer and the runtime for the tensor.
        let storage = unsafe {
            let list = create!(
                functions,
                NvSciBufAttrListCreate(runtime.buffer_module()),
                NvSciBufAttrListFree
            )?;
            call!(functions, NvSciBufAttrListSetAttrs(list.raw(), &mut pair, 1))?;
            let count = attrs.len() as u32;
            call!(
                functions,
                NvMediaTensorFillNvSciBufAttrs(device, attrs.as_ptr(), count, 0, list.raw())
            )?;
            let reconciled =
                Handle::reconciled(functions.NvSciBufAttrListFree, |out, conflicts| {
                    call!(functions, NvSciBufAttrListReconcile(&list.raw(), 1, out, conflicts))
                })?;
            let buffer = create!(functions, NvSciBufObjAlloc(reconciled.raw()), NvSciBufObjFree)?;
            let tensor = create!(
                functions,
                NvMediaTensorCreateFromNvSciBuf(device, buffer.raw()),
                NvMediaTensorDestroy
            )?;
            Storage::new(runtime, tensor, Some(buffer))
        };
        let mut tensor = Self::new(storage, 0);
        let byte_len =
            tensor.map(&mut tensor.uses(), sys::NVMEDIA_TENSOR_ACCESS_WRITE, |bytes, len| {
                // SAFETY: `map` lends `len` writable bytes.
                unsafe { bytes.write_bytes(0, len) };
                len
            })?;
        tensor.byte_len = byte_len;
        Ok(tensor)
    }

    pub(crate) fn new(storage: Arc<Storage>, byte_len: usize) -> Self {
        let uses = Arc::default();
        Self { storage, byte_len, uses }
    }

    /// The C handle, still owned by `self`.
    pub fn as_raw(&self) -> *mut sys::NvMediaTensor {
        self.storage.tensor.raw()
    }

    /// The size in bytes, with any padding that the layout has.
    pub fn byte_len(&self) -> usize {
        self.byte_len
    }

    /// Replaces all [`byte_len`](Self::byte_len) bytes, once no task uses the tensor. A task that
    /// still waits for a pre-fence counts as using the tensor, so write before submitting.
    #[doc(alias = "NvMediaTensorLock", alias = "NvMediaTensorUnlock")]
    pub fn write(&self, data: &[u8], timeout: Duration) -> Result<()> {
        let require_len = |len: usize| {
            if len == data.len() {
                return Ok(());
            }
            Err(Error::invalid(format!("the tensor holds {len} bytes, got {}", data.len())))
        };
        require_len(self.byte_len)?;
        let mut uses = self.idle(Deadline::after(timeout))?;
        self.map(&mut uses, sys::NVMEDIA_TENSOR_ACCESS_WRITE, |bytes, len| {
            // SAFETY: `map` lends `len` writable bytes, to which no reference exists.
            require_len(len).map(|()| unsafe { bytes.copy_from_nonoverlapping(data.as_ptr(), len) })
        })??;
        uses.holds_result = false;
        Ok(())
    }

    /// Copies the bytes out, once no task uses the tensor. The output of a task that failed gives
    /// [`Error::TaskFailed`].
    #[doc(alias = "NvMediaTensorLock", alias = "NvMediaTensorUnlock")]
    pub fn read(&self, timeout: Duration) -> Result<Vec<u8>> {
        let deadline = Deadline::after(timeout);
        let mut uses = self.idle(deadline)?;
        if uses.holds_result {
            self.outcome(deadline)?;
        }
        self.map(&mut uses, sys::NVMEDIA_TENSOR_ACCESS_READ, |bytes, len| {
            // SAFETY: `map` lends `len` initialised bytes, which nothing is writing.
            unsafe { slice::from_raw_parts(bytes, len) }.to_vec()
        })
    }

    /// Waits for the latest task with this output, and gives its running time or
    /// [`Error::TaskFailed`].
    #[doc(alias = "NvMediaTensorGetStatus")]
    pub fn status(&self, timeout: Duration) -> Result<Duration> {
        if !self.uses().holds_result {
            return Err(Error::OutOfOrder("only the output of a submitted task has a status"));
        }
        self.outcome(Deadline::after(timeout))
    }

    fn outcome(&self, deadline: Deadline) -> Result<Duration> {
        let task = self.storage.wait(deadline)?;
        match task.status {
            sys::NVMEDIA_STATUS_OK => Ok(Duration::from_micros(task.durationUs.into())),
            status => Err(Error::TaskFailed(MediaStatus(status))),
        }
    }

    pub(crate) fn uses(&self) -> MutexGuard<'_, Uses> {
        lock(&self.uses)
    }

    /// Takes the lock at a moment when no task uses the tensor. The waits happen outside it: the
    /// thread that will signal a pre-fence may want to submit first.
    fn idle(&self, deadline: Deadline) -> Result<MutexGuard<'_, Uses>> {
        let mut has_waited = false;
        loop {
            let mut uses = self.uses();
            uses.tasks.retain(|task| !task.is_known_to_have_ended());
            if uses.tasks.is_empty() {
                return Ok(uses);
            }
            if has_waited && deadline.remaining().is_zero() {
                return Err(deadline.missed());
            }
            let tasks = uses.tasks.clone();
            drop(uses);
            for task in tasks {
                task.output.wait(deadline)?;
            }
            has_waited = true;
        }
    }

    /// Lends the tensor's memory and its length to `copy`, under the lock that `idle` took.
    fn map<R>(
        &self,
        idle: &mut Uses,
        access: sys::NvMediaTensorLockAccess,
        copy: impl FnOnce(*mut u8, usize) -> R,
    ) -> Result<R> {
        debug_assert!(idle.tasks.is_empty());
        let functions = self.storage.runtime.functions();
        let mut map = sys::NvMediaTensorSurfaceMap::default();
        // SAFETY: the tensor is live, and `idle` shows that no other thread has it locked.
        unsafe { call!(functions, NvMediaTensorLock(self.as_raw(), access, &mut map)) }?;
        // SAFETY: the tensor is locked, and the "release" of this handle unlocks it.
        let _unlock = unsafe { Handle::new(self.as_raw(), functions.NvMediaTensorUnlock) }?;
        if map.mapping.is_null() {
            return Err(Error::invalid("the tensor was allocated without CPU access"));
        }
        Ok(copy(map.mapping.cast(), map.size as usize))
    }

    pub(crate) fn as_data(&self) -> sys::NvMediaDlaData {
        sys::NvMediaDlaData {
            type_: sys::NVMEDIA_DLA_DATA_TYPE_TENSOR,
            pointer: sys::NvMediaDlaDataPointer { tensor: self.as_raw() },
        }
    }
}
