//! Handles that belong to someone else.

use std::ptr;

use nvmedia_dla::{AttrList, Engine, Fence, Result, Role, SyncModule, SyncObj, SyncObjType};
use nvmedia_dla_emu::loadable;

use crate::support::{LONG, Rig, assert_clean, assert_refused};

#[test]
fn adopted_handles_work_and_stay_their_owners() -> Result<()> {
    let rig = Rig::new()?;
    let emulator = rig.emulator.clone();
    let owned_engine = rig.runtime.engine(1, &loadable(1, 1, 4))?;
    let owned_list = rig.module.cpu_attrs(Role::Waiter)?;
    let owned_object = rig.object(Role::Waiter)?;
    let owned_fence = owned_object.cpu_signaler()?.next_fence()?;
    let live = emulator.live_objects();
    {
        // SAFETY: the owners outlive this block and are idle during it, and the engine is closed.
        let (module, list, start, fence, mut engine, tensor) = unsafe {
            let module = SyncModule::from_raw(&rig.runtime, rig.module.as_raw())?;
            let list = AttrList::from_raw(&module, owned_list.as_raw())?;
            let start = SyncObj::from_raw(&module, owned_object.as_raw())?;
            let fence = Fence::from_raw(&start, owned_fence.as_raw())?;
            let mut engine = Engine::from_raw(&rig.runtime, owned_engine.as_raw())?;
            let tensor = engine.adopt_tensor(rig.input.as_raw(), 4)?;
            (module, list, start, fence, engine, tensor)
        };
        let done =
            module.reconcile(&[&list, &engine.sync_attrs(&module, Role::Signaler)?])?.alloc()?;
        engine.register(&start, SyncObjType::Pre)?;
        engine.register(&done, SyncObjType::Eof)?;
        engine.set_eof_object(&done)?;
        tensor.write(&[6; 4], LONG)?;
        engine.insert_pre_fence(&fence)?;
        engine.submit(&[&tensor], &[&tensor])?;
        engine.eof_fence()?.wait(LONG)?;
        engine.close()?;
    }
    assert_eq!(emulator.live_objects(), live);
    assert_eq!(rig.input.read(LONG)?, [7; 4]);
    drop((rig, owned_engine, owned_list, owned_object, owned_fence));
    assert_clean(&emulator);
    Ok(())
}

#[test]
fn null_handle_is_refused() -> Result<()> {
    let rig = Rig::new()?;
    // SAFETY: null is never used.
    assert_refused(unsafe { Engine::from_raw(&rig.runtime, ptr::null_mut()) }, "null");
    Ok(())
}
