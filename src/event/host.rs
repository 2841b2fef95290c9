//! The host's waits for an [`Event`], and what the ledger learns from them.

use std::time::Duration;

use super::ex::Inner;
use super::observation::Observation;
use super::{Event, EventFlags};
use crate::error::Result;
use crate::ledger::{Mark, Proof};

impl Event {
    pub(super) fn wait_on_host(&self, timeout: Option<Duration>) -> Result<Observation<'_>> {
        let (ledger, observation) = (self.device().ledger(), self.0.window.observe()?);
        let since = ledger.failures.count();
        match self.flags() {
            EventFlags::IPC => self.wait_through_helper(timeout)?,
            _ => self.0.core.synchronize(observation.mark, timeout)?,
        }
        match self.0.confirm(&observation) {
            Some(mark) => ledger.verdict(mark, timeout)?,
            None => self.check_unproven(&observation, since)?,
        }
        Ok(observation)
    }

    pub(super) fn query_on_host(&self) -> Result<bool> {
        let (ledger, observation) = (self.device().ledger(), self.0.window.observe()?);
        let since = ledger.failures.count();
        if !self.0.core.query()? {
            return Ok(false);
        }
        match self.0.confirm(&observation) {
            Some(mark) => ledger.try_verdict(mark),
            None => self.check_unproven(&observation, since).map(|()| true),
        }
    }

    /// The verdict where it is not known which record has completed. `since` is the count of
    /// failures before the host asked.
    fn check_unproven(&self, observation: &Observation<'_>, since: u64) -> Result<()> {
        let (failures, window) = (&self.device().ledger().failures, &self.0.window);
        if window.is_unrecorded() {
            return Ok(());
        }
        let mut marks = observation.mark.into_iter().chain(window.certain_mark());
        marks.try_for_each(|mark| failures.check(mark))?;
        failures.check_device(self.device().index(), since)
    }
}

impl Inner {
    /// Tells the ledger that the observed record has completed, and gives the mark that it proves.
    pub(super) fn confirm(&self, observation: &Observation<'_>) -> Option<Mark> {
        observation.proof().inspect(|&mark| self.core.device().ledger().confirm(mark))
    }
}

/// An event that has meanwhile entered a capture or failed proves nothing, which is no error.
impl Proof for Inner {
    fn mark(&self) -> Option<Mark> {
        self.window.certain_mark()
    }

    fn may_stall(&self) -> bool {
        self.core.flags.contains(EventFlags::TIME_LINE)
    }

    fn wait(&self, mark: Mark, timeout: Option<Duration>) -> Result<()> {
        if let Some(observation) = self.window.observe().ok().filter(|it| it.proof() == Some(mark))
        {
            self.core.synchronize(Some(mark), timeout)?;
            self.confirm(&observation);
        }
        Ok(())
    }

    fn poll(&self) -> Result<bool> {
        let Ok(observation) = self.window.observe() else {
            return Ok(false);
        };
        Ok(self.core.query()? && self.confirm(&observation).is_some())
    }
}
