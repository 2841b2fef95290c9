//! The binaries that stay loaded until their device is closed, for
//! [`Quirk::RunsUnloadedCode`](crate::quirk::Quirk::RunsUnloadedCode).
//!
//! A load takes over an unused binary of the same origin, so loading an image again and again
//! takes no more memory than if each had been unloaded.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::BinaryOptions;
use crate::call::Handle;
use crate::ledger::{Ledger, Object};

/// All that the runtime makes a binary from.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Origin {
    Bytes { image: Arc<Vec<u8>>, options: BinaryOptions },
    File { image: Vec<u8>, json: Option<Vec<u8>>, options: BinaryOptions },
}

/// A loaded binary. Its handles, graphs and queued launches each hold `object`.
#[derive(Clone)]
pub(super) struct Loaded {
    pub raw: Handle,
    pub object: Arc<Object>,
}

/// The binaries of one device. Those whose origin is not known for sure are under `None`.
#[derive(Default)]
pub(crate) struct Residents(Mutex<HashMap<Option<Origin>, Vec<Loaded>>>);

impl Residents {
    /// A binary of that origin that nothing else uses. Two that are in use never share their code,
    /// since that would share their global variables.
    pub(super) fn unused(&self, origin: &Option<Origin>) -> Option<Loaded> {
        origin.as_ref()?;
        let residents = self.0.lock();
        residents.get(origin)?.iter().find(|known| Arc::strong_count(&known.object) == 1).cloned()
    }

    pub(super) fn keep(&self, origin: Option<Origin>, loaded: Loaded) {
        self.0.lock().entry(origin).or_default().push(loaded);
    }

    /// Unloads each binary once its queued launches have ended.
    pub fn release(&mut self, ledger: &Ledger) {
        for loaded in self.0.get_mut().drain().flat_map(|(_, copies)| copies) {
            ledger.retire(loaded.object, std::iter::empty());
        }
    }
}
