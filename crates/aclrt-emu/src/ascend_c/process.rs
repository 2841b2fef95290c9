//! The process that runs one launch, and the messages that it sends.

use std::alloc::Layout;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::{Built, build, cache};

/// `Settings` in `blocks.cpp`.
pub(crate) struct Launch<'a> {
    pub entry: usize,
    pub blocks: u32,
    pub cores: i64,
    pub local_bytes: i64,
    /// The processor time that may pass with no block ending.
    pub time: Duration,
    pub arguments: &'a [u8],
}

/// `Request` in `core.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Request {
    Read,
    Write,
    AtomicWrite,
    /// Asks for the bytes that a pointer is about to overwrite. A `Write` follows later.
    Claim,
    /// All that the blocks have done so far comes before all that they do next.
    Barrier,
    Done,
    OutOfBounds,
    Misuse,
    Stall,
}

const FRAMES: usize = 20;

/// `Message` in `channel.cpp`.
pub(crate) struct Message {
    pub request: Request,
    pub block: u64,
    pub address: usize,
    /// What is to be written, a finding's text, or room for the answer.
    pub bytes: Vec<u8>,
    /// The return addresses of the calls that led here.
    frames: [u64; FRAMES],
}

/// A running program, which is killed when this is dropped.
pub(crate) struct Process {
    child: Child,
    socket: BufReader<UnixStream>,
}

/// The parameters of each entry of a program.
pub(crate) fn describe(program: &Path) -> Built<Vec<Vec<Layout>>> {
    let output = Command::new(program).arg("describe").stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("cannot run {program:?}: {error}"))?;
    let layouts = |line: &str| {
        let numbers: Option<Vec<_>> =
            line.split_whitespace().map(|word| word.parse().ok()).collect();
        numbers?
            .chunks(2)
            .map(|pair| Layout::from_size_align(pair[0], *pair.get(1)?).ok())
            .collect()
    };
    let entries: Option<_> = String::from_utf8_lossy(&output.stdout).lines().map(layouts).collect();
    entries.filter(|_| output.status.success()).ok_or_else(|| {
        format!("the source's global variables failed or printed ({})", output.status)
    })
}

impl Process {
    pub fn start(program: &Path, launch: &Launch) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(Duration::from_millis(50)))?;
        let child = Command::new(program).stdin(OwnedFd::from(theirs)).spawn()?;
        let mut process = Self { child, socket: BufReader::new(ours) };
        let settings = [
            launch.entry as u64,
            launch.blocks.into(),
            launch.cores as u64,
            launch.local_bytes as u64,
            launch.time.as_micros().clamp(1, 1 << 50) as u64,
            launch.arguments.len() as u64,
        ];
        process.send(&[bytemuck::bytes_of(&settings), launch.arguments].concat())?;
        Ok(process)
    }

    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.socket.get_mut().write_all(bytes)
    }

    fn fill(&mut self, mut bytes: &mut [u8], is_wanted: &impl Fn() -> bool) -> io::Result<()> {
        while !bytes.is_empty() {
            match self.socket.read(bytes) {
                Ok(0) => return Err(io::Error::other(self.child.wait()?.to_string())),
                Ok(len) => bytes = &mut bytes[len..],
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
                        && is_wanted() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Waits for the next message, for as long as `is_wanted` says so.
    pub fn receive(&mut self, is_wanted: impl Fn() -> bool) -> io::Result<Message> {
        use Request::*;
        /// Far more than a local buffer or a stack holds.
        const MOST_BYTES: u64 = 64 << 20;

        let mut words = [0_u64; 4 + FRAMES];
        self.fill(bytemuck::cast_slice_mut(&mut words), &is_wanted)?;
        let [request, block, address, len, frames @ ..] = words;
        let all = [Read, Write, AtomicWrite, Claim, Barrier, Done, OutOfBounds, Misuse, Stall];
        let request = all.get(request as usize).filter(|_| len <= MOST_BYTES);
        let request = *request.ok_or_else(|| io::Error::other("it sent a damaged message"))?;
        let mut bytes = vec![0; len as usize];
        if !matches!(request, Read | Claim) {
            self.fill(&mut bytes, &is_wanted)?;
        }
        Ok(Message { request, block, address: address as usize, bytes, frames })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

impl Message {
    /// The block, and the lines of the user's source if `addr2line` is installed and knows them.
    pub fn place(&self, program: &Path) -> String {
        const MOST_LINES: usize = 3;
        // A return address may belong to the line after the call.
        let calls =
            self.frames.iter().filter(|&&frame| frame != 0).map(|at| format!("{:x}", at - 1));
        let mut command = Command::new("addr2line");
        let output = command.arg("-e").arg(program).args(calls).stdin(Stdio::null()).output();
        let output = output.map(|output| output.stdout).unwrap_or_default();
        let output = String::from_utf8_lossy(&output);
        let library = format!("{}{}", cache::PREFIX, build::LIBRARY);
        let lines =
            output.lines().filter(|line| !line.contains(&library) && !line.contains("/c++/"));
        let lines = lines.filter_map(|line| {
            let (path, rest) = line.rsplit_once(':')?;
            let number =
                rest.split(' ').next()?.parse::<u32>().ok().filter(|&number| number > 0)?;
            Some(format!("{}:{number}", path.rsplit('/').next()?))
        });
        match lines.take(MOST_LINES).collect::<Vec<_>>().join(", called from ") {
            lines if lines.is_empty() => format!("block {}", self.block),
            lines => format!("block {}, at {lines}", self.block),
        }
    }
}
