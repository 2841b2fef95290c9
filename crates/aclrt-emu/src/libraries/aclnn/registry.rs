//! Which stand-in answers for each operator, and the entry points of the ones that users add.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use aclrt::sys::*;

use super::arguments::Arguments;
use super::descriptor::Opaque;
use super::executor::Plan;
use super::frame::{Frame, Registers, with_frame};
use super::operators;
use super::signature::Parameter;
use crate::KernelResult;
use crate::api::entry::{OnFault, dispatch};
use crate::engine::lock;

/// How many operators users can register in a process.
pub(crate) const MAX_REGISTERED: usize = 128;

const FIRST_PHASE: &str = "GetWorkspaceSize";

pub(super) type Planner = dyn Fn(&mut Arguments) -> KernelResult<Plan> + Send + Sync;

#[derive(Clone)]
struct Registered {
    /// The name of the first phase, which starts with that of the second.
    first_phase: &'static str,
    planner: Arc<Planner>,
}

/// An operator keeps its place, which its entry points stand for.
static REGISTERED: Mutex<Vec<Registered>> = Mutex::new(Vec::new());

/// Makes `planner` the aclnn operator of this name, such as `aclnnRoll`, in every emulator in the
/// process. It replaces an operator of that name, built in or registered.
///
/// `planner` stands for the operator's `GetWorkspaceSize` function. It takes the [`Arguments`],
/// checks them, and gives the [`Plan`] of the work. If it fails, the caller gets
/// `ACLNN_ERR_PARAM_INVALID` with the error's text. `planner` must not call the emulator.
///
/// If `aclrt::ops` has the operator, taking an argument as the wrong type is an error. For any
/// other operator, the emulator knows the C signature only from what `planner` takes. So `planner`
/// must take all the arguments, exactly as in the caller's `unsafe extern "aclnn"` declaration.
///
/// ```
/// use aclrt_emu::Plan;
///
/// aclrt_emu::register_operator("aclnnCube", |args| {
///     let (x, out) = (args.tensor("x")?, args.tensor("out")?);
///     out.require_shape(x.shape())?;
///     Ok(Plan::new(move |call| {
///         let cubes: Vec<f32> = x.read::<f32>(call)?.iter().map(|x| x * x * x).collect();
///         out.write(call, &cubes)
///     }))
/// });
/// ```
///
/// # Panics
/// If 128 other operators are registered already.
pub fn register_operator(
    name: &str,
    planner: impl Fn(&mut Arguments) -> KernelResult<Plan> + Send + Sync + 'static,
) {
    let first_phase = format!("{}{FIRST_PHASE}", name.strip_suffix(FIRST_PHASE).unwrap_or(name));
    let mut planner: Arc<Planner> = Arc::new(planner);
    let mut all = lock(&REGISTERED);
    if let Some(known) = all.iter_mut().find(|known| known.first_phase == first_phase) {
        // The old one is dropped after the lock.
        return std::mem::swap(&mut known.planner, &mut planner);
    }
    assert!(all.len() < MAX_REGISTERED, "{MAX_REGISTERED} operators are registered already");
    all.push(Registered { first_phase: first_phase.leak(), planner });
}

/// A number below twice [`MAX_REGISTERED`] for either phase of a registered operator.
pub(crate) fn find_registered(function: &str) -> Option<usize> {
    let all = lock(&REGISTERED);
    all.iter().flat_map(Registered::names).position(|name| name == function)
}

impl Registered {
    fn names(&self) -> [&'static str; 2] {
        [self.first_phase, &self.first_phase[..self.first_phase.len() - FIRST_PHASE.len()]]
    }
}

thread_local! {
    /// The registered function whose entry point this thread has just passed through.
    static ENTERED: Cell<&'static str> = const { Cell::new("") };
}

/// Makes this thread's next call that of a number from [`find_registered`], and gives its address.
pub(crate) fn enter_registered(number: usize) -> *const () {
    ENTERED.set(lock(&REGISTERED)[number / 2].names()[number % 2]);
    [registered_first_phase as *const (), registered_second_phase as *const ()][number % 2]
}

/// # Safety
/// As for the first phase that this thread has entered.
#[unsafe(naked)]
unsafe extern "C" fn registered_first_phase() {
    /// # Safety
    /// The arguments are the frame of a call of that function.
    unsafe extern "C" fn handler(registers: &Registers, stack: *const u8) -> aclnnStatus {
        let function = ENTERED.get();
        // SAFETY: the caller keeps the contract of this function.
        unsafe {
            first_phase(function, Frame::new(registers, stack), operators::declared(function), None)
        }
    }
    with_frame!(handler)
}

extern "C" fn registered_second_phase(
    workspace: *mut c_void,
    size: u64,
    executor: *mut aclOpExecutor,
    stream: aclrtStream,
) -> aclnnStatus {
    dispatch(ENTERED.get(), OnFault::Run, |call| {
        call.run_executor((workspace.addr(), size), Opaque(executor.addr()), stream.addr())
    })
}

/// Answers a first phase with the registered stand-in, or else with the built-in one.
///
/// # Safety
/// As for [`Arguments::new`].
pub(super) unsafe fn first_phase(
    function: &'static str,
    frame: Frame,
    declared: Option<&'static [Parameter]>,
    built_in: Option<&Planner>,
) -> aclnnStatus {
    let registered = lock(&REGISTERED).iter().find(|known| known.first_phase == function).cloned();
    dispatch(function, OnFault::Run, |call| {
        let planner = registered.as_ref().map(|registered| &*registered.planner).or(built_in);
        call.find_operator(registered.is_some())?;
        // SAFETY: as the caller promises.
        unsafe { Arguments::new(call, frame, declared) }
            .plan(planner.expect("an operator has a stand-in"))
    })
}
