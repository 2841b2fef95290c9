//! What the devices of one runtime have in common.

use std::any::Any;
use std::ffi::CStr;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use parking_lot::Mutex;

use super::monitor::Monitor;
use super::watchdog::Watchdog;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::product::{Feature, Product};
use crate::sys::Library;
use crate::user_code::Quiet;

pub(crate) struct Shared {
    pub library: Arc<Library>,
    pub ledger: Ledger,
    pub watchdog: Arc<Watchdog>,
    /// The seconds of [`Runtime::set_wait_timeout`](crate::Runtime::set_wait_timeout), or zero.
    pub wait_timeout: AtomicU32,
    monitor: Mutex<Option<Monitor>>,
    /// Each is an `Arc<T>` of another `T`. They are read with no lock, on every operator call.
    extensions: boxcar::Vec<Box<dyn Any + Send + Sync>>,
    extending: Mutex<()>,
}

impl Shared {
    pub fn new(library: Library) -> Self {
        Self {
            library: Arc::new(library),
            ledger: Ledger::default(),
            watchdog: Arc::default(),
            wait_timeout: AtomicU32::new(0),
            monitor: Mutex::default(),
            extensions: boxcar::Vec::new(),
            extending: Mutex::default(),
        }
    }

    /// Makes sure that the ledger hears of failed tasks, and says whether the library allows that.
    pub(super) fn start_monitor(&self) -> Result<bool> {
        let mut monitor = self.monitor.lock();
        if monitor.is_none() {
            let (failures, watchdog) = (self.ledger.failures.clone(), self.watchdog.clone());
            let names = self.ledger.names.clone();
            *monitor = Monitor::start(&self.library, move |task| {
                let work = names.failed_task(task.device, task.stream, task.function);
                failures.note(task.device, &task.failure(work));
                watchdog.alert();
            })?;
        }
        Ok(monitor.is_some())
    }

    pub fn stop_monitor(&self) {
        drop(self.monitor.lock().take());
    }

    /// The state that a module keeps per runtime, such as a further library, made on first use.
    /// It must hold no [`Device`](super::Device), which would then never be released.
    pub fn extension<T: Any + Send + Sync>(
        &self,
        create: impl FnOnce(&Library) -> Result<T>,
    ) -> Result<&Arc<T>> {
        let known = || self.extensions.iter().find_map(|(_, known)| known.downcast_ref());
        if let Some(extension) = known() {
            return Ok(extension);
        }
        let (_quiet, _extending) = (Quiet::new(), self.extending.lock());
        if known().is_none() {
            self.extensions.push(Box::new(Arc::new(create(&self.library)?)));
        }
        Ok(known().expect("it was just added"))
    }

    /// The chip's name, empty if the runtime does not know it, and its product.
    pub fn soc_name(&self) -> (String, Product) {
        // SAFETY: the function takes no arguments and needs no context.
        let name = self.library.api().aclrtGetSocName.map_or(ptr::null(), |get| unsafe { get() });
        if name.is_null() {
            return (String::new(), Product::Unknown);
        }
        // SAFETY: the name is a C string that the runtime keeps.
        let name = unsafe { CStr::from_ptr(name) };
        let name = name.to_string_lossy().into_owned();
        let product = Product::from_soc_name(&name);
        (name, product)
    }

    pub fn require(&self, product: Product, feature: Feature) -> Result<()> {
        let function = feature.function();
        if !product.supports(feature) {
            let reason = match product {
                Product::Unknown => {
                    format!(
                        "this crate does not know the chip, which may ignore `Feature::{feature:?}`"
                    )
                }
                _ => format!("{product} products lack `Feature::{feature:?}`; Atlas A2 has it"),
            };
            return Err(Error::Unsupported { function, reason, code: None });
        }
        if feature.is_in(self.library.api()) { Ok(()) } else { Err(Error::missing(function)) }
    }
}
