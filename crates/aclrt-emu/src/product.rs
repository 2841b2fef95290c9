//! What differs between products and between CANN releases.

/// A family of Atlas devices, with its limits and missing features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Product {
    /// Ascend 310P, in Atlas inference products: 1,023 events, and graphs that cannot be edited.
    AtlasInference,
    /// Ascend 910, in Atlas training products: no graphs.
    AtlasTraining,
    /// Ascend 310B, in Atlas 200I/500 A2: no graphs.
    Atlas200I500A2,
    /// Atlas A2 (Ascend 910B3).
    #[default]
    AtlasA2,
    /// Atlas A3.
    AtlasA3,
    /// Ascend 950 (950PR), in Atlas 350.
    Atlas350,
}

/// A product's figures.
pub(crate) struct Chip {
    pub soc: &'static std::ffi::CStr,
    pub streams: usize,
    pub events: usize,
    pub notifies: usize,
    pub arch: i64,
    pub cube_cores: i64,
    pub vector_cores: i64,
    pub local_buffer_kib: i64,
    pub l2_mib: i64,
    pub memory_gib: usize,
}

impl Product {
    /// Every product.
    pub const ALL: &[Self] = &[
        Self::AtlasInference,
        Self::AtlasTraining,
        Self::Atlas200I500A2,
        Self::AtlasA2,
        Self::AtlasA3,
        Self::Atlas350,
    ];

    /// The value of `ACLRT_EMU_PRODUCT` that selects this product.
    pub fn name(self) -> &'static str {
        match self {
            Self::AtlasInference => "310p",
            Self::AtlasTraining => "910",
            Self::Atlas200I500A2 => "310b",
            Self::AtlasA2 => "a2",
            Self::AtlasA3 => "a3",
            Self::Atlas350 => "350",
        }
    }

    #[rustfmt::skip]
    pub(crate) fn chip(self) -> Chip {
        let (soc, streams, events, notifies, arch, cube_cores, vector_cores, local_buffer_kib, l2_mib, memory_gib) =
            match self {
                Self::AtlasInference => (c"Ascend310P3",      1024,  1023,  1024, 2002,  8,  7, 256,  16,  24),
                Self::AtlasTraining  => (c"Ascend910A",       2048, 65535,  1024, 1001, 32,  0, 256,  32,  32),
                Self::Atlas200I500A2 => (c"Ascend310B1",       512, 65536,  2048, 3002,  1,  1, 248,   4,  12),
                Self::AtlasA2        => (c"Ascend910B3",      1984, 65536,  8192, 2201, 20, 40, 192, 192,  64),
                Self::AtlasA3        => (c"Ascend910_9391",   1984, 65536,  8192, 2201, 24, 48, 192, 192,  64),
                Self::Atlas350       => (c"Ascend950PR_9599", 1984, 65536, 65535, 3510, 36, 72, 248, 128, 112),
            };
        Chip { soc, streams, events, notifies, arch, cube_cores, vector_cores, local_buffer_kib, l2_mib, memory_gib }
    }

    /// A2 and later, which add value waits, IPC events, abort, batch copies and graph editing.
    pub(crate) fn is_recent(self) -> bool {
        matches!(self, Self::AtlasA2 | Self::AtlasA3 | Self::Atlas350)
    }

    /// Whether there is graph capture. The same products have `DEVICE_USE_ONLY` objects.
    pub(crate) fn has_capture(self) -> bool {
        self.is_recent() || self == Self::AtlasInference
    }
}

/// A CANN release. An emulator of one release lacks the functions that later releases added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Release {
    /// CANN 8.0.0. Like the other [older releases](Self::OLDER), it acts as 8.5 with fewer functions.
    V8_0 = -4,
    /// CANN 8.1.RC1, which adds graph capture.
    V8_1,
    /// CANN 8.2.RC1.
    V8_2,
    /// CANN 8.3.RC1.
    V8_3,
    /// CANN 8.5.0.
    V8_5,
    /// CANN 9.0.0.
    V9_0,
    /// CANN 9.1.0, which adds argument arrays and graph inspection.
    V9_1,
    /// CANN 9.2.0, which adds external records and waits.
    #[default]
    V9_2,
}

impl Release {
    /// Every release whose source is open, oldest first.
    pub const ALL: &[Self] = &[Self::V8_5, Self::V9_0, Self::V9_1, Self::V9_2];

    /// The releases before 8.5, oldest first. Little is known about them, except which functions
    /// they appear to lack.
    pub const OLDER: &[Self] = &[Self::V8_0, Self::V8_1, Self::V8_2, Self::V8_3];

    /// The value of `ACLRT_EMU_RELEASE` that selects this release.
    pub fn name(self) -> &'static str {
        match self {
            Self::V8_0 => "8.0",
            Self::V8_1 => "8.1",
            Self::V8_2 => "8.2",
            Self::V8_3 => "8.3",
            Self::V8_5 => "8.5",
            Self::V9_0 => "9.0",
            Self::V9_1 => "9.1",
            Self::V9_2 => "9.2",
        }
    }

    /// The three parts of its version.
    pub(crate) fn parts(self) -> [&'static str; 3] {
        let (major, minor) = self.name().split_once('.').unwrap_or_default();
        [major, minor, if (Self::V8_1..=Self::V8_3).contains(&self) { "RC1" } else { "0" }]
    }

    /// The first release that exports `function`.
    pub(crate) fn first_with(function: &str) -> Self {
        const FROM_8_5: &[&str] = &[
            "aclFinalizeReference",
            "aclsysGetVersion",
            "aclrtGetDeviceInfo",
            "aclrtDeviceGetUuid",
            "aclrtGetPhyDevId",
            "aclrtBinary",
            "aclrtKernelArgs",
            "aclrtGetFunction",
            "aclrtLaunchKernel",
            "aclrtLaunchHostFunc",
            "aclrtCreateNotify",
            "aclrtDestroyNotify",
            "aclrtGetNotifyId",
            "aclrtRecordNotify",
            "aclrtWaitAndResetNotify",
            "aclrtc",
        ];
        const FROM_8_1: [&str; 2] = ["aclmdlRI", "aclsysGetCANNVersion"];
        let first = aclrt::sys::first_release(function).unwrap_or_default();
        let later = Self::ALL[1..].iter().find(|release| first.starts_with(release.name()));
        let among = |prefixes: &[&str]| prefixes.iter().any(|prefix| function.starts_with(prefix));
        match later {
            Some(&release) => release,
            None if among(FROM_8_5) => Self::V8_5,
            None if among(&FROM_8_1) => Self::V8_1,
            None => Self::V8_0,
        }
    }
}

/// How `aclmdlRITaskGetParams` lays out what follows the event in a record, wait or reset task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RecordLayout {
    /// `uint32_t eventFlag; uint32_t recordFlag`, as released in CANN 9.1.0 and later.
    #[default]
    Shipped,
    /// `uint64_t eventFlag` alone, as in the 9.1.0 betas.
    Beta,
    /// `uint64_t eventFlag; uint32_t recordFlag`, as on the vendor's reference page.
    Documented,
}

impl RecordLayout {
    /// Every layout.
    pub const ALL: &[Self] = &[Self::Shipped, Self::Beta, Self::Documented];
}
