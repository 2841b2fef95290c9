//! Matrix products of `f16`, `bf16` or `f32`, and the conversion of their weights to tiles.

use super::require_contiguous;
use crate::error::Result;
use crate::ops::{Format, Precision, Scalar, Tensor};
use crate::product::Product;
use crate::stream::Stream;

crate::operators! {
    // SAFETY: the parameters are those of `sys::Api`, and `families` gives the argument.
    unsafe extern "aclnn" {
        /// `out = beta · bias + alpha · (a × b)`, for matrices. `bias` broadcasts to `out`.
        #[doc(alias = "aclnnAddmm")]
        pub safe fn addmm(
            bias: &Tensor, a: &Tensor, #[tiled] b: &Tensor, beta: Scalar, alpha: Scalar,
            #[out] out: &Tensor, precision: Precision,
        ) = aclnnAddmm;

        /// `[B, M, K] × [B, K, N]`, where either `B` may be 1.
        #[doc(alias = "aclnnBatchMatMul")]
        pub safe fn batch_matmul(
            a: &Tensor, #[tiled] b: &Tensor, #[out] out: &Tensor, precision: Precision,
        ) = aclnnBatchMatMul;

        /// The matrix product of `f16`, `bf16` or `f32` tensors with 1 to 6 axes. Leading axes
        /// broadcast and vectors are treated as in NumPy. `out` must be contiguous. CANN checks
        /// only its length, and fills an `out` of another shape in row-major order.
        #[doc(alias = "aclnnMatmul")]
        pub safe fn matmul(
            a: &Tensor, #[tiled] b: &Tensor, #[out] out: &Tensor, precision: Precision,
        ) = aclnnMatmul;

        /// `[M, K] × [K, N]`, for a `b` that is [tiled](Tensor::to_tiled), or the transpose of such
        /// a tensor.
        #[doc(alias = "aclnnMatmulWeightNz")]
        pub safe fn matmul_tiled(
            a: &Tensor, #[tiled] b: &Tensor, #[out] out: &Tensor, precision: Precision,
        ) = aclnnMatmulWeightNz;

        /// `[M, K] × [K, N]`. Unlike [`matmul`], it checks the shape of `out`.
        #[doc(alias = "aclnnMm")]
        pub safe fn mm(a: &Tensor, #[tiled] b: &Tensor, #[out] out: &Tensor, precision: Precision)
            = aclnnMm;

        /// `[M, K] × [K]`.
        #[doc(alias = "aclnnMv")]
        pub safe fn mv(matrix: &Tensor, vector: &Tensor, #[out] out: &Tensor, precision: Precision)
            = aclnnMv;

        /// Solves `a × x = b` for a triangular `a`, or for its transpose. `a_copy` gets `a`,
        /// broadcast to the leading axes of `x`.
        #[doc(alias = "aclnnTriangularSolve")]
        pub safe fn triangular_solve(
            b: &Tensor, a: &Tensor, upper: bool, transpose: bool, unit_diagonal: bool,
            #[out] x: &Tensor, #[out] a_copy: &Tensor,
        ) = aclnnTriangularSolve;

        /// Copies a contiguous tensor to a tiled one of the same shape and type, or the other way.
        #[doc(alias = "aclnnNpuFormatCast")]
        pub safe fn format_cast(#[tiled] from: &Tensor, #[out] #[tiled] to: &Tensor)
            = aclnnNpuFormatCast where converts(from, to);

        /// # Safety
        ///
        /// The buffer must have room for the tiles, behind the tensor's first element.
        unsafe fn rearrange(#[out] weight: &Tensor) = aclnnTransMatmulWeight;
    }
}

/// CANN gives `to` the shape of `from`, whatever room it has.
fn converts(from: &Tensor, to: &Tensor) -> Result<()> {
    let formats = [from.format(), to.format()];
    require!(
        formats.contains(&Format::Nd) && formats.contains(&Format::FractalNz),
        "`format_cast` converts between Nd and FractalNz, got {formats:?}"
    );
    let (given, made) = ((from.data_type(), from.shape()), (to.data_type(), to.shape()));
    require!(given == made, "`format_cast` keeps the type and shape, got {given:?} and {made:?}");
    require!(from.data_type().bits() >= 8, "`format_cast` takes no 4-bit type");
    require!(
        from.layout().is_contiguous() && to.layout().is_contiguous(),
        "`format_cast` needs tensors that are contiguous and not transposed"
    );
    Ok(())
}

/// Rearranges a contiguous weight of `f16`, `bf16` or `i8` into tiles, and gives the tiled tensor.
///
/// The weight must start its buffer, whose first [`Tensor::tiled_size`] bytes are overwritten. Views
/// that were made earlier then show the values in the wrong order.
#[doc(alias = "aclnnTransMatmulWeight")]
pub fn tile_in_place(stream: &Stream, weight: &Tensor) -> Result<Tensor> {
    require!(weight.format() == Format::Nd, "the weight is {:?}, not Nd", weight.format());
    require_contiguous("tile_in_place", &[weight])?;
    let tiled = weight.with_format(Format::FractalNz)?;
    // SAFETY: `with_format` has found room for the tiles.
    unsafe { rearrange(stream, weight) }?;
    Ok(tiled)
}

impl Tensor {
    /// Queues a copy of this weight in [`Format::FractalNz`], in a new buffer of the padded size.
    ///
    /// The cube cores multiply only tiles. A weight that is tiled once, when it is loaded, spares
    /// each product the conversion. That gains the most on Ascend 310P.
    pub fn to_tiled(&self, stream: &Stream) -> Result<Self> {
        let (data_type, shape) = (self.data_type(), self.shape());
        require!(
            data_type.bits() >= 8,
            "CANN cannot tile {data_type:?}: store such a weight in tiles, and use `Tensor::from_tiles`"
        );
        let bytes = stream.device().buffer::<u8>(Self::tiled_size(data_type, shape)?)?;
        let tiled = Self::from_tiles(&bytes, data_type, shape)?;
        if stream.device().product() == Product::Atlas350 {
            let rows = Self::scratch(stream, data_type, shape)?;
            crate::ops::assign(stream, &rows, self)?;
            format_cast(stream, &rows, &tiled)?;
            return Ok(tiled);
        }
        let rows = Self::at_start(&bytes, data_type, shape)?;
        crate::ops::assign(stream, &rows, self)?;
        tile_in_place(stream, &rows)
    }
}
