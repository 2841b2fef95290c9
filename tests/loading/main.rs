//! Finding and opening the runtime, on mock libraries in temporary folders.

#![cfg(target_os = "linux")]

mod find;
mod mock;
mod open;
mod table;

use std::path::PathBuf;

/// A runtime that needs a driver library, which is nowhere on the loader's path.
fn runtime_without_driver(folder: &mock::Folder, relative: &str) -> PathBuf {
    let soname = "-Wl,-soname,libmock_ascend_hal.so".as_ref();
    let driver = folder.library_with("driver/libmock_ascend_hal.so", "", &[soname]);
    folder.library_with(relative, mock::RUNTIME, &[driver.as_ref()])
}
