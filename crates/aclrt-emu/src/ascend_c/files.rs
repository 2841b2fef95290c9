//! The headers and the runtime, carried in the crate so that nothing has to be installed.

macro_rules! files {
    ($($path:literal,)*) => {
        &[$(($path, include_str!(concat!("../../ascend_c/", $path)))),*]
    };
}

/// Each file's path and text.
pub(super) const FILES: &[(&str, &str)] = files![
    "include/aclrt/arithmetic.h",
    "include/aclrt/copy.h",
    "include/aclrt/entry.h",
    "include/aclrt/language.h",
    "include/aclrt/mask.h",
    "include/aclrt/number.h",
    "include/aclrt/operand.h",
    "include/aclrt/queue.h",
    "include/aclrt/rearrange.h",
    "include/aclrt/reduce.h",
    "include/aclrt/sort.h",
    "include/aclrt/system.h",
    "include/aclrt/tensor.h",
    "include/aclrt/tiling.h",
    "include/kernel_operator.h",
    "include/kernel_operator_list_tensor_intf.h",
    "runtime/arithmetic.cpp",
    "runtime/blocks.cpp",
    "runtime/channel.cpp",
    "runtime/copy.cpp",
    "runtime/core.h",
    "runtime/element.h",
    "runtime/lanes.cpp",
    "runtime/local.cpp",
    "runtime/pointers.cpp",
    "runtime/queues.cpp",
    "runtime/rearrange.cpp",
    "runtime/reduce.cpp",
    "runtime/sort.cpp",
];
