//! A low-rank change to some of the model's products (LoRA), which teaches it one task.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use candle_core::{DType, Device};

use super::Config;
use super::math::dot;
use crate::error::{Error, Result};

/// Pairs of factors for a model of one shape.
#[derive(Debug)]
pub struct Adapter {
    /// The same for the same bytes.
    pub(crate) id: u64,
    products: HashMap<String, Factors>,
}

/// Each has one row for each rank. The product gains `(down[r] · input) * up[r]` for every `r`.
#[derive(Debug)]
struct Factors {
    down: Vec<Vec<f32>>,
    up: Vec<Vec<f32>>,
}

impl Adapter {
    /// Reads safetensors named `LAYER.PRODUCT.down` and `LAYER.PRODUCT.up`, where the product is
    /// `query_key_value`, `attention_output`, `gate_up` or `down`.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let tensors = candle_core::safetensors::load_buffer(bytes, &Device::Cpu)?;
        let rows = |name: String| {
            let tensor =
                tensors.get(&name).ok_or_else(|| Error::Model(format!("the adapter has no {name}")))?;
            Ok::<_, Error>(tensor.to_dtype(DType::F32)?.to_vec2()?)
        };
        let mut products = HashMap::new();
        for name in tensors.keys().filter_map(|name| name.strip_suffix(".up")) {
            let factors = Factors { down: rows(format!("{name}.down"))?, up: rows(format!("{name}.up"))? };
            products.insert(name.to_owned(), factors);
        }
        Ok(Self { id: BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes), products })
    }

    /// Whether it changes the model's last layer, and only products of the model's own sizes.
    pub(crate) fn fits(&self, config: &Config) -> bool {
        let (width, mlp, queries) = (config.width, config.mlp_width, config.query_width());
        let fits = |(name, factors): (&String, &Factors)| {
            let (inputs, outputs) = match name.split_once('.') {
                Some((_, "query_key_value")) => (width, queries + 2 * config.key_width()),
                Some((_, "attention_output")) => (queries, width),
                Some((_, "gate_up")) => (width, 2 * mlp),
                Some((_, "down")) => (mlp, width),
                _ => return false,
            };
            factors.down.iter().all(|row| row.len() == inputs)
                && factors.up.iter().all(|row| row.len() == outputs)
        };
        let layers = self.products.keys().map(|name| name.split('.').next()?.parse::<usize>().ok());
        layers.max() == Some(Some(config.layers - 1)) && self.products.iter().all(fits)
    }

    /// Adds its part of a product to `output`, for each row of `input`.
    pub(super) fn add(&self, layer: usize, product: &str, input: &[f32], output: &mut [f32]) {
        let Some(Factors { down, up }) = self.products.get(&format!("{layer}.{product}")) else { return };
        for (down, up) in down.iter().zip(up) {
            for (input, output) in input.chunks(down.len()).zip(output.chunks_mut(up.len())) {
                let weight = dot(down, input);
                output.iter_mut().zip(up).for_each(|(sum, term)| *sum += weight * term);
            }
        }
    }
}
