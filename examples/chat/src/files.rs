//! Finding a model's files, in a folder or on the Hugging Face hub.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::repository::RepoTypeModel;
use hf_hub::{HFClientSync, HFError, HFRepositorySync};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::de::DeserializeOwned;

/// Where a model's files are.
pub struct Files {
    name: String,
    place: Place,
}

enum Place {
    Folder(PathBuf),
    Hub(HFRepositorySync<RepoTypeModel>),
}

impl fmt::Display for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Files {
    /// `model` is a folder if there is one at that path, and otherwise a name on the hub.
    pub fn find(model: &Path) -> Result<Self> {
        let name = model.display().to_string();
        if model.is_dir() {
            return Ok(Self { name, place: Place::Folder(model.into()) });
        }
        ensure!(!model.exists(), "{name} is a file: give the folder that has config.json");
        let name = name.trim_end_matches('/').to_owned();
        let is_word = |word: &str| {
            word.starts_with(char::is_alphanumeric)
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        ensure!(
            name.split('/').count() <= 2 && name.split('/').all(is_word),
            "there is no folder {model:?}, and that is not a name like HuggingFaceTB/SmolLM2-135M-Instruct"
        );
        let (owner, repository) = hf_hub::split_id(&name);
        let client =
            HFClientSync::new().context("cannot set up the hub's client: check HF_ENDPOINT")?;
        let place = Place::Hub(client.model(owner, repository));
        Ok(Self { name, place })
    }

    /// The first of these files that the model has, after downloading it if need be.
    ///
    /// A file that was downloaded before comes first, so that a second run needs no network.
    pub fn any(&self, names: &[&str]) -> Result<Option<PathBuf>> {
        let hub = match &self.place {
            Place::Folder(folder) => {
                return Ok(names.iter().map(|name| folder.join(name)).find(|path| path.exists()));
            }
            Place::Hub(hub) => hub,
        };
        let cached =
            |name: &&str| hub.download_file().filename(*name).local_files_only(true).send().ok();
        if let Some(path) = names.iter().find_map(cached) {
            return Ok(Some(path));
        }
        for &name in names {
            let progress = Download(progress_bar(format!("downloading {name}"), 0));
            match hub.download_file().filename(name).progress(progress).send() {
                Ok(path) => return Ok(Some(path)),
                Err(HFError::EntryNotFound { .. }) => {}
                Err(
                    HFError::AuthRequired { .. }
                    | HFError::Forbidden { .. }
                    | HFError::RepoNotFound { .. },
                ) => {
                    bail!(
                        "{self} is not a folder, and the hub does not offer it: check the name, or set HF_TOKEN"
                    )
                }
                Err(error) => {
                    return Err(error).context(format!("cannot download {name} of {self}"));
                }
            }
        }
        Ok(None)
    }

    /// Like [`any`](Self::any), for a file that the model must have.
    pub fn require(&self, names: &[&str]) -> Result<PathBuf> {
        let place =
            if matches!(self.place, Place::Hub(..)) { "the hub's model" } else { "the folder" };
        self.any(names)?.with_context(|| format!("{place} {self} has no {}", names.join(" or ")))
    }
}

/// A bar that counts bytes. It shows only if stderr is a terminal.
pub fn progress_bar(task: String, bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}")
        .expect("the template is valid");
    ProgressBar::new(bytes)
        .with_style(style)
        .with_message(task)
        .with_finish(ProgressFinish::AndClear)
}

struct Download(ProgressBar);

impl ProgressHandler for Download {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        match event {
            DownloadEvent::Start { total_bytes, .. } => self.0.set_length(*total_bytes),
            DownloadEvent::Progress { files } => {
                files.iter().for_each(|file| self.0.set_position(file.bytes_completed))
            }
            DownloadEvent::AggregateProgress { bytes_completed, .. } => {
                self.0.set_position(*bytes_completed)
            }
            DownloadEvent::Complete => self.0.finish_and_clear(),
        }
    }
}

/// Parses a JSON file, with its name in any error.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let parse = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
    parse().with_context(|| format!("cannot read {}", path.display()))
}
