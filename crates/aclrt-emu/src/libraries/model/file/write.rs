//! The graph of a model that has inputs and outputs, and nothing in between.

use prost::Message;
use prost::bytes::Bytes;

use super::messages::{
    Attribute, Graph, List, Model, Numbers, Operation, Table, Tensor, Value, key,
};
use super::{FORMATS, Layout, Port, Presets, TYPES};

fn encode(message: impl Message) -> Bytes {
    message.encode_to_vec().into()
}

fn attribute(name: &str, value: Value) -> Attribute {
    Attribute { name: name.to_owned().into(), value: encode(value) }
}

fn number(name: &str, number: usize) -> Attribute {
    attribute(name, Value { number: Some(number as i64), ..Value::default() })
}

fn list(name: &str, texts: Vec<Bytes>, numbers: &[i64]) -> Attribute {
    let list = Some(List { texts, numbers: numbers.to_vec() });
    attribute(name, Value { list, ..Value::default() })
}

fn name_of(port: &Port) -> Bytes {
    Bytes::copy_from_slice(port.name.to_bytes())
}

fn tensor(port: &Port) -> Bytes {
    let rows = port.ranges.iter().map(|range| Numbers { values: range.to_vec() }).collect();
    let ranges = Value { table: Some(Table { rows }), ..Value::default() };
    let format = FORMATS.iter().find(|known| known.1 == port.format).map(|known| known.0);
    encode(Tensor {
        data_type: TYPES.iter().find(|known| known.1 == port.data_type).map_or(0, |known| known.0),
        shape: Some(Numbers { values: port.dims.clone() }),
        format: format.unwrap_or_default().into(),
        attributes: vec![attribute(key::RANGES, ranges)],
        size: port.size as i64,
    })
}

fn input(index: usize, port: &Port, has_presets: bool) -> Operation {
    let mut attributes = vec![number(key::INDEX, index)];
    attributes.extend(has_presets.then(|| list(key::OPEN_DIMS, Vec::new(), &port.dims)));
    attributes.extend(port.image_dims.as_ref().map(|dims| list(key::IMAGE_DIMS, Vec::new(), dims)));
    let (inputs, outputs) = (vec![tensor(port)], vec![tensor(port)]);
    let (name, kind) = (name_of(port), "Data".into());
    Operation { name, kind, attributes, inputs, outputs, ..Operation::default() }
}

fn case(presets: &Presets, inputs: &[Port]) -> Operation {
    let order = presets.order.iter().map(|&position| name_of(&inputs[position])).collect();
    let mut attributes = vec![
        number(key::PRESET_KIND, presets.kind as usize),
        number(key::PRESET_COUNT, presets.values.len()),
        list(key::PRESET_ORDER, order, &[]),
    ];
    for (preset, values) in presets.values.iter().enumerate() {
        attributes.push(list(&format!("{}{preset}", key::PRESET), Vec::new(), values));
    }
    Operation { kind: "Case".into(), attributes, ..Operation::default() }
}

fn end(layout: &Layout) -> Operation {
    let mut lines = Vec::new();
    for (preset, outputs) in layout.presets.iter().flat_map(|it| &it.output_dims).enumerate() {
        for (output, dims) in outputs.iter().enumerate() {
            let dims: String = dims.iter().map(|len| format!(",{len}")).collect();
            lines.push(format!("{preset},{output}{dims}").into());
        }
    }
    Operation {
        kind: "NetOutput".into(),
        attributes: vec![list(key::PRESET_OUTPUTS, lines, &[])],
        source_names: layout.outputs.iter().map(name_of).collect(),
        source_ports: vec![0; layout.outputs.len()],
        inputs: layout.outputs.iter().map(tensor).collect(),
        ..Operation::default()
    }
}

pub(super) fn graph(layout: &Layout) -> Vec<u8> {
    let inputs = layout.inputs.iter().enumerate();
    let inputs = inputs.map(|(index, port)| input(index, port, layout.presets.is_some()));
    let case = layout.presets.as_ref().map(|presets| case(presets, &layout.inputs));
    let operations = inputs.chain(case).chain([end(layout)]).map(encode).collect();
    let names = layout.outputs.iter().map(name_of).collect();
    let model = Model {
        name: layout.name.clone().into(),
        graphs: vec![encode(Graph { operations })],
        attributes: vec![list(key::OUTPUT_NAMES, names, &[])],
    };
    model.encode_to_vec()
}
