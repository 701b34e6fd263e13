//! One model, hosted or embedded, and connecting to it.

use std::sync::Arc;

#[cfg(feature = "local")]
use futures_util::future::BoxFuture;
use playcall_engine::{Scene, Work};
use playcall_models::{Model, ModelUri, Reply, Schema};

use crate::{Error, variable};

/// A model, and the way that it is asked.
#[derive(Clone)]
#[doc(hidden)]
pub enum Mind {
    /// It is given one prompt for each piece of work.
    Prompted(Arc<dyn Model>),
    /// It is too small for that, and is led through small questions.
    #[cfg(feature = "local")]
    Guided(playcall_embedded::Embedded, playcall_guided::Guided),
    /// The work goes to a function, such as a recording of this model. The turn is decided first, as when guided.
    Custom(Arc<dyn Model>, Worker),
}

/// Does a piece of the engine's work. The schema is the verdict's.
#[doc(hidden)]
pub type Worker = Arc<dyn Fn(&Scene, &Work, &Arc<Schema>) -> Reply + Send + Sync>;

/// How far the embedded model has come, the first time that it is used.
#[derive(Debug, Clone, Copy, serde::Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Loading {
    /// What is being done, in words.
    pub doing: &'static str,
    /// Bytes finished.
    pub done: u64,
    /// Bytes in all.
    pub total: u64,
}

impl Mind {
    /// Connects to one model, with hosted `fallbacks` behind it if it is hosted itself.
    pub async fn connect(
        uri: &ModelUri,
        fallbacks: &[ModelUri],
        progress: impl Fn(Loading) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        if let ModelUri::Local(source) = uri {
            return load_embedded(source.as_deref(), Box::new(progress)).await;
        }
        let connect = |uri| playcall_models::connect(uri, &Default::default(), variable);
        let chain = std::iter::once(uri).chain(fallbacks).map(connect).collect::<Result<Vec<_>, _>>()?;
        Ok(Mind::Prompted(playcall_models::with_fallbacks(chain)))
    }

    pub fn model(&self) -> &dyn Model {
        match self {
            Mind::Prompted(model) | Mind::Custom(model, _) => &**model,
            #[cfg(feature = "local")]
            Mind::Guided(model, _) => model,
        }
    }

    /// The model, to be prompted directly.
    pub fn into_model(self) -> Arc<dyn Model> {
        match self {
            Mind::Prompted(model) | Mind::Custom(model, _) => model,
            #[cfg(feature = "local")]
            Mind::Guided(model, _) => Arc::new(model),
        }
    }

    /// The form for a job that is described on one line, and the forms that it was drafted from. Only the embedded model drafts one.
    pub async fn draft_form(&self, job: &str) -> Result<(String, Vec<&'static str>), Error> {
        #[cfg(feature = "local")]
        if let Mind::Guided(_, guided) = self {
            return guided.draft_form(job).await.map_err(Error::from);
        }
        _ = job;
        Err(Error::Setup(format!("{} cannot draft a form", self.model().name())))
    }

    pub fn is_guided(&self) -> bool {
        !matches!(self, Mind::Prompted(_))
    }
}

#[cfg(feature = "local")]
fn load_embedded(
    source: Option<&str>,
    progress: Box<dyn Fn(Loading) + Send + Sync>,
) -> BoxFuture<'_, Result<Mind, Error>> {
    Box::pin(async move {
        use playcall_embedded::{Embedded, Options, Phase, Progress, Source};

        let report = move |Progress { phase, done, total }| {
            let doing = match phase {
                Phase::Waiting => "Waiting for another process to fetch the model",
                Phase::Downloading => "Downloading the model",
                Phase::Converting => "Quantising the model",
            };
            progress(Loading { doing, done, total });
        };
        let load = async {
            let source = source.map_or(Ok(Source::default()), Source::parse)?;
            Embedded::load(Options::from_env(source)?, report).await
        };
        let model = load.await.map_err(|error| Error::Setup(error.to_string()))?;
        Ok(Mind::Guided(model.clone(), playcall_guided::Guided::new(model)))
    })
}

#[cfg(not(feature = "local"))]
async fn load_embedded(_: Option<&str>, _: Box<dyn Fn(Loading) + Send + Sync>) -> Result<Mind, Error> {
    Err(Error::Setup(
        "this build has no embedded model: name a hosted one with --llm or PLAYCALL_LLM".to_owned(),
    ))
}
