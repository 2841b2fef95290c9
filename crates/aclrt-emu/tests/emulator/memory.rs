//! Slices, views, and what a copy carries.

use std::ptr::null_mut;
use std::sync::{Arc, Barrier};

use aclrt::sys::*;
use aclrt_emu::FindingKind::*;
use aclrt_emu::{KernelCall, KernelResult, register_kernel};

use crate::acl::{Acl, Handle, code, make, ok};

impl Acl {
    /// Launches `body` with an address.
    fn run(
        &self,
        stream: Handle,
        address: Handle,
        body: impl Fn(&KernelCall, u64) -> KernelResult + Send + Sync + 'static,
    ) {
        let name = format!("closure {:?}", std::thread::current().id());
        register_kernel(&name, &[8, 8, 8], move |call| body(call, call.address(0)?));
        self.launch(stream, &name, address, 0, 0);
    }

    fn upload(&self, to: Handle, bytes: &[u8]) {
        let (from, len) = (bytes.as_ptr().cast(), bytes.len());
        ok!(self, aclrtMemcpy(to, len, from, len, ACL_MEMCPY_HOST_TO_DEVICE));
    }

    /// Two adjacent mappings, and the address at which they meet.
    fn seam(&self) -> Handle {
        const GRANULE: usize = 2 << 20;
        let base = make!(self, aclrtReserveMemAddress(2 * GRANULE, 0, null_mut(), 0));
        let location = aclrtMemLocation { id: 0, type_: ACL_MEM_LOCATION_TYPE_DEVICE };
        let properties =
            aclrtPhysicalMemProp { memAttr: ACL_HBM_MEM_HUGE, location, ..Default::default() };
        for offset in [0, GRANULE] {
            let physical = make!(self, aclrtMallocPhysical(GRANULE, &properties, 0));
            ok!(self, aclrtMapMem(base.wrapping_byte_add(offset), GRANULE, 0, physical, 0));
        }
        base.wrapping_byte_add(GRANULE)
    }
}

#[test]
fn slices_work_in_place_in_every_kind_of_memory() {
    let acl = Acl::new();
    for buffer in [acl.buffer(4), make!(acl, aclrtMallocHost(4)), acl.seam().wrapping_byte_sub(2)] {
        acl.upload(buffer, &[1, 2, 3, 4]);
        acl.run(null_mut(), buffer, |call, x| {
            call.slice_mut::<u8>(x, 4)?.iter_mut().for_each(|x| *x *= 2);
            Ok(())
        });
        acl.run(null_mut(), buffer, |call, x| {
            let (input, output) = (call.slice::<u8>(x, 4)?, call.output::<u8>(x, 4)?);
            output.iter_mut().zip(input.iter().rev()).for_each(|(y, x)| *y = *x);
            Ok(())
        });
        ok!(acl, aclrtSynchronizeDevice());
        assert_eq!(acl.fetch(buffer, 4), [8, 6, 4, 2]);
    }
}

#[test]
fn write_does_not_change_a_slice_that_is_held() {
    let acl = Acl::new();
    let buffer = acl.buffer(4);
    acl.run(null_mut(), buffer, |call, x| {
        let held = call.slice::<u8>(x, 3)?;
        call.write(x + 2, &[7_u8, 8])?;
        assert_eq!((held, call.slice::<u8>(x, 4)?), (&[0; 3][..], &[0, 0, 7, 8][..]));
        Ok(())
    });
    ok!(acl, aclrtSynchronizeDevice());
    assert_eq!(acl.fetch(buffer, 4), [0, 0, 7, 8]);
}

#[test]
fn bad_borrow_fails_the_kernel() {
    type Access = fn(&KernelCall, u64) -> KernelResult;
    let cases: [(Access, _); 8] = [
        (|call, x| call.slice::<u8>(x + 7, 2).map(drop), "holds a mutable slice"),
        (|call, x| call.output::<u8>(x, 5).map(drop), "holds a mutable slice"),
        (|call, x| call.write_strided(x + 1, &[3], &[3], &[0_u8; 3]), "holds a mutable slice"),
        (|call, x| call.slice::<u32>(x + 9, 1).map(drop), "aligned to 4"),
        (|call, x| call.slice::<u32>(x + 8, 3).map(drop), "past its end"),
        (|call, x| call.slice::<u32>(x + 8, usize::MAX).map(drop), "past its end"),
        (|call, x| call.read_strided::<u8>(x, &[2], &[usize::MAX]).map(drop), "past the last"),
        (|call, x| call.write_strided(x, &[2], &[1], &[0_u8]), "do not fill shape"),
    ];
    for (access, reason) in cases {
        let acl = Acl::new();
        acl.run(null_mut(), acl.buffer(16), move |call, x| {
            call.slice_mut::<u8>(x + 4, 4)?;
            call.read_strided::<u8>(x, &[2, 4], &[8, 1])?;
            access(call, x)
        });
        assert_ne!(code!(acl, aclrtSynchronizeStream(null_mut())), 0);
        let message = acl.message();
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn only_an_output_may_be_unwritten() {
    type Borrow = fn(&KernelCall, u64) -> KernelResult;
    let cases: [(Borrow, &[_]); 3] = [
        (|call, x| call.slice::<u8>(x, 8).map(drop), &[Uninitialized]),
        (|call, x| call.slice_mut::<u8>(x, 8).map(drop), &[Uninitialized]),
        (|call, x| call.output::<u8>(x, 8).map(drop), &[]),
    ];
    for (borrow, expected) in cases {
        let acl = Acl::new();
        acl.run(null_mut(), make!(acl, aclrtMalloc(8, 0)), borrow);
        assert_eq!(acl.found(), expected);
    }
}

#[test]
fn slice_is_untouched_when_the_host_writes_and_frees_its_memory() {
    const LEN: usize = 1 << 20;
    let (acl, turns) = (Acl::new(), Arc::new(Barrier::new(2)));
    let (buffer, stream, kernels_turns) = (acl.buffer(LEN), acl.stream(), Arc::clone(&turns));
    let (report, unchanged) = std::sync::mpsc::channel();
    acl.upload(buffer, &vec![3; LEN]);
    acl.run(stream, buffer, move |call, x| {
        let held = call.slice::<u8>(x, LEN)?;
        kernels_turns.wait();
        kernels_turns.wait();
        Ok(report.send(held == vec![3; LEN])?)
    });
    turns.wait();
    ok!(acl, aclrtMemset(buffer, LEN, 0, LEN));
    assert_eq!(acl.fetch(buffer, 2), [0, 0]);
    ok!(acl, aclrtFree(buffer));
    turns.wait();
    assert!(unchanged.recv().unwrap());
    assert_eq!(acl.found(), [Race]);
}

#[test]
fn host_write_outlasts_the_slice_of_an_aborted_kernel() {
    let (acl, turns) = (Acl::new(), Arc::new(Barrier::new(2)));
    let (buffer, stream, kernels_turns) = (acl.buffer(4), acl.stream(), Arc::clone(&turns));
    acl.run(stream, buffer, move |call, x| {
        let held = call.output::<u8>(x, 4)?;
        kernels_turns.wait();
        kernels_turns.wait();
        held.fill(9);
        Ok(())
    });
    turns.wait();
    ok!(acl, aclrtStreamAbort(stream));
    acl.upload(buffer, &[1, 2, 3, 4]);
    turns.wait();
    assert_eq!((acl.found(), acl.fetch(buffer, 4)), (vec![], vec![1, 2, 3, 4]));
}

#[test]
fn write_through_a_slice_releases_a_value_wait() {
    let acl = Acl::new();
    let (word, waiter) = (acl.buffer(8), acl.stream());
    ok!(acl, aclrtValueWait(word, 5, 1, waiter));
    acl.emulator.wait_until_idle();
    acl.run(null_mut(), word, |call, x| call.output::<u64>(x, 1).map(|word| word[0] = 5));
    ok!(acl, aclrtSynchronizeStream(waiter));
}

#[test]
fn views_race_only_where_they_share_a_byte() {
    for (second_stride, expected) in [(4, &[][..]), (6, &[]), (5, &[Race])] {
        let acl = Acl::new();
        let (matrix, _held) = (acl.buffer(600), acl.emulator.pause_all());
        for (offset, stride) in [(0, 4), (1, second_stride)] {
            acl.run(acl.stream(), matrix, move |call, x| {
                call.write_strided(x + offset, &[100], &[stride], &[1_u8; 100])
            });
        }
        drop(_held);
        assert_eq!(acl.found(), expected, "stride {second_stride}");
    }
}

#[test]
fn view_is_read_in_row_major_order_across_mappings() {
    let acl = Acl::new();
    let matrix = acl.seam().wrapping_byte_sub(3);
    acl.upload(matrix, &[0, 1, 2, 3, 4, 5]);
    acl.run(null_mut(), matrix, |call, x| {
        assert_eq!(call.read_strided::<u8>(x, &[3, 2], &[1, 3])?, [0, 3, 1, 4, 2, 5]);
        assert_eq!(call.read_strided::<u8>(x, &[2, 2], &[0, 4])?, [0, 4, 0, 4]);
        assert_eq!(call.read_strided::<u8>(0, &[2, 0], &[1, 1])?.len(), 0);
        Ok(())
    });
    ok!(acl, aclrtSynchronizeDevice());
}

#[test]
fn copy_is_a_finding_only_if_nothing_in_it_was_written() {
    let acl = Acl::new();
    let [source, target] = [(); 2].map(|()| make!(acl, aclrtMalloc(3 << 20, 0)));
    let pinned = make!(acl, aclrtMallocHost(3 << 20));
    acl.upload(source.wrapping_byte_add(8), &[1; 8]);
    acl.copy(null_mut(), target, source, 3 << 20);
    acl.copy(null_mut(), pinned, target, 3 << 20);
    acl.launch(null_mut(), "read", target.wrapping_byte_add(8), 8, 0);
    acl.launch(null_mut(), "read", pinned, 64, 0);
    ok!(acl, aclrtSynchronizeDevice());
    acl.fetch(target, 9);
    assert_eq!(acl.found(), []);
    acl.fetch(target, 8);
    assert_eq!(acl.found(), [Uninitialized]);
}

#[test]
fn random_copies_carry_bytes_and_their_state() {
    const LEN: usize = 400_000;
    for seed in 0..30 {
        let (acl, mut random) = (Acl::new(), fastrand::Rng::with_seed(seed));
        let buffers = [make!(acl, aclrtMalloc(LEN, 0)), acl.seam().wrapping_byte_sub(LEN / 2 + 1)];
        // Unwritten bytes hold 0xcd, which nothing here writes.
        let mut model = [vec![0xcd_u8; LEN], vec![0xcd; LEN]];
        for step in 0..12 {
            let (to, rows) = (random.usize(..2), *random.choice(&[1, 1, 5, 40]).unwrap());
            let mut place = |width| {
                let pitch = random.usize(width..=LEN / rows);
                (random.usize(..=LEN - pitch * rows), pitch)
            };
            let width = place(1).1 / 4 * 2 + 4;
            let ((start, pitch), (from, from_pitch)) = (place(width), place(width));
            let target = buffers[to].wrapping_byte_add(start);
            let source = |row| &model[1 - to][from + row * from_pitch..][..width];
            let mut content: Vec<_> = (0..rows).map(|row| source(row).to_vec()).collect();
            if content.iter().flatten().any(|&byte| byte != 0xcd) {
                let (source, kind) = (buffers[1 - to].wrapping_byte_add(from), ACL_MEMCPY_DEFAULT);
                ok!(
                    acl,
                    aclrtMemcpy2dAsync(
                        target,
                        pitch,
                        source,
                        from_pitch,
                        width,
                        rows,
                        kind,
                        null_mut()
                    )
                );
            } else if step % 2 == 0 {
                content = vec![vec![step / 4; width]];
                acl.fill(null_mut(), target, width, step / 4);
            } else {
                let skip = target.addr().next_multiple_of(4) - target.addr();
                let (aligned, words) = (target.wrapping_byte_add(skip), (width - skip) / 4);
                ok!(acl, aclrtMemsetD32Async(aligned, width, 0x0403_0201, words, null_mut()));
                content = vec![[&model[to][start..][..skip], &[1, 2, 3, 4].repeat(words)].concat()];
            }
            for (row, bytes) in content.iter().enumerate() {
                model[to][start + row * pitch..][..bytes.len()].copy_from_slice(bytes);
            }
        }
        ok!(acl, aclrtSynchronizeDevice());
        let (buffer, model) = (buffers[seed as usize % 2], &model[seed as usize % 2]);
        assert!(acl.fetch(buffer, LEN) == *model, "seed {seed}");

        let (mut start, mut unwritten) = (0, Vec::new());
        for run in model.chunk_by(|a, b| (*a == 0xcd) == (*b == 0xcd)) {
            if run[0] == 0xcd {
                unwritten.push((start, run.len()));
            } else {
                acl.launch(null_mut(), "read", buffer.wrapping_byte_add(start), run.len(), 0);
            }
            start += run.len();
        }
        ok!(acl, aclrtSynchronizeDevice());
        unwritten.truncate(200);
        unwritten
            .iter()
            .for_each(|&(start, len)| drop(acl.fetch(buffer.wrapping_byte_add(start), len)));
        assert_eq!(acl.emulator.findings().len(), unwritten.len(), "seed {seed}");
    }
}
