//! Model calls that start on a `partial`, and are used if the final words give the very same prompt.

use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use playcall_models::{Chunk, Model, ModelError, Reply, Request};
use tokio::time::Instant;

/// Partials that come closer together than this are a caller who is still speaking.
const PAUSE: Duration = Duration::from_millis(150);
/// Each try costs a turn's tokens.
const MOST_TRIES: u32 = 4;

#[derive(Default)]
pub(crate) struct Early {
    latest: Option<(String, Instant)>,
    /// When to start on the latest words, if that has not been done.
    due: Option<Instant>,
    tries: u32,
    calls: Vec<Call>,
}

struct Call {
    request: Request,
    received: Vec<Result<Chunk, ModelError>>,
    rest: Option<Reply>,
}

impl Early {
    pub(crate) fn hear(&mut self, text: String) {
        let now = Instant::now();
        if self.latest.as_ref().is_some_and(|(latest, _)| *latest == text) {
            return;
        }
        let still_speaking = self.latest.replace((text, now)).is_some_and(|(_, at)| now < at + PAUSE);
        self.due = (self.tries < MOST_TRIES).then(|| if still_speaking { now + PAUSE } else { now });
        self.calls.clear();
    }

    pub(crate) fn due(&self) -> Option<Instant> {
        self.due
    }

    /// The words to start on, if it is time.
    pub(crate) fn take_due(&mut self) -> Option<String> {
        self.due.take_if(|due| *due <= Instant::now())?;
        self.tries += 1;
        self.latest.as_ref().map(|(text, _)| text.clone())
    }

    pub(crate) fn start<'a>(&mut self, requests: impl Iterator<Item = (&'a dyn Model, Request)>) {
        let start = |(model, request): (&dyn Model, Request)| Call {
            rest: Some(model.stream(request.clone())),
            request,
            received: Vec::new(),
        };
        self.calls = requests.map(start).collect();
    }

    /// Takes in what has arrived.
    pub(crate) fn poll(&mut self, context: &mut Context<'_>) {
        for call in &mut self.calls {
            while let Some(Poll::Ready(next)) = call.rest.as_mut().map(|rest| rest.poll_next_unpin(context)) {
                call.rest = call.rest.take().filter(|_| matches!(next, Some(Ok(_))));
                call.received.extend(next);
            }
        }
    }

    /// The answer to this request, if it was started early and has not failed.
    pub(crate) fn adopt(&mut self, request: &Request) -> Option<Reply> {
        let same =
            |call: &Call| call.request.system == request.system && call.request.messages == request.messages;
        let index =
            self.calls.iter().position(|call| same(call) && call.received.iter().all(Result::is_ok))?;
        let Call { received, rest, .. } = self.calls.swap_remove(index);
        Some(stream::iter(received).chain(stream::iter(rest).flatten()).boxed())
    }

    pub(crate) fn clear(&mut self) {
        *self = Early::default();
    }
}
