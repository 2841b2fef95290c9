//! Capturing streams into a graph.

use aclrt::sys::*;

use super::group::GroupState;
use super::stream::Role;
use crate::api::args::{HandleOut, Ptr};
use crate::api::call::this_thread;
use crate::api::entry::entry_points;
use crate::api::run::graph::{Action, Branch, Graph, Link, Status, Work};
use crate::api::run::op::Op;
use crate::api::{Call, State};
use crate::code::{self, Failure, Outcome, ensure, refuse};
use crate::engine::new_handle;
use crate::engine::shadow::Label;
use crate::{Builder, Product, Release};

/// The tasks that a private stream takes before another continues it.
const BRANCH_DEPTH: usize = 32_736;

const GLOBAL: usize = ACL_MODEL_RI_CAPTURE_MODE_GLOBAL as usize;
const THREAD_LOCAL: usize = ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL as usize;

/// A stream's part in an open capture.
#[derive(Clone, Copy)]
pub(crate) struct Capturing {
    pub graph: usize,
    pub branch: usize,
    /// For the stream that began the capture, the mode and the thread.
    began: Option<(aclmdlRICaptureMode, u64)>,
    /// A task could not be added, which is all that the stream's own status shows.
    failed: bool,
}

impl State {
    pub fn capturing(&self, stream: usize) -> Outcome<Capturing> {
        let capture = self.streams.find(stream, "stream")?.capture;
        capture.ok_or_else(|| {
            Failure::new(code::STREAM_NOT_CAPTURED, "the stream is not being captured")
        })
    }

    pub fn check_capturable(&self, stream: usize) -> Outcome {
        let flags = self.streams.find(stream, "stream")?.flags;
        let capturable = flags & (ACL_STREAM_CPU_SCHEDULE | ACL_STREAM_DEVICE_USE_ONLY) == 0;
        ensure!(capturable, code::INTERNAL, "a stream with flags {flags:#x} cannot be captured");
        Ok(())
    }

    pub fn has_dynamic_binding(&self) -> bool {
        self.settings.product.is_recent() && !self.settings.older_driver
    }

    pub fn require_dynamic_binding(&self) -> Outcome {
        self.require(self.has_dynamic_binding(), "this without dynamic queue binding in the driver")
    }

    /// Refuses, with `code`, a blocking memory call that an open capture forbids to this thread.
    pub fn check_capture_mode(&mut self, code: i32) -> Outcome {
        let context = self.context()?;
        let open = self.contexts[context].captures;
        let thread = self.thread();
        let own = thread.captures;
        let forbidden = match thread.capture_mode as usize {
            GLOBAL => open[GLOBAL] > 0 || (own[GLOBAL] == 0 && own[THREAD_LOCAL] > 0),
            THREAD_LOCAL => own[GLOBAL] > 0 || own[THREAD_LOCAL] > 0,
            _ => false,
        };
        ensure!(
            open == [0; 3] || !forbidden,
            code,
            "the mode of an open capture forbids blocking memory calls"
        );
        Ok(())
    }

    fn add_branch(&mut self, graph: usize, is_origin: bool) -> Outcome<usize> {
        let stream = self.open_stream(self.graphs[graph].context, Role::Private(graph))?;
        let lane = self.streams[stream].lane;
        let branches = &mut self.graphs[graph].branches;
        branches.push(Branch {
            stream,
            lane,
            nodes: Vec::new(),
            is_origin,
            spilled: false,
            starts_after: None,
        });
        Ok(branches.len() - 1)
    }

    pub fn join_capture(&mut self, stream: usize, graph: usize, is_origin: bool) -> Outcome {
        ensure!(
            self.graphs[graph].status == Status::Capturing,
            code::INTERNAL,
            "the capture has been invalidated"
        );
        let branch = self.add_branch(graph, is_origin)?;
        self.graphs[graph].captured_streams.push(stream);
        self.streams[stream].capture =
            Some(Capturing { graph, branch, began: None, failed: false });
        Ok(())
    }

    /// Continues a full branch in a new one.
    fn spill(&mut self, capture: Capturing) -> Outcome<usize> {
        let next = self.add_branch(
            capture.graph,
            self.graphs[capture.graph].branches[capture.branch].is_origin,
        )?;
        let graph = &mut self.graphs[capture.graph];
        let link = graph.links.len();
        graph.links.push(Link {
            identity: new_handle(),
            is_event: false,
            waited: true,
            waited_by_origin: false,
            _slot: None,
        });
        graph.push(
            capture.branch,
            Label::Call("a stream switch"),
            Work::Link(Action::Record, link, None),
        );
        graph.branches[capture.branch].spilled = true;
        graph.branches[next].starts_after = Some(link);
        Ok(next)
    }

    /// Adds a task to the graph that a stream is being captured into.
    pub fn capture_task(&mut self, stream: usize, label: Label, work: Work) -> Outcome {
        let mut capture = self.capturing(stream)?;
        let group = match self.streams[stream].group {
            GroupState::Sampling(group)
                if self.groups.get(group).is_some_and(|group| group.graph == capture.graph) =>
            {
                Some(group)
            }
            GroupState::Updating(_) => {
                refuse!(code::TASK_TYPE, "the stream is updating a task group")
            }
            _ => None,
        };
        if group.is_some() && self.settings.older_driver {
            if matches!(work, Work::Plain(Op::Copy(_))) {
                return Err(self.crash("a copy is captured into a task group".to_owned()));
            }
            ensure!(
                self.graphs[capture.graph].group_failure.is_none(),
                ACL_ERROR_RT_STREAM_TASK_FULL,
                "the task group has failed"
            );
        }
        let graph = &mut self.graphs[capture.graph];
        if group.is_none() && graph.open_groups > 0 {
            let failure = Failure::new(
                code::GROUP_INTERRUPTED,
                "another stream of the capture has a task group open",
            );
            return Err(graph.group_failure.insert(failure).clone());
        }
        if group.is_some() && work.launch().is_none() {
            graph.invalidate();
            let failure = Failure::new(code::TASK_TYPE, "a task group takes only launches");
            return Err(graph.group_failure.insert(failure).clone());
        }
        if graph.branches[capture.branch].nodes.len() >= BRANCH_DEPTH {
            let spilled = self.spill(capture);
            capture.failed |= spilled.is_err();
            capture.branch = *spilled.as_ref().unwrap_or(&capture.branch);
            self.streams[stream].capture = Some(capture);
            spilled.inspect_err(|_| self.graphs[capture.graph].invalidate())?;
        }
        let position = self.graphs[capture.graph].branches[capture.branch].nodes.len();
        self.thread().last_task = position as u16;
        let node = self.graphs[capture.graph].push(capture.branch, label, work);
        if let Some(group) = group {
            self.add_to_group(group, node);
        }
        Ok(())
    }

    /// Releases the streams and events of a capture.
    pub fn leave_capture(&mut self, graph: usize) {
        let graph = &mut self.graphs[graph];
        graph.status = Status::Ready;
        for stream in graph.captured_streams.drain(..) {
            if let Some(stream) = self.streams.get_mut(stream) {
                stream.capture = None;
            }
        }
        // As in the vendor's runtime, this includes an event that another capture has recorded since.
        for event in graph.captured_events.drain(..) {
            if let Some(event) = self.events.get_mut(event) {
                event.captured = None;
            }
        }
    }
}

/// Checks that a capture can become a graph.
fn check_complete(graph: &Graph) -> Outcome {
    ensure!(
        graph.status == Status::Capturing,
        code::CAPTURE_INVALIDATED,
        "an earlier error invalidated the capture"
    );
    ensure!(graph.open_groups == 0, code::GROUP_STATUS, "a task group is still open");
    let mut leads_to_origin = None;
    for fork in graph.branches.iter().filter(|branch| !branch.is_origin && !branch.spilled) {
        match fork.nodes.last().map(|&node| &graph.nodes[node].work) {
            Some(&Work::Link(Action::Record, link, _)) if graph.links[link].waited => {
                *leads_to_origin.get_or_insert(false) |= graph.links[link].waited_by_origin;
            }
            _ => refuse!(
                code::STREAM_UNJOINED,
                "a forked stream does not end with a record that is waited for"
            ),
        }
    }
    ensure!(
        leads_to_origin != Some(false),
        code::STREAM_UNJOINED,
        "no forked stream is joined to the origin"
    );
    Ok(())
}

impl Call<'_> {
    fn check_origin(&mut self, stream: usize) -> Outcome {
        self.check_capturable(stream)?;
        let Builder { product, release, .. } = self.settings;
        let too_early = product == Product::AtlasInference && release < Release::V9_0;
        self.require(product.has_capture() && !too_early, "graph capture")?;
        self.own_stream(stream)?;
        ensure!(
            self.streams[stream].role == Role::Created,
            code::NOT_SUPPORTED,
            "only a created stream can be captured"
        );
        Ok(())
    }

    fn begin_capture(&mut self, stream: usize, mode: aclmdlRICaptureMode) -> Outcome {
        self.streams.find(stream, "stream")?;
        ensure!(
            mode <= ACL_MODEL_RI_CAPTURE_MODE_RELAXED,
            code::PARAM_INVALID,
            "there is no capture mode {mode}"
        );
        self.check_origin(stream)?;
        self.refuse_if_capturing(stream)?;
        let (context, id) = (self.streams[stream].context, self.process.graphs_made);
        self.process.graphs_made = id.wrapping_add(1);
        let graph = self.graphs.add(Graph::new(id, context));
        self.join_capture(stream, graph, true).inspect_err(|_| self.close_graph(graph))?;
        if let Some(capture) = &mut self.streams[stream].capture {
            capture.began = Some((mode, this_thread()));
        }
        self.contexts[context].captures[mode as usize] += 1;
        self.thread().captures[mode as usize] += 1;
        Ok(())
    }

    fn end_capture(&mut self, stream: usize, out: Option<HandleOut>) -> Outcome {
        self.check_origin(stream)?;
        let Some(out) = out else { refuse!(code::PARAM_INVALID, "the output is null") };
        let Capturing { graph: handle, began, .. } = self.capturing(stream)?;
        out.set_handle(0)?;
        let Some((mode, thread)) = began else {
            refuse!(code::CAPTURE_UNMATCHED, "the capture began on another stream")
        };
        let context = self.streams[stream].context;
        self.contexts[context].captures[mode as usize] -= 1;
        let own = &mut self.thread().captures[mode as usize];
        *own = own.saturating_sub(1);
        let complete = check_complete(&self.graphs[handle]);
        self.leave_capture(handle);
        // The vendor's runtime leaves the half-built graph to the program in this one case.
        let may_end = thread == this_thread() || mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED;
        ensure!(may_end, code::CAPTURE_WRONG_THREAD, "the capture began on another thread");
        complete.inspect_err(|_| self.close_graph(handle))?;

        let graph = &mut self.graphs[handle];
        for link in 0..graph.links.len() {
            if graph.links[link].is_event {
                graph.push(
                    graph.last_origin(),
                    Label::Call("aclrtResetEvent"),
                    Work::Link(Action::Reset, link, None),
                );
            }
        }
        if !self.has_dynamic_binding() {
            self.graphs[handle].add_closing_task();
            self.graphs[handle].send();
        }
        out.set_handle(handle)
    }

    fn capture_info(
        &mut self,
        stream: usize,
        status: Option<Ptr<aclmdlRICaptureStatus>>,
        graph: Option<HandleOut>,
    ) -> Outcome {
        let capture = self.streams.find(stream, "stream")?.capture;
        ensure!(status.is_some() || graph.is_some(), code::INVALID_PARAM, "both outputs are null");
        self.require(self.settings.product.has_capture(), "graph capture")?;
        let (state, handle) = match capture {
            None => (ACL_MODEL_RI_CAPTURE_STATUS_NONE, 0),
            Some(Capturing { failed: false, graph, .. }) => {
                (ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE, graph)
            }
            Some(Capturing { failed: true, graph, .. }) => {
                (ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED, graph)
            }
        };
        status.map_or(Ok(()), |status| status.set(state))?;
        graph.map_or(Ok(()), |graph| graph.set_handle(handle))
    }

    fn exchange_mode(&mut self, mode: Ptr<aclmdlRICaptureMode>) -> Outcome {
        let new = mode.get();
        self.require(self.settings.product.has_capture(), "graph capture")?;
        ensure!(
            new <= ACL_MODEL_RI_CAPTURE_MODE_RELAXED,
            code::PARAM_INVALID,
            "there is no capture mode {new}"
        );
        self.context()?;
        mode.set(std::mem::replace(&mut self.thread().capture_mode, new))
    }
}

entry_points! {
    aclmdlRICaptureBegin(stream: aclrtStream, mode: aclmdlRICaptureMode) => begin_capture(stream, mode);
    aclmdlRICaptureEnd(stream: aclrtStream, out: *mut aclmdlRI) => end_capture(stream, out);
    aclmdlRICaptureGetInfo(stream: aclrtStream, status: *mut aclmdlRICaptureStatus, graph: *mut aclmdlRI)
        => capture_info(stream, status, graph);
    aclmdlRICaptureThreadExchangeMode(mode: *mut aclmdlRICaptureMode) => exchange_mode(mode);
}
