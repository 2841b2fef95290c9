//! What is given to the run-time compiler.

use std::collections::BTreeMap;

/// Ascend C source and the settings to [compile](crate::Device::compile) it with.
///
/// ```
/// # let device = aclrt_emu::Emulator::new().runtime()?.device(0)?;
/// let text = "template <typename T> __global__ __vector__ void idle(T value) {}";
/// let source = aclrt::Source::new("idle.asc", text).option("-O2").instantiate("idle<float>");
/// let compiled = device.compile(&source)?;
/// println!("idle<float> is {}", compiled.lowered_name("idle<float>")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "aclrtcProg")]
#[must_use]
pub struct Source {
    pub(super) name: String,
    pub(super) text: String,
    /// Each header's text, by its name.
    pub(super) headers: BTreeMap<String, String>,
    pub(super) options: Vec<String>,
    pub(super) expressions: Vec<String>,
}

impl Source {
    /// `name` stands for the text in the compiler's messages. No file is read.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            headers: BTreeMap::new(),
            options: Vec::new(),
            expressions: Vec::new(),
        }
    }

    /// Adds a header that `#include "name"` finds, with no file. It replaces an earlier header of
    /// that name.
    ///
    /// ```
    /// let source = aclrt::Source::new("scale.asc", r#"#include "tiling.h""#)
    ///     .header("tiling.h", "struct Tiling { uint32_t len; };");
    /// ```
    pub fn header(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.headers.insert(name.into(), text.into());
        self
    }

    /// Adds one argument for the `bisheng` compiler, such as `-O2` or `-DTILE=256`. It is not split
    /// at spaces. `--npu-arch=…` or `--npu-soc=…` replaces the device's architecture.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Asks for the kernel that a C++ name expression, such as `ns::add<float>`, refers to.
    /// [`Compiled::lowered_name`](super::Compiled::lowered_name) then gives its symbol.
    #[doc(alias = "aclrtcAddNameExpr")]
    pub fn instantiate(mut self, expression: impl Into<String>) -> Self {
        self.expressions.push(expression.into());
        self
    }

    pub(super) fn names_target(&self) -> bool {
        let is_target =
            |option: &String| option.starts_with("--npu-arch=") || option.starts_with("--npu-soc=");
        self.options.iter().any(is_target)
    }
}
