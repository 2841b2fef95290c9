//! What each Atlas product can do.

use std::fmt;

pub use crate::feature::Feature;

/// A family of Atlas devices with the same limits and features. The
/// [guide](crate::guide::products) maps product names to chip names.
///
/// ```
/// use aclrt::Product;
///
/// let product = Product::from_soc_name("Ascend310P3");
/// assert_eq!(product, Product::AtlasInference);
/// assert_eq!(product.max_events(), Some(1023));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Product {
    /// Ascend 310P, in Atlas inference products.
    AtlasInference,
    /// Ascend 910, in Atlas training products.
    AtlasTraining,
    /// Ascend 310B, in Atlas 200I/500 A2.
    Atlas200I500A2,
    /// Atlas A2 (Ascend 910B1 to 910B4).
    AtlasA2,
    /// Atlas A3 (Ascend 910_93).
    AtlasA3,
    /// Ascend 950, in Atlas 350 and other products.
    Atlas350,
    /// A chip that this crate does not know. It is assumed to have each feature that the runtime
    /// would refuse with an error, and to lack those that the runtime might silently ignore.
    Unknown,
    /// The first Atlas 200, 300 and 500 (plain Ascend 310), which lack nearly every feature.
    Ascend310,
}

impl Product {
    /// The product that a SoC name, such as `Ascend910B3`, belongs to.
    pub fn from_soc_name(name: &str) -> Self {
        let chip = name.strip_prefix("Ascend").unwrap_or_default();
        let is = |prefix| chip.starts_with(prefix);
        match chip {
            "910" | "910A" | "910B" | "910ProA" | "910ProB" | "910PremiumA" => Self::AtlasTraining,
            "310" => Self::Ascend310,
            _ if is("310P") => Self::AtlasInference,
            _ if is("310B") => Self::Atlas200I500A2,
            _ if is("910B") => Self::AtlasA2,
            _ if is("910_93") => Self::AtlasA3,
            _ if is("950") || is("350") => Self::Atlas350,
            _ => Self::Unknown,
        }
    }

    /// How many event slots one device has, if known.
    pub fn max_events(self) -> Option<usize> {
        match self {
            Self::AtlasInference => Some(1023),
            Self::AtlasTraining => Some(65_535),
            Self::Atlas200I500A2 | Self::AtlasA2 | Self::AtlasA3 | Self::Atlas350 => Some(65_536),
            Self::Unknown | Self::Ascend310 => None,
        }
    }

    /// How many streams the vendor promises on one device, if known.
    pub fn max_streams(self) -> Option<usize> {
        match self {
            Self::AtlasInference => Some(1024),
            Self::AtlasTraining => Some(2048),
            Self::Atlas200I500A2 => Some(512),
            Self::AtlasA2 | Self::AtlasA3 | Self::Atlas350 => Some(1984),
            Self::Unknown | Self::Ascend310 => None,
        }
    }

    /// How many notifies one device has, if known.
    pub fn max_notifies(self) -> Option<usize> {
        match self {
            Self::AtlasInference | Self::AtlasTraining => Some(1024),
            Self::Atlas200I500A2 => Some(2048),
            Self::AtlasA2 | Self::AtlasA3 => Some(8192),
            Self::Atlas350 => Some(65_535),
            Self::Unknown | Self::Ascend310 => None,
        }
    }

    /// Whether the hardware has `feature`. [`Device::supports`](crate::Device::supports) takes the
    /// CANN release into account too.
    pub fn supports(self, feature: Feature) -> bool {
        use Feature::*;
        match self {
            _ if matches!(feature, CheckedLaunch | LinkedKernels) => true,
            Self::AtlasA2 | Self::AtlasA3 => true,
            Self::Atlas350 => feature != CrossDeviceWait,
            Self::AtlasInference => {
                matches!(
                    feature,
                    Capture | TaskGroups | JsonArguments | GrowableBuffers | IpcBuffers
                )
            }
            Self::AtlasTraining => matches!(feature, GrowableBuffers | IpcBuffers),
            Self::Atlas200I500A2 => {
                matches!(feature, WaitTimeout | DefaultWaitTimeout | GrowableBuffers)
            }
            Self::Ascend310 => false,
            Self::Unknown => !feature.can_fail_silently(),
        }
    }
}

impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::AtlasInference => "Atlas inference",
            Self::AtlasTraining => "Atlas training",
            Self::Atlas200I500A2 => "Atlas 200I/500 A2",
            Self::AtlasA2 => "Atlas A2",
            Self::AtlasA3 => "Atlas A3",
            Self::Atlas350 => "Atlas 350",
            Self::Unknown => "unknown product",
            Self::Ascend310 => "Ascend 310",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Product;

    #[test]
    fn soc_names_map_to_their_products() {
        for (name, product) in [
            ("Ascend310P3", Product::AtlasInference),
            ("Ascend310", Product::Ascend310),
            ("Ascend310B4", Product::Atlas200I500A2),
            ("Ascend910B", Product::AtlasTraining),
            ("Ascend910PremiumA", Product::AtlasTraining),
            ("Ascend910B4-1", Product::AtlasA2),
            ("Ascend910_9392", Product::AtlasA3),
            ("Ascend950PR_9599", Product::Atlas350),
            ("Ascend350_354f", Product::Atlas350),
            ("Kirin9030", Product::Unknown),
            ("", Product::Unknown),
        ] {
            assert_eq!(Product::from_soc_name(name), product, "{name}");
        }
    }
}
