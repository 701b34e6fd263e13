//! A model as transformers saves it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::files;
use crate::error::{AtPath, Error, Result};
use crate::llama::Config;
use crate::options::is_plain_name;

pub(super) const CONFIG: &str = "config.json";
pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const WEIGHTS: &str = "model.safetensors";
pub(super) const SHARD_INDEX: &str = "model.safetensors.index.json";

pub(super) struct Checkpoint {
    pub(super) config: PathBuf,
    pub(super) tokenizer: PathBuf,
    pub(super) weights: Vec<PathBuf>,
}

impl Checkpoint {
    pub(super) fn open(folder: &Path) -> Result<Self> {
        let find = |name: &str| {
            Some(folder.join(name)).filter(|path| path.is_file()).ok_or_else(|| {
                Error::Model(format!("{} is not a whole model: it has no {name}", folder.display()))
            })
        };
        let config = find(CONFIG)?;
        // Another architecture is the more useful complaint, so it comes before any missing file.
        Config::parse(&read_text(&config)?)?;
        let weights = match (find(WEIGHTS), find(SHARD_INDEX)) {
            (Err(_), Ok(index)) => {
                shard_names(&index)?.iter().map(|name| find(name)).collect::<Result<_>>()?
            }
            (single, _) => vec![single?],
        };
        Ok(Self { config, tokenizer: find(TOKENIZER)?, weights })
    }

    /// A text that changes when any of the files does.
    pub(super) fn version(&self) -> Result<String> {
        let paths = [&self.config, &self.tokenizer].into_iter().chain(&self.weights);
        let versions =
            paths.map(|path| fs::metadata(path).and_then(|metadata| files::version(&metadata)).at(path));
        Ok(versions.collect::<Result<Vec<_>>>()?.join(" "))
    }
}

pub(super) fn shard_names(index: &Path) -> Result<BTreeSet<String>> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }
    let problem = format!("the model's {SHARD_INDEX} is not valid");
    let index: Index =
        serde_json::from_str(&read_text(index)?).map_err(|error| Error::model(&problem, error))?;
    match index.weight_map.values().find(|name| !is_plain_name(name)) {
        Some(name) => Err(Error::model(problem, format!("{name:?} is not a file beside it"))),
        None => Ok(index.weight_map.into_values().collect()),
    }
}

pub(super) fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).at(path)
}
