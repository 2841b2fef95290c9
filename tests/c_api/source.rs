//! What the crate's source says about C functions.
//!
//! This reads lines as rustfmt lays them out, since a parser would not see the items inside macros.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

/// A `pub` function, type or trait, or a macro.
pub struct Item {
    /// As a user would name it, such as `Stream::wait`.
    pub path: String,
    /// The type whose method it is.
    owner: Option<String>,
    pub aliases: Vec<String>,
    /// The C functions that its own body gives to `call!` or `hccl!`.
    pub calls: Vec<String>,
}

/// The safe layer: everything in `src` but `sys`.
#[derive(Default)]
pub struct SafeLayer {
    pub items: Vec<Item>,
    /// Every C name in its code, other than in comments and strings.
    pub names: BTreeSet<String>,
}

impl SafeLayer {
    pub fn read() -> Self {
        let mut layer = Self::default();
        let name = regex(r#"(?s)//[^\n]*|'"'|"(?:\\.|[^"\\])*"|\b((?:acl|Hccl)\w+)"#);
        for file in files_in(Path::new("src")) {
            // The table of releases names functions only to see whether they exist.
            if !file.starts_with("src/sys") && file != Path::new("src/quirk.rs") {
                let text = fs::read_to_string(&file).unwrap();
                layer.names.extend(matches(&name, &text));
                layer.items.extend(items_in(&file, &text));
            }
        }
        // Private types have `pub` methods too.
        let names = layer.items.iter().filter_map(|item| item.path.rsplit("::").next());
        let public: BTreeSet<_> = names.map(str::to_owned).collect();
        layer.items.retain(|item| item.owner.as_ref().is_none_or(|owner| public.contains(owner)));
        layer
    }
}

/// The functions of `sys::Api`.
pub fn c_functions() -> BTreeSet<String> {
    let bindings = fs::read_to_string("src/sys/bindings.rs").unwrap();
    matches(&regex(r"pub fn ((?:acl|Hccl)\w+)\("), &bindings).collect()
}

/// Every file below `folder`, in order of name.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        match entry.unwrap().path() {
            path if path.is_dir() => files.extend(files_in(&path)),
            path => files.push(path),
        }
    }
    files.sort();
    files
}

pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap()
}

/// The first group of each match that has one.
pub fn matches(pattern: &Regex, text: &str) -> impl Iterator<Item = String> {
    pattern.captures_iter(text).filter_map(|groups| Some(groups.get(1)?.as_str().to_owned()))
}

fn items_in(file: &Path, text: &str) -> Vec<Item> {
    let implementation = regex(r"^( *)impl(?:<.*?>)? (?:.* for )?(\w+)");
    let declaration =
        regex(r"^( *)(?:pub (?:const |unsafe |safe )*(fn|struct|enum|trait)|(macro_rules!)) (\w+)");
    let (quoted, call) =
        (regex(r#""(\w+)""#), regex(r"(?s)(?:call|hccl)!\(.*?\b((?:acl|Hccl)\w+)\("));
    let module = ["ops", "collective", "model"]
        .into_iter()
        .find(|module| file.starts_with(Path::new("src").join(module)));

    let (mut items, mut aliases, mut owner) = (Vec::new(), Vec::new(), None);
    let mut rest = text;
    while let Some((line, after)) = rest.split_once('\n') {
        let code = line.trim_start();
        if code.starts_with("#[doc(") {
            let (attribute, after) = rest.split_once(")]\n").unwrap();
            aliases.extend(matches(&quoted, attribute));
            rest = after;
            continue;
        }
        if let Some(found) = implementation.captures(line) {
            owner =
                (!line.ends_with('}')).then(|| (format!("{}}}", &found[1]), found[2].to_owned()));
        } else if owner.as_ref().is_some_and(|(end, _)| line == end) {
            owner = None;
        } else if let Some(found) = declaration.captures(line) {
            let name = &found[4];
            let path = match (&owner, module) {
                _ if found.get(3).is_some() => format!("{name}!"),
                (Some((_, owner)), Some(module)) if owner != "Stream" => {
                    format!("{module}::{owner}::{name}")
                }
                (Some((_, owner)), _) => format!("{owner}::{name}"),
                (None, Some(module)) => format!("{module}::{name}"),
                (None, None) => name.to_owned(),
            };
            let is_function = found.get(2).is_some_and(|kind| kind.as_str() == "fn");
            let body = rest.split_once(&format!("\n{}}}\n", &found[1]));
            let body = body.filter(|_| is_function).map_or("", |(body, _)| body);
            items.push(Item {
                path,
                owner: owner.as_ref().map(|(_, owner)| owner.clone()),
                aliases: std::mem::take(&mut aliases),
                calls: matches(&call, body).collect(),
            });
        }
        if !code.starts_with(['#', '/']) {
            // Any that are left belong to a variant or a constant.
            aliases.clear();
        }
        rest = after;
    }
    items
}
