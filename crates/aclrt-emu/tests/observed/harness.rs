//! Ways to state a call and its answer.

use std::fmt::Debug;
pub use std::ptr::null_mut;
use std::{ptr, thread};

pub use aclrt::sys::{
    ACL_ERROR_INVALID_PARAM as INVALID_PARAM, ACL_ERROR_RT_CONTEXT_NULL as NO_CONTEXT,
    ACL_ERROR_RT_FEATURE_NOT_SUPPORT as UNSUPPORTED, ACL_ERROR_RT_INTERNAL_ERROR as INTERNAL,
    ACL_ERROR_RT_INVALID_HANDLE as BAD_HANDLE, ACL_ERROR_RT_PARAM_INVALID as RT_PARAM_INVALID,
    ACL_ERROR_RT_STREAM_CAPTURED as CAPTURING, ACL_ERROR_RT_STREAM_NOT_CAPTURED as NOT_CAPTURING,
    ACL_EVENT_CAPTURE_STREAM_PROGRESS as PROGRESS, ACL_EVENT_SYNC as SYNC,
    ACL_EVENT_TIME_LINE as TIME_LINE, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL as GLOBAL,
    ACL_MODEL_RI_CAPTURE_MODE_RELAXED as RELAXED,
    ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL as THREAD_LOCAL,
    ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE as ACTIVE, ACL_MODEL_RI_CAPTURE_STATUS_NONE as INACTIVE,
    ACL_SUCCESS as OK, *,
};
pub use aclrt_emu::{Builder, Emulator, FindingKind, Pause, Release};

pub(crate) use crate::acl::{Acl, Handle, code, make, ok};

pub const NULL: Handle = null_mut();
pub const RECORDED: u32 = ACL_EVENT_RECORDED_STATUS_COMPLETE;
pub const UNRECORDED: u32 = ACL_EVENT_RECORDED_STATUS_NOT_READY;
/// The size of the buffers that these tests copy.
pub const LEN: usize = 64;

/// Makes each call in turn, and compares its code.
macro_rules! expect {
    ($acl:ident: $($function:ident $arguments:tt => $expected:expr;)+) => {{$(
        let code = code!($acl, $function $arguments);
        assert_eq!(code, $expected, "{}{}", stringify!($function), stringify!($arguments));
    )+}};
}

/// Calls a function whose last parameter is an output, which a failure must leave alone.
macro_rules! read {
    ($acl:expr, $function:ident($($argument:expr),*)) => {
        answer(|out| code!($acl, $function($($argument,)* out)))
    };
}

/// An output's value before the call, which no call gives.
pub trait Output: Copy + PartialEq + Debug {
    const UNTOUCHED: Self;
}

macro_rules! outputs {
    ($($type:ty),*) => {$(
        impl Output for $type {
            const UNTOUCHED: Self = <$type>::MAX;
        }
    )*};
}

outputs!(i32, u32, u64, usize, f32);

impl Output for Handle {
    const UNTOUCHED: Self = ptr::dangling_mut();
}

#[track_caller]
pub fn answer<T: Output>(call: impl FnOnce(&mut T) -> i32) -> Result<T, i32> {
    let mut out = T::UNTOUCHED;
    let code = call(&mut out);
    assert!(code == OK || out == T::UNTOUCHED, "{code} came with {out:?}");
    if code == OK { Ok(out) } else { Err(code) }
}

pub fn release_9_1() -> Acl {
    Acl::with(Emulator::builder().release(Release::V9_1))
}

pub fn older_driver() -> Acl {
    Acl::with(Emulator::builder().older_driver(true))
}

/// The newest release, 9.1, and the older driver.
pub fn settings() -> impl Iterator<Item = Builder> {
    let newest = Emulator::builder;
    let all = [newest(), newest().release(Release::V9_1), newest().older_driver(true)];
    let named = all.into_iter().zip(["newest", "9.1", "older driver"]);
    named.map(|(settings, name)| {
        println!("setup: {name}");
        settings
    })
}

/// An emulator of each of the [`settings`], with device 0 open.
pub fn setups() -> impl Iterator<Item = Acl> {
    settings().map(Acl::with)
}

/// Those whose driver has dynamic queue binding.
pub fn current_drivers() -> impl Iterator<Item = Acl> {
    setups().take(2)
}

/// Those of the newest release.
pub fn newest_releases() -> impl Iterator<Item = Acl> {
    setups().step_by(2)
}

/// The function that makes an event, and its flags.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Plain,
    Classic(u32),
    Ex(u32),
}
pub use Kind::{Classic, Ex, Plain};

/// The combinations of the three everyday flags.
pub const ORDINARY: [u32; 7] = [0x1, 0x2, 0x3, 0x8, 0x9, 0xa, 0xb];
pub const WITH_SYNC: [u32; 4] = [0x1, 0x3, 0x9, 0xb];
pub const WITHOUT_SYNC: [u32; 3] = [0x2, 0x8, 0xa];

/// Lets a closure that holds handles run on another thread.
struct Carried<T>(T);

// SAFETY: the tests carry only handles, which are names, and references to the emulator.
unsafe impl<T> Send for Carried<T> {}

impl<T> Carried<T> {
    fn into_inner(self) -> T {
        self.0
    }
}

/// Runs `body` on a new thread, which has no context, and `meanwhile` on this one.
fn in_parallel<T>(body: impl FnOnce() -> T, meanwhile: impl FnOnce()) -> T {
    let body = Carried(body);
    thread::scope(|scope| {
        let other = scope.spawn(|| Carried(body.into_inner()()));
        meanwhile();
        other.join().unwrap().into_inner()
    })
}

pub fn on_new_thread<T>(body: impl FnOnce() -> T) -> T {
    in_parallel(body, || ())
}

impl Acl {
    /// An emulator on which no call has been made.
    pub fn untouched(settings: Builder) -> Self {
        let emulator = settings.build();
        Self { library: emulator.library(), emulator, binary: NULL }
    }

    pub fn context(&self) -> Result<Handle, i32> {
        read!(self, aclrtGetCurrentContext())
    }

    pub fn default_stream(&self) -> Handle {
        make!(self, aclrtCtxGetCurrentDefaultStream())
    }

    fn sharing_context<T>(&self, body: impl FnOnce() -> T) -> impl FnOnce() -> T {
        let context = self.context().unwrap();
        move || {
            ok!(self, aclrtSetCurrentContext(context));
            body()
        }
    }

    /// Runs `body` on another thread, in this thread's context.
    pub fn on_other_thread<T>(&self, body: impl FnOnce() -> T) -> T {
        on_new_thread(self.sharing_context(body))
    }

    /// Runs `body` on this thread and then on another.
    pub fn on_both_threads(&self, body: impl Fn()) {
        body();
        self.on_other_thread(body);
    }

    /// Asserts that `call` blocks while `hold` lasts, and then succeeds.
    #[track_caller]
    pub fn assert_blocks(&self, hold: Pause, call: impl FnOnce() -> i32) {
        let code = in_parallel(self.sharing_context(call), || {
            self.emulator.wait_until_blocked();
            drop(hold);
        });
        assert_eq!(code, OK);
    }

    /// Asserts that a call on which the vendor's runtime crashes was refused and reported.
    #[track_caller]
    pub fn assert_crash(&self, code: i32) {
        assert_ne!(code, OK);
        let found = self.found();
        assert!(
            matches!(found[..], [FindingKind::Misuse | FindingKind::UseAfterFree]),
            "{found:?}"
        );
    }

    /// A stream that has unfinished work until the guard is dropped.
    pub fn held_stream(&self) -> (Handle, Pause) {
        let stream = self.stream();
        let hold = self.emulator.pause(stream);
        self.work(stream);
        (stream, hold)
    }

    /// Queues a copy between buffers of its own.
    pub fn work(&self, stream: Handle) {
        self.copy(stream, self.zeros(), self.zeros(), LEN);
    }

    /// Like [`buffer`](Self::buffer), but it works in any capture mode.
    pub fn zeros(&self) -> Handle {
        let buffer = make!(self, aclrtMalloc(LEN, ACL_MEM_MALLOC_HUGE_FIRST));
        ok!(self, aclrtMemsetAsync(buffer, LEN, 0, LEN, NULL));
        ok!(self, aclrtSynchronizeStream(NULL));
        buffer
    }

    pub fn pinned(&self) -> Handle {
        make!(self, aclrtMallocHost(LEN))
    }

    pub fn memcpy(&self, to: Handle, from: Handle) -> i32 {
        code!(self, aclrtMemcpy(to, LEN, from, LEN, ACL_MEMCPY_DEFAULT))
    }

    pub fn memcpy_async(&self, to: Handle, from: Handle, stream: Handle) -> i32 {
        code!(self, aclrtMemcpyAsync(to, LEN, from, LEN, ACL_MEMCPY_DEFAULT, stream))
    }

    /// Launches a kernel of three parameters that touches nothing.
    pub fn try_launch(&self, stream: Handle) -> i32 {
        self.launch_packed(self.kernel("read"), 1, stream, 24)
    }

    /// Launches with `len` bytes of arguments, all zero.
    pub fn launch_packed(&self, kernel: Handle, blocks: u32, stream: Handle, len: usize) -> i32 {
        let mut args = [0u64; 3];
        let (args, config) = (args.as_mut_ptr().cast(), null_mut());
        code!(
            self,
            aclrtLaunchKernelWithHostArgs(kernel, blocks, stream, config, args, len, null_mut(), 0)
        )
    }

    pub fn try_event(&self, kind: Kind) -> Result<Handle, i32> {
        answer(|out| match kind {
            Plain => code!(self, aclrtCreateEvent(out)),
            Classic(flags) => code!(self, aclrtCreateEventWithFlag(out, flags)),
            Ex(flags) => code!(self, aclrtCreateEventExWithFlag(out, flags)),
        })
    }

    pub fn event_of(&self, kind: Kind) -> Handle {
        println!("event: {kind:x?}");
        self.try_event(kind).unwrap()
    }

    /// An event whose record the host has waited for.
    pub fn finished_event(&self, kind: Kind, stream: Handle) -> Handle {
        let event = self.event_of(kind);
        ok!(self, aclrtRecordEvent(event, stream));
        ok!(self, aclrtSynchronizeEvent(event));
        event
    }

    pub fn status(&self, event: Handle) -> Result<u32, i32> {
        read!(self, aclrtQueryEventStatus(event))
    }

    pub fn elapsed(&self, start: Handle, end: Handle) -> Result<f32, i32> {
        answer(|out| code!(self, aclrtEventElapsedTime(out, start, end)))
    }

    /// Whether the stream is still busy once the device has run all that it can.
    pub fn is_stuck(&self, stream: Handle) -> bool {
        self.emulator.wait_until_idle();
        read!(self, aclrtStreamQuery(stream)).unwrap() == ACL_STREAM_STATUS_NOT_READY
    }

    /// A new stream, with a capture open on it.
    pub fn begin(&self, mode: aclmdlRICaptureMode) -> Handle {
        println!("capture mode: {mode}");
        let stream = self.stream();
        ok!(self, aclmdlRICaptureBegin(stream, mode));
        stream
    }

    /// The code from ending a capture, and what became of the output.
    pub fn try_end(&self, stream: Handle) -> (i32, Handle) {
        let mut graph = Handle::UNTOUCHED;
        (code!(self, aclmdlRICaptureEnd(stream, &mut graph)), graph)
    }

    /// Ends a capture that must still be sound.
    #[track_caller]
    pub fn end(&self, stream: Handle) -> Handle {
        assert_eq!(self.capture_status(stream), ACTIVE);
        read!(self, aclmdlRICaptureEnd(stream)).unwrap()
    }

    pub fn capture_status(&self, stream: Handle) -> u32 {
        answer(|out| code!(self, aclmdlRICaptureGetInfo(stream, out, null_mut()))).unwrap()
    }

    /// The graph that a stream is being captured into, or null.
    pub fn open_graph(&self, stream: Handle) -> Handle {
        read!(self, aclmdlRICaptureGetInfo(stream, null_mut())).unwrap()
    }

    /// A new stream that has joined the capture on `origin`.
    pub fn fork(&self, origin: Handle) -> Handle {
        let fork = self.stream();
        self.order(origin, fork);
        fork
    }

    /// Replays a graph to its end.
    #[track_caller]
    pub fn run(&self, graph: Handle) {
        let stream = self.stream();
        ok!(self, aclmdlRIExecuteAsync(graph, stream));
        ok!(self, aclrtSynchronizeStream(stream));
    }

    pub fn graph_streams(&self, graph: Handle) -> Vec<Handle> {
        list(|out, count| code!(self, aclmdlRIGetStreams(graph, out, count)))
    }

    pub fn stream_tasks(&self, stream: Handle) -> Vec<Handle> {
        list(|out, count| code!(self, aclmdlRIGetTasksByStream(stream, out, count)))
    }

    /// A graph's tasks, in the order in which they were issued.
    pub fn tasks(&self, graph: Handle) -> Vec<Handle> {
        let streams = self.graph_streams(graph).into_iter();
        let mut tasks: Vec<_> = streams.flat_map(|stream| self.stream_tasks(stream)).collect();
        tasks.sort_by_key(|&task| read!(self, aclmdlRITaskGetSeqId(task)).unwrap());
        tasks
    }

    pub fn task_type(&self, task: Handle) -> u32 {
        read!(self, aclmdlRITaskGetType(task)).unwrap()
    }

    /// A task's parameters, written over bytes that are all set.
    pub fn params(&self, task: Handle) -> Result<Params, i32> {
        let mut params = Params([u64::MAX; 25]);
        match code!(self, aclmdlRITaskGetParams(task, params.as_raw())) {
            OK => Ok(params),
            code => Err(code),
        }
    }
}

fn list(call: impl Fn(*mut Handle, &mut u32) -> i32) -> Vec<Handle> {
    let mut count = 0;
    assert_eq!(call(null_mut(), &mut count), OK);
    let mut handles = vec![NULL; count as usize];
    assert_eq!(call(handles.as_mut_ptr(), &mut count), OK);
    handles
}

/// `aclmdlRITaskParams` as words, so that the tests state its layout themselves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Params(pub [u64; 25]);

const _: () = assert!(size_of::<Params>() == size_of::<aclmdlRITaskParams>());

impl Params {
    pub fn as_raw(&mut self) -> *mut aclmdlRITaskParams {
        self.0.as_mut_ptr().cast()
    }

    pub fn task_type(&self) -> u32 {
        self.0[0] as u32
    }

    pub fn group(&self) -> u64 {
        self.0[2]
    }

    /// The union, which starts at byte 72.
    pub fn body(&mut self) -> &mut [u64] {
        &mut self.0[9..]
    }

    pub fn kernel(&mut self) -> &mut aclmdlRIKernelTaskParams {
        // SAFETY: the struct fits the union, is aligned like it, and any bytes are valid for it.
        unsafe { &mut *self.body().as_mut_ptr().cast() }
    }
}
