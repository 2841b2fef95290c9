//! Holding streams back and watching futures, through the public API alone.

use std::fmt::Debug;
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use aclrt::{Completion, DeviceBuffer, ErrorCode, EventFlags, ResettableEvent, Result, Stream};

pub const SYNC: EventFlags = EventFlags::SYNC;

/// Holds a stream back, as a pause does on the emulator, until it is dropped.
pub struct Gate {
    latch: ResettableEvent,
    opener: Stream,
}

impl Gate {
    pub fn hold(stream: &Stream) -> Result<Self> {
        let latch = stream.device().resettable_event(SYNC)?;
        let opener = stream.device().stream()?;
        stream.wait(&latch)?;
        Ok(Self { latch, opener })
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.opener.record(&self.latch).unwrap();
    }
}

/// A value that one stream produces and another must wait for.
pub struct Handover {
    source: DeviceBuffer<u8>,
    target: DeviceBuffer<u8>,
}

impl Handover {
    pub fn new(stream: &Stream) -> Result<Self> {
        Ok(Self { source: stream.device().zeroed(64)?, target: stream.device().zeroed(64)? })
    }

    pub fn produce(&self, stream: &Stream, value: u8) -> Result<()> {
        stream.fill(&self.source, value)
    }

    pub fn consume(&self, stream: &Stream) -> Result<()> {
        stream.copy(&self.source, &self.target)
    }

    pub fn received(&self) -> Result<u8> {
        Ok(self.target.to_vec()?[0])
    }
}

/// A callback that does nothing but own a clone of `token`.
pub fn holding(token: &Arc<()>) -> impl FnMut() + Send + 'static {
    let token = token.clone();
    move || _ = Arc::strong_count(&token)
}

pub fn poll(future: &mut Completion, waker: &Waker) -> Poll<Result<()>> {
    Pin::new(future).poll(&mut Context::from_waker(waker))
}

pub fn is_pending(future: &mut Completion) -> bool {
    poll(future, Waker::noop()).is_pending()
}

#[track_caller]
pub fn assert_code<T: Debug>(outcome: Result<T>, code: ErrorCode) {
    let error = outcome.unwrap_err();
    assert_eq!(error.code(), Some(code), "{error}");
}
