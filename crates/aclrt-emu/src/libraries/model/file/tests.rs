//! Seeded property tests of the parser.

use std::io::Cursor;

use fastrand::Rng;
use prost::Message;
use prost::bytes::Bytes;

use super::super::ModelFile;
use super::messages::{Attribute, Graph, List, Model, Operation, Value, key};
use super::*;

fn parse(file: &[u8]) -> Outcome<Layout> {
    Layout::read(&mut Cursor::new(file))
}

/// A model of any kind, and whether it can have the old header.
fn any_model(random: &mut Rng) -> (ModelFile, bool) {
    let (mut model, kind) = (ModelFile::new(&"模型 ".repeat(random.usize(1..9))), random.u8(..5));
    let (open, inputs) = (if kind == 0 { 1 } else { -1 }, random.usize(1..4));
    for index in 0..inputs + random.usize(1..4) {
        let (name, data_type) = (format!("port {index}:0"), random.choice(TYPES).unwrap().1);
        let mut dims = vec![open, if kind == 2 { -1 } else { 2 }];
        dims.extend((0..random.usize(..3)).map(|_| random.i64(1..9)));
        model = match index < inputs {
            true => model.input(&name, data_type, &dims),
            false => model.output(&name, data_type, &dims),
        };
        model = model.format(random.choice(FORMATS).unwrap().1);
        if kind == 4 && random.bool() {
            model =
                model.ranges(&dims.iter().map(|&len| [len.max(1), len.max(5)]).collect::<Vec<_>>());
        }
    }
    let model = match kind {
        1 => model.batches(&[1, random.usize(2..9)]),
        2 => model.image_sizes(&[[2, 3], [random.usize(3..9), 4]]),
        3 => model.dims_presets(&[&vec![2; inputs], &vec![random.usize(3..9); inputs]]),
        _ => model,
    };
    (model, kind != 4)
}

fn any_file(random: &mut Rng) -> (Layout, Vec<u8>) {
    let (model, can_be_old) = any_model(random);
    let layout = model.layout();
    let file = layout.to_bytes(can_be_old && random.bool());
    (layout, file)
}

#[test]
fn what_is_written_is_read_back() {
    let mut random = Rng::with_seed(1);
    for _ in 0..200 {
        let (layout, file) = any_file(&mut random);
        assert_eq!(parse(&file).unwrap(), layout);
    }
}

#[test]
fn every_file_that_is_cut_short_is_refused() {
    let mut random = Rng::with_seed(2);
    for _ in 0..10 {
        let (_, file) = any_file(&mut random);
        assert!((0..file.len()).all(|len| parse(&file[..len]).is_err()));
    }
}

#[test]
fn damage_gives_an_error_or_a_layout_that_can_be_used() {
    let (mut random, mut refused) = (Rng::with_seed(3), 0);
    for _ in 0..100 {
        let (_, whole) = any_file(&mut random);
        for _ in 0..30 {
            let mut file = whole.clone();
            for _ in 0..random.usize(1..5) {
                let byte = random.u8(..);
                file[random.usize(..whole.len())] = random.choice([0, 0x7f, 0xff, byte]).unwrap();
            }
            let Ok(layout) = parse(&file) else {
                refused += 1;
                continue;
            };
            if let Some(presets) = &layout.presets {
                for (values, outputs) in presets.values.iter().zip(&presets.output_dims) {
                    assert_eq!(layout.input_dims(values).len(), layout.inputs.len());
                    assert_eq!(outputs.len(), layout.outputs.len());
                }
            }
        }
    }
    assert!((500..2900).contains(&refused), "{refused} of 3000");
}

#[test]
fn a_compressed_graph_gives_the_same_layout() {
    fn list(texts: Vec<Bytes>, numbers: Vec<i64>) -> Bytes {
        Value { list: Some(List { texts, numbers }), ..Value::default() }.encode_to_vec().into()
    }
    let mut random = Rng::with_seed(4);
    for _ in 0..20 {
        let layout = any_model(&mut random).0.layout();
        let mut model = Model::decode(&write::graph(&layout)[..]).unwrap();
        let mut graph = Graph::decode(model.graphs[0].clone()).unwrap();
        // With this start, the codes have two digits.
        let (mut names, mut texts) = (vec![Bytes::new(); 130], Vec::new());
        for stored in &mut graph.operations {
            let mut operation = Operation::decode(stored.clone()).unwrap();
            for Attribute { name, value } in &mut operation.attributes {
                let code = vec![0, (names.len() % 127 + 1) as u8, (names.len() / 127 + 1) as u8];
                names.push(std::mem::replace(name, code.into()));
                let own = Value::decode(value.clone()).unwrap().list.unwrap_or_default().texts;
                if !own.is_empty() {
                    *value = list(Vec::new(), (texts.len() as i64..).take(own.len()).collect());
                    texts.extend(own);
                }
            }
            *stored = operation.encode_to_vec().into();
        }
        model.graphs = vec![graph.encode_to_vec().into()];
        for (name, table) in [(key::CODED_NAMES, names), (key::CODED_TEXTS, texts)] {
            model.attributes.push(Attribute { name: name.into(), value: list(table, Vec::new()) });
        }
        let file = container::write("", layout.is_dynamic, false, &model.encode_to_vec());
        assert_eq!(parse(&file).unwrap(), layout);
    }
}
