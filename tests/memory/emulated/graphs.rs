//! What graphs share, and what keeps that safe.

use aclrt::ops::{self, Tensor};
use aclrt::{Capture, Device, Error, Graph, Result, Stream};
use aclrt_emu::Emulator;

use super::{INTERNAL_ERROR, on_a2};
use crate::MIB;
use crate::common::{assert_refused, emulate};

fn touch(stream: &Stream, bytes: usize) -> Result<*mut u8> {
    let scratch = stream.scratch::<u8>(bytes)?;
    stream.fill(&scratch, 1).map(|()| scratch.as_raw())
}

#[test]
fn thirty_two_graphs_fit_where_sixteen_would_not_without_a_pool() {
    let (equal, rising) = (|_| 16 * MIB, |index| (index + 1) * MIB / 2);
    for size in [equal as fn(usize) -> usize, rising] {
        emulate(Emulator::builder().device_memory(256 * MIB), |rig| {
            let pool = rig.device.graph_pool()?;
            let capture = |index| pool.capture(|it| touch(it.stream(), size(index)).map(drop));
            let graphs = (0..32).map(capture).collect::<Result<Vec<_>>>()?;
            assert_eq!(rig.emulator.live().device_bytes, 18 * MIB);
            // The emulator would find a race if two of these could overlap.
            let _pause = rig.emulator.pause_all();
            Ok(graphs.iter().try_for_each(|graph| rig.device.stream()?.replay(graph))?)
        });
    }
}

#[test]
fn rising_temporaries_need_only_the_largest() {
    on_a2(|rig| {
        let body = |it: &Capture| (1..=32).try_for_each(|n| touch(it.stream(), n * MIB).map(drop));
        let _graph = rig.device.capture(body)?;
        assert_eq!(rig.device.pool().usage().in_use, 32 * MIB + 512);
        Ok(())
    });
}

#[test]
fn layers_that_fork_and_join_need_the_scratch_of_one() {
    on_a2(|rig| {
        let (device, mut needs) = (&rig.device, Vec::new());
        for layers in [3, 30] {
            let (joined, out) =
                (device.event(aclrt::EventFlags::SYNC)?, device.zeroed::<u8>(layers)?);
            let before = device.pool().usage().in_use;
            let graph = device.capture(|capture| {
                (0..layers).try_for_each(|layer| {
                    let (main, input) = (capture.stream(), capture.stream().scratch::<u8>(4096)?);
                    main.fill(&input, layer as u8)?;
                    let side = capture.fork()?;
                    [side, main, side]
                        .into_iter()
                        .try_for_each(|stream| touch(stream, 8192).map(drop))?;
                    let result = side.scratch(4096)?;
                    side.copy(&input, &result)?;
                    drop(input);
                    touch(main, 4096)?;
                    side.record(&joined)?;
                    main.wait(&joined)?;
                    main.copy(&result.slice(..1)?, &out.slice(layer..=layer)?)
                })
            })?;
            needs.push(device.pool().usage().in_use - before);
            device.stream()?.replay(&graph)?;
            assert_eq!(out.to_vec()?, Vec::from_iter(0..layers as u8));
        }
        assert!(needs[1] <= needs[0] + 8192, "{needs:?}");
        Ok(())
    });
}

/// The emulator reports a race if two unordered streams get the same memory.
#[test]
fn random_captures_reuse_scratch_only_behind_its_uses() {
    for seed in 0..100 {
        on_a2(|rig| {
            let (mut random, event) =
                (fastrand::Rng::with_seed(seed), rig.device.event(aclrt::EventFlags::SYNC)?);
            let graph = rig.device.capture(|capture| {
                let (mut streams, mut live) = (vec![capture.stream()], Vec::new());
                let order = |first: &Stream, then: &Stream| {
                    first.record(&event).and_then(|()| then.wait(&event))
                };
                for _ in 0..60 {
                    let stream = streams[random.usize(..streams.len())];
                    match random.u8(..10) {
                        0 if streams.len() < 4 => streams.push(capture.fork()?),
                        1 => order(streams[random.usize(..streams.len())], stream)?,
                        2..=4 if !live.is_empty() => {
                            drop(live.swap_remove(random.usize(..live.len())))
                        }
                        5 if !live.is_empty() => {
                            let (buffer, last) = live.swap_remove(random.usize(..live.len()));
                            order(last, stream)?;
                            stream.fill(&buffer, 2)?;
                            live.push((buffer, stream));
                        }
                        _ => {
                            let buffer = stream.scratch::<u8>(random.usize(1..3000))?;
                            stream.fill(&buffer, 1)?;
                            live.push((buffer, stream));
                        }
                    }
                }
                Ok(())
            })?;
            let stream = rig.device.stream()?;
            stream.replay(&graph)?;
            Ok(stream.synchronize()?)
        });
    }
}

#[test]
fn unordered_streams_of_a_capture_do_not_reuse_each_others_scratch() {
    on_a2(|rig| {
        let graph = rig.device.capture(|capture| {
            let (main, side) = (capture.stream(), capture.fork()?);
            let (own, lent) = (touch(main, 512)?, main.scratch::<u8>(512)?);
            assert_eq!(lent.as_raw(), own);
            capture.fork()?.fill(&lent, 2)?;
            drop(lent);
            let later = touch(main, 512)?;
            assert!(later != own && ![own, later].contains(&touch(side, 512)?));
            Ok(())
        })?;
        Ok(rig.device.stream()?.replay(&graph)?)
    });
}

#[test]
fn a_pools_memory_is_not_lent_while_a_replay_is_pending() {
    on_a2(|rig| {
        let ((stream, _pause), other) = (rig.paused_stream()?, rig.device.stream()?);
        let pool = rig.device.graph_pool()?;
        let (first, address) = pool.capture_with(|it| touch(it.stream(), 512))?;
        let (second, output) = pool.capture_with(|it| it.stream().scratch::<u8>(512))?;
        assert_eq!(output.as_raw(), address);
        stream.replay(&first)?;
        drop((pool, first, second));
        drop(output);
        assert_eq!(rig.device.pool().usage().in_use, 0);
        assert_ne!(touch(&other, 512)?, address);
        Ok(())
    });
}

#[test]
fn a_replay_that_may_run_on_stops_the_other_graphs_of_its_pool() {
    on_a2(|rig| {
        let (stream, pool) = (rig.device.stream()?, rig.device.graph_pool()?);
        let [first, second] = [(); 2].map(|()| pool.capture(|it| touch(it.stream(), 1).map(drop)));
        rig.emulator.inject(aclrt_emu::Fault::call("aclmdlRIExecuteAsync", INTERNAL_ERROR));
        assert!(stream.replay(&first?).is_err());
        assert_refused(stream.replay(&second?), "into a new pool");
        Ok(())
    });
}

/// Squares the first `rows` rows through a transposed view, whose workspace grows with `rows`.
fn square(stream: &Stream, x: &Tensor, out: &Tensor, rows: usize) -> Result<()> {
    let view = x.narrow(0, ..rows)?.transpose(0, 1)?;
    ops::mul(stream, &view, &view, &out.narrow(0, ..rows)?.reshape(view.shape())?)
}

fn matrix(device: &Device) -> Result<Tensor> {
    Tensor::new(&device.zeroed::<f32>(64 * 64)?, &[64, 64])
}

#[test]
fn the_task_groups_of_a_stream_share_a_workspace_that_seldom_grows() {
    on_a2(|rig| {
        let (device, stream, pool) = (&rig.device, rig.device.stream()?, rig.device.graph_pool()?);
        let (x, out) = (matrix(device)?, matrix(device)?);
        let capture = || {
            pool.capture_with(|it| {
                let group = |_| it.task_group(it.stream(), |stream| square(stream, &x, &out, 32));
                (0..6).map(group).collect::<Result<Vec<_>>>()
            })
        };
        square(&stream, &x, &out, 32)?;
        let one = device.pool().usage().peak;
        let ((graph, groups), _other) = (capture()?, capture()?);
        assert_eq!(device.pool().usage().in_use, one);
        let step = |rows| {
            stream.replay_with(&graph, |update| {
                let rewrite = |&it| update.group(it, |stream| square(stream, &x, &out, rows));
                groups.iter().try_for_each(rewrite)
            })
        };
        let pause = rig.emulator.pause(stream.as_raw());
        (0..8).try_for_each(|_| step(32))?;
        assert_eq!(device.pool().usage().in_use, one);
        (33..=48).try_for_each(step)?;
        assert!(device.pool().usage().in_use <= 3 * one);
        drop(pause);
        Ok(stream.synchronize()?)
    });
}

#[test]
fn task_groups_that_run_side_by_side_have_a_workspace_each() {
    on_a2(|rig| {
        let (device, x) = (&rig.device, matrix(&rig.device)?);
        let outs = [matrix(device)?, matrix(device)?];
        let (graph, groups) = device.capture_with(|it| {
            let streams = [it.stream(), it.fork()?];
            let group = |at: usize| it.task_group(streams[at], |on| square(on, &x, &outs[at], 8));
            Ok::<_, Error>([group(0)?, group(1)?])
        })?;
        let before = device.pool().usage().in_use;
        device.stream()?.replay_with(&graph, |update| {
            (0..2).try_for_each(|at| update.group(groups[at], |on| square(on, &x, &outs[at], 8)))
        })?;
        assert_eq!(device.pool().usage().in_use, before);
        Ok(device.synchronize()?)
    });
}

/// With this many, a buffer no longer looks at each of its graphs.
fn many(device: &Device, body: impl Fn(&Stream) -> Result<()>) -> Result<Vec<Graph>> {
    (0..20).map(|_| device.capture(|capture| body(capture.stream()))).collect()
}

#[test]
fn a_guard_meets_the_replay_of_any_of_many_graphs() {
    on_a2(|rig| {
        let (device, stream) = (&rig.device, rig.device.stream()?);
        let (host, buffer) = (device.pinned_zeroed::<u8>(1)?, device.zeroed(1)?);
        let graphs = many(device, |stream| stream.download(&buffer, &host))?;
        let unrelated =
            device.capture(|it| it.stream().upload(&device.pinned_zeroed(1)?, &buffer))?;
        for (graph, value) in graphs.iter().chain(&graphs).zip(1..).step_by(7) {
            let pause = rig.emulator.pause(stream.as_raw());
            stream.fill(&buffer, value)?;
            stream.replay(graph)?;
            assert_eq!(rig.blocks_until(pause, || host.read().map(|it| it[0]))?, value);
            let _guard = host.read()?;
            assert!(matches!(stream.replay(graph), Err(Error::Borrowed)));
            stream.replay(&unrelated)?;
        }
        Ok(())
    });
}

#[test]
fn a_failed_replay_of_any_of_many_graphs_is_reported_by_a_read() -> crate::common::Outcome {
    let rig = crate::common::Rig::new();
    let (stream, buffer) = (rig.device.stream()?, rig.device.zeroed::<u8>(1)?);
    let graphs = many(&rig.device, |stream| stream.fill(&buffer, 1))?;
    let pause = rig.emulator.pause(stream.as_raw());
    rig.emulator.fail_next_task(stream.as_raw(), INTERNAL_ERROR);
    stream.fill(&rig.device.buffer::<u8>(1)?, 0)?;
    stream.replay(&graphs[7])?;
    drop(pause);
    assert!(stream.synchronize().is_err());
    assert!(buffer.to_vec().is_err() && buffer.to_vec().is_err());
    stream.replay(&graphs[8])?;
    assert_eq!(buffer.to_vec()?, [1]);
    Ok(())
}
