//! Kernels with the very long names that templates give.

use aclrt::TaskParams;
use aclrt_emu::{Emulator, Kernel as StandIn};

use super::load;
use crate::common::emulate;

#[test]
fn very_long_name_is_listed_whole_and_drawn_short() {
    static FUNCTION: u8 = 0;
    let address = (&raw const FUNCTION).cast();
    let names = [4095, 4096, 4097, 70_000].map(|len| "k".repeat(len));
    for name in &names[..3] {
        aclrt_emu::register_kernel(name, &[], |_| Ok(()));
    }
    StandIn::new(&names[3], &[]).symbol(address).register(|_| Ok(()));
    emulate(Emulator::builder(), |rig| {
        let graph = rig.device.capture(|capture| {
            names.iter().try_for_each(|name| {
                // SAFETY: the stand-ins take no arguments, and touch no memory.
                unsafe { capture.stream().launch(&load(&rig.device, name)?, 1, ()) }
            })
        })?;
        let mut listed = Vec::new();
        for task in graph.tasks()? {
            if let TaskParams::Kernel(kernel) = task.params()? {
                listed.push(kernel.name.to_string());
            }
        }
        assert!(listed == names);
        assert_eq!(graph.to_dot()?.matches(&format!(": {}...", "k".repeat(256))).count(), 4);
        // SAFETY: the address is static.
        assert!(unsafe { rig.device.linked_kernel(address) }?.name() == names[3]);
        Ok(())
    });
}
