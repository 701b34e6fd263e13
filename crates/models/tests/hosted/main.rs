//! Hosted models against the mock server.

mod fallback;
mod keys;
mod refusals;
mod retries;
mod tools;
mod uris;
mod wires;

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use playcall_mock::Server;
use playcall_models::{
    Chunk, Message, Model, ModelError, Options, Reply, Request, Role, Schema, Usage, connect,
};
use serde_json::json;

/// No real pauses, and no time-out that a busy machine could reach.
fn options() -> Options {
    let long = Duration::from_secs(600);
    Options { first_token_timeout: long, idle_timeout: long, max_retry_wait: Duration::ZERO, retries: 2 }
}

fn try_model(uri: &str, options: &Options, env: &[(&str, &str)]) -> Result<Arc<dyn Model>, ModelError> {
    let lookup = |name: &str| env.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
    connect(&uri.parse().unwrap(), options, lookup)
}

fn model(name: &str, server: &Server) -> Arc<dyn Model> {
    try_model(&format!("{name}@{}/v1", server.url()), &options(), &[]).unwrap()
}

/// A loopback port that is ours and refuses connections for as long as the socket lives.
fn closed_port() -> (tokio::net::TcpSocket, String) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let uri = format!("openai/m@http://{}/v1", socket.local_addr().unwrap());
    (socket, uri)
}

fn talk() -> Request {
    let turns = [(Role::User, "Hello"), (Role::Assistant, "Your name?"), (Role::User, "Mira")];
    let messages = turns.map(|(role, text)| Message { role, text: text.into() }).into();
    Request { system: "Be brief.".into(), messages, schema: None, max_tokens: 50 }
}

fn judge() -> Request {
    Request { schema: Some(Arc::new(Schema { name: "verdict", json: json!({"type": "object"}) })), ..talk() }
}

#[derive(Debug, Default)]
struct Outcome {
    text: String,
    calls: Vec<playcall_models::ToolUse>,
    cut_off: bool,
    usage: Option<Usage>,
    error: Option<ModelError>,
}

async fn ask(model: &Arc<dyn Model>, request: Request) -> Outcome {
    finish(model.stream(request)).await
}

async fn finish(mut reply: Reply) -> Outcome {
    let mut outcome = Outcome::default();
    while let Some(item) = reply.next().await {
        assert_eq!(outcome.error, None, "nothing follows an error");
        match item {
            Ok(Chunk::Text(text)) => outcome.text += &text,
            Ok(Chunk::Calls(calls)) => outcome.calls = calls,
            Ok(Chunk::CutOff) => outcome.cut_off = true,
            Ok(Chunk::Usage(usage)) => outcome.usage = Some(usage),
            Err(error) => outcome.error = Some(error),
        }
    }
    outcome
}

impl Outcome {
    #[track_caller]
    fn said(&self) -> &str {
        assert_eq!(self.error, None);
        &self.text
    }

    #[track_caller]
    fn failed(&self) -> &str {
        let Some(ModelError::Failed(line)) = &self.error else { panic!("not Failed: {self:?}") };
        assert!(!line.contains('\n'));
        line
    }

    #[track_caller]
    fn setup(&self) -> &str {
        let Some(ModelError::Setup(line)) = &self.error else { panic!("not Setup: {self:?}") };
        assert!(!line.contains('\n'));
        line
    }
}
