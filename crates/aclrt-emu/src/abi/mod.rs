//! The C entry points of each instance, and the functions of `aclrt_emu.h`.

mod stand_ins;
mod stubs;

use std::collections::VecDeque;
use std::ffi::{CStr, c_void};
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock, Mutex};

use rustc_hash::FxHashMap;

use crate::api::entry::{self, INSTANCES};
use crate::api::{self, Shared, args};
use crate::engine::lock;
use crate::libraries::aclnn;
use crate::{Builder, Release, libraries};

struct Exports {
    addresses: Vec<usize>,
    /// Each function's position in `addresses`, and the first release with it.
    by_name: FxHashMap<&'static str, (usize, Release)>,
}

static EXPORTS: LazyLock<Exports> = LazyLock::new(|| {
    let lists = || libraries::ALL.iter().copied().flatten().chain(api::ENTRIES);
    let entries = || lists().copied().flatten();
    let registered = 2 * aclnn::MAX_REGISTERED;
    assert!(entries().count() + registered <= stubs::FUNCTIONS, "raise `stubs::FUNCTIONS`");
    let named =
        entries().enumerate().map(|(index, &(name, _))| (name, (index, Release::first_with(name))));
    Exports {
        addresses: entries().map(|(_, function)| function.expose_provenance()).collect(),
        by_name: named.collect(),
    }
});

/// A function's number, and the first release with it. Users' operators follow the built-in functions.
fn find(function: &str) -> Option<(usize, Release)> {
    let registered =
        || Some((EXPORTS.addresses.len() + aclnn::find_registered(function)?, Release::V8_0));
    EXPORTS.by_name.get(function).copied().or_else(registered)
}

pub(crate) fn is_exported(function: &str) -> bool {
    find(function).is_some()
}

static VACANT: LazyLock<Mutex<VecDeque<usize>>> =
    LazyLock::new(|| Mutex::new((0..stubs::INSTANCES).collect()));

fn select(instance: usize, function: usize) -> usize {
    entry::enter(instance);
    match function.checked_sub(EXPORTS.addresses.len()) {
        Some(registered) => aclnn::enter_registered(registered).expose_provenance(),
        None => EXPORTS.addresses[function],
    }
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
        let (index, _) = find(name).filter(|(_, first)| *first <= self.release)?;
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
