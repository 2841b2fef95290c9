//! Has a C++ compiler compare declarations with those of the vendor's headers.
//!
//! Each declaration is repeated in a namespace of its own, after the vendor's headers, and asserted
//! equal to the vendor's. The types that it mentions are then the vendor's, and each of those has a
//! comparison too. Nothing is run, so a cross compiler serves as well as the host's.

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::{env, fs};

use crate::declarations::{Declaration, Kind, identifiers};

const VENDOR_HEADERS: &str = include_str!("vendor.h");

/// The C++ compiler: `CXX`, which may include a wrapper or options, or else `c++`.
pub fn compiler() -> Command {
    let setting = env::var("CXX").unwrap_or_default();
    let mut words = setting.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or("c++"));
    command.args(words);
    command
}

#[derive(Debug, Default)]
pub struct Comparison {
    /// How many assertions were compiled.
    pub assertions: usize,
    /// Our names that the vendor's headers do not have.
    pub absent: Vec<String>,
    /// The compiler's errors. Empty if everything agrees.
    pub differences: String,
}

pub fn compare(ours: &[Declaration], include: &[PathBuf]) -> Comparison {
    let headers = VENDOR_HEADERS.to_owned() + &operator_headers(ours, include);
    let preprocessed = compile(&headers, &["-E", "-P", "-dD"], include);
    assert!(
        preprocessed.status.success(),
        "cannot read the headers in {include:?}:\n{}",
        String::from_utf8_lossy(&preprocessed.stderr)
    );
    let vendor_text = String::from_utf8_lossy(&preprocessed.stdout);
    let mut program = Program {
        vendor_names: identifiers(&vendor_text).collect(),
        source: headers,
        result: Comparison::default(),
    };
    ours.iter().for_each(|declaration| program.add(declaration));

    let compiled = compile(&program.source, &["-fsyntax-only"], include);
    if !compiled.status.success() {
        let errors = String::from_utf8_lossy(&compiled.stderr);
        program.result.differences = format!("{errors}{}", compiled.status);
    }
    program.result
}

/// An `#include` of each header in `aclnnop` that has one of our operators. There are hundreds more.
fn operator_headers(ours: &[Declaration], include: &[PathBuf]) -> String {
    let names = ours.iter().map(|declaration| declaration.name.as_str());
    let wanted: HashSet<_> = names.filter(|name| name.ends_with("GetWorkspaceSize")).collect();
    let folders = include.iter().flat_map(|folder| fs::read_dir(folder.join("aclnnop")));
    let headers = folders.flatten().flatten().filter(|header| {
        let text = fs::read_to_string(header.path()).unwrap_or_default();
        identifiers(&text).any(|name| wanted.contains(name))
    });
    headers.map(|header| format!("#include <aclnnop/{}>\n", header.file_name().display())).collect()
}

fn compile(source: &str, mode: &[&str], include: &[PathBuf]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("abi.cpp");
    fs::write(&file, source).unwrap();
    let mut command = compiler();
    for folder in include {
        command.arg("-I").arg(folder);
    }
    command.args(["-std=c++17", "-w"]).args(mode).arg(file);
    command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"))
}

struct Program<'a> {
    vendor_names: HashSet<&'a str>,
    source: String,
    result: Comparison,
}

impl Program<'_> {
    fn add(&mut self, Declaration { name, text, kind }: &Declaration) {
        if !self.vendor_has(name, name) {
            // A declaration that the vendor does have may be written in terms of this one.
            self.source += &match kind {
                Kind::Macro => format!("#define {name} {text}\n"),
                _ => format!("{text}\n"),
            };
            return;
        }
        self.source += &format!("namespace our_{name} {{\n");
        match kind {
            Kind::Macro => self.assert(name, &format!("{name} == {text}")),
            Kind::Constant => {
                // The vendor's constant may be a macro, which would replace the name in `text`.
                let (_, value) = text.trim_end_matches(';').split_once('=').unwrap();
                self.assert(name, &format!("{name} == {value}"));
            }
            Kind::Alias => {
                // `typedef struct T T` would declare a second, unrelated struct.
                self.source += &text.replace("struct ", "struct ::");
                self.assert(name, &format!("std::is_same_v<{name}, ::{name}>"));
            }
            Kind::Function => {
                self.source += text;
                self.assert_same(name, name, |function| format!("decltype({function})"));
            }
            Kind::Enum { enumerators } => {
                self.source += text;
                self.assert_same(name, name, |ty| format!("std::underlying_type_t<{ty}>"));
                for enumerator in enumerators {
                    if self.vendor_has(enumerator, enumerator) {
                        self.assert_equal(enumerator, enumerator, |value| format!("long({value})"));
                    }
                }
            }
            Kind::Record { fields } => {
                self.source += text;
                self.assert_equal(name, name, |ty| format!("sizeof({ty})"));
                self.assert_equal(name, name, |ty| format!("alignof({ty})"));
                for field in fields {
                    let label = &format!("{name}.{field}");
                    if self.is_wide_event_flag(field) {
                        self.result.absent.push(label.clone());
                    } else if self.vendor_has(field, label) {
                        self.assert_equal(label, name, |ty| format!("offsetof({ty}, {field})"));
                        self.assert_same(label, name, |ty| format!("decltype({ty}::{field})"));
                    }
                }
            }
        }
        self.source += "}\n";
    }

    /// The 9.1 betas have one 64-bit `eventFlag` where every other release has two 32-bit flags.
    /// The flags fit its low half, so our layout reads it correctly.
    fn is_wide_event_flag(&self, field: &str) -> bool {
        field == "eventFlag" && !self.vendor_names.contains("recordFlag")
    }

    fn vendor_has(&mut self, name: &str, label: &str) -> bool {
        let present = self.vendor_names.contains(name);
        if !present {
            self.result.absent.push(label.into());
        }
        present
    }

    /// Asserts that a number derived from `name` is the same for our `name` and the vendor's.
    fn assert_equal(&mut self, label: &str, name: &str, number: impl Fn(&str) -> String) {
        let (ours, theirs) = (number(name), number(&format!("::{name}")));
        self.assert(label, &format!("{ours} == {theirs}"));
    }

    /// Asserts that a type derived from `name` is the same for our `name` and the vendor's.
    fn assert_same(&mut self, label: &str, name: &str, ty: impl Fn(&str) -> String) {
        let (ours, theirs) = (ty(name), ty(&format!("::{name}")));
        self.assert(label, &format!("std::is_same_v<{ours}, {theirs}>"));
    }

    fn assert(&mut self, label: &str, condition: &str) {
        self.result.assertions += 1;
        self.source += &format!("\nstatic_assert({condition}, \"{label} differs\");\n");
    }
}
