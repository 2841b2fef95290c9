//! Tensors and operators.

#[path = "../common/mod.rs"]
mod common;

mod emulated {
    mod calls;
    mod declared;
    mod decode;
    mod graphs;
    mod library;
}
#[cfg(target_os = "linux")]
mod loading;
mod portable {
    mod calls;
    mod numpy;
    mod tensors;
}

use aclrt::Device;
use aclrt::ops::{Element, Tensor};

fn tensor<T: Element>(device: &Device, values: &[T], shape: &[usize]) -> aclrt::Result<Tensor> {
    Tensor::new(&device.buffer_from(values)?, shape)
}

fn zeros(device: &Device, shape: &[usize]) -> aclrt::Result<Tensor> {
    Tensor::new(&device.zeroed::<f32>(shape.iter().product())?, shape)
}
