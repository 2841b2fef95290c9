//! Each operator against NumPy's results, which `fixtures/generate.py` stored.

use aclrt::ops::{self, Element, Precision, Scalar, Tensor};
use aclrt::{Device, Product, Result, Stream};
use serde_json::Value;

use crate::common::fixtures::{Stored, float, int, items, with_type};
use crate::common::{self, Outcome};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Contiguous,
    /// Column-major, with gaps, at an offset that is not aligned.
    Scattered,
}

/// A tensor like `stored`. An output gets other values than those expected.
fn upload<T: Stored + Element>(
    device: &Device,
    stored: &Value,
    layout: Layout,
    is_output: bool,
) -> Result<Tensor> {
    let shape: Vec<_> = items(&stored["shape"]).iter().map(|len| int(len) as usize).collect();
    let filler = Value::from(99);
    let source = |value| T::parse(if is_output { &filler } else { value });
    let values: Vec<T> = items(&stored["values"]).iter().map(source).collect();
    let tensor = match layout {
        Layout::Contiguous => crate::tensor(device, &values, &shape)?,
        Layout::Scattered => scatter(device, &values, &shape)?,
    };
    match stored["type"].as_str() {
        Some("Bool") => tensor.reinterpret(ops::DataType::Bool),
        _ => Ok(tensor),
    }
}

fn scatter<T: Element>(device: &Device, values: &[T], shape: &[usize]) -> Result<Tensor> {
    const OFFSET: usize = 3;
    let stride = |axis| 2 * shape[..axis].iter().product::<usize>();
    let strides: Vec<_> = (0..shape.len()).map(stride).collect();
    let mut memory = vec![T::zeroed(); OFFSET + 2 * values.len()];
    for (mut index, &value) in values.iter().enumerate() {
        let mut at = OFFSET;
        for (len, stride) in shape.iter().zip(&strides).rev() {
            at += index % len * stride;
            index /= len;
        }
        memory[at] = value;
    }
    Tensor::strided(&device.buffer_from(&memory)?, shape, &strides, OFFSET)
}

fn compare<T: Stored + Element>(tensor: &Tensor, stored: &Value, context: &str) -> Result<()> {
    let got = tensor.reinterpret(T::TYPE)?.to_vec::<T>()?;
    let expected: Vec<T> = items(&stored["values"]).iter().map(T::parse).collect();
    let close = |(&got, &expected): (&T, &T)| got.is_close_to(expected);
    assert!(
        got.len() == expected.len() && got.iter().zip(&expected).all(close),
        "got {got:?} for {context}"
    );
    Ok(())
}

fn call(stream: &Stream, case: &Value, inputs: &[Tensor], outputs: &[Tensor]) -> Result<()> {
    match (case["operator"].as_str().unwrap(), inputs, outputs) {
        ("add", [a, b], [out]) => {
            let alpha = &case["alpha"];
            let alpha = alpha.as_i64().map_or((float(alpha) as f32).into(), Scalar::from);
            ops::add(stream, a, b, alpha, out)
        }
        ("mul", [a, b], [out]) => ops::mul(stream, a, b, out),
        ("cast", [x], [out]) => ops::cast(stream, x, out.data_type(), out),
        ("matmul", [a, b], [out]) => ops::matmul(stream, a, b, out, Precision::Keep),
        ("softmax", [x], [out]) => ops::softmax(stream, x, int(&case["axis"]), out),
        ("silu", [x], [out]) => ops::silu(stream, x, out),
        ("rms_norm", [x, gamma], [out, rstd]) => {
            ops::rms_norm(stream, x, gamma, float(&case["epsilon"]), out, rstd)
        }
        ("embedding", [weight, indices], [out]) => ops::embedding(stream, weight, indices, out),
        ("argmax", [x], [out]) => {
            ops::argmax(stream, x, int(&case["axis"]), case["keep"] == true, out)
        }
        _ => panic!("malformed case {case}"),
    }
}

fn needs_atlas_a2(case: &Value) -> bool {
    let input = |index: usize| &case["inputs"][index]["type"];
    case.to_string().contains("Bf16")
        || (case["operator"] == "matmul" && input(0) == "F32")
        || (case["operator"] == "rms_norm" && input(0) != input(1))
}

fn matches_numpy(operator: &str) -> Outcome {
    let device = common::device();
    if crate::lacks(&device, operator) {
        return Ok(());
    }
    let stream = device.stream()?;
    let is_older = matches!(
        device.product(),
        Product::AtlasInference | Product::AtlasTraining | Product::Atlas200I500A2
    );
    let mut cases: Vec<Value> = serde_json::from_str(include_str!("../fixtures/operators.json"))?;
    cases.retain(|case| case["operator"] == operator && !(is_older && needs_atlas_a2(case)));
    assert!(!cases.is_empty());
    for case in &cases {
        for layout in [Layout::Contiguous, Layout::Scattered] {
            let tensors = |side: &str, layout| -> Result<Vec<_>> {
                let make = |stored: &Value| {
                    with_type!(stored, upload(&device, stored, layout, side == "outputs"))
                };
                items(&case[side]).iter().map(make).collect()
            };
            let out_layout =
                if matches!(operator, "matmul" | "rms_norm") { Layout::Contiguous } else { layout };
            let outputs = tensors("outputs", out_layout)?;
            let context = format!("{layout:?} {case}");
            call(&stream, case, &tensors("inputs", layout)?, &outputs)
                .and_then(|()| stream.synchronize())
                .map_err(|error| format!("{error} for {context}"))?;
            for (tensor, stored) in outputs.iter().zip(items(&case["outputs"])) {
                with_type!(stored, compare(tensor, stored, &context))?;
            }
        }
    }
    Ok(())
}

macro_rules! tests {
    ($($test:ident: $operator:literal,)*) => {$(
        #[test]
        #[serial_test::serial]
        fn $test() -> Outcome {
            matches_numpy($operator)
        }
    )*};
}

tests! {
    add_matches_numpy: "add",
    mul_matches_numpy: "mul",
    cast_matches_numpy: "cast",
    matmul_matches_numpy: "matmul",
    softmax_matches_numpy: "softmax",
    silu_matches_numpy: "silu",
    rms_norm_matches_numpy: "rms_norm",
    embedding_matches_numpy: "embedding",
    argmax_matches_numpy: "argmax",
}
