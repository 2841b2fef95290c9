//! The parts of the graph's protobuf messages that describe inputs and outputs.
//!
//! A repeated message is kept as bytes, which are a view of the file, and is decoded when its turn
//! comes. So memory does not grow with the many operations that are of no interest.

use prost::Message;
use prost::bytes::Bytes;

/// Counts the entries of a [`Model`] or a [`Graph`], in no memory.
#[derive(Message)]
pub(super) struct Census {
    #[prost(message, repeated, tag = "6")]
    pub operations: Vec<()>,
    #[prost(message, repeated, tag = "7")]
    pub graphs: Vec<()>,
    #[prost(message, repeated, tag = "11")]
    pub attributes: Vec<()>,
}

#[derive(Message)]
pub(super) struct Model {
    #[prost(bytes = "bytes", tag = "1")]
    pub name: Bytes,
    #[prost(bytes = "bytes", repeated, tag = "7")]
    pub graphs: Vec<Bytes>,
    #[prost(message, repeated, tag = "11")]
    pub attributes: Vec<Attribute>,
}

#[derive(Message)]
pub(super) struct Graph {
    #[prost(bytes = "bytes", repeated, tag = "6")]
    pub operations: Vec<Bytes>,
}

/// The one field of an [`Operation`] that says whether the rest is of interest.
#[derive(Message)]
pub(super) struct OperationKind {
    #[prost(bytes = "bytes", tag = "2")]
    pub kind: Bytes,
}

#[derive(Message)]
pub(super) struct Operation {
    #[prost(bytes = "bytes", tag = "1")]
    pub name: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    pub kind: Bytes,
    #[prost(message, repeated, tag = "10")]
    pub attributes: Vec<Attribute>,
    #[prost(bytes = "bytes", repeated, tag = "24")]
    pub source_names: Vec<Bytes>,
    #[prost(int64, repeated, tag = "25")]
    pub source_ports: Vec<i64>,
    /// Each is a [`Tensor`].
    #[prost(bytes = "bytes", repeated, tag = "33")]
    pub inputs: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "34")]
    pub outputs: Vec<Bytes>,
}

#[derive(Message)]
pub(super) struct Tensor {
    #[prost(int32, tag = "2")]
    pub data_type: i32,
    #[prost(message, optional, tag = "3")]
    pub shape: Option<Numbers>,
    #[prost(bytes = "bytes", tag = "4")]
    pub format: Bytes,
    #[prost(message, repeated, tag = "5")]
    pub attributes: Vec<Attribute>,
    #[prost(int64, tag = "10")]
    pub size: i64,
}

#[derive(Message)]
pub(super) struct Numbers {
    #[prost(int64, repeated, tag = "1")]
    pub values: Vec<i64>,
}

/// An entry of a map from names to [`Value`]s.
#[derive(Message)]
pub(super) struct Attribute {
    #[prost(bytes = "bytes", tag = "1")]
    pub name: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    pub value: Bytes,
}

#[derive(Message)]
pub(super) struct Value {
    #[prost(message, optional, tag = "1")]
    pub list: Option<List>,
    #[prost(int64, optional, tag = "3")]
    pub number: Option<i64>,
    #[prost(message, optional, tag = "14")]
    pub table: Option<Table>,
}

#[derive(Message)]
pub(super) struct List {
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub texts: Vec<Bytes>,
    #[prost(int64, repeated, tag = "3")]
    pub numbers: Vec<i64>,
}

#[derive(Message)]
pub(super) struct Table {
    #[prost(message, repeated, tag = "1")]
    pub rows: Vec<Numbers>,
}

/// The names of attributes.
pub(super) mod key {
    pub const OUTPUT_NAMES: &str = "attr_model_out_nodes_name";
    /// The tables of a compressed graph, in which numbers stand for names and for texts.
    pub const CODED_NAMES: &str = "attr_name_enum";
    pub const CODED_TEXTS: &str = "attr_value_enum";
    pub const INDEX: &str = "index";
    pub const OPEN_DIMS: &str = "_mbatch_origin_input_dims";
    pub const IMAGE_DIMS: &str = "input_dims";
    pub const SPECIAL_SIZE: &str = "_special_input_size";
    pub const RANGES: &str = "shape_range";
    pub const PRESET_KIND: &str = "mbatch_dynamic_type";
    pub const PRESET_COUNT: &str = "_batch_num";
    /// Followed by the preset's number.
    pub const PRESET: &str = "_pred_value_";
    pub const PRESET_ORDER: &str = "user_designate_shape_order";
    pub const PRESET_OUTPUTS: &str = "_dynamic_output_dims";
}
