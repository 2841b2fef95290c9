//! Calls of each operator with NumPy's results, which `tools/operator_fixtures` stored.

mod calls;
pub mod tensors;

pub use calls::Call;
use serde_json::Value;

pub fn cases() -> Vec<Value> {
    serde_json::from_str(include_str!("../fixtures/operators.json")).unwrap()
}

pub fn operator(case: &Value) -> String {
    format!("aclnn{}", case["operator"].as_str().unwrap())
}
