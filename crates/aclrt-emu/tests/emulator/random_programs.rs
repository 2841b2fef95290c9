//! The race detector against a brute-force ordering, on seeded random programs.

use std::collections::BTreeSet;
use std::ops::Range;

use aclrt::sys::*;
use aclrt_emu::{Emulator, FindingKind};
use fastrand::Rng;

use crate::acl::{Acl, Handle, code, make, ok};

const STREAMS: usize = 3;
const BUFFERS: usize = 4;
const LEN: usize = 16;

struct Touch {
    node: usize,
    buffer: usize,
    bytes: Range<usize>,
    writes: bool,
}

/// A program, run on the emulator and kept as the full set of each operation's predecessors.
struct Program {
    acl: Acl,
    random: Rng,
    streams: [Handle; STREAMS],
    buffers: [Handle; BUFFERS],
    before: Vec<BTreeSet<usize>>,
    touches: Vec<Touch>,
    /// The latest operation of the host and of each stream, and each event with its latest record.
    host: usize,
    last: [usize; STREAMS],
    events: [(Handle, Option<usize>); 2],
}

impl Program {
    fn new(seed: u64) -> Self {
        let acl = Acl::with(Emulator::builder().seed(seed));
        Self {
            random: Rng::with_seed(seed),
            streams: [(); STREAMS].map(|()| acl.stream()),
            buffers: [(); BUFFERS].map(|()| acl.buffer(LEN)),
            before: vec![BTreeSet::new()],
            touches: Vec::new(),
            host: 0,
            last: [0; STREAMS],
            events: [(); 2].map(|()| (acl.event(), None)),
            acl,
        }
    }

    fn node(&mut self, after: &[usize]) -> usize {
        let all = after.iter().flat_map(|&node| self.before[node].iter().copied().chain([node]));
        self.before.push(all.collect());
        self.before.len() - 1
    }

    fn queue(&mut self, stream: usize, after: &[usize]) -> usize {
        self.last[stream] = self.node(&[after, &[self.host, self.last[stream]]].concat());
        self.last[stream]
    }

    /// Picks an access for `node` to make, and gives its address, length and whether it writes.
    fn touch(&mut self, node: usize) -> (Handle, usize, bool) {
        let (buffer, start) = (self.random.usize(..BUFFERS), self.random.usize(..LEN));
        let (len, writes) = (self.random.usize(1..=LEN - start), self.random.bool());
        self.touches.push(Touch { node, buffer, bytes: start..start + len, writes });
        (self.buffers[buffer].wrapping_byte_add(start), len, writes)
    }

    fn launch(&mut self, node: usize, stream: Handle) {
        let (address, len, writes) = self.touch(node);
        self.acl.launch(stream, if writes { "write" } else { "read" }, address, len, 1);
    }

    /// Replays a new graph of two parallel kernels.
    fn replay(&mut self, stream: usize) {
        let (origin, fork, mut graph) =
            (self.acl.stream(), self.acl.stream(), std::ptr::null_mut());
        let start = self.queue(stream, &[]);
        let branches = [self.node(&[start]), self.node(&[start])];
        self.queue(stream, &branches);
        ok!(self.acl, aclmdlRICaptureBegin(origin, ACL_MODEL_RI_CAPTURE_MODE_RELAXED));
        self.acl.order(origin, fork);
        self.launch(branches[0], origin);
        self.launch(branches[1], fork);
        self.acl.order(fork, origin);
        ok!(self.acl, aclmdlRICaptureEnd(origin, &mut graph));
        ok!(self.acl, aclmdlRIExecuteAsync(graph, self.streams[stream]));
    }

    /// Orders one stream after another, by a primitive whose wait is queued before its signal.
    fn signal(&mut self, from: usize, to: usize) {
        let (acl, sender, receiver) = (&self.acl, self.streams[from], self.streams[to]);
        match self.random.u8(..3) {
            0 => {
                let event = make!(acl, aclrtCreateEventWithFlag(ACL_EVENT_SYNC));
                ok!(acl, aclrtStreamWaitEvent(receiver, event));
                ok!(acl, aclrtRecordEvent(event, sender));
            }
            1 => {
                let notify = make!(acl, aclrtCreateNotify(0));
                ok!(acl, aclrtWaitAndResetNotify(notify, receiver, 0));
                ok!(acl, aclrtRecordNotify(notify, sender));
            }
            _ => {
                let word = acl.buffer(8);
                ok!(acl, aclrtValueWait(word, 1, ACL_STREAM_WAIT_VALUE_GEQ, receiver));
                ok!(acl, aclrtValueWrite(word, 1, 0, sender));
            }
        }
        let sent = self.queue(from, &[]);
        self.queue(to, &[sent]);
    }

    fn step(&mut self) {
        let (index, which) = (self.random.usize(..STREAMS), self.random.usize(..2));
        let (stream, (event, record)) = (self.streams[index], self.events[which]);
        match self.random.u8(..16) {
            0..5 => {
                let node = self.queue(index, &[]);
                self.launch(node, stream);
            }
            5..7 => {
                ok!(self.acl, aclrtRecordEvent(event, stream));
                self.events[which].1 = Some(self.queue(index, &[]));
            }
            7..9 => {
                ok!(self.acl, aclrtStreamWaitEvent(stream, event));
                if let Some(record) = record {
                    self.queue(index, &[record]);
                }
            }
            9..12 => self.signal(index, (index + 1 + which) % STREAMS),
            12 => self.replay(index),
            13 => {
                _ = code!(self.acl, aclrtSynchronizeStream(stream));
                self.host = self.node(&[self.host, self.last[index]]);
            }
            14 => {
                _ = code!(self.acl, aclrtSynchronizeEvent(event));
                self.host = self.node(&[self.host, record.unwrap_or(0)]);
            }
            _ => {
                self.host = self.node(&[self.host]);
                match self.touch(self.host) {
                    (address, len, true) => ok!(self.acl, aclrtMemset(address, len, 2, len)),
                    (address, len, false) => drop(self.acl.fetch(address, len)),
                }
            }
        }
    }

    fn racy_buffers(&self) -> BTreeSet<usize> {
        let pairs = self.touches.iter().flat_map(|a| self.touches.iter().map(move |b| (a, b)));
        let races = pairs.filter(|(a, b)| {
            let overlap =
                a.buffer == b.buffer && a.bytes.start < b.bytes.end && b.bytes.start < a.bytes.end;
            a.node < b.node
                && overlap
                && (a.writes || b.writes)
                && !self.before[b.node].contains(&a.node)
        });
        races.map(|(touch, _)| touch.buffer).collect()
    }

    fn reported_buffers(&self) -> BTreeSet<usize> {
        self.acl.emulator.wait_until_idle();
        let findings = self.acl.emulator.findings();
        let buffers = findings.iter().map(|finding| {
            assert_eq!(finding.kind, FindingKind::Race, "{finding}");
            let named =
                |buffer: &Handle| finding.message.contains(&format!("at {:#x}", buffer.addr()));
            self.buffers.iter().position(named).expect("the message names the allocation")
        });
        buffers.collect()
    }
}

#[test]
fn detector_reports_exactly_the_buffers_that_race() {
    const PROGRAMS: u64 = 500;
    let mut racy = 0;
    for seed in 0..PROGRAMS {
        let mut program = Program::new(seed);
        for _ in 0..40 {
            program.step();
        }
        let expected = program.racy_buffers();
        assert_eq!(program.reported_buffers(), expected, "seed {seed}");
        racy += expected.len() as u64;
    }
    let buffers = PROGRAMS * BUFFERS as u64;
    assert!(
        (buffers / 10..buffers * 9 / 10).contains(&racy),
        "{racy} of {buffers} race, which proves little"
    );
}
