//! Who last touched each byte or object, and whether a new access is ordered after them.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::clock::{Clock, Moment};

/// What an operation is called in messages.
#[derive(Clone, Debug)]
pub(crate) enum Label {
    Call(&'static str),
    Kernel(Arc<str>),
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Call(function) => f.write_str(function),
            Self::Kernel(name) => write!(f, "kernel `{name}`"),
        }
    }
}

/// Where an operation ran, by the ids that the program can ask the runtime for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Site {
    Host,
    Stream { device: u32, stream: u32 },
    Graph { graph: u32, stream: u32 },
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => f.write_str("the host"),
            Self::Stream { device: 0, stream } => write!(f, "stream {stream}"),
            Self::Stream { device, stream } => write!(f, "stream {stream} of device {device}"),
            Self::Graph { graph, stream } => write!(f, "stream {stream} of graph {graph}"),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub moment: Moment,
    pub label: Label,
    pub site: Site,
}

impl PartialEq for Access {
    fn eq(&self, other: &Self) -> bool {
        self.moment == other.moment
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.label, self.site)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Read { "reads" } else { "writes" })
    }
}

/// The last write of one thing, and the reads since that no other read is ordered after.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct History {
    write: Option<Access>,
    reads: Vec<Access>,
}

impl History {
    /// An earlier access that conflicts with one in `mode` and is not ordered before `clock`.
    pub fn conflict(&self, mode: Mode, clock: &Clock) -> Option<(Access, Mode)> {
        let unordered = |access: &&Access| !clock.knows(access.moment);
        if let Some(write) = self.write.as_ref().filter(unordered) {
            return Some((write.clone(), Mode::Write));
        }
        if mode == Mode::Read {
            return None;
        }
        let read = self.reads.iter().find(unordered)?;
        Some((read.clone(), Mode::Read))
    }

    pub fn note(&mut self, mode: Mode, access: &Access, clock: &Clock) {
        if mode == Mode::Write {
            self.write = Some(access.clone());
            self.reads.clear();
        } else {
            self.reads.retain(|read| !clock.knows(read.moment));
            self.reads.push(access.clone());
        }
    }
}

struct Segment {
    end: usize,
    history: History,
    written: bool,
}

/// What was wrong with an access to a range.
#[derive(Default)]
pub(crate) struct Verdict {
    pub conflict: Option<(Range<usize>, Access, Mode)>,
    pub unwritten: Option<Range<usize>>,
}

/// The histories of one allocation. Its segments tile it, and equal neighbours are merged.
pub(crate) struct Shadow(BTreeMap<usize, Segment>);

impl Shadow {
    pub fn new(len: usize, written: bool) -> Self {
        let whole = Segment { end: len, history: History::default(), written };
        Self(BTreeMap::from([(0, whole)]))
    }

    pub fn access(
        &mut self,
        range: Range<usize>,
        mode: Mode,
        by: &Access,
        clock: &Clock,
    ) -> Verdict {
        let mut verdict = Verdict::default();
        self.edit(range, |bytes, segment| {
            if let Some((earlier, its_mode)) = segment.history.conflict(mode, clock) {
                verdict.conflict.get_or_insert((bytes.clone(), earlier, its_mode));
            }
            if mode == Mode::Read && !segment.written {
                verdict.unwritten.get_or_insert(bytes);
            }
            segment.written |= mode == Mode::Write;
            segment.history.note(mode, by, clock);
        });
        verdict
    }

    /// Counts bytes as written without making them a party to races.
    pub fn mark_written(&mut self, range: Range<usize>) {
        self.edit(range, |_, segment| segment.written = true);
    }

    /// Any access that is not ordered before `clock`.
    pub fn outstanding(&self, clock: &Clock) -> Option<(Access, Mode)> {
        let mut segments = self.0.values();
        segments.find_map(|segment| segment.history.conflict(Mode::Write, clock))
    }

    pub fn last_writer(&self, offset: usize) -> Option<Moment> {
        let (_, segment) = self.0.range(..=offset).next_back()?;
        Some(segment.history.write.as_ref()?.moment)
    }

    fn edit(&mut self, range: Range<usize>, mut change: impl FnMut(Range<usize>, &mut Segment)) {
        // Most work touches the same ranges each time round, which needs no splitting.
        if let Some(segment) = self.0.get_mut(&range.start).filter(|s| s.end == range.end) {
            return change(range, segment);
        }
        self.split(range.start);
        self.split(range.end);
        for (&start, segment) in self.0.range_mut(range.clone()) {
            change(start..segment.end, segment);
        }
        let before = self.0.range(..range.start).next_back();
        self.merge(before.map_or(range.start, |(&start, _)| start), range.end);
    }

    fn split(&mut self, at: usize) {
        if let Some((_, left)) = self.0.range_mut(..at).next_back().filter(|(_, s)| s.end > at) {
            let right = Segment { history: left.history.clone(), ..*left };
            left.end = at;
            self.0.insert(at, right);
        }
    }

    fn merge(&mut self, mut start: usize, until: usize) {
        while let Some(left) = self.0.get(&start).filter(|left| left.end <= until) {
            let next = left.end;
            match self.0.get(&next) {
                Some(right) if right.written == left.written && right.history == left.history => {
                    let end = right.end;
                    self.0.remove(&next);
                    self.0.entry(start).and_modify(|left| left.end = end);
                }
                _ => start = next,
            }
        }
    }
}
