//! The C boundary: exported functions, and the instance that a call goes to.

pub(crate) mod args;
pub(crate) mod fork;
mod stand_ins;
mod stubs;

use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::{CStr, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock, Mutex};

use rustc_hash::FxHashMap;

use crate::code::{self, Failure, Outcome, ensure};
use crate::engine::{Call, Shared, lock, worker};
use crate::{Builder, FindingKind, Release, SettingError};
use args::Answer;

/// Exports C functions, and lists them in `ENTRIES`.
///
/// Each line gives the C signature, which is checked against [`aclrt::sys::Api`], and the method of
/// [`Call`] that answers it. Each argument takes the [`FromC`](args::FromC) form that the method asks for.
macro_rules! entry_points {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? => $method:ident($($value:expr),*);)*) => {
        $(
            /// # Safety
            /// As for the vendor's function of this name.
            #[unsafe(no_mangle)]
            #[allow(non_snake_case, unused_variables)]
            unsafe extern "C" fn $name($($argument: $type),*) -> $crate::abi::entry_points!(@result $($result)?) {
                _ = |api: &mut aclrt::sys::Api| api.$name = Some($name);
                $crate::abi::dispatch(stringify!($name), |call| {
                    $(
                        // SAFETY: the caller keeps the vendor's contract for this argument.
                        let Some($argument) = (unsafe { $crate::abi::args::FromC::from_c($argument) }) else {
                            return Err($crate::abi::null_argument(stringify!($argument)));
                        };
                    )*
                    call.$method($($value),*)
                })
            }
        )*

        pub(crate) const ENTRIES: $crate::abi::Entries = &[$((stringify!($name), $name as *const ())),*];
    };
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
                $crate::abi::take_entered();
                // SAFETY: the caller keeps the vendor's contract.
                unsafe { $body }
            }
        )*

        pub(crate) const $list: $crate::abi::Entries = &[$((stringify!($name), $name as *const ())),*];
    };
}
pub(crate) use stateless_entry_points;

pub(crate) type Entries = &'static [(&'static str, *const ())];

pub(crate) fn null_argument(name: &str) -> Failure {
    Failure::new(code::INVALID_PARAM, format!("`{name}` is null"))
}

const _: () = {
    let (mut functions, mut table) = (0, 0);
    while table < crate::api::ENTRIES.len() {
        functions += crate::api::ENTRIES[table].len();
        table += 1;
    }
    assert!(functions <= stubs::FUNCTIONS, "raise `stubs::FUNCTIONS`");
};

struct Exports {
    addresses: Vec<usize>,
    /// Each function's position in `addresses`, and the first release with it.
    by_name: FxHashMap<&'static str, (usize, Release)>,
}

static EXPORTS: LazyLock<Exports> = LazyLock::new(|| {
    let entries = || crate::api::ENTRIES.iter().copied().flatten();
    let named =
        entries().enumerate().map(|(index, &(name, _))| (name, (index, Release::first_with(name))));
    Exports {
        addresses: entries().map(|(_, function)| function.expose_provenance()).collect(),
        by_name: named.collect(),
    }
});

pub(crate) fn is_exported(function: &str) -> bool {
    EXPORTS.by_name.contains_key(function)
}

static INSTANCES: [Mutex<Option<Arc<Shared>>>; stubs::INSTANCES] =
    [const { Mutex::new(None) }; stubs::INSTANCES];
static VACANT: LazyLock<Mutex<VecDeque<usize>>> =
    LazyLock::new(|| Mutex::new((0..stubs::INSTANCES).collect()));

/// The instance behind the exported names, which is what a C program calls.
static EXPORTED: LazyLock<Result<Arc<Shared>, SettingError>> = LazyLock::new(|| {
    let settings = Builder::from_env().inspect_err(|error| eprintln!("aclrt-emu: {error}"))?;
    let shared = Shared::new(settings);
    shared.lock().findings.print = true;
    Ok(shared)
});

fn exported_instance() -> Option<&'static Arc<Shared>> {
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

/// The instance that the present call came through, unless it came by an exported name.
pub(crate) fn take_entered() -> Option<usize> {
    ENTERED.take()
}

fn select(instance: usize, function: usize) -> usize {
    ENTERED.set(Some(instance));
    EXPORTS.addresses[function]
}

/// An instance with its entry points, which are free for another once it is dropped.
pub(crate) struct Instance {
    pub shared: Arc<Shared>,
    place: usize,
    release: Release,
    hidden: Vec<String>,
}

impl Instance {
    pub fn new(settings: Builder) -> Self {
        let vacant = lock(&VACANT).pop_front();
        let Some(place) = vacant else {
            panic!(
                "{} emulators are alive already; drop some, with their runtimes",
                stubs::INSTANCES
            )
        };
        let (release, hidden) = (settings.release, settings.hidden.clone());
        let shared = Shared::new(settings);
        *lock(&INSTANCES[place]) = Some(Arc::clone(&shared));
        Self { shared, place, release, hidden }
    }

    pub fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        let name =
            name.to_str().ok().filter(|name| self.hidden.iter().all(|hidden| hidden != name))?;
        let &(index, _) = EXPORTS.by_name.get(name).filter(|(_, first)| *first <= self.release)?;
        NonNull::new(args::as_pointer(stubs::address(self.place, index)))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        *lock(&INSTANCES[self.place]) = None;
        self.shared.close();
        lock(&VACANT).push_back(self.place);
    }
}

/// Runs a handler on the instance that was called.
pub(crate) fn dispatch<C, A: Answer<C>>(
    function: &'static str,
    handler: impl FnOnce(&mut Call) -> Outcome<A>,
) -> C {
    let (mut handler, mut answer) = (Some(handler), None);
    let outcome = run(function, A::IS_CODE, &mut |call| {
        answer = handler.take().map(|handler| handler(call)).transpose()?;
        Ok(())
    });
    match (outcome, answer) {
        (Ok(()), Some(answer)) => answer.success(),
        (outcome, _) => A::failure(outcome.err().unwrap_or(code::INTERNAL)),
    }
}

type Handler<'a> = &'a mut dyn FnMut(&mut Call) -> Outcome;

fn run(function: &'static str, returns_code: bool, handler: Handler) -> Result<(), i32> {
    let was_in_call = IN_CALL.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        let shared = match take_entered() {
            Some(place) => lock(&INSTANCES[place]).clone().ok_or(code::INTERNAL)?,
            None => Arc::clone(exported_instance().ok_or(code::INVALID_PARAM)?),
        };
        let mut call = Call::new(&shared, function);
        answer(&mut call, returns_code, handler)
            .map_err(|failure| call.note_failure(function, failure))
    }));
    IN_CALL.set(was_in_call);
    outcome.unwrap_or(Err(code::INTERNAL))
}

fn answer(call: &mut Call, returns_code: bool, handler: Handler) -> Outcome {
    let (function, release) = (call.function, call.settings.release);
    *call.calls.entry(function).or_default() += 1;
    if release != Release::default() {
        // The shared library cannot hide a symbol.
        let first = EXPORTS.by_name[function].1;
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
    if fault.after_effect || crate::ops::runs_despite_fault(function) {
        call.fault = Some(fault.clone());
        _ = handler(call);
    }
    Err(Failure::new(fault.code, "the test injected this error"))
}
