//! A reply as a completion, whole or streamed.

use std::convert::Infallible;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use playcall_engine::Metadata;
use playcall_runtime::new_id;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::request::{Completion, Host};
use crate::live::{Piece, Reply, Whole};
use crate::problem::Answer;

/// ElevenLabs drops a stream that has had no content for about 4 s. This is content, and is not spoken.
pub(super) const KEEP_ALIVE_MARK: &str = "\u{200b}";
/// Makes Vapi speak a short line, such as a filler, that it would hold back for more.
pub(super) const FLUSH: &str = "<flush />";
const PAUSE: Duration = Duration::from_millis(2000);
const VAPI_PAUSE: Duration = Duration::from_millis(1000);

pub(super) enum Source {
    Live(Box<Reply>),
    Ready(Whole),
}

pub(super) struct Writer {
    request: Completion,
    host: Host,
    id: String,
    created: i64,
    is_unflushed: bool,
}

impl Writer {
    pub(super) fn new(request: Completion, host: Host) -> Self {
        let (id, created) = (format!("chatcmpl-{}", new_id()), Timestamp::now().as_second());
        Writer { request, host, id, created, is_unflushed: false }
    }

    pub(super) async fn whole(self, source: Source) -> Answer<Response> {
        let Whole { text, metadata } = match source {
            Source::Live(reply) => reply.whole().await?,
            Source::Ready(whole) => whole,
        };
        let (mut message, mut reason) = (json!({"role": "assistant", "content": text}), "stop");
        if let Some(call) = self.tool_call(metadata.as_ref()) {
            (message["tool_calls"], reason) = (json!([call]), "tool_calls");
        }
        let choice = json!({"index": 0, "message": message, "finish_reason": reason});
        let mut body = self.envelope("chat.completion", json!([choice]));
        (body["usage"], body["playcall"]) = (usage(), json!(metadata));
        Ok(Json(body).into_response())
    }

    pub(super) async fn stream(mut self, source: Source) -> Answer<Response> {
        let mut first = frame(&self.chunk(json!({"role": "assistant", "content": ""}), None));
        let body = match source {
            Source::Ready(Whole { text, metadata }) => {
                Body::from(first + &self.content(&text) + &self.ending(metadata))
            }
            Source::Live(mut reply) => {
                // Before the status is sent, so that a refusal has its own and the client can try again.
                first += &self.next_frames(&mut reply).await?;
                let rest = stream::unfold((self, reply), |(mut writer, mut reply)| async move {
                    if reply.is_over() {
                        return None;
                    }
                    let frames = writer.next_frames(&mut reply).await;
                    Some((frames.unwrap_or_else(|problem| frame(&json!(problem.body()))), (writer, reply)))
                });
                Body::from_stream(stream::iter([first]).chain(rest).map(Ok::<_, Infallible>))
            }
        };
        Ok(([(header::CONTENT_TYPE, "text/event-stream"), (header::CACHE_CONTROL, "no-cache")], body)
            .into_response())
    }

    async fn next_frames(&mut self, reply: &mut Reply) -> Answer<String> {
        let was_unflushed = std::mem::take(&mut self.is_unflushed);
        let pause = if self.host == Host::Vapi { VAPI_PAUSE } else { PAUSE };
        Ok(match timeout(pause, reply.next()).await.ok().transpose()? {
            Some(Piece::Text(text)) => {
                self.is_unflushed = true;
                self.content(&text)
            }
            Some(Piece::Done(metadata)) => self.ending(metadata),
            None if self.host == Host::ElevenLabs => self.content(&format!(" {KEEP_ALIVE_MARK}")),
            None if self.host == Host::Vapi && was_unflushed => self.content(FLUSH),
            None => ":\n\n".to_owned(),
        })
    }

    fn content(&self, text: &str) -> String {
        frame(&self.chunk(json!({"content": text}), None))
    }

    fn ending(&self, metadata: Option<Metadata>) -> String {
        let (mut frames, mut reason) = (String::new(), "stop");
        // In a chunk of its own: Pipecat drops text that comes with a tool call.
        if let Some(call) = self.tool_call(metadata.as_ref()) {
            (frames, reason) = (frame(&self.chunk(json!({"tool_calls": [call]}), None)), "tool_calls");
        }
        let mut last = self.chunk(json!({}), Some(reason));
        last["playcall"] = json!(metadata);
        frames += &frame(&last);
        if self.request.wants_usage() {
            let mut counted = self.envelope("chat.completion.chunk", json!([]));
            counted["usage"] = usage();
            frames += &frame(&counted);
        }
        frames + "data: [DONE]\n\n"
    }

    fn tool_call(&self, metadata: Option<&Metadata>) -> Option<Value> {
        let (name, arguments) = self.request.closing_tool(metadata?)?;
        let function = json!({"name": name, "arguments": arguments.to_string()});
        Some(
            json!({"index": 0, "id": format!("call_{}", new_id()), "type": "function", "function": function}),
        )
    }

    fn chunk(&self, delta: Value, finish_reason: Option<&str>) -> Value {
        self.envelope(
            "chat.completion.chunk",
            json!([{"index": 0, "delta": delta, "finish_reason": finish_reason}]),
        )
    }

    fn envelope(&self, object: &str, choices: Value) -> Value {
        json!({"id": self.id, "object": object, "created": self.created, "model": self.request.model, "choices": choices})
    }
}

/// The host pays for no tokens here.
fn usage() -> Value {
    json!({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0})
}

fn frame(data: &Value) -> String {
    format!("data: {data}\n\n")
}
