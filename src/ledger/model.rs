//! The ledger's interleavings, checked exhaustively by loom.
//!
//! A [`Lane`] stands in for the runtime's stream: it counts tasks, and ends them only when the host
//! waits, which is the latest that a device could.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use loom::sync::atomic::{AtomicBool, AtomicUsize};
use loom::thread;

use super::parking::Item;
use super::{Epoch, HostUsage, Ledger, Mark, Marks, Timeline, Usage};
use crate::error::Result;

struct Lane {
    ledger: Arc<Ledger>,
    timeline: Arc<Timeline>,
    queued: AtomicUsize,
    ended: AtomicUsize,
}

impl Lane {
    fn new(ledger: &Arc<Ledger>) -> Arc<Self> {
        let (ledger, timeline) = (ledger.clone(), ledger.claim_timeline().unwrap());
        Arc::new(Self { ledger, timeline, queued: AtomicUsize::new(0), ended: AtomicUsize::new(0) })
    }

    fn enqueue(&self, mark: impl FnOnce(&Epoch<'_>) -> Result<()>) -> Result<()> {
        let epoch = self.timeline.lock();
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
        let closed = self.timeline.lock().close();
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
    lane: &Arc<Lane>,
    body: impl FnOnce(&Lane) -> T + 'static,
) -> thread::JoinHandle<T> {
    let lane = lane.clone();
    thread::spawn(move || body(&lane))
}

/// Drops a resource. The flag shows its release, which asserts that `lanes` are idle.
fn retire(marks: &Marks, lanes: Vec<Arc<Lane>>) -> Arc<AtomicBool> {
    let (released, ledger) = (Arc::new(AtomicBool::new(false)), lanes[0].ledger.clone());
    let flag = released.clone();
    let probe = Item::Probe(Box::new(move || {
        assert!(lanes.iter().all(|lane| lane.is_idle()), "released while in use");
        flag.store(true, SeqCst);
    }));
    ledger.park(probe, marks.pending(&ledger).collect());
    released
}

#[test]
fn racing_synchronize_never_frees_work_that_it_did_not_cover() {
    for wait_for_lock in [true, false] {
        model(move |ledger| {
            let (lane, marks) = (Lane::new(&ledger), Marks::default());
            let waiter = spawn(&lane, move |lane| match wait_for_lock {
                true => lane.synchronize(),
                false => lane.wait_and_confirm(lane.timeline.close_if_free()),
            });
            lane.enqueue_using(&marks);
            let released = retire(&marks, vec![lane.clone()]);
            waiter.join().unwrap();
            lane.synchronize();
            assert!(released.load(SeqCst));
        });
    }
}

#[test]
fn drop_racing_two_confirmations_is_released_after_both() {
    model(|ledger| {
        let (lanes, marks) = (vec![Lane::new(&ledger), Lane::new(&ledger)], Marks::default());
        lanes.iter().for_each(|lane| lane.enqueue_using(&marks));
        let waiters: Vec<_> = lanes.iter().map(|lane| spawn(lane, Lane::synchronize)).collect();
        let released = retire(&marks, lanes);
        waiters.into_iter().for_each(|waiter| waiter.join().unwrap());
        assert!(released.load(SeqCst), "a sweep missed the parked item");
    });
}

#[test]
fn streams_racing_for_a_slot_both_leave_their_marks() {
    model(|ledger| {
        let [old, first, second] = [(); 3].map(|()| Lane::new(&ledger));
        let marks = Arc::new(Marks::default());
        old.enqueue_using(&marks);
        old.synchronize();
        let shared = marks.clone();
        let other = spawn(&first, move |lane| lane.enqueue_using(&shared));
        second.enqueue_using(&marks);
        other.join().unwrap();
        let mut pending: Vec<_> = marks.pending(&ledger).collect();
        pending.sort();
        assert_eq!(pending, [first.timeline.open(), second.timeline.open()]);
    });
}

/// Takes a write guard while `queue` races to use the memory, and checks that one gives way.
fn guard_race(
    lane: &Arc<Lane>,
    memory: &(HostUsage, Usage),
    queue: thread::JoinHandle<Result<()>>,
) {
    let (_loan, pending) = memory.0.borrow(&memory.1, true, &lane.ledger).unwrap();
    if !pending.is_empty() {
        lane.synchronize();
    }
    _ = queue.join().unwrap();
    assert!(lane.is_idle(), "the device is using memory that the host holds");
}

#[test]
fn guard_and_copy_exclude_each_other() {
    model(|ledger| {
        let (lane, memory) =
            (Lane::new(&ledger), Arc::new((HostUsage::default(), Usage::default())));
        let shared = memory.clone();
        let copy = spawn(&lane, move |lane| {
            lane.enqueue(|epoch| {
                shared
                    .0
                    .admit(&shared.1, false, |usage| usage.marks.add(epoch.mark(), &lane.ledger))
            })
        });
        guard_race(&lane, &memory, copy);
    });
}

#[test]
fn guard_and_replay_exclude_each_other() {
    model(|ledger| {
        let (lane, memory) = (Lane::new(&ledger), (HostUsage::default(), Usage::default()));
        let graph = ledger.new_holder();
        memory.0.link(&memory.1, false, &graph).unwrap();
        graph.end_capture();
        let replay =
            spawn(&lane, move |lane| lane.enqueue(|epoch| graph.mark_replay(epoch, &lane.ledger)));
        guard_race(&lane, &memory, replay);
    });
}

#[test]
fn replay_stays_visible_while_its_graph_is_dropped() {
    model(|ledger| {
        let (lane, usage, graph) =
            (Lane::new(&ledger), Arc::new(Usage::default()), ledger.new_holder());
        usage.link(&graph);
        graph.end_capture();
        lane.enqueue(|epoch| graph.mark_replay(epoch, &ledger)).unwrap();
        let shared = usage.clone();
        let dropper = spawn(&lane, move |lane| shared.unlink(&graph, &lane.ledger));
        assert!(usage.pending(&ledger).unwrap().contains(&lane.timeline.open()));
        dropper.join().unwrap();
    });
}

#[test]
fn wait_that_an_abort_ended_confirms_no_replay() {
    model(|ledger| {
        let (lane, graph) = (Lane::new(&ledger), ledger.new_holder());
        lane.enqueue(|epoch| graph.mark_replay(epoch, &ledger)).unwrap();
        let emptied = Arc::new(super::sync::Mutex::<bool>::default());
        let seen = emptied.clone();
        let waiter = spawn(&lane, move |lane| {
            let closed = lane.timeline.close_if_free();
            if *seen.lock() {
                lane.timeline.raise(closed);
            }
        });
        lane.timeline.begin_abort();
        *emptied.lock() = true;
        lane.timeline.end_abort(true);
        waiter.join().unwrap();
        assert_eq!(graph.replays.pending(&ledger).count(), 1);
    });
}

#[test]
fn dropped_stream_outlives_a_record_that_races_its_release() {
    model(|ledger| {
        let lane = Lane::new(&ledger);
        let last = lane.timeline.lock().close();
        let follower = spawn(&lane, move |lane| {
            let epoch = lane.timeline.lock();
            if !lane.ledger.passed(last) {
                epoch.note_unowned_record();
                lane.queued.fetch_add(1, Relaxed);
            }
        });
        ledger.confirm(last);
        let released = lane.timeline.trailing_work().is_none();
        follower.join().unwrap();
        assert!(!released || lane.is_idle(), "destroying the stream would block");
    });
}
