//! Reading tasks, and exporting them.

use std::fs;
use std::process::Command;

use aclrt::{EventFlags, Graph, JsonDetail, RecordFlag, Result, TaskParams, WaitFlag, sys};
use aclrt_emu::{Emulator, Fault, RecordLayout};
use serde_json::Value;

use super::{foreign, on_a2};
use crate::common::{Rig, emulate};
use crate::{counter, params_of};

#[test]
fn event_parameters_are_read_in_each_layout() {
    for &layout in RecordLayout::ALL {
        emulate(Emulator::builder().record_layout(layout), |rig| {
            let event = |flags| rig.device.event(flags);
            let latch = rig.device.resettable_event(EventFlags::EXTERNAL)?;
            let (out, into) = (event(EventFlags::SYNC)?, event(EventFlags::SYNC)?);
            let graph = rig.device.capture(|capture| {
                let stream = capture.stream();
                stream.record(&event(EventFlags::SYNC | EventFlags::TIME_LINE)?)?;
                stream.record(&latch)?;
                // SAFETY: the handles are live, and the events outlive the graph.
                unsafe {
                    foreign!(rig, aclrtRecordEventWithFlag(out.as_raw(), stream.as_raw(), 1));
                    foreign!(
                        rig,
                        aclrtStreamWaitEventWithFlag(stream.as_raw(), into.as_raw(), 0, 1)
                    );
                }
                stream.reset(&latch)
            })?;
            use TaskParams::{EventRecord, EventReset, EventWait};
            let params = params_of(&graph)?;
            let [
                EventRecord(plain),
                EventRecord(classic),
                EventRecord(record),
                EventWait(wait),
                EventReset(reset),
                ..,
            ] = params[..]
            else {
                panic!("{params:?}")
            };
            assert_eq!(
                (plain.event_flags, plain.record_flag),
                (EventFlags::SYNC, RecordFlag::Default)
            );
            assert_eq!(
                (classic.event_flags, classic.record_flag),
                (EventFlags::EXTERNAL, RecordFlag::Default)
            );
            assert_eq!((reset.event, reset.event_flags), (classic.event, EventFlags::EXTERNAL));
            assert_eq!(
                (record.event_flags, wait.event_flags),
                (EventFlags::SYNC, EventFlags::SYNC)
            );
            // The betas have no place for these flags.
            let expected = match layout {
                RecordLayout::Beta => (RecordFlag::Default, WaitFlag::Default),
                _ => (RecordFlag::External, WaitFlag::External),
            };
            assert_eq!((record.record_flag, wait.wait_flag), expected, "{layout:?}");
            Ok(())
        });
    }
}

#[test]
fn external_record_is_recognised_although_its_type_is_misreported() {
    on_a2(|rig| {
        let event = rig.device.event(EventFlags::SYNC)?;
        let graph = rig.device.capture(|capture| {
            // SAFETY: the handles are live, and the event outlives the graph.
            unsafe {
                foreign!(
                    rig,
                    aclrtRecordEventWithFlag(event.as_raw(), capture.stream().as_raw(), 1)
                )
            };
            Ok(())
        })?;
        let (task, mut reported) = (&graph.tasks()?[0], sys::ACL_MODEL_RI_TASK_KERNEL);
        // SAFETY: the task is live, and `reported` outlives the call.
        unsafe { foreign!(rig, aclmdlRITaskGetType(task.as_raw(), &mut reported)) };
        assert_eq!(reported, sys::ACL_MODEL_RI_TASK_DEFAULT);
        assert!(matches!(task.params()?, TaskParams::EventRecord(_)));
        Ok(())
    });
}

#[test]
fn kernel_task_that_cannot_be_read_is_an_error_and_not_opaque() {
    on_a2(|rig| {
        let (graph, _) = counter(&rig.device, &rig.kernels())?;
        rig.emulator.inject(Fault::call("aclmdlRITaskGetParams", sys::ACL_ERROR_RT_PARAM_INVALID));
        assert!(graph.tasks().is_err());
        assert_eq!(graph.tasks()?.len(), 1);
        Ok(())
    });
}

#[test]
fn kernel_that_the_runtime_cannot_name_is_listed_without_a_name() {
    on_a2(|rig| {
        let (graph, _) = counter(&rig.device, &rig.kernels())?;
        rig.emulator.inject(Fault::call("aclrtGetFunctionName", sys::ACL_ERROR_RT_INVALID_HANDLE));
        let params = params_of(&graph)?;
        assert!(matches!(&params[..], [TaskParams::Kernel(kernel)] if kernel.name.is_empty()));
        Ok(())
    });
}

const AWKWARD: &str = "a\"]; x -> y [label=\"\\N &lt; <b>\n\"},{\"name\":\"z\\";

/// A graph of two launches, in which everything has an awkward name.
fn awkward(rig: &Rig) -> Result<Graph> {
    aclrt_emu::register_kernel(AWKWARD, &[4], |_| Ok(()));
    let kernel = rig.device.load_binary(&aclrt_emu::image())?.kernel(AWKWARD)?;
    let graph = rig.device.capture(|capture| {
        // SAFETY: the kernel takes a `u32`, and touches no memory.
        (0..2u32).try_for_each(|value| unsafe { capture.stream().launch(&kernel, 1, (value,)) })
    })?;
    graph.set_name(AWKWARD)?;
    Ok(graph)
}

#[test]
fn names_stay_text_in_json() {
    on_a2(|rig| {
        let tasks: Vec<Value> =
            serde_json::from_str(&awkward(rig)?.to_json(JsonDetail::Arguments)?)?;
        let names: Vec<_> = tasks.iter().map(|task| &task["name"]).collect();
        assert_eq!(names, [AWKWARD; 2]);
        Ok(())
    });
}

#[test]
fn names_stay_text_in_dot() {
    on_a2(|rig| {
        let dot = awkward(rig)?.to_dot()?;
        let escaped = r#"a\"]; x -> y [label=\"\\N &amp;lt; <b>\n\"},{\"name\":\"z\\"#;
        assert_eq!(dot.matches(escaped).count(), 3, "{dot}");

        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, dot)?;
        let Ok(output) = Command::new("dot").arg("-Tjson").arg(file.path()).output() else {
            println!("skipped the rendering: Graphviz is not installed");
            return Ok(());
        };
        let drawing: Value = serde_json::from_slice(&output.stdout)?;
        let shown = |object: &Value| {
            let steps = object["_ldraw_"].as_array().unwrap();
            steps.iter().filter_map(|step| step["text"].as_str()).collect::<Vec<_>>().join("\n")
        };
        assert_eq!(shown(&drawing), AWKWARD);
        let objects: Vec<_> = drawing["objects"].as_array().unwrap().iter().map(shown).collect();
        let launch = |index| format!("{index}: {AWKWARD}\nblocks: 1");
        assert_eq!(objects, ["stream 0".into(), launch(0), launch(1)]);
        Ok(())
    });
}
