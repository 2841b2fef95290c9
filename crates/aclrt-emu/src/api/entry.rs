//! Exporting a C function, and taking its call to an instance.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, LazyLock, Mutex};

use super::args::Answer;
use super::run::worker;
use super::{Call, Shared, fork};
use crate::code::{self, Failure, Outcome, ensure};
use crate::engine::lock;
use crate::{Builder, FindingKind, Release, SettingError};

/// Exports C functions, and lists them in `ENTRIES`.
///
/// Each line gives the C signature, which is checked against [`aclrt::sys::Api`], and the method of
/// [`Call`] that answers it. Each argument takes the [`FromC`](super::args::FromC) form that the method asks for.
/// `#[run_despite_fault]` before a line chooses [`OnFault::Run`].
macro_rules! entry_points {
    ($($(#[$on_fault:ident])? $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? => $method:ident($($value:expr),*);)*) => {
        $(
            /// # Safety
            /// As for the vendor's function of this name.
            #[unsafe(no_mangle)]
            #[allow(non_snake_case, unused_variables)]
            unsafe extern "C" fn $name($($argument: $type),*) -> $crate::api::entry::entry_points!(@result $($result)?) {
                _ = |api: &mut aclrt::sys::Api| api.$name = Some($name);
                let on_fault = $crate::api::entry::entry_points!(@on_fault $($on_fault)?);
                $crate::api::entry::dispatch(stringify!($name), on_fault, |call| {
                    $(
                        // SAFETY: the caller keeps the vendor's contract for this argument.
                        let Some($argument) = (unsafe { $crate::api::args::FromC::from_c($argument) }) else {
                            return Err($crate::api::entry::null_argument(stringify!($argument)));
                        };
                    )*
                    call.$method($($value),*)
                })
            }
        )*

        pub(crate) const ENTRIES: $crate::api::entry::Entries = &[$((stringify!($name), $name as *const ())),*];
    };
    (@on_fault) => { $crate::api::entry::OnFault::Skip };
    (@on_fault run_despite_fault) => { $crate::api::entry::OnFault::Run };
    (@result) => { aclrt::sys::aclError };
    (@result $result:ty) => { $result };
}
pub(crate) use entry_points;

/// Like [`entry_points`], for functions that need no instance. They take no lock, and are neither
/// counted nor made to fail. Each is a call of an `unsafe` function with the C function's contract.
macro_rules! stateless_entry_points {
    ($list:ident: $($name:ident($($argument:ident: $type:ty),*) -> $result:ty => $body:expr;)*) => {
        $(
            /// # Safety
            /// As for the vendor's function of this name.
            #[unsafe(no_mangle)]
            #[allow(non_snake_case, unused_unsafe)]
            unsafe extern "C" fn $name($($argument: $type),*) -> $result {
                _ = |api: &mut aclrt::sys::Api| api.$name = Some($name);
                $crate::api::entry::take_entered();
                // SAFETY: the caller keeps the vendor's contract.
                unsafe { $body }
            }
        )*

        pub(crate) const $list: $crate::api::entry::Entries = &[$((stringify!($name), $name as *const ())),*];
    };
}
pub(crate) use stateless_entry_points;

pub(crate) type Entries = &'static [(&'static str, *const ())];

/// What becomes of a call's handler when a test makes the call fail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnFault {
    Skip,
    /// For a function that settles who owns an object, whatever it returns.
    Run,
}

pub(crate) fn null_argument(name: &str) -> Failure {
    Failure::new(code::INVALID_PARAM, format!("`{name}` is null"))
}

pub(crate) const MAX_INSTANCES: usize = 512;

/// The instances that have entry points of their own.
pub(crate) static INSTANCES: [Mutex<Option<Arc<Shared>>>; MAX_INSTANCES] =
    [const { Mutex::new(None) }; MAX_INSTANCES];

/// The instance behind the exported names, which is what a C program calls.
static EXPORTED: LazyLock<Result<Arc<Shared>, SettingError>> = LazyLock::new(|| {
    let settings = Builder::from_env().inspect_err(|error| eprintln!("aclrt-emu: {error}"))?;
    let shared = Shared::new(settings);
    shared.lock().findings.print = true;
    Ok(shared)
});

pub(crate) fn exported_instance() -> Option<&'static Arc<Shared>> {
    EXPORTED.as_ref().ok()
}

thread_local! {
    /// The instance whose entry point this thread has just passed through.
    static ENTERED: Cell<Option<usize>> = const { Cell::new(None) };
    static IN_CALL: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is inside a function of the emulator.
///
/// A counting allocator can use it to leave out the emulator's own allocations.
pub fn in_call() -> bool {
    IN_CALL.get()
}

/// Makes this thread's next call go to an instance.
pub(crate) fn enter(instance: usize) {
    ENTERED.set(Some(instance));
}

/// The instance that the present call came through, unless it came by an exported name.
pub(crate) fn take_entered() -> Option<usize> {
    ENTERED.take()
}

/// Runs a handler on the instance that was called.
pub(crate) fn dispatch<C, A: Answer<C>>(
    function: &'static str,
    on_fault: OnFault,
    handler: impl FnOnce(&mut Call) -> Outcome<A>,
) -> C {
    let (mut handler, mut answer) = (Some(handler), None);
    let outcome = run(function, A::IS_CODE, on_fault, &mut |call| {
        answer = handler.take().map(|handler| handler(call)).transpose()?;
        Ok(())
    });
    match (outcome, answer) {
        (Ok(()), Some(answer)) => answer.success(),
        (outcome, _) => A::failure(outcome.err().unwrap_or(code::INTERNAL)),
    }
}

type Handler<'a> = &'a mut dyn FnMut(&mut Call) -> Outcome;

fn run(
    function: &'static str,
    returns_code: bool,
    on_fault: OnFault,
    handler: Handler,
) -> Result<(), i32> {
    let was_in_call = IN_CALL.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        let shared = match take_entered() {
            Some(place) => lock(&INSTANCES[place]).clone().ok_or(code::INTERNAL)?,
            None => Arc::clone(exported_instance().ok_or(code::INVALID_PARAM)?),
        };
        let mut call = Call::new(&shared, function);
        answer(&mut call, returns_code, on_fault, handler)
            .map_err(|failure| call.note_failure(function, failure))
    }));
    IN_CALL.set(was_in_call);
    outcome.unwrap_or(Err(code::INTERNAL))
}

fn answer(call: &mut Call, returns_code: bool, on_fault: OnFault, handler: Handler) -> Outcome {
    let (function, release) = (call.function, call.settings.release);
    *call.calls.entry(function).or_default() += 1;
    if release != Release::default() {
        // The shared library cannot hide a symbol.
        let first =
            *call.first_releases.entry(function).or_insert_with(|| Release::first_with(function));
        ensure!(
            first <= release,
            code::NOT_SUPPORTED,
            "CANN {} does not have this function",
            release.name()
        );
    }
    if call.generation != fork::generation() {
        let message = format!("{function} is called in a forked child, which CANN forbids");
        return Err(Failure {
            code: code::INTERNAL,
            ..call.fail_with(FindingKind::Misuse, message)
        });
    }
    if worker::in_callback() {
        call.report(FindingKind::Misuse, format!("a host callback calls {function}"));
    }
    let Some(fault) = call.faults.on_call(function, returns_code) else {
        return handler(call);
    };
    if fault.after_effect || on_fault == OnFault::Run {
        call.fault = Some(fault.clone());
        _ = handler(call);
    }
    Err(Failure::new(fault.code, "the test injected this error"))
}
