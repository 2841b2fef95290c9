//! Writes `bindings.rs`: bindgen's output where bindgen can run, and otherwise the checked-in copy.

use std::{env, fs, io, path::PathBuf};

const CHECKED_IN: &str = "src/sys/bindings.rs";

fn main() -> io::Result<()> {
    for input in ["wrapper.h", "include", CHECKED_IN] {
        println!("cargo::rerun-if-changed={input}");
    }
    for variable in ["LIBCLANG_PATH", "BINDGEN_EXTRA_CLANG_ARGS"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let (origin, bindings) = match generate() {
        Some(bindings) => ("bindgen", bindings),
        None => ("checked-in", fs::read_to_string(CHECKED_IN)?),
    };
    println!("cargo::rustc-env=BINDINGS_ORIGIN={origin}");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out_dir.join("bindings.rs"), bindings)
}

#[cfg(not(feature = "bindgen"))]
fn generate() -> Option<String> {
    None
}

#[cfg(feature = "bindgen")]
fn generate() -> Option<String> {
    // bindgen panics when it finds no libclang.
    let generated = std::panic::catch_unwind(|| {
        bindgen::builder()
            .header("wrapper.h")
            .clang_arg("-ffreestanding")
            .allowlist_item("Nv.*|NVM.*|Functions")
            .ignore_functions()
            .prepend_enum_name(false)
            .derive_default(true)
            // Layout assertions would tie the output to one target; `check-abi` has them.
            .layout_tests(false)
            .disable_header_comment()
            .formatter(bindgen::Formatter::Prettyplease)
            .generate()
    });
    match generated.ok()? {
        Ok(bindings) => Some(
            bindings
                .to_string()
                .replace("pub struct Functions", "#[non_exhaustive]\npub struct Functions"),
        ),
        Err(error) => {
            println!("cargo::warning=using the checked-in bindings, as bindgen failed: {error}");
            None
        }
    }
}
