//! Initialising, finalising and error reporting.

use std::ffi::CString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::ptr::null;

use crate::harness::*;

#[test]
fn one_finalize_ends_every_reference() {
    for acl in settings().map(Acl::untouched) {
        expect! { acl:
            aclFinalize() => OK;
            aclInit(null()) => OK;
            aclInit(null()) => ACL_ERROR_REPEAT_INITIALIZE;
            aclFinalize() => OK;
            aclFinalize() => ACL_ERROR_REPEAT_FINALIZE;
            aclInit(null()) => OK;
        }
    }
}

#[test]
fn repeated_init_still_takes_a_reference() {
    for acl in settings().map(Acl::untouched) {
        ok!(acl, aclInit(null()));
        expect! { acl: aclInit(null()) => ACL_ERROR_REPEAT_INITIALIZE; }
        assert_eq!(read!(acl, aclFinalizeReference()), Ok(1));
        assert_eq!(read!(acl, aclFinalizeReference()), Ok(0));
        expect! { acl: aclFinalizeReference(&mut 0) => ACL_ERROR_REPEAT_FINALIZE; }
    }
}

#[test]
fn configuration_must_parse_and_match_the_first() {
    let folder = tempfile::tempdir().unwrap();
    let [missing, broken, valid] =
        ["missing", "broken", "valid"].map(|name| folder.path().join(name));
    fs::write(&broken, "{").unwrap();
    fs::write(&valid, "{}").unwrap();
    let [missing, broken, valid] =
        [missing, broken, valid].map(|path| CString::new(path.as_os_str().as_bytes()).unwrap());
    for acl in settings().map(Acl::untouched) {
        expect! { acl:
            aclInit(missing.as_ptr()) => ACL_ERROR_INVALID_FILE;
            aclInit(broken.as_ptr()) => ACL_ERROR_PARSE_FILE;
            aclInit(null()) => OK;
            aclFinalize() => OK;
            aclInit(valid.as_ptr()) => INVALID_PARAM;
            aclInit(c"".as_ptr()) => OK;
        }
    }
}

#[test]
fn runtime_works_without_init() {
    for acl in settings().map(Acl::untouched) {
        assert_eq!(read!(acl, aclrtGetDeviceCount()), Ok(2));
        ok!(acl, aclrtSetDevice(0));
        let stream = acl.stream();
        acl.work(stream);
        ok!(acl, aclrtSynchronizeStream(stream));
    }
}

#[test]
fn finalize_frees_and_forbids_nothing() {
    for acl in setups() {
        ok!(acl, aclInit(null()));
        let (stream, event, buffer) = (acl.stream(), acl.event(), acl.buffer(LEN));
        let graph = acl.capture(|stream| acl.fill(stream, buffer, LEN, 3));
        expect! { acl:
            aclFinalize() => OK;
            aclmdlRIExecuteAsync(graph, stream) => OK;
            aclrtRecordEvent(event, stream) => OK;
            aclrtSynchronizeEvent(event) => OK;
        }
        assert_eq!(acl.fetch(buffer, LEN), [3; LEN]);
        acl.run(acl.capture(|stream| acl.work(stream)));
    }
}

#[test]
fn last_error_keeps_only_the_inner_layers_codes() {
    for acl in setups() {
        assert_eq!(acl.try_event(Ex(0)), Err(RT_PARAM_INVALID));
        expect! { acl:
            aclrtSynchronizeDevice() => OK;
            aclrtGetLastError(ACL_RT_THREAD_LEVEL) => RT_PARAM_INVALID;
            aclrtGetLastError(ACL_RT_THREAD_LEVEL) => OK;
        }
        acl.message();
        expect! { acl:
            aclrtFree(NULL) => INVALID_PARAM;
            aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL) => OK;
        }
        assert!(acl.message().contains("aclrtFree"));
    }
}

#[test]
fn message_is_given_once_and_asking_needs_a_context() {
    for acl in setups() {
        assert_eq!(acl.try_event(Ex(0)), Err(RT_PARAM_INVALID));
        assert_ne!(acl.message(), "");
        assert!(code!(acl, aclGetRecentErrMsg()).is_null());
        assert!(on_new_thread(|| acl.message()).contains("context"));
    }
}
