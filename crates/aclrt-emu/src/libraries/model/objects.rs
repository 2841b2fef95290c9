//! The library's objects on the host: descriptions, datasets and tensor descriptors.
//!
//! Many of their functions have no way to fail and need no instance, so one table serves the process.

use std::ptr;
use std::sync::{Arc, LazyLock, Mutex};

use aclrt::sys::*;

use super::file::Layout;
use crate::FindingKind;
use crate::api::Call;
use crate::api::args::{Answer, CPointer, FromC, Ptr};
use crate::api::entry::{entry_points, stateless_entry_points};
use crate::code::{self, Failure, Outcome, ensure};
use crate::engine::{Table, lock};

static OBJECTS: LazyLock<Mutex<Table<Object>>> = LazyLock::new(Mutex::default);

enum Object {
    Description(Description),
    Dataset(Dataset),
    /// Only the extents of a tensor descriptor count.
    Tensor(Vec<i64>),
}

/// A model's id and layout, once `aclmdlGetDesc` has filled it.
pub(super) type Description = (u32, Arc<Layout>);

#[derive(Clone, Default)]
pub(super) struct Dataset {
    pub entries: Vec<Entry>,
    pub has_preset: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// The address of the program's data buffer.
    pub buffer: usize,
    /// The dataset's own tensor descriptor, or 0.
    tensor: usize,
}

/// The handle of an object.
#[derive(Clone, Copy)]
pub(super) struct Handle(usize);

/// The opaque types that a [`Handle`] can point to.
trait Opaque {}
impl Opaque for aclmdlDesc {}
impl Opaque for aclmdlDataset {}
impl Opaque for aclTensorDesc {}
impl Opaque for aclDataBuffer {}

impl<P: CPointer<Target: Opaque>> FromC<P> for Handle {
    unsafe fn from_c(pointer: P) -> Option<Self> {
        Some(Self(pointer.get().expose_provenance())).filter(|handle| handle.0 != 0)
    }
}

impl<T> Answer<*mut T> for Handle {
    fn success(self) -> *mut T {
        ptr::with_exposed_provenance_mut(self.0)
    }

    fn failure(_: i32) -> *mut T {
        ptr::null_mut()
    }
}

impl Handle {
    pub fn of<T>(pointer: *const T) -> Self {
        Self(pointer.addr())
    }

    fn with<T>(self, kind: &str, body: impl FnOnce(&mut Object) -> Option<T>) -> Outcome<T> {
        let stale =
            || Failure::new(code::INVALID_PARAM, format!("{:#x} is no live {kind}", self.0));
        lock(&OBJECTS).get_mut(self.0).and_then(body).ok_or_else(stale)
    }

    pub fn description<T>(self, body: impl FnOnce(&mut Description) -> T) -> Outcome<T> {
        self.with("description", |object| match object {
            Object::Description(description) => Some(body(description)),
            _ => None,
        })
    }

    pub fn dataset<T>(self, body: impl FnOnce(&mut Dataset) -> T) -> Outcome<T> {
        self.with("dataset", |object| match object {
            Object::Dataset(dataset) => Some(body(dataset)),
            _ => None,
        })
    }

    fn dims(self) -> Outcome<Vec<i64>> {
        self.with("tensor descriptor", |object| match object {
            Object::Tensor(dims) => Some(dims.clone()),
            _ => None,
        })
    }

    pub fn entry(self, index: usize) -> Outcome<Entry> {
        let absent = || Failure::new(code::INVALID_PARAM, format!("there is no buffer {index}"));
        self.dataset(|dataset| dataset.entries.get(index).copied())?.ok_or_else(absent)
    }

    /// Replaces the descriptor of one of this dataset's entries.
    pub fn set_dims(self, index: usize, dims: Vec<i64>) -> Outcome {
        let old = self.entry(index)?.tensor;
        let new = lock(&OBJECTS).add(Object::Tensor(dims));
        lock(&OBJECTS).remove(old);
        self.dataset(|dataset| dataset.entries[index].tensor = new)
    }
}

impl Entry {
    pub fn dims(self) -> Option<Vec<i64>> {
        Handle(self.tensor).dims().ok()
    }

    /// The device address and the length that the data buffer holds now.
    pub fn memory(self) -> (usize, usize) {
        // SAFETY: the vendor's contract keeps a data buffer alive while its dataset is used.
        let (address, len) =
            unsafe { crate::api::data::parts(ptr::with_exposed_provenance(self.buffer)) };
        (address.expose_provenance(), len)
    }
}

impl Call<'_> {
    fn create_model_object(&mut self, object: Object) -> Outcome<Handle> {
        self.libraries.models().objects += 1;
        Ok(Handle(lock(&OBJECTS).add(object)))
    }

    fn destroy_model_object(&mut self, handle: Handle, is_dataset: bool) -> Outcome {
        let entries = match is_dataset {
            true => handle.dataset(|dataset| dataset.entries.clone()),
            false => handle.description(|_| Vec::new()),
        };
        let entries = entries.inspect_err(|failure| {
            let message = format!("{}: {failure}", self.function);
            self.report(FindingKind::UseAfterFree, message);
        })?;
        for object in entries.iter().map(|entry| entry.tensor).chain([handle.0]) {
            lock(&OBJECTS).remove(object);
        }
        let objects = &mut self.libraries.models().objects;
        *objects = objects.saturating_sub(1);
        Ok(())
    }

    fn add_dataset_buffer(&mut self, dataset: Handle, Handle(buffer): Handle) -> Outcome {
        dataset.dataset(|dataset| dataset.entries.push(Entry { buffer, tensor: 0 }))
    }

    fn set_dataset_tensor(&mut self, dataset: Handle, tensor: Handle, index: usize) -> Outcome {
        dataset.set_dims(index, tensor.dims()?)
    }

    fn tensor_extent(&mut self, tensor: Handle, axis: usize, out: Ptr<i64>) -> Outcome {
        let dims = tensor.dims()?;
        ensure!(axis < dims.len(), code::INVALID_PARAM, "there is no axis {axis}");
        out.set(dims[axis])
    }
}

/// # Safety
/// `dims` is null or has `rank` extents.
unsafe fn create_tensor(rank: i32, dims: *const i64) -> *mut aclTensorDesc {
    let dims = match usize::try_from(rank) {
        Ok(0) => Vec::new(),
        // SAFETY: as the caller promises.
        Ok(rank) if !dims.is_null() => unsafe { std::slice::from_raw_parts(dims, rank) }.to_vec(),
        _ => return ptr::null_mut(),
    };
    Handle(lock(&OBJECTS).add(Object::Tensor(dims))).success()
}

fn destroy_tensor(tensor: Handle) {
    if tensor.dims().is_ok() {
        lock(&OBJECTS).remove(tensor.0);
    }
}

fn part_of<T>(dataset: *const aclmdlDataset, index: usize, part: fn(Entry) -> usize) -> *mut T {
    Handle(Handle::of(dataset).entry(index).map_or(0, part)).success()
}

entry_points! {
    aclmdlCreateDesc() -> *mut aclmdlDesc => create_model_object(Object::Description(Description::default()));
    aclmdlCreateDataset() -> *mut aclmdlDataset => create_model_object(Object::Dataset(Dataset::default()));
    aclmdlDestroyDesc(description: *mut aclmdlDesc) => destroy_model_object(description, false);
    aclmdlDestroyDataset(dataset: *const aclmdlDataset) => destroy_model_object(dataset, true);
    aclmdlAddDatasetBuffer(dataset: *mut aclmdlDataset, buffer: *mut aclDataBuffer) => add_dataset_buffer(dataset, buffer);
    aclmdlSetDatasetTensorDesc(dataset: *mut aclmdlDataset, tensor: *mut aclTensorDesc, index: usize) => set_dataset_tensor(dataset, tensor, index);
    aclGetTensorDescDimV2(tensor: *const aclTensorDesc, axis: usize, out: *mut i64) => tensor_extent(tensor, axis, out);
}

stateless_entry_points! {
    GETTERS:
    aclCreateTensorDesc(_kind: aclDataType, rank: i32, dims: *const i64, _format: aclFormat) -> *mut aclTensorDesc
        => create_tensor(rank, dims);
    aclDestroyTensorDesc(tensor: *const aclTensorDesc) -> () => destroy_tensor(Handle::of(tensor));
    aclGetTensorDescNumDims(tensor: *const aclTensorDesc) -> usize
        => Handle::of(tensor).dims().map_or(0, |dims| dims.len());
    aclmdlGetDatasetNumBuffers(dataset: *const aclmdlDataset) -> usize
        => Handle::of(dataset).dataset(|dataset| dataset.entries.len()).unwrap_or(0);
    aclmdlGetDatasetBuffer(dataset: *const aclmdlDataset, index: usize) -> *mut aclDataBuffer
        => part_of(dataset, index, |entry| entry.buffer);
    aclmdlGetDatasetTensorDesc(dataset: *const aclmdlDataset, index: usize) -> *mut aclTensorDesc
        => part_of(dataset, index, |entry| entry.tensor);
}
