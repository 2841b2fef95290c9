//! From a recipe to a program that runs its kernels.

use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::thread;

use super::compiler::Compiler;
use super::files::FILES;
use super::{Built, Recipe, cache, scan};

/// The kind of cache entry that holds our own C++.
pub(super) const LIBRARY: &str = "library";

/// A program in the cache. Its entries are the recipe's name expressions, and then `symbols`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Program {
    pub(super) key: u64,
    /// The names of the `extern "C"` kernels.
    pub symbols: Vec<String>,
}

/// Makes the compiler's messages call the lines after it by this name.
fn line_directive(name: &str) -> String {
    let escaped = name.bytes().map(|byte| match byte {
        b'"' | b'\\' | b'?' | ..b' ' | 127.. => format!("\\{byte:03o}"),
        _ => char::from(byte).into(),
    });
    format!("#line 1 \"{}\"\n", escaped.collect::<String>())
}

fn named_text(name: &str, text: &str) -> String {
    // A byte order mark is allowed only at the start of a file. The last line may end in `\`.
    format!("{}{}\n\n", line_directive(name), text.trim_start_matches('\u{feff}'))
}

fn registration(index: usize, kernel: &str) -> String {
    format!("static const int aclrt_emu_entry_{index} = ::aclrt_emu::Register({kernel}\n);\n")
}

/// The folder that holds the headers from memory.
fn header_folder(recipe: &Recipe) -> Built<PathBuf> {
    let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    let files = recipe.headers.iter().map(|(name, text)| {
        if !Path::new(name).components().all(is_inside) {
            return Err(format!(
                "the emulator needs a relative header name with no `..`: {name:?}"
            ));
        }
        Ok((name.as_str(), named_text(name, text)))
    });
    cache::files("headers", &files.collect::<Built<Vec<_>>>()?)
}

fn preprocess(compiler: &Compiler, library: &Path, recipe: &Recipe) -> Built<String> {
    let mut text = named_text(&recipe.name, &recipe.text) + &line_directive("name expression");
    text.extend(
        recipe.expressions.iter().enumerate().map(|(index, kernel)| registration(index, kernel)),
    );
    let mut command = compiler.command();
    command.args(["-E", "-xc++", "-", &format!("-D__global__={}", scan::MARK)]);
    command.arg("-I").arg(header_folder(recipe)?).arg("-I").arg(library.join("include"));
    command.args(["-include", "aclrt/language.h"]).args(recipe.host_options());
    compiler.run(&mut command, &text)
}

/// The runtime's object file, which every program shares.
fn runtime(compiler: &Compiler, library: &Path) -> Built<PathBuf> {
    // Tests that start together would otherwise each compile it.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let sources = FILES.iter().filter(|(path, _)| path.ends_with(".cpp"));
    let text = sources.map(|(path, _)| format!("#include <{path}>\n")).collect::<Vec<_>>().concat();
    let folder = cache::entry("runtime", cache::key_of((&compiler.identity, FILES)), |folder| {
        let mut command = compiler.command();
        command.args(["-O1", "-c", "-xc++", "-", "-U_FORTIFY_SOURCE", "-I"]).arg(library);
        command.arg("-I").arg(library.join("include")).arg("-o").arg(folder.join("runtime.o"));
        compiler.run(&mut command, &text).map(drop)
    })?;
    Ok(folder.join("runtime.o"))
}

fn compile_and_link(compiler: &Compiler, library: &Path, text: &str, folder: &Path) -> Built<()> {
    let object = folder.join("kernels.o");
    let (compiled, runtime) = thread::scope(|scope| {
        let runtime = scope.spawn(|| runtime(compiler, library));
        let mut command = compiler.command();
        command.args(["-O0", "-gdwarf-4", "-g1", "-ffunction-sections", "-fdata-sections"]);
        command.args(compiler.hook_options()).args(["-c", "-xc++-cpp-output", "-", "-o"]);
        (compiler.run(command.arg(&object), text), runtime.join())
    });
    compiled?;
    let runtime = runtime.map_err(|_| "building the runtime panicked")??;
    // The kernels come first, so that their copy of an inline function, which has the hooks, is the
    // one that is kept. Unused host code in the source is dropped, with all that it refers to.
    let mut command = compiler.command();
    command.arg(&object).arg(runtime).arg("-o").arg(folder.join("kernels")).arg("-no-pie");
    command.arg("-Wl,--gc-sections,--wrap=memcpy,--wrap=memmove,--wrap=memset");
    compiler.run(&mut command, "")?;
    std::fs::remove_file(object).map_err(|error| error.to_string())
}

impl Program {
    /// Compiles only if the text, with all that it includes, is new to the cache. The error is the
    /// compiler's log, or what keeps the compiler from running.
    pub fn build(recipe: &Recipe) -> Built<Self> {
        let compiler = Compiler::get()?;
        let library = cache::files(LIBRARY, FILES)?;
        let marked = preprocess(compiler, &library, recipe)?;
        let kernels = scan::c_kernels(&marked);
        let mut text = marked.replace(scan::MARK, "");
        let entries = (recipe.expressions.len()..).zip(kernels.values());
        text.extend(entries.map(|(index, path)| registration(index, path)));
        let key = cache::key_of((&compiler.identity, env!("CARGO_PKG_VERSION"), FILES, &text));
        cache::entry("program", key, |folder| compile_and_link(compiler, &library, &text, folder))?;
        Ok(Self { key, symbols: kernels.into_keys().map(Into::into).collect() })
    }

    /// The executable file, which is missing if the cache was emptied or is another machine's.
    pub fn path(&self) -> Built<PathBuf> {
        Ok(cache::path_of("program", self.key)?.join("kernels"))
    }
}
