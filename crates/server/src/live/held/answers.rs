//! Who is owed each message that the session gives.

use playcall_engine::{Cause, Metadata};
use playcall_runtime::Outbound;

use super::{Flow, Held, Recipient, Stop, Turn};
use crate::jobs;
use crate::live::cluster;
use crate::problem::{Answer, Problem};

impl Held {
    pub(super) async fn route(&mut self, message: Outbound) -> Flow {
        if let Outbound::AgentChunk { metadata: Some(metadata), .. }
        | Outbound::EventAck { metadata }
        | Outbound::ContextAck { metadata } = &message
            && let Err(problem) = self.observe(metadata).await
        {
            return self.fail(problem);
        }
        let node = &self.claim.node;
        let ends_note = match &message {
            Outbound::AgentChunk { done: true, cause: None, metadata, .. } => {
                let Some(Turn { recipient, span, .. }) = self.turns.pop_front() else {
                    return Flow::Continue;
                };
                let playbook = self.target.agent.name();
                let checkpoint = metadata.as_ref().map_or("", |metadata| &metadata.checkpoint);
                node.metrics.turns.with_label_values(&[playbook]).inc();
                node.metrics.turn_time.observe(span.seconds());
                node.tracer
                    .end(span, &[("playcall.playbook", playbook), ("playcall.checkpoint", checkpoint)]);
                return self.deliver(&recipient, message).await;
            }
            Outbound::AgentChunk { done: false, .. } => {
                if let Some(turn) = self.turns.front_mut() {
                    if !std::mem::replace(&mut turn.has_spoken, true) {
                        node.metrics.first_word.observe(turn.span.seconds());
                    }
                    return self.deliver(&self.turns[0].recipient, message).await;
                }
                if let Some(Recipient::Request(answer)) = &self.note {
                    _ = answer.send(message.clone());
                }
                false
            }
            // A request for a silence has no acknowledgement but the end of its reply.
            Outbound::AgentChunk { cause, .. } => *cause == Some(Cause::Silence) && self.awaits_silence,
            Outbound::Error { .. } if self.note.is_none() && !self.turns.is_empty() => {
                return self.deliver(&self.turns[self.turns.len() - 1].recipient, message).await;
            }
            _ => true,
        };
        let Some(recipient) = self.note.take_if(|_| ends_note) else { return Flow::Tell(message) };
        self.send_next_note().await;
        match message {
            Outbound::AgentChunk { .. } => {
                _ = self.deliver(&recipient, message.clone()).await;
                Flow::Tell(message)
            }
            _ => self.deliver(&recipient, message).await,
        }
    }

    pub(super) async fn deliver(&self, recipient: &Recipient, message: Outbound) -> Flow {
        match recipient {
            Recipient::Caller => return Flow::Tell(message),
            Recipient::Request(answer) => _ = answer.send(message),
            Recipient::Remote(number) => {
                cluster::answer_mail(&self.claim.node, &self.claim.id, *number, message).await
            }
            Recipient::Nobody => {}
        }
        Flow::Continue
    }

    /// Queues what must happen even if this node dies, before the host is told that the turn is stored.
    async fn observe(&mut self, metadata: &Metadata) -> Answer<()> {
        let (node, id) = (&self.claim.node, &self.claim.id);
        self.version = metadata.version;
        if std::mem::replace(&mut self.wakes_at, metadata.wakes_at) != metadata.wakes_at
            && let Some(at) = metadata.wakes_at
        {
            jobs::wake_at(node, id, at).await?;
        }
        if !std::mem::replace(&mut self.handover, metadata.handover) && metadata.handover && !metadata.ended {
            jobs::report_handover(node, id, metadata.version).await?;
        }
        Ok(())
    }

    pub(super) fn fail(&mut self, problem: Problem) -> Flow {
        self.abort_requests(&problem.message);
        Flow::Stop(Stop::Failed(problem.message))
    }

    /// Requests that reached the session must not be sent again blindly, as those that never did are.
    pub(super) fn abort_requests(&mut self, why: &str) {
        for recipient in self.turns.drain(..).map(|turn| turn.recipient).chain(self.note.take()) {
            if let Recipient::Request(answer) = recipient {
                _ = answer.send(Outbound::Error { message: why.to_owned(), fatal: true });
            }
        }
    }
}
