//! An engine with its loadable, tensors and tasks.

use std::collections::BTreeMap;
use std::ptr;
use std::time::Duration;

use crate::ffi::{Handle, call};
use crate::progress::Storage;
use crate::registry::Frames;
use crate::sys::{self, Functions};
use crate::teardown::{self, RegisteredTensor, Resources};
use crate::{Error, MediaStatus, Result, Runtime, Tensor, TensorDescriptor};

/// A queue of tasks on one DLA, which all run one loadable (a network that TensorRT compiled).
///
/// `Drop` is [`close`](Self::close), with one difference. If the engine is busy while a
/// [`CpuSignaler`](crate::CpuSignaler) has fences that it has not signaled, waiting could deadlock.
/// The teardown is then delayed until a signaler is dropped or another engine is opened.
///
/// ```
/// # let runtime = nvmedia_dla_emu::Emulator::new().runtime()?;
/// # let loadable = nvmedia_dla_emu::loadable(1, 1, 4);
/// let mut engine = runtime.engine(0, &loadable)?;
/// let (input, output) = (engine.alloc_input(0)?, engine.alloc_output(0)?);
/// engine.submit(&[&input], &[&output])?;
/// engine.close()?; // waits for the task
/// output.status(std::time::Duration::ZERO)?;
/// # Ok::<(), nvmedia_dla::Error>(())
/// ```
#[derive(Debug)]
#[doc(alias = "NvMediaDla")]
pub struct Engine {
    /// `None` only during teardown.
    resources: Option<Resources>,
    pub(crate) frames: Frames,
    inputs: Vec<TensorDescriptor>,
    outputs: Vec<TensorDescriptor>,
    task_timeout_millis: u32,
}

impl Runtime {
    /// Opens DLA number `index` with its deepest queue, and loads `loadable`. The loadable is
    /// trusted like any other code.
    #[doc(alias = "NvMediaDlaCreate", alias = "NvMediaDlaInit")]
    #[doc(alias = "NvMediaDlaAppendLoadable", alias = "NvMediaDlaLoadLoadable")]
    pub fn engine(&self, index: u32, loadable: &[u8]) -> Result<Engine> {
        if loadable.is_empty() {
            return Err(Error::invalid("the loadable is empty"));
        }
        // A process has few handles, and deferred engines hold some.
        teardown::resume_deferred(self);
        let create = self.functions().NvMediaDlaCreate;
        // SAFETY: the call has no preconditions, and teardown destroys what it gives.
        let dla = unsafe { Handle::new(create.map_or(ptr::null_mut(), |create| create()), None) }
            .map_err(|_| Error::no_handle("NvMediaDlaCreate"))?;
        let mut engine = Engine::new(Resources::new(self, dla, false));
        engine.init(index)?;
        engine.load(loadable)?;
        engine.described()
    }
}

impl Engine {
    fn new(resources: Resources) -> Self {
        Self {
            resources: Some(resources),
            frames: Frames::default(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            task_timeout_millis: sys::NVMEDIA_DLA_DEFAULT_TASKTIMEOUT,
        }
    }

    fn init(&mut self, index: u32) -> Result<()> {
        let (functions, dla) = (self.functions(), self.as_raw());
        let (mut count, mut depth) = (0, 0);
        // SAFETY: the engine is live, and the results go to locals.
        unsafe {
            call!(functions, NvMediaDlaGetNumEngines(dla, &mut count))?;
            call!(functions, NvMediaDlaGetMaxOutstandingTasks(dla, &mut depth))?;
        }
        if index >= count.into() {
            return Err(Error::invalid(format!(
                "there is no DLA {index}; this machine has {count}"
            )));
        }
        // SAFETY: the engine is live and not yet initialised.
        unsafe { call!(functions, NvMediaDlaInit(dla, index, depth)) }
    }

    fn load(&mut self, bytes: &[u8]) -> Result<()> {
        let held = self.resources_mut();
        let (functions, dla) = (held.runtime.functions(), held.dla.raw());
        held.binary = bytes.to_vec();
        let binary = sys::NvMediaDlaBinaryLoadable {
            loadable: held.binary.as_ptr(),
            loadableSize: held.binary.len() as u64,
        };
        let mut loadable = ptr::null_mut();
        // SAFETY: the engine is initialised and has no loadable. `held` keeps the handle and the
        // bytes until teardown.
        unsafe {
            call!(functions, NvMediaDlaLoadableCreate(dla, &mut loadable))?;
            held.loadable = Some(Handle::new(loadable, None)?);
            call!(functions, NvMediaDlaAppendLoadable(dla, binary, loadable))?;
            call!(functions, NvMediaDlaSetCurrentLoadable(dla, loadable))?;
            call!(functions, NvMediaDlaLoadLoadable(dla))?;
        }
        held.loaded = true;
        Ok(())
    }

    fn described(mut self) -> Result<Self> {
        let (functions, dla) = (*self.functions(), self.as_raw());
        let (mut inputs, mut outputs) = (0, 0);
        let mut raw = sys::NvMediaDlaTensorDescriptor::default();
        // SAFETY: the engine has a current loadable, and the results go to locals.
        unsafe {
            call!(functions, NvMediaDlaGetNumOfInputTensors(dla, &mut inputs))?;
            call!(functions, NvMediaDlaGetNumOfOutputTensors(dla, &mut outputs))?;
            for index in (0..inputs).map(i32::cast_unsigned) {
                call!(functions, NvMediaDlaGetInputTensorDescriptor(dla, index, &mut raw))?;
                self.inputs.push(TensorDescriptor(raw));
            }
            for index in (0..outputs).map(i32::cast_unsigned) {
                call!(functions, NvMediaDlaGetOutputTensorDescriptor(dla, index, &mut raw))?;
                self.outputs.push(TensorDescriptor(raw));
            }
        }
        if self.outputs.is_empty() {
            return Err(Error::invalid("the loadable has no output to show that a task has ended"));
        }
        Ok(self)
    }

    /// Wraps an engine that C code created and still owns. Teardown undoes only the registrations
    /// made through the returned `Engine`.
    ///
    /// # Safety
    /// `raw` comes from `runtime`'s libraries, has a loadable loaded, and has had no sync object
    /// registered and no task submitted. Nothing else uses or destroys it until
    /// [`close`](Self::close) returns `Ok`; a drop does not tell whether teardown has finished.
    pub unsafe fn from_raw(runtime: &Runtime, raw: *mut sys::NvMediaDla) -> Result<Self> {
        // SAFETY: the caller's promise.
        let dla = unsafe { Handle::new(raw, None) }?;
        Self::new(Resources::new(runtime, dla, true)).described()
    }

    /// The C handle, still owned by `self`.
    pub fn as_raw(&self) -> *mut sys::NvMediaDla {
        self.resources().dla.raw()
    }

    /// The loadable's inputs, in the order that [`submit`](Self::submit) takes them.
    #[doc(alias = "NvMediaDlaGetInputTensorDescriptor")]
    pub fn inputs(&self) -> &[TensorDescriptor] {
        &self.inputs
    }

    /// The loadable's outputs, in the order that [`submit`](Self::submit) takes them.
    #[doc(alias = "NvMediaDlaGetOutputTensorDescriptor")]
    pub fn outputs(&self) -> &[TensorDescriptor] {
        &self.outputs
    }

    /// Allocates a zeroed tensor for input number `index`, and registers it until teardown.
    #[doc(alias = "NvMediaTensorCreateFromNvSciBuf")]
    pub fn alloc_input(&mut self, index: usize) -> Result<Tensor> {
        let tensor = self.alloc("input", &self.inputs, index)?;
        self.hold(tensor, true)
    }

    /// Allocates a zeroed tensor for output number `index`, and registers it until teardown.
    #[doc(alias = "NvMediaTensorCreateFromNvSciBuf")]
    pub fn alloc_output(&mut self, index: usize) -> Result<Tensor> {
        let tensor = self.alloc("output", &self.outputs, index)?;
        self.hold(tensor, true)
    }

    fn alloc(&self, side: &str, descriptors: &[TensorDescriptor], index: usize) -> Result<Tensor> {
        let descriptor = descriptors.get(index).ok_or_else(|| {
            Error::invalid(format!(
                "there is no {side} {index}; the loadable has {}",
                descriptors.len()
            ))
        })?;
        Tensor::alloc(self.runtime(), descriptor)
    }

    /// Registers another engine's tensor until teardown, for use as an input. Fences must order the
    /// two engines: without fences, this engine reads stale data.
    #[doc(alias = "NvMediaDlaDataRegister")]
    pub fn register_input(&mut self, tensor: &Tensor) -> Result<()> {
        self.hold(tensor.clone(), false).map(drop)
    }

    /// Wraps a tensor of `byte_len` bytes that C code created and still owns. The tensor is
    /// registered until teardown as if this engine had allocated it.
    ///
    /// # Safety
    /// `raw` comes from this runtime's libraries, is initialised, and is neither registered with
    /// this engine nor adopted already. Nothing else uses it while a task or a method of the result
    /// does. It stays live until the result and its clones are dropped, and every engine with
    /// which it was registered is closed.
    pub unsafe fn adopt_tensor(
        &mut self,
        raw: *mut sys::NvMediaTensor,
        byte_len: usize,
    ) -> Result<Tensor> {
        // SAFETY: the caller's promise.
        let handle = unsafe { Handle::new(raw, None) }?;
        let storage = Storage::new(self.runtime(), handle, None);
        self.hold(Tensor::new(storage, byte_len), true)
    }

    fn hold(&mut self, tensor: Tensor, writable: bool) -> Result<Tensor> {
        self.runtime().require_same(&tensor.storage.runtime)?;
        let key = tensor.as_raw().addr();
        if self.resources().tensors.contains_key(&key) {
            return Err(Error::invalid("the tensor is already registered with this engine"));
        }
        let (functions, dla, data) = (self.functions(), self.as_raw(), tensor.as_data());
        // SAFETY: both are live, and the engine keeps the tensor for as long as it is registered.
        unsafe {
            call!(functions, NvMediaDlaDataRegister(dla, &data, 0)).inspect_err(|_| {
                // In case it took effect. If not, this is refused.
                let _ = call!(functions, NvMediaDlaDataUnregister(dla, &data));
            })
        }?;
        let entry = RegisteredTensor { tensor: tensor.clone(), writable };
        self.resources_mut().tensors.insert(key, entry);
        Ok(tensor)
    }

    /// Sets how long each later task may take, from 1 ms to 1,000 s. The default is 100 s.
    pub fn set_task_timeout(&mut self, timeout: Duration) -> Result<()> {
        self.task_timeout_millis = match u32::try_from(timeout.as_millis()) {
            Ok(millis @ 1..=1_000_000) => millis,
            _ => {
                return Err(Error::invalid(format!(
                    "a task timeout is 1 ms to 1,000 s, got {timeout:?}"
                )));
            }
        };
        Ok(())
    }

    /// Sets how long teardown waits for the work before it leaks the engine. The default is 10 s.
    pub fn set_teardown_timeout(&mut self, timeout: Duration) {
        self.resources_mut().teardown_timeout = timeout;
    }

    /// Queues a task, which takes all inserted pre-fences and starts when they have expired.
    ///
    /// If the library fails the call or finds that a tensor does not match its descriptor, NVIDIA
    /// does not say whether the pre-fences were taken. Insert them again before another try.
    #[doc(alias = "NvMediaDlaSubmit")]
    pub fn submit(&mut self, inputs: &[&Tensor], outputs: &[&Tensor]) -> Result<()> {
        self.check_tensors(inputs, outputs)?;
        self.check_frame_objects()?;
        let as_data = |tensors: &[&Tensor]| tensors.iter().map(|tensor| tensor.as_data()).collect();
        let mut data: [Vec<_>; 2] = [as_data(inputs), as_data(outputs)];
        let [input_args, output_args] = data.each_mut().map(|data| sys::NvMediaDlaArgs {
            numArgs: data.len() as u32,
            dlaData: data.as_mut_ptr(),
        });
        // Each tensor is locked once, and in the same order by every thread.
        let tensors: BTreeMap<_, _> =
            inputs.iter().chain(outputs).map(|tensor| (tensor.as_raw(), tensor)).collect();
        let mut uses: BTreeMap<_, _> =
            tensors.into_iter().map(|(raw, tensor)| (raw, tensor.uses())).collect();

        let (dla, millis) = (self.as_raw(), self.task_timeout_millis);
        // SAFETY: the tensors are registered, so they live until the task has ended. The locks keep
        // the host out of them until the task is on record.
        let result = unsafe {
            call!(
                self.functions(),
                NvMediaDlaSubmit(dla, &input_args, ptr::null(), &output_args, millis)
            )
        };
        if result.as_ref().is_err_and(|error| error.is_media(MediaStatus::NOT_SUPPORTED)) {
            return Err(Error::invalid(
                "a tensor does not match the loadable's descriptor for its position",
            ));
        }
        // Any other failure may have queued the task.
        let tasks: Vec<_> = outputs.iter().map(|output| output.storage.count_write()).collect();
        for (raw, uses) in &mut uses {
            let written = outputs.iter().rposition(|output| output.as_raw() == *raw);
            uses.add(tasks[written.unwrap_or(0)].clone(), written.is_some());
        }
        self.frames.last_submit_succeeded = Some(result.is_ok());
        result
    }

    fn check_tensors(&self, inputs: &[&Tensor], outputs: &[&Tensor]) -> Result<()> {
        for (side, tensors, descriptors, written) in
            [("input", inputs, &self.inputs, false), ("output", outputs, &self.outputs, true)]
        {
            let (expected, got) = (descriptors.len(), tensors.len());
            if expected != got {
                return Err(Error::invalid(format!(
                    "the loadable takes {expected} {side}(s), got {got}"
                )));
            }
            for (index, tensor) in tensors.iter().enumerate() {
                self.runtime().require_same(&tensor.storage.runtime)?;
                let problem = match self.resources().tensors.get(&tensor.as_raw().addr()) {
                    None if !written => "is not registered with this engine; call `register_input`",
                    Some(entry) if entry.writable || !written => continue,
                    _ => "belongs to another engine; use one from this engine's `alloc_output`",
                };
                return Err(Error::invalid(format!("{side} {index} {problem}")));
            }
        }
        Ok(())
    }

    /// Waits for the work, unregisters every object and tensor, and destroys the engine.
    ///
    /// If the work does not end [in time](Self::set_teardown_timeout) or a step fails, the engine
    /// and all that is registered with it are leaked, and the error is logged as well as returned.
    #[doc(alias = "NvMediaDlaUnregisterNvSciSyncObj", alias = "NvMediaDlaDestroy")]
    #[doc(alias = "NvMediaDlaDataUnregister", alias = "NvMediaDlaRemoveLoadable")]
    pub fn close(mut self) -> Result<()> {
        self.resources.take().map_or(Ok(()), teardown::close)
    }

    pub(crate) fn resources(&self) -> &Resources {
        self.resources.as_ref().expect("teardown consumes the engine")
    }

    pub(crate) fn resources_mut(&mut self) -> &mut Resources {
        self.resources.as_mut().expect("teardown consumes the engine")
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.resources().runtime
    }

    pub(crate) fn functions(&self) -> &Functions {
        self.runtime().functions()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        if let Some(resources) = self.resources.take() {
            teardown::close_or_defer(resources);
        }
    }
}
