//! Greedy generation: a prefill, and then one captured step that is replayed for each token.
//!
//! A step reads its token from the device and leaves the next one there. So the host queues a step
//! before it has seen the result of the one before, and the device never waits for it.

use std::collections::VecDeque;

use aclrt::ops::Tensor;
use aclrt::{DeviceBuffer, Event, EventFlags, Graph, PinnedBuffer, Stream, TaskGroup};
use anyhow::{Result, bail, ensure};

use crate::cache::Cache;
use crate::{Config, Model};

const STEPS_IN_FLIGHT: usize = 2;

/// The most tokens of a prompt that run at once, which bounds the memory for activations.
const PREFILL: usize = 128;

/// Checks that a model can continue `prompt`, and gives how many tokens its context has left.
pub fn check_prompt(config: &Config, prompt: &[u32]) -> Result<usize> {
    let (len, context) = (prompt.len(), config.context());
    ensure!(len > 0, "the prompt is empty");
    ensure!(
        len < context,
        "the prompt is too long: it has {len} tokens, and this model takes {}",
        context.saturating_sub(1)
    );
    // The device would not check this, and would read outside the embeddings.
    if let Some(token) = prompt.iter().find(|&&token| token as usize >= config.vocab_size) {
        bail!("the tokenizer gives token {token}, and the model has only {}", config.vocab_size);
    }
    Ok(context - len)
}

/// The tokens that follow a prompt, up to a stop token, which is left out.
pub struct Generation<'a> {
    model: &'a Model,
    stream: Stream,
    cache: Cache,
    /// What a step reads, and then replaces with its prediction.
    token: DeviceBuffer<i32>,
    step: Step,
    /// The position of the token that the next step reads.
    position: usize,
    /// The position of the last token to generate.
    last: usize,
    /// The tokens that are on their way to the host, oldest first.
    in_flight: VecDeque<Download>,
    idle: Vec<Download>,
}

/// The captured decode step.
struct Step {
    graph: Graph,
    /// Each layer's attention, with its query and its output. The sequence's length is an argument
    /// on the host, which a capture freezes. So these are task groups, and each step rewrites them.
    attention: Vec<(TaskGroup, Tensor, Tensor)>,
}

struct Download {
    token: PinnedBuffer<i32>,
    done: Event,
}

impl Step {
    fn capture(model: &Model, cache: &Cache, token: &Tensor) -> Result<Self> {
        let (graph, attention) = model.device().capture_with(|capture| {
            let (stream, mut attention) = (capture.stream(), Vec::new());
            let state = model.forward(stream, token, &cache.current, |layer, heads| {
                cache.store(stream, layer, &heads, &cache.current)?;
                let out = Tensor::scratch(stream, model.data_type(), heads.query.shape())?;
                let group = capture.task_group(stream, |stream| {
                    cache.attend(stream, layer, &heads.query, 1, &out)
                })?;
                attention.push((group, heads.query, out.clone()));
                Ok(out)
            })?;
            model.predict(stream, &state, token)?;
            anyhow::Ok(attention)
        })?;
        Ok(Self { graph, attention })
    }

    fn queue(&self, stream: &Stream, cache: &Cache, position: usize) -> Result<()> {
        cache.move_to(stream, position)?;
        // The first layers run while the later ones are still being rewritten.
        stream.replay_with(&self.graph, |update| {
            self.attention.iter().enumerate().try_for_each(|(layer, (group, query, out))| {
                update.group(*group, |stream| cache.attend(stream, layer, query, position + 1, out))
            })
        })
    }
}

/// Fills the cache for `prompt`, and stores the token that follows it.
fn prefill(
    stream: &Stream,
    model: &Model,
    cache: &Cache,
    prompt: &[u32],
    token: &Tensor,
) -> Result<()> {
    let ids = Vec::from_iter(prompt.iter().map(|&token| token.cast_signed()));
    let ids = Tensor::new(&model.device().buffer_from(&ids)?, &[ids.len()])?;
    // Attention takes other head sizes only for one token at a time.
    let most = if model.config.head_size().is_multiple_of(16) { PREFILL } else { 1 };
    for start in (0..prompt.len()).step_by(most) {
        let end = prompt.len().min(start + most);
        let positions = cache.positions(start..end)?;
        let state =
            model.forward(stream, &ids.narrow(0, start..end)?, &positions, |layer, heads| {
                cache.store(stream, layer, &heads, &positions)?;
                let out = Tensor::scratch(stream, model.data_type(), heads.query.shape())?;
                cache.attend(stream, layer, &heads.query, end, &out)?;
                Ok(out)
            })?;
        if end == prompt.len() {
            model.predict(stream, &state, token)?;
        }
    }
    Ok(())
}

impl<'a> Generation<'a> {
    /// Queues the prefill. At most `max_tokens` follow, and no more than the context has room for.
    pub fn start(model: &'a Model, prompt: &[u32], max_tokens: usize) -> Result<Self> {
        let (device, count) =
            (model.device(), check_prompt(&model.config, prompt)?.min(max_tokens));
        let (cache, token) = (Cache::new(model, prompt.len() + count)?, device.buffer(1)?);
        let as_tensor = Tensor::new(&token, &[1])?;
        let download = |_| {
            Ok(Download { token: device.pinned_zeroed(1)?, done: device.event(EventFlags::SYNC)? })
        };
        let mut this = Self {
            step: Step::capture(model, &cache, &as_tensor)?,
            stream: device.stream()?,
            position: prompt.len(),
            last: prompt.len() + count - 1,
            in_flight: VecDeque::new(),
            idle: (0..STEPS_IN_FLIGHT).map(download).collect::<Result<_>>()?,
            model,
            cache,
            token,
        };
        if count > 0 {
            prefill(&this.stream, model, &this.cache, prompt, &as_tensor)?;
            this.download()?;
        }
        Ok(this)
    }

    /// Queues a copy of the newest token to the host.
    fn download(&mut self) -> Result<()> {
        let download = self.idle.pop().expect("each step in flight has a download");
        self.stream.download(&self.token, &download.token)?;
        self.stream.record(&download.done)?;
        self.in_flight.push_back(download);
        Ok(())
    }

    fn next_token(&mut self) -> Result<Option<u32>> {
        while !self.idle.is_empty() && self.position < self.last {
            self.step.queue(&self.stream, &self.cache, self.position)?;
            self.position += 1;
            self.download()?;
        }
        if let Some(oldest) = self.in_flight.pop_front() {
            oldest.done.synchronize()?;
            let token = oldest.token.read()?[0].cast_unsigned();
            self.idle.push(oldest);
            if !self.model.config.stop_tokens.contains(&token) {
                return Ok(Some(token));
            }
        }
        // After a stop token, one step is still running, and its result is not needed.
        self.stream.synchronize()?;
        Ok(None)
    }
}

impl Iterator for Generation<'_> {
    type Item = Result<u32>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.next_token().transpose();
        if !matches!(next, Some(Ok(_))) {
            self.last = self.position;
            self.in_flight.clear();
        }
        next
    }
}
