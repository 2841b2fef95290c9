//! One call from a host thread, which holds the instance's lock except while it waits.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{Shared, State};
use crate::code::{self, Failure, Outcome};
use crate::{Fault, Finding, FindingKind};

/// The least that a call waits while the test itself may be what holds the device.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// A number for the calling thread. Unlike `thread::current`, it works while the thread exits.
pub(crate) fn this_thread() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    thread_local!(static NUMBER: u64 = NEXT.fetch_add(1, Ordering::Relaxed));
    NUMBER.with(|number| *number)
}

/// The operating system's id of the calling thread.
pub(crate) fn system_thread() -> u32 {
    #[cfg(target_os = "linux")]
    fn ask() -> u32 {
        // SAFETY: this system call takes no arguments.
        unsafe { libc::syscall(libc::SYS_gettid) as u32 }
    }
    #[cfg(not(target_os = "linux"))]
    fn ask() -> u32 {
        this_thread() as u32
    }
    thread_local!(static ID: u32 = ask());
    ID.with(|id| *id)
}

pub(crate) struct Call<'a> {
    shared: &'a Arc<Shared>,
    /// Absent only during a wait.
    state: Option<MutexGuard<'a, State>>,
    pub function: &'static str,
    /// The injected error that this call will return, whatever its handler says.
    pub fault: Option<Fault>,
}

/// When a wait gives up.
#[derive(Clone, Copy)]
pub(crate) enum Limit {
    /// At the stall timeout, with a finding.
    Stall,
    /// After this long, with this code.
    Time(Duration, i32),
    /// Once no task has finished for this long, with this code.
    Quiet(Duration, i32),
}

impl Limit {
    /// A timeout as the synchronize calls take it.
    pub fn millis(timeout: i32, code: i32) -> Outcome<Self> {
        match timeout {
            -1 => Ok(Self::Stall),
            1.. => Ok(Self::Time(Duration::from_millis(timeout.unsigned_abs().into()), code)),
            _ => Err(Failure::new(
                code::PARAM_INVALID,
                format!("the timeout is {timeout}, but must be -1 or positive"),
            )),
        }
    }
}

impl<'a> Call<'a> {
    pub fn new(shared: &'a Arc<Shared>, function: &'static str) -> Self {
        Self { shared, state: Some(shared.lock()), function, fault: None }
    }

    /// Waits until `done` says so. Any object may have been destroyed by then.
    ///
    /// `done` is asked again when `hosts_stale` is set, so it has to say what it is
    /// waiting for: by a lane's `awaited` or a signal's `host_waits`.
    pub fn wait_until(
        &mut self,
        limit: Limit,
        mut done: impl FnMut(&mut State) -> bool,
    ) -> Outcome {
        if done(self) {
            return Ok(());
        }
        let began = Instant::now();
        let (mut quiet_since, mut progress) = (began, self.progress);
        loop {
            let stall = self.settings.stall_timeout;
            let (waited, allowed) = match limit {
                Limit::Time(time, _) => (began.elapsed(), time),
                Limit::Quiet(time, _) => (quiet_since.elapsed(), time),
                Limit::Stall if self.is_held() => (quiet_since.elapsed(), stall.max(PATIENCE)),
                Limit::Stall => (quiet_since.elapsed(), stall),
            };
            // A device thread that has yet to be scheduled is slow, not stuck.
            let starved =
                !matches!(limit, Limit::Time(..)) && self.lanes.any_ready() && self.running == 0;
            if waited >= allowed && !starved {
                return Err(self.give_up(limit, allowed));
            }
            let held = self.is_held();
            self.sleep(allowed.saturating_sub(waited).min(stall).max(Duration::from_millis(1)));
            if done(self) {
                return Ok(());
            }
            if self.progress != progress || held != self.is_held() {
                (quiet_since, progress) = (Instant::now(), self.progress);
            }
        }
    }

    /// Like [`wait_until`](Self::wait_until), but asks `done` after every task.
    pub fn watch_until(&mut self, limit: Limit, done: impl FnMut(&mut State) -> bool) -> Outcome {
        self.watch_every_task += 1;
        let outcome = self.wait_until(limit, done);
        self.watch_every_task -= 1;
        outcome
    }

    /// Runs the program's code without the lock. Any object may have been destroyed by then.
    pub fn unlocked(&mut self, code: impl FnOnce()) {
        if let Some(mut state) = self.state.take() {
            self.shared.notify(&mut state);
        }
        code();
        self.state = Some(self.shared.lock());
    }

    fn give_up(&mut self, limit: Limit, after: Duration) -> Failure {
        let stuck = self.lanes.describe_stuck();
        if let Limit::Time(_, code) | Limit::Quiet(_, code) = limit {
            return Failure::new(code, format!("still waiting after {after:?}: {stuck}"));
        }
        let message =
            format!("{} waited {after:?} for work that nothing releases: {stuck}", self.function);
        let finding = Finding::new(FindingKind::Stall, message);
        let failure = Failure::new(code::WAIT_TIMEOUT, finding.to_string());
        self.findings.add(finding);
        failure
    }

    fn sleep(&mut self, time: Duration) {
        let Some(mut state) = self.state.take() else {
            return;
        };
        self.shared.notify(&mut state);
        let thread = this_thread();
        state.blocked.push((thread, self.function));
        self.shared.notify(&mut state);
        let woken = self.shared.hosts.wait_timeout(state, time);
        let (mut state, _) = woken.unwrap_or_else(PoisonError::into_inner);
        state.blocked.retain(|blocked| blocked.0 != thread);
        self.state = Some(state);
    }
}

impl Deref for Call<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        self.state.as_ref().expect("a call holds the lock")
    }
}

impl DerefMut for Call<'_> {
    fn deref_mut(&mut self) -> &mut State {
        self.state.as_mut().expect("a call holds the lock")
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        if let Some(state) = &mut self.state {
            self.shared.notify(state);
        }
    }
}
