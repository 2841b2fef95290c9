//! Drawing a graph with Graphviz.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter, Write};

use super::{Graph, Task, TaskParams};
use crate::error::Result;
use crate::event::{EventFlags, RecordFlag, WaitFlag};

impl Graph {
    /// The tasks in Graphviz's DOT language: a lane per stream, an edge from each record to its
    /// waits, and dashed edges to and from the outside. Needs
    /// [`Feature::TaskInspection`](crate::Feature::TaskInspection).
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// # if !device.supports(aclrt::Feature::TaskInspection) { return Ok(()) }
    /// let graph = device.capture(|capture| capture.fork().map(drop))?;
    /// assert!(graph.to_dot()?.contains("stream 1"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn to_dot(&self) -> Result<String> {
        let (streams, name) = (self.streams()?, self.name()?);
        Ok(Drawing { name, streams }.to_string())
    }
}

struct Drawing {
    name: String,
    streams: Vec<Vec<Task>>,
}

impl Display for Drawing {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "digraph {{")?;
        writeln!(
            f,
            "  graph [label={}, labelloc=t, fontname=Helvetica, newrank=true, ranksep=0.25];",
            Quoted(&self.name)
        )?;
        writeln!(
            f,
            "  node [shape=box, style=filled, fillcolor=white, fontname=Helvetica, height=0.3];"
        )?;
        for (index, tasks) in self.streams.iter().enumerate() {
            lane(f, index, tasks)?;
        }
        self.events(f)?;
        writeln!(f, "}}")
    }
}

fn lane(f: &mut Formatter<'_>, index: usize, tasks: &[Task]) -> fmt::Result {
    writeln!(f, "  subgraph cluster_{index} {{")?;
    writeln!(f, "    graph [label=\"stream {index}\", labeljust=r, style=filled, color=gray94];")?;
    for task in tasks {
        let (label, colour) = appearance(task);
        writeln!(
            f,
            "    {} [label={}, fillcolor={colour}, group={index}];",
            Node(task),
            Quoted(&label)
        )?;
    }
    for pair in tasks.windows(2) {
        writeln!(f, "    {} -> {};", Node(&pair[0]), Node(&pair[1]))?;
    }
    writeln!(f, "  }}")
}

impl Drawing {
    /// Joins each wait to the latest record of its event that was captured before it.
    fn events(&self, f: &mut Formatter<'_>) -> fmt::Result {
        const OUTSIDE: &str = "label=outside, shape=plain, style=solid";
        let mut tasks: Vec<_> = self.streams.iter().flatten().collect();
        tasks.sort_by_key(|task| task.sequence());
        let mut records = HashMap::new();
        for task in tasks {
            let node = Node(task);
            match &task.params {
                Ok(TaskParams::EventRecord(record)) => {
                    records.insert(record.event, node);
                    if record.record_flag == RecordFlag::External
                        || record.event_flags == EventFlags::EXTERNAL
                    {
                        writeln!(f, "  {node}_out [{OUTSIDE}];")?;
                        writeln!(f, "  {node} -> {node}_out [color=blue, style=dashed];")?;
                    }
                }
                Ok(TaskParams::EventWait(wait)) => match records.get(&wait.event) {
                    Some(record) => writeln!(f, "  {record} -> {node} [color=blue];")?,
                    None => {
                        writeln!(f, "  {node}_in [{OUTSIDE}];")?;
                        writeln!(f, "  {node}_in -> {node} [color=blue, style=dashed];")?;
                    }
                },
                _ => {}
            }
        }
        Ok(())
    }
}

/// A task's label and colour.
fn appearance(task: &Task) -> (String, &'static str) {
    let event = |action: &str, external: bool| {
        let scope = if external { " (external)" } else { "" };
        (format!("{action}{scope}"), "lightblue")
    };
    let (what, colour) = match &task.params {
        Ok(TaskParams::Kernel(kernel)) => {
            let group = task.group().map(|group| format!(", group {}", group.index()));
            let (name, group) = (shortened(&kernel.name), group.unwrap_or_default());
            let blocks = kernel.blocks;
            (format!("{name}\nblocks: {blocks}{group}"), "gold")
        }
        Ok(TaskParams::EventRecord(record)) => {
            event("record", record.record_flag == RecordFlag::External)
        }
        Ok(TaskParams::EventWait(wait)) => event("wait", wait.wait_flag == WaitFlag::External),
        Ok(TaskParams::EventReset(_)) => ("reset".into(), "white"),
        Ok(TaskParams::ValueWrite(write)) => {
            (format!("write {}\nto {:#x}", write.value, write.address), "palegreen")
        }
        Ok(TaskParams::ValueWait(wait)) => {
            let (comparison, value, address) = (wait.comparison, wait.value, wait.address);
            (format!("wait for {comparison:?} {value}\nat {address:#x}"), "palegreen")
        }
        Ok(TaskParams::Opaque) => ("opaque".into(), "white"),
        Ok(TaskParams::Unknown(_)) | Err(_) => ("unknown".into(), "white"),
    };
    (format!("{}: {what}", task.sequence()), colour)
}

/// The start of a kernel's name. Graphviz refuses a label of more than 16 KiB.
fn shortened(name: &str) -> String {
    const MAX_CHARACTERS: usize = 256;
    match name.char_indices().nth(MAX_CHARACTERS) {
        Some((end, _)) => format!("{}...", &name[..end]),
        None => name.into(),
    }
}

/// A task's identifier in the drawing.
#[derive(Clone, Copy)]
struct Node<'a>(&'a Task);

impl Display for Node<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "s{}_t{}", self.0.stream(), self.0.sequence())
    }
}

/// A label that Graphviz shows as it is. It would expand backslashes and HTML entities.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                '\n' => f.write_str("\\n")?,
                '&' => f.write_str("&amp;")?,
                _ if character.is_control() => write!(f, "\\{}", character.escape_default())?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('"')
    }
}
