//! Which model does which step.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use playcall_format::plays::{Phase, Play, Plays};
use playcall_format::suggest;
use playcall_models::{Model, ModelUri, Options, with_fallbacks};
use playcall_runtime::{Loading, Mind, ModelChoice, variable};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use crate::Error;

const HOSTED_TOKENS: u32 = 8192;
const EMBEDDED_TOKENS: u32 = 1024;
/// Nobody is on the line, and a tool call counts as the first word only once it is whole.
const PATIENCE: Options = Options {
    first_token_timeout: Duration::from_secs(300),
    idle_timeout: Duration::from_secs(120),
    retries: 2,
    max_retry_wait: Duration::from_secs(30),
};

/// The operator's choice of models. It comes before the folder's, and a run keeps it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Routing {
    /// For every step.
    pub llm: Option<String>,
    /// For the step or the phase of this name, in the place of `llm`.
    pub by_name: BTreeMap<String, String>,
    pub fallbacks: Vec<String>,
    /// For the Director of a conversation step.
    pub director: Option<String>,
}

impl From<ModelChoice> for Routing {
    fn from(ModelChoice { llm, director, fallbacks }: ModelChoice) -> Self {
        Routing { llm, director, fallbacks, by_name: BTreeMap::new() }
    }
}

impl Routing {
    /// A step's model and then its fallbacks. Empty if nobody names one.
    pub(crate) fn named<'a>(&'a self, plays: &'a Plays, play: &'a Play) -> &'a [String] {
        let for_phase = || {
            self.by_name
                .iter()
                .find(|(name, _)| play.phase.is_some() && Phase::named(name) == play.phase)
                .map(|(_, uri)| uri)
        };
        let pinned =
            self.by_name.get(&play.name).or_else(for_phase).or(self.llm.as_ref()).or(play.model.as_ref());
        let routed = || {
            [play.phase, None]
                .iter()
                .find_map(|phase| plays.models.get(phase).filter(|chain| !chain.is_empty()))
        };
        pinned.map(std::slice::from_ref).or_else(|| routed().map(Vec::as_slice)).unwrap_or_default()
    }

    /// The models that a step tries, in order.
    pub(crate) fn chain(&self, plays: &Plays, play: &Play) -> Vec<String> {
        let named = self.named(plays, play);
        let unnamed = named.is_empty().then(|| "local".to_owned());
        unnamed.into_iter().chain(named.iter().chain(&self.fallbacks).cloned()).collect()
    }

    /// The same choice with no credentials in its addresses. It also refuses what names nothing.
    pub(crate) fn public(&self, plays: &Plays) -> Result<Self, Error> {
        let names =
            || plays.steps.iter().map(|step| step.name.as_str()).chain(["gather", "compose", "finish"]);
        if let Some(name) = self
            .by_name
            .keys()
            .find(|name| Phase::named(name).is_none() && !names().any(|known| known == *name))
        {
            return Err(Error::Usage(format!(
                "there is no step or phase `{name}`: {}",
                suggest(name, names(), "")
            )));
        }
        let mut public = self.clone();
        for uri in public
            .llm
            .iter_mut()
            .chain(&mut public.director)
            .chain(&mut public.fallbacks)
            .chain(public.by_name.values_mut())
        {
            *uri = parse(uri)?.to_string();
        }
        Ok(public)
    }
}

fn parse(uri: &str) -> Result<ModelUri, Error> {
    uri.parse().map_err(|error: playcall_models::UriError| Error::Usage(error.to_string()))
}

/// A step's model, behind which stand its fallbacks.
#[derive(Clone)]
pub(crate) struct Routed {
    pub model: Arc<dyn Model>,
    pub max_tokens: u32,
}

/// Models that have been connected to, which all runs share.
pub(crate) struct Pool {
    chains: Mutex<HashMap<Vec<String>, Arc<dyn Model>>>,
    on_loading: Arc<dyn Fn(Loading) + Send + Sync>,
}

impl Pool {
    pub(crate) fn new(on_loading: Arc<dyn Fn(Loading) + Send + Sync>) -> Self {
        Pool { chains: Mutex::default(), on_loading }
    }

    /// Refuses what the embedded model cannot do, before it is downloaded for nothing.
    pub(crate) fn vet(chain: &[String], play: &Play) -> Result<bool, Error> {
        let is_embedded =
            matches!(chain.first().map(|uri| parse(uri)).transpose()?, Some(ModelUri::Local(_)));
        if is_embedded && (!play.tools.is_empty() || play.search.is_some()) {
            return Err(Error::Usage(format!(
                "the step `{}` calls tools, which the embedded model cannot: name a hosted model with --llm",
                play.name
            )));
        }
        Ok(is_embedded)
    }

    pub(crate) async fn route(
        &self,
        chain: Vec<String>,
        plays: &Plays,
        play: &Play,
    ) -> Result<Routed, Error> {
        let usual = if Self::vet(&chain, play)? { EMBEDDED_TOKENS } else { HOSTED_TOKENS };
        let max_tokens = plays.limits.tokens.unwrap_or(usual);
        let mut chains = self.chains.lock().await;
        if let Some(model) = chains.get(&chain) {
            return Ok(Routed { model: model.clone(), max_tokens });
        }
        let mut models = Vec::new();
        for uri in &chain {
            let alone = vec![uri.clone()];
            let model = match chains.get(&alone) {
                Some(model) => model.clone(),
                None => self.connect(&parse(uri)?).await?,
            };
            chains.insert(alone, model.clone());
            models.push(model);
        }
        Ok(Routed {
            model: chains.entry(chain).or_insert_with(|| with_fallbacks(models)).clone(),
            max_tokens,
        })
    }

    async fn connect(&self, uri: &ModelUri) -> Result<Arc<dyn Model>, Error> {
        let on_loading = self.on_loading.clone();
        match uri {
            ModelUri::Local(_) => {
                Ok(Mind::connect(uri, &[], move |loading| on_loading(loading)).await?.into_model())
            }
            ModelUri::Hosted(_) => playcall_models::connect(uri, &PATIENCE, variable)
                .map_err(|error| Error::Setup(error.to_string())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_operator_comes_before_a_pin_and_a_pin_before_the_phase() {
        let play = |stage: usize, more: &str| {
            let text = format!(
                "---\nstage: {stage}\nname: s{stage}\ntitle: t\ninput: i\noutput: o\ntools: []\n{more}\n---\nGo."
            );
            (format!("plays/play-{stage}.md"), text)
        };
        let settings = (
            "playbook.yaml".to_owned(),
            "models: { default: a/usual, gather: [a/fast, b/spare] }".to_owned(),
        );
        let files = [
            settings,
            play(1, "phase: gather"),
            play(2, "phase: gather\nmodel: a/pinned"),
            play(3, "phase: finish"),
        ];
        let plays = Plays::from_files(&files.into()).unwrap();
        let chains = |routing: Routing| {
            plays.steps.iter().map(|play| routing.chain(&plays, play).join(" ")).collect::<Vec<_>>()
        };
        assert_eq!(chains(Routing::default()), ["a/fast b/spare", "a/pinned", "a/usual"]);
        let by_name = [("s3".to_owned(), "c/one".to_owned())].into();
        assert_eq!(
            chains(Routing { llm: Some("c/all".into()), by_name, ..Routing::default() }),
            ["c/all", "c/all", "c/one"]
        );
    }
}
