//! A machine's state, and how a C call reaches it.
//!
//! A handle is a number that is never reused, with its machine's slot in the low bits. So a stale
//! handle is a recorded fault, never a wild pointer.

use std::any::{self, Any};
use std::collections::{HashMap, HashSet};
use std::fmt::Debug;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};

use nvmedia_dla::Version;
use nvmedia_dla::sys::*;

use crate::Failure;
use crate::sci_sync::Timeline;

pub const NEWEST: Version = Version::new(1, 6);
pub const SLOTS: usize = 128;
/// The slot of the machine behind the exported symbols.
pub const EXPORTED: usize = 0;

static MACHINES: Mutex<[Weak<Machine>; SLOTS]> = Mutex::new([const { Weak::new() }; SLOTS]);
static EXPORTED_MACHINE: LazyLock<Arc<Machine>> = LazyLock::new(|| Machine::new(EXPORTED, NEWEST));

pub type Id = usize;
/// The error is the code that the C function returns.
pub type Outcome<T = ()> = Result<T, u32>;

#[derive(Debug)]
pub struct Machine {
    pub slot: usize,
    pub changed: Condvar,
    /// Notified when `State::blocked` rises.
    pub blocked: Condvar,
    state: Mutex<State>,
}

impl Machine {
    fn new(slot: usize, version: Version) -> Arc<Self> {
        let state = State {
            slot,
            version,
            paused: false,
            blocked: 0,
            fail_next_task: false,
            injection: None,
            calls: Vec::new(),
            current_call: "",
            faults: Vec::new(),
            objects: HashMap::new(),
            timelines: Vec::new(),
            destroyed_engines: HashSet::new(),
        };
        Arc::new(Self {
            slot,
            changed: Condvar::new(),
            blocked: Condvar::new(),
            state: Mutex::new(state),
        })
    }

    pub fn install(version: Version) -> Arc<Self> {
        let mut machines = MACHINES.lock().unwrap();
        let Some(slot) = (EXPORTED + 1..SLOTS).find(|&slot| machines[slot].strong_count() == 0)
        else {
            drop(machines);
            panic!("at most {} emulators can exist at once", SLOTS - 1);
        };
        let machine = Self::new(slot, version);
        machines[slot] = Arc::downgrade(&machine);
        machine
    }

    fn of(handle: Id) -> Option<Arc<Self>> {
        match handle % SLOTS {
            _ if handle == 0 => None,
            EXPORTED => Some(EXPORTED_MACHINE.clone()),
            slot => MACHINES.lock().unwrap()[slot].upgrade(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

#[derive(Debug)]
pub struct State {
    slot: usize,
    pub version: Version,
    pub paused: bool,
    /// How many threads are waiting inside a call.
    pub blocked: usize,
    pub fail_next_task: bool,
    pub injection: Option<(usize, Failure)>,
    pub calls: Vec<&'static str>,
    current_call: &'static str,
    pub faults: Vec<String>,
    objects: HashMap<Id, Box<dyn Object>>,
    pub timelines: Vec<Timeline>,
    pub destroyed_engines: HashSet<Id>,
}

/// What a handle can stand for.
pub trait Object: Any + Debug + Send {}
impl<T: Any + Debug + Send> Object for T {}

impl State {
    pub fn insert<H>(&mut self, object: impl Object) -> *mut H {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let id = NEXT.fetch_add(1, Ordering::Relaxed) * SLOTS + self.slot;
        self.objects.insert(id, Box::new(object));
        ptr::without_provenance_mut(id)
    }

    pub fn peek<T: Object>(&self, id: Id) -> Option<&T> {
        (self.objects.get(&id)?.as_ref() as &dyn Any).downcast_ref()
    }

    /// The object behind an argument. Null is a bad parameter, and a dead handle a fault as well.
    pub fn get<T: Object>(&mut self, id: Id) -> Outcome<&mut T> {
        if self.peek::<T>(id).is_none() {
            if id != 0 {
                self.fault(&format!("not a live {}", any::type_name::<T>()));
            }
            return Err(bad_parameter(self.current_call));
        }
        let object = self.objects.get_mut(&id).expect("just seen");
        Ok((object.as_mut() as &mut dyn Any).downcast_mut().expect("just seen"))
    }

    pub fn remove<T: Object>(&mut self, id: Id) -> Outcome {
        self.get::<T>(id)?;
        self.objects.remove(&id);
        Ok(())
    }

    pub fn all<T: Object>(&self) -> impl Iterator<Item = (Id, &T)> {
        self.objects.keys().filter_map(|&id| Some((id, self.peek(id)?)))
    }

    /// Gives the caller a handle to a new object.
    pub fn create<H>(&mut self, out: Option<&mut *mut H>, object: impl Object) -> Outcome {
        let out = out.ok_or(bad_parameter(self.current_call))?;
        *out = self.insert(object);
        Ok(())
    }

    pub fn live_objects(&self) -> usize {
        self.objects.len()
    }

    pub fn fault(&mut self, what: &str) {
        self.faults.push(format!("{}: {what}", self.current_call));
    }
}

fn bad_parameter(function: &str) -> u32 {
    if function.starts_with("NvSci") {
        NvSciError_BadParameter
    } else {
        NVMEDIA_STATUS_BAD_PARAMETER
    }
}

fn general_error(function: &str) -> u32 {
    if function.starts_with("NvSci") { NvSciError_ResourceError } else { NVMEDIA_STATUS_ERROR }
}

/// Fails with `code` unless `condition` holds.
pub fn require(condition: bool, code: u32) -> Outcome {
    if condition { Ok(()) } else { Err(code) }
}

/// What routes a call that has no handle to the machine in `slot`.
pub const fn slot_handle(slot: usize) -> Id {
    SLOTS + slot
}

/// Runs the body of a C function on the machine that owns `handle`.
pub fn enter(function: &'static str, handle: Id, body: impl FnOnce(&mut State) -> Outcome) -> u32 {
    enter_when(function, handle, Duration::ZERO, |_| true, body)
}

/// Like `enter`, after running tasks until `ready` holds or `timeout` passes.
pub fn enter_when(
    function: &'static str,
    handle: Id,
    timeout: Duration,
    ready: impl Fn(&State) -> bool,
    body: impl FnOnce(&mut State) -> Outcome,
) -> u32 {
    let Some(machine) = Machine::of(handle) else {
        return bad_parameter(function);
    };
    let mut state = machine.state();
    let index = state.calls.len();
    state.calls.push(function);
    let failure = state.injection.take_if(|(at, _)| *at == index).map(|(_, failure)| failure);
    if failure == Some(Failure::BeforeEffect) {
        return general_error(function);
    }
    let start = Instant::now();
    while !ready(&state) {
        if state.step() {
            machine.changed.notify_all();
            continue;
        }
        let remaining = timeout.saturating_sub(start.elapsed());
        if remaining.is_zero() {
            break;
        }
        state.blocked += 1;
        machine.blocked.notify_all();
        state = machine.changed.wait_timeout(state, remaining).unwrap().0;
        state.blocked -= 1;
    }
    state.current_call = function;
    let outcome = body(&mut state);
    machine.changed.notify_all();
    match (outcome, failure) {
        (Err(code), _) => code,
        (Ok(()), Some(_)) => general_error(function),
        (Ok(()), None) => 0,
    }
}

/// Like `enter`, for a function that returns a new handle or null.
pub fn enter_create<H>(
    function: &'static str,
    slot: usize,
    create: impl FnOnce(&mut State) -> Option<*mut H>,
) -> *mut H {
    let mut handle = None;
    enter(function, slot_handle(slot), |state| {
        handle = create(state);
        Ok(())
    });
    handle.unwrap_or(ptr::null_mut())
}

/// Like `enter`, for a function that returns nothing and so cannot fail.
pub fn enter_void(function: &'static str, handle: Id, body: impl FnOnce(&mut State) -> Outcome) {
    if let Some(machine) = Machine::of(handle) {
        let mut state = machine.state();
        state.calls.push(function);
        state.current_call = function;
        // `State::get` has recorded the fault, and there is no way to return it.
        let _ = body(&mut state);
    }
}

/// The elements of a C array, or none if it is null.
///
/// # Safety
/// `first` is null, or points to `count` elements that outlive `'a`.
pub unsafe fn array<'a, T>(first: *const T, count: usize) -> &'a [T] {
    if first.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(first, count) }
}

/// The value of an attribute, if it has the size of a `T`.
///
/// # Safety
/// `value` is null or points to `len` bytes, and any bytes make a valid `T`.
pub unsafe fn attribute<T>(value: *const std::ffi::c_void, len: usize) -> Outcome<T> {
    require(!value.is_null() && len == size_of::<T>(), NvSciError_BadParameter)?;
    // SAFETY: the caller's promise, and the size was just checked.
    Ok(unsafe { value.cast::<T>().read_unaligned() })
}
