//! A one-to-one signal between two streams.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::call::{Handle, call};
use crate::device::{Device, Resource, Use};
use crate::error::Result;
use crate::ledger::Object;
use crate::product::Feature;
use crate::stream::{Stream, Work};
use crate::{sys, timeout};

/// A signal that one stream sets and one wait consumes. The wait can be queued before the record.
/// Clones are the same notify.
///
/// It holds one bit, so two records with no wait between them count as one. The host cannot
/// observe it. A device has [`max_notifies`](crate::Product::max_notifies) of them, apart from its
/// event slots. Dropping it does not wait: queued work and graphs keep it alive.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// let (producer, consumer) = (device.stream()?, device.stream()?);
/// let ready = device.notify()?;
/// consumer.wait_notify(&ready)?;
/// assert!(!consumer.query()?);
/// producer.record_notify(&ready)?;
/// consumer.synchronize()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[doc(alias("aclrtNotify", "aclrtDestroyNotify"))]
pub struct Notify {
    resource: Arc<Resource>,
    raw: Handle,
}

impl Device {
    /// A new [`Notify`], which is not set.
    #[doc(alias = "aclrtCreateNotify")]
    pub fn notify(&self) -> Result<Notify> {
        let (mut raw, flags) = (Handle::NULL, sys::ACL_NOTIFY_DEFAULT.into());
        // SAFETY: `raw` outlives the call.
        self.create(|| unsafe { call!(self, aclrtCreateNotify(raw.out(), flags)) })?;
        let object = Object::new(self.context(), "a notify", move |context| {
            // SAFETY: the ledger drops this once no handle and no work uses the notify.
            unsafe { call!(context, aclrtDestroyNotify(raw.get())) }
        });
        Ok(Notify { resource: Resource::new(self, Some(object)), raw })
    }
}

impl Notify {
    /// The hardware's number for this notify.
    #[doc(alias = "aclrtGetNotifyId")]
    pub fn id(&self) -> Result<u32> {
        let mut id = 0;
        // SAFETY: the notify is live, and `id` outlives the call.
        unsafe { call!(self.device(), aclrtGetNotifyId(self.as_raw(), &mut id)) }?;
        Ok(id)
    }

    /// The device that the notify belongs to.
    pub fn device(&self) -> &Device {
        &self.resource.device
    }

    /// The runtime's handle.
    pub fn as_raw(&self) -> sys::aclrtNotify {
        self.raw.get()
    }
}

impl Stream {
    /// Queues setting `notify`.
    #[doc(alias = "aclrtRecordNotify")]
    pub fn record_notify(&self, notify: &Notify) -> Result<()> {
        // SAFETY: both handles are live, and the notify is kept until the record has run.
        self.enqueue(Work::Other, [Use::new(&notify.resource)], |epoch| unsafe {
            notify.resource.note_set(self.running(epoch));
            call!(self.device(), aclrtRecordNotify(notify.as_raw(), self.as_raw()))
        })
    }

    /// Holds back the work queued here from now on until `notify` is set, and then clears it.
    #[doc(alias = "aclrtWaitAndResetNotify")]
    pub fn wait_notify(&self, notify: &Notify) -> Result<()> {
        const NO_TIMEOUT: u32 = 0;
        self.consume(notify, NO_TIMEOUT)
    }

    /// Like [`wait_notify`](Self::wait_notify), but after `timeout`, rounded up to seconds, the
    /// stream goes on and the work behind the wait counts as failed. Needs [`Feature::WaitTimeout`].
    #[doc(alias = "aclrtWaitAndResetNotify")]
    pub fn wait_notify_timeout(&self, notify: &Notify, timeout: Duration) -> Result<()> {
        // On the other products it depends on the firmware whether the timeout is dropped.
        self.device().require(Feature::WaitTimeout)?;
        self.consume(notify, timeout::seconds(timeout)?.unsigned_abs())
    }

    fn consume(&self, notify: &Notify, seconds: u32) -> Result<()> {
        let note_wait = notify.resource.prepare_wait();
        // SAFETY: both handles are live, and the notify is kept until the wait has ended.
        self.enqueue(Work::Other, [Use::new(&notify.resource)], |epoch| unsafe {
            note_wait(self.running(epoch));
            call!(self.device(), aclrtWaitAndResetNotify(notify.as_raw(), self.as_raw(), seconds))
        })
    }
}

impl<'a> From<&'a Notify> for Use<'a> {
    fn from(notify: &'a Notify) -> Self {
        Self::new(&notify.resource)
    }
}

impl fmt::Debug for Notify {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Notify")
            .field("raw", &self.as_raw())
            .field("device", &self.device().index())
            .finish()
    }
}
