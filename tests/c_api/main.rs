//! Holds the `doc(alias)` attributes to the calls that the crate makes, and `docs/c-api.md` to both.

mod source;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use source::{SafeLayer, c_functions, files_in, matches, regex};

const PAGE: &str = "docs/c-api.md";

const INTRODUCTION: &str = "\
# From C function to Rust method

<!-- Generated from the `doc(alias)` attributes: ACLRT_UPDATE_DOCS=1 cargo test --test c_api -->

Each C name here also finds its Rust item in rustdoc's search box. Where the item is a type, it makes the call
by itself, such as when it is dropped. *Instead* marks an item that does the same job through other calls.

Functions that are *in `sys` only* have no safe form: [call them directly](loading.md#calling-c-directly), on the
handles that `as_raw` gives. For one that is not on this page, use `sys::Library::symbol`.
";

#[test]
fn every_function_that_is_called_is_the_alias_of_a_public_item() {
    let layer = SafeLayer::read();
    let mut unnamed = &c_functions() & &layer.names;
    assert!(unnamed.contains("aclInit"), "the source was not understood");
    for alias in layer.items.iter().flat_map(|item| &item.aliases) {
        unnamed.remove(alias);
    }
    assert!(unnamed.is_empty(), "add a `doc(alias)` for {unnamed:?}");
}

#[test]
fn every_method_that_calls_c_has_an_alias() {
    let items = SafeLayer::read().items;
    let wrappers: Vec<_> = items.iter().filter(|item| !item.calls.is_empty()).collect();
    assert!(wrappers.iter().any(|item| item.path == "Device::memory"));
    let bare: Vec<_> = wrappers
        .iter()
        .filter(|item| !item.calls.iter().any(|call| item.aliases.contains(call)))
        .map(|item| (&item.path, &item.calls))
        .collect();
    assert!(bare.is_empty(), "add a `doc(alias)` to {bare:?}");
}

#[test]
fn page_is_what_the_aliases_give() {
    let page = page();
    if env::var_os("ACLRT_UPDATE_DOCS").is_some_and(|value| !value.is_empty()) {
        fs::write(PAGE, &page).unwrap();
    }
    assert!(
        fs::read_to_string(PAGE).unwrap() == page,
        "{PAGE} is out of date: run `ACLRT_UPDATE_DOCS=1 cargo test --test c_api`"
    );
}

/// A section for each header, under the title in its first line.
fn page() -> String {
    let (layer, mut unlisted) = (SafeLayer::read(), c_functions());
    let (title, declared) = (regex(r"^// (.*?)\.\s"), regex(r"(\w+)\("));
    let mut page = INTRODUCTION.to_owned();
    for header in files_in(Path::new("include")) {
        let text = fs::read_to_string(header).unwrap();
        let functions: BTreeSet<_> =
            matches(&declared, &text).filter(|name| unlisted.remove(name)).collect();
        if !functions.is_empty() {
            let title = matches(&title, &text).next().unwrap();
            writeln!(page, "\n## {}", title.replace('*', r"\*")).unwrap();
            page += &section(&layer, &functions);
        }
    }
    assert!(unlisted.is_empty(), "no header declares {unlisted:?}");
    page
}

fn section(layer: &SafeLayer, functions: &BTreeSet<String>) -> String {
    let (mut rows, mut raw) = (String::new(), Vec::new());
    for function in functions {
        // One Rust function makes both of an operator's calls.
        let name = function.trim_end_matches("GetWorkspaceSize").to_owned();
        let items = layer.items.iter().filter(|item| item.aliases.contains(&name));
        let paths: Vec<_> = items.map(|item| format!("`{}`", item.path)).collect();
        if paths.is_empty() {
            raw.push(format!("`{function}`"));
        } else {
            let instead = if layer.names.contains(&name) { "" } else { " instead" };
            writeln!(rows, "| `{function}` | {}{instead} |", paths.join(", ")).unwrap();
        }
    }
    let mut section = String::new();
    if !rows.is_empty() {
        write!(section, "\n| C | Rust |\n|---|---|\n{rows}").unwrap();
    }
    if !raw.is_empty() {
        let lines: Vec<_> = raw.chunks(3).map(|names| names.join(", ")).collect();
        writeln!(section, "\nIn `sys` only: {}.", lines.join(",\n")).unwrap();
    }
    section
}
