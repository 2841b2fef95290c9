//! Bugs that the emulator found in the program.

use std::fmt;

/// A bug in the program. On a device it would go unreported, or cause a crash or a hang.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What sort of bug it is.
    pub kind: FindingKind,
    /// The operations involved, their streams, and the memory or object they touched.
    pub message: String,
}

/// The sorts of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// Two accesses to the same thing, one a write, with no order between them.
    Race,
    /// Memory or an object was released with no wait for the work that uses it.
    UseAfterFree,
    /// An access outside every allocation.
    OutOfBounds,
    /// A read of device memory that nothing has written.
    Uninitialized,
    /// Two records of a resettable event or a notify can count as one.
    MergedRecords,
    /// A host call waited for work that stayed blocked.
    Stall,
    /// The runtime was finalised with objects that the program never released.
    Leak,
    /// A call that the vendor forbids but its runtime accepts, or that crashes that runtime.
    Misuse,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            FindingKind::Race => "race",
            FindingKind::UseAfterFree => "use after free",
            FindingKind::OutOfBounds => "out of bounds",
            FindingKind::Uninitialized => "uninitialized read",
            FindingKind::MergedRecords => "merged records",
            FindingKind::Stall => "stall",
            FindingKind::Leak => "leak",
            FindingKind::Misuse => "misuse",
        };
        write!(f, "{kind}: {}", self.message)
    }
}

impl std::error::Error for Finding {}

impl Finding {
    pub(crate) fn new(kind: FindingKind, message: String) -> Self {
        Self { kind, message }
    }
}

/// An instance's findings. A bug in a loop is kept once, and the list is bounded.
#[derive(Default)]
pub(crate) struct Findings {
    kept: Vec<Finding>,
    unreported: Vec<Finding>,
    /// Also print each one, for a program that has no other way to see them.
    pub print: bool,
}

impl Findings {
    const KEPT: usize = 256;
    const PER_MESSAGE: usize = 4;

    pub fn add(&mut self, finding: Finding) {
        let fails_next_wait = !matches!(finding.kind, FindingKind::Leak | FindingKind::Stall);
        if fails_next_wait
            && self.unreported.len() < Self::PER_MESSAGE
            && !self.unreported.contains(&finding)
        {
            self.unreported.push(finding.clone());
        }
        if self.kept.len() < Self::KEPT && !self.kept.contains(&finding) {
            if self.print {
                eprintln!("aclrt-emu: {finding}");
            }
            self.kept.push(finding);
        }
    }

    pub fn kept(&self) -> &[Finding] {
        &self.kept
    }

    /// The findings that no synchronize has failed for yet, one a line.
    pub fn take_unreported(&mut self) -> Option<String> {
        let lines: Vec<_> = self.unreported.drain(..).map(|f| f.to_string()).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}
