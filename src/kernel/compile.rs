//! Compiling Ascend C at run time, with `libacl_rtc.so`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString, c_char, c_int};
use std::{fmt, ptr};

use parking_lot::Mutex;

use super::{Binary, BinaryOptions, CoreType, Source, cores};
use crate::call::{Handle, call, require_callable};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::fork;
use crate::memory::zeroed_vec;
use crate::product::{Feature, Product};
use crate::quirk::Quirk;
use crate::sys::{self, Library};
use crate::user_code::log;

/// What the run-time compiler made of a [`Source`]. It belongs to no device.
///
/// ```
/// # aclrt_emu::register_kernel("idle", &[], |_| Ok(()));
/// # let device = aclrt_emu::Emulator::new().runtime()?.device(0)?;
/// let source = aclrt::Source::new("idle.asc", r#"extern "C" __global__ __vector__ void idle() {}"#);
/// let idle = device.compile(&source)?.load(&device)?.kernel("idle")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[doc(alias = "Ptx")]
pub struct Compiled {
    image: Vec<u8>,
    core_type: CoreType,
    log: String,
    lowered_names: BTreeMap<String, String>,
}

impl Compiled {
    /// Loads the kernels on `device`.
    pub fn load(&self, device: &Device) -> Result<Binary> {
        device.load_binary_with(&self.image, BinaryOptions::new().core_type(self.core_type))
    }

    /// The ELF image, to keep with its [`core_type`](Self::core_type) for a later
    /// [`Device::load_binary_with`].
    #[doc(alias("aclrtcGetBinData", "aclrtcGetBinDataSize"))]
    pub fn image(&self) -> &[u8] {
        &self.image
    }

    /// The cores that [`load`](Self::load) picks for a kernel whose type the compiler did not
    /// record in the image.
    ///
    /// It is `Vector` if the source's own text marks only vector kernels, with `__vector__` or
    /// `KERNEL_TYPE_AIV_ONLY`, and `Cube` likewise. Otherwise it is `AiCore`. To choose another,
    /// give the [`image`](Self::image) to [`Device::load_binary_with`].
    pub fn core_type(&self) -> CoreType {
        self.core_type
    }

    /// The compiler's warnings.
    #[doc(alias("aclrtcGetCompileLog", "aclrtcGetCompileLogSize"))]
    pub fn log(&self) -> &str {
        &self.log
    }

    /// The symbol, for [`Binary::kernel`], of an expression that was given to
    /// [`Source::instantiate`] in the same spelling.
    #[doc(alias = "aclrtcGetLoweredName")]
    pub fn lowered_name(&self, expression: &str) -> Result<&str> {
        let name = self.lowered_names.get(expression);
        name.map(String::as_str).ok_or_else(|| {
            Error::invalid(format!(
                "{expression:?} was not given to `Source::instantiate`, which got {:?}",
                self.lowered_names.keys()
            ))
        })
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled")
            .field("bytes", &self.image.len())
            .field("core_type", &self.core_type)
            .field("log", &self.log)
            .field("lowered_names", &self.lowered_names)
            .finish()
    }
}

impl Device {
    /// Compiles Ascend C for this device's [architecture](Self::architecture). Source and options
    /// are trusted, as they are by any C++ compiler.
    ///
    /// # Errors
    ///
    /// [`Error::Compile`] has the compiler's log. [`Error::Unsupported`] means a product that the
    /// compiler does not serve, and [`Error::Load`] an installation without it.
    /// [`Feature::RuntimeCompilation`] tells both beforehand.
    #[doc(alias("aclrtcCreateProg", "aclrtcCompileProg", "aclrtcDestroyProg"))]
    #[doc(alias("nvrtcCompileProgram", "compile_ptx"))]
    pub fn compile(&self, source: &Source) -> Result<Compiled> {
        // Callbacks must not wait for the locks below.
        require_callable()?;
        let mut options = source.options.clone();
        if !source.names_target() {
            self.require_compiler()?;
            options.insert(0, format!("--npu-arch={}", self.architecture()?));
        }
        let compiler = self.shared().extension(Compiler::open)?;
        let mut program = Program::new(&compiler.0, source)?;
        let expressions: BTreeSet<_> = source.expressions.iter().collect();
        for expression in &expressions {
            program.add_expression(expression)?;
        }
        let outcome = program.compile(&options);
        // The log is only an account, so losing it must not hide the outcome.
        let log =
            program.log().unwrap_or_else(|error| format!("the log could not be read: {error}"));
        if let Err(Error::Runtime(failure)) = outcome {
            let name = source.name.as_str().into();
            return Err(Error::Compile { name, log: log.into(), failure });
        }
        outcome?;
        let lower = |expression: &String| Ok((expression.clone(), program.lower(expression)?));
        Ok(Compiled {
            image: program.image()?,
            core_type: cores::declared_in(&source.text),
            log,
            lowered_names: expressions.into_iter().map(lower).collect::<Result<_>>()?,
        })
    }

    /// The value of the compiler's `--npu-arch` for this device, such as `dav-2201`.
    #[doc(alias = "ACL_DEV_ATTR_NPU_ARCH")]
    pub fn architecture(&self) -> Result<String> {
        fork::check()?;
        let number = match architecture_of(self.product()) {
            Some(known) if self.has(Quirk::LacksArchitectureAttribute) => known,
            Some(known) => match self.attribute(sys::ACL_DEV_ATTR_NPU_ARCH) {
                Err(Error::Unsupported { .. }) => known,
                number => number?,
            },
            None => self.attribute(sys::ACL_DEV_ATTR_NPU_ARCH)?,
        };
        Ok(format!("dav-{number}"))
    }

    /// Whether the compiler's library is installed, and loads.
    pub(crate) fn has_compiler(&self) -> bool {
        let open = || self.shared().extension(Compiler::open);
        !fork::is_child()
            && open().is_ok_and(|compiler| Feature::RuntimeCompilation.is_in(compiler.0.api()))
    }

    fn require_compiler(&self) -> Result<()> {
        let product = self.product();
        if !product.supports(Feature::RuntimeCompilation) {
            return Err(Error::Unsupported {
                function: "aclrtcCompileProg",
                code: None,
                reason: format!(
                    "the run-time compiler does not serve {product} products: compile ahead of \
                     time, and use `load_binary_file`"
                ),
            });
        }
        self.require_no_obstacle(Feature::RuntimeCompilation)
    }
}

fn architecture_of(product: Product) -> Option<i64> {
    match product {
        Product::AtlasTraining => Some(1001),
        Product::AtlasInference => Some(2002),
        Product::AtlasA2 | Product::AtlasA3 => Some(2201),
        Product::Atlas200I500A2 => Some(3002),
        Product::Atlas350 => Some(3510),
        Product::Unknown | Product::Ascend310 => None,
    }
}

/// The compiler's library, opened once for each runtime.
struct Compiler(Library);

impl Compiler {
    fn open(runtime: &Library) -> Result<Self> {
        let library = runtime.companion("libacl_rtc.so", c"aclrtcCreateProg")?;
        Ok(Self(library))
    }
}

/// An `aclrtcProg`, destroyed on drop.
struct Program<'a> {
    library: &'a Library,
    raw: Handle,
    /// The strings that the program was given. The vendor does not promise to copy them.
    texts: Vec<CString>,
}

impl<'a> Program<'a> {
    fn new(library: &'a Library, source: &Source) -> Result<Self> {
        /// The process's first creation loads the compiler proper, with no lock of its own.
        static CREATING: Mutex<()> = Mutex::new(());

        let name = c_text("the source's name", &source.name)?;
        let text = c_text("the source's text", &source.text)?;
        let names = source.headers.keys().map(|name| c_text("a header's name", name));
        let names = names.collect::<Result<Vec<_>>>()?;
        let headers = source.headers.iter().map(|(name, text)| match text.as_str() {
            "" => Ok(CString::default()),
            text => c_text(&format!("the header {name:?}"), text),
        });
        let headers = headers.collect::<Result<Vec<_>>>()?;
        let count = c_int::try_from(headers.len())
            .map_err(|_| Error::invalid("there are too many headers"))?;
        let mut arrays = [&headers, &names].map(|texts| pointers_to(texts));
        // Without headers, the vendor asks for null arrays.
        let [all_headers, all_names] = arrays
            .each_mut()
            .map(|array| if count == 0 { ptr::null_mut() } else { array.as_mut_ptr() });
        let mut raw = Handle::NULL;
        let _creating = CREATING.lock();
        // SAFETY: `raw` outlives the call, and the strings the program. Each array has `count`.
        unsafe {
            call!(
                library,
                aclrtcCreateProg(
                    raw.out(),
                    text.as_ptr(),
                    name.as_ptr(),
                    count,
                    all_headers,
                    all_names
                )
            )
        }?;
        let texts = [name, text].into_iter().chain(names).chain(headers).collect();
        Ok(Self { library, raw, texts })
    }

    fn add_expression(&mut self, expression: &str) -> Result<()> {
        let expression = c_text("a name expression", expression)?;
        let text = expression.as_ptr();
        self.texts.push(expression);
        // SAFETY: the program is live, and keeps the string.
        unsafe { call!(self.library, aclrtcAddNameExpr(self.raw.get(), text)) }
    }

    fn compile(&self, options: &[String]) -> Result<()> {
        let texts = options.iter().map(|option| c_text("a compiler option", option));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        let mut pointers = pointers_to(&texts);
        let count = c_int::try_from(pointers.len())
            .map_err(|_| Error::invalid("there are too many compiler options"))?;
        // SAFETY: the program is live, and the array has `count` strings that outlive the call.
        unsafe {
            call!(self.library, aclrtcCompileProg(self.raw.get(), count, pointers.as_mut_ptr()))
        }
    }

    fn log(&self) -> Result<String> {
        let mut size = 0;
        // SAFETY: the program is live, and `size` outlives the call.
        unsafe { call!(self.library, aclrtcGetCompileLogSize(self.raw.get(), &mut size)) }?;
        // The size may leave the terminator out.
        let mut log = zeroed_vec::<u8>(size + 1)?;
        // SAFETY: the program is live, and the buffer has room for the log and a terminator.
        unsafe {
            call!(self.library, aclrtcGetCompileLog(self.raw.get(), log.as_mut_ptr().cast()))
        }?;
        let text = String::from_utf8_lossy(&log);
        Ok(text.trim_end_matches('\0').trim_end().to_owned())
    }

    fn image(&self) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is live, and `size` outlives the call.
        unsafe { call!(self.library, aclrtcGetBinDataSize(self.raw.get(), &mut size)) }?;
        let mut image = zeroed_vec::<u8>(size)?;
        // SAFETY: the program is live, and the buffer has the size that it asked for.
        unsafe {
            call!(self.library, aclrtcGetBinData(self.raw.get(), image.as_mut_ptr().cast()))
        }?;
        Ok(image)
    }

    fn lower(&self, expression: &str) -> Result<String> {
        let (text, mut name) = (c_text("a name expression", expression)?, ptr::null());
        // SAFETY: the program is live, and both pointers outlive the call.
        unsafe {
            call!(self.library, aclrtcGetLoweredName(self.raw.get(), text.as_ptr(), &mut name))
        }?;
        if name.is_null() {
            return Err(Error::invalid(format!("{expression:?} names no kernel")));
        }
        // SAFETY: the name is a C string that lives as long as the program.
        Ok(unsafe { CStr::from_ptr(name) }.to_string_lossy().into())
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is live, and nothing that points into it is left.
        if let Err(error) = unsafe { call!(self.library, aclrtcDestroyProg(self.raw.out())) } {
            log!(Warn, "leaked a program of the run-time compiler: {error}");
        }
    }
}

fn pointers_to(texts: &[CString]) -> Vec<*const c_char> {
    texts.iter().map(|text| text.as_ptr()).collect()
}

fn c_text(what: &str, text: &str) -> Result<CString> {
    if text.is_empty() {
        return Err(Error::invalid(format!("{what} is empty")));
    }
    CString::new(text).map_err(|error| {
        let position = error.nul_position();
        Error::invalid(format!("{what} has a NUL at byte {position}"))
    })
}
