//! Who last touched each byte or object, and whether a new access is ordered after them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::clock::{Clock, Moment};
use super::tiling::{Mask, Tiling};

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

/// Where an operation ran.
#[derive(Clone, Debug)]
pub(crate) enum Site {
    Host,
    /// A lane, by its name in messages.
    Lane(Arc<str>),
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => f.write_str("the host"),
            Self::Lane(name) => f.write_str(name),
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

/// Which of the bytes of a read have been written.
#[derive(Default)]
pub(crate) struct Coverage {
    pub any_written: bool,
    pub first_unwritten: Option<Range<usize>>,
}

/// What is known of each byte of one allocation.
pub(crate) struct Shadow {
    histories: Tiling<History>,
    written: Tiling<bool>,
}

impl Shadow {
    pub fn new(len: usize, written: bool) -> Self {
        Self { histories: Tiling::new(len, History::default()), written: Tiling::new(len, written) }
    }

    /// Enters an access, and gives the first bytes at which it races, with the other access.
    pub fn access(
        &mut self,
        (range, mask): (Range<usize>, &Mask),
        mode: Mode,
        by: &Access,
        clock: &Clock,
    ) -> Option<(Range<usize>, Access, Mode)> {
        let mut conflict = None;
        self.histories.edit(range.clone(), mask, &mut |bytes, history| {
            if let Some((earlier, its_mode)) = history.conflict(mode, clock) {
                conflict.get_or_insert((bytes, earlier, its_mode));
            }
            history.note(mode, by, clock);
        });
        if mode == Mode::Write {
            self.set_written(range, mask, true);
        }
        conflict
    }

    /// Whether one look shows that all of `range` is in this state.
    fn is_all(&self, range: &Range<usize>, written: bool) -> bool {
        let (&state, until) = self.written.get(range.start);
        state == written && until >= range.end
    }

    pub fn coverage(&mut self, range: Range<usize>, mask: &Mask) -> Coverage {
        let mut coverage =
            Coverage { any_written: self.is_all(&range, true), first_unwritten: None };
        if !coverage.any_written {
            self.written.edit(range, mask, &mut |bytes, &mut written| {
                coverage.any_written |= written;
                if !written {
                    coverage.first_unwritten.get_or_insert(bytes);
                }
            });
        }
        coverage
    }

    /// The parts of `range`, each with a mask of its written bytes.
    pub fn written(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, Mask)> {
        self.written.parts(range)
    }

    /// Changes whether bytes count as written, without making them a party to races.
    pub fn set_written(&mut self, range: Range<usize>, mask: &Mask, written: bool) {
        if !self.is_all(&range, written) {
            self.written.edit(range, mask, &mut |_, state| *state = written);
        }
    }

    pub fn mark_written(&mut self, range: Range<usize>) {
        self.set_written(range, &Mask::Same(true), true);
    }

    /// Any access that is not ordered before `clock`.
    pub fn outstanding(&self, clock: &Clock) -> Option<(Access, Mode)> {
        self.histories.find_map(&|history| history.conflict(Mode::Write, clock))
    }

    pub fn last_writer(&self, offset: usize) -> Option<Moment> {
        Some(self.histories.get(offset).0.write.as_ref()?.moment)
    }
}
