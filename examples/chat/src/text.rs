//! Between text and tokens: the tokenizer and the chat template.

use std::fs;

use anyhow::{Context, Result, anyhow};
use minijinja::{Environment, ErrorKind, context};
use serde_json::Value;
use tokenizers::Tokenizer;

use crate::files::{Files, read_json};

/// A model's tokenizer.
pub struct Text(Tokenizer);

impl Text {
    /// Reads `tokenizer.json`.
    pub fn load(files: &Files) -> Result<Self> {
        let path = files.require(&["tokenizer.json"])?;
        let refusal = |error| anyhow!("cannot read {}: {error}", path.display());
        let mut tokenizer = Tokenizer::from_file(&path).map_err(refusal)?;
        // A file can ask for these, which would change a prompt without a word.
        tokenizer.with_padding(None).with_truncation(None).map_err(refusal)?;
        Ok(Self(tokenizer))
    }

    /// The tokens of `prompt` as it is, after any that start every text.
    pub fn raw(&self, prompt: &str) -> Result<Vec<u32>> {
        self.encode(prompt, true)
    }

    /// The tokens of a chat in which the user has said `prompt`, and the model is to answer.
    pub fn chat(&self, files: &Files, prompt: &str) -> Result<Vec<u32>> {
        let settings = files.any(&["tokenizer_config.json"])?;
        let settings: Value = settings.map_or(Ok(Value::Null), |path| read_json(&path))?;
        let template = match &settings["chat_template"] {
            Value::Array(named) => named
                .iter()
                .find(|entry| entry["name"] == "default")
                .map(|entry| &entry["template"]),
            only => Some(only),
        };
        let template = match template.and_then(Value::as_str) {
            Some(template) => template.to_owned(),
            None => {
                let file = files.any(&["chat_template.jinja"])?;
                fs::read_to_string(
                    file.with_context(|| format!("{files} has no chat template: use --raw"))?,
                )?
            }
        };
        let text = render(&template, &settings, prompt)
            .with_context(|| format!("the chat template of {files} fails"))?;
        self.encode(&text, false)
    }

    fn encode(&self, text: &str, add_special_tokens: bool) -> Result<Vec<u32>> {
        let encoding =
            self.0.encode_fast(text, add_special_tokens).map_err(|error| anyhow!(error))?;
        Ok(encoding.get_ids().to_vec())
    }

    /// A function that gives the text that each next token adds, once its characters are whole.
    ///
    /// Whether a token starts with a space can depend on the tokens `before` it.
    pub fn decoder(&self, before: &[u32]) -> Result<impl FnMut(u32) -> Result<String> + use<'_>> {
        let mut stream = self.0.decode_stream(true);
        let mut step = move |token| {
            Ok(stream.step(token).map_err(|error| anyhow!(error))?.unwrap_or_default())
        };
        before.iter().try_for_each(|&token| step(token).map(drop))?;
        Ok(step)
    }
}

/// Renders a template with the settings and functions that `transformers` gives it.
fn render(template: &str, settings: &Value, prompt: &str) -> Result<String, minijinja::Error> {
    let mut jinja = Environment::new();
    jinja.set_trim_blocks(true);
    jinja.set_lstrip_blocks(true);
    jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    let failure = |message: String| minijinja::Error::new(ErrorKind::InvalidOperation, message);
    jinja.add_function("raise_exception", move |message: String| Err::<(), _>(failure(message)));
    jinja.add_function("strftime_now", move |format: &str| {
        jiff::fmt::strtime::format(format, jiff::Timestamp::now())
            .map_err(|error| failure(error.to_string()))
    });
    let token = |name: &str| {
        settings[name].as_str().or(settings[name]["content"].as_str()).unwrap_or_default()
    };
    jinja.render_str(
        template,
        context! {
            messages => [context! { role => "user", content => prompt }],
            add_generation_prompt => true,
            bos_token => token("bos_token"),
            eos_token => token("eos_token"),
        },
    )
}
