//! The types that collectives carry, and their arithmetic.

use aclrt::sys::*;
use aclrt::{bf16, f16};

use super::{PARAMETER, UNSUPPORTED};
use crate::Product;
use crate::api::reduce::{Combine, Reduction, combine};
use crate::code::{Failure, Outcome, ensure, refuse};

impl Reduction {
    pub(super) fn from_raw(raw: HcclReduceOp) -> Outcome<Self> {
        Ok(match raw {
            HCCL_REDUCE_SUM => Self::Sum,
            HCCL_REDUCE_PROD => Self::Product,
            HCCL_REDUCE_MAX => Self::Max,
            HCCL_REDUCE_MIN => Self::Min,
            _ => refuse!(PARAMETER, "there is no reduction {raw}"),
        })
    }
}

pub(super) struct Element {
    raw: HcclDataType,
    pub name: &'static str,
    pub size: usize,
    /// Absent if no product reduces the type.
    pub combine: Option<Combine>,
}

#[rustfmt::skip]
static ELEMENTS: [Element; 16] = {
    use std::num::Wrapping;
    const fn element(raw: HcclDataType, name: &'static str, size: usize, combine: Option<Combine>) -> Element {
        Element { raw, name, size, combine }
    }
    [
        element(HCCL_DATA_TYPE_INT8,    "i8",      1, Some(combine::<Wrapping<i8>>)),
        element(HCCL_DATA_TYPE_INT16,   "i16",     2, Some(combine::<Wrapping<i16>>)),
        element(HCCL_DATA_TYPE_INT32,   "i32",     4, Some(combine::<Wrapping<i32>>)),
        element(HCCL_DATA_TYPE_INT64,   "i64",     8, Some(combine::<Wrapping<i64>>)),
        element(HCCL_DATA_TYPE_UINT8,   "u8",      1, None),
        element(HCCL_DATA_TYPE_UINT16,  "u16",     2, None),
        element(HCCL_DATA_TYPE_UINT32,  "u32",     4, None),
        element(HCCL_DATA_TYPE_UINT64,  "u64",     8, Some(combine::<Wrapping<u64>>)),
        element(HCCL_DATA_TYPE_FP16,    "f16",     2, Some(combine::<f16>)),
        element(HCCL_DATA_TYPE_BFP16,   "bf16",    2, Some(combine::<bf16>)),
        element(HCCL_DATA_TYPE_FP32,    "f32",     4, Some(combine::<f32>)),
        element(HCCL_DATA_TYPE_FP64,    "f64",     8, Some(combine::<f64>)),
        element(HCCL_DATA_TYPE_HIF8,    "hif8",    1, None),
        element(HCCL_DATA_TYPE_FP8E4M3, "fp8e4m3", 1, None),
        element(HCCL_DATA_TYPE_FP8E5M2, "fp8e5m2", 1, None),
        element(HCCL_DATA_TYPE_FP8E8M0, "fp8e8m0", 1, None),
    ]
};

impl Element {
    /// The type, if `product` can send it.
    pub fn from_raw(raw: HcclDataType, product: Product) -> Outcome<&'static Self> {
        let available = match raw {
            HCCL_DATA_TYPE_BFP16 => product.is_recent(),
            HCCL_DATA_TYPE_HIF8.. => product == Product::Atlas350,
            _ => true,
        };
        let element = ELEMENTS.iter().find(|element| element.raw == raw);
        element
            .filter(|_| available)
            .ok_or_else(|| Failure::new(UNSUPPORTED, format!("this product lacks data type {raw}")))
    }

    pub fn check_reducible(&self, reduction: Reduction, product: Product) -> Outcome {
        let reducible = match (self.raw, product) {
            (HCCL_DATA_TYPE_INT16, Product::AtlasTraining) => false,
            (HCCL_DATA_TYPE_INT16, Product::AtlasInference) => reduction == Reduction::Sum,
            (HCCL_DATA_TYPE_INT16 | HCCL_DATA_TYPE_BFP16, _) => reduction != Reduction::Product,
            (HCCL_DATA_TYPE_INT64, _) => product != Product::AtlasInference,
            (HCCL_DATA_TYPE_UINT64 | HCCL_DATA_TYPE_FP64, _) => product == Product::Atlas350,
            _ => self.combine.is_some(),
        };
        ensure!(
            reducible,
            UNSUPPORTED,
            "this product cannot reduce {} with {reduction:?}",
            self.name
        );
        Ok(())
    }
}
