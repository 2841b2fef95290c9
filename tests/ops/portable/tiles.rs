//! Weights in `FRACTAL_NZ`.

use aclrt::f16;
use aclrt::ops::{self, DataType, Format, Precision, Tensor};

use crate::common::{self, Outcome, assert_refused};
use crate::tensor;

/// Tiles a weight whose axes both need padding, and multiplies by it.
pub fn multiply_by_tiles(device: &aclrt::Device) -> Outcome {
    const N: usize = 20;
    const K: usize = 40;
    let stream = device.stream()?;
    let values: Vec<_> = (0..N * K).map(|index| f16::from_f32(index as f32)).collect();
    let weight = tensor(device, &values, &[N, K])?.to_tiled(&stream)?;
    assert_eq!((weight.format(), weight.bytes().len()), (Format::FractalNz, 32 * 48 * 2));
    assert_eq!(weight.to_vec::<f16>()?, values);
    // Row 17 and column 35 are in the third column of tiles.
    assert_eq!(weight.buffer::<f16>()?.to_vec()?[(2 * 32 + 17) * 16 + 3], values[17 * K + 35]);

    let transposed = weight.transpose(0, 1)?;
    let columns: Vec<_> = (0..K * N).map(|index| values[index % N * K + index / N]).collect();
    assert_eq!(transposed.to_vec::<f16>()?, columns);
    let identity: Vec<_> = (0..K * K).map(|at| f16::from(u8::from(at / K == at % K))).collect();
    let identity = tensor(device, &identity, &[K, K])?;
    for multiply in [ops::matmul_tiled, ops::mm] {
        let out = Tensor::new(&device.zeroed::<f16>(K * N)?, &[K, N])?;
        multiply(&stream, &identity, &transposed, &out, Precision::Keep)?;
        assert_eq!(out.to_vec::<f16>()?, columns);
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn tiled_weight_gives_the_same_product() -> Outcome {
    let device = common::device();
    if device.product().lacks_operator("aclnnMatmulWeightNz") {
        println!("skipped: needs the operator aclnnMatmulWeightNz");
        return Ok(());
    }
    multiply_by_tiles(&device)
}

#[test]
#[serial_test::serial]
fn padded_size_is_checked_against_the_buffer() -> Outcome {
    let device = common::device();
    let stream = device.stream()?;
    for (data_type, size) in
        [(DataType::F32, 5120), (DataType::F16, 3072), (DataType::I8, 2048), (DataType::I4, 1024)]
    {
        assert_eq!(Tensor::tiled_size(data_type, &[3, 20, 40])?, 3 * size);
        let bytes = device.buffer::<u8>(size)?;
        Tensor::from_tiles(&bytes, data_type, &[20, 40])?;
        let short = Tensor::from_tiles(&bytes.slice(..size - 1)?, data_type, &[20, 40]);
        assert_refused(short, &format!("need {size} bytes"));
    }
    let unpadded = Tensor::scratch(&stream, DataType::F16, &[20, 40])?;
    assert_refused(unpadded.with_format(Format::FractalNz), "the buffer has 1600");
    assert_refused(ops::tile_in_place(&stream, &unpadded), "the buffer has 1600");
    assert_refused(ops::tile_in_place(&stream, &unpadded.narrow(0, 1..3)?), "starts its buffer");
    for shape in [&[32][..], &[1, 32], &[2; 7]] {
        assert_refused(Tensor::tiled_size(DataType::F16, shape), "2 to 6 axes");
    }
    assert_refused(Tensor::tiled_size(DataType::F64, &[2, 2]), "no tiles of F64");
    assert_refused(Tensor::tiled_size(DataType::F16, &[usize::MAX, 2]), "overflow");
    Ok(())
}

#[test]
#[serial_test::serial]
fn tiles_are_never_taken_for_rows() -> Outcome {
    let device = common::device();
    let s = &device.stream()?;
    let rows = &Tensor::scratch(s, DataType::F16, &[16, 16])?;
    let tiles = &rows.with_format(Format::FractalNz)?;
    for view in
        [tiles.narrow(0, ..8), tiles.reshape(&[256]), tiles.unsqueeze(0), tiles.select(0, 0)]
    {
        assert_refused(view, "the only view of a tiled tensor");
    }
    assert_refused(tiles.with_format(Format::Nd), "is tiled");
    for (outcome, words) in [
        (ops::mul(s, rows, tiles, rows), "aclnnMul takes no tiled tensor"),
        (ops::cat(s, &[tiles], 0, rows), "aclnnCat takes no tiled tensor"),
        (ops::mm(s, rows, tiles, tiles, Precision::Keep), "aclnnMm takes no tiled tensor"),
        (ops::tile_in_place(s, tiles).map(drop), "not Nd"),
        (ops::format_cast(s, rows, rows), "between Nd and FractalNz"),
        (ops::format_cast(s, tiles, &rows.narrow(0, ..8)?), "keeps the type and shape"),
        (ops::format_cast(s, rows, &tiles.transpose(0, 1)?), "not transposed"),
    ] {
        assert_refused(outcome, words);
    }
    Ok(())
}
