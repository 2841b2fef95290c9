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
        Ok(bindings) => ("bindgen", bindings),
        Err(reason) => {
            println!("using {CHECKED_IN}: {reason}");
            ("checked-in", fs::read_to_string(CHECKED_IN)?)
        }
    };
    println!("cargo::rustc-env=BINDINGS_ORIGIN={origin}");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out_dir.join("bindings.rs"), bindings)
}

/// Why bindgen cannot run here. A header that does not parse is no such reason: it fails the build.
type Unavailable = &'static str;

#[cfg(not(feature = "bindgen"))]
fn generate() -> Result<String, Unavailable> {
    Err("the `bindgen` feature is off")
}

/// The oldest libclang that bindgen can use.
#[cfg(feature = "bindgen")]
const OLDEST_LIBCLANG: u32 = 9;

#[cfg(feature = "bindgen")]
fn generate() -> Result<String, Unavailable> {
    // bindgen panics when it finds no libclang.
    let version = std::panic::catch_unwind(bindgen::clang_version).map_err(|_| "no libclang")?;
    if version.parsed.is_some_and(|(major, _)| major < OLDEST_LIBCLANG) {
        return Err("libclang is too old");
    }
    run_bindgen().map_err(|error| {
        // Distributions ship libclang's own headers in a package of their own.
        let lacks = |header| error.to_string().contains(&format!("'{header}' file not found"));
        if !["stdbool.h", "stddef.h", "stdint.h"].into_iter().any(lacks) {
            eprintln!("bindgen cannot parse wrapper.h: {error}");
            std::process::exit(1);
        }
        "libclang is installed without its headers"
    })
}

#[cfg(feature = "bindgen")]
fn run_bindgen() -> Result<String, bindgen::BindgenError> {
    let bindings = bindgen::builder()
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
        .generate()?;
    let open = "#[non_exhaustive]\npub struct Functions";
    Ok(bindings.to_string().replace("pub struct Functions", open))
}
