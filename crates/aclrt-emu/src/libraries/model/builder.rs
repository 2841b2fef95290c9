//! Small model files for tests.

use std::ffi::CString;

use aclrt::sys::{ACL_FORMAT_ND, ACL_INT32, aclDataType, aclFormat};

use super::file::{Layout, Port, PresetKind, Presets, SELECTOR};

/// Writes an `.om` file with inputs and outputs, and with no weights or kernels. Only the emulator
/// can run it, with the stand-in that [`register_model`](super::register_model) has under its name.
///
/// An extent (the length of an axis) of -1 is *open*: it is not known until a run. The shape `[-2]`
/// has an open rank. A model with an open shape is dynamic, unless it has *presets*: a fixed list
/// of choices for the open extents. The methods panic on a name with a NUL.
///
/// ```
/// use aclrt::sys::{ACL_FLOAT, ACL_FORMAT_NCHW};
///
/// let file = aclrt_emu::ModelFile::new("classifier")
///     .input("image", ACL_FLOAT, &[-1, 3, 32, 32])
///     .format(ACL_FORMAT_NCHW)
///     .output("scores", ACL_FLOAT, &[-1, 10])
///     .batches(&[1, 4, 16])
///     .to_bytes();
/// assert!(file.starts_with(b"IMOD"));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ModelFile {
    layout: Layout,
    latest_is_output: bool,
    has_old_header: bool,
}

fn port(name: &str, data_type: aclDataType, dims: &[i64]) -> Port {
    let name = CString::new(name).expect("a name has no NUL");
    Port { name, data_type, format: ACL_FORMAT_ND, dims: dims.to_vec(), ..Port::default() }
}

impl ModelFile {
    /// A model of this name, with no inputs or outputs yet.
    pub fn new(name: &str) -> Self {
        let layout = Layout { name: name.into(), ..Layout::default() };
        Self { layout, latest_is_output: false, has_old_header: false }
    }

    /// Adds an input.
    pub fn input(mut self, name: &str, data_type: aclDataType, dims: &[i64]) -> Self {
        self.layout.inputs.push(port(name, data_type, dims));
        Self { latest_is_output: false, ..self }
    }

    /// Adds an output. As in a compiled model, a name without a colon gets `:0` at its end.
    pub fn output(mut self, name: &str, data_type: aclDataType, dims: &[i64]) -> Self {
        let suffix = if name.contains(':') { "" } else { ":0" };
        self.layout.outputs.push(port(&format!("{name}{suffix}"), data_type, dims));
        Self { latest_is_output: true, ..self }
    }

    fn change_latest(mut self, change: impl FnOnce(&mut Port)) -> Self {
        let Layout { inputs, outputs, .. } = &mut self.layout;
        let ports = if self.latest_is_output { outputs } else { inputs };
        change(ports.last_mut().expect("add an input or an output first"));
        self
    }

    /// Sets the format of the input or output that was added last, in place of `ND`.
    pub fn format(self, format: aclFormat) -> Self {
        self.change_latest(|port| port.format = format)
    }

    /// Sets the minimum and maximum of each extent, fixed or open, of the input or output that was
    /// added last. -1 means no limit.
    pub fn ranges(self, ranges: &[[i64; 2]]) -> Self {
        self.change_latest(|port| port.ranges = ranges.to_vec())
    }

    /// Gives static image preprocessing to the input that was added last, so that a run passes a
    /// raw image of this shape.
    pub fn raw_image(self, dims: &[i64]) -> Self {
        self.change_latest(|port| port.image_dims = Some(dims.to_vec()))
    }

    /// Presets for the one open extent of each input and output.
    pub fn batches(self, batches: &[usize]) -> Self {
        self.presets(PresetKind::Batch, batches.chunks(1))
    }

    /// Presets for the two open extents of each input and output, the height and the width.
    pub fn image_sizes(self, sizes: &[[usize; 2]]) -> Self {
        self.presets(PresetKind::ImageSize, sizes.iter().map(|size| &size[..]))
    }

    /// Presets that each give all the open extents of all inputs, in order. The open extents of
    /// each output take the first values of the preset.
    pub fn dims_presets(self, presets: &[&[usize]]) -> Self {
        self.presets(PresetKind::Dims, presets.iter().copied())
    }

    fn presets<'a>(mut self, kind: PresetKind, all: impl Iterator<Item = &'a [usize]>) -> Self {
        let values = all.map(|values| values.iter().map(|&len| len as i64).collect()).collect();
        let (order, output_dims) = Default::default();
        self.layout.presets = Some(Presets { kind, values, order, output_dims });
        self
    }

    /// Uses the first version of the header, as old compilers did. That version cannot describe a
    /// dynamic model.
    pub fn old_header(self) -> Self {
        Self { has_old_header: true, ..self }
    }

    /// The contents of the file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.layout().to_bytes(self.has_old_header)
    }

    /// With the sizes and shapes that the compiler would work out.
    pub(super) fn layout(&self) -> Layout {
        let mut layout = self.layout.clone();
        let is_open = layout.inputs.iter().chain(&layout.outputs).any(Port::is_open);
        layout.is_dynamic = is_open && layout.presets.is_none();
        let mut choices = vec![Vec::new()];
        if let Some(presets) = &mut layout.presets {
            choices.clone_from(&presets.values);
            presets.order = (0..layout.inputs.len()).collect();
            for values in &choices {
                let fill = |output: &Port| {
                    let mut values = values.iter();
                    let fill =
                        |len| if len < 0 { values.next().copied().unwrap_or(1) } else { len };
                    output.dims.iter().copied().map(fill).collect()
                };
                presets.output_dims.push(layout.outputs.iter().map(fill).collect());
            }
            for (index, output) in layout.outputs.iter_mut().enumerate() {
                let all = presets.output_dims.iter().map(|outputs| &outputs[index]);
                let largest = all.max_by_key(|dims| output.bytes_in(dims));
                output.dims = largest.cloned().unwrap_or_default();
            }
        }
        let input_dims: Vec<_> = choices.iter().map(|values| layout.input_dims(values)).collect();
        for (index, input) in layout.inputs.iter_mut().enumerate() {
            let sizes = input_dims.iter().filter_map(|inputs| input.bytes_in(&inputs[index]));
            let size = sizes.max().unwrap_or(0);
            input.size = if layout.is_dynamic { size } else { size.next_multiple_of(32) + 32 };
        }
        for output in &mut layout.outputs {
            output.size = output.bytes_in(&output.dims).unwrap_or(0);
        }
        if layout.presets.is_some() {
            let count = choices.first().map_or(0, Vec::len);
            let selector = port(SELECTOR, ACL_INT32, &[count as i64]);
            layout.inputs.push(Port { size: count * size_of::<i32>(), ..selector });
        }
        layout
    }
}
