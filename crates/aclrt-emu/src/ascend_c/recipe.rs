//! All that a source is built from, and how an image carries it.

use serde_json::json;

use super::{Built, Program};

/// Marks the part of an image that follows its ELF header.
const MAGIC: &[u8] = b"aclrt-emu source\n";

/// The options that mean the same to both compilers. The others only steer the vendor's.
const SHARED_OPTIONS: [&str; 6] = ["-D", "-U", "-I", "-include", "-isystem", "-iquote"];

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Recipe {
    pub name: String,
    pub text: String,
    /// Each header's name and text.
    pub headers: Vec<(String, String)>,
    pub options: Vec<String>,
    pub expressions: Vec<String>,
}

impl Recipe {
    /// The value of the last `--npu-arch`.
    pub fn architecture(&self) -> Option<&str> {
        self.options.iter().rev().find_map(|option| option.strip_prefix("--npu-arch="))
    }

    /// The options for the host's preprocessor. Each is joined to its value, so that no value can
    /// be taken for another option or for a file to compile.
    pub(super) fn host_options(&self) -> Vec<String> {
        let mut options = Vec::new();
        if let Some(number) = self.architecture().and_then(|name| name.strip_prefix("dav-")) {
            let core = if number == "3510" { 310 } else { 220 };
            options.push(format!("-D__NPU_ARCH__={number}"));
            options.push(format!("-D__CCE_AICORE__={core}"));
            options.push(format!("-D__DAV_C{core}_VEC__"));
        }
        let mut given = self.options.iter();
        while let Some(option) = given.next() {
            if SHARED_OPTIONS.contains(&option.as_str()) {
                options.extend(given.next().map(|value| format!("{option}{value}")));
            } else if SHARED_OPTIONS.iter().any(|shared| option.starts_with(shared)) {
                options.push(option.clone());
            }
        }
        options
    }

    /// The bytes for an image. With `program`, a load need not read the included files again.
    pub fn encode(&self, program: Option<&Program>) -> Vec<u8> {
        let Self { name, text, headers, options, expressions } = self;
        let program = program.map(|program| (program.key, &program.symbols));
        let fields = json!([name, text, headers, options, expressions, program]);
        [MAGIC, fields.to_string().as_bytes()].concat()
    }

    /// The reverse of [`encode`](Self::encode). `None` if the bytes are something else.
    pub fn decode(bytes: &[u8]) -> Option<Built<(Self, Option<Program>)>> {
        let fields = serde_json::from_slice(bytes.strip_prefix(MAGIC)?);
        let fields = fields.map_err(|error| error.to_string());
        Some(fields.map(|(name, text, headers, options, expressions, program)| {
            let program = Option::map(program, |(key, symbols)| Program { key, symbols });
            (Self { name, text, headers, options, expressions }, program)
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_preprocessor_options_reach_the_host_compiler() {
        let options = ["-O2", "-D", "@file", "--npu-arch=dav-3510", "-I", "a b", "-o", "x", "-UX"];
        let recipe = Recipe { options: options.map(Into::into).into(), ..Recipe::default() };
        let target = ["-D__NPU_ARCH__=3510", "-D__CCE_AICORE__=310", "-D__DAV_C310_VEC__"];
        assert_eq!(recipe.host_options(), [target, ["-D@file", "-Ia b", "-UX"]].concat());
    }

    #[test]
    fn image_gives_back_its_recipe_unless_it_is_cut_short() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let mut text = || (0..random.usize(..9)).map(|_| random.char(..'\u{200}')).collect();
            let (headers, options) = (vec![(text(), text())], vec![text(), text()]);
            let recipe =
                Recipe { name: text(), text: text(), headers, options, expressions: vec![text()] };
            let program = Program { key: u64::MAX, symbols: vec![text()] };
            let bytes = recipe.encode(Some(&program));
            assert_eq!(Recipe::decode(&bytes), Some(Ok((recipe, Some(program)))));
            assert!(
                (0..bytes.len()).all(|len| !matches!(Recipe::decode(&bytes[..len]), Some(Ok(_))))
            );
        }
    }
}
