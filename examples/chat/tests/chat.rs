//! The tokens against those of `transformers`, and the program as a user runs it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use aclrt::f16;
use anyhow::Result;
use chat::{Config, Files, Generation, Model, Text};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

/// Where the best logit leads by less, rounding may pick another token.
const MARGIN: f64 = 1.0;

fn reference(part: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("reference.json")).unwrap();
    all[part].as_array().unwrap().clone()
}

#[derive(Deserialize)]
struct Continuation {
    prompt: Vec<u32>,
    tokens: Vec<u32>,
    margins: Vec<f64>,
}

/// Checks every token of each case. After a near tie that went the other way, generation starts
/// again from the reference's token.
fn compare(files: &Files, cases: &[Value]) -> Result<()> {
    let (runtime, emulator) = aclrt_emu::select()?;
    let config = Config::load(files)?;
    let stop = config.stop_tokens.first().copied();
    let model = Model::load(files, config, &runtime.device(0)?)?;
    for case in cases {
        let Continuation { prompt, tokens, margins } = Continuation::deserialize(case)?;
        let (mut done, mut ties) = (0, 0);
        while done < tokens.len() {
            let mut generation = Generation::start(
                &model,
                &[&prompt, &tokens[..done]].concat(),
                tokens.len() - done,
            )?;
            while done < tokens.len() {
                let (got, at) = (generation.next().transpose()?.or(stop), done);
                done += 1;
                if got != Some(tokens[at]) {
                    assert!(margins[at] < MARGIN, "token {at} is {got:?} for {case}");
                    ties += 1;
                    break;
                }
            }
        }
        println!(
            "{files}: {} tokens after {}, of which {ties} differ in a near tie",
            tokens.len(),
            prompt.len()
        );
    }
    // This waits for all the work, and leaks are found when the runtime ends.
    runtime.device(0)?.synchronize()?;
    drop((model, runtime));
    assert_eq!(emulator.map(|emulator| emulator.findings()).unwrap_or_default(), []);
    Ok(())
}

fn chat(model: &Path, arguments: &[&str]) -> Result<(Output, String)> {
    let output = Command::new(env!("CARGO_BIN_EXE_chat"))
        .arg("--model")
        .arg(model)
        .args(arguments)
        .output()?;
    let stderr = String::from_utf8(output.stderr.clone())?;
    Ok((output, stderr))
}

#[test]
fn real_model_gives_the_tokens_and_text_of_transformers() -> Result<()> {
    let (files, cases) = (Files::find(MODEL.as_ref())?, reference("real"));
    let text = Text::load(&files)?;
    for case in &cases {
        let (words, expected) = (case["text"].as_str().unwrap(), Continuation::deserialize(case)?);
        let prompt = if case["raw"] == true { text.raw(words)? } else { text.chat(&files, words)? };
        assert_eq!(prompt, expected.prompt);
        let answer =
            expected.tokens.into_iter().map(text.decoder(&prompt)?).collect::<Result<String>>()?;
        assert_eq!(answer, case["answer"]);
    }
    compare(&files, &cases)?;

    // The margins of these four tokens are wide.
    let (output, stderr) =
        chat(MODEL.as_ref(), &["--prompt", "What is the capital of France?", "--max-tokens", "4"])?;
    assert_eq!(String::from_utf8(output.stdout)?, "The capital of France", "{stderr}");
    let ratio = stderr.split(" times the ").next().and_then(|start| start.rsplit(' ').next());
    assert!(ratio.unwrap().parse::<f64>()? <= 1.5, "{stderr}");
    Ok(())
}

/// The weights of `made_up` in `tools/chat_reference.py`.
fn made_up(name: &str, shape: &[usize], kind: Dtype) -> Vec<u8> {
    let seed: u32 = name.bytes().zip(0..).map(|(byte, at)| at * u32::from(byte)).sum();
    let divisor = if name == "lm_head.weight" {
        16.0
    } else if shape.len() == 1 {
        64.0
    } else {
        128.0
    };
    let bytes = |at: usize| {
        let mixed = (at as u32 + 977 * seed).wrapping_mul(2654435761);
        let value =
            (((mixed ^ (mixed >> 15)).wrapping_mul(2246822519) >> 25) as f32 - 64.0) / divisor;
        match kind {
            Dtype::F16 => f16::from_f32(value).to_le_bytes().to_vec(),
            _ => value.to_le_bytes().to_vec(),
        }
    };
    (0..shape.iter().product()).flat_map(bytes).collect()
}

/// A folder with a small model in two shards, and a tokenizer whose words are numbers.
fn tiny_model(case: &Value) -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("a model ").tempdir()?;
    let write = |name: &str, json: Value| fs::write(folder.path().join(name), json.to_string());
    let (kind, mut tensors, mut index) =
        (Dtype::deserialize(&case["type"])?, Vec::new(), json!({}));
    for (name, shape) in case["shapes"].as_object().unwrap() {
        let shape = Vec::<usize>::deserialize(shape)?;
        let second = name.contains(".0.").then(|| name.replace(".0.", ".1."));
        for name in second.into_iter().chain([name.clone()]) {
            index[&name] = format!("{}.safetensors", tensors.len() % 2).into();
            tensors.push((made_up(&name, &shape, kind), name, shape.clone()));
        }
    }
    for shard in 0..2 {
        let views = tensors.iter().skip(shard).step_by(2);
        let views = views.map(|(bytes, name, shape)| {
            (name, TensorView::new(kind, shape.clone(), bytes).unwrap())
        });
        fs::write(
            folder.path().join(format!("{shard}.safetensors")),
            safetensors::serialize(views, None)?,
        )?;
    }
    write("model.safetensors.index.json", json!({ "weight_map": index }))?;
    write("config.json", case["config"].clone())?;
    let words: serde_json::Map<_, _> =
        (0..100).map(|word| (word.to_string(), word.into())).collect();
    let model = json!({ "type": "WordLevel", "vocab": words, "unk_token": "0" });
    write("tokenizer.json", json!({ "model": model, "pre_tokenizer": { "type": "Whitespace" } }))?;
    Ok(folder)
}

#[test]
fn other_llama_variants_give_the_tokens_of_transformers() -> Result<()> {
    for case in reference("tiny") {
        compare(&Files::find(tiny_model(&case)?.path())?, &[case])?;
    }
    Ok(())
}

#[test]
fn generation_ends_at_the_limit_at_a_stop_token_and_with_the_context() -> Result<()> {
    let folder = tiny_model(&reference("tiny")[1])?;
    let words = |prompt: &str, most: &str| -> Result<(Vec<String>, String)> {
        let (output, stderr) =
            chat(folder.path(), &["--raw", "--prompt", prompt, "--max-tokens", most])?;
        assert!(output.status.success(), "{stderr}");
        Ok((
            String::from_utf8(output.stdout)?.split_whitespace().map(String::from).collect(),
            stderr,
        ))
    };
    let all = words("1 2 3", "9")?.0;
    assert_eq!(
        (all.len(), words("1 2 3", "1")?.0, words("1 2 3", "0")?.0),
        (9, all[..1].to_vec(), vec![])
    );
    let (last, stderr) = words(&"1 ".repeat(254), &usize::MAX.to_string())?;
    assert!(last.len() == 2 && stderr.contains("end of the model's context"), "{stderr}");
    fs::write(
        folder.path().join("generation_config.json"),
        format!(r#"{{"eos_token_id": [99, {}]}}"#, all[4]),
    )?;
    assert_eq!(words("1 2 3", "9")?.0, all.split(|word| *word == all[4]).next().unwrap());
    Ok(())
}

#[test]
fn bad_input_gives_an_error_that_names_it() -> Result<()> {
    let case = &reference("tiny")[1];
    let refused = |model: &Path, arguments: &[&str], words: &str| {
        let (output, stderr) = chat(model, arguments).unwrap();
        assert!(
            output.status.code() == Some(1) && output.stdout.is_empty() && stderr.contains(words),
            "{words}: {stderr}"
        );
    };
    type Damage = fn(Vec<u8>) -> Option<Vec<u8>>;
    fn replace(bytes: Vec<u8>, from: &str, to: &str) -> Option<Vec<u8>> {
        Some(String::from_utf8(bytes).unwrap().replace(from, to).into())
    }
    let damages: [(&str, Damage, &str); 13] = [
        ("config.json", |_| None, "has no config.json"),
        ("tokenizer.json", |_| None, "has no tokenizer.json"),
        ("1.safetensors", |_| None, "has no 1.safetensors"),
        ("model.safetensors.index.json", |_| None, "has no model.safetensors or"),
        ("model.safetensors.index.json", |index| replace(index, "\"1.", "\"../1."), "is outside"),
        ("config.json", |config| replace(config, "llama", "gpt2"), "the architecture \"gpt2\""),
        (
            "config.json",
            |config| replace(config, "layers\":2", "layers\":3"),
            "lack the tensor model.layers.2",
        ),
        ("config.json", |config| replace(config, "48", "64"), "config.json gives [64, 32]"),
        ("config.json", |config| replace(config, "heads\":2", "heads\":0"), "0 attention heads"),
        ("config.json", |config| Some(config[..9].into()), "cannot read"),
        (
            "0.safetensors",
            |shard| Some(shard[..shard.len() - 1].into()),
            "0.safetensors is damaged: its header lists",
        ),
        (
            "0.safetensors",
            |_| Some(b"version https://git-lfs".into()),
            "does not start with a safetensors header",
        ),
        (
            "0.safetensors",
            |shard| Some([&shard[..shard.len() - 2], &[0xff; 2]].concat()),
            "not finite",
        ),
    ];
    for (name, damage, words) in damages {
        let folder = tiny_model(case)?;
        let path = folder.path().join(name);
        damage(fs::read(&path)?)
            .map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes))?;
        refused(folder.path(), &["--raw", "--prompt", "1 2"], words);
    }
    let folder = tiny_model(case)?;
    let folder = folder.path();
    refused(
        folder,
        &["--raw", "--prompt", &"1 ".repeat(256)],
        "too long: it has 256 tokens, and this model takes 255",
    );
    refused(folder, &["--raw", "--prompt", ""], "the prompt is empty");
    refused(folder, &["--raw", "--prompt", "97"], "the model has only 96");
    refused(folder, &["--prompt", "1"], "no chat template: use --raw");
    refused(&folder.join("absent"), &["--prompt", "1"], "there is no folder");
    refused(&folder.join("config.json"), &["--prompt", "1"], "give the folder");
    Ok(())
}
