//! Each planted bug gives a finding that says where it is, and harms nothing else.

use std::time::Duration;

use aclrt::Compiled;
use aclrt_emu::FindingKind::{self, *};
use aclrt_emu::{Builder, Finding};

use super::{case, has_compiler, settings, source};
use crate::common::{Outcome, Rig};

const BUGS: &str = include_str!("bugs.asc");

fn compile() -> aclrt::Result<Compiled> {
    Rig::with(settings()).device.compile(&source("bugs.asc", BUGS))
}

/// Runs one case on three blocks, and gives its only finding.
fn finding_of(compiled: &Compiled, settings: Builder, name: &str) -> aclrt::Result<Finding> {
    let Rig { emulator, device, .. } = Rig::with(settings);
    let (buggy, stream) = (compiled.load(&device)?.kernel("buggy")?, device.stream()?);
    let x = device.zeroed::<f32>(32)?;
    let mut unwritten = std::ptr::null_mut();
    let malloc = device.library().api().aclrtMalloc.unwrap();
    // SAFETY: `unwritten` outlives the call, and the emulator frees the memory when it ends.
    assert_eq!(device.with_context(|| unsafe { malloc(&mut unwritten, 32, 0) })?, 0);
    let paused = emulator.pause_all();
    let other = device.stream()?;
    if name == "other stream" {
        other.fill(&x, 0.0)?;
    }
    // SAFETY: the emulator checks each access, and runs the kernel in a process of its own.
    unsafe { stream.launch(&buggy, 3, (case(name), &x, aclrt::DeviceAddress(unwritten as u64))) }?;
    drop(paused);
    emulator.wait_until_idle();
    let error = stream.synchronize().expect_err(name).to_string();
    let [finding] = &emulator.findings()[..] else { panic!("{name}: {:#?}", emulator.findings()) };
    assert!(error.contains(&finding.message), "{name}: {error}");
    Ok(finding.clone())
}

#[track_caller]
fn assert_names(finding: &Finding, (name, kind, words): (&str, FindingKind, &str), line: &str) {
    let line = 1 + BUGS.lines().position(|text| text.contains(line)).unwrap();
    assert_eq!(finding.kind, kind, "{name}: {finding}");
    for part in [words, "kernel `buggy`", &format!("(block 2, at bugs.asc:{line}")] {
        assert!(finding.message.contains(part), "{name}: no {part:?} in {finding}");
    }
}

#[test]
fn each_planted_bug_is_found_with_its_kernel_block_and_line() -> Outcome {
    let bugs = [
        ("same bytes", Race, "blocks 0 and 2 of"),
        ("same word", Race, "both write 4 bytes"),
        ("past the allocation", OutOfBounds, "reads 32 bytes at"),
        (
            "past the declared size",
            OutOfBounds,
            "bytes 0..64 of a global buffer that SetGlobalBuffer gave 52",
        ),
        ("pointer past the end", OutOfBounds, "reads 4 bytes at"),
        ("pointer before the start", OutOfBounds, "writes 4 bytes at"),
        ("unset global", OutOfBounds, "null or not set"),
        ("past the tile", OutOfBounds, "Adds reaches bytes 64..68 of a local buffer of 64"),
        ("past the TBuf", OutOfBounds, "SetValue reaches bytes 64..68"),
        ("stride past the tile", OutOfBounds, "Duplicate reaches bytes 64..68"),
        (
            "too much local memory",
            OutOfBounds,
            "needs 196864 bytes of local memory in all, and a core has 196608",
        ),
        (
            "misaligned operand",
            Misuse,
            "Abs needs a local address that is aligned to 32 bytes, and gets 4",
        ),
        ("misaligned copy", Misuse, "DataCopyPad needs a local address that is aligned"),
        ("mask too long", Misuse, "a mask of 65 elements, and a repeat has 64"),
        ("negative count", Misuse, "cannot work on -1 elements"),
        ("unset local", Misuse, "has no memory"),
        ("missing FreeTensor", Misuse, "all 2 buffers of its queue in use"),
        ("full queue", Misuse, "full, at a depth of 1"),
        ("empty queue", Misuse, "DeQue finds its queue empty"),
        ("wrong queue", Misuse, "not from this queue"),
        ("unset queue", Misuse, "before InitBuffer"),
        ("freed twice", Misuse, "FreeTensor uses a tensor after FreeTensor"),
        ("used after free", Misuse, "Abs uses a tensor after FreeTensor"),
        ("missing DeQue", Misuse, "between EnQue and DeQue"),
        ("too many buffers", Misuse, "its position 9 in all"),
        ("second pipe", Misuse, "a second TPipe"),
        ("missing SetFlag", Stall, "no SetFlag has set"),
        ("lone SyncAll", Stall, "waits for 3 blocks, and only 1 reach it"),
        ("uninitialized", Uninitialized, "which nothing has written"),
        ("null pointer", OutOfBounds, "the address 0,"),
        ("assertion", Misuse, "`zero > 0` fails"),
        ("address from memory", Misuse, "only through a GlobalTensor"),
    ];
    if !has_compiler() {
        return Ok(());
    }
    let compiled = compile()?;
    for bug in bugs {
        assert_names(&finding_of(&compiled, settings(), bug.0)?, bug, &format!("{:?}", bug.0));
    }
    let overflow = ("stack overflow", OutOfBounds, "overflows its stack");
    assert_names(&finding_of(&compiled, settings(), overflow.0)?, overflow, "int Recurse");

    let impatient = settings().stall_timeout(Duration::from_millis(300));
    let endless = ("endless loop", Stall, "longer than the stall timeout");
    assert_names(&finding_of(&compiled, impatient, endless.0)?, endless, endless.0);

    // Either side may have run first.
    let race = finding_of(&compiled, settings(), "other stream")?;
    assert!(race.kind == Race && race.message.contains("kernel `buggy`"), "{race}");
    Ok(())
}
