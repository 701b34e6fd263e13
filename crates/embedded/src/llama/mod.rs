//! The Llama forward pass. It knows tokens and slots, and nothing of text, files or prefixes.

mod adapter;
mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod config;
mod math;
mod matrix;
mod memory;

pub use adapter::Adapter;
pub(crate) use attention::Batch;
pub(crate) use config::Config;
pub(crate) use math::log_sum_exp;
pub(crate) use matrix::{Matrix, Quantised};
pub(crate) use memory::{Memory, Slot};

use crate::error::Result;
use attention::Attention;

pub(crate) struct Llama {
    pub(crate) config: Config,
    embedding: Matrix,
    layers: Vec<Layer>,
    final_norm: Vec<f32>,
    /// Absent when it is tied to the embedding.
    head: Option<Matrix>,
}

struct Layer {
    attention_norm: Vec<f32>,
    query_key_value: Matrix,
    attention_output: Matrix,
    mlp_norm: Vec<f32>,
    gate_up: Matrix,
    down: Matrix,
}

/// A tensor of the model, made by stacking tensors of the checkpoint so that one product does for all.
pub(crate) struct Weight {
    /// The checkpoint's name for each part, and its rows. A vector has one row.
    pub(crate) parts: Vec<(String, usize)>,
    pub(crate) columns: usize,
}

impl Weight {
    pub(crate) fn name(&self) -> &str {
        &self.parts[0].0
    }

    pub(crate) fn rows(&self) -> usize {
        self.parts.iter().map(|(_, rows)| rows).sum()
    }

    /// Every tensor of a model.
    pub(crate) fn all(config: &Config) -> Vec<Self> {
        let (embedding, final_norm, head) = Self::outside_layers(config);
        let layers = (0..config.layers).flat_map(|layer| Self::of_layer(config, layer));
        [embedding, final_norm].into_iter().chain(head).chain(layers).collect()
    }

    fn outside_layers(config: &Config) -> (Self, Self, Option<Self>) {
        let weight =
            |name: &str, rows| Self { parts: vec![(format!("{name}.weight"), rows)], columns: config.width };
        let head = (!config.tied_head).then(|| weight("lm_head", config.vocabulary));
        (weight("model.embed_tokens", config.vocabulary), weight("model.norm", 1), head)
    }

    fn of_layer(config: &Config, layer: usize) -> [Self; 6] {
        let weight = |parts: &[(&str, usize)], columns| Self {
            parts: parts
                .iter()
                .map(|(name, rows)| (format!("model.layers.{layer}.{name}.weight"), *rows))
                .collect(),
            columns,
        };
        let (width, mlp, queries, keys) =
            (config.width, config.mlp_width, config.query_width(), config.key_width());
        [
            weight(&[("input_layernorm", 1)], width),
            weight(
                &[("self_attn.q_proj", queries), ("self_attn.k_proj", keys), ("self_attn.v_proj", keys)],
                width,
            ),
            weight(&[("self_attn.o_proj", width)], queries),
            weight(&[("post_attention_layernorm", 1)], width),
            weight(&[("mlp.gate_proj", mlp), ("mlp.up_proj", mlp)], width),
            weight(&[("mlp.down_proj", width)], mlp),
        ]
    }
}

impl Llama {
    pub(crate) fn new(config: Config, load: impl Fn(&Weight) -> Result<Matrix>) -> Result<Self> {
        let layer = |index| {
            let [attention_norm, query_key_value, attention_output, mlp_norm, gate_up, down] =
                Weight::of_layer(&config, index);
            Ok(Layer {
                attention_norm: load(&attention_norm)?.row(0)?,
                query_key_value: load(&query_key_value)?,
                attention_output: load(&attention_output)?,
                mlp_norm: load(&mlp_norm)?.row(0)?,
                gate_up: load(&gate_up)?,
                down: load(&down)?,
            })
        };
        let (embedding, final_norm, head) = Weight::outside_layers(&config);
        Ok(Self {
            embedding: load(&embedding)?,
            layers: (0..config.layers).map(layer).collect::<Result<_>>()?,
            final_norm: load(&final_norm)?.row(0)?,
            head: head.as_ref().map(&load).transpose()?,
            config,
        })
    }

    /// Reads the batch's tokens and fills their slots in `memory`.
    pub(crate) fn forward(
        &self,
        batch: &Batch,
        adapter: Option<&Adapter>,
        memory: &mut Memory,
    ) -> Result<()> {
        let Config { norm_epsilon, mlp_width, .. } = self.config;
        let attention = Attention::new(&self.config, batch);
        let mut state = Vec::new();
        for row in &batch.rows {
            state.extend(self.embedding.row(row.token)?);
        }
        let [mut normed, mut projected, mut mixed, mut gate_up, mut gated, mut update]: [Vec<f32>; 6] =
            Default::default();
        for (index, layer) in self.layers.iter().enumerate() {
            let apply = |matrix: &Matrix, name, input: &[f32], output: &mut Vec<f32>| {
                matrix.apply(input, output)?;
                if let Some(adapter) = adapter {
                    adapter.add(index, name, input, output);
                }
                Result::<()>::Ok(())
            };
            math::rms_norm(&state, &layer.attention_norm, norm_epsilon, &mut normed);
            apply(&layer.query_key_value, "query_key_value", &normed, &mut projected)?;
            attention.apply(&projected, memory.layer_mut(index), &mut mixed);
            apply(&layer.attention_output, "attention_output", &mixed, &mut update)?;
            math::add(&mut state, &update);

            math::rms_norm(&state, &layer.mlp_norm, norm_epsilon, &mut normed);
            apply(&layer.gate_up, "gate_up", &normed, &mut gate_up)?;
            math::swiglu(&gate_up, mlp_width, &mut gated);
            apply(&layer.down, "down", &gated, &mut update)?;
            math::add(&mut state, &update);
        }
        math::rms_norm(&state, &self.final_norm, norm_epsilon, &mut normed);
        for (row, output) in batch.rows.iter().zip(normed.chunks(self.config.width)) {
            memory.outputs_mut().write(row.slot, output);
        }
        Ok(())
    }

    /// The logits of the token after each slot, one row of the vocabulary's length per slot.
    pub(crate) fn logits(&self, slots: &[Slot], memory: &mut Memory) -> Result<Vec<f32>> {
        let (mut outputs, mut logits) = Default::default();
        memory.outputs_mut().gather(slots, &mut outputs);
        self.head.as_ref().unwrap_or(&self.embedding).apply(&outputs, &mut logits)?;
        Ok(logits)
    }
}
