//! A library made from a lookup, and the release of each function.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;
use std::sync::Arc;

use aclrt::sys::{self, Library};

extern "C" fn finalize() -> sys::aclError {
    sys::ACL_ERROR_REPEAT_FINALIZE
}

#[test]
fn a_lookup_fills_the_table_and_lives_as_long_as_the_library() {
    let state = Arc::new(c"aclFinalize");
    let held = Arc::clone(&state);
    let lookup = move |name: &CStr| NonNull::new(finalize as *mut c_void).filter(|_| name == *held);
    // SAFETY: the one function has its C namesake's signature, and is always callable.
    let library = unsafe { Library::from_lookup("a lookup", lookup) };

    // SAFETY: this is `finalize`, which has no conditions.
    assert_eq!(unsafe { library.api().aclFinalize.unwrap()() }, 100_037);
    assert_eq!(format!("{:?}", library.api()), r#"{"aclFinalize"}"#);
    assert_eq!((library.to_string().as_str(), library.path()), ("a lookup", None));
    assert_eq!(Arc::strong_count(&state), 2);
    std::thread::spawn(|| drop(library)).join().unwrap();
    assert_eq!(Arc::strong_count(&state), 1);
}

#[test]
fn only_the_runtimes_functions_have_a_first_release() {
    for (function, release) in [
        ("aclrtCreateEventExWithFlag", Some("8.5.0")),
        ("aclrtCtxSetSysParamOpt", Some("8.5.0")),
        ("aclCreateDataBuffer", Some("8.5.0")),
        ("aclrtMemGetAddressRange", Some("9.0.0")),
        ("aclmdlRITaskGetParams", Some("9.1.0")),
        ("aclrtRecordEventWithFlag", Some("9.2.0-beta.1")),
        ("aclrtcCreateProg", None),
        ("aclCreateIntArray", None),
        ("aclDestroyAclOpExecutor", None),
        ("aclnnAdd", None),
        ("aclrtNoSuchFunction", None),
    ] {
        assert_eq!(sys::first_release(function), release, "{function}");
    }
}
