//! An instance's settings, from code or from the environment.

use std::env;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use crate::engine::trace::Trace;
use crate::{Product, RecordLayout, Release};

/// Settings for an [`Emulator`](crate::Emulator).
///
/// ```
/// use aclrt_emu::{Emulator, Product, Release};
///
/// let old = Emulator::builder().product(Product::AtlasInference).release(Release::V8_5).build();
/// assert!(old.library().api().aclrtLaunchKernelWithArgsArray.is_none());
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    pub(crate) product: Product,
    pub(crate) release: Release,
    pub(crate) devices: usize,
    pub(crate) physical_ids: Vec<u32>,
    pub(crate) device_memory: Option<usize>,
    pub(crate) seed: u64,
    pub(crate) older_driver: bool,
    pub(crate) unusable_driver: bool,
    pub(crate) queues_pageable_copies: bool,
    pub(crate) record_layout: RecordLayout,
    pub(crate) runs_source: bool,
    pub(crate) stall_timeout: Duration,
    pub(crate) stream_limit: Option<usize>,
    pub(crate) event_limit: Option<usize>,
    pub(crate) batch_limit: Option<usize>,
    pub(crate) hidden: Vec<String>,
    pub(crate) trace: Option<Trace>,
}

/// A setting that the emulator cannot use.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{setting} is {value:?}, but must be {valid}")]
pub struct SettingError {
    setting: &'static str,
    value: String,
    valid: String,
}

/// The most devices that the vendor's runtime can number.
const MAX_DEVICES: usize = 64;

impl Default for Builder {
    fn default() -> Self {
        Self {
            product: Product::default(),
            release: Release::default(),
            devices: 2,
            physical_ids: Vec::new(),
            device_memory: None,
            seed: 0,
            older_driver: false,
            unusable_driver: false,
            queues_pageable_copies: false,
            record_layout: RecordLayout::default(),
            runs_source: false,
            stall_timeout: Duration::from_secs(10),
            stream_limit: None,
            event_limit: None,
            batch_limit: None,
            hidden: Vec::new(),
            trace: None,
        }
    }
}

impl Builder {
    /// The defaults, changed by the `ACLRT_EMU_*` variables that the [crate's docs](crate) list.
    pub fn from_env() -> Result<Self, SettingError> {
        let mut builder = Self::default();
        if let Some(product) = choice("ACLRT_EMU_PRODUCT", Product::ALL, Product::name)? {
            builder.product = product;
        }
        let releases = [Release::OLDER, Release::ALL].concat();
        if let Some(release) = choice("ACLRT_EMU_RELEASE", &releases, Release::name)? {
            builder.release = release;
        }
        if let Some(devices) = number("ACLRT_EMU_DEVICES", MAX_DEVICES)? {
            builder.devices = devices;
        }
        builder.device_memory = number("ACLRT_EMU_DEVICE_MEMORY", usize::MAX)?;
        if let Some(seed) = number("ACLRT_EMU_SEED", u64::MAX)? {
            builder.seed = seed;
        }
        if let Some(millis) = number("ACLRT_EMU_STALL_MS", u32::MAX)? {
            builder.stall_timeout = Duration::from_millis(millis.into());
        }
        let kernels = choice("ACLRT_EMU_KERNELS", &["stand-ins", "source"], |name| name)?;
        builder.runs_source = kernels == Some("source");
        let driver = choice("ACLRT_EMU_DRIVER", &["current", "older", "unusable"], |name| name)?;
        builder.older_driver = driver == Some("older");
        builder.unusable_driver = driver == Some("unusable");
        match env::var_os("ACLRT_EMU_TRACE").filter(|path| !path.is_empty()) {
            Some(path) => builder.trace(path),
            None => Ok(builder),
        }
    }

    /// The product to emulate. The default is Atlas A2.
    pub fn product(mut self, product: Product) -> Self {
        self.product = product;
        self
    }

    /// The CANN release to emulate. The default is the newest.
    pub fn release(mut self, release: Release) -> Self {
        self.release = release;
        self
    }

    /// The number of devices, which may be zero. The default is two.
    ///
    /// # Panics
    /// If there are more than 64.
    pub fn devices(mut self, count: usize) -> Self {
        assert!(count <= MAX_DEVICES, "a host has at most {MAX_DEVICES} devices, not {count}");
        self.devices = count;
        self
    }

    /// One device for each of these physical ids, as under `ASCEND_RT_VISIBLE_DEVICES` or in a
    /// container. By default a device's physical id is its index.
    ///
    /// # Panics
    /// If the ids are not in increasing order, or an id is 64 or more.
    pub fn physical_ids(mut self, ids: &[u32]) -> Self {
        let fit = ids.iter().all(|&id| (id as usize) < MAX_DEVICES);
        assert!(
            fit && ids.is_sorted_by(|a, b| a < b),
            "{ids:?} must rise, and be below {MAX_DEVICES}"
        );
        self.physical_ids = ids.to_vec();
        self.devices(ids.len())
    }

    /// Each device's memory. The default is the product's; only touched pages cost host memory.
    pub fn device_memory(mut self, bytes: usize) -> Self {
        self.device_memory = Some(bytes);
        self
    }

    /// Seeds the choice among streams that are ready at the same time.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Emulates a driver without dynamic queue binding: no task parameters, editing or external
    /// flags, and `aclmdlRIDestroy` does not wait for a running graph.
    pub fn older_driver(mut self, older: bool) -> Self {
        self.older_driver = older;
        self
    }

    /// Emulates CANN with no usable NPU, as in a container without the device or for a user without
    /// permission: `aclInit` returns 500000, or 507008 before CANN 8.5, and there is no device.
    pub fn unusable_driver(mut self, unusable: bool) -> Self {
        self.unusable_driver = unusable;
        self
    }

    /// Emulates a driver that cannot recognise pageable memory, so that an asynchronous copy of it
    /// is queued instead of being finished inside the call.
    pub fn queues_pageable_copies(mut self, queues: bool) -> Self {
        self.queues_pageable_copies = queues;
        self
    }

    /// The layout in which event tasks report their parameters.
    pub fn record_layout(mut self, layout: RecordLayout) -> Self {
        self.record_layout = layout;
        self
    }

    /// Runs each kernel that was compiled at run time from its Ascend C source, even if it has a
    /// stand-in. Compiling then fails if the [host's compiler](crate::host_compiler) is missing or
    /// refuses the source.
    pub fn run_source(mut self, always: bool) -> Self {
        self.runs_source = always;
        self
    }

    /// How long a call waits with no task running before it fails with a
    /// [`Stall`](crate::FindingKind::Stall). The default is 10 s. While a stream is paused, or a
    /// stand-in or callback runs, the timeout is at least a minute. A kernel that runs from source
    /// must also end a block within this much processor time.
    pub fn stall_timeout(mut self, timeout: Duration) -> Self {
        self.stall_timeout = timeout;
        self
    }

    /// Replaces the product's limit on streams per device. A graph's private streams count.
    pub fn stream_limit(mut self, streams: usize) -> Self {
        self.stream_limit = Some(streams);
        self
    }

    /// Replaces the product's limit on event slots per device.
    pub fn event_limit(mut self, events: usize) -> Self {
        self.event_limit = Some(events);
        self
    }

    /// Refuses a batch copy that has more than this many entries, as some releases do above 4,096.
    pub fn batch_limit(mut self, entries: usize) -> Self {
        self.batch_limit = Some(entries);
        self
    }

    /// Leaves a function out of the library, as a beta release might.
    pub fn without(mut self, function: &str) -> Self {
        self.hidden.push(function.to_owned());
        self
    }

    /// Writes a Chrome trace of every task to `path`. Instances that name one path share the file.
    pub fn trace(mut self, path: impl Into<PathBuf>) -> Result<Self, SettingError> {
        let path = path.into();
        self.trace = Some(Trace::open(&path).map_err(|error| SettingError {
            setting: "the trace file (ACLRT_EMU_TRACE)",
            value: path.display().to_string(),
            valid: format!("a file that can be written: {error}"),
        })?);
        Ok(self)
    }
}

/// Reads a variable. One that is unset or blank is `None`.
fn variable<T>(
    setting: &'static str,
    valid: String,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, SettingError> {
    let value = env::var_os(setting).unwrap_or_default();
    let value = value.to_string_lossy().trim().to_owned();
    if value.is_empty() {
        return Ok(None);
    }
    let parsed = parse(&value).ok_or(SettingError { setting, value, valid })?;
    Ok(Some(parsed))
}

pub(crate) fn choice<T: Copy>(
    setting: &'static str,
    all: &[T],
    name: impl Fn(T) -> &'static str,
) -> Result<Option<T>, SettingError> {
    let names: Vec<_> = all.iter().copied().map(name).collect();
    variable(setting, format!("one of {}", names.join(", ")), |value| {
        let position = names.iter().position(|name| name.eq_ignore_ascii_case(value));
        position.map(|position| all[position])
    })
}

fn number<T>(setting: &'static str, most: T) -> Result<Option<T>, SettingError>
where
    T: FromStr + PartialOrd + std::fmt::Display,
{
    variable(setting, format!("a whole number from 0 to {most}"), |value| {
        value.parse().ok().filter(|number| *number <= most)
    })
}
