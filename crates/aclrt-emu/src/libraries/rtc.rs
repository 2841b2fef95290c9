//! The run-time compiler. It refuses what the vendor's certainly would, and gives an image that
//! carries the source. That the host's compiler refuses a source is no error yet, since a stand-in
//! may serve each of its kernels.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};

use aclrt::sys::*;

use crate::api::Call;
use crate::api::args::{HandleOut, Ptr};
use crate::api::entry::entry_points;
use crate::api::library::Library;
use crate::api::stand_in::{self, LOWERED_PREFIX};
use crate::ascend_c::{self, Recipe};
use crate::code::{Failure, Outcome, ensure, refuse};
use crate::engine::Table;
use crate::{Live, Release, image};

/// Each target, with the first release that serves it.
const ARCHITECTURES: [(&str, Release); 2] =
    [("dav-2201", Release::V8_5), ("dav-3510", Release::V9_1)];

#[derive(Default)]
struct Compiler {
    programs: Table<Program>,
}

impl Library for Compiler {
    fn count(&self, live: &mut Live) {
        live.programs += self.programs.len();
    }
}

#[derive(Default)]
struct Program {
    recipe: Recipe,
    /// Name expressions, with their lowered names.
    expressions: BTreeMap<CString, CString>,
    /// Empty until it is compiled.
    image: Vec<u8>,
    log: String,
}

impl Program {
    /// What the compiler would certainly say.
    fn diagnostics(&self, release: Release) -> Vec<String> {
        let Recipe { name: file, text, headers, .. } = &self.recipe;
        let mut errors = Vec::new();
        match self.recipe.architecture() {
            None => errors.push("error: --npu-arch is required".to_owned()),
            Some(name)
                if ARCHITECTURES
                    .iter()
                    .any(|&(known, first)| known == name && first <= release) => {}
            Some(other) => errors.push(format!("error: unsupported --npu-arch '{other}'")),
        }
        // A directive under a condition might be skipped.
        let mut depth = 0_usize;
        for (number, line) in (1..).zip(text.lines()) {
            let directive = line.trim().strip_prefix('#').map_or("", str::trim_start);
            depth += usize::from(directive.starts_with("if"));
            depth = depth.saturating_sub(directive.starts_with("endif").into());
            if let Some(text) = directive.strip_prefix("error").filter(|_| depth == 0) {
                errors.push(format!("{file}:{number}:2: error: {}", text.trim()));
            }
        }
        for expression in self.expressions.keys().map(|expression| expression.to_string_lossy()) {
            let path = expression.split('<').next().unwrap_or_default();
            let name = path.rsplit([':', '&']).next().unwrap_or_default().trim();
            if !text.contains(name) && !headers.iter().any(|(_, text)| text.contains(name)) {
                errors.push(format!("{file}: error: use of undeclared identifier '{name}'"));
            }
        }
        errors
    }
}

fn given<T>(argument: Option<T>) -> Outcome<T> {
    argument.ok_or_else(|| Failure::new(ACL_ERROR_RTC_INVALID_INPUT, "an argument is null"))
}

type Texts = Option<Ptr<*const c_char>>;

/// The strings of an array, of which some may be null.
fn texts(count: i32, array: Texts) -> Outcome<Vec<Option<String>>> {
    let Ok(count) = usize::try_from(count) else {
        refuse!(ACL_ERROR_RTC_INVALID_INPUT, "the count is negative")
    };
    if count == 0 {
        return Ok(Vec::new());
    }
    let text = |&text: &*const c_char| {
        // SAFETY: an entry that is not null is a string.
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
    };
    let array = given(array)?;
    // SAFETY: the array has `count` entries.
    Ok(unsafe { array.slice(count) }.iter().map(text).collect())
}

/// Builds the source, and gives its image. Unless it `must_run`, that is left to the first look-up
/// that needs it if the source names a stand-in, so that tests with stand-ins start no compiler.
fn image_of(recipe: &Recipe, must_run: bool) -> Result<Vec<u8>, String> {
    let is_named = |name: &str| {
        recipe.text.contains(&format!(" {name}(")) || recipe.expressions.iter().any(|e| e == name)
    };
    let program = if must_run {
        Some(ascend_c::Program::build(recipe)?)
    } else if stand_in::any_name(is_named) {
        None
    } else {
        ascend_c::Program::build(recipe).ok()
    };
    Ok([image(), recipe.encode(program.as_ref())].concat())
}

impl Call<'_> {
    fn programs(&mut self) -> &mut Table<Program> {
        &mut self.libraries.get::<Compiler>().programs
    }

    fn program(&mut self, handle: usize) -> Outcome<&mut Program> {
        self.programs()
            .get_mut(handle)
            .ok_or_else(|| Failure::new(ACL_ERROR_RTC_INVALID_PROG, "the program is not live"))
    }

    fn create_program(
        &mut self,
        out: Option<HandleOut>,
        source: Option<&CStr>,
        name: Option<&CStr>,
        (count, headers, names): (i32, Texts, Texts),
    ) -> Outcome {
        let all = |array| texts(count, array)?.into_iter().map(given).collect::<Outcome<Vec<_>>>();
        let headers = all(names)?.into_iter().zip(all(headers)?).collect();
        let text =
            |text: Option<&CStr>| given(text).map(|text| text.to_string_lossy().into_owned());
        let recipe =
            Recipe { name: text(name)?, text: text(source)?, headers, ..Recipe::default() };
        let program = Program { recipe, ..Program::default() };
        given(out)?.set_handle(self.programs().add(program))
    }

    fn destroy_program(&mut self, handle: Option<HandleOut>) -> Outcome {
        let program = handle.as_ref().map_or(0, |handle| handle.get().addr());
        self.program(program)?;
        self.programs().remove(program);
        given(handle)?.set_handle(0)
    }

    fn add_expression(&mut self, program: usize, expression: Option<&CStr>) -> Outcome {
        let (program, expression) = (self.program(program)?, given(expression)?);
        ensure!(
            program.image.is_empty(),
            ACL_ERROR_RTC_NO_NAME_EXPR_AFTER_COMPILATION,
            "the program is compiled already"
        );
        ensure!(
            !expression.is_empty(),
            ACL_ERROR_RTC_NAME_EXPR_NOT_VALID,
            "the expression is empty"
        );
        let lowered = CString::new([LOWERED_PREFIX.as_bytes(), expression.to_bytes()].concat());
        program.expressions.insert(expression.to_owned(), lowered.unwrap_or_default());
        Ok(())
    }

    fn compile(&mut self, handle: usize, count: i32, options: Texts) -> Outcome {
        let (release, must_run) = (self.settings.release, self.settings.runs_source);
        let program = self.program(handle)?;
        let options = texts(count, options)?.into_iter();
        let Some(options) = options.map(|text| text.filter(|text| !text.is_empty())).collect()
        else {
            refuse!(ACL_ERROR_RTC_INVALID_OPTION, "an option is null or empty")
        };
        let expressions = program.expressions.keys().map(|text| text.to_string_lossy().into());
        (program.recipe.options, program.recipe.expressions) = (options, expressions.collect());
        let errors = program.diagnostics(release);
        let mut outcome = Err(errors.join("\n"));
        if errors.is_empty() {
            let recipe = program.recipe.clone();
            self.unlocked(|| outcome = image_of(&recipe, must_run));
        }
        let program = self.program(handle)?;
        (program.image, program.log) = match outcome {
            Ok(image) => (image, String::new()),
            Err(log) => (Vec::new(), log),
        };
        ensure!(
            !program.image.is_empty(),
            ACL_ERROR_RTC_COMPILATION,
            "the program does not compile"
        );
        Ok(())
    }

    /// The image, or the log with its terminator.
    fn product(&mut self, program: usize, log: bool) -> Outcome<Vec<u8>> {
        let program = self.program(program)?;
        Ok(if log { [program.log.as_bytes(), b"\0"].concat() } else { program.image.clone() })
    }

    fn product_size(&mut self, program: usize, log: bool, out: Option<Ptr<usize>>) -> Outcome {
        let len = self.product(program, log)?.len();
        given(out)?.set(len)
    }

    fn product_bytes(&mut self, program: usize, log: bool, out: Option<Ptr<c_char>>) -> Outcome {
        let bytes = self.product(program, log)?;
        // SAFETY: the buffer has the size that `product_size` gave.
        unsafe { given(out)?.set_all(bytemuck::cast_slice(&bytes)) }
    }

    fn lowered_name(&mut self, program: usize, expression: Option<&CStr>, out: Texts) -> Outcome {
        let (program, expression) = (self.program(program)?, given(expression)?);
        ensure!(
            !program.image.is_empty(),
            ACL_ERROR_RTC_NO_LOWERED_NAMES_BEFORE_COMPILATION,
            "the program is not compiled"
        );
        let Some(lowered) = program.expressions.get(expression) else {
            refuse!(
                ACL_ERROR_RTC_NAME_EXPR_NOT_VALID,
                "{expression:?} was not added before compiling"
            )
        };
        given(out)?.set(lowered.as_ptr())
    }
}

entry_points! {
    aclrtcCreateProg(
        out: *mut aclrtcProg, source: *const c_char, name: *const c_char, count: i32, headers: *mut *const c_char,
        names: *mut *const c_char
    ) => create_program(out, source, name, (count, headers, names));
    aclrtcDestroyProg(program: *mut aclrtcProg) => destroy_program(program);
    aclrtcAddNameExpr(program: aclrtcProg, expression: *const c_char) => add_expression(program, expression);
    aclrtcCompileProg(program: aclrtcProg, count: i32, options: *mut *const c_char) => compile(program, count, options);
    aclrtcGetBinDataSize(program: aclrtcProg, out: *mut usize) => product_size(program, false, out);
    aclrtcGetBinData(program: aclrtcProg, out: *mut c_char) => product_bytes(program, false, out);
    aclrtcGetCompileLogSize(program: aclrtcProg, out: *mut usize) => product_size(program, true, out);
    aclrtcGetCompileLog(program: aclrtcProg, out: *mut c_char) => product_bytes(program, true, out);
    aclrtcGetLoweredName(program: aclrtcProg, expression: *const c_char, out: *mut *const c_char)
        => lowered_name(program, expression, out);
}
