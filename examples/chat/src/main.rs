//! Answers a prompt with a Llama-architecture model, on an Ascend device or on the emulator.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use chat::{Config, Files, Generation, Model, Text, check_prompt};
use clap::Parser;
use procfs::process::Process;

/// Answers a prompt greedily. The text goes to stdout, and speed and memory to stderr.
#[derive(Parser)]
struct Options {
    /// What to say to the model.
    #[arg(long, allow_hyphen_values = true)]
    prompt: String,
    /// A model's name on the Hugging Face hub, or its folder.
    #[arg(long, default_value = "HuggingFaceTB/SmolLM2-135M-Instruct")]
    model: PathBuf,
    /// The most tokens to generate.
    #[arg(long, default_value_t = 256)]
    max_tokens: usize,
    /// Continue the prompt as it is, without the chat template.
    #[arg(long)]
    raw: bool,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        // Whoever reads the text has had enough.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|error: &io::Error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        Ok(()) => ExitCode::SUCCESS,
    }
}

fn run(options: &Options) -> Result<()> {
    let files = Files::find(&options.model)?;
    let (config, text) = (Config::load(&files)?, Text::load(&files)?);
    let prompt =
        if options.raw { text.raw(&options.prompt)? } else { text.chat(&files, &options.prompt)? };
    // Before the weights, which may take long to download.
    let room = check_prompt(&config, &prompt)?;

    let runtime = aclrt_emu::runtime()?;
    let device = runtime.device(0)?;
    eprintln!("loading {files} on {} ({runtime})", device.name());
    let model = Model::load(&files, config, &device)?;

    let (mut decode, mut stdout) =
        (text.decoder(if options.raw { &prompt } else { &[] })?, io::stdout());
    let (start, mut first, mut count) = (Times::now()?, None, 0);
    for token in Generation::start(&model, &prompt, options.max_tokens)? {
        write!(stdout, "{}", decode(token?)?)?;
        stdout.flush()?;
        count += 1;
        if first.is_none() {
            first = Some(Times::now()?);
        }
    }
    let end = Times::now()?;
    if stdout.is_terminal() {
        eprintln!();
    }
    if count == room && room < options.max_tokens {
        eprintln!("stopped at the end of the model's context");
    }
    if let Some(first) = first {
        first.report(&start, "prefill", prompt.len());
        end.report(&first, "decode", count - 1);
    }
    let (peak, weights) =
        (Process::myself()?.status()?.vmhwm.unwrap_or_default() * 1024, model.bytes as u64);
    let ratio = peak as f64 / weights as f64;
    eprintln!(
        "memory: peak RSS {} MB, {ratio:.2} times the {} MB of weights",
        peak / 1_000_000,
        weights / 1_000_000
    );
    Ok(())
}

/// The clock, and the seconds that all the threads of the process have run.
struct Times(Instant, f64);

impl Times {
    fn now() -> Result<Self> {
        let stat = Process::myself()?.stat()?;
        Ok(Self(
            Instant::now(),
            (stat.utime + stat.stime) as f64 / procfs::ticks_per_second() as f64,
        ))
    }

    fn report(&self, start: &Self, phase: &str, tokens: usize) {
        if tokens > 0 {
            let (seconds, each) = ((self.0 - start.0).as_secs_f64(), 1e3 / tokens as f64);
            let (wall, cpu) = (seconds * each, (self.1 - start.1) * each);
            eprintln!(
                "{phase}: {tokens} tokens in {seconds:.2} s, {wall:.1} ms a token ({cpu:.1} ms of CPU time)"
            );
        }
    }
}
