//! Initialising the library, and which operators a product has.

use std::ffi::{CStr, c_char};

use aclrt::sys::*;

use crate::api::Call;
use crate::api::entry::entry_points;
use crate::code::{Outcome, ensure};
use crate::{FindingKind, Product, Release};

impl Call<'_> {
    fn set_loaded(&mut self, _config: Option<&CStr>, loaded: bool) -> Outcome {
        self.aclnn().is_loaded = loaded;
        Ok(())
    }

    /// Finds the operator whose first phase this call is.
    pub(super) fn find_operator(&mut self) -> Outcome {
        let operator =
            self.function.trim_start_matches("aclnn").trim_end_matches("GetWorkspaceSize");
        let was_loaded = std::mem::replace(&mut self.aclnn().is_loaded, true);
        // The other operators load the library themselves, which a generated one makes them skip.
        if !was_loaded && operator == "RmsNorm" && self.settings.release < Release::V9_1 {
            let message = format!(
                "{operator} is the first operator, and aclnnInit was not called, which breaks later operators on CANN {}",
                self.settings.release.name()
            );
            self.report(FindingKind::Misuse, message);
        }
        let absent: &[&str] = match self.settings.product {
            Product::Atlas200I500A2 => &["RmsNorm", "Silu", "Matmul"],
            Product::AtlasTraining => &["RmsNorm"],
            _ => &[],
        };
        ensure!(
            !absent.contains(&operator),
            ACLNN_ERR_INNER_FIND_KERNEL_ERROR,
            "{:?} has no {operator}",
            self.settings.product.chip().soc
        );
        Ok(())
    }
}

entry_points! {
    aclnnInit(config: *const c_char) => set_loaded(config, true);
    aclnnFinalize() => set_loaded(None, false);
}
