//! One call of an operator: its descriptors, its two phases and its workspace.

use std::ffi::c_void;
use std::mem;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use smallvec::SmallVec;

use super::libraries::{Libraries, Phases};
use super::{Argument, Tensor};
use crate::call::{Handle, Restore, recent_message};
use crate::device::Use;
use crate::error::{Error, ErrorCode, Result};
use crate::logging::log;
use crate::stream::{Stream, Work, Workspace};
use crate::sys::{self, Api};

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

/// What [`operators!`](crate::operators) expands to. Not part of the API.
#[allow(missing_debug_implementations)]
pub struct Invocation<'a> {
    stream: &'a Stream,
    /// The names of the first and the second phase.
    names: (&'static str, &'static str),
    phases: Phases,
    uses: SmallVec<[Use<'a>; 8]>,
    /// The executor points at these, so they outlive it.
    descriptors: SmallVec<[Owned; 8]>,
    libraries: Arc<Libraries>,
    /// Planning asks the current context about its device. Dropped last.
    _context: Restore<'a>,
}

impl<'a> Invocation<'a> {
    /// Finds the operator whose phases are `plan` and `launch`.
    pub fn new(stream: &'a Stream, plan: &'static str, launch: &'static str) -> Result<Self> {
        let context = stream.device().context().enter()?;
        let shared = stream.device().shared();
        let libraries = shared.extension(Libraries::load)?;
        Ok(Self {
            stream,
            names: (plan, launch),
            phases: libraries.operator(&shared.library, plan, launch)?,
            uses: SmallVec::new(),
            descriptors: SmallVec::new(),
            libraries,
            _context: context,
        })
    }

    /// The C form of an argument, valid for as long as `self`.
    pub fn argument<A: Argument>(&mut self, argument: &'a A) -> Result<A::Raw> {
        argument.to_raw(self)
    }

    /// Checks an argument that the operator writes. The name is that of the attribute `#[out]`.
    ///
    /// Distinct elements span at least as much memory as contiguous ones would, so even an operator
    /// that ignores the strides then stays inside the buffer.
    pub fn out(&self, name: &str, output: &impl super::Output) -> Result<()> {
        match output.tensors().iter().find(|tensor| tensor.may_overlap()) {
            None => Ok(()),
            Some(tensor) => Err(Error::invalid(format!(
                "{} writes `{name}`, whose elements may overlap: its shape is {:?} and its \
                 strides are {:?}",
                self.names.1,
                tensor.shape(),
                tensor.strides()
            ))),
        }
    }

    /// Plans the operator and queues it.
    ///
    /// # Safety
    ///
    /// `plan` must call the first phase, whose address it is given, with this invocation's
    /// arguments and then the two pointers. The operator must keep the contract of
    /// [`operators!`](crate::operators).
    pub unsafe fn run(
        self,
        plan: impl FnOnce(*mut c_void, *mut u64, *mut *mut sys::aclOpExecutor) -> sys::aclnnStatus,
    ) -> Result<()> {
        let (function, destroy) = function!(self.api(), aclDestroyAclOpExecutor);
        let destroy = destroy.ok_or_else(|| Error::missing(function))?;
        let (mut size, mut raw) = (0, ptr::null_mut());
        // A first phase that fails keeps its executor, even if it has stored the pointer.
        let status = plan(self.phases.plan.get(), &mut size, &mut raw);
        self.check(self.names.0, status)?;
        let executor = Owned {
            raw: self.non_null(self.names.0, raw)?,
            // SAFETY: all pointers are passed alike.
            destroy: unsafe { mem::transmute::<DestroyExecutor, Destroy<c_void>>(destroy) },
            function,
        };

        let bytes = usize::try_from(size).unwrap_or(usize::MAX);
        let workspace = (bytes > 0).then(|| self.workspace(bytes)).transpose()?;
        let address = workspace.as_ref().map_or(Handle::NULL, |w| w.address);
        let uses = self.uses.iter().copied();
        let uses = uses.chain(workspace.as_ref().map(|w| Use::new(&w.resource)));
        // If the work is refused, the closure is dropped unused and destroys the executor.
        self.stream.enqueue(Work::Launch, uses, |_| {
            // The second phase frees it, whether or not it succeeds.
            executor.release();
            // SAFETY: the executor and its descriptors are live, the workspace has the size asked
            // for, and `enqueue` keeps all the memory until the work has ended.
            let status =
                unsafe { (self.phases.launch)(address.get(), size, raw, self.stream.as_raw()) };
            self.check(self.names.1, status)
        })
    }

    fn workspace(&self, bytes: usize) -> Result<Workspace> {
        let allocate = || {
            let span = self.stream.scratch::<u8>(bytes)?.0;
            Ok(Workspace { resource: span.resource, address: span.address, bytes })
        };
        match self.stream.recorder() {
            Some(recorder) => recorder.workspace(self.stream, bytes, allocate),
            None => allocate(),
        }
    }

    pub(super) fn api(&self) -> &Api {
        self.libraries.base.api()
    }

    /// Keeps the tensor's memory for the queued work.
    pub(super) fn add_use(&mut self, tensor: &'a Tensor) -> Result<()> {
        self.stream.device().require_same(tensor.device())?;
        self.uses.push(tensor.bytes().used());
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
        let items = items.collect::<Result<Vec<_>>>()?;
        // SAFETY: the array has that many live descriptors, and the library copies it.
        let list = unsafe {
            self.create(create, destroy, |create| create(items.as_ptr(), items.len() as u64))
        }?;
        let adopted = self.descriptors.drain(first..first + items.len());
        adopted.for_each(Owned::release);
        Ok(list)
    }

    fn non_null<T>(&self, function: &'static str, raw: *mut T) -> Result<NonNull<c_void>> {
        NonNull::new(raw.cast()).ok_or_else(|| self.failure(function, sys::ACLNN_ERR_INNER_NULLPTR))
    }

    fn check(&self, function: &'static str, status: sys::aclnnStatus) -> Result<()> {
        match status {
            sys::ACLNN_SUCCESS => Ok(()),
            _ => Err(self.failure(function, status)),
        }
    }

    #[cold]
    fn failure(&self, function: &'static str, status: sys::aclnnStatus) -> Error {
        let message = recent_message(&self.stream.device().shared().library);
        Error::from_code(function, ErrorCode::new(status), message)
    }
}
