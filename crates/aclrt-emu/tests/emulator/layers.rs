//! Imports point down the layers of `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

/// The modules of each layer, lowest first.
const LAYERS: [&[&str]; 5] = [
    &["engine"],
    &["ascend_c", "code", "fault", "live", "product", "settings"],
    &["api"],
    &["libraries"],
    &["abi", "emulator", "select"],
];

fn layer_of(module: &str) -> usize {
    let layer = LAYERS.iter().position(|modules| modules.contains(&module));
    layer.unwrap_or_else(|| panic!("`{module}` is in no layer"))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Each source file's module path, and its text without comments.
fn sources(folder: &Path, parents: &[String]) -> Vec<(Vec<String>, String)> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let mut module = parents.to_vec();
        module.push(path.file_stem().unwrap().to_str().unwrap().to_owned());
        if path.is_dir() {
            found.extend(sources(&path, &module));
        } else {
            module.retain(|name| name != "mod");
            let text = fs::read_to_string(path).unwrap();
            let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            found.push((module, lines.collect::<Vec<_>>().join("\n")));
        }
    }
    found
}

/// The first name of each path that starts with `prefix`, or all the names in its braces.
fn named_after<'a>(text: &'a str, prefix: &str) -> Vec<&'a str> {
    let names = text.split(prefix).skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => words(list.split('}').next().unwrap()).collect::<Vec<_>>(),
        None => words(rest).take(1).collect(),
    });
    names.collect()
}

#[test]
fn no_module_imports_from_a_layer_above_it_or_from_another_library() {
    let mut sources = sources(&PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("src"), &[]);
    let (_, root) = sources.remove(sources.iter().position(|(path, _)| path == &["lib"]).unwrap());
    let exports: Vec<_> = root.split("pub use ").skip(1).collect();
    assert!(sources.len() > 50 && exports.len() > 5, "the source was not understood");

    for (path, text) in &sources {
        let own = layer_of(&path[0]);
        for name in named_after(text, "crate::") {
            let export = exports.iter().find(|line| {
                let items = line.rsplit("::").next().unwrap();
                words(items).any(|item| item == name)
            });
            let is_module = LAYERS.concat().contains(&name);
            let module =
                export.filter(|_| !is_module).map_or(name, |line| words(line).next().unwrap());
            assert!(layer_of(module) <= own, "{path:?} uses `{name}`, from a layer above");
            assert!(module != "libraries" || own > layer_of(module), "{path:?} names a library");
        }
        // The folder of a library counts as its root.
        let depth = path.len() - usize::from(path[0] == "libraries" && path.len() > 1);
        assert!(!text.contains(&"super::".repeat(depth)), "{path:?} leaves its folder by `super`");
        assert!(own > 0 || !text.contains("aclrt::"), "{path:?} uses the C declarations");
    }
}
