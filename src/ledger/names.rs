//! What errors call kernels, graphs and streams, and what each stream was last given.
//!
//! Queueing notes a single word. It is turned into text only once something has gone wrong.

use std::any::Any;
use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{Epoch, Ledger, Mark, RawStream};
use crate::call::Handle;
use crate::error::Error;

/// Work that an error can name.
#[derive(Clone, Copy)]
#[repr(u64)]
pub(crate) enum Kind {
    Kernel = 1,
    Graph,
    #[cfg_attr(not(feature = "ops"), allow(dead_code))]
    Operator,
    #[cfg_attr(not(feature = "collective"), allow(dead_code))]
    Collective,
    #[cfg_attr(not(feature = "model"), allow(dead_code))]
    Model,
    /// Another library's.
    Raw,
}

/// By [`Kind`], from 1: the noun before a name, and what stands for both if there is no name.
const NOUNS: [(&str, &str); 6] = [
    ("kernel", "a kernel"),
    ("graph", "a graph"),
    ("operator", "an operator"),
    ("collective", "a collective"),
    ("model", "a model"),
    ("", "another library's work"),
];

const KIND: u64 = 7;
/// Work that has no [`Kind`] was queued afterwards.
const FOLLOWED: u64 = 8;
/// The name is [`Last::function`].
const CALL: u64 = 16;

/// The top bits of an address are zero or a tag, so handles stay distinct.
#[inline(always)]
fn word(kind: Kind, handle: Handle) -> u64 {
    (handle.get().addr() as u64) << 5 | kind as u64
}

/// The latest work of a stream. It changes only under the stream's lock, and is read without it.
#[derive(Default)]
pub(super) struct Last {
    word: AtomicU64,
    /// This lock is never held across a call.
    function: Mutex<&'static str>,
}

impl Last {
    pub fn clear(&self) {
        self.word.store(0, Relaxed);
    }
}

impl Epoch<'_> {
    /// Notes work that goes by the name that [`Names`] has for `handle`.
    #[inline(always)]
    pub fn note_object(&self, kind: Kind, handle: Handle) {
        self.state.last.word.store(word(kind, handle), Relaxed);
    }

    /// Notes work that goes by the name of its C function.
    #[cfg_attr(not(any(feature = "ops", feature = "collective")), allow(dead_code))]
    pub fn note_call(&self, kind: Kind, function: &'static str) {
        *self.state.last.function.lock() = function;
        self.state.last.word.store(CALL | kind as u64, Relaxed);
    }

    /// Notes a copy, a record or the like, which must not hide the work before it.
    #[inline(always)]
    pub fn note_unnamed(&self) {
        let word = &self.state.last.word;
        word.store(word.load(Relaxed) | FOLLOWED, Relaxed);
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Object(u64),
    Stream { device: usize, id: u32 },
}

/// What a name lasts as long as, since the runtime uses handles and ids again. `None` is for ever.
type Owner = Option<Weak<dyn Any + Send + Sync>>;

fn is_live(owner: &Owner) -> bool {
    owner.as_ref().is_none_or(|owner| owner.strong_count() > 0)
}

/// The names of one runtime. No call is made under its lock, so an exception callback can take it.
#[derive(Default)]
pub(crate) struct Names(Mutex<HashMap<Key, (Arc<str>, Owner)>>);

impl Names {
    fn insert<T: Any + Send + Sync>(&self, key: Key, name: Arc<str>, owner: Option<&Arc<T>>) {
        let owner = owner.map(|owner| Arc::downgrade(owner) as _);
        let mut names = self.0.lock();
        if names.len() == names.capacity() {
            names.retain(|_, (_, owner)| is_live(owner));
            // So that the next pass comes only after as many new names.
            let len = names.len();
            names.reserve(len);
        }
        names.insert(key, (name, owner));
    }

    fn get(&self, key: Key) -> Option<Arc<str>> {
        self.0.lock().get(&key).filter(|(_, owner)| is_live(owner)).map(|(name, _)| name.clone())
    }

    /// Names `handle` for as long as `owner` lives.
    pub fn name_object<T: Any + Send + Sync>(
        &self,
        kind: Kind,
        handle: Handle,
        name: Arc<str>,
        owner: Option<&Arc<T>>,
    ) {
        self.insert(Key::Object(word(kind, handle)), name, owner);
    }

    pub fn name_stream(&self, stream: &Arc<RawStream>, id: u32, name: &str) {
        self.insert(Key::Stream { device: stream.context.device, id }, name.into(), Some(stream));
    }

    pub fn of_stream(&self, device: usize, id: u32) -> Option<Arc<str>> {
        self.get(Key::Stream { device, id })
    }

    fn place(&self, device: usize, id: u32) -> String {
        match self.of_stream(device, id) {
            Some(name) => format!("device {device}, stream {id} ({name:?})"),
            None => format!("device {device}, stream {id}"),
        }
    }

    /// Says which task failed. `function` is its kernel, if the runtime can tell.
    pub fn failed_task(&self, device: usize, id: u32, function: Option<Handle>) -> String {
        let name = function.and_then(|it| self.get(Key::Object(word(Kind::Kernel, it))));
        let task = name.map_or_else(|| "a task".into(), |name| format!("kernel `{name}`"));
        format!("{task} failed on {}", self.place(device, id))
    }

    /// Says what the stream was last given, unless that is nothing.
    fn last(&self, stream: &RawStream) -> Option<String> {
        const UNNAMED: &str = "copies, waits or other such tasks";
        let last = &stream.state.last;
        let word = last.word.load(Relaxed);
        let Some((noun, nameless)) = NOUNS.get(((word & KIND) as usize).wrapping_sub(1)) else {
            return (word != 0).then(|| UNNAMED.into());
        };
        let name = match word & CALL {
            0 => self.get(Key::Object(word & !FOLLOWED)),
            _ => Some(Arc::from(*last.function.lock())),
        };
        let work = name.map_or_else(|| nameless.to_string(), |name| format!("{noun} `{name}`"));
        Some(if word & FOLLOWED == 0 { work } else { format!("{work}, and then {UNNAMED}") })
    }

    /// The stream's device, id and name, and what it was last given.
    fn describe(&self, stream: &RawStream) -> String {
        let device = stream.context.device;
        let place = match stream.is_observable().then(|| stream.id()) {
            Some(Ok(id)) => self.place(device, id),
            _ => format!("device {device}"),
        };
        match self.last(stream) {
            Some(last) => format!("{place}; last queued there: {last}"),
            None => place,
        }
    }
}

impl Ledger {
    /// Adds the work to a timeout or a failed task that a synchronize of `stream` has met.
    #[cold]
    pub(super) fn name_work(&self, mut error: Error, stream: &RawStream) -> Error {
        let is_task = self.failure_in(&error, stream).is_some();
        match &mut error {
            Error::Timeout(failure) if failure.work.is_none() => {
                failure.work = Some(self.names.describe(stream).into());
            }
            Error::Runtime(failure) if is_task && failure.work.is_none() => {
                let (waited, failed) =
                    (self.names.describe(stream), self.failures.failed_tasks(stream));
                let place = waited.split("; ").next().unwrap_or_default();
                let work = match failed {
                    Some(failed) if failed.ends_with(place) => {
                        format!("{failed}{}", &waited[place.len()..])
                    }
                    Some(failed) => format!("{failed}; the wait was for {waited}"),
                    None => format!("a task failed; the wait was for {waited}"),
                };
                failure.work = Some(work.into());
            }
            _ => {}
        }
        error
    }

    /// The same for a wait for an event of `device`, whose record has `mark` if that is known.
    #[cold]
    pub fn name_record(&self, mut error: Error, device: usize, mark: Option<Mark>) -> Error {
        if let Error::Runtime(failure) = &mut error {
            // A device that has stopped answers each wait with the code of its failed task.
            failure.work = self.failures.failed_task_of(device, failure.code);
        } else if let Error::Timeout(failure) = &mut error {
            let work = match mark.and_then(|mark| self.stream_of(mark).ok()?) {
                Some(stream) => self.names.describe(&stream),
                None => format!("device {device}, at an event whose stream is not known"),
            };
            failure.work = Some(work.into());
        }
        error
    }
}
