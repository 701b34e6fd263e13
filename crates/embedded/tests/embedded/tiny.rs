//! A model with random weights and a token per byte, small enough to make in every test.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use candle_core::{DType, Device, Tensor};
use playcall_embedded::{Embedded, Error, Options, Progress, Source};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

pub(crate) const CONTEXT: usize = 200;
const VOCABULARY: usize = 272;
/// These give Q8_0, F32 and Q6_K matrices.
pub(crate) const WIDTH: usize = 32;
const QUERY_WIDTH: usize = 24;
pub(crate) const MLP_WIDTH: usize = 256;
/// Two layers of two key heads with six keys and six values, and the output, at two bytes each.
pub(crate) const BYTES_PER_TOKEN: usize = 2 * (2 * 2 * 12 + WIDTH);

pub(crate) struct Tiny {
    root: TempDir,
}

impl Tiny {
    pub(crate) fn new() -> Self {
        let tiny = Self { root: TempDir::new().unwrap() };
        fs::create_dir(tiny.folder()).unwrap();
        tiny.write_config(json!({}));
        tiny.write("tokenizer.json", tokenizer());
        tiny.write_weights(1);
        tiny
    }

    pub(crate) fn folder(&self) -> PathBuf {
        self.root.path().join("model")
    }

    pub(crate) fn options(&self) -> Options {
        Options::new(Source::Folder(self.folder()), self.root.path().join("cache"))
    }

    pub(crate) async fn load(&self) -> Embedded {
        load(self.options()).await.unwrap().0
    }

    /// The files in the cache that have this extension.
    pub(crate) fn cached(&self, extension: &str) -> Vec<PathBuf> {
        let files = files_under(&self.options().cache).into_iter();
        files.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
    }

    pub(crate) fn write_config(&self, changes: Value) {
        let mut config = json!({
            "model_type": "llama", "vocab_size": VOCABULARY, "hidden_size": WIDTH,
            "intermediate_size": MLP_WIDTH, "num_hidden_layers": 2, "num_attention_heads": 4,
            "num_key_value_heads": 2, "head_dim": 6, "max_position_embeddings": CONTEXT, "rms_norm_eps": 1e-5,
        });
        config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        self.write("config.json", config);
    }

    pub(crate) fn write_weights(&self, seed: u64) {
        candle_core::safetensors::save(&weights(seed), self.folder().join("model.safetensors")).unwrap();
    }

    /// Stores the same weights as a file per tensor.
    pub(crate) fn shard(&self) {
        fs::remove_file(self.folder().join("model.safetensors")).unwrap();
        let mut index = Map::new();
        for (name, tensor) in weights(1) {
            let file = format!("{name}.safetensors");
            tensor.save_safetensors(&name, self.folder().join(&file)).unwrap();
            index.insert(name, file.into());
        }
        self.write("model.safetensors.index.json", json!({ "weight_map": index }));
    }

    fn write(&self, name: &str, json: Value) {
        fs::write(self.folder().join(name), json.to_string()).unwrap();
    }
}

/// Loads a model, and returns the progress that it reported.
pub(crate) async fn load(options: Options) -> Result<(Embedded, Vec<Progress>), Error> {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let sink = reports.clone();
    let model = Embedded::load(options, move |progress| sink.lock().unwrap().push(progress)).await?;
    Ok((model, reports.lock().unwrap().clone()))
}

/// Scores that differ between models and between prompts.
pub(crate) async fn probe(model: &Embedded, prompt: &str) -> Vec<f32> {
    model.score(&prompt.into(), ["a", "b", "cd"]).await.unwrap()
}

/// Batches of different shapes round differently, so equal means close.
pub(crate) fn are_close(left: &[f32], right: &[f32]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(a, b)| (a - b).abs() < 0.1)
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn weights(seed: u64) -> HashMap<String, Tensor> {
    let layer = [
        ("input_layernorm", vec![WIDTH]),
        ("self_attn.q_proj", vec![QUERY_WIDTH, WIDTH]),
        ("self_attn.k_proj", vec![QUERY_WIDTH / 2, WIDTH]),
        ("self_attn.v_proj", vec![QUERY_WIDTH / 2, WIDTH]),
        ("self_attn.o_proj", vec![WIDTH, QUERY_WIDTH]),
        ("post_attention_layernorm", vec![WIDTH]),
        ("mlp.gate_proj", vec![MLP_WIDTH, WIDTH]),
        ("mlp.up_proj", vec![MLP_WIDTH, WIDTH]),
        ("mlp.down_proj", vec![WIDTH, MLP_WIDTH]),
    ];
    let layers =
        (0..2).flat_map(|n| layer.clone().map(|(name, shape)| (format!("model.layers.{n}.{name}"), shape)));
    let outside = [
        ("model.embed_tokens".into(), vec![VOCABULARY, WIDTH]),
        ("model.norm".into(), vec![WIDTH]),
        ("lm_head".into(), vec![VOCABULARY, WIDTH]),
    ];
    let mut random = fastrand::Rng::with_seed(seed);
    let tensor = |(name, shape): (String, Vec<usize>)| {
        let (centre, spread) =
            shape.get(1).map_or((1.0, 0.2), |columns| (0.0, 4.0 / (*columns as f32).sqrt()));
        let values = (0..shape.iter().product()).map(|_| centre + spread * (random.f32() - 0.5)).collect();
        let tensor = Tensor::from_vec(values, shape, &Device::Cpu).unwrap();
        (format!("{name}.weight"), tensor.to_dtype(DType::BF16).unwrap())
    };
    layers.chain(outside).map(tensor).collect()
}

fn tokenizer() -> Value {
    // The 256 characters that stand for bytes.
    let alphabet = ('!'..='~').chain('¡'..='¬').chain('®'..='Ń');
    let vocab: Map<_, _> = alphabet.zip(0..).map(|(byte, id)| (byte.to_string(), json!(id))).collect();
    let special = |id: u32, content: &str| {
        json!({
            "id": id, "content": content, "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    };
    let bytes = json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false });
    json!({
        "added_tokens": [special(256, "<|im_start|>"), special(257, "<|im_end|>")],
        "pre_tokenizer": bytes, "decoder": bytes,
        "model": { "type": "BPE", "vocab": vocab, "merges": [] },
    })
}
