//! What the devices of one runtime have in common.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::ffi::CStr;
use std::ptr;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::product::{Feature, Product};
use crate::sys::Library;

pub(crate) struct Shared {
    pub library: Arc<Library>,
    pub ledger: Ledger,
    extensions: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl Shared {
    pub fn new(library: Library) -> Self {
        Self { library: Arc::new(library), ledger: Ledger::default(), extensions: Mutex::default() }
    }

    /// The state that a module keeps per runtime, such as a further library, made on first use.
    /// It must hold no [`Device`](super::Device), which would then never be released.
    pub fn extension<T: Any + Send + Sync>(
        &self,
        create: impl FnOnce(&Library) -> Result<T>,
    ) -> Result<Arc<T>> {
        let mut extensions = self.extensions.lock();
        let known = extensions.get(&TypeId::of::<T>()).cloned();
        if let Some(extension) = known.and_then(|known| known.downcast().ok()) {
            return Ok(extension);
        }
        let extension = Arc::new(create(&self.library)?);
        extensions.insert(TypeId::of::<T>(), extension.clone());
        Ok(extension)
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
            return Err(Error::Unsupported { function, reason });
        }
        if feature.is_in(self.library.api()) { Ok(()) } else { Err(Error::missing(function)) }
    }
}
