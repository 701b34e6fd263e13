use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, Opts, Registry, Result, TextEncoder,
};

use crate::node::Node;

pub(crate) struct Metrics {
    registry: Registry,
    pub turns: IntCounterVec,
    pub first_word: Histogram,
    pub turn_time: Histogram,
    pub jobs: IntCounterVec,
    pub responses: IntCounterVec,
    refusals: IntCounterVec,
    conversations: IntGauge,
    connections: IntGauge,
    transactions: IntCounter,
    statements: IntCounter,
}

impl Metrics {
    pub(crate) fn new() -> Result<Self> {
        let registry = Registry::new_custom(Some("playcall".to_owned()), None)?;
        let counters = |name: &str, help: &str, labels: &[&str]| {
            added(&registry, IntCounterVec::new(Opts::new(name, help), labels))
        };
        let timer =
            |name: &str, help: &str| added(&registry, Histogram::with_opts(HistogramOpts::new(name, help)));
        let gauge = |name: &str, help: &str| added(&registry, IntGauge::new(name, help));
        let counter = |name: &str, help: &str| added(&registry, IntCounter::new(name, help));
        Ok(Metrics {
            turns: counters("turns_total", "Turns answered and stored", &["playbook"])?,
            first_word: timer("first_word_seconds", "From a turn's arrival to its first word")?,
            turn_time: timer("turn_seconds", "From a turn's arrival until it is stored")?,
            jobs: counters("jobs_total", "Attempts at background jobs", &["queue", "result"])?,
            responses: counters("responses_total", "HTTP responses", &["status"])?,
            refusals: counters("refusals_total", "Clients and files turned away", &["reason"])?,
            conversations: gauge("conversations", "Conversations held in memory")?,
            connections: gauge("connections", "Open connections")?,
            transactions: counter("store_transactions_total", "This node's transactions")?,
            statements: counter("store_statements_total", "This node's statements")?,
            registry,
        })
    }

    pub(crate) fn refused(&self, reason: &str) {
        self.refusals.with_label_values(&[reason]).inc();
    }

    pub(crate) fn render(&self, node: &Node) -> Result<String> {
        self.conversations.set(node.hub.len() as i64);
        self.connections.set((node.config.max_connections - node.connections.available_permits()) as i64);
        let counts = node.store.counts();
        for (counter, total) in
            [(&self.transactions, counts.transactions), (&self.statements, counts.statements)]
        {
            counter.inc_by(total.saturating_sub(counter.get()));
        }
        TextEncoder::new().encode_to_string(&self.registry.gather())
    }
}

fn added<M: Collector + Clone + 'static>(registry: &Registry, metric: Result<M>) -> Result<M> {
    let metric = metric?;
    registry.register(Box::new(metric.clone()))?;
    Ok(metric)
}
