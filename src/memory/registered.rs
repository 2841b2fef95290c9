//! Pinning host memory that the program owns.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::LazyLock;
use std::{error, fmt};

use bytemuck::Pod;

use super::PinnedBuffer;
use super::span::Span;
use crate::call::{Handle, call, require_callable};
use crate::device::{Device, Resource};
use crate::error::{Error, Result};
use crate::ledger::{Gate, Heap, Object};
use crate::product::Feature;
use crate::sys;

/// The alignment that the vendor asks for. The runtime does not check it.
const PAGE: usize = 4096;

/// Why [`Device::register`] failed, with the memory that it was given. `?` makes it an [`Error`].
#[non_exhaustive]
pub struct RegisterError<M> {
    /// The cause.
    pub error: Error,
    /// The memory, as it was.
    pub memory: M,
}

/// The owner of registered memory. It neither moves nor is touched while pointers into it are in
/// use, and dropping this leaks it.
struct Owner<M>(NonNull<M>);

// SAFETY: this is a box that does not free itself.
unsafe impl<M: Send> Send for Owner<M> {}

impl<M> Owner<M> {
    /// # Safety
    ///
    /// Nothing may use a pointer into the memory any more.
    unsafe fn take(self) -> Box<M> {
        // SAFETY: the pointer came from a box, and the caller vouches for the rest.
        unsafe { Box::from_raw(self.0.as_ptr()) }
    }
}

impl Device {
    /// Makes `memory` a [`PinnedBuffer`] in place. It can be anything that owns a slice which starts
    /// at a multiple of 4,096 bytes, such as a `memmap2::MmapMut`. Needs
    /// [`Feature::HostRegistration`].
    ///
    /// Once the buffer is dropped and its work has ended, the memory is unregistered. A later call
    /// that waits, such as a `synchronize`, then drops `memory`.
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// # if !device.supports(aclrt::Feature::HostRegistration) { return Ok(()) }
    /// let mut memory = memmap2::MmapMut::map_anon(4096)?;
    /// memory.fill(7);
    /// let (host, buffer) = (device.register(memory)?, device.buffer::<u8>(4096)?);
    /// device.stream()?.upload(&host, &buffer)?;
    /// assert_eq!(buffer.to_vec()?, [7; 4096]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("aclrtHostRegisterV2", "aclrtHostUnregister"))]
    #[doc(alias = "cudaHostRegister")]
    pub fn register<T: Pod, M>(&self, memory: M) -> Result<PinnedBuffer<T>, RegisterError<M>>
    where
        M: AsMut<[T]> + Send + 'static,
    {
        let mut owner = Owner(NonNull::from(Box::leak(Box::new(memory))));
        // SAFETY: nothing else has the owner. This is its only borrow, and lasts until it is taken.
        let elements = unsafe { owner.0.as_mut() }.as_mut();
        let (len, bytes) = (elements.len(), size_of_val(elements));
        let address = Handle::new(elements.as_mut_ptr().cast());
        if let Err(error) = self.pin(address, bytes) {
            // SAFETY: the memory is not registered, and the pointer goes no further.
            return Err(RegisterError { error, memory: *unsafe { owner.take() } });
        }
        let leftovers = self.ledger().leftovers.clone();
        let object = Object::new(self.context(), "registered memory", move |context| {
            if bytes > 0 {
                // SAFETY: the ledger drops this once no handle and no work uses the memory.
                unsafe { call!(context, aclrtHostUnregister(address.get())) }?;
            }
            // SAFETY: now the runtime does not use it either.
            leftovers.push(unsafe { owner.take() });
            Ok(())
        });
        let resource = Resource::gated(self, Some(object.needed_only_by_replays()), Gate::Guard);
        // SAFETY: the resource has the only way to these elements, and keeps their owner.
        Ok(PinnedBuffer(unsafe { Span::new(resource, address, len) }))
    }

    fn pin(&self, address: Handle, bytes: usize) -> Result<()> {
        require_callable()?;
        self.require(Feature::HostRegistration)?;
        let (start, flags) = (address.get(), sys::ACL_HOST_REG_PINNED);
        if bytes == 0 {
            return Ok(());
        } else if !start.addr().is_multiple_of(PAGE) {
            return Err(Error::invalid(format!(
                "registered memory must start at a multiple of {PAGE} bytes, which {start:p} is \
                 not: map it, or allocate it with that alignment"
            )));
        }
        self.allocate(Heap::Pinned, || {
            // SAFETY: the caller owns these bytes.
            let pinned = unsafe { call!(self, aclrtHostRegisterV2(start, bytes as u64, flags)) };
            let is_anothers = |error: &Error| {
                let code = error.code().map(|code| code.get());
                code == Some(sys::ACL_ERROR_HOST_MEMORY_ALREADY_REGISTERED)
            };
            if pinned.as_ref().is_err_and(|error| !is_anothers(error)) {
                // SAFETY: no work uses the memory. This fails unless the failed call took effect.
                _ = unsafe { call!(self, aclrtHostUnregister(start)) };
            }
            pinned
        })
    }
}

/// Whether the running Linux is one on which the vendor allows pageable memory to be registered.
pub(crate) fn linux_can_pin() -> bool {
    static ANSWER: LazyLock<bool> = LazyLock::new(|| {
        let mut names = MaybeUninit::<libc::utsname>::zeroed();
        // SAFETY: `names` outlives the call, and holds C strings whether or not that succeeds.
        let release = unsafe {
            libc::uname(names.as_mut_ptr());
            CStr::from_ptr(names.assume_init_ref().release.as_ptr())
        };
        is_after_5_10(&release.to_string_lossy())
    });
    *ANSWER
}

fn is_after_5_10(release: &str) -> bool {
    let numbers = release.split(|c: char| !c.is_ascii_digit()).take(2);
    numbers.map(|number| number.parse().unwrap_or(0)).gt([5u32, 10])
}

impl<M> From<RegisterError<M>> for Error {
    fn from(refused: RegisterError<M>) -> Self {
        refused.error
    }
}

impl<M> fmt::Debug for RegisterError<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RegisterError").field("error", &self.error).finish_non_exhaustive()
    }
}

impl<M> fmt::Display for RegisterError<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<M> error::Error for RegisterError<M> {}

#[cfg(test)]
mod tests {
    use super::is_after_5_10;

    #[test]
    fn linux_releases_compare_by_their_first_two_numbers() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (major, minor) = (random.u32(3..8), random.u32(..20));
            let rest = ["", ".0-60.18.0.50.oe2203.aarch64", "-rc1", ".200+"][random.usize(..4)];
            assert_eq!(is_after_5_10(&format!("{major}.{minor}{rest}")), (major, minor) > (5, 10));
        }
        assert!(!is_after_5_10("") && !is_after_5_10("unknown"));
    }
}
