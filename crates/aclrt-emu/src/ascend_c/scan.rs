//! Finding the `extern "C"` kernels in preprocessed C++. Any other needs a name expression.

use std::collections::BTreeMap;

/// What `__global__` is defined as.
pub(super) const MARK: &str = "__aclrt_emu_kernel__";

/// What an opening brace began.
enum Scope {
    /// With `::` after its name, unless it has no name.
    Namespace(String),
    Linkage {
        is_c: bool,
    },
    Other,
}

/// Each kernel's symbol, with the qualified name that refers to it.
pub(super) fn c_kernels(text: &str) -> BTreeMap<&str, String> {
    let (mut kernels, mut scopes, mut statement) = (BTreeMap::new(), Vec::new(), Vec::new());
    for token in tokens(text) {
        if !matches!(token, ";" | "{" | "}") {
            statement.push(token);
            continue;
        }
        if let Some(name) = kernel_name(&statement).filter(|_| has_c_linkage(&statement, &scopes)) {
            let namespaces = scopes.iter().map(|scope| match scope {
                Scope::Namespace(name) => name.as_str(),
                _ => "",
            });
            kernels.insert(name, format!("::{}{name}", namespaces.collect::<String>()));
        }
        match token {
            "{" => scopes.push(scope_of(&statement)),
            "}" => drop(scopes.pop()),
            _ => {}
        }
        statement.clear();
    }
    kernels
}

fn scope_of(statement: &[&str]) -> Scope {
    match statement {
        ["namespace", name @ ..] | ["inline", "namespace", name @ ..] => {
            let name: String =
                name.iter().copied().take_while(|&token| token != "__attribute__").collect();
            Scope::Namespace(if name.is_empty() { name } else { name + "::" })
        }
        ["extern", language] => Scope::Linkage { is_c: *language == "\"C\"" },
        _ => Scope::Other,
    }
}

fn has_c_linkage(statement: &[&str], scopes: &[Scope]) -> bool {
    let of_scope = |scope: &Scope| match *scope {
        Scope::Linkage { is_c } => Some(is_c),
        _ => None,
    };
    let stated = statement.windows(2).find(|pair| pair[0] == "extern" && pair[1].starts_with('"'));
    let stated = stated.map(|pair| pair[1] == "\"C\"");
    stated.or_else(|| scopes.iter().rev().find_map(of_scope)).unwrap_or(false)
}

/// The word before the first parenthesis after the mark, apart from attributes.
fn kernel_name<'a>(statement: &[&'a str]) -> Option<&'a str> {
    let start = statement.iter().position(|&token| token == MARK)?;
    let mut depth = 0;
    for pair in statement[start..].windows(2) {
        match pair[1] {
            "(" if depth == 0 && pair[0] != "__attribute__" => return Some(pair[0]),
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Words, literals and single characters. The preprocessor has left no comments, and what starts
/// with `#` is its own line.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    let in_word = |character: char| character == '_' || character.is_alphanumeric();
    std::iter::from_fn(move || {
        text = text.trim_start();
        while text.starts_with('#') {
            text = text.split_once('\n')?.1.trim_start();
        }
        let first = text.chars().next()?;
        let len = match first {
            '"' | '\'' => quoted_len(text, first),
            // A number may have `'` between its digits.
            '0'..='9' => text.find(|c| !in_word(c) && c != '\''),
            _ if in_word(first) => {
                text.find(|c| !in_word(c)).and_then(|len| match text.split_at(len) {
                    ("R" | "LR" | "uR" | "UR" | "u8R", rest) if rest.starts_with('"') => {
                        let end = format!("){}\"", rest[1..].split_once('(')?.0);
                        Some(len + rest.find(&end)? + end.len())
                    }
                    _ => Some(len),
                })
            }
            _ => Some(first.len_utf8()),
        };
        let token;
        (token, text) = text.split_at(len.unwrap_or(text.len()));
        Some(token)
    })
}

fn quoted_len(text: &str, quote: char) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    loop {
        match characters.next()? {
            (_, '\\') => drop(characters.next()),
            (index, character) if character == quote => return Some(index + 1),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_are_found_in_any_nesting_and_among_any_noise() {
        let noise = [
            "char brace = '}', quote = '\\'';",
            "auto text = \"} \\\" extern \\\"C\\\" @ void fake() {\";",
            "auto raw = R\"x(\"}\n# )\" {)x\";",
            "\n# 12 \"a{.h\" 2\n",
            "int 向量 = 1'000; struct S { int f() { return 0; } };",
            "extern \"C++\" { template <class T> @ void generic(T) {} }",
            "extern \"C\" void host(int);",
            "namespace std __attribute__((visibility(\"default\"))) {}",
        ];
        let openings = [
            ("namespace a {", "a::", None),
            ("inline namespace b::c {", "b::c::", None),
            ("namespace {", "", None),
            ("extern \"C\" {", "", Some(true)),
            ("extern \"C++\" {", "", Some(false)),
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (mut text, mut path, mut is_c) = (String::new(), "::".to_owned(), false);
            let mut expected = BTreeMap::new();
            for name in ["first", "second", "third"] {
                let (opening, namespace, linkage) = random.choice(openings).unwrap();
                (path, is_c) = (path + namespace, linkage.unwrap_or(is_c));
                let stated = random.choice(["extern \"C\"", ""]).unwrap();
                let attribute =
                    random.choice(["__attribute__((aligned(f<0, 1>())))", "[[a(1)]]", ""]);
                text += &format!("{opening} {} ", random.choice(noise).unwrap());
                text += &format!(
                    "{stated} @ {} void {name}(int x = {{}}) {{ g(x); }}",
                    attribute.unwrap()
                );
                if is_c || !stated.is_empty() {
                    expected.insert(name, format!("{path}{name}"));
                }
            }
            let text = (text + "}}} extern \"C\" @ void last();").replace('@', MARK);
            expected.insert("last", "::last".to_owned());
            assert_eq!(c_kernels(&text), expected, "{text}");
            let end = text.char_indices().nth(random.usize(..text.chars().count())).unwrap().0;
            assert!(c_kernels(&text[..end]).keys().all(|name| expected.contains_key(name)));
        }
    }
}
