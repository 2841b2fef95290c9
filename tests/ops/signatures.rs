//! Holds the crate's declarations to `include/operators.h`, which `tests/abi` holds to the vendor's.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// Each operator's C parameters, without the last two.
pub fn c_parameters() -> BTreeMap<String, Vec<String>> {
    let pattern = Regex::new(r"(aclnn\w+)GetWorkspaceSize\(([^)]*)\)").unwrap();
    let functions = pattern.captures_iter(include_str!("../../include/operators.h"));
    let parameters = |list: &str| {
        let all: Vec<_> = list.split(',').map(|kind| kind.trim().to_owned()).collect();
        all[..all.len() - 2].to_vec()
    };
    functions.map(|found| (found[1].to_owned(), parameters(&found[2]))).collect()
}

fn source(folder: &Path) -> String {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: &Path| fs::read_to_string(path).unwrap();
    paths.map(|path| if path.is_dir() { source(&path) } else { read(&path) }).collect()
}

fn c_type(rust: &str) -> &'static str {
    match rust.trim_start_matches("Option<").trim_end_matches('>') {
        "&Tensor" => "aclTensor*",
        "&[&Tensor]" => "aclTensorList*",
        "Scalar" => "aclScalar*",
        "&[i64]" => "aclIntArray*",
        "&CStr" => "char*",
        "DataType" => "aclDataType",
        "Precision" => "int8_t",
        "i64" | "Gelu" | "RotaryMode" => "int64_t",
        "i32" => "int",
        "f64" => "double",
        "bool" => "bool",
        other => panic!("no C type is known for {other}"),
    }
}

#[test]
fn every_operator_is_declared_once_with_its_c_parameters() {
    let mut unbound = c_parameters();
    assert_eq!(unbound.len(), 107);
    let declaration = Regex::new(r"fn \w+\(([^)]*)\)\s+= (aclnn\w+)").unwrap();
    for found in declaration.captures_iter(&source(Path::new("src/ops/families"))) {
        let (operator, c) = unbound.remove_entry(&found[2]).expect(&found[2]);
        let rust: Vec<_> = found[1].split(',').filter_map(|text| text.split_once(": ")).collect();
        let types: Vec<_> = rust.iter().map(|(_, kind)| c_type(kind)).collect();
        let expected: Vec<_> = c.iter().map(|kind| kind.trim_start_matches("const ")).collect();
        assert_eq!(types, expected, "{operator}");

        let written: Vec<_> = rust.iter().map(|(name, _)| name.contains("#[out]")).collect();
        assert!(written.contains(&true), "{operator} has no output");
        for (((name, _), kind), written) in rust.iter().zip(&c).zip(written) {
            // The only tensor that the header leaves without `const` and the operator just reads.
            let is_labels = name.trim() == "labels";
            assert!(written || kind != "aclTensor*" || is_labels, "{operator} writes {name}");
        }
    }
    assert!(unbound.is_empty(), "{:?}", unbound.keys());
}
