//! What a product can do, and how a device is doing. An emulated device has no hardware faults.

use std::ffi::{CStr, c_char};

use aclrt::sys::*;

use super::Call;
use super::args::Ptr;
use super::entry::entry_points;
use crate::code::{self, Outcome, ensure, refuse};
use crate::{Product, Release};

/// The architecture of the chip with this name.
fn architecture(soc: &str) -> Option<i64> {
    Some(match soc.strip_prefix("Ascend")? {
        "910A" | "910B" | "910ProA" | "910ProB" | "910PremiumA" => 1001,
        "310P1" | "310P3" | "310P5" | "310P7" => 2002,
        "910B1" | "910B2" | "910B2C" | "910B3" | "910B4" | "910B4-1" => 2201,
        "310B1" | "310B2" | "310B3" | "310B4" => 3002,
        // These families have many members, which differ in what follows.
        model if model.starts_with("910_93") => 2201,
        model if matches!(model.split_once('_'), Some(("950PR" | "950DT" | "350", _))) => 3510,
        _ => return None,
    })
}

impl Call<'_> {
    fn cann_attributes(&self) -> &'static [aclCannAttr] {
        if self.settings.product.is_recent() {
            &[ACL_CANN_ATTR_INF_NAN, ACL_CANN_ATTR_BF16, ACL_CANN_ATTR_JIT_COMPILE]
        } else {
            &[ACL_CANN_ATTR_JIT_COMPILE]
        }
    }

    fn list_cann_attributes(&mut self, list: Ptr<*const aclCannAttr>, len: Ptr<usize>) -> Outcome {
        list.set(self.cann_attributes().as_ptr())?;
        len.set(self.cann_attributes().len())
    }

    fn cann_attribute(&mut self, attribute: aclCannAttr, out: Ptr<i32>) -> Outcome {
        let known = (ACL_CANN_ATTR_INF_NAN..=ACL_CANN_ATTR_JIT_COMPILE).contains(&attribute);
        ensure!(known, code::INVALID_PARAM, "there is no CANN attribute {attribute}");
        out.set(self.cann_attributes().contains(&attribute).into())
    }

    fn is_compatible(&mut self, soc: Option<&CStr>, out: Option<Ptr<i32>>) -> Outcome {
        let (Some(soc), Some(out)) = (soc, out) else {
            refuse!(code::PARAM_INVALID, "a pointer is null")
        };
        let Some(arch) = soc.to_str().ok().and_then(architecture) else {
            refuse!(code::PARAM_INVALID, "there is no chip {soc:?}")
        };
        out.set((arch == self.settings.product.chip().arch).into())
    }

    fn chip_figure(&mut self, id: u32, figure: aclDeviceInfo, out: Ptr<i64>) -> Outcome {
        self.device_index(0)?;
        let exists = (id as usize) < self.devices.len();
        ensure!(exists, code::INVALID_PARAM, "there is no device {id}");
        let chip = self.settings.product.chip();
        out.set(match figure {
            ACL_DEVICE_INFO_AI_CORE_NUM => chip.cube_cores,
            ACL_DEVICE_INFO_VECTOR_CORE_NUM => chip.vector_cores,
            ACL_DEVICE_INFO_L2_SIZE => chip.l2_mib << 20,
            _ => refuse!(code::INVALID_PARAM, "there is no device figure {figure}"),
        })
    }

    fn has_feature(&mut self, id: i32, feature: aclrtDevFeatureType, out: Ptr<i32>) -> Outcome {
        self.device_index(id)?;
        let product = self.settings.product;
        out.set(match feature {
            ACL_FEATURE_TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV => {
                self.context()?;
                (product.is_recent() || product == Product::AtlasInference).into()
            }
            ACL_FEATURE_SYSTEM_MEMQ_EVENT_CROSS_DEV => 1,
            _ => refuse!(code::PARAM_INVALID, "there is no device feature {feature}"),
        })
    }

    fn device_status(&mut self, id: i32, out: Ptr<aclrtDeviceStatus>) -> Outcome {
        let is_abnormal = self.devices[self.device_index(id)?].is_abnormal;
        out.set(if is_abnormal {
            ACL_RT_DEVICE_STATUS_ABNORMAL
        } else {
            ACL_RT_DEVICE_STATUS_NORMAL
        })
    }

    /// Each figure is -1, which is how the runtime says that it cannot be measured.
    fn utilization(&mut self, _id: i32, out: Ptr<aclrtUtilizationInfo>) -> Outcome {
        // SAFETY: the program sets this member before the call, and need not set the others.
        let extension = unsafe { (*out.as_ptr()).utilizationExtend };
        ensure!(extension.is_null(), code::INVALID_PARAM, "`utilizationExtend` must be null");
        out.set(aclrtUtilizationInfo {
            cubeUtilization: -1,
            vectorUtilization: -1,
            aicpuUtilization: -1,
            memoryUtilization: -1,
            utilizationExtend: extension,
        })
    }

    fn error_details(&mut self, id: i32, out: Ptr<aclrtErrorInfo>) -> Outcome {
        let first = match self.settings.product {
            Product::Atlas350 => Some(Release::V9_0),
            Product::AtlasA2 | Product::AtlasA3 => Some(Release::V9_1),
            _ => None,
        };
        let supported = first.is_some_and(|first| first <= self.settings.release);
        self.require(supported, "error details in this release")?;
        self.device_index(id)?;
        out.set(aclrtErrorInfo { errorType: ACL_RT_NO_ERROR, ..Default::default() })
    }
}

entry_points! {
    aclGetCannAttributeList(list: *mut *const aclCannAttr, len: *mut usize) => list_cann_attributes(list, len);
    aclGetCannAttribute(attribute: aclCannAttr, out: *mut i32) => cann_attribute(attribute, out);
    aclrtCheckArchCompatibility(soc: *const c_char, out: *mut i32) => is_compatible(soc, out);
    aclGetDeviceCapability(id: u32, figure: aclDeviceInfo, out: *mut i64) => chip_figure(id, figure, out);
    aclrtGetDeviceCapability(id: i32, feature: aclrtDevFeatureType, out: *mut i32) => has_feature(id, feature, out);
    aclrtQueryDeviceStatus(id: i32, out: *mut aclrtDeviceStatus) => device_status(id, out);
    aclrtGetDeviceUtilizationRate(id: i32, out: *mut aclrtUtilizationInfo) => utilization(id, out);
    aclrtGetErrorVerbose(id: i32, out: *mut aclrtErrorInfo) => error_details(id, out);
}
