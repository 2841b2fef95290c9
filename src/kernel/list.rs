//! Arguments that are known only at run time.

use std::ffi::c_void;
use std::fmt;
use std::iter;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use smallvec::SmallVec;

use super::args::{Arguments, KernelArg, KernelArgs, Value};
use crate::device::{Resource, Use, Uses};
use crate::memory::DeviceBuffer;

/// A list of kernel arguments that is built at run time and can be launched any number of times.
/// It owns a handle to each of its buffers.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// let rows = [device.zeroed::<f32>(8)?, device.zeroed::<f32>(8)?];
/// let table = device.buffer_from(&rows.each_ref().map(|row| row.as_raw() as u64))?;
///
/// let mut args = aclrt::ArgList::new();
/// args.push(&table).push(rows.len() as u32);
/// for row in &rows {
///     args.keep_alive(row); // the kernel reaches it through the table
/// }
/// assert_eq!(args.len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct ArgList {
    bytes: Vec<u8>,
    /// Each argument's place in `bytes`, its alignment, and whether it is an address.
    values: Vec<(Range<usize>, usize, bool)>,
    resources: Vec<Arc<Resource>>,
}

impl ArgList {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends an argument.
    pub fn push<Kind>(&mut self, argument: impl KernelArg<Kind>) -> &mut Self {
        let (value, start) = (argument.value(), self.bytes.len());
        self.bytes.extend_from_slice(value.bytes);
        self.values.push((start..self.bytes.len(), value.align, value.is_address));
        self.resources.extend(argument.resource().cloned());
        self
    }

    /// Treats `buffer` as used by each launch, without passing it. This is for memory that the
    /// kernel reaches through addresses stored elsewhere.
    pub fn keep_alive<T: Pod>(&mut self, buffer: &DeviceBuffer<T>) -> &mut Self {
        self.resources.push(buffer.0.resource.clone());
        self
    }

    /// Empties the list, and keeps its capacity.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.values.clear();
        self.resources.clear();
    }

    /// The number of arguments.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there are no arguments.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }
}

impl KernelArgs<ArgList> for &ArgList {}

impl Arguments<ArgList> for &ArgList {
    fn values(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
        let values = self.values.iter().cloned();
        values.map(|(range, align, is_address)| Value {
            bytes: &self.bytes[range],
            align,
            is_address,
        })
    }

    fn pointers(&self) -> impl AsMut<[*mut c_void]> {
        self.values().map(Value::pointer).collect::<SmallVec<[_; 64]>>()
    }

    fn uses<'a>(&'a self, kernel: Use<'a>) -> impl Uses<'a> {
        iter::once(kernel).chain(self.resources.iter().map(Use::new))
    }
}

impl fmt::Debug for ArgList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.values().map(|value| value.bytes)).finish()
    }
}
