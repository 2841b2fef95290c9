//! Finding the host's C++ compiler, and running it. No command passes through a shell.

use std::env;
use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use super::Built;

/// Fails in a compiler that is too old, or that lacks its standard library.
const PROBE: &str = "#include <cstddef>
#if !__has_builtin(__builtin_bit_cast) || __cpp_concepts < 201907
#error this compiler is too old
#endif
";

pub(super) struct Compiler {
    program: OsString,
    arguments: Vec<OsString>,
    /// Its predefined macros, which tell its kind, its version and its target.
    pub identity: String,
}

/// Names the C++ compiler with which the emulator runs Ascend C source: `CXX`, or else the first of
/// `c++`, `g++` and `clang++` that works. The search is made once in a process.
///
/// # Errors
/// If there is none. The message says what to install.
///
/// ```
/// if let Err(reason) = aclrt_emu::host_compiler() {
///     println!("skipped: {reason}");
/// }
/// ```
pub fn host_compiler() -> io::Result<String> {
    Compiler::get().map(Compiler::name).map_err(io::Error::other)
}

impl Compiler {
    pub fn get() -> Built<&'static Self> {
        static FOUND: LazyLock<Built<Compiler>> = LazyLock::new(|| {
            Compiler::find().map_err(|why| {
                format!(
                    "the emulator needs a C++ compiler to run Ascend C source: install g++ 11 or \
                     clang 14 or later, or name one in CXX ({why})"
                )
            })
        });
        FOUND.as_ref().map_err(String::clone)
    }

    fn find() -> Built<Self> {
        let chosen = env::var_os("CXX").unwrap_or_default();
        if Path::new(&chosen).is_file() {
            return Self::probe(chosen, Vec::new());
        }
        // As for `make`, the variable may hold a wrapper or options, as in `ccache g++`.
        let chosen = chosen.to_string_lossy();
        let mut words = chosen.split_whitespace().map(OsString::from);
        if let Some(program) = words.next() {
            return Self::probe(program, words.collect());
        }
        let usual = |name: &str| Self::probe(name.into(), Vec::new());
        usual("c++").or_else(|why| usual("g++").or_else(|_| usual("clang++")).map_err(|_| why))
    }

    fn probe(program: OsString, arguments: Vec<OsString>) -> Built<Self> {
        let mut compiler = Self { program, arguments, identity: String::new() };
        let macros = compiler.run(compiler.command().args(["-E", "-dM", "-xc++", "-"]), PROBE)?;
        let mut lines: Vec<_> = macros.lines().collect();
        lines.sort_unstable();
        compiler.identity = format!("{:?}\n{}", compiler.arguments, lines.join("\n"));
        Ok(compiler)
    }

    fn name(&self) -> String {
        self.program.to_string_lossy().into_owned()
    }

    /// The options that make a kernel call the runtime before each load and store.
    pub fn hook_options(&self) -> &'static [&'static str] {
        if self.identity.contains("#define __clang__ ") {
            &[
                "-fsanitize=kernel-address",
                "-mllvm",
                "-asan-instrumentation-with-call-threshold=0",
                "-mllvm",
                "-asan-stack=0",
                "-mllvm",
                "-asan-globals=0",
            ]
        } else {
            &[
                "-fsanitize=kernel-address",
                "--param=asan-instrumentation-with-call-threshold=0",
                "--param=asan-stack=0",
                "--param=asan-globals=0",
            ]
        }
    }

    /// A command with the options of every step.
    ///
    /// Kernels call templates such as `ReduceSum<float>` without a namespace, which needs C++20.
    /// Code at a fixed address lets `addr2line` take a backtrace as it is.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command.args(["-std=c++20", "-w", "-Wno-narrowing", "-fno-pie", "-fno-strict-aliasing"]);
        command
    }

    /// Runs `command` on `input`, and gives its output. The error is its log.
    pub fn run(&self, command: &mut Command, input: &str) -> Built<String> {
        const MOST_LOG_BYTES: usize = 32 << 10;
        let mut run = || {
            let mut file = tempfile::tempfile()?;
            file.write_all(input.as_bytes())?;
            file.rewind()?;
            command.stdin(file).output()
        };
        let mut output = run().map_err(|error| format!("cannot run {}: {error}", self.name()))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        output.stderr.truncate(MOST_LOG_BYTES);
        let log = String::from_utf8_lossy(&output.stderr);
        Err(format!("{} ended with {}:\n{}", self.name(), output.status, log.trim_end()))
    }
}
