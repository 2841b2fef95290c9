//! Reads the declarations out of `include/`, which keeps to a few plain forms of C.

/// One top-level declaration.
pub struct Declaration {
    pub name: String,
    /// The C source. For a macro, its value.
    pub text: String,
    pub kind: Kind,
}

pub enum Kind {
    Macro,
    Constant,
    Alias,
    Function,
    Enum { enumerators: Vec<String> },
    Record { fields: Vec<String> },
}

/// The text of the headers that `wrapper.h` includes, in its order.
pub fn our_headers() -> String {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |path| std::fs::read_to_string(root.join(path)).unwrap();
    include_str!("../../wrapper.h")
        .lines()
        .filter_map(|line| line.strip_prefix("#include \"")?.strip_suffix('"'))
        .map(read)
        .collect()
}

pub fn identifiers(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}

pub fn parse(headers: &str) -> Vec<Declaration> {
    let mut declarations = Vec::new();
    let mut pending = String::new();
    for line in headers.lines() {
        let line = before(line, "//").trim();
        if let Some(definition) = line.strip_prefix("#define ") {
            let (name, value) = definition.split_once(' ').expect("a macro has a value");
            declarations.push(Declaration {
                name: name.into(),
                text: value.into(),
                kind: Kind::Macro,
            });
        } else if !line.starts_with('#') && !line.is_empty() {
            pending = format!("{pending} {line}");
            if line.ends_with(';') && pending.matches('{').count() == pending.matches('}').count() {
                declarations.push(statement(std::mem::take(&mut pending).trim()));
            }
        }
    }
    assert_eq!(pending, "", "unfinished declaration");
    declarations
}

fn statement(text: &str) -> Declaration {
    let (declarator, kind) = if let Some((head, rest)) = text.split_once('{') {
        let (body, _) = rest.rsplit_once('}').expect("braces pair up");
        let members = |separator, suffix| {
            body.split(separator)
                .filter_map(|member| last_identifier(before(member, suffix)))
                .collect()
        };
        let kind = if head.contains("enum") {
            Kind::Enum { enumerators: members(',', "=") }
        } else {
            Kind::Record { fields: members(';', "[") }
        };
        (text, kind)
    } else if text.starts_with("typedef") {
        (before(text, ")"), Kind::Alias)
    } else if text.starts_with("static const") {
        (before(text, "="), Kind::Constant)
    } else {
        (before(text, "("), Kind::Function)
    };
    let name = last_identifier(declarator).expect("a declaration has a name");
    Declaration { name, text: text.into(), kind }
}

fn before<'a>(text: &'a str, mark: &str) -> &'a str {
    text.split_once(mark).map_or(text, |(head, _)| head)
}

fn last_identifier(text: &str) -> Option<String> {
    identifiers(text).next_back().map(String::from)
}
