//! Finding NVIDIA's libraries and filling the function table from them.

use std::mem::ManuallyDrop;
use std::path::Path;

use libloading::Library;

use super::{Functions, preflight};
use crate::{Error, Result};

/// The dynamic linker's own search, then Jetson's directories.
pub(crate) const DEFAULT_DIRECTORIES: [&str; 3] =
    ["", "/usr/lib/aarch64-linux-gnu/nvidia", "/usr/lib/aarch64-linux-gnu/tegra"];

/// Dependencies come first, so that a directory off the linker's path works. No release has all six.
const LIBRARIES: [&str; 6] = [
    "libnvscibuf.so.1",
    "libnvscisync.so.1",
    "libnvmedia_core.so",
    "libnvmedia.so",
    "libnvmedia_tensor.so",
    "libnvmedia_dla.so",
];

/// The table from the first directory whose libraries have every required function.
pub(crate) fn load(directories: &[impl AsRef<Path>]) -> Result<Functions> {
    let mut tried = Vec::new();
    for directory in directories {
        let mut libraries = Vec::new();
        for name in LIBRARIES {
            match open(&directory.as_ref().join(name)) {
                Ok(library) => libraries.push(ManuallyDrop::new(library)),
                Err(reason) => tried.push(reason),
            }
        }
        let functions = Functions::resolve(&libraries);
        match functions.first_missing() {
            None => return Ok(functions),
            Some(_) if libraries.is_empty() => {}
            Some(name) => tried.push(format!("the libraries that did load lack {name}")),
        }
    }
    Err(Error::Load { tried })
}

fn open(file: &Path) -> Result<Library, String> {
    preflight::check(file).map_err(|unfit| unfit.to_string())?;
    // SAFETY: the initialisers of an installed library are trusted, as when linking to it.
    unsafe { Library::new(file) }.map_err(|error| {
        let paths = preflight::on_library_path(file);
        match paths.iter().find_map(|path| preflight::foreign(path)) {
            Some(foreign) => format!("{error} (passed over {foreign})"),
            None => error.to_string(),
        }
    })
}

macro_rules! symbols {
    (required: $($required:ident)*; optional: $($optional:ident)*;) => {
        impl Functions {
            fn resolve(libraries: &[ManuallyDrop<Library>]) -> Self {
                Self {
                    $($required: symbols!(libraries, $required),)*
                    $($optional: symbols!(libraries, $optional),)*
                }
            }

            /// A required function that the table lacks.
            pub(crate) fn first_missing(&self) -> Option<&'static str> {
                [$((stringify!($required), self.$required.is_none())),*]
                    .into_iter()
                    .find_map(|(name, missing)| missing.then_some(name))
            }
        }
    };
    ($libraries:ident, $name:ident) => {
        $libraries.iter().find_map(|library| {
            // SAFETY: the field has the type of the C function of its name, and the library is
            // never unloaded.
            unsafe { library.get(stringify!($name).as_bytes()) }.ok().map(|symbol| *symbol)
        })
    };
}

symbols! {
    required:
        NvSciSyncModuleOpen NvSciSyncModuleClose NvSciSyncAttrListCreate NvSciSyncAttrListFree
        NvSciSyncAttrListSetAttrs NvSciSyncAttrListReconcile NvSciSyncObjAlloc NvSciSyncObjDup
        NvSciSyncObjFree NvSciSyncObjGenerateFence NvSciSyncObjSignal NvSciSyncCpuWaitContextAlloc
        NvSciSyncCpuWaitContextFree NvSciSyncFenceWait NvSciSyncFenceDup NvSciSyncFenceClear
        NvSciBufModuleOpen NvSciBufModuleClose NvSciBufAttrListCreate NvSciBufAttrListFree
        NvSciBufAttrListSetAttrs NvSciBufAttrListReconcile NvSciBufObjAlloc NvSciBufObjFree
        NvMediaTensorNvSciBufInit NvMediaTensorFillNvSciBufAttrs NvMediaTensorCreateFromNvSciBuf
        NvMediaTensorDestroy NvMediaTensorLock NvMediaTensorUnlock NvMediaTensorGetStatus
        NvMediaDlaCreate NvMediaDlaDestroy NvMediaDlaGetNumEngines NvMediaDlaGetMaxOutstandingTasks
        NvMediaDlaInit NvMediaDlaLoadableCreate NvMediaDlaLoadableDestroy NvMediaDlaAppendLoadable
        NvMediaDlaSetCurrentLoadable NvMediaDlaLoadLoadable NvMediaDlaRemoveLoadable
        NvMediaDlaGetNumOfInputTensors NvMediaDlaGetNumOfOutputTensors
        NvMediaDlaGetInputTensorDescriptor NvMediaDlaGetOutputTensorDescriptor
        NvMediaDlaDataRegister NvMediaDlaDataUnregister NvMediaDlaSubmit
        NvMediaDlaNvSciSyncGetVersion NvMediaDlaFillNvSciSyncAttrList
        NvMediaDlaRegisterNvSciSyncObj NvMediaDlaUnregisterNvSciSyncObj
        NvMediaDlaSetNvSciSyncObjforEOF NvMediaDlaInsertPreNvSciSyncFence
        NvMediaDlaGetEOFNvSciSyncFence;
    optional:
        NvMediaDeviceCreate NvMediaDeviceDestroy NvMediaDlaSetNvSciSyncObjforSOF
        NvMediaDlaGetSOFNvSciSyncFence;
}
