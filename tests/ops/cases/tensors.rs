//! The fixture's tensors: making their values, placing them in memory, and comparing them.

use aclrt::ops::{DataType, Element, Tensor};
use aclrt::{Result, Stream, bf16, f16};
use serde_json::Value;

use crate::common::fixtures::{int, items};

pub fn data_type(name: &Value) -> DataType {
    use DataType::*;
    let mut types = [F16, Bf16, F32, F64, I4, I8, I16, I32, I64, U8, U64, Bool].into_iter();
    types.find(|kind| *name == format!("{kind:?}")).unwrap()
}

/// JSON has no infinity or NaN, so those are text.
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| value.as_str().unwrap().parse().unwrap())
}

fn shape(stored: &Value) -> Vec<usize> {
    items(&stored["shape"]).iter().map(|len| int(len) as usize).collect()
}

/// Whether any tensor of a case, or any part of one, is as `test` asks.
fn any_tensor(value: &Value, test: fn(&Value) -> bool) -> bool {
    match value {
        Value::Object(fields) if fields.contains_key("shape") => test(value),
        Value::Object(fields) => fields.values().any(|field| any_tensor(field, test)),
        Value::Array(items) => items.iter().any(|item| any_tensor(item, test)),
        _ => false,
    }
}

pub fn can_scatter(case: &Value) -> bool {
    any_tensor(case, |stored| stored["layout"].is_null()) && !is_large(case)
}

pub fn is_large(case: &Value) -> bool {
    any_tensor(case, |stored| shape(stored).iter().product::<usize>() > 5000)
}

/// The bytes of the value at each row-major position. An output starts as 99s.
fn encode(stored: &Value, kind: DataType, at: usize) -> [u8; 8] {
    let (exact, float) =
        if let Some([seed, low, high]) = stored["draw"].as_array().map(Vec::as_slice) {
            let mixed = (at as u32 + 977 * int(seed) as u32 + 1).wrapping_mul(2654435761);
            let drawn = i64::from((mixed ^ (mixed >> 15)).wrapping_mul(2246822519) >> 13)
                % (int(high) - int(low))
                + int(low);
            (drawn, drawn as f64 / 64.0)
        } else {
            stored["values"]
                .get(at)
                .map_or((99, 99.0), |value| (value.as_i64().unwrap_or(0), number(value)))
        };
    let bits = match kind {
        DataType::F16 => f16::from_f64(float).to_bits().into(),
        DataType::Bf16 => bf16::from_f64(float).to_bits().into(),
        DataType::F32 => (float as f32).to_bits().into(),
        DataType::F64 => float.to_bits(),
        _ => exact as u64,
    };
    bits.to_le_bytes()
}

/// Unless the fixture fixes its layout, a scattered tensor is column-major, with gaps, at an offset
/// that is not aligned.
pub fn upload(stream: &Stream, stored: &Value, is_scattered: bool) -> Result<Tensor> {
    let (device, kind, shape) = (stream.device(), data_type(&stored["type"]), shape(stored));
    if stored["triangle"] == true {
        let mut mask = vec![0; shape[0] * shape[1]];
        mask.chunks_mut(shape[1]).enumerate().for_each(|(row, mask)| mask[row + 1..].fill(1));
        return Tensor::from_bytes(&device.buffer_from(&mask)?, kind, &shape);
    }
    let (len, layout): (usize, _) = (shape.iter().product(), stored["layout"].as_str());
    let is_scattered = is_scattered && layout.is_none() && kind != DataType::I4;
    let (offset, gap) = if is_scattered { (3, 2) } else { (0, 1) };
    let is_column_major = is_scattered || layout == Some("transposed");
    let stride = |axis| {
        gap * if is_column_major { &shape[..axis] } else { &shape[axis + 1..] }
            .iter()
            .product::<usize>()
    };
    let strides: Vec<_> = (0..shape.len()).map(stride).collect();

    let size = if kind == DataType::I4 { 1 } else { kind.size() };
    let mut bytes = vec![0; (offset + gap * len) * size];
    for index in 0..len {
        let (mut at, mut rest) = (offset, index);
        for (len, stride) in shape.iter().zip(&strides).rev() {
            (at, rest) = (at + rest % len * stride, rest / len);
        }
        bytes[at * size..][..size].copy_from_slice(&encode(stored, kind, index)[..size]);
    }
    if kind == DataType::I4 {
        bytes = bytes.chunks(2).map(|pair| pair[0] & 15 | pair[pair.len() - 1] << 4).collect();
    }
    let bytes = device.buffer_from(&bytes)?;
    if is_scattered {
        let tensor = match size {
            1 => Tensor::strided(&bytes, &shape, &strides, offset),
            2 => Tensor::strided(&bytes.cast::<u16>()?, &shape, &strides, offset),
            4 => Tensor::strided(&bytes.cast::<u32>()?, &shape, &strides, offset),
            _ => Tensor::strided(&bytes.cast::<u64>()?, &shape, &strides, offset),
        };
        return tensor?.reinterpret(kind);
    }
    match layout {
        Some("transposed") => {
            Tensor::from_bytes(&bytes, kind, &[shape[1], shape[0]])?.transpose(0, 1)
        }
        Some("tiled") => Tensor::from_bytes(&bytes, kind, &shape)?.to_tiled(stream),
        _ => Tensor::from_bytes(&bytes, kind, &shape),
    }
}

fn download<T: Element, U>(tensor: &Tensor, convert: fn(T) -> U) -> Result<Vec<U>> {
    Ok(tensor.reinterpret(T::TYPE)?.to_vec()?.into_iter().map(convert).collect())
}

/// Compares a tensor with the values that the fixture expects of it, if any.
pub fn compare(tensor: &Tensor, stored: &Value) -> Result<Option<String>> {
    fn differ<T: std::fmt::Debug>(
        got: Vec<T>,
        stored: &Value,
        fits: impl Fn(&T, &Value) -> bool,
    ) -> Option<String> {
        let got: Vec<_> =
            got.into_iter().step_by(stored["step"].as_u64().unwrap_or(1) as usize).collect();
        let expected = items(&stored["expect"]);
        let is_same = got.len() == expected.len()
            && got.iter().zip(expected).all(|(got, expected)| fits(got, expected));
        (!is_same).then(|| format!("got {got:?} in place of {}", stored["expect"]))
    }
    if stored["expect"].is_null() {
        return Ok(None);
    }
    let exact = |got: Vec<i64>| differ(got, stored, |got, expected| *got == int(expected));
    let close = |got: Vec<f64>, tolerance: f64| {
        differ(got, stored, |&got, expected| {
            let expected = number(expected);
            got == expected
                || (expected.is_finite()
                    && (got - expected).abs() <= tolerance * (expected.abs() + 0.1))
        })
    };
    Ok(match tensor.data_type() {
        DataType::F16 => close(download::<f16, _>(tensor, f64::from)?, 2e-3),
        DataType::Bf16 => close(download::<bf16, _>(tensor, f64::from)?, 1.6e-2),
        DataType::F32 => close(download::<f32, _>(tensor, f64::from)?, 1e-5),
        DataType::F64 => close(tensor.to_vec()?, 1e-12),
        DataType::I4 => {
            let bytes = tensor.bytes().cast::<i8>()?.to_vec()?;
            exact(
                bytes
                    .into_iter()
                    .flat_map(|byte| [byte << 4 >> 4, byte >> 4])
                    .map(i64::from)
                    .collect(),
            )
        }
        DataType::I8 | DataType::Bool => exact(download::<i8, _>(tensor, i64::from)?),
        DataType::I16 => exact(download::<i16, _>(tensor, i64::from)?),
        DataType::I32 => exact(download::<i32, _>(tensor, i64::from)?),
        _ => exact(tensor.to_vec()?),
    })
}
