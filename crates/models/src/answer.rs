//! Turns one HTTP response into chunks.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt, future};
use reqwest::Response;
use sse_stream::{Sse, SseByteStream};

use crate::Chunk;
use crate::fault::{Fault, Kind};
use crate::http::root_cause;
use crate::thinking::ThinkingFilter;
use crate::wire::{Progress, Stop, Wire};

const MAX_ANSWER_BYTES: usize = 32 << 20;
const MAX_ERROR_BYTES: usize = 64 << 10;
/// How long the end of a body is awaited, off the caller's path, so that its connection can be reused.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

pub(crate) struct Answer {
    wire: Wire,
    frames: BoxStream<'static, Result<Sse, Fault>>,
    progress: Progress,
    thinking: ThinkingFilter,
    has_text: bool,
}

impl Answer {
    pub(crate) async fn open(response: Response, wire: Wire) -> Result<Self, Fault> {
        if !response.status().is_success() {
            return Err(read_error(response).await);
        }
        let frames = frames(response).await?;
        Ok(Self {
            wire,
            frames,
            progress: Progress::default(),
            thinking: ThinkingFilter::default(),
            has_text: false,
        })
    }

    /// Text, then calls, then usage, then `None`. It is safe to cancel.
    pub(crate) async fn next(&mut self) -> Result<Option<Chunk>, Fault> {
        while !self.progress.is_closed {
            let text = match self.frames.next().await {
                Some(Ok(frame)) => self.read(frame)?,
                Some(Err(fault)) if self.progress.stop.is_none() => return Err(fault),
                _ => {
                    self.progress.is_closed = true;
                    None
                }
            };
            if let Some(text) = text.and_then(|text| self.thinking.push(text)) {
                self.has_text = true;
                return Ok(Some(Chunk::Text(text)));
            }
        }
        if let Some(text) = self.thinking.finish() {
            self.has_text = true;
            return Ok(Some(Chunk::Text(text)));
        }
        match self.progress.stop {
            None => Err(Fault::new(Kind::Transient, "the answer was cut short")),
            Some(Stop::Broken) => Err(Fault::new(Kind::Transient, "the server gave up on the answer")),
            Some(Stop::Declined) => Err(Fault::new(Kind::Final, "the provider declined to answer")),
            Some(Stop::TokenLimit) if !self.has_text => {
                Err(Fault::new(Kind::Starved, "the model used up its tokens before its first word"))
            }
            Some(Stop::TokenLimit) => {
                self.progress.stop = Some(Stop::Finished);
                // The last call's arguments may be incomplete.
                self.progress.calls.take();
                Ok(Some(Chunk::CutOff))
            }
            Some(Stop::Finished) => match self.progress.calls.take() {
                calls if calls.is_empty() => Ok(self.progress.usage.take().map(Chunk::Usage)),
                calls => Ok(Some(Chunk::Calls(calls))),
            },
        }
    }

    /// Whether all the text has come, so that only bookkeeping can be missing.
    pub(crate) fn is_whole(&self) -> bool {
        matches!(self.progress.stop, Some(Stop::Finished | Stop::TokenLimit))
    }

    /// Reads the body to its end in the background: an HTTP/1 connection dropped sooner is closed.
    pub(crate) fn release(self) {
        let drain = self.frames.try_for_each(|_| future::ok(()));
        tokio::spawn(tokio::time::timeout(DRAIN_TIMEOUT, drain));
    }

    fn read(&mut self, frame: Sse) -> Result<Option<String>, Fault> {
        let data = frame.data.as_deref().unwrap_or_default().trim();
        match frame.event.as_deref() {
            Some("error") => {
                let body = serde_json::from_str(data).unwrap_or_else(|_| serde_json::Value::from(data));
                Err(Fault::from_frame(body.get("error").unwrap_or(&body)))
            }
            Some("ping") => Ok(None),
            _ if data.is_empty() => Ok(None),
            _ => self.wire.decode(data, &mut self.progress),
        }
    }
}

/// The body's events. A plain JSON body is one event; it is told by its first byte, as content types lie.
async fn frames(response: Response) -> Result<BoxStream<'static, Result<Sse, Fault>>, Fault> {
    let mut body = capped(response, MAX_ANSWER_BYTES);
    let first = loop {
        match body.try_next().await.map_err(|error| broken(&error))? {
            Some(bytes) if bytes.trim_ascii().is_empty() => {}
            bytes => break bytes.unwrap_or_default(),
        }
    };
    if first.trim_ascii_start().starts_with(b"{") {
        let mut whole = first.to_vec();
        read_to_end(body, &mut whole).await.map_err(|error| broken(&error))?;
        let frame = Sse::default().data(String::from_utf8_lossy(&whole));
        return Ok(stream::iter([Ok(frame)]).boxed());
    }
    // Some servers leave out the blank line that ends their last event.
    let last = Bytes::from_static(b"\n\n");
    let bytes = stream::iter([Ok(first)]).chain(body).chain(stream::iter([Ok(last)]));
    Ok(SseByteStream::new(bytes).map_err(|error| broken(&error)).boxed())
}

async fn read_error(mut response: Response) -> Fault {
    let (status, headers) = (response.status().as_u16(), std::mem::take(response.headers_mut()));
    let mut body = Vec::new();
    // The status is enough to go on if the body breaks off.
    let _ = read_to_end(capped(response, MAX_ERROR_BYTES), &mut body).await;
    Fault::from_response(status, &headers, &body)
}

fn capped(response: Response, mut room: usize) -> BoxStream<'static, io::Result<Bytes>> {
    let within_room = move |bytes: reqwest::Result<Bytes>| {
        let bytes = bytes.map_err(|error| io::Error::other(root_cause(&error).to_string()))?;
        room = room.checked_sub(bytes.len()).ok_or_else(|| io::Error::other("it is too large"))?;
        Ok(bytes)
    };
    response.bytes_stream().map(within_room).boxed()
}

async fn read_to_end(mut body: BoxStream<'static, io::Result<Bytes>>, into: &mut Vec<u8>) -> io::Result<()> {
    while let Some(bytes) = body.try_next().await? {
        into.extend_from_slice(&bytes);
    }
    Ok(())
}

fn broken(error: &(dyn std::error::Error + 'static)) -> Fault {
    Fault::new(Kind::Transient, format!("the answer was cut short: {}", root_cause(error)))
}
