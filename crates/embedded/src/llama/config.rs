use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result};

/// The shape of a model.
#[derive(Debug, Clone)]
pub(crate) struct Config {
    pub(crate) vocabulary: usize,
    pub(crate) width: usize,
    pub(crate) mlp_width: usize,
    pub(crate) layers: usize,
    pub(crate) query_heads: usize,
    pub(crate) key_heads: usize,
    pub(crate) head_width: usize,
    pub(crate) context: usize,
    pub(crate) norm_epsilon: f32,
    pub(crate) rope_theta: f64,
    pub(crate) tied_head: bool,
}

/// `config.json`, as transformers writes it. The narrow types keep products of sizes from overflowing.
#[derive(Deserialize)]
struct ConfigFile {
    vocab_size: u32,
    hidden_size: u16,
    intermediate_size: u32,
    num_hidden_layers: u16,
    num_attention_heads: u16,
    num_key_value_heads: Option<u16>,
    head_dim: Option<u16>,
    max_position_embeddings: u32,
    rms_norm_eps: f32,
    #[serde(default)]
    tie_word_embeddings: bool,
}

impl Config {
    /// Reads `config.json`, refusing what the forward pass would get wrong.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let invalid = |error| Error::model("the model's config.json is not valid", error);
        let json: Value = serde_json::from_str(text).map_err(invalid)?;
        if let Some(feature) = unsupported_feature(&json) {
            return Err(Error::Model(format!(
                "the embedded model must be a plain Llama, like SmolLM2, and this one has {feature}"
            )));
        }
        let file = ConfigFile::deserialize(&json).map_err(invalid)?;
        let rope_theta = json["rope_theta"].as_f64().or(json["rope_parameters"]["rope_theta"].as_f64());
        let config = Self {
            vocabulary: file.vocab_size as usize,
            width: file.hidden_size.into(),
            mlp_width: file.intermediate_size as usize,
            layers: file.num_hidden_layers.into(),
            query_heads: file.num_attention_heads.into(),
            key_heads: file.num_key_value_heads.unwrap_or(file.num_attention_heads).into(),
            head_width: file.head_dim.unwrap_or(file.hidden_size / file.num_attention_heads.max(1)).into(),
            context: file.max_position_embeddings as usize,
            norm_epsilon: file.rms_norm_eps,
            rope_theta: rope_theta.unwrap_or(10_000.0),
            tied_head: file.tie_word_embeddings,
        };
        if !config.is_consistent() {
            return Err(Error::Model("the sizes in the model's config.json do not fit together".into()));
        }
        Ok(config)
    }

    pub(crate) fn query_width(&self) -> usize {
        self.query_heads * self.head_width
    }

    pub(crate) fn key_width(&self) -> usize {
        self.key_heads * self.head_width
    }

    fn is_consistent(&self) -> bool {
        let sizes =
            [self.vocabulary, self.width, self.mlp_width, self.layers, self.query_width(), self.context];
        !sizes.contains(&0)
            && self.query_heads.is_multiple_of(self.key_heads)
            && self.head_width.is_multiple_of(2)
    }
}

fn unsupported_feature(json: &Value) -> Option<String> {
    let differs = |value: &Value, plain: &str| !value.is_null() && value != plain;
    if json["model_type"] != "llama" {
        Some(format!("the architecture {}", json["model_type"]))
    } else if differs(&json["hidden_act"], "silu") {
        Some(format!("the activation {}", json["hidden_act"]))
    } else if !json["rope_scaling"].is_null() || differs(&json["rope_parameters"]["rope_type"], "default") {
        Some("scaled rotary positions".into())
    } else if json["attention_bias"] == true || json["mlp_bias"] == true {
        Some("biases".into())
    } else if !json["quantization_config"].is_null() {
        Some("weights that are already quantised".into())
    } else {
        None
    }
}
