//! Copies that combine their source with what the destination holds.

use std::ffi::c_void;
use std::num::Wrapping;
use std::ops::{Add, Mul};

use aclrt::sys::*;
use aclrt::{bf16, f16};
use bytemuck::Pod;

use super::entry::entry_points;
use super::run::op::Op;
use super::{Call, State};
use crate::Product;
use crate::code::{self, Outcome, ensure, refuse};
use crate::engine::access::{Checked, Toucher};
use crate::engine::shadow::Mode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reduction {
    Sum,
    Product,
    Max,
    Min,
}

/// Combines each element of the second slice into the first.
pub(crate) type Combine = fn(Reduction, &mut [u8], &[u8]);

pub(crate) fn combine<T: Pod + PartialOrd + Add<Output = T> + Mul<Output = T>>(
    reduction: Reduction,
    total: &mut [u8],
    part: &[u8],
) {
    let totals = total.chunks_exact_mut(size_of::<T>());
    for (total, part) in totals.zip(part.chunks_exact(size_of::<T>())) {
        let [a, b] = [&*total, part].map(bytemuck::pod_read_unaligned::<T>);
        let combined = match reduction {
            Reduction::Sum => a + b,
            Reduction::Product => a * b,
            Reduction::Max if b > a => b,
            Reduction::Min if b < a => b,
            Reduction::Max | Reduction::Min => a,
        };
        total.copy_from_slice(bytemuck::bytes_of(&combined));
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Reduce {
    to: usize,
    from: usize,
    len: usize,
    reduction: Reduction,
    combine: Combine,
}

impl State {
    pub fn run_reduce(&mut self, by: &Toucher, reduce: Reduce) -> Checked {
        const STEP: usize = 1 << 20;
        let Reduce { to, from, len, reduction, combine } = reduce;
        self.probe(by, from, len, Mode::Read)?;
        self.probe(by, to, len, Mode::Write)?;
        for done in (0..len).step_by(STEP) {
            let [mut total, mut part] = [(); 2].map(|()| vec![0; STEP.min(len - done)]);
            self.read(by, from + done, &mut part)?;
            self.read(by, to + done, &mut total)?;
            combine(reduction, &mut total, &part);
            self.write(by, to + done, &total)?;
        }
        Ok(())
    }
}

/// A type's size and arithmetic, if `product` reduces it. The driver knows which types those are,
/// so this follows the manual.
fn element(kind: aclDataType, product: Product) -> Option<(usize, Combine)> {
    let oldest = product == Product::AtlasTraining;
    let has_integers = !oldest && product != Product::AtlasInference;
    Some(match kind {
        ACL_FLOAT => (4, combine::<f32>),
        ACL_FLOAT16 if !oldest => (2, combine::<f16>),
        ACL_INT16 if !oldest => (2, combine::<Wrapping<i16>>),
        ACL_INT8 if has_integers => (1, combine::<Wrapping<i8>>),
        ACL_INT32 if has_integers => (4, combine::<Wrapping<i32>>),
        ACL_BF16 if product.is_recent() => (2, combine::<bf16>),
        ACL_UINT32 if product == Product::Atlas350 => (4, combine::<Wrapping<u32>>),
        _ => return None,
    })
}

impl Call<'_> {
    fn reduce_async(
        &mut self,
        (to, from, len): (usize, usize, u64),
        (how, kind): (aclrtReduceKind, aclDataType),
        stream: usize,
        reserved: usize,
    ) -> Outcome {
        const KNOWN: [aclDataType; 10] = [
            ACL_FLOAT,
            ACL_FLOAT16,
            ACL_BF16,
            ACL_INT4,
            ACL_INT8,
            ACL_INT16,
            ACL_INT32,
            ACL_UINT8,
            ACL_UINT16,
            ACL_UINT32,
        ];
        ensure!(to != 0 && from != 0, code::INVALID_PARAM, "a pointer is null");
        ensure!(
            reserved == 0,
            code::INVALID_PARAM,
            "the last argument is reserved and must be null"
        );
        ensure!(KNOWN.contains(&kind), code::INVALID_PARAM, "no product reduces data type {kind}");
        ensure!(len > 0, code::PARAM_INVALID, "the size is 0");
        let product = self.settings.product;
        let only_sums = matches!(product, Product::AtlasInference | Product::AtlasTraining);
        let reduction = match how {
            ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM => Reduction::Sum,
            ACL_RT_MEMCPY_SDMA_AUTOMATIC_MAX if !only_sums => Reduction::Max,
            ACL_RT_MEMCPY_SDMA_AUTOMATIC_MIN if !only_sums => Reduction::Min,
            ACL_RT_MEMCPY_SDMA_AUTOMATIC_EQUAL if !only_sums => {
                refuse!(
                    code::NOT_SUPPORTED,
                    "the emulator lacks EQUAL, whose effect is not documented"
                )
            }
            _ => refuse!(code::PARAM_INVALID, "this product has no reduction {how}"),
        };
        ensure!(
            reduction != Reduction::Sum || len <= 4 << 30,
            code::PARAM_INVALID,
            "a sum takes at most 4 GiB, and this has {len} bytes"
        );
        let stream = self.admit(stream)?;
        let Some((size, combine)) = element(kind, product) else {
            refuse!(code::NOT_SUPPORTED, "this product cannot reduce data type {kind}")
        };
        ensure!(
            to.is_multiple_of(size) && from.is_multiple_of(size),
            ACL_ERROR_RT_ADDR_UNALIGNED,
            "both addresses must be multiples of {size}"
        );
        self.submit(stream, Op::Reduce(Reduce { to, from, len: len as usize, reduction, combine }))
    }
}

entry_points! {
    aclrtReduceAsync(
        to: *mut c_void, from: *const c_void, len: u64, how: aclrtReduceKind, kind: aclDataType,
        stream: aclrtStream, reserved: *mut c_void
    ) => reduce_async((to, from, len), (how, kind), stream, reserved);
}
