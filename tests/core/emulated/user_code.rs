//! Closures' `Drop`, loggers and wakers run under no lock of the crate's, and never in a call that
//! only allocates or queues.

use std::future::Future;
use std::pin::pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Wake};

use aclrt::collective::{Communicator, RootInfo};
use aclrt::{Error, EventFlags, Graph};
use aclrt_emu::Emulator;

use crate::common::{Outcome, Rig, emulate};

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

#[test]
fn closure_of_a_dropped_graph_is_dropped_by_a_wait_and_can_use_everything() {
    emulate(Emulator::builder(), |rig| {
        let device = &rig.device;
        let rank = Arc::new(Communicator::new(device, &RootInfo::new(device)?, 0, 1)?);
        let (first, second, x) = (device.stream()?, device.stream()?, device.zeroed::<f32>(1)?);
        let (same, own, (sender, dropped)) = (rank.clone(), device.stream()?, mpsc::channel());
        let captured = OnDrop(move || {
            let broadcast = |x| own.broadcast(&same, &x, 0).and_then(|()| own.synchronize());
            _ = sender.send(own.device().zeroed::<f32>(1).and_then(broadcast));
        });
        let graph = device.capture(|capture| capture.stream().callback(move || _ = &captured))?;
        first.replay(&graph)?;
        first.broadcast(&rank, &x, 0)?;
        drop(graph);
        rig.emulator.wait_until_idle();

        second.broadcast(&rank, &x, 0)?;
        second.fill(&device.buffer_from(&[0u32; 99])?.cast::<[u32; 3]>()?, [1, 2, 3])?;
        second.callback(|| ())?;
        drop((
            second.scratch::<u8>(1)?,
            device.pinned_from(&[1u8])?,
            device.event(EventFlags::SYNC)?,
        ));
        assert_eq!(rig.emulator.live().graphs, 0);
        assert!(dropped.try_recv().is_err());
        second.synchronize()?;
        Ok(dropped.try_recv()??)
    });
}

#[test]
fn closure_that_a_shutdown_drops_can_open_a_device() -> Outcome {
    let Rig { emulator, runtime, device } = Rig::new();
    let (stream, x) = (device.stream()?, device.zeroed::<u8>(1)?);
    stream.stop_on_failure()?;
    let pause = emulator.pause(stream.as_raw());
    emulator.fail_next_task(stream.as_raw(), 507_015);
    stream.fill(&x, 1)?;
    let (same, (sender, dropped)) = (runtime.clone(), mpsc::channel());
    let captured = OnDrop(move || _ = sender.send(same.device(0).map(drop)));
    stream.callback(move || _ = &captured)?;
    drop(pause);
    emulator.wait_until_idle();
    drop((stream, x, device));
    assert!(runtime.shutdown().is_err());
    Ok(dropped.try_recv()??)
}

#[test]
fn waker_that_an_abort_wakes_inside_an_update_can_use_the_graph() {
    struct Meddler(mpsc::Sender<aclrt::Result<String>>, std::sync::Weak<Graph>);
    impl Wake for Meddler {
        fn wake(self: Arc<Self>) {
            let name = self.1.upgrade().unwrap().name();
            _ = self.0.send(name);
        }
    }
    emulate(Emulator::builder(), |rig| {
        let (stream, graph) = (rig.device.stream()?, Arc::new(rig.device.capture(|_| Ok(()))?));
        let (sender, woken) = mpsc::channel();
        let waker = Arc::new(Meddler(sender, Arc::downgrade(&graph))).into();
        stream.wait_notify(&rig.device.notify()?)?;
        let mut future = pin!(stream.completion());
        assert!(future.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
        graph.update(|_| stream.abort())?;
        woken.recv()??;
        assert!(matches!(pollster::block_on(future), Err(Error::Aborted)));
        Ok(())
    });
}
