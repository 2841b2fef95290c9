//! What NumPy's cases cover, and the same calls with one thing wrong.

use std::collections::BTreeSet;

use aclrt_emu::{Emulator, FindingKind};
use serde_json::Value;

use crate::cases::{Call, cases, operator, tensors};
use crate::common::{Outcome, Rig};

#[test]
fn every_operator_of_the_emulator_is_compared() {
    let library = Emulator::new().library();
    let declared = include_str!("../../../include/operators.h").split([' ', '(']);
    let declared = declared.filter_map(|word| word.strip_suffix("GetWorkspaceSize"));
    let is_emulated =
        |name: &&str| library.symbol(&std::ffi::CString::new(*name).unwrap()).is_some();
    let compared: BTreeSet<_> =
        cases().iter().filter(|case| case["refused"] != true).map(operator).collect();
    let mut missing: Vec<_> =
        declared.filter(is_emulated).filter(|name| !compared.contains(*name)).collect();
    // A test in `registered` supplies this one.
    missing.retain(|name| *name != "aclnnRoll");
    assert_eq!((missing, compared.len()), (vec![], 94));
}

/// Changes one thing in a call: a length, an axis, a type or a number.
fn damage(value: &mut Value, random: &mut fastrand::Rng) {
    match value {
        Value::Object(tensor)
            if tensor.contains_key("shape") && !tensor.contains_key("triangle") =>
        {
            tensor.retain(|key, _| ["type", "shape"].contains(&key.as_str()));
            let shape = tensor["shape"].as_array_mut().unwrap();
            let axis = random.usize(..=shape.len());
            match (random.u8(..4), axis < shape.len()) {
                (0, true) => drop(shape.remove(axis)),
                (1 | 2, true) => shape[axis] = random.usize(..4).into(),
                (0 | 1, _) => shape.insert(axis, random.usize(..3).into()),
                _ => {
                    tensor["type"] =
                        random.choice(["F16", "F32", "I8", "I32", "I64", "Bool"]).into()
                }
            }
        }
        Value::Array(items) if !items.is_empty() => {
            let index = random.usize(..items.len());
            damage(&mut items[index], random);
        }
        Value::Number(number) if number.is_i64() => {
            *value = random.choice([i64::MIN, -2, -1, 0, 1, 3, i64::MAX]).into()
        }
        _ => {}
    }
}

/// `ACLRT_DAMAGE_ROUNDS` sets how often each case is tried.
#[test]
fn damaged_calls_neither_panic_nor_leave_their_tensors() -> Outcome {
    let rounds = std::env::var("ACLRT_DAMAGE_ROUNDS").map_or(Ok(5), |rounds| rounds.parse())?;
    let Rig { emulator, device, .. } = &Rig::new();
    let (stream, mut random) = (device.stream()?, fastrand::Rng::with_seed(0));
    for case in cases()
        .iter()
        .filter(|case| !tensors::is_large(case))
        .flat_map(|case| std::iter::repeat_n(case, rounds))
    {
        let mut case = case.clone();
        let keys = Vec::from_iter(case.as_object().unwrap().keys().cloned());
        let key = if random.u8(..3) == 0 { random.choice(&keys).unwrap() } else { "arguments" };
        damage(&mut case[key], &mut random);
        let Ok(call) = Call::upload(&stream, &case, false) else { continue };
        let text = format!("{:?}", call.run(&stream).and_then(|()| stream.synchronize()));
        assert!(!text.contains("panicked") && !text.contains("do not fill"), "{text} for {case}");
        let findings = emulator.findings();
        assert!(
            findings.iter().all(|finding| finding.kind == FindingKind::Uninitialized),
            "{findings:?} for {case}"
        );
    }
    Ok(())
}
