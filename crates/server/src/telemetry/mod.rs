//! Metrics and traces. Neither holds a key, a conversation's id or anything that was said.

mod metrics;
mod traces;

pub(crate) use metrics::Metrics;
pub(crate) use traces::{Parent, Span, Tracer, export_spans, flush_spans};
