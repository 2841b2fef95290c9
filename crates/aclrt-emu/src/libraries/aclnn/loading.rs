//! Initialising the library, and which operators a product has.

use std::ffi::{CStr, c_char};

use aclrt::sys::*;

use super::executor::from_runtime;
use crate::api::Call;
use crate::api::entry::entry_points;
use crate::code::{Outcome, ensure};
use crate::{FindingKind, Product, Release};

/// The operators whose first phase the vendor's build generates.
const GENERATED: [&str; 2] = ["RmsNorm", "SwiGlu"];

/// Whether a product has an operator. This follows the vendor's pages for the fused operators, each
/// of which has kernels for certain products only. The pages of the basic ones leave out products
/// that engines do run them on.
fn has(product: Product, operator: &str) -> bool {
    match operator {
        "RotaryPositionEmbedding"
        | "ApplyRotaryPosEmbV2"
        | "RopeWithSinCosCache"
        | "ScatterPaKvCache"
        | "FusedInferAttentionScoreV2"
        | "FusedInferAttentionScoreV3"
        | "FusedInferAttentionScoreV4"
        | "IncreFlashAttentionV4"
        | "ApplyTopKTopP"
        | "NpuFormatCast" => product.is_recent(),
        "RmsNorm"
        | "AddRmsNorm"
        | "SwiGlu"
        | "GeGluV3"
        | "MatmulWeightNz"
        | "TransMatmulWeight"
        | "WeightQuantBatchMatmulV2"
        | "QuantMatmulV4" => product.is_recent() || product == Product::AtlasInference,
        "Silu" | "Matmul" | "DynamicQuant" => product != Product::Atlas200I500A2,
        _ => true,
    }
}

impl Call<'_> {
    fn set_loaded(&mut self, _config: Option<&CStr>, loaded: bool) -> Outcome {
        self.aclnn().is_loaded = loaded;
        Ok(())
    }

    /// Finds the operator whose first phase this call is. Every product has a registered one.
    pub(super) fn find_operator(&mut self, is_registered: bool) -> Outcome {
        self.context().map_err(from_runtime)?;
        let operator =
            self.function.trim_start_matches("aclnn").trim_end_matches("GetWorkspaceSize");
        let was_loaded = std::mem::replace(&mut self.aclnn().is_loaded, true);
        // The other operators load the library themselves, which a generated one makes them skip.
        if !was_loaded && GENERATED.contains(&operator) && self.settings.release < Release::V9_1 {
            let message = format!(
                "{operator} is the first operator, and aclnnInit was not called, which breaks later operators on CANN {}",
                self.settings.release.name()
            );
            self.report(FindingKind::Misuse, message);
        }
        ensure!(
            is_registered || has(self.settings.product, operator),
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
