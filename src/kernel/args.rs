//! What can be passed to a kernel.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::slice;
use std::sync::Arc;

use bytemuck::Pod;

use crate::call::Handle;
use crate::device::{Device, Resource, Use, Uses};
use crate::error::Result;
use crate::ledger::Mark;
use crate::memory::DeviceBuffer;

/// One argument of a kernel:
///
/// | Rust | The kernel gets |
/// |---|---|
/// | `&DeviceBuffer<T>`, whole or a slice | its address, and the buffer is kept alive |
/// | `Option<&DeviceBuffer<T>>` | the same, or a null pointer |
/// | `&Tensor` or `Option<&Tensor>`, with the feature `ops` | likewise, the address of its first element |
/// | [`DeviceAddress`] | that address |
/// | any [`Pod`] value: numbers, `f16`, `bf16`, arrays, `#[repr(C)]` structs | a copy |
///
/// `Kind` only keeps these cases apart, and is always inferred.
#[allow(private_bounds)]
#[diagnostic::on_unimplemented(
    note = "a kernel argument is `&DeviceBuffer<T>`, `&Tensor`, an `Option` of either, or a `Pod` value"
)]
pub trait KernelArg<Kind>: Argument<Kind> {}

/// All the arguments of a launch: a tuple of up to 32 [`KernelArg`]s, or an
/// [`&ArgList`](super::ArgList). `Kinds` is always inferred.
#[allow(private_bounds)]
#[diagnostic::on_unimplemented(
    note = "pass a tuple, such as `(&x, 8u32)`, `(&x,)` or `()`, or an `&ArgList`"
)]
pub trait KernelArgs<Kinds>: Arguments<Kinds> {}

/// An address to pass for a kernel's pointer, where there is no [`DeviceBuffer`] to pass. Nothing
/// keeps its memory alive.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// # let foreign = device.zeroed::<f32>(8)?;
/// # let pointer = foreign.as_raw();
/// let mut args = aclrt::ArgList::new();
/// args.push(aclrt::DeviceAddress(pointer as u64)).push(8u32);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceAddress(pub u64);

/// An argument as the kernel sees it.
#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    pub bytes: &'a [u8],
    pub align: usize,
    pub is_address: bool,
}

impl<'a> Value<'a> {
    #[inline(always)]
    pub fn address(address: &'a Handle) -> Self {
        // SAFETY: a handle is a pointer, so all its bytes are initialised.
        let bytes =
            unsafe { slice::from_raw_parts((&raw const *address).cast(), size_of::<Handle>()) };
        Self { bytes, align: align_of::<Handle>(), is_address: true }
    }

    /// The runtime only reads through this.
    #[inline(always)]
    pub fn pointer(self) -> *mut c_void {
        self.bytes.as_ptr().cast_mut().cast()
    }
}

pub(crate) trait Argument<Kind> {
    fn value(&self) -> Value<'_>;
    fn resource(&self) -> Option<&Arc<Resource>>;
}

pub(crate) trait Arguments<Kinds> {
    fn values(&self) -> impl ExactSizeIterator<Item = Value<'_>>;
    /// A pointer to each value.
    fn pointers(&self) -> impl AsMut<[*mut c_void]>;
    /// `kernel`, and the buffers among the arguments.
    fn uses<'a>(&'a self, kernel: Use<'a>) -> impl Uses<'a>;
}

/// A kernel and a tuple of arguments, which it marks without a loop.
struct Launch<'a, Tuple, Kinds>(Use<'a>, &'a Tuple, PhantomData<Kinds>);

mod kind {
    #[derive(Debug)]
    pub enum Plain {}
    #[derive(Debug)]
    pub enum Address {}
}

impl<T: Pod> KernelArg<kind::Plain> for T {}

impl<T: Pod> Argument<kind::Plain> for T {
    #[inline(always)]
    fn value(&self) -> Value<'_> {
        Value { bytes: bytemuck::bytes_of(self), align: align_of::<T>(), is_address: false }
    }

    #[inline(always)]
    fn resource(&self) -> Option<&Arc<Resource>> {
        None
    }
}

impl<T: Pod> KernelArg<kind::Address> for &DeviceBuffer<T> {}

impl<T: Pod> Argument<kind::Address> for &DeviceBuffer<T> {
    #[inline(always)]
    fn value(&self) -> Value<'_> {
        Value::address(&self.0.address)
    }

    #[inline(always)]
    fn resource(&self) -> Option<&Arc<Resource>> {
        Some(&self.0.resource)
    }
}

impl<T: Pod> KernelArg<kind::Address> for Option<&DeviceBuffer<T>> {}

impl<T: Pod> Argument<kind::Address> for Option<&DeviceBuffer<T>> {
    #[inline(always)]
    fn value(&self) -> Value<'_> {
        Value::address(self.map_or(&Handle::NULL, |buffer| &buffer.0.address))
    }

    #[inline(always)]
    fn resource(&self) -> Option<&Arc<Resource>> {
        self.map(|buffer| &buffer.0.resource)
    }
}

#[cfg(feature = "ops")]
mod tensors {
    use super::*;
    use crate::ops::Tensor;

    impl KernelArg<kind::Address> for &Tensor {}

    impl Argument<kind::Address> for &Tensor {
        #[inline(always)]
        fn value(&self) -> Value<'_> {
            Value::address(&self.start)
        }

        #[inline(always)]
        fn resource(&self) -> Option<&Arc<Resource>> {
            Some(&self.bytes().0.resource)
        }
    }

    impl KernelArg<kind::Address> for Option<&Tensor> {}

    impl Argument<kind::Address> for Option<&Tensor> {
        #[inline(always)]
        fn value(&self) -> Value<'_> {
            Value::address(self.map_or(&Handle::NULL, |tensor| &tensor.start))
        }

        #[inline(always)]
        fn resource(&self) -> Option<&Arc<Resource>> {
            self.map(|tensor| &tensor.bytes().0.resource)
        }
    }
}

impl KernelArg<kind::Address> for DeviceAddress {}

impl Argument<kind::Address> for DeviceAddress {
    #[inline(always)]
    fn value(&self) -> Value<'_> {
        Value { is_address: true, ..self.0.value() }
    }

    #[inline(always)]
    fn resource(&self) -> Option<&Arc<Resource>> {
        None
    }
}

/// Implements the traits for a tuple of these members, and for each shorter one.
macro_rules! tuples {
    () => { tuples!(@one); };
    ($($first:ident)+ $(, $($rest:ident)+)*) => {
        tuples!(@one $($first)+ $(, $($rest)+)*);
        tuples!($($($rest)+),*);
    };
    (@one $($arg:ident $Arg:ident $Kind:ident),*) => {
        impl<$($Kind, $Arg: KernelArg<$Kind>),*> KernelArgs<($($Kind,)*)> for ($($Arg,)*) {}

        impl<$($Kind, $Arg: KernelArg<$Kind>),*> Arguments<($($Kind,)*)> for ($($Arg,)*) {
            #[inline(always)]
            fn values(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
                let ($($arg,)*) = self;
                [$($arg.value()),*].into_iter()
            }

            #[inline(always)]
            fn pointers(&self) -> impl AsMut<[*mut c_void]> {
                let ($($arg,)*) = self;
                [$($arg.value().pointer()),*]
            }

            #[inline(always)]
            fn uses<'a>(&'a self, kernel: Use<'a>) -> impl Uses<'a> {
                Launch::<_, ($($Kind,)*)>(kernel, self, PhantomData)
            }
        }

        impl<'a, $($Kind, $Arg: KernelArg<$Kind>),*> Uses<'a> for Launch<'a, ($($Arg,)*), ($($Kind,)*)> {
            fn into_uses(self) -> impl Iterator<Item = Use<'a>> {
                let Launch(kernel, ($($arg,)*), _) = self;
                [Some(kernel), $($arg.resource().map(Use::new)),*].into_iter().flatten()
            }

            #[inline(always)]
            fn mark(self, device: &Device, mark: Mark) -> Result<()> {
                let Launch(kernel, ($($arg,)*), _) = self;
                $(if let Some(resource) = $arg.resource() {
                    Use::new(resource).mark(device, mark)?;
                })*
                kernel.mark(device, mark)
            }
        }
    };
}

tuples! {
    a0 A0 K0, a1 A1 K1, a2 A2 K2, a3 A3 K3, a4 A4 K4, a5 A5 K5,
    a6 A6 K6, a7 A7 K7, a8 A8 K8, a9 A9 K9, a10 A10 K10, a11 A11 K11,
    a12 A12 K12, a13 A13 K13, a14 A14 K14, a15 A15 K15, a16 A16 K16, a17 A17 K17,
    a18 A18 K18, a19 A19 K19, a20 A20 K20, a21 A21 K21, a22 A22 K22, a23 A23 K23,
    a24 A24 K24, a25 A25 K25, a26 A26 K26, a27 A27 K27, a28 A28 K28, a29 A29 K29,
    a30 A30 K30, a31 A31 K31
}
