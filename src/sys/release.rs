//! Which CANN release introduced each function of the runtime.

use super::Api;

pub(crate) const OLDEST_TESTED: &str = "8.5.0";

const ADDED_LATER: &[(&str, &[&str])] = &[
    (
        "9.0.0",
        &[
            "aclrtGetArgsFromExceptionInfo",
            "aclrtGetFuncHandleFromExceptionInfo",
            "aclrtMemGetAddressRange",
        ],
    ),
    (
        "9.1.0",
        &[
            "aclmdlRIAddCondTask",
            "aclmdlRICaptureToModelRIBegin",
            "aclmdlRICondHandleCreate",
            "aclmdlRICondHandleGetCondPtr",
            "aclmdlRIGetId",
            "aclmdlRIGetStreams",
            "aclmdlRIGetTasksByStream",
            "aclmdlRIKernelTaskGetAttribute",
            "aclmdlRITaskDisable",
            "aclmdlRITaskGetParams",
            "aclmdlRITaskGetSeqId",
            "aclmdlRITaskGetType",
            "aclmdlRITaskSetParams",
            "aclmdlRIUpdate",
            "aclrtBinaryGetGlobal",
            "aclrtFunctionGetAvailDynUbufPerBlock",
            "aclrtFunctionGetBinary",
            "aclrtFunctionGetParamCount",
            "aclrtFunctionGetParamInfo",
            "aclrtGetFuncBySymbol",
            "aclrtGetFunctionSize",
            "aclrtGetPhyDevIdByUserDevId",
            "aclrtGetUserDevIdByPhyDevId",
            "aclrtLaunchKernelWithArgsArray",
            "aclrtMemcpyBatchAsyncV2",
            "aclrtMemcpyBatchV2",
            "aclrtMemsetD32",
            "aclrtMemsetD32Async",
        ],
    ),
    ("9.2.0-beta.1", &["aclrtRecordEventWithFlag", "aclrtStreamWaitEventWithFlag"]),
    ("9.2.0", &["aclrtExceptionInfoCallbackRegister", "aclrtExceptionInfoCallbackUnregister"]),
];

/// The first CANN release whose runtime has `function`, counting from 8.5.0, the oldest tested.
///
/// `None` for a name that is not in [`Api`], and for the functions of the run-time compiler, the
/// operators, HCCL, offline models and the profiler.
///
/// ```
/// use aclrt::sys::first_release;
///
/// assert_eq!(first_release("aclInit"), Some("8.5.0"));
/// assert_eq!(first_release("aclrtLaunchKernelWithArgsArray"), Some("9.1.0"));
/// assert_eq!(first_release("HcclAllReduce"), None);
/// ```
pub fn first_release(function: &str) -> Option<&'static str> {
    if !Api::NAMES.contains(&function) || in_another_library(function) {
        return None;
    }
    let later = ADDED_LATER.iter().find(|(_, added)| added.contains(&function));
    Some(later.map_or(OLDEST_TESTED, |(release, _)| release))
}

fn in_another_library(function: &str) -> bool {
    let descriptor =
        ["Tensor", "Scalar", "IntArray", "FloatArray", "BoolArray", "OpExecutor", "ViewShape"];
    ["aclprof", "aclrtc", "aclnn", "Hccl"].iter().any(|prefix| function.starts_with(prefix))
        || function.starts_with("aclmdl") && !function.starts_with("aclmdlRI")
        || descriptor.iter().any(|kind| function.contains(kind))
}
