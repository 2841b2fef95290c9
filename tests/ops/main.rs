//! Tensors and operators.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/heap.rs"]
#[allow(dead_code, reason = "only allocations are counted")]
mod heap;

mod cases;
mod emulated {
    mod arguments;
    mod calls;
    mod cases;
    mod declared;
    mod decode;
    mod graphs;
    mod library;
    mod options;
    mod registered;
    mod start;
    mod work;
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

use aclrt::Device;
use aclrt::ops::{Element, Tensor};

const IGNORE_EMULATOR: bool = true;

fn tensor<T: Element>(device: &Device, values: &[T], shape: &[usize]) -> aclrt::Result<Tensor> {
    Tensor::new(&device.buffer_from(values)?, shape)
}

fn zeros(device: &Device, shape: &[usize]) -> aclrt::Result<Tensor> {
    Tensor::new(&device.zeroed::<f32>(shape.iter().product())?, shape)
}
