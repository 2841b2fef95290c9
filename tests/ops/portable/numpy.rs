//! Each operator against NumPy's results.

use aclrt::{Device, Error, Product, Stream};
use serde_json::Value;

use crate::cases::{Call, cases, operator, tensors};
use crate::common::{self, Outcome};

/// Whether the vendor's pages give this product the operator, with the types of this case.
fn suits(product: Product, case: &Value) -> bool {
    let is_recent = matches!(product, Product::AtlasA2 | Product::AtlasA3 | Product::Atlas350);
    let (text, kind) = (case.to_string(), |index: usize| &case["arguments"][index]["type"]);
    let needs_recent = text.contains("Bf16")
        || text.contains("I4")
        || match case["operator"].as_str().unwrap() {
            "Matmul" => kind(0) == "F32",
            "RmsNorm" => kind(0) != kind(1),
            "AddRmsNorm" | "QuantMatmulV4" => true,
            _ => false,
        };
    // The newest product has fewer limits.
    let is_allowed = product == Product::Atlas350 && case["refused"] == true;
    !product.lacks_operator(&operator(case)) && (is_recent || !needs_recent) && !is_allowed
}

fn check(device: &Device, stream: &Stream, case: &Value, is_scattered: bool) -> Result<(), String> {
    let call = Call::upload(stream, case, is_scattered).map_err(|error| error.to_string())?;
    match (call.run(stream), case["refused"] == true) {
        (Ok(()), false) => {
            device.synchronize().map_err(|error| error.to_string()).and_then(|()| call.compare())
        }
        (Err(Error::Runtime(_) | Error::InvalidUse(_)), true) => Ok(()),
        (outcome, _) => Err(format!("the call gave {outcome:?}")),
    }
}

#[test]
#[serial_test::serial]
fn operators_match_numpy_and_refuse_what_is_past_their_limits() -> Outcome {
    let device = common::device();
    let stream = device.stream()?;
    let mut failures = Vec::new();
    for case in cases().iter().filter(|case| suits(device.product(), case)) {
        let layouts = if tensors::can_scatter(case) { &[false, true][..] } else { &[false] };
        for &is_scattered in layouts {
            if let Err(failure) = check(&device, &stream, case, is_scattered) {
                failures.push(format!("{failure}, with scattered = {is_scattered}, for {case}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    Ok(())
}
