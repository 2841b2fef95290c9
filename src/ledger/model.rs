//! The ledger's interleavings, checked exhaustively by loom.
//!
//! A [`FakeStream`] stands in for the runtime's stream: it counts tasks, and ends them only when the host
//! waits, which is the latest that a device could.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use loom::sync::atomic::{AtomicBool, AtomicUsize};
use loom::thread;

use super::parking::Item;
use super::{Epoch, Gate, HostUsage, Ledger, Mark, Marks, StreamState, Usage};
use crate::error::Result;

struct FakeStream {
    ledger: Arc<Ledger>,
    state: Arc<StreamState>,
    queued: AtomicUsize,
    ended: AtomicUsize,
}

impl FakeStream {
    fn new(ledger: &Arc<Ledger>) -> Arc<Self> {
        let (ledger, state) = (ledger.clone(), ledger.claim_state().unwrap());
        Arc::new(Self { ledger, state, queued: AtomicUsize::new(0), ended: AtomicUsize::new(0) })
    }

    fn enqueue(&self, mark: impl FnOnce(&Epoch<'_>) -> Result<()>) -> Result<()> {
        let epoch = self.state.lock();
        mark(&epoch)?;
        self.queued.fetch_add(1, Relaxed);
        Ok(())
    }

    fn enqueue_using(&self, marks: &Marks) {
        let mark = |epoch: &Epoch<'_>| {
            marks.add(epoch.mark(), &self.ledger);
            Ok(())
        };
        self.enqueue(mark).unwrap();
    }

    fn wait_and_confirm(&self, closed: Mark) {
        self.ended.fetch_max(self.queued.load(Relaxed), Relaxed);
        self.ledger.confirm(closed);
    }

    fn synchronize(&self) {
        let closed = self.state.lock().close();
        self.wait_and_confirm(closed);
    }

    fn is_idle(&self) -> bool {
        self.ended.load(Relaxed) == self.queued.load(Relaxed)
    }
}

fn model(test: impl Fn(Arc<Ledger>) + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(3);
    builder.check(move || test(Arc::default()));
}

fn spawn<T: 'static>(
    stream: &Arc<FakeStream>,
    body: impl FnOnce(&FakeStream) -> T + 'static,
) -> thread::JoinHandle<T> {
    let stream = stream.clone();
    thread::spawn(move || body(&stream))
}

/// Drops a resource. The flag shows its release, which asserts that `streams` are idle.
fn retire(marks: &Marks, streams: Vec<Arc<FakeStream>>) -> Arc<AtomicBool> {
    let (released, ledger) = (Arc::new(AtomicBool::new(false)), streams[0].ledger.clone());
    let flag = released.clone();
    let probe = Item::Probe(Box::new(move || {
        assert!(streams.iter().all(|stream| stream.is_idle()), "released while in use");
        flag.store(true, SeqCst);
    }));
    ledger.park(probe, marks.pending(&ledger).collect());
    released
}

#[test]
fn racing_synchronize_never_frees_work_that_it_did_not_cover() {
    for wait_for_lock in [true, false] {
        model(move |ledger| {
            let (stream, marks) = (FakeStream::new(&ledger), Marks::default());
            let waiter = spawn(&stream, move |stream| match wait_for_lock {
                true => stream.synchronize(),
                false => stream.wait_and_confirm(stream.state.close_if_free()),
            });
            stream.enqueue_using(&marks);
            let released = retire(&marks, vec![stream.clone()]);
            waiter.join().unwrap();
            stream.synchronize();
            assert!(released.load(SeqCst));
        });
    }
}

#[test]
fn drop_racing_two_confirmations_is_released_after_both() {
    model(|ledger| {
        let (streams, marks) =
            (vec![FakeStream::new(&ledger), FakeStream::new(&ledger)], Marks::default());
        streams.iter().for_each(|stream| stream.enqueue_using(&marks));
        let waiters: Vec<_> =
            streams.iter().map(|stream| spawn(stream, FakeStream::synchronize)).collect();
        let released = retire(&marks, streams);
        waiters.into_iter().for_each(|waiter| waiter.join().unwrap());
        assert!(released.load(SeqCst), "a sweep missed the parked item");
    });
}

#[test]
fn streams_racing_for_a_slot_both_leave_their_marks() {
    model(|ledger| {
        let [old, first, second] = [(); 3].map(|()| FakeStream::new(&ledger));
        let marks = Arc::new(Marks::default());
        old.enqueue_using(&marks);
        old.synchronize();
        let shared = marks.clone();
        let other = spawn(&first, move |stream| stream.enqueue_using(&shared));
        second.enqueue_using(&marks);
        other.join().unwrap();
        let mut pending: Vec<_> = marks.pending(&ledger).collect();
        pending.sort();
        assert_eq!(pending, [first.state.open(), second.state.open()]);
    });
}

/// Takes a write guard while `queue` races to use the memory, and checks that one gives way.
fn guard_race(
    stream: &Arc<FakeStream>,
    memory: &(HostUsage, Usage),
    queue: thread::JoinHandle<Result<()>>,
) {
    let (_loan, pending) = memory.0.borrow(&memory.1, true, &stream.ledger).unwrap();
    if !pending.is_empty() {
        stream.synchronize();
    }
    _ = queue.join().unwrap();
    assert!(stream.is_idle(), "the device is using memory that the host holds");
}

#[test]
fn guard_and_copy_exclude_each_other() {
    model(|ledger| {
        let (stream, memory) =
            (FakeStream::new(&ledger), Arc::new((HostUsage::new(Gate::Guard), Usage::default())));
        let shared = memory.clone();
        let copy = spawn(&stream, move |stream| {
            stream.enqueue(|epoch| {
                shared
                    .0
                    .admit(&shared.1, false, |usage| usage.marks.add(epoch.mark(), &stream.ledger))
            })
        });
        guard_race(&stream, &memory, copy);
    });
}

#[test]
fn guard_and_replay_exclude_each_other() {
    model(|ledger| {
        let (stream, memory) =
            (FakeStream::new(&ledger), (HostUsage::new(Gate::Guard), Usage::default()));
        let graph = ledger.new_holder(0);
        memory.0.link(&memory.1, false, &graph).unwrap();
        graph.end_capture();
        let replay = spawn(&stream, move |stream| {
            stream.enqueue(|epoch| graph.mark_replay(epoch, &stream.ledger))
        });
        guard_race(&stream, &memory, replay);
    });
}

#[test]
fn replay_stays_visible_while_its_graph_is_dropped() {
    model(|ledger| {
        let (stream, usage, graph) =
            (FakeStream::new(&ledger), Arc::new(Usage::default()), ledger.new_holder(0));
        usage.link(&graph);
        graph.end_capture();
        stream.enqueue(|epoch| graph.mark_replay(epoch, &ledger)).unwrap();
        let shared = usage.clone();
        let dropper = spawn(&stream, move |stream| shared.unlink(&graph, &stream.ledger));
        assert!(usage.pending(&ledger).unwrap().contains(&stream.state.open()));
        dropper.join().unwrap();
    });
}

#[test]
fn wait_that_an_abort_ended_confirms_no_replay() {
    model(|ledger| {
        let (stream, graph) = (FakeStream::new(&ledger), ledger.new_holder(0));
        stream.enqueue(|epoch| graph.mark_replay(epoch, &ledger)).unwrap();
        let emptied = Arc::new(super::sync::Mutex::<bool>::default());
        let seen = emptied.clone();
        let waiter = spawn(&stream, move |stream| {
            let closed = stream.state.close_if_free();
            if *seen.lock() {
                stream.state.raise(closed);
            }
        });
        stream.state.begin_abort();
        *emptied.lock() = true;
        stream.state.end_abort(true);
        waiter.join().unwrap();
        assert_eq!(graph.replays.pending(&ledger).count(), 1);
    });
}

#[test]
fn dropped_stream_outlives_a_record_that_races_its_release() {
    model(|ledger| {
        let stream = FakeStream::new(&ledger);
        let last = stream.state.lock().close();
        let follower = spawn(&stream, move |stream| {
            let epoch = stream.state.lock();
            if !stream.ledger.passed(last) {
                epoch.note_unowned_record();
                stream.queued.fetch_add(1, Relaxed);
            }
        });
        ledger.confirm(last);
        let released = stream.state.trailing_work().is_none();
        follower.join().unwrap();
        assert!(!released || stream.is_idle(), "destroying the stream would block");
    });
}
