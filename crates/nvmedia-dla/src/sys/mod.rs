//! The C types, constants and function table, for sharing handles with C code.
//!
//! The names are NVIDIA's, and NVIDIA's reference documents them.

#[allow(missing_docs, nonstandard_style, clippy::undocumented_unsafe_blocks)]
mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}
pub(crate) mod loader;
mod preflight;

pub use bindings::*;

#[cfg(test)]
mod tests {
    #[test]
    #[ignore = "needs libclang and the feature `bindgen`"]
    fn checked_in_bindings_are_what_bindgen_generates() {
        assert_eq!(env!("BINDINGS_ORIGIN"), "bindgen");
        let out_dir = env!("OUT_DIR");
        assert!(
            include_str!(concat!(env!("OUT_DIR"), "/bindings.rs")) == include_str!("bindings.rs"),
            "copy {out_dir}/bindings.rs to src/sys/"
        );
    }
}
