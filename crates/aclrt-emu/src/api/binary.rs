//! Binaries and their functions. An Ascend ELF file offers the kernels that it declares, and any
//! other ELF file offers the registered stand-ins. One from the run-time compiler also has a source.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::{fs, ptr, slice};

use aclrt::sys::*;
use rustc_hash::FxHashMap;

use super::allocation::out_of_addresses;
use super::kernel_object;
use crate::api::args::{HandleOut, Ptr};
use crate::api::entry::entry_points;
use crate::api::stand_in::{self, Declared, Source, StandIn};
use crate::api::{Call, State};
use crate::ascend_c::Recipe;
use crate::code::{self, Failure, Outcome, ensure, refuse};
use crate::engine::is_handle;
use crate::engine::shadow::{History, Mode};
use crate::{FindingKind, KernelType, Product, Release};

const ELF_HEADER_BYTES: usize = 64;
const ELF_MAGIC: &[u8] = b"\x7fELF";
const AI_CORE_MAGIC: u32 = 0x4355_4245;
const VECTOR_MAGIC: u32 = 0x4141_5246;
const CUBE_MAGIC: u32 = 0x4149_4343;

/// Bytes to load in place of a compiled binary. Every registered stand-in is a kernel of it.
pub fn image() -> Vec<u8> {
    // A 64-bit, little-endian file with nothing but its header.
    let mut header = [ELF_MAGIC, &[2, 1, 1]].concat();
    header.resize(ELF_HEADER_BYTES, 0);
    header
}

#[derive(Default)]
pub(crate) struct Binary {
    /// A name has a function for each stand-in that was looked up under it, the latest last.
    functions: FxHashMap<String, Vec<usize>>,
    /// The kernels of an Ascend ELF file.
    declared: Option<BTreeMap<String, Declared>>,
    source: Option<Arc<Source>>,
    /// The type of a declared kernel that states none.
    default_type: KernelType,
    /// The kernels that have run from it.
    pub uses: History,
    /// The devices that its code has been copied to.
    pub devices: BTreeSet<usize>,
}

impl Binary {
    fn kernel(&self, name: &str) -> Result<Arc<StandIn>, String> {
        let stand_in = stand_in::by_name(name)
            .or_else(|| stand_in::by_name(name.strip_prefix(stand_in::LOWERED_PREFIX)?));
        let absent = |why: &str| format!("the binary has no kernel {name:?}: {why}");
        let Some(declared) = &self.declared else {
            return stand_in.ok_or_else(|| absent("no stand-in is registered under that name"));
        };
        let Some(kernel) = declared.get(name) else {
            let some: Vec<_> = declared.keys().take(20).collect();
            return Err(absent(&format!("it has {}, among them {some:?}", declared.len())));
        };
        kernel.with_body_of(name, stand_in.as_deref(), self.default_type).map(Arc::new)
    }
}

pub(crate) struct Function {
    pub name: String,
    pub stand_in: Arc<StandIn>,
    /// None for one that is linked into the program or built into a library.
    pub binary: Option<usize>,
}

impl State {
    /// The handle of a function that belongs to no binary.
    pub fn builtin_function(&mut self, stand_in: &Arc<StandIn>) -> usize {
        let name = &stand_in.name;
        *self.builtins.entry(Arc::clone(name)).or_insert_with(|| {
            self.functions.add(Function {
                name: name.to_string(),
                stand_in: Arc::clone(stand_in),
                binary: None,
            })
        })
    }

    /// Resolves a function's handle, or the address of a linked `__global__` function.
    pub fn function_or_symbol(&mut self, function: usize) -> Outcome<usize> {
        let Err(unknown) = self.functions.find(function, "function").map(drop) else {
            return Ok(function);
        };
        if let Some(stand_in) = stand_in::by_symbol(function) {
            return Ok(self.builtin_function(&stand_in));
        }
        // Only later releases check the handle.
        if function == 0 || self.settings.release > Release::V9_1 {
            return Err(unknown);
        }
        ensure!(is_handle(function), code::NOT_SUPPORTED, "{function:#x} is not a kernel");
        Err(self.crash("a function is used after its binary was unloaded".to_owned()))
    }
}

/// Checks the options, and gives the magic number among them.
fn magic(options: Option<Ptr<aclrtBinaryLoadOptions>>, from_file: bool) -> Outcome<Option<u32>> {
    let mut magic = None;
    let Some(options) = options.map(|options| options.get()) else {
        return Ok(magic);
    };
    ensure!(!options.options.is_null(), code::PARAM_INVALID, "the options have a null array");
    // SAFETY: the array has `numOpt` entries.
    for option in unsafe { slice::from_raw_parts(options.options, options.numOpt) } {
        // SAFETY: each option's value is a 32-bit integer at the start of the union.
        let value = unsafe { option.value.magic };
        let valid = match option.type_ {
            ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD => value <= 1,
            ACL_RT_BINARY_LOAD_OPT_MAGIC => {
                magic = Some(value);
                !from_file && [AI_CORE_MAGIC, VECTOR_MAGIC, CUBE_MAGIC].contains(&value)
            }
            ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE => value <= 2,
            _ => false,
        };
        ensure!(
            valid,
            code::PARAM_INVALID,
            "this load cannot take option {} with value {value:#x}",
            option.type_
        );
    }
    Ok(magic)
}

impl Call<'_> {
    fn parse(&self, image: &[u8], magic: Option<u32>) -> Outcome<Binary> {
        ensure!(
            image.len() >= ELF_HEADER_BYTES && image.starts_with(ELF_MAGIC),
            code::PARAM_INVALID,
            "the binary is not an ELF file"
        );
        // The recent products have separate cube and vector cores.
        let separate =
            |kind| if self.settings.product.is_recent() { kind } else { KernelType::AiCore };
        let default_type = match magic {
            Some(VECTOR_MAGIC) => KernelType::Vector,
            Some(CUBE_MAGIC) => KernelType::Cube,
            Some(_) => separate(KernelType::Mix),
            None => separate(KernelType::Cube),
        };
        let declared = kernel_object::is_ascend(image)
            .then(|| kernel_object::kernels(image, separate(KernelType::Mix)))
            .transpose()
            .map_err(|error| {
                Failure::new(code::PARAM_INVALID, format!("the binary is damaged: {error}"))
            })?;
        let source = Recipe::decode(&image[ELF_HEADER_BYTES..]).transpose().map_err(|error| {
            Failure::new(code::PARAM_INVALID, format!("the binary's source is damaged: {error}"))
        })?;
        let source = source.map(|parts| Arc::new(Source::new(parts)));
        Ok(Binary { declared, source, default_type, ..Binary::default() })
    }

    fn load_data(
        &mut self,
        data: usize,
        len: usize,
        options: Option<Ptr<aclrtBinaryLoadOptions>>,
        out: HandleOut,
    ) -> Outcome {
        ensure!(data != 0, code::INVALID_PARAM, "the data is null");
        let magic = magic(options, false)?;
        // SAFETY: the program passed `len` bytes there.
        let image = unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(data), len) };
        let binary = self.parse(image, magic)?;
        let states_no_type =
            |kernels: &BTreeMap<_, Declared>| kernels.values().all(|kernel| kernel.kind.is_none());
        ensure!(
            self.settings.release >= Release::V9_1
                || magic.is_some()
                || !binary.declared.as_ref().is_some_and(states_no_type),
            code::PARAM_INVALID,
            "the binary does not say which cores it is for, so this release needs the magic option"
        );
        out.set_handle(self.binaries.add(binary))
    }

    fn load_file(
        &mut self,
        path: &CStr,
        options: Option<Ptr<aclrtBinaryLoadOptions>>,
        out: HandleOut,
    ) -> Outcome {
        let magic = magic(options, true)?;
        let image = fs::read(OsStr::from_bytes(path.to_bytes()))
            .map_err(|error| Failure::new(code::PARAM_INVALID, format!("{path:?}: {error}")))?;
        let binary = self.parse(&image, magic)?;
        out.set_handle(self.binaries.add(binary))
    }

    fn unload(&mut self, handle: usize) -> Outcome {
        self.binaries.find(handle, "binary")?;
        let binary = self.binaries.remove(handle).unwrap_or_default();
        for &device in &binary.devices {
            self.devices[device].has_stale_code |= self.devices[device].contexts > 0;
        }
        for function in binary.functions.into_values().flatten() {
            self.functions.remove(function);
        }
        if let Some((user, _)) = binary.uses.conflict(Mode::Write, &self.host.clone().into()) {
            self.report(
                FindingKind::UseAfterFree,
                format!("aclrtBinaryUnLoad releases a binary with no wait for {user}"),
            );
        }
        Ok(())
    }

    fn function_by_entry(&mut self, binary: usize, entry: u64, out: HandleOut) -> Outcome {
        let name = match &self.binaries.find(binary, "binary")?.declared {
            Some(kernels) => kernels
                .iter()
                .find(|(_, kernel)| kernel.entry == Some(entry))
                .map(|(name, _)| name.clone()),
            None => stand_in::only_name_with_suffix(&format!("_{entry}")),
        };
        let Some(name) = name else {
            refuse!(code::PARAM_INVALID, "no one kernel of the binary has the entry {entry}")
        };
        self.get_function(binary, name, out)
    }

    /// What runs under this name: a stand-in, or else the binary's source.
    fn kernel(&mut self, binary: usize, name: &str) -> Outcome<Arc<StandIn>> {
        let found = self.binaries.find(binary, "binary")?;
        let (mut kernel, source) = (found.kernel(name), found.source.clone());
        let runs_source = self.settings.runs_source;
        if let Some(source) = source.filter(|_| runs_source || kernel.is_err()) {
            let lack = if runs_source {
                ""
            } else {
                "no stand-in is registered under that name (see `aclrt_emu::register_kernel`), and "
            };
            self.unlocked(|| kernel = source.kernel(name).map_err(|why| format!("{lack}{why}")));
        }
        kernel.map_err(|why| Failure::new(code::PARAM_INVALID, why))
    }

    fn get_function(&mut self, binary: usize, name: String, out: HandleOut) -> Outcome {
        let stand_in = self.kernel(binary, &name)?;
        let found = self.binaries.find(binary, "binary")?;
        let latest = found.functions.get(&name).and_then(|functions| functions.last().copied());
        if let Some(function) = latest
            && self.functions[function].stand_in.has_body_of(&stand_in)
        {
            return out.set_handle(function);
        }
        let function =
            self.functions.add(Function { name: name.clone(), stand_in, binary: Some(binary) });
        self.binaries[binary].functions.entry(name).or_default().push(function);
        out.set_handle(function)
    }

    fn function_by_symbol(&mut self, symbol: usize, out: HandleOut) -> Outcome {
        ensure!(symbol != 0, code::INVALID_PARAM, "the symbol is null");
        let Some(stand_in) = stand_in::by_symbol(symbol) else {
            refuse!(
                ACL_ERROR_RT_INVALID_DEVICE_FUNCTION,
                "no stand-in is registered with the symbol {symbol:#x}"
            )
        };
        out.set_handle(self.builtin_function(&stand_in))
    }

    fn function_name(&mut self, function: usize, capacity: u32, out: Ptr<c_char>) -> Outcome {
        let name = &self.functions.find(function, "function")?.name;
        // SAFETY: the program says that the buffer has this capacity.
        unsafe { out.set_text(name.as_bytes(), capacity as usize) }
    }

    fn function_attribute(
        &mut self,
        function: usize,
        attribute: aclrtFuncAttribute,
        out: Ptr<i64>,
    ) -> Outcome {
        let stand_in = &self.functions.find(function, "function")?.stand_in;
        let [cube, vector] = stand_in.ratio.map(i64::from);
        out.set(match attribute {
            ACL_FUNC_ATTR_KERNEL_TYPE => stand_in.kind as i64,
            ACL_FUNC_ATTR_KERNEL_RATIO => cube << 16 | vector,
            ACL_FUNC_ATTR_KERNEL_SCHED_MODE => stand_in.schedule_mode.into(),
            _ => refuse!(code::PARAM_INVALID, "there is no function attribute {attribute}"),
        })
    }

    /// No code exists, so the function's handle stands for its address.
    fn function_address(&mut self, function: usize, cube: HandleOut, vector: HandleOut) -> Outcome {
        let (on_cube, on_vector) = match self.functions.find(function, "function")?.stand_in.kind {
            KernelType::AiCpu => refuse!(code::PARAM_INVALID, "an AI CPU kernel has no address"),
            KernelType::Vector => (0, function),
            KernelType::Mix => (function, function),
            _ => (function, 0),
        };
        self.context()?;
        cube.set_handle(on_cube).and(vector.set_handle(on_vector))
    }

    fn parameter_count(&mut self, function: usize, out: Ptr<usize>) -> Outcome {
        let function = self.function_or_symbol(function)?;
        out.set(self.functions[function].stand_in.metadata()?.len())
    }

    fn parameter(
        &mut self,
        function: usize,
        index: usize,
        offset: Option<Ptr<usize>>,
        size: Option<Ptr<usize>>,
    ) -> Outcome {
        let function = self.function_or_symbol(function)?;
        let parameters = self.functions[function].stand_in.metadata()?;
        ensure!(offset.is_some() || size.is_some(), code::INVALID_PARAM, "both outputs are null");
        let Some(bytes) = parameters.get(index) else {
            refuse!(code::PARAM_INVALID, "there is no parameter {index}")
        };
        offset.map_or(Ok(()), |offset| offset.set(bytes.start))?;
        size.map_or(Ok(()), |size| size.set(bytes.len()))
    }

    pub(super) fn sync_address(&mut self) -> Outcome<usize> {
        self.require(
            matches!(self.settings.product, Product::AtlasA2 | Product::AtlasA3),
            "the hardware sync address",
        )?;
        self.device_block(|device| &mut device.sync_address)
    }

    pub(super) fn overflow_address(&mut self) -> Outcome<usize> {
        self.device_block(|device| &mut device.overflow_address)
    }

    fn give_address(
        &mut self,
        address: fn(&mut Self) -> Outcome<usize>,
        out: HandleOut,
    ) -> Outcome {
        out.set_handle(address(self)?)
    }

    /// Gives the address of a block that the device makes on first use and keeps in `slot`.
    fn device_block(
        &mut self,
        slot: fn(&mut super::context::Device) -> &mut Option<usize>,
    ) -> Outcome<usize> {
        let device = self.device()?;
        let known = *slot(&mut self.devices[device]);
        let address = known.or_else(|| self.memory.add_internal(&[0; 64], device));
        *slot(&mut self.devices[device]) = address;
        address.ok_or_else(out_of_addresses)
    }
}

entry_points! {
    aclrtBinaryLoadFromData(data: *const c_void, len: usize, options: *const aclrtBinaryLoadOptions, out: *mut aclrtBinHandle)
        => load_data(data, len, options, out);
    aclrtBinaryLoadFromFile(path: *const c_char, options: *mut aclrtBinaryLoadOptions, out: *mut aclrtBinHandle)
        => load_file(path, options, out);
    aclrtBinaryUnLoad(binary: aclrtBinHandle) => unload(binary);
    aclrtBinaryGetFunction(binary: aclrtBinHandle, name: *const c_char, out: *mut aclrtFuncHandle)
        => get_function(binary, CStr::to_string_lossy(name).into_owned(), out);
    aclrtBinaryGetFunctionByEntry(binary: aclrtBinHandle, entry: u64, out: *mut aclrtFuncHandle)
        => function_by_entry(binary, entry, out);
    aclrtGetFuncBySymbol(symbol: *const c_void, out: *mut aclrtFuncHandle) => function_by_symbol(symbol, out);
    aclrtGetFunctionName(function: aclrtFuncHandle, capacity: u32, out: *mut c_char) => function_name(function, capacity, out);
    aclrtGetFunctionAttribute(function: aclrtFuncHandle, attribute: aclrtFuncAttribute, out: *mut i64)
        => function_attribute(function, attribute, out);
    aclrtGetFunctionAddr(function: aclrtFuncHandle, cube: *mut *mut c_void, vector: *mut *mut c_void)
        => function_address(function, cube, vector);
    aclrtFunctionGetParamCount(function: *const c_void, out: *mut usize) => parameter_count(function, out);
    aclrtFunctionGetParamInfo(function: *const c_void, index: usize, offset: *mut usize, size: *mut usize)
        => parameter(function, index, offset, size);
    aclrtGetHardwareSyncAddr(out: *mut *mut c_void) => give_address(Call::sync_address, out);
    aclrtCtxGetFloatOverflowAddr(out: *mut *mut c_void) => give_address(Call::overflow_address, out);
}
