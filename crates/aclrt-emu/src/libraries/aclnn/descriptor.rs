//! Descriptors: copies of shapes and values, which borrow device memory and check nothing.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use aclrt::sys::*;

use super::element::{ElementType, Scalar};
use crate::FindingKind;
use crate::api::Call;
use crate::api::args::{Answer, CPointer, FromC, Ptr, host_bytes};
use crate::api::entry::entry_points;
use crate::code::{Outcome, ensure, refuse};

/// A pointer to one of the library's opaque types, which may be null.
#[derive(Clone, Copy)]
pub(super) struct Opaque(pub usize);

impl<P: CPointer> FromC<P> for Opaque {
    unsafe fn from_c(pointer: P) -> Option<Self> {
        Some(Self(pointer.get().expose_provenance()))
    }
}

impl<T> Answer<*mut T> for Opaque {
    fn success(self) -> *mut T {
        ptr::without_provenance_mut(self.0)
    }

    fn failure(_: i32) -> *mut T {
        ptr::null_mut()
    }
}

pub(super) struct Descriptor {
    /// The C type's name, with spaces.
    kind: &'static str,
    pub(super) content: Content,
}

#[derive(Clone)]
pub(super) enum Content {
    Tensor(Arc<View>),
    /// An error if the emulator does not compute with its type.
    Scalar(Result<Scalar, String>),
    /// The bytes of its values.
    Array(Vec<u8>),
    /// The descriptors that the list owns.
    List(Vec<usize>),
}

impl Content {
    /// Those of an array of `T`.
    pub fn values<T: bytemuck::Pod>(&self) -> Vec<T> {
        let Self::Array(bytes) = self else {
            unreachable!("a descriptor's content matches its kind")
        };
        bytemuck::pod_collect_to_vec(bytes)
    }

    /// That of a tensor.
    pub fn into_view(self) -> Arc<View> {
        let Self::Tensor(view) = self else {
            unreachable!("a descriptor's content matches its kind")
        };
        view
    }
}

/// A tensor as the program described it.
#[derive(Clone)]
pub(super) struct View {
    pub data_type: aclDataType,
    pub format: aclFormat,
    pub shape: Vec<i64>,
    /// Absent for row-major order.
    pub strides: Option<Vec<i64>>,
    pub offset: i64,
    pub storage: Vec<i64>,
    pub address: usize,
}

/// A C array and its length.
type Array<T> = (Option<Ptr<T>>, u64);

fn copied<T: Copy>((values, len): Array<T>) -> Option<Vec<T>> {
    // SAFETY: each function that takes an array is also given its length.
    values.map(|values| unsafe { values.slice(len as usize) }.to_vec())
}

impl Call<'_> {
    fn describe(&mut self, kind: &'static str, content: Content) -> Outcome<Opaque> {
        Ok(Opaque(self.aclnn().descriptors.add(Descriptor { kind, content })))
    }

    fn create_tensor(
        &mut self,
        (shape, storage): (Array<i64>, Array<i64>),
        (strides, offset): (Option<Ptr<i64>>, i64),
        (data_type, format): (aclDataType, aclFormat),
        address: usize,
    ) -> Outcome<Opaque> {
        for (lengths, rank) in [&shape, &storage] {
            let present = lengths.is_some() || *rank == 0;
            ensure!(present, ACLNN_ERR_PARAM_NULLPTR, "a shape is null");
        }
        let view = View {
            data_type,
            format,
            strides: copied((strides, shape.1)),
            shape: copied(shape).unwrap_or_default(),
            offset,
            storage: copied(storage).unwrap_or_default(),
            address,
        };
        self.describe("tensor", Content::Tensor(view.into()))
    }

    fn create_scalar(&mut self, value: usize, data_type: aclDataType) -> Outcome<Opaque> {
        ensure!(value != 0, ACLNN_ERR_PARAM_NULLPTR, "the value is null");
        let scalar = ElementType::from_raw(data_type).map(|kind| {
            // SAFETY: the program passed a value of this type.
            Scalar::decode(kind, &unsafe { host_bytes(value, kind.size()) })
        });
        self.describe("scalar", Content::Scalar(scalar))
    }

    /// An array of values of `size` bytes each.
    fn create_array(
        &mut self,
        kind: &'static str,
        (Opaque(at), len): (Opaque, u64),
        size: usize,
    ) -> Outcome<Opaque> {
        // SAFETY: the program passed this many values.
        let bytes = (at != 0).then(|| unsafe { host_bytes(at, len as usize * size) });
        self.describe(kind, Content::Array(bytes.unwrap_or_default()))
    }

    fn create_list<T>(&mut self, kind: &'static str, items: Array<*const T>) -> Outcome<Opaque> {
        let items = copied(items).unwrap_or_default();
        let items = items.iter().map(|item| item.addr()).collect();
        self.describe(kind, Content::List(items))
    }

    /// Looks up a descriptor that is not null. The vendor's library would follow a stale pointer.
    pub(super) fn descriptor(&mut self, handle: usize, kind: &str) -> Outcome<Content> {
        match self.aclnn().descriptors.get(handle) {
            Some(found) if found.kind == kind => Ok(found.content.clone()),
            _ => self.stale(handle, kind),
        }
    }

    pub(super) fn stale<T>(&mut self, handle: usize, kind: &str) -> Outcome<T> {
        let message = format!("{handle:#x} is not a live {kind}");
        let finding = format!("{}: {message}", self.function);
        self.report(FindingKind::UseAfterFree, finding);
        refuse!(ACLNN_ERR_INNER, "{message}")
    }

    fn destroy_descriptor(&mut self, Opaque(handle): Opaque, kind: &str) -> Outcome {
        if handle == 0 {
            return Ok(());
        }
        let content = self.descriptor(handle, kind)?;
        self.aclnn().descriptors.remove(handle);
        if let Content::List(items) = content {
            for item in items {
                self.destroy_descriptor(Opaque(item), kind.trim_end_matches(" list"))?;
            }
        }
        Ok(())
    }
}

entry_points! {
    aclCreateTensor(
        shape: *const i64, rank: u64, data_type: aclDataType, strides: *const i64, offset: i64, format: aclFormat,
        storage: *const i64, storage_rank: u64, data: *mut c_void
    ) -> *mut aclTensor
        => create_tensor(((shape, rank), (storage, storage_rank)), (strides, offset), (data_type, format), data);
    aclCreateScalar(value: *mut c_void, data_type: aclDataType) -> *mut aclScalar => create_scalar(value, data_type);
    aclCreateIntArray(values: *const i64, len: u64) -> *mut aclIntArray => create_array("int array", (values, len), 8);
    aclCreateFloatArray(values: *const f32, len: u64) -> *mut aclFloatArray => create_array("float array", (values, len), 4);
    aclCreateBoolArray(values: *const bool, len: u64) -> *mut aclBoolArray => create_array("bool array", (values, len), 1);
    aclCreateTensorList(items: *const *const aclTensor, len: u64) -> *mut aclTensorList
        => create_list("tensor list", (items, len));
    aclCreateScalarList(items: *const *const aclScalar, len: u64) -> *mut aclScalarList
        => create_list("scalar list", (items, len));
    #[run_despite_fault] aclDestroyTensor(tensor: *const aclTensor) => destroy_descriptor(tensor, "tensor");
    #[run_despite_fault] aclDestroyScalar(scalar: *const aclScalar) => destroy_descriptor(scalar, "scalar");
    #[run_despite_fault] aclDestroyIntArray(array: *const aclIntArray) => destroy_descriptor(array, "int array");
    #[run_despite_fault] aclDestroyFloatArray(array: *const aclFloatArray) => destroy_descriptor(array, "float array");
    #[run_despite_fault] aclDestroyBoolArray(array: *const aclBoolArray) => destroy_descriptor(array, "bool array");
    #[run_despite_fault] aclDestroyTensorList(list: *const aclTensorList) => destroy_descriptor(list, "tensor list");
    #[run_despite_fault] aclDestroyScalarList(list: *const aclScalarList) => destroy_descriptor(list, "scalar list");
}
