//! The message protocol itself, one JSON object a frame.

use std::sync::Arc;

use axum::extract::{Path, State, WebSocketUpgrade};
use axum::response::Response;
use playcall_runtime::{Inbound, Outbound};
use serde::Deserialize;
use utoipa::IntoParams;

use super::socket::{self, Dialect, Quiet, Translation};
use crate::access::Access;
use crate::extract::{Params, Shared};
use crate::live::{Held, Target};
use crate::node::Node;
use crate::problem::Answer;

const CONVERSATION_HEADER: &str = "x-conversation-id";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Named {
    /// The host's own id for the conversation to start or resume. The default is random.
    session: Option<String>,
    /// Whether the first frame is `{"type":"session","session":ID}`, for a browser, which cannot read headers.
    #[serde(default)]
    announce: bool,
}

/// Hold a conversation with a playbook over WebSocket
#[utoipa::path(get, path = "/v1/playbooks/{name}/ws", params(("name" = String, Path), Named, Quiet), responses((status = 101)))]
pub(super) async fn playbook_socket(
    State(node): Shared,
    access: Access,
    Path(name): Path<String>,
    Params(Named { session, announce }): Params<Named>,
    Params(quiet): Params<Quiet>,
    upgrade: WebSocketUpgrade,
) -> Answer<Response> {
    let target = Target::named(&node, &access, &name, session.as_deref()).await?;
    connect(node, target, &quiet, upgrade, Protocol { announce })
}

/// Start or resume a conversation over WebSocket
#[utoipa::path(get, path = "/v1/conversations/{id}/ws", params(("id" = String, Path), Quiet), responses((status = 101)))]
pub(super) async fn conversation_socket(
    State(node): Shared,
    access: Access,
    Path(id): Path<String>,
    Params(quiet): Params<Quiet>,
    upgrade: WebSocketUpgrade,
) -> Answer<Response> {
    let target = Target::at(&node, &access, &id).await?;
    connect(node, target, &quiet, upgrade, Protocol { announce: false })
}

fn connect(
    node: Arc<Node>,
    target: Target,
    quiet: &Quiet,
    upgrade: WebSocketUpgrade,
    protocol: Protocol,
) -> Answer<Response> {
    let (silence_after, id) = (quiet.period(&node)?, target.id.parse().ok());
    let serving = node.clone();
    let mut response = socket::upgrade(&node, upgrade, move |socket| {
        socket::converse(serving, socket, target, silence_after, protocol)
    })?;
    id.into_iter().for_each(|id| drop(response.headers_mut().insert(CONVERSATION_HEADER, id)));
    Ok(response)
}

struct Protocol {
    announce: bool,
}

impl Dialect for Protocol {
    const CLOSES_ON_HANG_UP: bool = false;

    fn begin(&mut self, held: &Held, out: &mut Translation) {
        if self.announce {
            out.for_host(serde_json::json!({"type": "session", "session": held.target().id}));
        }
    }

    fn read(&mut self, frame: &str, _: &Held, out: &mut Translation) {
        match Inbound::parse(frame) {
            Ok(message) => out.for_agent(message),
            Err(error) => out.for_host(error),
        }
    }

    fn write(&mut self, message: Outbound, out: &mut Translation) {
        out.for_host(message);
    }
}
