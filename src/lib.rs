//! Safe bindings for Huawei's CANN/AscendCL runtime.

pub mod sys;
