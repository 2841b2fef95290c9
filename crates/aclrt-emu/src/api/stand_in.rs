//! Kernel stand-ins: Rust closures that run in place of AI Core code.

mod declared;
mod memory;
mod source;
mod writers;

use std::alloc::Layout;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard};

use bytemuck::Pod;

use crate::api::run::op::Launch;
use crate::api::{Shared, State};
use crate::code::{self, Failure, Outcome, ensure};
use crate::engine::access::Toucher;
use crate::engine::lane::Ticket;
use crate::engine::loan::Loans;
use crate::engine::lock;
pub(crate) use declared::Declared;
pub(crate) use source::Source;

/// What a stand-in returns. An error fails its kernel, and the stream's next synchronize.
pub type KernelResult<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

type Body = dyn Fn(&KernelCall) -> KernelResult + Send + Sync;

static REGISTERED: Mutex<BTreeMap<Arc<str>, Arc<StandIn>>> = Mutex::new(BTreeMap::new());

/// Stands for mangling, so that a program has to ask for a name expression's lowered name as it must
/// on CANN. The stand-in is registered under the expression.
pub(crate) const LOWERED_PREFIX: &str = "_Z_";

pub(crate) fn by_name(name: &str) -> Option<Arc<StandIn>> {
    lock(&REGISTERED).get(name).cloned()
}

pub(crate) fn any_name(is_wanted: impl Fn(&str) -> bool) -> bool {
    lock(&REGISTERED).keys().any(|name| is_wanted(name))
}

pub(crate) fn only_name_with_suffix(suffix: &str) -> Option<String> {
    let registered = lock(&REGISTERED);
    let mut names = registered.keys().filter(|name| name.ends_with(suffix));
    names.next().filter(|_| names.next().is_none()).map(|name| name.to_string())
}

pub(crate) fn by_symbol(symbol: usize) -> Option<Arc<StandIn>> {
    lock(&REGISTERED).values().find(|stand_in| stand_in.symbol == Some(symbol)).cloned()
}

/// Makes `body` the kernel of this name in every binary of every emulator in the process.
///
/// `param_sizes` are the sizes of its parameters in bytes; a buffer takes 8. Registering a name
/// again replaces the stand-in for later look-ups. A look-up in a compiled Ascend binary fails if
/// the binary declares different parameters. [`Kernel`] has more options.
///
/// The body runs once per launch, whatever the block count. An instance runs one stand-in at a
/// time, so a stand-in that blocks stops every stream. To stop just one stream, use
/// [`pause`](crate::Emulator::pause).
///
/// ```
/// aclrt_emu::register_kernel("scale", &[8, 4, 4], |call| {
///     let (x, factor, len) = (call.address(0)?, call.arg::<f32>(1)?, call.arg::<u32>(2)?);
///     let scaled: Vec<f32> = call.read::<f32>(x, len as usize)?.iter().map(|x| x * factor).collect();
///     call.write(x, &scaled)
/// });
/// ```
pub fn register_kernel(
    name: &str,
    param_sizes: &[usize],
    body: impl Fn(&KernelCall) -> KernelResult + Send + Sync + 'static,
) {
    Kernel::new(name, param_sizes).register(body);
}

/// The cores that a kernel runs on, as `aclrtGetFunctionAttribute` reports them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum KernelType {
    /// An AI Core of a product that does not separate cube cores from vector cores.
    AiCore = 0,
    /// Cube cores.
    Cube = 1,
    /// Vector cores.
    #[default]
    Vector = 2,
    /// Both cube and vector cores.
    Mix = 3,
    /// The AI CPU, whose kernels never have parameter metadata.
    AiCpu = 100,
}

/// Describes a stand-in for which [`register_kernel`] is not enough.
///
/// ```
/// use aclrt_emu::{Kernel, KernelType};
///
/// Kernel::new("old_matmul", &[8, 8, 8]).kernel_type(KernelType::Cube).without_metadata().register(|_| Ok(()));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Kernel {
    name: Arc<str>,
    /// Each parameter's size and alignment.
    params: Vec<(usize, usize)>,
    kind: Option<KernelType>,
    has_metadata: bool,
    sync_address: bool,
    trailing_address: bool,
    symbol: Option<usize>,
}

impl Kernel {
    /// A vector kernel with parameter metadata. A parameter whose size is a multiple of 8 is
    /// aligned to 8, and any other to 4.
    pub fn new(name: &str, param_sizes: &[usize]) -> Self {
        Self {
            name: name.into(),
            params: param_sizes
                .iter()
                .map(|&size| (size, if size % 8 == 0 { 8 } else { 4 }))
                .collect(),
            kind: None,
            has_metadata: true,
            sync_address: false,
            trailing_address: false,
            symbol: None,
        }
    }

    /// Like [`new`](Self::new), for parameters whose alignment does not follow from their size,
    /// such as a struct of two `u32`. Each parameter is aligned to at least 4 bytes.
    pub fn with_layouts(name: &str, params: &[Layout]) -> Self {
        let params = params.iter().map(|layout| (layout.size(), layout.align().max(4))).collect();
        Self { params, ..Self::new(name, &[]) }
    }

    /// Sets the kernel's type. A compiled binary that gives another type refuses the stand-in.
    pub fn kernel_type(mut self, kind: KernelType) -> Self {
        self.kind = Some(kind);
        self
    }

    /// Hides the parameters, as older compilers do, so that a launch must use packed arguments.
    pub fn without_metadata(mut self) -> Self {
        self.has_metadata = false;
        self
    }

    /// Adds the hidden first parameter of a kernel that synchronises across cores. The kernel fails
    /// unless it is given the address from `aclrtGetHardwareSyncAddr`. Argument indexes do not
    /// count this parameter.
    pub fn hidden_sync_address(mut self) -> Self {
        self.sync_address = true;
        self
    }

    /// Adds a hidden last parameter of 8 bytes, as some builds do. It must be passed, with any value.
    pub fn hidden_overflow_address(mut self) -> Self {
        self.trailing_address = true;
        self
    }

    /// Makes `address` stand for this kernel, as the address of a linked `__global__` function
    /// does.
    pub fn symbol(mut self, address: *const std::ffi::c_void) -> Self {
        self.symbol = Some(address.addr());
        self
    }

    /// Registers the kernel, as [`register_kernel`] does.
    pub fn register(self, body: impl Fn(&KernelCall) -> KernelResult + Send + Sync + 'static) {
        let stand_in = Arc::new(self.with_body(body));
        let replaced = lock(&REGISTERED).insert(Arc::clone(&stand_in.name), stand_in);
        drop(replaced);
    }

    pub(crate) fn with_body(
        self,
        body: impl Fn(&KernelCall) -> KernelResult + Send + Sync + 'static,
    ) -> StandIn {
        let hidden = |present: bool| present.then_some((8, 8));
        let all = hidden(self.sync_address)
            .into_iter()
            .chain(self.params)
            .chain(hidden(self.trailing_address));
        let mut end = 0_usize;
        let params = all.map(|(size, align)| {
            let start = end.next_multiple_of(align);
            end = start + size;
            start..end
        });
        let kind = self.kind.unwrap_or_default();
        StandIn {
            name: self.name,
            params: params.collect(),
            kind,
            states_kind: self.kind.is_some(),
            ratio: match kind {
                KernelType::Mix => [1, 2],
                KernelType::Vector => [0, 1],
                _ => [1, 0],
            },
            schedule_mode: 0,
            wants_sync_address: self.sync_address,
            has_metadata: self.has_metadata,
            sync_address: self.sync_address,
            symbol: self.symbol,
            body: Some(Arc::new(body)),
        }
    }
}

pub(crate) struct StandIn {
    pub name: Arc<str>,
    /// Where each parameter lies in the packed arguments, hidden ones included.
    params: Vec<Range<usize>>,
    pub kind: KernelType,
    states_kind: bool,
    /// Cube and vector cores.
    pub ratio: [u16; 2],
    pub schedule_mode: u32,
    /// Whether an argument handle puts the sync address first.
    pub wants_sync_address: bool,
    has_metadata: bool,
    sync_address: bool,
    symbol: Option<usize>,
    /// None for a binary's kernel that nothing stands in for.
    body: Option<Arc<Body>>,
}

impl StandIn {
    pub fn packed_size(&self) -> usize {
        self.params.last().map_or(0, |last| last.end.next_multiple_of(8))
    }

    pub fn has_body_of(&self, other: &Self) -> bool {
        let address = |stand_in: &Self| stand_in.body.as_ref().map(|body| Arc::as_ptr(body).addr());
        address(self) == address(other)
    }

    pub fn body(&self) -> Outcome<&Body> {
        self.body.as_deref().ok_or_else(|| {
            let message = format!(
                "the emulator cannot run kernel `{}`: register a stand-in before it is looked up",
                self.name
            );
            Failure::new(code::NOT_SUPPORTED, message)
        })
    }

    pub fn metadata(&self) -> Outcome<&[Range<usize>]> {
        ensure!(
            self.kind != KernelType::AiCpu,
            code::NOT_SUPPORTED,
            "an AI CPU kernel has no parameter metadata"
        );
        ensure!(
            self.has_metadata,
            code::PARAM_INVALID,
            "kernel `{}` has no parameter metadata",
            self.name
        );
        Ok(&self.params)
    }
}

pub(crate) fn panic_message(panic: &dyn std::any::Any) -> String {
    let text = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref::<&str>().copied());
    format!("the stand-in panicked: {}", text.unwrap_or("no message"))
}

/// One run of a stand-in: its arguments, and checked access to memory.
pub struct KernelCall<'a> {
    shared: &'a Shared,
    ticket: Ticket,
    launch: &'a Launch,
    args: &'a [u8],
    by: &'a Toucher,
    /// Locked after the state.
    loans: Mutex<Loans>,
}

impl fmt::Debug for KernelCall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KernelCall({})", self.by.access)
    }
}

impl KernelCall<'_> {
    pub(crate) fn run(
        shared: &Shared,
        ticket: Ticket,
        launch: &Launch,
        args: &[u8],
        by: &Toucher,
    ) -> Outcome {
        let body = launch.stand_in.body()?;
        let call = KernelCall { shared, ticket, launch, args, by, loans: Mutex::default() };
        let result = panic::catch_unwind(AssertUnwindSafe(|| {
            call.check_arguments().and_then(|()| body(&call)).map_err(|error| error.to_string())
        }));
        call.end_loans();
        let result = result.unwrap_or_else(|panic| Err(panic_message(&*panic)));
        let code = match launch.stand_in.kind {
            KernelType::Vector => code::VECTOR_CORE_EXCEPTION,
            _ => code::AICORE_EXCEPTION,
        };
        result.map_err(|message| Failure::new(code, message))
    }

    fn check_arguments(&self) -> KernelResult {
        let stand_in = &self.launch.stand_in;
        let (needed, given) = (stand_in.params.last().map_or(0, |last| last.end), self.args.len());
        if given < needed {
            return Err(
                format!("its parameters take {needed} bytes, and it was given {given}").into()
            );
        }
        if stand_in.sync_address {
            let expected = self.state()?.devices[self.device()].sync_address;
            if expected != Some(bytemuck::pod_read_unaligned(&self.args[..8])) {
                return Err(
                    "its hidden first argument is not the address from aclrtGetHardwareSyncAddr"
                        .into(),
                );
            }
        }
        Ok(())
    }

    fn state(&self) -> KernelResult<MutexGuard<'_, State>> {
        let state = self.shared.lock();
        if state.is_current(self.ticket) { Ok(state) } else { Err("the kernel was aborted".into()) }
    }

    /// The bytes of the argument at `index`.
    pub fn arg_bytes(&self, index: usize) -> KernelResult<&[u8]> {
        let stand_in = &self.launch.stand_in;
        let bytes = stand_in.params[stand_in.sync_address.into()..].get(index);
        Ok(&self.args[bytes.ok_or_else(|| format!("it has no parameter {index}"))?.clone()])
    }

    /// The argument at `index`, whose size must be that of `T`.
    pub fn arg<T: Pod>(&self, index: usize) -> KernelResult<T> {
        let bytes = self.arg_bytes(index)?;
        let mismatch = |_| {
            format!(
                "parameter {index} has {} bytes, and is read as {}",
                bytes.len(),
                size_of::<T>()
            )
        };
        Ok(bytemuck::try_pod_read_unaligned(bytes).map_err(mismatch)?)
    }

    /// The buffer argument at `index`, as an address. Add a byte offset to reach a part of it.
    pub fn address(&self, index: usize) -> KernelResult<u64> {
        self.arg(index)
    }

    /// The block count, cut to 16 bits as the device receives it.
    pub fn blocks(&self) -> u32 {
        self.launch.blocks.into()
    }

    /// The index of the device that the kernel runs on.
    pub fn device(&self) -> usize {
        self.by.device.unwrap_or_default()
    }

    /// The value of the launch attribute with this id, if it was set.
    pub fn attribute(&self, id: aclrt::sys::aclrtLaunchKernelAttrId) -> Option<u64> {
        let (_, value) = self.launch.attributes.iter().rfind(|attribute| attribute.0 == id)?;
        Some(u128::from_le_bytes(*value) as u64)
    }
}
