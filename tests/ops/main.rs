//! Tensors and operators.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/heap.rs"]
#[allow(dead_code, reason = "only allocations are counted")]
mod heap;

mod emulated {
    mod arguments;
    mod calls;
    mod declared;
    mod decode;
    mod graphs;
    mod library;
    mod options;
    mod start;
}
#[cfg(target_os = "linux")]
mod loading;
mod portable {
    mod calls;
    mod checks;
    mod numpy;
    mod tensors;
    pub mod tiles;
    mod views;
}
mod signatures;

use aclrt::ops::{Element, Tensor};
use aclrt::{Device, Product};

const IGNORE_EMULATOR: bool = true;

fn tensor<T: Element>(device: &Device, values: &[T], shape: &[usize]) -> aclrt::Result<Tensor> {
    Tensor::new(&device.buffer_from(values)?, shape)
}

fn zeros(device: &Device, shape: &[usize]) -> aclrt::Result<Tensor> {
    Tensor::new(&device.zeroed::<f32>(shape.iter().product())?, shape)
}

/// Whether the vendor's tables leave `operator` out for this product. If so, says that it is skipped.
fn lacks(device: &Device, operator: &str) -> bool {
    let lacks = matches!(
        (device.product(), operator),
        (Product::AtlasTraining, "rms_norm")
            | (Product::Atlas200I500A2, "rms_norm" | "silu" | "matmul")
    );
    if lacks {
        println!("skipped: needs the operator {operator}");
    }
    lacks
}
