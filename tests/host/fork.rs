//! A child that is forked while other threads are inside the runtime, and so hold the crate's locks.

use std::cell::RefCell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Barrier, OnceLock};
use std::thread;
use std::time::Duration;

use aclrt::collective::{Communicator, Reduction, RootInfo};
use aclrt::model::Model;
use aclrt::ops::{self, Tensor};
use aclrt::sys::{self, Library};
use aclrt::*;
use aclrt_emu::Emulator;

use crate::common::{Kernels, Outcome, kernels};

static REAL: OnceLock<Library> = OnceLock::new();

/// Of the functions below. Every call on a device starts with `aclrtGetCurrentContext`.
static CALLS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The function in which this thread stops: it meets the barrier once there, and again to go on.
    static TRAP: RefCell<Option<(&'static str, Arc<Barrier>)>> = const { RefCell::new(None) };
}

macro_rules! shims {
    ($($function:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        fn shim(name: &str) -> Option<NonNull<c_void>> {
            $(
                /// # Safety
                ///
                /// As for the C function.
                #[allow(nonstandard_style)]
                unsafe extern "C" fn $function($($argument: $type),*) -> $result {
                    CALLS.fetch_add(1, Relaxed);
                    let is_here = |trap: &mut (&str, _)| trap.0 == stringify!($function);
                    if let Some((_, barrier)) = TRAP.with_borrow_mut(|trap| trap.take_if(|trap| is_here(trap))) {
                        barrier.wait();
                        barrier.wait();
                    }
                    // SAFETY: the arguments are the caller's.
                    unsafe { REAL.get().unwrap().api().$function.unwrap()($($argument),*) }
                }
                if name == stringify!($function) {
                    return NonNull::new($function as *mut c_void);
                }
            )*
            None
        }
    };
}

type Raw = *mut c_void;

shims! {
    aclrtGetCurrentContext(context: *mut Raw) -> i32;
    aclrtGetDeviceCount(count: *mut u32) -> i32;
    aclrtMapMem(address: Raw, size: usize, offset: usize, physical: Raw, flags: u64) -> i32;
    aclrtCreateStreamWithConfig(stream: *mut Raw, priority: u32, flags: u32) -> i32;
    aclrtMemsetAsync(to: Raw, size: usize, value: i32, count: usize, stream: Raw) -> i32;
    aclrtRecordEvent(event: Raw, stream: Raw) -> i32;
    aclrtSynchronizeStream(stream: Raw) -> i32;
    aclmdlRIExecuteAsync(graph: Raw, stream: Raw) -> i32;
    HcclGetRootInfo(root: *mut sys::HcclRootInfo) -> sys::HcclResult;
}

/// One of everything, each used once so that every cache is warm.
struct World {
    runtime: Runtime,
    device: Device,
    stream: Stream,
    event: Event,
    latch: ResettableEvent,
    notify: Notify,
    bytes: DeviceBuffer<u8>,
    floats: DeviceBuffer<f32>,
    scratch: DeviceBuffer<u8>,
    growable: GrowableBuffer<u8>,
    pinned: PinnedBuffer<u8>,
    kernels: Kernels,
    graph: Graph,
    communicator: Communicator,
    model: Model,
    completion: Completion,
}

impl World {
    fn new() -> Result<Self> {
        let real = REAL.get_or_init(|| Emulator::new().library());
        let lookup =
            |name: &std::ffi::CStr| shim(name.to_str().ok()?).or_else(|| real.symbol(name));
        // SAFETY: each shim has its function's signature, and all else is the emulator's.
        let runtime = Runtime::new(unsafe { Library::from_lookup("with traps", lookup) })?;
        let device = runtime.device(0)?;
        let (stream, bytes) = (device.stream()?, device.zeroed(8)?);
        let world = Self {
            event: device.event(EventFlags::SYNC | EventFlags::TIME_LINE)?,
            latch: device.resettable_event(EventFlags::SYNC)?,
            notify: device.notify()?,
            floats: device.zeroed(8)?,
            scratch: stream.scratch(8)?,
            growable: device.growable_buffer(8)?,
            pinned: device.pinned_zeroed(8)?,
            kernels: Kernels::load(&device)?.expect("the default product compiles kernels"),
            graph: device.capture(|capture| {
                capture.stream().callback(|| ())?;
                capture.stream().fill(&bytes, 1)
            })?,
            communicator: Communicator::new(&device, &RootInfo::new(&device)?, 0, 1)?,
            model: Model::from_bytes(&device, &aclrt_emu::ModelFile::new("empty").to_bytes())?,
            completion: stream.completion(),
            runtime,
            device,
            stream,
            bytes,
        };
        drop(world.stream.scratch::<u8>(8)?);
        world.stream.replay(&world.graph)?;
        world.stream.download(&world.bytes, &world.pinned)?;
        world.stream.record(&world.event)?;
        world.event.synchronize()?;
        world.stream.synchronize()?;
        Ok(world)
    }
}

type Call = fn(&World) -> Result<()>;

/// What another thread is doing at the fork, and the C function that it is in.
const AT_THE_FORK: [(&str, Call); 8] = [
    ("aclrtGetDeviceCount", |w| w.runtime.device(1).map(drop)),
    ("aclrtMapMem", |w| w.stream.scratch::<u8>(1 << 24).map(drop)),
    ("aclrtCreateStreamWithConfig", |w| w.device.stream().map(drop)),
    ("aclrtMemsetAsync", |w| w.stream.fill(&w.bytes, 2)),
    ("aclrtRecordEvent", |w| w.stream.record(&w.event)),
    ("aclrtSynchronizeStream", |w| w.stream.synchronize()),
    ("aclmdlRIExecuteAsync", |w| w.stream.replay(&w.graph)),
    ("HcclGetRootInfo", |w| RootInfo::new(&w.device).map(drop)),
];

macro_rules! calls {
    (|$w:ident| $($call:expr;)*) => {
        &[$((stringify!($call), |$w| { let _ = $w; $call.map(drop) })),*]
    };
}

const LONG: Duration = Duration::from_secs(600);

const IN_THE_CHILD: &[(&str, Call)] = calls! { |w|
    Runtime::load();
    Runtime::load_from("/no/such/cann");
    w.runtime.version();
    w.runtime.device_count();
    w.runtime.device(0);
    w.runtime.set_wait_timeout(None);
    w.runtime.shutdown();
    w.device.memory();
    w.device.cores();
    w.device.synchronize();
    w.device.stream();
    w.device.event(EventFlags::SYNC);
    w.device.resettable_event(EventFlags::SYNC);
    w.device.notify();
    w.device.buffer::<u8>(8);
    w.device.zeroed::<u8>(8);
    w.device.pinned_zeroed::<u8>(8);
    w.device.growable_buffer::<u8>(8);
    w.device.load_binary(&aclrt_emu::image());
    w.device.compile(&kernels::source());
    w.device.capture(|_| Ok(()));
    w.device.graph_pool();
    w.device.register(Vec::<u8>::new()).map_err(Error::from);
    w.bytes.export();
    w.stream.scratch::<u8>(8);
    w.stream.fill(&w.bytes, 0);
    w.stream.fill(&w.floats, 1.5);
    w.stream.copy(&w.bytes, &w.scratch);
    w.stream.upload(&w.pinned, &w.bytes);
    w.stream.download(&w.bytes, &w.pinned);
    w.stream.record(&w.event);
    w.stream.wait(&w.event);
    w.stream.record(&w.latch);
    w.stream.reset(&w.latch);
    w.stream.record_notify(&w.notify);
    w.stream.callback(|| ());
    w.stream.replay(&w.graph);
    w.stream.replay_with(&w.graph, |_| Ok::<_, Error>(()));
    w.stream.all_reduce(&w.communicator, &w.floats, &w.floats, Reduction::Sum);
    w.stream.query();
    w.stream.synchronize();
    w.stream.synchronize_timeout(LONG);
    w.stream.abort();
    w.stream.id();
    w.stream.stop_on_failure();
    pollster::block_on(w.stream.completion());
    pollster::block_on(w.event.completion());
    w.event.query();
    w.event.synchronize();
    w.event.synchronize_timeout(LONG);
    w.event.elapsed_since(&w.event);
    w.latch.query();
    w.latch.synchronize();
    w.bytes.to_vec();
    w.bytes.fill(0);
    w.bytes.copy_from_slice(&[0; 8]);
    w.pinned.read();
    w.pinned.write();
    w.kernels.add(&w.stream, &w.floats, &w.floats, &w.floats);
    w.kernels.add.kernel_type();
    w.graph.tasks();
    w.graph.name();
    w.graph.to_dot();
    w.graph.edit().apply();
    w.graph.update(|_| Ok::<_, Error>(()));
    Tensor::new(&w.floats, &[8]).and_then(|x| ops::silu(&w.stream, &x, &x));
    RootInfo::new(&w.device);
    Communicator::all(std::slice::from_ref(&w.device));
    w.communicator.check_network();
    Model::load(&w.device, "/no/such.om");
    w.model.run(&w.stream, &[], &[]);
    w.model.infer(&w.stream, &[]);
};

/// Runs `body` in a forked child, and says how that went wrong if it did.
fn fault_in_child(body: impl FnOnce() -> bool) -> Option<&'static str> {
    // SAFETY: the child only allocates, which the C library allows, and never returns from here.
    let status = unsafe {
        let child = libc::fork();
        assert!(child >= 0, "cannot fork");
        if child == 0 {
            // Only a hang meets this.
            libc::alarm(30);
            let before = CALLS.load(Relaxed);
            let is_right = catch_unwind(AssertUnwindSafe(body)).unwrap_or(false);
            libc::_exit(if CALLS.load(Relaxed) != before { 2 } else { i32::from(!is_right) });
        }
        let mut status = 0;
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
        status
    };
    match libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status)) {
        Some(0) => None,
        Some(2) => Some("called the runtime"),
        Some(_) => Some("did not fail with `Error::Forked`"),
        None => Some("hung or crashed"),
    }
}

fn names_the_fork(outcome: Result<()>) -> bool {
    outcome.is_err_and(|error| matches!(error, Error::Forked) && error.to_string().contains("fork"))
}

fn faults_in_children(world: &World) -> Vec<(&'static str, &'static str)> {
    let mut faults = Vec::new();
    let mut note = |what, fault: Option<_>| faults.extend(fault.map(|fault| (what, fault)));
    for (text, call) in IN_THE_CHILD {
        note(*text, fault_in_child(|| names_the_fork(call(world))));
    }
    let use_and_drop_everything = || {
        // SAFETY: the child exits next, so it never uses or drops the original.
        let World { completion, mut growable, device, .. } = unsafe { ptr::read(world) };
        device.pool().trim();
        device.pool().usage();
        names_the_fork(pollster::block_on(completion))
            && [growable.grow_to(8), growable.sleep(), growable.wake()]
                .into_iter()
                .all(names_the_fork)
    };
    note("using and dropping the handles", fault_in_child(use_and_drop_everything));
    faults
}

#[test]
fn every_call_in_a_child_fails_at_once_and_drops_call_nothing() -> Outcome {
    let world = World::new()?;
    assert_eq!(faults_in_children(&world), []);
    for (function, call) in AT_THE_FORK {
        let barrier = Arc::new(Barrier::new(2));
        let (faults, outcome) = thread::scope(|scope| {
            let other = scope.spawn(|| {
                TRAP.set(Some((function, barrier.clone())));
                let outcome = call(&world);
                if TRAP.take().is_some() {
                    barrier.wait();
                    barrier.wait();
                    panic!("{function} was not called: {outcome:?}");
                }
                outcome
            });
            barrier.wait();
            let faults = faults_in_children(&world);
            barrier.wait();
            (faults, other.join().unwrap())
        });
        assert_eq!(faults, [], "with another thread in {function}");
        // The parent is none the worse.
        outcome?;
    }
    assert_eq!(world.bytes.to_vec()?, [1; 8]);
    Ok(())
}
