//! Listing a graph's tasks, and reading and editing their parameters.

use std::ffi::c_void;

use aclrt::sys::*;

use super::allocation::out_of_addresses;
use super::launch::packed_args;
use super::stream::Role;
use crate::RecordLayout;
use crate::api::args::{FromC, HandleOut, Ptr, as_pointer};
use crate::api::entry::entry_points;
use crate::api::run::graph::{Action, Graph, Status, Work};
use crate::api::run::op::{Args, Op, Task};
use crate::api::{Call, State};
use crate::code::{self, Failure, Outcome, ensure, refuse};
use crate::engine::memory::Kind;
use crate::engine::new_handle;
use crate::engine::shadow::Label;

/// These calls refuse a null argument from the inner layer, with its code.
fn given<T>(argument: Option<T>) -> Outcome<T> {
    argument.ok_or_else(|| Failure::new(code::PARAM_INVALID, "an argument is null"))
}

fn event_task_type(action: Action) -> aclmdlRITaskType {
    match action {
        Action::Record => ACL_MODEL_RI_TASK_EVENT_RECORD,
        Action::Wait => ACL_MODEL_RI_TASK_EVENT_WAIT,
        Action::Reset => ACL_MODEL_RI_TASK_EVENT_RESET,
    }
}

/// The type that `aclmdlRITaskGetType` gives, which misses external records and waits.
fn listed_type(graph: &Graph, node: usize) -> aclmdlRITaskType {
    match graph.nodes[node].work {
        Work::Link(action, link, _) if graph.links[link].is_event => event_task_type(action),
        Work::Latch(action, ..) => event_task_type(action),
        ref work if work.launch().is_some() => ACL_MODEL_RI_TASK_KERNEL,
        Work::Plain(Op::WriteValue { .. }) => ACL_MODEL_RI_TASK_VALUE_WRITE,
        Work::Plain(Op::WaitValue { .. }) => ACL_MODEL_RI_TASK_VALUE_WAIT,
        _ => ACL_MODEL_RI_TASK_DEFAULT,
    }
}

/// The union of `aclmdlRITaskParams`, for a record, wait or reset.
fn event_params(layout: RecordLayout, event: usize, event_flag: u32, task_flag: u32) -> [u8; 128] {
    let mut words = [0_u32; 32];
    words[..2].copy_from_slice(bytemuck::cast_slice(&[event as u64]));
    words[2] = event_flag;
    match layout {
        RecordLayout::Shipped => words[3] = task_flag,
        RecordLayout::Documented => words[4] = task_flag,
        RecordLayout::Beta => {}
    }
    bytemuck::cast(words)
}

impl State {
    fn find_task(&self, task: usize) -> Outcome<(usize, usize)> {
        self.tasks.find(given((task != 0).then_some(task))?, "task").copied()
    }

    pub fn forget_shown_args(&mut self, graph: usize, node: usize) {
        if let Some(address) = self.graphs[graph].nodes[node].shown_args.take() {
            self.memory.remove_region(address);
        }
    }

    /// Where a launch's arguments lie on the device, and their size.
    fn shown_args(&mut self, graph: usize, node: usize, args: &Args) -> Outcome<(usize, usize)> {
        let bytes = match *args {
            Args::Device { address, len, .. } => return Ok((address, len)),
            Args::Copied(ref bytes) => bytes,
        };
        let graph = &mut self.graphs[graph];
        let (shown, device) =
            (&mut graph.nodes[node].shown_args, self.contexts[graph.context].device);
        *shown = shown.or_else(|| self.engine.memory.add_internal(bytes, device));
        Ok((shown.ok_or_else(out_of_addresses)?, bytes.len()))
    }
}

impl Call<'_> {
    fn list_streams(
        &mut self,
        graph: usize,
        out: Option<HandleOut>,
        count: Option<Ptr<u32>>,
    ) -> Outcome {
        let (graph, count) =
            (self.graphs.find(given((graph != 0).then_some(graph))?, "graph")?, given(count)?);
        let streams: Vec<_> =
            graph.branches.iter().rev().map(|branch| as_pointer(branch.stream)).collect();
        if let Some(out) = out {
            ensure!(
                streams.len() <= count.get() as usize,
                code::ARRAY_TOO_SMALL,
                "the graph has {} streams",
                streams.len()
            );
            // SAFETY: the array has room for `count` handles.
            unsafe { out.set_all(&streams) }?;
        }
        count.set(streams.len() as u32)
    }

    fn list_tasks(
        &mut self,
        stream: usize,
        out: Option<HandleOut>,
        count: Option<Ptr<u32>>,
    ) -> Outcome {
        let (stream, count) = (given((stream != 0).then_some(stream))?, given(count)?);
        let Role::Private(handle) = self.streams.find(stream, "stream")?.role else {
            refuse!(code::PARAM_INVALID, "the stream does not belong to a graph")
        };
        let state = &mut **self;
        let Graph { branches, nodes, .. } = &mut state.graphs[handle];
        let listed = branches
            .iter()
            .filter(|branch| branch.stream == stream)
            .flat_map(|branch| &branch.nodes);
        let tasks: Vec<_> = listed
            .map(|&node| {
                as_pointer(
                    *nodes[node].handle.get_or_insert_with(|| state.tasks.add((handle, node))),
                )
            })
            .collect();
        if let Some(out) = out {
            let room = count.get() as usize;
            // SAFETY: the array has room for `count` handles.
            unsafe { out.set_all(&tasks[..room.min(tasks.len())]) }?;
            ensure!(
                tasks.len() <= room,
                code::ARRAY_TOO_SMALL,
                "the stream has {} tasks",
                tasks.len()
            );
        }
        count.set(tasks.len() as u32)
    }

    fn task_type(&mut self, task: usize, out: Option<Ptr<aclmdlRITaskType>>) -> Outcome {
        let (graph, node) = self.find_task(task)?;
        given(out)?.set(listed_type(&self.graphs[graph], node))
    }

    fn task_sequence(&mut self, task: usize, out: Option<Ptr<u32>>) -> Outcome {
        given(out)?.set(self.find_task(task)?.1 as u32)
    }

    fn get_params(&mut self, task: usize, out: Option<Ptr<aclmdlRITaskParams>>) -> Outcome {
        let ((handle, node), out) = (self.find_task(task)?, given(out)?);
        self.require_dynamic_binding()?;
        let (graph, layout) = (&self.graphs[handle], self.settings.record_layout);
        let mut params =
            aclmdlRITaskParams { type_: listed_type(graph, node), ..Default::default() };
        params.taskGrp =
            as_pointer(graph.nodes[node].group.as_ref().map_or(0, |grouped| grouped.group));
        let union = &mut params.__bindgen_anon_1;
        let work = graph.nodes[node].work.clone();
        if let Some(launch) = work.launch() {
            let (args, len) = self.shown_args(handle, node, &launch.args)?;
            union.kernelTaskParams.funcHandle = as_pointer(launch.function);
            union.kernelTaskParams.args = as_pointer(args);
            union.kernelTaskParams.argsSize = len;
            union.kernelTaskParams.numBlocks = launch.blocks.into();
            return out.set(params);
        }
        match work {
            Work::Link(_, link, _) if graph.links[link].is_event => {
                union.rsv2 = event_params(layout, graph.links[link].identity, ACL_EVENT_SYNC, 0);
            }
            Work::Latch(_, _, identity) => {
                union.rsv2 = event_params(layout, identity, ACL_EVENT_EXTERNAL, 0)
            }
            Work::External(action, index) => {
                params.type_ = event_task_type(action);
                union.rsv2 = event_params(layout, graph.externals[index].0 + 8, ACL_EVENT_SYNC, 1);
            }
            Work::Plain(Op::WriteValue { address, value }) => {
                union.valueWriteTaskParams =
                    aclmdlRIValueWriteTaskParams { devAddr: as_pointer(address), value };
            }
            Work::Plain(Op::WaitValue { address, value, flag }) => {
                union.valueWaitTaskParams.devAddr = as_pointer(address);
                union.valueWaitTaskParams.value = value;
                union.valueWaitTaskParams.flag = flag;
            }
            _ => refuse!(code::PARAM_INVALID, "a task of this type has no parameters"),
        }
        out.set(params)
    }

    /// Makes an edit. One that is refused ruins the graph.
    fn edit(
        &mut self,
        task: usize,
        change: impl FnOnce(&mut Self, usize, usize) -> Outcome,
    ) -> Outcome {
        let (handle, node) = self.find_task(task)?;
        self.require_dynamic_binding()?;
        let state = &mut **self;
        let graph = &mut state.graphs[handle];
        if graph.pending == 0 {
            // Each call looks at just one of the streams that have replayed the graph.
            graph.launchers.retain(|&stream| state.streams.get(stream).is_some());
            graph.launchers.pop_first();
        }
        let editable = graph.pending == 0
            && graph.launchers.is_empty()
            && matches!(graph.status, Status::Ready | Status::Editing);
        ensure!(
            editable,
            code::MODEL_UPDATE_FAILED,
            "the graph is running, being captured, or ruined by a refused edit"
        );
        let outcome = change(self, handle, node);
        self.graphs[handle].status =
            if outcome.is_ok() { Status::Editing } else { Status::Faulted };
        outcome
    }

    fn edited_launch(&mut self, kernel: aclmdlRIKernelTaskParams) -> Outcome<Op> {
        let [function, address] =
            [kernel.funcHandle, kernel.args].map(<*mut c_void>::expose_provenance);
        ensure!(
            function != 0 && address != 0,
            code::PARAM_INVALID,
            "the function or its arguments are null"
        );
        let mut args = packed_args(address, kernel.argsSize, kernel.isHostArgs != 0)?;
        // Arguments that get-params pointed to do not outlast the edit.
        if let Some(region) =
            self.memory.region_at(address).filter(|region| region.kind == Kind::Internal)
        {
            let mut bytes = vec![0; kernel.argsSize.min(region.end() - address)];
            self.memory.blocks[region.block].store.read(address - region.start, &mut bytes);
            args = Args::Copied(bytes);
        }
        // SAFETY: the configuration is null or valid, as for a launch.
        let config = unsafe { Ptr::from_c(kernel.cfg) };
        self.launch_op(function, kernel.numBlocks, config, args)
    }

    fn edited_op(&mut self, params: &aclmdlRITaskParams, was: aclmdlRITaskType) -> Outcome<Op> {
        ensure!(params.taskGrp.is_null(), code::PARAM_INVALID, "`taskGrp` must be null");
        let union = &params.__bindgen_anon_1;
        match params.type_ {
            ACL_MODEL_RI_TASK_KERNEL if was == ACL_MODEL_RI_TASK_KERNEL => {
                // SAFETY: the type says which member the program filled.
                self.edited_launch(unsafe { union.kernelTaskParams })
            }
            ACL_MODEL_RI_TASK_VALUE_WRITE if was != ACL_MODEL_RI_TASK_DEFAULT => {
                // SAFETY: the type says which member the program filled.
                let write = unsafe { union.valueWriteTaskParams };
                self.value_op(write.devAddr.addr(), write.value, None)
            }
            ACL_MODEL_RI_TASK_VALUE_WAIT if was != ACL_MODEL_RI_TASK_DEFAULT => {
                // SAFETY: the type says which member the program filled.
                let wait = unsafe { union.valueWaitTaskParams };
                self.value_op(wait.devAddr.addr(), wait.value, Some(wait.flag))
            }
            other => refuse!(
                code::PARAM_INVALID,
                "a task of type {was} cannot take parameters of type {other}"
            ),
        }
    }

    fn set_params(&mut self, task: usize, params: Option<Ptr<aclmdlRITaskParams>>) -> Outcome {
        let params = given(params)?.get();
        self.edit(task, |call, graph, index| {
            let op = call.edited_op(&params, listed_type(&call.graphs[graph], index))?;
            call.forget_shown_args(graph, index);
            let node = &mut call.graphs[graph].nodes[index];
            node.label = match op.launch() {
                Some(launch) => Label::Kernel(launch.stand_in.name.clone()),
                None => Label::Call("an edited value task"),
            };
            (node.issued, node.disabled) = (new_handle(), false);
            if let Some(grouped) = &mut node.group {
                grouped.host_copy =
                    Task { label: node.label.clone(), op: op.clone(), issued: node.issued };
            }
            node.work = Work::Plain(op);
            Ok(())
        })
    }

    fn disable_task(&mut self, task: usize) -> Outcome {
        self.edit(task, |call, graph, node| {
            let graph = &mut call.graphs[graph];
            ensure!(
                listed_type(graph, node) != ACL_MODEL_RI_TASK_DEFAULT,
                code::PARAM_INVALID,
                "a task of type 0 cannot be disabled"
            );
            graph.nodes[node].disabled = true;
            Ok(())
        })
    }

    fn apply_edits(&mut self, graph: usize) -> Outcome {
        self.graphs.find(given((graph != 0).then_some(graph))?, "graph")?;
        self.require_dynamic_binding()?;
        let state = &mut **self;
        let Graph { status, is_sent, branches, nodes, .. } = &mut state.graphs[graph];
        ensure!(
            matches!(status, Status::Ready | Status::Editing),
            code::MODEL_UPDATE_FAILED,
            "the graph is being captured, or ruined by a refused edit"
        );
        *is_sent &= *status == Status::Ready;
        *status = Status::Ready;
        branches.iter_mut().for_each(|branch| branch.nodes.retain(|&node| !nodes[node].disabled));
        for task in
            nodes.iter_mut().filter(|node| node.disabled).filter_map(|node| node.handle.take())
        {
            state.tasks.remove(task);
        }
        Ok(())
    }
}

entry_points! {
    aclmdlRIGetStreams(graph: aclmdlRI, out: *mut aclrtStream, count: *mut u32) => list_streams(graph, out, count);
    aclmdlRIGetTasksByStream(stream: aclrtStream, out: *mut aclmdlRITask, count: *mut u32) => list_tasks(stream, out, count);
    aclmdlRITaskGetType(task: aclmdlRITask, out: *mut aclmdlRITaskType) => task_type(task, out);
    aclmdlRITaskGetSeqId(task: aclmdlRITask, out: *mut u32) => task_sequence(task, out);
    aclmdlRITaskGetParams(task: aclmdlRITask, out: *mut aclmdlRITaskParams) => get_params(task, out);
    aclmdlRITaskSetParams(task: aclmdlRITask, params: *mut aclmdlRITaskParams) => set_params(task, params);
    aclmdlRITaskDisable(task: aclmdlRITask) => disable_task(task);
    aclmdlRIUpdate(graph: aclmdlRI) => apply_edits(graph);
}
