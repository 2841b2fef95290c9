//! The operators' arithmetic, on values in row-major order.

use super::number::Number;

/// Multiplies each of `batches` matrices of `rows` × `inner` by one of `inner` × `columns`.
pub(super) fn matmul(
    a: &[f64],
    b: &[f64],
    [batches, rows, inner, columns]: [usize; 4],
) -> Vec<f64> {
    let mut out = vec![0.0; batches * rows * columns];
    for (row, sums) in out.chunks_mut(columns.max(1)).enumerate() {
        let matrix = &b[row / rows * inner * columns..];
        for (factor, b_row) in a[row * inner..][..inner].iter().zip(matrix.chunks(columns)) {
            for (sum, value) in sums.iter_mut().zip(b_row) {
                *sum += factor * value;
            }
        }
    }
    out
}

pub(super) fn softmax(row: &mut [f64]) {
    let greatest = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    row.iter_mut().for_each(|x| *x = (*x - greatest).exp());
    let sum: f64 = row.iter().sum();
    row.iter_mut().for_each(|x| *x /= sum);
}

pub(super) fn silu(x: f64) -> f64 {
    x / (1.0 + (-x).exp())
}

/// Normalises `row`, and gives the factor.
pub(super) fn rms_norm(row: &mut [f64], gamma: &[f64], epsilon: f64) -> f64 {
    let mean = row.iter().map(|x| x * x).sum::<f64>() / row.len() as f64;
    let rstd = (mean + epsilon).sqrt().recip();
    for (x, gamma) in row.iter_mut().zip(gamma) {
        *x *= rstd * gamma;
    }
    rstd
}

/// The first of the greatest values, which the vendor does not promise.
pub(super) fn argmax(row: &[Number]) -> Number {
    let keep_greater = |best, index| if row[index] > row[best] { index } else { best };
    Number::Int((0..row.len()).fold(0, keep_greater) as i64)
}
