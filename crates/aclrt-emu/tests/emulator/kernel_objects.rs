//! Compiled Ascend binaries: files built here to their format, and real ones.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::ptr::null_mut;

use aclrt::sys::*;
use aclrt_emu::{Emulator, Kernel, KernelType, Release, register_kernel};
use object::elf;
use object::write::elf::{FileHeader, SectionHeader, Sym, Writer};

use crate::acl::{Acl, Handle, code, ok};

/// A function symbol, with the records of its section.
#[derive(Clone, Default)]
pub struct Symbol {
    name: String,
    records: Vec<u8>,
    packed_size: Option<u32>,
    is_local: bool,
}

impl Symbol {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn record(mut self, kind: u16, words: &[u32]) -> Self {
        self.records.extend(bytemuck::bytes_of(&[kind, 4 * words.len() as u16]));
        self.records.extend(bytemuck::cast_slice(words));
        self
    }

    pub fn packed_size(self, bytes: u32) -> Self {
        Self { packed_size: Some(bytes), ..self }
    }

    fn kind(self, kind: u32) -> Self {
        self.record(1, &[kind])
    }

    /// Each parameter's offset and size, recorded last to first.
    fn params(self, params: &[(usize, usize)]) -> Self {
        let summary = self.record(16, &[params.len() as u32, 0, 0]);
        params.iter().enumerate().rfold(summary, |symbol, (position, &(offset, size))| {
            symbol.record(17, &[0, position as u32, offset as u32, size as u32, 0, 0, 0, 0, 0])
        })
    }
}

pub fn object(symbols: &[Symbol]) -> Vec<u8> {
    let named = |prefix, suffix| symbols.iter().map(move |s| format!("{prefix}{}{suffix}", s.name));
    let size_names: Vec<_> = named("", "__").collect();
    let sizes = symbols.iter().flat_map(|s| s.packed_size.unwrap_or(0).to_le_bytes()).collect();
    let mut sections = vec![("__CCE_KernelArgSize".to_owned(), sizes)];
    sections.extend(named(".ascend.meta.", "").zip(symbols.iter().map(|s| s.records.clone())));

    let mut image = Vec::new();
    let mut writer = Writer::new(object::Endianness::Little, true, &mut image);
    writer.reserve_file_header();
    let mut headers = Vec::new();
    for (name, data) in &sections {
        let (index, name) =
            (writer.reserve_section_index(), writer.add_section_name(name.as_bytes()));
        headers.push((index, name, writer.reserve(data.len(), 1)));
    }
    let (section, mut table) = (Some(headers[0].0), Vec::new());
    for (index, (symbol, size_name)) in symbols.iter().zip(&size_names).enumerate() {
        let binding = if symbol.is_local { elf::STB_LOCAL } else { elf::STB_GLOBAL };
        let size = symbol.packed_size.map(|_| (size_name, elf::STT_OBJECT));
        for (name, kind) in size.into_iter().chain([(&symbol.name, elf::STT_FUNC)]) {
            writer.reserve_symbol_index(section);
            let (name, st_info) = (Some(writer.add_string(name.as_bytes())), binding << 4 | kind);
            let st_value = 4 * index as u64;
            table.push(Sym {
                name,
                section,
                st_info,
                st_other: 0,
                st_shndx: 0,
                st_value,
                st_size: 4,
            });
        }
    }
    writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let (e_type, e_machine) = (elf::ET_EXEC, 0x1029);
    let header =
        FileHeader { os_abi: 0, abi_version: 0, e_type, e_machine, e_entry: 0, e_flags: 0 };
    writer.write_file_header(&header).unwrap();
    sections.iter().for_each(|(_, data)| writer.write(data));
    writer.write_null_symbol();
    table.iter().for_each(|symbol| writer.write_symbol(symbol));
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    for ((_, name, offset), (_, data)) in headers.into_iter().zip(&sections) {
        writer.write_section_header(&SectionHeader {
            name: Some(name),
            sh_type: elf::SHT_PROGBITS,
            sh_flags: 0,
            sh_addr: 0,
            sh_offset: offset as u64,
            sh_size: data.len() as u64,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: 1,
            sh_entsize: 0,
        });
    }
    writer.write_symtab_section_header(1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    image
}

/// A kernel's type, and the offset and size of each parameter.
type Description = (i64, Vec<(usize, usize)>);

impl Acl {
    /// Makes `image` the binary that kernels are looked up in.
    pub fn load(&mut self, image: &[u8]) -> Result<(), String> {
        let (data, mut binary) = (image.as_ptr().cast(), null_mut());
        match code!(self, aclrtBinaryLoadFromData(data, image.len(), null_mut(), &mut binary)) {
            0 => self.binary = binary,
            ACL_ERROR_RT_PARAM_INVALID => return Err(self.message()),
            code => panic!("the load gave {code}"),
        }
        Ok(())
    }

    fn look_up(&self, name: &str) -> Result<Handle, String> {
        let (name, mut kernel) = (CString::new(name).unwrap(), null_mut());
        match code!(self, aclrtBinaryGetFunction(self.binary, name.as_ptr(), &mut kernel)) {
            0 => Ok(kernel),
            ACL_ERROR_RT_PARAM_INVALID => Err(self.message()),
            code => panic!("the look-up gave {code}"),
        }
    }

    fn attribute(&self, kernel: Handle, attribute: aclrtFuncAttribute) -> i64 {
        let mut value = -1;
        ok!(self, aclrtGetFunctionAttribute(kernel, attribute, &mut value));
        value
    }

    fn describe(&self, kernel: Handle) -> Description {
        let mut count = 0;
        code!(self, aclrtFunctionGetParamCount(kernel, &mut count));
        let param = |index| {
            let (mut offset, mut size) = (0, 0);
            ok!(self, aclrtFunctionGetParamInfo(kernel, index, &mut offset, &mut size));
            (offset, size)
        };
        (self.attribute(kernel, ACL_FUNC_ATTR_KERNEL_TYPE), (0..count).map(param).collect())
    }
}

#[test]
fn object_offers_its_global_functions_and_no_other_stand_in() {
    let mut acl = Acl::new();
    let helper = Symbol { is_local: true, ..Symbol::new("helper") };
    acl.load(&object(&[helper, Symbol::new("bodiless").kind(3).params(&[])])).unwrap();
    for absent in ["read", "helper"] {
        assert!(acl.look_up(absent).unwrap_err().contains(r#"it has 1, among them ["bodiless"]"#));
    }
    let kernel = acl.kernel("bodiless");
    let launch = launch_without_arguments(&acl, kernel);
    assert_eq!(launch, ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    assert!(acl.message().contains("register a stand-in"));

    register_kernel("bodiless", &[], |_| Ok(()));
    assert_eq!(launch_without_arguments(&acl, acl.kernel("bodiless")), 0);
    ok!(acl, aclrtSynchronizeDevice());
}

fn launch_without_arguments(acl: &Acl, kernel: Handle) -> i32 {
    code!(acl, aclrtLaunchKernelWithArgsArray(kernel, 1, null_mut(), null_mut(), null_mut()))
}

#[test]
fn stand_in_must_agree_with_the_object() {
    let mut acl = Acl::new();
    let old = Symbol::new("agreeing_3").packed_size(24);
    acl.load(&object(&[Symbol::new("agreeing").kind(2).params(&[(0, 8), (8, 4)]), old])).unwrap();
    let new = |sizes: &[usize]| Kernel::new("agreeing", sizes);
    let old = || Kernel::new("agreeing_3", &[8, 4]);
    for (name, stand_in, refusal) in [
        ("agreeing", new(&[8, 4]), None),
        ("agreeing", new(&[8, 4]).kernel_type(KernelType::Cube), None),
        ("agreeing", new(&[8, 4]).kernel_type(KernelType::Vector), Some("is of type Cube")),
        ("agreeing", new(&[8, 8]), Some("of [8, 4] bytes, and its stand-in of [8, 8]")),
        ("agreeing", new(&[8, 4]).hidden_sync_address(), Some("stand-in of [8, 8, 4]")),
        ("agreeing_3", old(), Some("takes 24 bytes of arguments, hidden ones included")),
        ("agreeing_3", old().hidden_overflow_address(), None),
    ] {
        stand_in.register(|_| Ok(()));
        match (acl.look_up(name), refusal) {
            (Ok(_), None) => {}
            (Err(message), Some(reason)) => assert!(message.contains(reason), "{message}"),
            wrong => panic!("{wrong:?}"),
        }
    }
    let count = code!(acl, aclrtFunctionGetParamCount(acl.kernel("agreeing_3"), &mut 0));
    assert_eq!(count, ACL_ERROR_RT_PARAM_INVALID, "the object has no parameter records");
}

#[test]
fn stand_in_finds_its_arguments_at_the_objects_offsets() {
    register_kernel("spaced", &[8, 1], |call| call.write(call.address(0)?, &[call.arg::<u8>(1)?]));
    let mut acl = Acl::new();
    acl.load(&object(&[Symbol::new("spaced").kind(3).params(&[(0, 8), (16, 1)])])).unwrap();
    let out = acl.buffer(1);
    acl.launch(null_mut(), "spaced", out, 5, 9);
    ok!(acl, aclrtSynchronizeDevice());
    assert_eq!(acl.fetch(out, 1), [9]);
}

#[test]
fn entry_is_the_recorded_number_or_the_one_that_ends_the_name() {
    register_kernel("tiled_7001", &[], |_| Ok(()));
    let by_entry = |acl: &Acl, entry| {
        let mut kernel = null_mut();
        match code!(acl, aclrtBinaryGetFunctionByEntry(acl.binary, entry, &mut kernel)) {
            0 => Ok(kernel),
            code => Err(code),
        }
    };
    let mut acl = Acl::new();
    assert_eq!(by_entry(&acl, 7001), Ok(acl.kernel("tiled_7001")));

    let recorded = Symbol::new("b_2").record(14, &[0, 5, 1]);
    let hidden = Symbol::new("c_3").record(14, &[0x80, 3, 0]);
    acl.load(&object(&[Symbol::new("a_1_mix_aiv"), recorded, hidden, Symbol::new("d")])).unwrap();
    for (entry, name) in [(1, "a_1"), (1 << 32 | 5, "b_2"), (0, "d")] {
        assert_eq!(by_entry(&acl, entry), Ok(acl.kernel(name)));
    }
    for entry in [2, 3, 7001] {
        assert_eq!(by_entry(&acl, entry), Err(ACL_ERROR_RT_PARAM_INVALID));
    }
}

#[test]
fn kernel_with_no_recorded_type_takes_it_from_the_magic_option() {
    let image = object(&[Symbol::new("untyped")]);
    for release in [Release::V9_0, Release::V9_1] {
        let mut acl = Acl::with(Emulator::builder().release(release));
        assert_eq!(acl.load(&image).is_ok(), release == Release::V9_1);

        let value = aclrtBinaryLoadOptionValue { magic: ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE };
        let mut option = aclrtBinaryLoadOption { type_: ACL_RT_BINARY_LOAD_OPT_MAGIC, value };
        let (options, mut binary) =
            (aclrtBinaryLoadOptions { options: &mut option, numOpt: 1 }, null_mut());
        ok!(
            acl,
            aclrtBinaryLoadFromData(image.as_ptr().cast(), image.len(), &options, &mut binary)
        );
        acl.binary = binary;
        let kind = acl.attribute(acl.kernel("untyped"), ACL_FUNC_ATTR_KERNEL_TYPE);
        assert_eq!(kind, KernelType::Vector as i64);
    }
}

#[test]
fn contradictory_records_fail_the_load() {
    let mut acl = Acl::new();
    let k = || Symbol::new("k");
    for (symbols, reason) in [
        (vec![], "no function"),
        (vec![k().kind(4)], "which half"),
        (vec![k().record(16, &[1, 0, 0])], "each of its 1 parameters"),
        (vec![k().params(&[(0, 8), (4, 4)])], "overlap"),
        (vec![k().record(3, &[3 << 16 | 1])], "ratio"),
        (vec![k().record(1, &[])], "too short"),
        (vec![k().kind(3), Symbol::new("k_mix_aiv").kind(7)], "not its other half"),
    ] {
        let message = acl.load(&object(&symbols)).unwrap_err();
        assert!(message.contains(reason), "{message}");
    }
}

/// Symbols, and for each kernel its name, its description and its core ratio.
fn random_kernels(random: &mut fastrand::Rng) -> (Vec<Symbol>, Vec<(String, Description, i64)>) {
    let (mut symbols, mut kernels) = (Vec::new(), Vec::new());
    for index in 0..random.usize(1..5) {
        let (name, mut end) = (format!("random{index}_{}", random.u8(..)), 0);
        let params = (0..random.usize(..6)).map(|_| {
            let (offset, size) = (end + random.usize(..8), random.usize(1..20));
            end = offset + size;
            (offset, size)
        });
        let params: Vec<_> = params.collect();
        let (record, suffixes, kind, ratio): (_, &[_], _, _) = match random.u8(..7) {
            0 => (1, &[""], KernelType::AiCore, 0),
            1 => (2, &[""], KernelType::Cube, 0),
            2 => (3, &[""], KernelType::Vector, 0),
            3 => (4, &["_mix_aic", "_mix_aiv"], KernelType::Mix, 1 << 16 | 2),
            4 => (5, &["_mix_aiv", "_mix_aic"], KernelType::Mix, 2 << 16 | 1),
            5 => (6, &["_mix_aic"], KernelType::Cube, 0),
            _ => (7, &["_mix_aiv"], KernelType::Vector, 0),
        };
        for suffix in suffixes {
            let symbol = Symbol::new(&format!("{name}{suffix}")).record(random.u16(100..), &[7]);
            symbols.push(symbol.kind(record).params(&params));
        }
        kernels.push((name, (kind as i64, params), ratio));
    }
    (symbols, kernels)
}

#[test]
fn random_objects_give_back_what_they_were_built_from() {
    let mut acl = Acl::new();
    for seed in 0..200 {
        let (symbols, kernels) = random_kernels(&mut fastrand::Rng::with_seed(seed));
        acl.load(&object(&symbols)).unwrap();
        for (name, description, ratio) in kernels {
            let kernel = acl.kernel(&name);
            assert_eq!(acl.describe(kernel), description, "seed {seed}");
            assert_eq!(acl.attribute(kernel, ACL_FUNC_ATTR_KERNEL_RATIO), ratio, "seed {seed}");
        }
    }
}

#[test]
fn damaged_objects_load_or_are_refused() {
    let (mut acl, mut refused) = (Acl::new(), 0);
    for seed in 0..1000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (symbols, kernels) = random_kernels(&mut random);
        let mut image = object(&symbols);
        for _ in 0..4 {
            let at = random.usize(..image.len());
            image[at] = if random.bool() { 0xff } else { random.u8(..) };
        }
        if seed % 10 == 0 {
            image.truncate(random.usize(..image.len()));
        }
        refused += usize::from(acl.load(&image).is_err());
        if let Ok(kernel) = acl.look_up(&kernels[0].0) {
            let (_, params) = acl.describe(kernel);
            assert!(params.is_sorted_by(|a, b| a.0 + a.1 <= b.0), "seed {seed}");
        }
    }
    assert!((100..900).contains(&refused), "{refused}");
}

/// The names, with each type of element, the kernel's type, and its parameters' sizes as digits.
const PTO_KERNELS: &[(&str, &[&str], KernelType, &str)] = {
    use KernelType::{Cube, Mix, Vector};
    &[
        ("batch_matrix_square", &["_fp16", "_fp32"], Cube, "884"),
        ("csr_gather", &["_fp16", "_fp32"], Vector, "888844"),
        ("fa", &["_fp16"], Mix, "8888888884444448888881"),
        ("gdn_chunk_cumsum", &["_fp32"], Vector, "88888"),
        ("gdn_chunk_h", &[""], Mix, "888888888888"),
        ("gdn_chunk_o", &[""], Mix, "88888888888888"),
        ("gdn_scaled_dot_kkt", &[""], Mix, "8888888888"),
        ("gdn_wy_fast", &[""], Mix, "8888888888888"),
        ("kda_chunk_h", &[""], Mix, "88888888888"),
        ("kda_chunk_o", &[""], Mix, "888888888888"),
        ("kda_gate_cumsum", &[""], Vector, "88888"),
        ("kda_kkt", &[""], Vector, "888888888"),
        ("kda_wy", &[""], Mix, "8888888888888"),
        ("scan_ul1", &["_fp16", "_fp32"], Cube, "888884"),
        ("simple_matmul", &["_bf16", "_fp16", "_fp32"], Cube, "8884"),
        ("swiglu", &["_fp16"], Vector, "8844"),
        ("tri_inv_ns", &["_fp16"], Cube, "8888444"),
        ("tri_inv_rec_unroll", &["_bf16", "_fp16"], Cube, "88844448"),
        ("tri_inv_trick", &["_fp16"], Cube, "88844"),
        ("triv_inv_col_sweep", &["_fp16", "_fp32"], Vector, "8844"),
        ("vabs", &["_fp16", "_fp32"], Vector, "884"),
    ]
};

#[test]
#[ignore = "needs the wheel that .ci/kernel-objects downloads"]
fn pto_kernels_have_their_types_and_parameters() {
    let library = std::fs::read(std::env::var_os("ACLRT_PTO_KERNELS").unwrap()).unwrap();
    let is_image = |bytes: &[u8]| bytes.starts_with(b"\x7fELF") && bytes[18..20] == [0x29, 0x10];
    let (mut acl, mut found, mut images) = (Acl::new(), BTreeSet::new(), 0);
    for start in (0..library.len()).filter(|&start| is_image(&library[start..])) {
        acl.load(&library[start..]).unwrap();
        images += 1;
        let mut here = 0;
        for &(stem, suffixes, kind, sizes) in PTO_KERNELS {
            let sizes: Vec<_> = sizes.bytes().map(|digit| usize::from(digit - b'0')).collect();
            for name in suffixes.iter().map(|suffix| format!("{stem}{suffix}")) {
                Kernel::new(&name, &sizes).kernel_type(kind).register(|_| Ok(()));
                let Ok(kernel) = acl.look_up(&name) else { continue };
                let declared = acl.describe(kernel);

                // A stand-in on its own lays its parameters out as the compiler did.
                let alone = Acl::new();
                assert_eq!(alone.describe(alone.kernel(&name)), declared, "{name}");

                register_kernel(&name, &sizes[1..], |_| Ok(()));
                assert!(acl.look_up(&name).unwrap_err().contains("has parameters of"), "{name}");
                found.insert((library[start + 16], name));
                here += 1;
            }
        }
        assert!(acl.look_up("read").unwrap_err().contains(&format!("it has {here},")));
    }
    // Each kernel is there once in a relocatable file, and once in a linked file.
    assert_eq!((images, found.len()), (42, 2 * 29));
}
