//! Every example, with each of its calls failing in turn.

#![allow(dead_code, clippy::duplicate_mod, reason = "each example brings its `main` and `common`")]

use std::fs;
use std::path::Path;

pub use self::pipeline::common::check;

// Thousands of runs would bury a failure in their output.
macro_rules! print {
    ($($text:tt)*) => { drop(format!($($text)*)) };
}
macro_rules! println {
    () => { () };
    ($($text:tt)*) => { print!($($text)*) };
}
macro_rules! eprintln {
    ($($text:tt)*) => { print!($($text)*) };
}

macro_rules! examples {
    ($($name:ident, $path:literal, $workload:expr;)*) => {
        $(#[path = $path] mod $name;)*

        const LISTED: &[&str] = &[$(stringify!($name)),*];

        mod survives_each_failing_call {
            use super::*;

            $(#[test]
            fn $name() {
                let problems = crate::sweep::sweep($workload);
                assert!(problems.is_empty(), "{}", problems.join("\n"));
            })*
        }
    };
}

examples! {
    await_stream, "../../examples/await_stream.rs", |runtime| await_stream::run(runtime, 2);
    custom_kernel, "../../examples/custom_kernel.rs", |runtime| {
        custom_kernel::common::kernels::register_stand_ins();
        custom_kernel::run(runtime, 2)
    };
    decode, "../../examples/decode.rs", |runtime| decode::run(runtime, 1);
    doctor, "../../examples/doctor.rs", |runtime| doctor::run(runtime, 2);
    event_operation, "../../examples/event_operation.rs", |runtime| event_operation::run(runtime, 3);
    events, "../../examples/events.rs", |runtime| events::run(runtime, 2);
    // With the wait: without it, the example is there to fail.
    find_race, "../../crates/aclrt-emu/examples/find_race.rs",
        |runtime| check("y", &find_race::upload_then_copy(runtime, true)?, &[1.0; 256]);
    first_copy, "../../examples/first_copy.rs",
        |runtime| check("y", &first_copy::run(runtime)?, &[1.0, 2.0, 3.0]);
    first_graph, "../../examples/first_graph.rs",
        |runtime| check("outputs", &first_graph::run(runtime)?, &[10, 20, 30]);
    first_kernel, "../../examples/first_kernel.rs", |runtime| {
        first_kernel::register_stand_in();
        check("squares", &first_kernel::run(runtime)?, &[0, 1, 4, 9])
    };
    graph_cache, "../../examples/graph_cache.rs", |runtime| graph_cache::run(runtime, 5);
    graph_inspect, "../../examples/graph_inspect.rs", |runtime| graph_inspect::run(runtime, 2);
    graph_update, "../../examples/graph_update.rs", |runtime| graph_update::run(runtime, 3);
    offline_model, "../../examples/offline_model.rs", |runtime| offline_model::run(runtime, 3);
    pipeline, "../../examples/pipeline.rs", |runtime| pipeline::run(runtime, 3);
    tensor_parallel, "../../examples/tensor_parallel.rs", |runtime| tensor_parallel::run(runtime, 1);
}

#[test]
fn every_example_is_listed() -> std::io::Result<()> {
    for folder in ["examples", "crates/aclrt-emu/examples"] {
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))? {
            let path = entry?.path();
            if path.extension() == Some("rs".as_ref()) || path.join("main.rs").exists() {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                assert!(LISTED.contains(&&*name), "add {path:?} to {}", file!());
            }
        }
    }
    Ok(())
}
