//! NvMediaDla: engines, loadables, and running tasks.

use std::collections::{HashMap, HashSet, VecDeque};
use std::mem;
use std::time::Duration;

use nvmedia_dla::Version;
use nvmedia_dla::sys::*;

use crate::engine_sync::Edge;
use crate::machine::{Id, Outcome, State, array, enter, enter_create, enter_when, require};
use crate::network::Network;
use crate::sci_sync::Point;
use crate::tensor::Tensor;

const BAD: NvMediaStatus = NVMEDIA_STATUS_BAD_PARAMETER;
const ERROR: NvMediaStatus = NVMEDIA_STATUS_ERROR;
const DLAS: u16 = 2;
const MAX_HANDLES: usize = 16;
const MAX_TASKS: u32 = 16;

#[derive(Debug, Default)]
pub struct Engine {
    /// Zero until initialised.
    depth: usize,
    current: Option<Network>,
    loaded: bool,
    pub tensors: HashSet<Id>,
    pub objects: HashMap<Id, NvMediaNvSciSyncObjType>,
    pub pre_fences: Vec<Point>,
    pub sof: Edge,
    pub eof: Edge,
    pub has_submitted: bool,
    pub queue: VecDeque<Task>,
}

#[derive(Debug)]
struct Loadable(Option<Network>);

#[derive(Debug, Clone)]
pub struct Task {
    /// Rises with each submit on the machine.
    number: usize,
    network: Network,
    inputs: Vec<Id>,
    pub outputs: Vec<Id>,
    pre_fences: Vec<Point>,
    sof: Option<Point>,
    eof: Option<Point>,
}

impl Task {
    pub fn uses(&self, tensor: Id) -> bool {
        self.inputs.contains(&tensor) || self.outputs.contains(&tensor)
    }

    pub fn uses_object(&self, object: Id) -> bool {
        let mut points = self.pre_fences.iter().chain(&self.sof).chain(&self.eof);
        points.any(|point| point.object == object)
    }
}

impl State {
    pub fn is_drive_os_5(&self) -> bool {
        self.version < Version::new(1, 3)
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.all::<Engine>().flat_map(|(_, engine)| &engine.queue)
    }

    /// Starts or ends the newest task that can run. False if none can.
    pub fn step(&mut self) -> bool {
        let next = self
            .all::<Engine>()
            .filter_map(|(id, engine)| Some((id, engine.queue.front()?)))
            .filter(|(_, task)| task.pre_fences.iter().all(|&point| self.has_expired(point)))
            .max_by_key(|(_, task)| task.number);
        let Some((engine, task)) = next.filter(|_| !self.paused) else {
            return false;
        };
        let task = task.clone();
        let signaled = task.sof.filter(|&start| !self.has_expired(start)).or_else(|| {
            self.finish(engine, &task);
            task.eof
        });
        if let Some(point) = signaled {
            self.timelines[point.timeline].reached += 1;
        }
        true
    }

    fn finish(&mut self, engine: Id, task: &Task) {
        let failed = mem::take(&mut self.fail_next_task) || self.compute(task).is_err();
        let status = if failed { ERROR } else { NVMEDIA_STATUS_OK };
        for &output in &task.outputs {
            if let Ok(tensor) = self.get::<Tensor>(output) {
                tensor.result = Some((engine, status));
            }
        }
        self.get::<Engine>(engine).expect("it has this task").queue.pop_front();
    }

    fn compute(&mut self, task: &Task) -> Outcome {
        if self.all::<Tensor>().any(|(id, tensor)| tensor.locked && task.uses(id)) {
            self.fault("a task ran on a tensor that the host has locked");
            return Err(ERROR);
        }
        let inputs = task.inputs.iter().map(|&input| self.bytes(input).cloned());
        let result = task.network.run(&inputs.collect::<Outcome<Vec<_>>>()?);
        for &output in &task.outputs {
            self.bytes(output)?.copy_from_slice(&result);
        }
        Ok(())
    }

    /// The engine, after recording a fault if it has work left.
    fn idle_engine(&mut self, dla: Id) -> Outcome<&mut Engine> {
        if !self.get::<Engine>(dla)?.queue.is_empty() {
            self.fault("the engine has work left");
        }
        self.get(dla)
    }
}

/// Answers a query about an engine.
///
/// # Safety
/// `out` is null or a place for the answer.
unsafe fn query<T>(
    function: &'static str,
    dla: *const NvMediaDla,
    out: *mut T,
    answer: impl FnOnce(&Engine) -> Outcome<T>,
) -> NvMediaStatus {
    enter(function, dla.addr(), |state| {
        require(!out.is_null(), BAD)?;
        let answer = answer(state.get(dla.addr())?)?;
        // SAFETY: the caller's promise, and `out` is not null.
        unsafe { out.write(answer) };
        Ok(())
    })
}

pub fn create(slot: usize) -> *mut NvMediaDla {
    enter_create("NvMediaDlaCreate", slot, |state| {
        (state.all::<Engine>().count() < MAX_HANDLES).then(|| state.insert(Engine::default()))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvMediaDlaDestroy(dla: *mut NvMediaDla) -> NvMediaStatus {
    enter("NvMediaDlaDestroy", dla.addr(), |state| {
        let engine = state.idle_engine(dla.addr())?;
        if !engine.objects.is_empty() || !engine.tensors.is_empty() {
            state.fault("objects or tensors are still registered");
        }
        state.destroyed_engines.insert(dla.addr());
        state.remove::<Engine>(dla.addr())
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvMediaDlaGetNumEngines(
    dla: *const NvMediaDla,
    out: *mut u16,
) -> NvMediaStatus {
    // SAFETY: the caller passes null or a place for the result.
    unsafe { query("NvMediaDlaGetNumEngines", dla, out, |_| Ok(DLAS)) }
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvMediaDlaGetMaxOutstandingTasks(
    dla: *const NvMediaDla,
    out: *mut u32,
) -> NvMediaStatus {
    // SAFETY: the caller passes null or a place for the result.
    unsafe { query("NvMediaDlaGetMaxOutstandingTasks", dla, out, |_| Ok(MAX_TASKS)) }
}

#[unsafe(no_mangle)]
pub extern "C" fn NvMediaDlaInit(dla: *mut NvMediaDla, index: u32, tasks: u32) -> NvMediaStatus {
    enter("NvMediaDlaInit", dla.addr(), |state| {
        require(index < DLAS.into() && (1..=MAX_TASKS).contains(&tasks), BAD)?;
        state.get::<Engine>(dla.addr())?.depth = tasks as usize;
        Ok(())
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvMediaDlaLoadableCreate(
    dla: *mut NvMediaDla,
    out: *mut *mut NvMediaDlaLoadable,
) -> NvMediaStatus {
    // SAFETY: the caller passes null or a place for the result.
    let out = unsafe { out.as_mut() };
    enter("NvMediaDlaLoadableCreate", dla.addr(), |state| {
        require(state.get::<Engine>(dla.addr())?.depth > 0, ERROR)?;
        state.create(out, Loadable(None))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvMediaDlaLoadableDestroy(
    dla: *const NvMediaDla,
    loadable: *mut NvMediaDlaLoadable,
) -> NvMediaStatus {
    enter("NvMediaDlaLoadableDestroy", dla.addr(), |state| {
        state.idle_engine(dla.addr())?;
        state.remove::<Loadable>(loadable.addr())
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvMediaDlaAppendLoadable(
    dla: *const NvMediaDla,
    binary: NvMediaDlaBinaryLoadable,
    loadable: *mut NvMediaDlaLoadable,
) -> NvMediaStatus {
    // SAFETY: the caller passes as many bytes as it states.
    let bytes = unsafe { array(binary.loadable, binary.loadableSize as usize) };
    enter("NvMediaDlaAppendLoadable", dla.addr(), |state| {
        state.get::<Engine>(dla.addr())?;
        require(!bytes.is_empty(), BAD)?;
        state.get::<Loadable>(loadable.addr())?.0 = Some(Network::parse(bytes).ok_or(ERROR)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvMediaDlaSetCurrentLoadable(
    dla: *mut NvMediaDla,
    loadable: *const NvMediaDlaLoadable,
) -> NvMediaStatus {
    enter("NvMediaDlaSetCurrentLoadable", dla.addr(), |state| {
        let network = state.get::<Loadable>(loadable.addr())?.0.ok_or(ERROR)?;
        state.get::<Engine>(dla.addr())?.current = Some(network);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvMediaDlaLoadLoadable(dla: *mut NvMediaDla) -> NvMediaStatus {
    enter("NvMediaDlaLoadLoadable", dla.addr(), |state| {
        let engine = state.get::<Engine>(dla.addr())?;
        engine.loaded = engine.current.is_some();
        require(engine.loaded, ERROR)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvMediaDlaRemoveLoadable(dla: *mut NvMediaDla) -> NvMediaStatus {
    enter("NvMediaDlaRemoveLoadable", dla.addr(), |state| {
        require(mem::take(&mut state.idle_engine(dla.addr())?.loaded), ERROR)
    })
}

/// Defines the count and descriptor queries for the network's inputs or outputs.
macro_rules! describe {
    ($side:ident, $count:ident, $descriptor:ident) => {
        /// # Safety
        /// Pointers are null or valid, as for the C function.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $count(dla: *const NvMediaDla, out: *mut i32) -> NvMediaStatus {
            let count = |engine: &Engine| Ok(engine.current.ok_or(ERROR)?.$side.into());
            // SAFETY: the caller passes null or a place for the result.
            unsafe { query(stringify!($count), dla, out, count) }
        }

        /// # Safety
        /// Pointers are null or valid, as for the C function.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $descriptor(
            dla: *const NvMediaDla,
            index: u32,
            out: *mut NvMediaDlaTensorDescriptor,
        ) -> NvMediaStatus {
            let describe = |engine: &Engine| {
                let network = engine.current.ok_or(ERROR)?;
                require(index < network.$side.into(), BAD)?;
                Ok(network.descriptor(&format!("{}[{index}]", stringify!($side))))
            };
            // SAFETY: the caller passes null or a place for the result.
            unsafe { query(stringify!($descriptor), dla, out, describe) }
        }
    };
}

describe!(inputs, NvMediaDlaGetNumOfInputTensors, NvMediaDlaGetInputTensorDescriptor);
describe!(outputs, NvMediaDlaGetNumOfOutputTensors, NvMediaDlaGetOutputTensorDescriptor);

fn tensor_of(data: &NvMediaDlaData) -> Id {
    data.pointer.tensor.addr()
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvMediaDlaDataRegister(
    dla: *const NvMediaDla,
    data: *const NvMediaDlaData,
    flags: u32,
) -> NvMediaStatus {
    // SAFETY: the caller passes null or valid data.
    let tensor = unsafe { data.as_ref() }.map_or(0, tensor_of);
    enter("NvMediaDlaDataRegister", dla.addr(), |state| {
        require(flags == 0, BAD)?;
        state.get::<Tensor>(tensor)?;
        let engine = state.get::<Engine>(dla.addr())?;
        require(engine.current.is_some() && engine.tensors.insert(tensor), ERROR)
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvMediaDlaDataUnregister(
    dla: *const NvMediaDla,
    data: *const NvMediaDlaData,
) -> NvMediaStatus {
    // SAFETY: the caller passes null or valid data.
    let tensor = unsafe { data.as_ref() }.map_or(0, tensor_of);
    enter("NvMediaDlaDataUnregister", dla.addr(), |state| {
        state.get::<Tensor>(tensor)?;
        if state.get::<Engine>(dla.addr())?.queue.iter().any(|task| task.uses(tensor)) {
            state.fault("a task uses the tensor");
        }
        require(state.get::<Engine>(dla.addr())?.tensors.remove(&tensor), ERROR)
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvMediaDlaSubmit(
    dla: *mut NvMediaDla,
    inputs: *const NvMediaDlaArgs,
    scratch: *const NvMediaDlaArgs,
    outputs: *const NvMediaDlaArgs,
    millis: u32,
) -> NvMediaStatus {
    let [inputs, outputs] = [inputs, outputs].map(|args| {
        // SAFETY: the caller passes null or arguments with as much data as they state.
        let data = unsafe { args.as_ref().map(|args| array(args.dlaData, args.numArgs as usize)) };
        data.map(|data| data.iter().map(tensor_of).collect::<Vec<_>>()).ok_or(BAD)
    });
    let dla = dla.addr();
    let has_room = |state: &State| {
        state.peek(dla).is_none_or(|engine: &Engine| engine.queue.len() < engine.depth)
    };
    enter_when("NvMediaDlaSubmit", dla, Duration::ZERO, has_room, |state| {
        let (inputs, outputs) = (inputs?, outputs?);
        require(scratch.is_null() && millis <= 1_000_000, BAD)?;
        let engine = state.get::<Engine>(dla)?;
        let network = engine.current.filter(|_| engine.loaded).ok_or(ERROR)?;
        let objects = [engine.sof.object, engine.eof.object];
        let mut valid =
            (inputs.len(), outputs.len()) == (network.inputs.into(), network.outputs.into());
        for &tensor in inputs.iter().chain(&outputs) {
            valid &= state.bytes(tensor)?.len() == network.len.into();
            valid &= state.get::<Engine>(dla)?.tensors.contains(&tensor);
        }
        require(valid, NVMEDIA_STATUS_NOT_SUPPORTED)?;
        // NVIDIA does not say what a full queue does.
        require(has_room(state), ERROR)?;

        let [sof, eof] = objects.map(|object| object.map(|id| state.reserve(id)).transpose());
        let (sof, eof, number) = (sof?, eof?, state.calls.len());
        let engine = state.get::<Engine>(dla)?;
        (engine.sof.latest, engine.eof.latest, engine.has_submitted) = (sof, eof, true);
        let pre_fences = mem::take(&mut engine.pre_fences);
        engine.queue.push_back(Task { number, network, inputs, outputs, pre_fences, sof, eof });
        Ok(())
    })
}
