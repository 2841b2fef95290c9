//! Ordering streams through a word of device memory.

use std::ffi::c_void;

use crate::call::call;
use crate::error::{Error, Result};
use crate::memory::DeviceBuffer;
use crate::product::Feature;
use crate::stream::{Stream, Work};
use crate::sys;

/// What [`Stream::wait_value`] waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Comparison {
    /// `word >= value`. Keep both below 2⁶³: the device compares them as signed numbers.
    #[doc(alias = "ACL_STREAM_WAIT_VALUE_GEQ")]
    AtLeast,
    /// `word == value`.
    #[doc(alias = "ACL_STREAM_WAIT_VALUE_EQ")]
    Equal,
    /// `word & value != 0`: one of the value's bits is set in the word.
    #[doc(alias = "ACL_STREAM_WAIT_VALUE_AND")]
    And,
    /// `!(word | value) != 0`: some bit is clear in both.
    #[doc(alias = "ACL_STREAM_WAIT_VALUE_NOR")]
    Nor,
}

impl Comparison {
    pub(crate) fn from_raw(raw: u32) -> Option<Self> {
        let all = [Self::AtLeast, Self::Equal, Self::And, Self::Nor];
        all.into_iter().find(|known| known.to_raw() == raw)
    }

    pub(crate) fn to_raw(self) -> u32 {
        match self {
            Self::AtLeast => sys::ACL_STREAM_WAIT_VALUE_GEQ,
            Self::Equal => sys::ACL_STREAM_WAIT_VALUE_EQ,
            Self::And => sys::ACL_STREAM_WAIT_VALUE_AND,
            Self::Nor => sys::ACL_STREAM_WAIT_VALUE_NOR,
        }
    }

    /// Refuses a wait that no word could end.
    pub(crate) fn require_satisfiable(self, value: u64) -> Result<()> {
        match (self, value) {
            (Self::And, 0) | (Self::Nor, u64::MAX) => Err(Error::invalid(format!(
                "no word satisfies `Comparison::{self:?}` with {value:#x}, so the wait would never end"
            ))),
            _ => Ok(()),
        }
    }
}

impl DeviceBuffer<u64> {
    /// The buffer's address, if a value task can use it.
    pub(crate) fn word_address(&self) -> Result<*mut c_void> {
        if self.len() != 1 {
            return Err(Error::invalid(format!(
                "a value write or wait takes a buffer of one `u64`, got {}: slice it",
                self.len()
            )));
        }
        let address = self.as_raw();
        if !address.is_aligned() {
            return Err(Error::invalid(format!(
                "a value write or wait needs an alignment of 8 bytes, which address {address:p} lacks"
            )));
        }
        Ok(address.cast())
    }
}

impl Stream {
    /// Queues writing `value` to `word`, a buffer of one element. Needs
    /// [`Feature::ValueOperations`].
    #[doc(alias = "aclrtValueWrite")]
    pub fn write_value(&self, word: &DeviceBuffer<u64>, value: u64) -> Result<()> {
        self.device().require(Feature::ValueOperations)?;
        let address = word.word_address()?;
        // SAFETY: the address is that of an aligned word, which is kept until the write has run.
        self.enqueue(Work::Value(address.addr()), [word.used()], |epoch| unsafe {
            word.0.resource.note_set(self.running(epoch));
            call!(self.device(), aclrtValueWrite(address, value, 0, self.as_raw()))
        })
    }

    /// Holds back the work queued here from now on until `word`, a buffer of one element, compares
    /// with `value` as asked. Needs [`Feature::ValueOperations`].
    ///
    /// The wait has no timeout. Write the value from another stream. A blocking write from the
    /// host would deadlock, since it first waits for the work on the buffer.
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// # if !device.supports(aclrt::Feature::ValueOperations) { return Ok(()) }
    /// let (producer, consumer) = (device.stream()?, device.stream()?);
    /// let step = device.zeroed::<u64>(1)?;
    /// consumer.wait_value(&step, aclrt::Comparison::AtLeast, 2)?;
    /// producer.write_value(&step, 3)?;
    /// consumer.synchronize()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "aclrtValueWait")]
    pub fn wait_value(
        &self,
        word: &DeviceBuffer<u64>,
        comparison: Comparison,
        value: u64,
    ) -> Result<()> {
        self.device().require(Feature::ValueOperations)?;
        comparison.require_satisfiable(value)?;
        let address = word.word_address()?;
        let note_wait = word.0.resource.prepare_wait();
        // SAFETY: the address is that of an aligned word, which is kept until the wait has ended.
        self.enqueue(Work::Value(address.addr()), [word.used()], |epoch| unsafe {
            note_wait(self.running(epoch));
            call!(self.device(), aclrtValueWait(address, value, comparison.to_raw(), self.as_raw()))
        })
    }
}
