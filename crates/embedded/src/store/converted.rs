//! The quantised model: one GGUF file that also holds the config and the tokenizer.

use std::fs::File;
use std::io::{self, Cursor, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use candle_core::quantized::gguf_file::{self, Content, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::safetensors::MmapedSafetensors;
use candle_core::{Device, Tensor};
use memmap2::Mmap;
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::checkpoint::{Checkpoint, read_text};
use super::{Watcher, files};
use crate::Phase;
use crate::error::{AtPath, Error, Result};
use crate::inference::Vocabulary;
use crate::llama::{Config, Llama, Matrix, Quantised, Weight};

/// Renaming this key when the layout changes makes older files out of date.
const ORIGIN_KEY: &str = "playcall.v1.origin";
const CONFIG_KEY: &str = "playcall.config";
const TOKENIZER_KEY: &str = "playcall.tokenizer";

pub(crate) struct Converted {
    pub(crate) llama: Llama,
    pub(crate) vocabulary: Vocabulary,
    /// Differs between any two conversions.
    pub(crate) identity: String,
}

impl Converted {
    /// Fails unless the file is whole and was made from `origin`.
    pub(super) fn open(path: &Path, origin: &str) -> Result<Self> {
        let file = File::open(path).at(path)?;
        let version = file.metadata().and_then(|metadata| files::version(&metadata)).at(path)?;
        let mapped = Arc::new(files::map(&file).at(path)?);
        let content = Content::read(&mut Cursor::new(&mapped[..]))?;
        let damaged = || Error::Disk(format!("{} is damaged or out of date", path.display()));
        let text =
            |key| content.metadata.get(key).and_then(|value| value.to_string().ok()).ok_or_else(damaged);
        if text(ORIGIN_KEY)? != origin {
            return Err(damaged());
        }
        let config = Config::parse(text(CONFIG_KEY)?)?;
        Ok(Self {
            vocabulary: Vocabulary::parse(text(TOKENIZER_KEY)?, config.vocabulary)?,
            llama: Llama::new(config, |weight| {
                Matrix::new(locate(weight, &content, &mapped).ok_or_else(damaged)?)
            })?,
            identity: format!("{origin} {version}"),
        })
    }
}

fn locate(weight: &Weight, content: &Content, file: &Arc<Mmap>) -> Option<Quantised> {
    let info = content.tensor_infos.get(weight.name())?;
    let (rows, columns, format) = (weight.rows(), weight.columns, format_for(weight));
    let start = usize::try_from(content.tensor_data_offset.checked_add(info.offset)?).ok()?;
    let end = start.checked_add(rows * columns / format.block_size() * format.type_size())?;
    let is_whole = end <= file.len() && start.is_multiple_of(align_of::<f32>());
    (is_whole && info.ggml_dtype == format && info.shape.dims() == [rows, columns]).then(|| Quantised {
        file: file.clone(),
        bytes: start..end,
        format,
        rows,
        columns,
    })
}

/// Q6_K is the smallest format that leaves the model's judgement intact. Norms stay exact.
fn format_for(weight: &Weight) -> GgmlDType {
    [GgmlDType::Q6K, GgmlDType::Q8_0]
        .into_iter()
        .find(|format| weight.rows() > 1 && weight.columns.is_multiple_of(format.block_size()))
        .unwrap_or(GgmlDType::F32)
}

pub(super) fn write(checkpoint: &Checkpoint, origin: &str, path: &Path, watcher: Watcher) -> Result<()> {
    let (config_json, tokenizer_json) = (read_text(&checkpoint.config)?, read_text(&checkpoint.tokenizer)?);
    let config = Config::parse(&config_json)?;
    Vocabulary::parse(&tokenizer_json, config.vocabulary)?;
    let weights = Weight::all(&config);
    let tensors = quantise_all(checkpoint, &weights, watcher)?;

    let values = [origin.to_owned(), config_json, tokenizer_json].map(Value::String);
    let metadata: Vec<_> = [ORIGIN_KEY, CONFIG_KEY, TOKENIZER_KEY].into_iter().zip(&values).collect();
    let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (*name, tensor)).collect();
    let write = |writer: &mut io::BufWriter<File>| {
        gguf_file::write(writer, &metadata, &tensors).map_err(into_io_error)?;
        writer.flush()?;
        // The originals are about to be deleted, so this copy must survive a power cut.
        writer.get_ref().sync_all()
    };
    files::replace(path, write).at(path)
}

fn quantise_all<'a>(
    checkpoint: &Checkpoint,
    weights: &'a [Weight],
    watcher: Watcher,
) -> Result<Vec<(&'a str, QTensor)>> {
    #[expect(unsafe_code, reason = "candle reads safetensors by mapping them")]
    // SAFETY: the files are only read, and downloaded ones are under the cache's lock.
    let originals = unsafe { MmapedSafetensors::multi(&checkpoint.weights) }?;
    // Progress counts the originals' bytes, which are nearly always two per value.
    let size = |weight: &Weight| 2 * (weight.rows() * weight.columns) as u64;
    let (done, total) = (Mutex::new(0), weights.iter().map(size).sum());
    watcher.report(Phase::Converting, 0, total)?;
    let convert = |weight: &'a Weight| {
        let tensor = quantise(weight, &originals)?;
        let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
        *done += size(weight);
        watcher.report(Phase::Converting, *done, total)?;
        Ok((weight.name(), tensor))
    };
    weights.iter().par_bridge().map(convert).collect()
}

fn quantise(weight: &Weight, originals: &MmapedSafetensors) -> Result<QTensor> {
    let load = |(name, rows): &(String, usize)| {
        let tensor = originals.load(name, &Device::Cpu)?;
        let tensor = if tensor.rank() == 1 { tensor.unsqueeze(0)? } else { tensor };
        if tensor.dims() != [*rows, weight.columns] || !tensor.dtype().is_float() {
            return Err(Error::Model(format!("the model's tensor {name} does not match its config.json")));
        }
        Ok(tensor)
    };
    let parts = weight.parts.iter().map(load).collect::<Result<Vec<_>>>()?;
    Ok(QTensor::quantize(&Tensor::cat(&parts, 0)?, format_for(weight))?)
}

/// Digs out the cause, so that a full disk is reported as one.
fn into_io_error(error: candle_core::Error) -> io::Error {
    match error {
        candle_core::Error::Io(error) => error,
        candle_core::Error::WithBacktrace { inner, .. } => into_io_error(*inner),
        other => io::Error::other(other.to_string()),
    }
}
