//! Puts the C declarations in `$OUT_DIR/bindings.rs`: bindgen's output where it can run, and
//! otherwise the checked-in copy of that output.

use std::path::PathBuf;
use std::{env, fs, io};

const CHECKED_IN: &str = "src/sys/bindings.rs";

fn main() -> io::Result<()> {
    for input in ["wrapper.h", "include", CHECKED_IN] {
        println!("cargo::rerun-if-changed={input}");
    }
    for variable in ["LIBCLANG_PATH", "BINDGEN_EXTRA_CLANG_ARGS"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let (origin, bindings) = match generate() {
        Ok(bindings) => ("bindgen", bindings),
        Err(reason) => {
            println!("using {CHECKED_IN}: {reason}");
            ("checked-in", fs::read_to_string(CHECKED_IN)?)
        }
    };
    // `.ci/bindings` reads this, so that it never compares the checked-in copy with itself.
    println!("cargo::rustc-env=ACLRT_BINDINGS={origin}");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out_dir.join("bindings.rs"), bindings)
}

#[cfg(not(feature = "bindgen"))]
fn generate() -> Result<String, String> {
    Err("the `bindgen` feature is off".into())
}

#[cfg(feature = "bindgen")]
fn generate() -> Result<String, String> {
    // bindgen panics when it finds no libclang, or one that is too old.
    std::panic::catch_unwind(run_bindgen)
        .map_err(|_| "bindgen could not use libclang")?
        .map_err(|error| error.to_string())
}

#[cfg(feature = "bindgen")]
fn run_bindgen() -> Result<String, bindgen::BindgenError> {
    let bindings = bindgen::builder()
        .header("wrapper.h")
        // Without the C library's headers the output is the same for every target.
        .clang_args(["-ffreestanding", "-nostdlibinc"])
        .allowlist_item("(acl|ACL|Hccl|HCCL|rt[A-Z]).*")
        .use_core()
        .prepend_enum_name(false)
        .derive_default(true)
        .layout_tests(false)
        .merge_extern_blocks(true)
        .formatter(bindgen::Formatter::Prettyplease)
        .disable_header_comment()
        .raw_line("// Generated from wrapper.h by `.ci/bindings --update`. Do not edit.")
        .generate()?;
    // Nothing links to CANN: the declarations become the fields of `sys::Api` instead.
    Ok(bindings.to_string().replace("unsafe extern \"C\" {", "function_table! {"))
}
