//! Tools, and the pipelines and handlers that call them.

use std::time::Duration;

use indexmap::IndexMap;
use serde_json::Value;

use crate::diagnostic::Span;
use crate::slot::name_words;
use crate::{Expr, Name, PipelineId, Scope, StepId, Template, ToolId, UrlTemplate};

#[derive(Debug)]
pub struct Tool {
    pub id: String,
    pub target: Target,
    /// The request body, or the arguments of a function or an MCP tool.
    pub body: Option<Body>,
    /// Keys of the slots that make up the arguments where there is no `body`.
    pub args: Vec<String>,
    /// Keys of the caller-given slots that the request is built from.
    pub uses: Vec<String>,
    /// If set, text in the body that spells a number is sent as one, except in these fields.
    pub string_fields: Option<Vec<String>>,
    pub store_as: Option<String>,
    /// From an `env` key to a dotted path in the response body.
    pub env_updates: IndexMap<String, String>,
    /// From a slot's key to a dotted path in the response body.
    pub slot_updates: IndexMap<String, String>,
    pub run_once: bool,
    pub when: Option<Expr>,
    pub timeout: Duration,
    /// It changes something, as far as the file tells.
    pub writes: bool,
    /// It is declared compensable or irreversible, so its values are confirmed at any step.
    pub guarded: bool,
    /// It may be sent again, under the same key, when its outcome is unknown.
    pub idempotent: bool,
    /// Undoes it.
    pub compensate: Option<ToolId>,
    /// How long its result holds.
    pub ttl: Option<Duration>,
    pub on_expire: Option<Expiry>,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub enum Target {
    Http {
        method: String,
        url: UrlTemplate,
        headers: IndexMap<String, Template>,
    },
    Mcp {
        server: String,
        name: String,
    },
    /// A function that the host registers under the tool's id.
    Function,
}

#[derive(Debug, Clone, Copy)]
pub enum Expiry {
    Run(PipelineId),
    Go(StepId),
}

/// JSON with templates in it.
#[derive(Debug)]
pub enum Body {
    Literal(Value),
    Text(Template),
    /// One `{{ … }}`, which keeps its type.
    Typed(Expr),
    /// Text that renders to a JSON document.
    Document(Template),
    List(Vec<Body>),
    Map(IndexMap<String, Body>),
}

#[derive(Debug, Default)]
pub struct Pipeline {
    pub steps: Vec<PipelineStep>,
    /// A failed read does not stop it, as in `on_enter`.
    pub lenient: bool,
}

#[derive(Debug, Default)]
pub struct PipelineStep {
    pub tool: ToolId,
    pub ok: Option<Route>,
    pub by_status: Vec<(u16, Route)>,
    pub failed: Option<Route>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Route {
    Continue,
    Go(StepId),
    Retry { times: u32, then: Option<StepId> },
}

/// Runs a pipeline on a webhook or a timer.
#[derive(Debug)]
pub struct Handler {
    pub id: String,
    /// `webhook.NAME` or `timer.NAME`.
    pub on: String,
    pub pipeline: PipelineId,
}

/// Refreshes credentials and repeats a call once.
#[derive(Debug)]
pub struct Middleware {
    pub on_status: u16,
    pub refresh_with: ToolId,
}

/// An entry of `mcpServers`. Its values may hold `${VAR}`.
#[derive(Debug, Clone, PartialEq)]
pub enum McpServer {
    Stdio { command: String, args: Vec<String>, env: IndexMap<String, String> },
    Http { url: String, headers: IndexMap<String, String> },
}

impl Tool {
    /// Every name that the request's templates use.
    pub fn names(&self) -> Vec<&Name> {
        let mut names = Vec::new();
        if let Target::Http { url, headers, .. } = &self.target {
            names.extend(url.names());
            names.extend(headers.values().flat_map(Template::names));
        }
        if let Some(body) = &self.body {
            body.collect_names(&mut names);
        }
        names
    }
}

impl Body {
    pub fn render(&self, scope: &dyn Scope) -> Result<Value, String> {
        match self {
            Body::Literal(value) => Ok(value.clone()),
            Body::Text(template) => template.render(scope).map(Value::from),
            Body::Typed(expr) => expr.try_eval(scope),
            Body::Document(template) => serde_json::from_str(&template.render(scope)?)
                .map_err(|error| format!("the body is not JSON: {error}")),
            Body::List(items) => items.iter().map(|item| item.render(scope)).collect(),
            Body::Map(entries) => entries.iter().map(|(key, body)| Ok((key, body.render(scope)?))).collect(),
        }
    }

    fn collect_names<'a>(&'a self, names: &mut Vec<&'a Name>) {
        match self {
            Body::Literal(_) => {}
            Body::Text(template) | Body::Document(template) => names.extend(template.names()),
            Body::Typed(expr) => names.extend(expr.names()),
            Body::List(items) => items.iter().for_each(|item| item.collect_names(names)),
            Body::Map(entries) => entries.values().for_each(|body| body.collect_names(names)),
        }
    }
}

impl PipelineStep {
    /// The steps that its result can route to.
    pub(crate) fn targets(&self) -> impl Iterator<Item = StepId> {
        let routes = self.ok.iter().chain(&self.failed).chain(self.by_status.iter().map(|(_, route)| route));
        routes.filter_map(|route| match *route {
            Route::Continue => None,
            Route::Go(step) => Some(step),
            Route::Retry { then, .. } => then,
        })
    }
}

/// Whether a key, a header or a field of this name holds a credential.
pub fn names_a_credential(name: &str) -> bool {
    const WORDS: [&str; 12] = [
        "token",
        "secret",
        "key",
        "apikey",
        "password",
        "auth",
        "authorization",
        "bearer",
        "jwt",
        "cookie",
        "credential",
        "credentials",
    ];
    name_words(name).iter().any(|word| WORDS.contains(&word.as_str()))
}
