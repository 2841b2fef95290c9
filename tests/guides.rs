//! Holds the guides to the source, to each other and to the files that they link to.

use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

/// The files below `folder` with this extension.
fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths =
        paths.flat_map(|path| if path.is_dir() { files(&path, extension) } else { vec![path] });
    paths.filter(|path| path.extension() == Some(extension.as_ref())).collect()
}

/// The first group of each match.
fn matches(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|groups| groups[1].to_owned()).collect()
}

#[test]
fn every_page_is_a_doctest() {
    let listed = matches(r#"= "(.*\.md)","#, &read("src/guide.rs"));
    for page in files(Path::new("docs"), "md") {
        assert!(listed.iter().any(|name| page.ends_with(name)), "add {page:?} to src/guide.rs");
    }
}

#[test]
fn every_link_has_its_file_and_heading() {
    let anchor = |heading: &String| {
        let kept = heading.chars().filter(|&it| it.is_alphanumeric() || " -_".contains(it));
        kept.collect::<String>().replace(' ', "-").to_lowercase()
    };
    let readmes = ["README.md", "README.zh-CN.md"].map(PathBuf::from);
    for page in files(Path::new("docs"), "md").into_iter().chain(readmes) {
        for link in matches(r"\]\(([^):]+)\)", &read(&page)) {
            let (file, part) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let headings = || matches(r"(?m)^##+ (.*)", &read(&target));
            let has_part = || part.is_empty() || headings().iter().any(|it| anchor(it) == part);
            assert!(target.exists() && has_part(), "{page:?} links to {link}");
        }
    }
}

#[test]
fn both_tutorials_show_the_library_that_is_tested() {
    let blocks = |page| matches(r"(?s)```.*?\n(.*?)```", &read(page));
    let english = blocks("docs/tutorial.md");
    assert_eq!(english, blocks("docs/tutorial.zh-CN.md"));
    let library: Vec<_> = english.into_iter().filter(|block| block.contains("TILE")).collect();
    assert_eq!(library.join("\n"), read("examples/tutorial/src/lib.rs"));
}

#[test]
fn every_cuda_name_is_an_alias_of_its_item() {
    let source: String = files(Path::new("src"), "rs").iter().map(read).collect();
    let page = read("docs/from-cuda.md");
    let rows = matches(r"(?m)^(\|.*` \|)$", page.split_once("## Tools").unwrap().0);
    assert!(rows.len() > 40, "the table was not understood");
    for row in rows {
        let mut names = matches(r"(\w+)`", &row);
        let item = names.pop().unwrap();
        for name in names {
            let found = source.match_indices(&format!("\"{name}\"")).any(|(at, _)| {
                let declaration = source[at..].split_once("pub ").unwrap().1;
                declaration.split(['(', '<', '{']).next().unwrap().trim().ends_with(&item)
            });
            assert!(found, "add `doc(alias = \"{name}\")` to `{item}`");
        }
    }
}
