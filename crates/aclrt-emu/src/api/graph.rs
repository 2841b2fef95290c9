//! Finished graphs: running, destroying, naming and printing them.

use std::ffi::{CStr, OsStr, c_char};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::sync::Weak;
use std::time::Duration;

use aclrt::sys::*;
use serde_json::json;

use super::event::{Flag, Record};
use crate::api::args::Ptr;
use crate::api::entry::entry_points;
use crate::api::run::graph::{Action, External, Graph, Node, Status, Work};
use crate::api::run::op::{Args, Op};
use crate::api::{Call, Limit, State};
use crate::code::{self, Failure, Outcome, ensure, refuse};
use crate::engine::lock;
use crate::engine::shadow::Mode;
use crate::engine::signal::Signal;
use crate::{FindingKind, Release};

/// How long the vendor's destroy waits for a running graph.
const DESTROY_WAIT: Duration = Duration::from_secs(10);

impl State {
    /// Removes a graph, and stops whatever it is running.
    pub fn close_graph(&mut self, handle: usize) {
        self.leave_capture(handle);
        for node in 0..self.graphs[handle].nodes.len() {
            self.forget_shown_args(handle, node);
        }
        let Some(graph) = self.graphs.remove(handle) else {
            return;
        };
        for branch in &graph.branches {
            self.close_stream(branch.stream);
        }
        for group in graph.groups {
            self.groups.remove(group);
        }
        for task in graph.nodes.iter().filter_map(|node| node.handle) {
            self.tasks.remove(task);
        }
    }

    /// A finished graph of the current context.
    fn own_graph(&mut self, handle: usize) -> Outcome<&Graph> {
        self.graphs.find(handle, "graph")?;
        let (context, graph) = (self.context()?, &self.graphs[handle]);
        ensure!(
            graph.context == context,
            code::MODEL_CONTEXT,
            "the graph belongs to another context than the current one"
        );
        ensure!(!graph.is_capturing(), code::MODEL_CAPTURED, "the graph is still being captured");
        Ok(graph)
    }
}

fn task_type(node: &Node) -> &'static str {
    match &node.work {
        Work::Link(action, ..) | Work::External(action, _) | Work::Latch(action, ..) => {
            match action {
                Action::Record => "EVENT_RECORD",
                Action::Wait => "EVENT_WAIT",
                Action::Reset => "EVENT_RESET",
            }
        }
        work if work.launch().is_some() => "KERNEL_AIVEC",
        Work::Plain(Op::Copy(_) | Op::Reduce(_) | Op::Fill { .. }) => "MEMCPY_ASYNC",
        Work::Plain(Op::WriteValue { .. }) => "MEM_WRITE_VALUE",
        Work::Plain(Op::WaitValue { .. }) => "MEM_WAIT_VALUE",
        Work::Plain(Op::Record { .. }) => "NOTIFY_RECORD",
        Work::Plain(Op::Wait(_) | Op::Job(_)) => "NOTIFY_WAIT",
        Work::Plain(Op::Callback(_) | Op::Report { .. }) => "HOSTFUNC_CALLBACK",
        Work::Plain(_) => "NOP",
    }
}

/// A task as the runtime prints it: one box in a Chrome trace, with the name not escaped.
fn task_json(graph: &Graph, stream: u32, position: usize, node: &Node, verbose: bool) -> String {
    let kind = task_type(node);
    let mut args =
        json!({"Model Id": graph.id, "Stream Id": stream, "Task Id": position, "Task Type": kind});
    let name = match (&node.work, node.work.launch()) {
        (Work::Link(_, link, _), _) => format!("{kind}_{link}"),
        (_, Some(launch)) => {
            args["Numblocks"] = launch.blocks.into();
            if let (true, Args::Copied(bytes)) = (verbose, &launch.args) {
                args["Kernel Args"] = format!("{bytes:02x?}").into();
                args["Kernel Args Size"] = bytes.len().into();
            }
            launch.stand_in.name.to_string()
        }
        _ => kind.to_owned(),
    };
    let (pid, tid) = (format!("{} aclGraph", std::process::id()), format!("stream{stream}"));
    let ts = position * 10;
    format!(
        r#"{{"name":"{name}","pid":"{pid}","tid":"{tid}","ts":{ts},"dur":9.5,"ph":"X","args":{args}}}"#
    )
}

impl Call<'_> {
    fn execute(&mut self, handle: usize, stream: usize) -> Outcome {
        self.graphs.find(handle, "graph")?;
        if stream != 0 {
            self.streams.find(stream, "stream")?;
            self.refuse_if_capturing(stream)?;
        }
        self.own_graph(handle)?;
        if stream == 0 && self.has_dynamic_binding() {
            return Err(self.crash("a graph is executed on the null stream".to_owned()));
        }
        let stream = self.admit(stream)?;
        let graph = self.graphs.find(handle, "graph")?;
        ensure!(
            graph.status == Status::Ready,
            code::MODEL_EXECUTE,
            "the graph has an edit that was refused or not applied"
        );

        let (id, uses) = (graph.id, graph.externals.clone());
        let mut externals = Vec::with_capacity(uses.len());
        for &(event, how) in &uses {
            let event = self.events.get(event);
            externals.push(match how {
                External::Record => Some(Signal::default()),
                External::Wait => {
                    let record = event.and_then(|event| event.latest());
                    record.filter(|record| record.flag != Flag::Reused).map(|record| record.signal)
                }
                External::Latch => None,
            });
            if event.is_none() {
                let message = format!(
                    "graph {id} is executed after one of its external events was destroyed"
                );
                let failure = self.fail_with(FindingKind::UseAfterFree, message);
                ensure!(how != External::Record, code::INTERNAL, "{}", failure.message);
            }
        }
        self.submit(stream, Op::Replay { graph: handle, externals: externals.as_slice().into() })?;
        for ((event, how), signal) in uses.into_iter().zip(externals) {
            if let (External::Record, Some(signal)) = (how, signal) {
                let flag = self.take_flag(event);
                let record = Record {
                    signal,
                    event,
                    stream: None,
                    slot: Weak::new(),
                    id: None,
                    flag,
                    loses_id: false,
                };
                *lock(&self.events[event].latest) = Some(record);
            }
        }
        let state = &mut **self;
        let graph = &mut state.graphs[handle];
        if graph.launchers.insert(stream) {
            graph.launchers.retain(|&stream| state.streams.get(stream).is_some());
        }
        graph.pending += 1;
        graph.send();
        self.graphs[handle].add_closing_task();
        Ok(())
    }

    fn execute_blocking(&mut self, handle: usize, _timeout: i32) -> Outcome {
        self.own_graph(handle)?;
        refuse!(code::PARAM_INVALID, "a captured graph runs only through aclmdlRIExecuteAsync")
    }

    fn destroy_graph(&mut self, handle: usize) -> Outcome {
        self.own_graph(handle)?;
        let waits = self.has_dynamic_binding();
        if waits {
            let limit =
                Limit::Time(DESTROY_WAIT.min(self.settings.stall_timeout), code::MODEL_RUNNING);
            self.watch_until(limit, |state| {
                state.graphs.get(handle).is_none_or(|graph| graph.pending == 0)
            })?;
        }
        let state = &mut **self;
        let graph = state.graphs.find(handle, "graph")?;
        if waits {
            state.engine.observe(graph.branches[graph.last_origin()].lane);
        }
        let host = state.host.clone().into();
        let mut groups = graph.nodes.iter().filter_map(|node| node.group.as_ref());
        let replaying =
            graph.pending > 0 || graph.last_end.is_some_and(|end| !state.host.knows(end));
        let user = match groups.find_map(|grouped| grouped.history.conflict(Mode::Write, &host)) {
            Some((user, _)) => Some(user.to_string()),
            None => replaying.then(|| "its replay".to_owned()),
        };
        if let Some(user) = user {
            let message =
                format!("aclmdlRIDestroy releases graph {} with no wait for {user}", graph.id);
            state.report(FindingKind::UseAfterFree, message);
        }
        state.close_graph(handle);
        Ok(())
    }

    fn set_graph_name(&mut self, handle: usize, name: &CStr) -> Outcome {
        let graph = self.graphs.find_mut(handle, "graph")?;
        ensure!(!name.is_empty(), code::PARAM_INVALID, "the name is empty");
        graph.name = name.to_bytes().to_vec();
        Ok(())
    }

    fn graph_name(&mut self, handle: usize, capacity: u32, out: Ptr<c_char>) -> Outcome {
        // SAFETY: the program says that the buffer has this capacity.
        unsafe { out.set_text(&self.graphs.find(handle, "graph")?.name, capacity as usize) }
    }

    fn graph_id(&mut self, handle: usize, out: Ptr<u32>) -> Outcome {
        out.set(self.graphs.find(handle, "graph")?.id)
    }

    fn print_json(&mut self, handle: usize, path: &CStr, flags: u32) -> Outcome {
        self.own_graph(handle)?;
        let verbose = flags & 1 == 1 && self.settings.release >= Release::V9_1;
        let graph = &self.graphs[handle];
        let tasks = graph.branches.iter().flat_map(|branch| {
            let nodes = branch.nodes.iter().enumerate();
            let stream = self.streams[branch.stream].id;
            nodes.map(move |(position, &node)| {
                task_json(graph, stream, position, &graph.nodes[node], verbose)
            })
        });
        fs::write(
            OsStr::from_bytes(path.to_bytes()),
            format!("[\n{}\n]", Vec::from_iter(tasks).join(",\n")),
        )
        .map_err(|error| Failure::new(code::PARAM_INVALID, format!("{path:?}: {error}")))
    }
}

entry_points! {
    aclmdlRIExecuteAsync(graph: aclmdlRI, stream: aclrtStream) => execute(graph, stream);
    aclmdlRIExecute(graph: aclmdlRI, timeout: i32) => execute_blocking(graph, timeout);
    aclmdlRIDestroy(graph: aclmdlRI) => destroy_graph(graph);
    aclmdlRISetName(graph: aclmdlRI, name: *const c_char) => set_graph_name(graph, name);
    aclmdlRIGetName(graph: aclmdlRI, capacity: u32, out: *mut c_char) => graph_name(graph, capacity, out);
    aclmdlRIGetId(graph: aclmdlRI, out: *mut u32) => graph_id(graph, out);
    aclmdlRIDebugJsonPrint(graph: aclmdlRI, path: *const c_char, flags: u32) => print_json(graph, path, flags);
}
