//! Collectives in graphs that are updated or edited.

use aclrt::ops::{self, Tensor};
use aclrt::{Stream, TaskParams};
use aclrt_emu::Emulator;

use crate::common::{assert_refused, emulate};
use crate::{Rank, on_each};

#[test]
fn collective_sums_what_an_updated_group_computes() {
    emulate(Emulator::builder(), |rig| {
        let sums = on_each(&Rank::linked_pair(&rig.runtime)?, |rank| {
            let (out, eager) = (rank.buffer(&[0])?, rank.buffer(&[1])?);
            let square = |stream: &Stream, value| {
                let x = Tensor::new(&rank.buffer(&[value])?, &[1])?;
                ops::mul(stream, &x, &x, &Tensor::new(&out, &[1])?)
            };
            let device = rank.stream.device();
            let (graph, group) = device.capture_with(|capture| {
                let group = capture.task_group(capture.stream(), |stream| square(stream, 0))?;
                rank.sum_on(capture.stream(), &out).map(|()| group)
            })?;
            let side = device.stream()?;
            for value in 1..=3 {
                rank.stream.replay_with(&graph, |update| {
                    // This queues behind the replay, which is still waiting for the group.
                    rank.sum_on(&side, &eager)?;
                    update.group(group, |stream| {
                        assert_refused(rank.sum_on(stream, &out), "only kernel launches");
                        square(stream, value)
                    })
                })?;
            }
            drop(graph);
            Ok([out.to_vec()?, eager.to_vec()?].concat())
        })?;
        assert_eq!(sums, [[18, 8], [18, 8]]);
        Ok(())
    });
}

#[test]
fn edit_lets_go_of_no_buffer_that_a_collective_uses() {
    emulate(Emulator::builder(), |rig| {
        let sums = on_each(&Rank::linked_pair(&rig.runtime)?, |rank| {
            let device = rank.stream.device();
            let (word, out) = (device.buffer_from(&[5_u64])?, device.zeroed::<u64>(2)?);
            let graph = device.capture(|capture| {
                let stream = capture.stream();
                stream.write_value(&word, 7)?;
                stream.all_gather(&rank.communicator, &word, &out)
            })?;
            drop(word);
            let write = &graph.tasks()?[0];
            assert!(matches!(write.params()?, TaskParams::ValueWrite(_)));
            let mut edit = graph.edit();
            edit.disable_value_write(write)?;
            edit.apply()?;
            rank.stream.replay(&graph)?;
            out.to_vec()
        })?;
        assert_eq!(sums, [[5, 5], [5, 5]]);
        Ok(())
    });
}
