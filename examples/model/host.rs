//! The model in plain Rust, as the reference for the device.

use super::{EPSILON, HEAD_WIDTH, HEADS, LAYERS, Layer, WIDTH, Weights};

/// The `count` tokens that greedily follow `prompt`.
pub fn generate(weights: &Weights, prompt: &[i32], count: usize) -> Result<Vec<i32>, String> {
    let mut caches: [Cache; LAYERS] = Default::default();
    let mut tokens = prompt.to_vec();
    for position in 0..super::steps(prompt, count)? {
        let mut x = row(&weights.tokens, tokens[position] as usize).to_vec();
        add(&mut x, row(&weights.positions, position));
        for (layer, cache) in weights.layers.iter().zip(&mut caches) {
            let attended = attention(layer, cache, &norm(&x, &layer.attention_norm));
            add(&mut x, &attended);
            let mixed = mlp(layer, &norm(&x, &layer.mlp_norm));
            add(&mut x, &mixed);
        }
        if position + 1 == tokens.len() {
            let logits = linear(&weights.logits, &norm(&x, &weights.final_norm));
            let best = (0..).zip(logits).max_by(|a, b| a.1.total_cmp(&b.1));
            tokens.extend(best.map(|(token, _)| token));
        }
    }
    Ok(tokens.split_off(prompt.len()))
}

/// One layer's key and value for each position so far.
#[derive(Default)]
struct Cache {
    keys: Vec<Vec<f32>>,
    values: Vec<Vec<f32>>,
}

fn attention(layer: &Layer, cache: &mut Cache, x: &[f32]) -> Vec<f32> {
    let query = linear(&layer.query, x);
    cache.keys.push(linear(&layer.key, x));
    cache.values.push(linear(&layer.value, x));
    let mut attended = Vec::new();
    for head in (0..HEADS).map(|head| head * HEAD_WIDTH..(head + 1) * HEAD_WIDTH) {
        let score = |key: &Vec<f32>| dot(&query[head.clone()], &key[head.clone()]);
        let scores = cache.keys.iter().map(score);
        let shares: Vec<_> =
            scores.map(|score| (score / (HEAD_WIDTH as f32).sqrt()).exp()).collect();
        let total: f32 = shares.iter().sum();
        attended.extend(head.map(|column| {
            let values: Vec<_> = cache.values.iter().map(|value| value[column]).collect();
            dot(&shares, &values) / total
        }));
    }
    linear(&layer.output, &attended)
}

fn mlp(layer: &Layer, x: &[f32]) -> Vec<f32> {
    let pairs = linear(&layer.gate, x).into_iter().zip(linear(&layer.up, x));
    let gated: Vec<_> = pairs.map(|(gate, up)| gate / (1.0 + (-gate).exp()) * up).collect();
    linear(&layer.down, &gated)
}

fn norm(x: &[f32], gains: &[f32]) -> Vec<f32> {
    let size = (dot(x, x) / x.len() as f32 + EPSILON).sqrt();
    x.iter().zip(gains).map(|(x, gain)| x / size * gain).collect()
}

fn linear(matrix: &[f32], x: &[f32]) -> Vec<f32> {
    matrix.chunks(x.len()).map(|row| dot(row, x)).collect()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(x: &mut [f32], other: &[f32]) {
    x.iter_mut().zip(other).for_each(|(x, other)| *x += other);
}

fn row(matrix: &[f32], index: usize) -> &[f32] {
    &matrix[index * WIDTH..][..WIDTH]
}
