//! Counting the tokens that models use.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use futures_util::{StreamExt, TryStreamExt};
use playcall_models::{Chunk, Model, Reply, Request};
use playcall_runtime::{Mind, Models};

/// For a call that is cancelled, or whose provider reports no usage.
const BYTES_PER_TOKEN: usize = 4;

#[derive(Clone, Default)]
pub(crate) struct Meter(Arc<AtomicI64>);

struct Metered(Arc<dyn Model>, Meter);

impl Meter {
    pub(crate) fn total(&self) -> u64 {
        self.0.load(Ordering::Relaxed).max(0) as u64
    }

    pub(crate) fn on(&self, model: Arc<dyn Model>) -> Arc<dyn Model> {
        Arc::new(Metered(model, self.clone()))
    }

    /// A guided model's small questions are not counted.
    pub(crate) fn on_roles(&self, models: &Models) -> Models {
        let count = |mind: &Mind| match mind {
            Mind::Prompted(model) => Mind::Prompted(self.on(model.clone())),
            guided => guided.clone(),
        };
        Models { talker: count(&models.talker), director: count(&models.director) }
    }
}

impl Model for Metered {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn stream(&self, request: Request) -> Reply {
        let (total, mut counted) = (self.1.0.clone(), 0);
        let mut revise = move |tokens: usize| {
            total
                .fetch_add(tokens as i64 - std::mem::replace(&mut counted, tokens as i64), Ordering::Relaxed);
        };
        let mut bytes =
            request.system.len() + request.messages.iter().map(|turn| turn.text.len()).sum::<usize>();
        revise(bytes / BYTES_PER_TOKEN);
        let count = move |chunk: &Chunk| match chunk {
            Chunk::Text(text) => {
                bytes += text.len();
                revise(bytes / BYTES_PER_TOKEN);
            }
            Chunk::Usage(usage) if usage.input > 0 => revise(usage.input as usize + usage.output as usize),
            _ => {}
        };
        self.0.stream(request).inspect_ok(count).boxed()
    }
}
