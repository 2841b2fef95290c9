//! Damaged files, missing parts, and the example on a named file.

use std::fs;

use aclrt::model::Model;
use aclrt::sys::ACL_FLOAT;
use aclrt_emu::{Emulator, ModelFile};

use crate::common::{assert_refused, emulate};
use crate::{heap, incrementing, load, picking};

#[allow(dead_code, clippy::duplicate_mod, reason = "the example brings its `main` and `common`")]
#[path = "../../../examples/offline_model.rs"]
mod example;

/// Where the partition table of a file with the old header begins.
const TABLE: usize = 256;

/// A file with the old header, whose one partition is `graph`.
fn holding(graph: &[u8]) -> Vec<u8> {
    let mut file = picking().old_header().to_bytes()[..TABLE].to_vec();
    file[76..80].copy_from_slice(&(16 + graph.len() as u32).to_le_bytes());
    file.extend([1, 0, 0, graph.len() as u32].map(u32::to_le_bytes).as_flattened());
    [file, graph.into()].concat()
}

#[test]
fn damage_behind_the_header_is_refused_in_little_memory() {
    let (mut many_partitions, mut long_partition) = (holding(&[0; 64]), holding(&[0; 64]));
    many_partitions[TABLE..][..4].fill(0xff);
    long_partition[TABLE + 12..][..4].fill(0xff);
    emulate(Emulator::builder(), |rig| {
        for (file, words) in [
            (many_partitions, "too many partitions"),
            (long_partition, "past the end"),
            (holding(&[0; 1 << 20]), "graph is damaged"),
            // A graph that claims to be 2^62 bytes long.
            (holding(b"\x3a\x80\x80\x80\x80\x80\x80\x80\x80\x40"), "graph is damaged"),
        ] {
            assert_refused(Model::from_bytes(&rig.device, &file), words);
            assert_refused(Model::from_bytes(&rig.device, &file), "`--soc_version`");
            let peak = heap::peak_of(|| drop(aclrt_emu::model_name(&file)));
            assert!(peak as usize <= file.len() + 4096, "{words}: {peak} bytes");
        }
        Ok(())
    });
}

#[test]
fn a_million_empty_entries_are_counted_before_they_are_kept() {
    let file = holding(&b"\x5a\x00".repeat((1 << 20) + 1));
    let peak = heap::peak_of(|| {
        assert!(aclrt_emu::model_name(&file).unwrap_err().to_string().contains("at most 2^20"));
    });
    assert!(peak as usize <= file.len() + 4096, "{peak} bytes");
}

#[test]
fn a_model_with_no_stand_in_loads_and_says_what_a_run_needs() {
    emulate(Emulator::builder(), |rig| {
        let model = load(&rig.device, ModelFile::new("unknown").output("y", ACL_FLOAT, &[1]))?;
        assert_refused(model.infer(&rig.device.stream()?, &[]), "register_model(\"unknown\"");
        Ok(())
    });
}

#[test]
fn a_host_without_the_model_library_is_told_its_name() {
    emulate(Emulator::builder().without("aclmdlExecuteAsync"), |rig| {
        assert_refused(load(&rig.device, incrementing(&[1])), "libacl_mdl.so");
        Ok(())
    });
}

#[test]
fn the_example_runs_a_named_file_of_each_kind() {
    let file = |dims: &[i64]| {
        ModelFile::new("named").input("x", ACL_FLOAT, dims).output("y", ACL_FLOAT, dims)
    };
    emulate(Emulator::builder(), |rig| {
        let path = tempfile::NamedTempFile::new()?;
        for file in [file(&[2]), file(&[-1]).batches(&[2, 4]), file(&[-1]).ranges(&[[1, 9]])] {
            fs::write(&path, file.to_bytes())?;
            example::run_file(&rig.runtime, path.path(), 4)?;
        }
        assert_eq!(rig.emulator.calls_to("aclmdlExecuteAsync"), 12);
        Ok(())
    });
}
