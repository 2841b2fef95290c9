//! A first phase's view of its arguments.

use std::ffi::CStr;
use std::{fmt, ptr, slice};

use aclrt::sys::*;

use super::descriptor::{Content, View};
use super::element::{ElementType, Scalar};
use super::frame::Frame;
use super::require;
use super::signature::{Parameter, Plain};
use super::tensor::{Tensor, row_major};
use super::tiles::Tiles;
use crate::api::Call;
use crate::code::Failure;
use crate::engine::is_handle;
use crate::{FindingKind, KernelResult, Product};

const MAX_RANK: usize = 8;
const ALIGNMENT: usize = 32;

/// The arguments of an operator's `GetWorkspaceSize` function, except the last two, which return
/// the workspace size and the executor.
///
/// Each method takes the next argument, so call them in the order of the C parameters. `name` is
/// what messages call the argument. A method without `optional` in its name refuses null.
pub struct Arguments<'a, 'b> {
    pub(super) call: &'a mut Call<'b>,
    frame: Frame<'a>,
    /// The parameters that are left, if `aclrt` declares the operator.
    declared: Option<slice::Iter<'static, Parameter>>,
    /// The descriptors that the executor will point at.
    pub(super) descriptors: Vec<(usize, &'static str)>,
    /// Room for a contiguous copy of each tensor that is not.
    pub(super) copied_bytes: usize,
}

impl fmt::Debug for Arguments<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Arguments({})", self.call.function)
    }
}

pub(super) fn required<T>(name: &str, argument: Option<T>) -> KernelResult<T> {
    Ok(argument
        .ok_or_else(|| Failure::new(ACLNN_ERR_PARAM_NULLPTR, format!("`{name}` is null")))?)
}

/// Whether `value` can be the address of anything in the program.
fn is_address(value: usize) -> bool {
    value >= 4096 && !is_handle(value)
}

impl<'a, 'b> Arguments<'a, 'b> {
    /// # Safety
    /// `frame` is that of a call in progress, with valid arguments. They are those of `declared`
    /// or, without that, those that will be taken and then the two pointers for the results.
    pub(super) unsafe fn new(
        call: &'a mut Call<'b>,
        frame: Frame<'a>,
        declared: Option<&'static [Parameter]>,
    ) -> Self {
        let declared = declared.map(<[_]>::iter);
        Self { call, frame, declared, descriptors: Vec::new(), copied_bytes: 0 }
    }

    /// The product that is emulated.
    pub fn product(&self) -> Product {
        self.call.settings.product
    }

    /// A `bool`, an integer or a float, as the type that the C function has for it.
    pub fn value<T: Plain>(&mut self, name: &str) -> KernelResult<T> {
        self.take(name, T::AS).map(T::from_register)
    }

    /// An `aclDataType`.
    pub fn element_type(&mut self, name: &str) -> KernelResult<ElementType> {
        Ok(ElementType::from_raw(self.value(name)?)?)
    }

    /// An `aclTensor*`, in any format that is not tiled.
    pub fn tensor(&mut self, name: &'static str) -> KernelResult<Tensor> {
        required(name, self.optional_tensor(name)?)
    }

    /// An `aclTensor*` that may be null.
    pub fn optional_tensor(&mut self, name: &'static str) -> KernelResult<Option<Tensor>> {
        let handle = self.pointer(name, Parameter::Descriptor("tensor"))?;
        (handle != 0).then(|| self.untiled(name, handle)).transpose()
    }

    /// An `aclTensor*` that may be transposed at no cost, or be in the format `FRACTAL_NZ`.
    pub fn matrix(&mut self, name: &'static str) -> KernelResult<Tensor> {
        let handle = self.pointer(name, Parameter::Descriptor("tensor"))?;
        let tensor = self.accept(name, handle)?;
        if !tensor.is_transposed() {
            self.plan_copy(&tensor);
        }
        Ok(tensor)
    }

    /// An `aclTensorList*`.
    pub fn tensors(&mut self, name: &'static str) -> KernelResult<Vec<Tensor>> {
        let items = self.list(name, "tensor list")?;
        items.into_iter().map(|item| self.untiled(name, item)).collect()
    }

    /// An `aclScalar*`.
    pub fn scalar(&mut self, name: &str) -> KernelResult<Scalar> {
        required(name, self.optional_scalar(name)?)
    }

    /// An `aclScalar*` that may be null.
    pub fn optional_scalar(&mut self, name: &str) -> KernelResult<Option<Scalar>> {
        self.next(name, "scalar")?.map(scalar).transpose()
    }

    /// An `aclScalarList*`.
    pub fn scalars(&mut self, name: &str) -> KernelResult<Vec<Scalar>> {
        let items = self.list(name, "scalar list")?.into_iter();
        items.map(|item| scalar(required(name, self.content(item, "scalar")?)?)).collect()
    }

    /// An `aclIntArray*`.
    pub fn ints(&mut self, name: &str) -> KernelResult<Vec<i64>> {
        required(name, self.optional_ints(name)?)
    }

    /// An `aclIntArray*` that may be null.
    pub fn optional_ints(&mut self, name: &str) -> KernelResult<Option<Vec<i64>>> {
        self.array(name, "int array")
    }

    /// An `aclFloatArray*`, which gives `None` if it is null.
    pub fn optional_floats(&mut self, name: &str) -> KernelResult<Option<Vec<f32>>> {
        self.array(name, "float array")
    }

    /// An `aclBoolArray*`, which gives `None` if it is null.
    pub fn optional_bools(&mut self, name: &str) -> KernelResult<Option<Vec<bool>>> {
        let bytes = self.array::<u8>(name, "bool array")?;
        Ok(bytes.map(|bytes| bytes.into_iter().map(|byte| byte != 0).collect()))
    }

    /// A `char*`, which gives `None` if it is null.
    pub fn optional_text(&mut self, name: &str) -> KernelResult<Option<String>> {
        let address = self.pointer(name, Parameter::Text)?;
        require!(
            address == 0 || is_address(address),
            "`{name}` is {address:#x}, which is not text"
        );
        // SAFETY: this argument is a valid string, as `new` was promised.
        let text = || unsafe { CStr::from_ptr(ptr::with_exposed_provenance(address)) };
        Ok((address != 0).then(|| text().to_string_lossy().into_owned()))
    }

    /// Whether the next argument is a scalar, for operators that come in both forms.
    pub(super) fn next_is_scalar(&self) -> bool {
        self.upcoming() == Some(Parameter::Descriptor("scalar"))
    }

    /// The output that comes next or, in an operator that works in place, `own`.
    pub(super) fn output_or(&mut self, own: &Tensor) -> KernelResult<Tensor> {
        let in_place = self.call.function.starts_with("aclnnInplace");
        if in_place { Ok(own.clone()) } else { self.tensor("out") }
    }

    /// Where to store the workspace's size and the executor. Either may be null.
    pub(super) fn results(&mut self) -> KernelResult<[usize; 2]> {
        while let Some(unread) = self.upcoming().filter(|next| *next != Parameter::Result) {
            self.take("", unread)?;
        }
        let mut next = || self.pointer("", Parameter::Result);
        let results = [next()?, next()?];
        require!(
            results.iter().all(|&at| at == 0 || (is_address(at) && at.is_multiple_of(8))),
            "the stand-in did not take the arguments that the caller passed"
        );
        Ok(results)
    }

    fn upcoming(&self) -> Option<Parameter> {
        self.declared.as_ref()?.as_slice().first().copied()
    }

    fn take(&mut self, name: &str, wanted: Parameter) -> KernelResult<[u8; 8]> {
        if let Some(declared) = self.upcoming() {
            require!(
                declared == wanted,
                "the stand-in takes `{name}` as {wanted}, and it is {declared}"
            );
            self.declared.as_mut().and_then(Iterator::next);
        }
        let (is_float, size) = match wanted {
            Parameter::Float(size) => (true, size),
            Parameter::Integer(size) => (false, size),
            _ => (false, size_of::<usize>()),
        };
        // SAFETY: this is the declared parameter, or else one that `new` was promised.
        Ok(unsafe { self.frame.take(is_float, size) })
    }

    fn pointer(&mut self, name: &str, wanted: Parameter) -> KernelResult<usize> {
        self.take(name, wanted).map(usize::from_le_bytes)
    }

    fn next(&mut self, name: &str, kind: &'static str) -> KernelResult<Option<Content>> {
        let handle = self.pointer(name, Parameter::Descriptor(kind))?;
        self.content(handle, kind)
    }

    fn content(&mut self, handle: usize, kind: &'static str) -> KernelResult<Option<Content>> {
        if handle == 0 {
            return Ok(None);
        }
        self.descriptors.push((handle, kind));
        Ok(Some(self.call.descriptor(handle, kind)?))
    }

    fn array<T: bytemuck::Pod>(
        &mut self,
        name: &str,
        kind: &'static str,
    ) -> KernelResult<Option<Vec<T>>> {
        Ok(self.next(name, kind)?.map(|array| array.values()))
    }

    fn list(&mut self, name: &str, kind: &'static str) -> KernelResult<Vec<usize>> {
        let Content::List(items) = required(name, self.next(name, kind)?)? else {
            unreachable!("a descriptor's content matches its kind");
        };
        Ok(items)
    }

    fn untiled(&mut self, name: &'static str, handle: usize) -> KernelResult<Tensor> {
        let tensor = self.accept(name, handle)?;
        require!(
            tensor.tiles.is_none(),
            "`{name}` is FRACTAL_NZ, which this operator does not take"
        );
        self.plan_copy(&tensor);
        Ok(tensor)
    }

    fn plan_copy(&mut self, tensor: &Tensor) {
        if !tensor.is_contiguous() {
            self.copied_bytes = self.copied_bytes.saturating_add(tensor.len() * tensor.kind.size());
        }
    }

    fn accept(&mut self, name: &'static str, handle: usize) -> KernelResult<Tensor> {
        let view = required(name, self.content(handle, "tensor")?)?.into_view();
        let tensor = view.accept(name, handle)?;
        require!(
            tensor.kind != ElementType::Bf16 || self.product().is_recent(),
            "`{name}` is Bf16, which this product lacks"
        );
        if !view.address.is_multiple_of(ALIGNMENT) {
            let message = format!(
                "{}: the memory of `{name}`, at {:#x}, is not aligned to {ALIGNMENT} bytes",
                self.call.function, view.address
            );
            self.call.report(FindingKind::Misuse, message);
        }
        Ok(tensor)
    }
}

fn scalar(content: Content) -> KernelResult<Scalar> {
    let Content::Scalar(scalar) = content else {
        unreachable!("a descriptor's content matches its kind");
    };
    Ok(scalar?)
}

/// `values` as sizes, whose product is far from overflow even with the zeros left out.
pub(super) fn lengths(name: &str, values: &[i64]) -> KernelResult<Vec<usize>> {
    let lengths = unsigned(name, values)?;
    let len = lengths.iter().fold(1, |len: usize, &axis| len.saturating_mul(axis.max(1)));
    require!(len < 1 << 60, "`{name}` has shape {values:?}, which is larger than any memory");
    Ok(lengths)
}

fn unsigned(name: &str, values: &[i64]) -> KernelResult<Vec<usize>> {
    require!(
        values.iter().all(|&value| value >= 0),
        "`{name}` has a negative number in {values:?}"
    );
    Ok(values.iter().map(|&value| value as usize).collect())
}

impl View {
    fn accept(&self, name: &'static str, descriptor: usize) -> KernelResult<Tensor> {
        let kind = ElementType::from_raw(self.data_type)?;
        let (shape, offset) = (lengths(name, &self.shape)?, unsigned(name, &[self.offset])?[0]);
        require!(shape.len() <= MAX_RANK, "`{name}` has more than {MAX_RANK} axes");
        let strides = match &self.strides {
            Some(strides) => unsigned(name, strides)?,
            None => row_major(&shape),
        };
        let address = self.address as u64;
        let mut tensor =
            Tensor { name, descriptor, kind, shape, strides, address, offset, tiles: None };
        if self.format == ACL_FORMAT_FRACTAL_NZ {
            tensor.tiles = Some(self.tiles(&tensor)?);
        }
        if tensor.len() > 0 {
            let stored: usize = lengths(name, &self.storage)?.iter().product();
            let axes = tensor.shape.iter().zip(&tensor.strides);
            let steps = axes.map(|(len, &stride)| stride.saturating_mul(len - 1));
            let last = steps.fold(offset, usize::saturating_add);
            let last = tensor.tiles.map_or(last, |tiles| tiles.len() - 1);
            require!(last < stored, "`{name}` reaches element {last} of a storage of {stored}");
        }
        Ok(tensor)
    }

    fn tiles(&self, tensor: &Tensor) -> KernelResult<Tiles> {
        let name = tensor.name;
        tensor.require_rank(2..=6)?;
        let whole = if tensor.is_transposed() { tensor.transposed() } else { tensor.clone() };
        require!(
            whole.is_contiguous() && whole.offset == 0,
            "`{name}` is FRACTAL_NZ, and must be a whole matrix or its transpose"
        );
        let Some(&stated) = self.storage.last_chunk::<4>() else {
            return Ok(Tiles::new(&whole.shape, Tiles::usual_width(tensor.kind)));
        };
        let stated = lengths(name, &stated)?;
        // With one row or column, the strides do not show whether the matrix is transposed.
        let is_vector = whole.shape[whole.rank() - 2..].contains(&1);
        let shapes = [Some(whole.shape.clone()), is_vector.then(|| whole.transposed().shape)];
        let mut tilings = shapes.iter().flatten().map(|shape| Tiles::new(shape, stated[3].max(1)));
        let refusal = || {
            format!("the tiles {stated:?} are not those of `{name}`, of shape {:?}", tensor.shape)
        };
        Ok(tilings.find(|tiles| tiles.axes()[..] == stated).ok_or_else(refusal)?)
    }
}
