//! One call of an operator: its descriptors, its two phases and its workspace.

use std::ffi::c_void;
use std::mem;
use std::ptr::{self, NonNull};

use smallvec::SmallVec;

use super::libraries::{Libraries, Operator, Phases};
use super::{Argument, DynamicOutput, Format, Output, Tensor, products};
use crate::call::Handle;
#[cfg(feature = "collective")]
use crate::collective::Communicator;
use crate::device::Use;
use crate::error::{Error, Result};
use crate::stream::{RawWork, Stream};
use crate::sys::{self, Api};
use crate::user_code::log;

/// A C function with its name, or `None` if the library lacks it.
pub(super) type Function<F> = (&'static str, Option<F>);

/// Gives the [`Function`] of this name in an [`Api`].
macro_rules! function {
    ($api:expr, $name:ident) => {
        (stringify!($name), $api.$name)
    };
}
pub(super) use function;

pub(super) type Destroy<T> = unsafe extern "C" fn(*const T) -> sys::aclnnStatus;
type DestroyExecutor = unsafe extern "C" fn(*mut sys::aclOpExecutor) -> sys::aclnnStatus;

/// An object of the library, which is destroyed when this is dropped.
struct Owned {
    raw: NonNull<c_void>,
    destroy: Destroy<c_void>,
    function: &'static str,
}

impl Owned {
    /// Leaves the object to a new owner.
    fn release(self) {
        mem::forget(self);
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this is the object's only owner, and `destroy` is the function for its kind.
        let status = unsafe { (self.destroy)(self.raw.as_ptr()) };
        if status != sys::ACLNN_SUCCESS {
            let function = self.function;
            log!(Warn, "leaked an object of the operator library: {function} returned {status}");
        }
    }
}

/// How many tensors, scalars and arrays a call can have before it allocates. Attention has the most.
const INLINE: usize = 32;

/// Calls the first phase, whose address it is given, with the arguments and then the two pointers.
type Plan<'a> =
    &'a mut dyn FnMut(*mut c_void, *mut u64, *mut *mut sys::aclOpExecutor) -> sys::aclnnStatus;

/// What [`operators!`](crate::operators) expands to. Not part of the API.
#[allow(missing_debug_implementations)]
pub struct Invocation<'a> {
    stream: &'a Stream,
    operator: &'static Operator,
    phases: Phases,
    uses: SmallVec<[Use<'a>; INLINE]>,
    /// The executor points at these, so they outlive it.
    descriptors: SmallVec<[Owned; INLINE]>,
    dynamic: SmallVec<[(&'a DynamicOutput, *const sys::aclTensor); 3]>,
    #[cfg(feature = "collective")]
    communicators: SmallVec<[&'a Communicator; 2]>,
    /// Whether the next argument is marked `#[tiled]`.
    takes_tiles: bool,
    libraries: &'a Libraries,
}

impl<'a> Invocation<'a> {
    /// Finds the operator, and lets `body` call it.
    pub fn with(
        stream: &'a Stream,
        operator: &'static Operator,
        body: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let device = stream.device();
        // Loading and planning ask the current context about its device.
        device.with_context(|| {
            let libraries = device.shared().extension(Libraries::load)?;
            let find = || {
                let found = libraries.find(device.library(), operator);
                found.map_err(|error| products::explain(error, device.product(), operator.launch))
            };
            let phases = libraries.known(operator).map_or_else(find, Ok)?;
            body(&mut Self {
                stream,
                operator,
                phases,
                uses: SmallVec::new(),
                descriptors: SmallVec::new(),
                dynamic: SmallVec::new(),
                #[cfg(feature = "collective")]
                communicators: SmallVec::new(),
                takes_tiles: false,
                libraries,
            })
        })?
    }

    /// The C form of an argument, valid for as long as `self`.
    pub fn argument<A: Argument>(&mut self, argument: &'a A) -> Result<A::Raw> {
        let raw = argument.to_raw(self);
        self.takes_tiles = false;
        raw
    }

    /// Checks an argument that the operator writes. The name is that of the attribute `#[out]`.
    ///
    /// Distinct elements span at least as much memory as contiguous ones would, so even an operator
    /// that ignores the strides then stays inside the buffer.
    pub fn out(&self, name: &str, output: &impl Output) -> Result<()> {
        output.each(&mut |tensor| {
            require!(
                !tensor.layout().may_overlap(),
                "{} writes `{name}`, whose elements may overlap: its shape is {:?} and its \
                 strides are {:?}",
                self.operator.launch,
                tensor.shape(),
                tensor.strides()
            );
            Ok(())
        })
    }

    /// Lets the next argument be tiled. The name is that of the attribute `#[tiled]`.
    pub fn tiled(&mut self, _name: &str, _tensors: &impl Output) -> Result<()> {
        self.takes_tiles = true;
        Ok(())
    }

    /// Plans the operator and queues it.
    ///
    /// # Safety
    ///
    /// `plan` must be a [`Plan`] with this invocation's arguments, and the operator must keep the
    /// contract of [`operators!`](crate::operators).
    pub unsafe fn run(&mut self, plan: Plan<'_>) -> Result<()> {
        let (product, name) = (self.stream.device().product(), self.operator.launch);
        let (function, destroy) = function!(self.api(), aclDestroyAclOpExecutor);
        let destroy = destroy.ok_or_else(|| Error::missing(function))?;
        let (mut size, mut raw) = (0, ptr::null_mut());
        // A first phase that fails keeps its executor, even if it has stored the pointer.
        let status = plan(self.phases.plan.get(), &mut size, &mut raw);
        self.check(self.operator.plan, status)
            .map_err(|error| products::explain(error, product, name))?;
        let executor = Owned {
            raw: self.non_null(self.operator.plan, raw)?,
            // SAFETY: all pointers are passed alike.
            destroy: unsafe { mem::transmute::<DestroyExecutor, Destroy<c_void>>(destroy) },
            function,
        };

        let bytes = usize::try_from(size).unwrap_or(usize::MAX);
        let workspace = (bytes > 0).then(|| self.stream.workspace(bytes)).transpose()?;
        let address = workspace.as_ref().map_or(Handle::NULL, |it| it.address);
        let uses = self.uses.iter().copied();
        let uses = uses.chain(workspace.as_ref().and_then(|it| it.used()));
        // If the work is refused, the closure is dropped unused and destroys the executor.
        let launch = |work: &RawWork<'_>| {
            work.note_operator(name);
            // The second phase frees it, whether or not it succeeds.
            executor.release();
            // SAFETY: the executor and its descriptors are live, and the workspace has the size
            // asked for.
            let status = unsafe { (self.phases.launch)(address.get(), size, raw, work.stream()) };
            self.check(name, status)
        };
        // SAFETY: the operator touches only its tensors and its workspace, as its declaration
        // promises. The tensors are in `uses`, and the workspace covers this work by itself.
        unsafe { self.enqueue(uses, launch) }?;
        for &(output, descriptor) in &self.dynamic {
            // SAFETY: the descriptors last as long as `self`.
            unsafe { output.read(self, descriptor) }?;
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`Stream::enqueue_raw`], apart from the work of the communicators.
    unsafe fn enqueue<'b>(
        &'b self,
        uses: impl Iterator<Item = Use<'b>>,
        launch: impl FnOnce(&RawWork<'_>) -> Result<()>,
    ) -> Result<()> {
        #[cfg(feature = "collective")]
        if !self.communicators.is_empty() {
            // SAFETY: the caller's promise is the same.
            return unsafe { self.stream.enqueue_communicating(&self.communicators, uses, launch) };
        }
        // SAFETY: likewise.
        unsafe { self.stream.enqueue_raw(uses, launch) }
    }

    pub(super) fn libraries(&self) -> &Libraries {
        self.libraries
    }

    pub(super) fn api(&self) -> &Api {
        self.libraries.base.api()
    }

    /// Has `output` read its shape from `descriptor` once the operator has run.
    pub(super) fn add_dynamic(
        &mut self,
        output: &'a DynamicOutput,
        descriptor: *const sys::aclTensor,
    ) -> Result<()> {
        require!(
            !self.stream.is_recording(),
            "{} cannot be captured: it waits for its work, to learn the shape of its output",
            self.operator.launch
        );
        // The second phase synchronizes the stream behind the ledger's back. Waiting here first
        // leaves it only its own work to wait for, and only its own failure to take.
        self.stream.synchronize()?;
        self.dynamic.push((output, descriptor));
        Ok(())
    }

    /// Makes the call an operation of `communicator`.
    #[cfg(feature = "collective")]
    pub(super) fn add_communicator(&mut self, communicator: &'a Communicator) -> Result<()> {
        self.stream.device().require_same(communicator.device())?;
        self.communicators.push(communicator);
        Ok(())
    }

    /// Keeps the tensor's memory for the queued work.
    pub(super) fn add_use(&mut self, tensor: &'a Tensor) -> Result<()> {
        self.stream.device().require_same(tensor.device())?;
        // Other operators would take the tiles for rows, or their padded shape for the real one.
        require!(
            self.takes_tiles || tensor.format() != Format::FractalNz,
            "{} takes no tiled tensor in that place: only the weight of a matrix product can be one",
            self.operator.launch
        );
        self.uses.push(tensor.into());
        Ok(())
    }

    /// Makes a descriptor that lasts as long as `self`.
    ///
    /// # Safety
    ///
    /// `invoke` must give null, or a new object for `destroy` to destroy.
    pub(super) unsafe fn create<F, T>(
        &mut self,
        (creator, create): Function<F>,
        (function, destroy): Function<Destroy<T>>,
        invoke: impl FnOnce(F) -> *mut T,
    ) -> Result<*const T> {
        let create = create.ok_or_else(|| Error::missing(creator))?;
        let destroy = destroy.ok_or_else(|| Error::missing(function))?;
        let raw = invoke(create);
        self.descriptors.push(Owned {
            raw: self.non_null(creator, raw)?,
            // SAFETY: all pointers are passed alike.
            destroy: unsafe { mem::transmute::<Destroy<T>, Destroy<c_void>>(destroy) },
            function,
        });
        Ok(raw)
    }

    /// Makes a list, which destroys its items along with itself.
    ///
    /// # Safety
    ///
    /// The functions must be those for lists of `A`, each of which makes one descriptor.
    pub(super) unsafe fn create_list<A: Argument, T>(
        &mut self,
        create: Function<unsafe extern "C" fn(*const A::Raw, u64) -> *mut T>,
        destroy: Function<Destroy<T>>,
        items: &'a [A],
    ) -> Result<*const T> {
        let first = self.descriptors.len();
        let items = items.iter().map(|item| item.to_raw(self));
        let items = items.collect::<Result<SmallVec<[_; INLINE]>>>()?;
        // SAFETY: the array has that many live descriptors, and the library copies it.
        let list = unsafe {
            self.create(create, destroy, |create| create(items.as_ptr(), items.len() as u64))
        }?;
        let adopted = self.descriptors.drain(first..first + items.len());
        adopted.for_each(Owned::release);
        Ok(list)
    }

    fn non_null<T>(&self, function: &'static str, raw: *mut T) -> Result<NonNull<c_void>> {
        let failure = || self.check(function, sys::ACLNN_ERR_INNER_NULLPTR).unwrap_err();
        NonNull::new(raw.cast()).ok_or_else(failure)
    }

    pub(super) fn check(&self, function: &'static str, status: sys::aclnnStatus) -> Result<()> {
        self.stream.device().check(function, status)
    }
}
