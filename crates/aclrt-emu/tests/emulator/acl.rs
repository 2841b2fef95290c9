//! Short forms of the C calls. The emulator checks every handle and device address itself.

use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::Once;

use aclrt::sys::*;
use aclrt_emu::{Builder, Emulator, FindingKind, register_kernel};

pub type Handle = *mut c_void;

/// Calls a C function and gives its code.
macro_rules! code {
    ($acl:expr, $function:ident($($argument:expr),*)) => {{
        let function = $acl.library.api().$function.expect(stringify!($function));
        // SAFETY: tests pass live host pointers, and the emulator checks all others.
        unsafe { function($($argument),*) }
    }};
}

/// Calls a C function that has to succeed.
macro_rules! ok {
    ($acl:expr, $function:ident $arguments:tt) => {{
        let code = $crate::acl::code!($acl, $function $arguments);
        assert!(code == 0, "{} gave {code}: {}", stringify!($function), $acl.message());
    }};
}

/// Calls a C function whose first parameter receives a handle.
macro_rules! make {
    ($acl:expr, $function:ident($($argument:expr),*)) => {{
        let mut handle = std::ptr::null_mut();
        $crate::acl::ok!($acl, $function(&mut handle $(, $argument)*));
        handle
    }};
}

pub(crate) use {code, make, ok};

pub struct Acl {
    pub emulator: Emulator,
    pub library: Library,
    pub binary: Handle,
}

impl Acl {
    pub fn new() -> Self {
        Self::with(Emulator::builder())
    }

    /// Opens device 0 and loads a binary, which has these kernels of (address, bytes, value).
    pub fn with(settings: Builder) -> Self {
        static KERNELS: Once = Once::new();
        KERNELS.call_once(|| {
            register_kernel("read", &[8, 8, 8], |call| {
                call.read::<u8>(call.address(0)?, call.arg(1)?).map(drop)
            });
            register_kernel("write", &[8, 8, 8], |call| {
                call.write(call.address(0)?, &vec![call.arg::<u64>(2)? as u8; call.arg(1)?])
            });
        });
        let emulator = settings.build();
        let mut acl = Self { library: emulator.library(), emulator, binary: null_mut() };
        ok!(acl, aclrtSetDevice(0));
        let (image, mut binary) = (aclrt_emu::image(), null_mut());
        ok!(
            acl,
            aclrtBinaryLoadFromData(image.as_ptr().cast(), image.len(), null_mut(), &mut binary)
        );
        acl.binary = binary;
        acl
    }

    pub fn message(&self) -> String {
        let text = code!(self, aclGetRecentErrMsg());
        // SAFETY: the runtime gives null or a string that lasts until the next such call.
        let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
        text.unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn stream(&self) -> Handle {
        make!(self, aclrtCreateStream())
    }

    pub fn event(&self) -> Handle {
        make!(self, aclrtCreateEventExWithFlag(ACL_EVENT_SYNC))
    }

    /// Device memory that holds zeros.
    pub fn buffer(&self, len: usize) -> Handle {
        let buffer = make!(self, aclrtMalloc(len, ACL_MEM_MALLOC_HUGE_FIRST));
        ok!(self, aclrtMemset(buffer, len, 0, len));
        buffer
    }

    pub fn fill(&self, stream: Handle, to: Handle, len: usize, value: u8) {
        ok!(self, aclrtMemsetAsync(to, len, value.into(), len, stream));
    }

    pub fn copy(&self, stream: Handle, to: Handle, from: Handle, len: usize) {
        ok!(self, aclrtMemcpyAsync(to, len, from, len, ACL_MEMCPY_DEFAULT, stream));
    }

    /// A blocking read, which the emulator counts as an access by the host.
    pub fn fetch(&self, from: Handle, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        ok!(self, aclrtMemcpy(bytes.as_mut_ptr().cast(), len, from, len, ACL_MEMCPY_DEFAULT));
        bytes
    }

    pub fn kernel(&self, name: &str) -> Handle {
        let (name, mut kernel) = (CString::new(name).unwrap(), null_mut());
        ok!(self, aclrtBinaryGetFunction(self.binary, name.as_ptr(), &mut kernel));
        kernel
    }

    pub fn launch(&self, stream: Handle, name: &str, address: Handle, len: usize, value: u8) {
        let (kernel, mut args) = (self.kernel(name), [address.addr(), len, value.into()]);
        ok!(
            self,
            aclrtLaunchKernelWithHostArgs(
                kernel,
                1,
                stream,
                null_mut(),
                args.as_mut_ptr().cast(),
                24,
                null_mut(),
                0
            )
        );
    }

    /// Orders what `then` does next after what `first` has been given.
    pub fn order(&self, first: Handle, then: Handle) {
        let event = self.event();
        ok!(self, aclrtRecordEvent(event, first));
        ok!(self, aclrtStreamWaitEvent(then, event));
        ok!(self, aclrtDestroyEvent(event));
    }

    pub fn capture(&self, body: impl FnOnce(Handle)) -> Handle {
        let (stream, mut graph) = (self.stream(), null_mut());
        ok!(self, aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_RELAXED));
        body(stream);
        ok!(self, aclmdlRICaptureEnd(stream, &mut graph));
        ok!(self, aclrtDestroyStream(stream));
        graph
    }

    /// The kinds of finding, each once, after the device has run all that it can.
    pub fn found(&self) -> Vec<FindingKind> {
        self.emulator.wait_until_idle();
        let mut kinds = Vec::new();
        for finding in self.emulator.findings() {
            if !kinds.contains(&finding.kind) {
                kinds.push(finding.kind);
            }
        }
        kinds
    }

    /// Queues work, and lets the stream `second` start only when the others have run all they can.
    pub fn run_in_order(&self, second: Handle, queue_both: impl FnOnce()) {
        let held = self.emulator.pause(second);
        queue_both();
        self.emulator.wait_until_idle();
        drop(held);
        self.emulator.wait_until_idle();
    }
}
