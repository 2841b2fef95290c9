//! The one kind of network that the emulator runs.

use nvmedia_dla::sys::*;

const MAGIC: &[u8] = b"nvmedia-dla-emu ";

/// A loadable with this many inputs and outputs, each of `len` 8-bit elements. Each element of
/// every output is one more than the wrapping sum of the inputs' elements at that position.
///
/// The emulator cannot run TensorRT's loadables, and a real DLA cannot run this loadable.
pub fn loadable(inputs: u8, outputs: u8, len: u16) -> Vec<u8> {
    [MAGIC, &[inputs, outputs], &len.to_le_bytes()].concat()
}

#[derive(Debug, Clone, Copy)]
pub struct Network {
    pub inputs: u8,
    pub outputs: u8,
    pub len: u16,
}

impl Network {
    pub fn parse(loadable: &[u8]) -> Option<Self> {
        let &[inputs, outputs, low, high] = loadable.strip_prefix(MAGIC)? else {
            return None;
        };
        let len = u16::from_le_bytes([low, high]);
        (len > 0).then_some(Self { inputs, outputs, len })
    }

    pub fn descriptor(self, name: &str) -> NvMediaDlaTensorDescriptor {
        const INT: u32 = 2;
        const NCHW: u32 = 2;
        const UNCACHED: u32 = 1;
        let attrs = [
            (NVM_TENSOR_ATTR_DATA_TYPE, INT),
            (NVM_TENSOR_ATTR_4D_N, 1),
            (NVM_TENSOR_ATTR_4D_C, 1),
            (NVM_TENSOR_ATTR_4D_H, 1),
            (NVM_TENSOR_ATTR_4D_W, self.len.into()),
            (NVM_TENSOR_ATTR_4D_X, 1),
            (NVM_TENSOR_ATTR_BITS_PER_ELEMENT, 8),
            (NVM_TENSOR_ATTR_DIMENSION_ORDER, NCHW),
            (NVM_TENSOR_ATTR_CPU_ACCESS, UNCACHED),
            (NVM_TENSOR_ATTR_ALLOC_TYPE, 0),
        ];
        let mut descriptor = NvMediaDlaTensorDescriptor {
            tensorAttrs: attrs.map(|(type_, value)| NvMediaTensorAttr { type_, value }),
            numAttrs: attrs.len() as u32,
            ..Default::default()
        };
        for (character, byte) in descriptor.name.iter_mut().zip(name.bytes()) {
            *character = std::ffi::c_char::from_ne_bytes([byte]);
        }
        descriptor
    }

    pub fn run(self, inputs: &[Vec<u8>]) -> Vec<u8> {
        let element =
            |at| inputs.iter().fold(1, |sum: u8, input: &Vec<u8>| sum.wrapping_add(input[at]));
        (0..usize::from(self.len)).map(element).collect()
    }
}
