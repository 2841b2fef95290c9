//! The runtime's own device copies of a launch's arguments.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use aclrt::sys::aclrtPlaceHolderInfo;

use super::State;
use super::allocation::out_of_addresses;
use super::run::op::Args;
use crate::code::{self, Outcome, ensure};

/// Keeps a copy alive, for as long as a task, a graph or an exception has it.
pub(crate) struct Staged {
    address: usize,
    released: Sender<usize>,
}

impl Drop for Staged {
    fn drop(&mut self) {
        _ = self.released.send(self.address);
    }
}

/// The copies that nothing has any more. A drop cannot take the instance's lock to free them.
pub(crate) struct Released(Sender<usize>, Receiver<usize>);

impl Default for Released {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self(sender, receiver)
    }
}

impl State {
    /// Copies arguments to a device, and points each placeholder to its data in that copy.
    pub fn stage(
        &mut self,
        bytes: &[u8],
        placeholders: &[aclrtPlaceHolderInfo],
        device: usize,
    ) -> Outcome<Args> {
        let len = bytes.len();
        for aclrtPlaceHolderInfo { addrOffset: pointer, dataOffset: data } in placeholders {
            ensure!(
                *pointer as usize + 8 <= len && (*data as usize) < len,
                code::PARAM_INVALID,
                "a placeholder at {pointer} with data at {data} is outside the {len} bytes of arguments"
            );
        }
        for address in self.released.1.try_iter() {
            self.engine.memory.remove_region(address);
        }
        let address = self.memory.add_internal(bytes, device).ok_or_else(out_of_addresses)?;
        let (block, _) = self.memory.span_at(address, len);
        for placeholder in placeholders {
            let data = (address + placeholder.dataOffset as usize).to_le_bytes();
            self.memory.blocks[block].store.write(placeholder.addrOffset as usize, &data);
        }
        let staged = Staged { address, released: self.released.0.clone() };
        Ok(Args::Device { address, len, _staged: Some(Arc::new(staged)) })
    }
}
