//! A driver with a made-up clock, which holds every call open until a test answers it.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use playcall_engine::*;
use playcall_format::Playbook;

pub(crate) struct Host {
    pub program: Arc<Program>,
    pub conversation: Conversation,
    pub now: Timestamp,
    pub calls: Vec<Call>,
    /// Every prompt so far, as one text each.
    pub prompts: Vec<String>,
    pub tool: Option<ToolCall>,
    /// The reply under way.
    pub said: String,
    pub replies: Vec<(String, Cause, Metadata)>,
    pub errors: Vec<String>,
    pub log: Vec<Record>,
    pub vault: Vault,
    /// The idempotency key of each write.
    pub keys: Vec<String>,
    /// The log's length and the vault after each commit that may not have reached the disk, and the one before.
    unsure: Vec<(usize, Vault)>,
    processes: u32,
}

pub(crate) struct Call {
    pub id: CallId,
    pub work: Work,
    pub prompt: String,
}

impl Host {
    pub(crate) fn new(program: Arc<Program>) -> Self {
        Host {
            conversation: open(&program, &[], Vault::default(), 0),
            program,
            // A Monday.
            now: "2027-03-01T15:00:00Z".parse().unwrap(),
            calls: Vec::new(),
            prompts: Vec::new(),
            tool: None,
            said: String::new(),
            replies: Vec::new(),
            errors: Vec::new(),
            log: Vec::new(),
            vault: Vault::default(),
            keys: Vec::new(),
            unsure: vec![(0, Vault::default())],
            processes: 0,
        }
    }

    /// A host in `--mode flow`.
    pub(crate) fn strict(program: Arc<Program>) -> Self {
        let options = Options { strict: true, ..Options::default() };
        let conversation =
            Conversation::new(program.clone(), options, (&[], Vault::default()), &|_| None).unwrap();
        Host { conversation, ..Host::new(program) }
    }

    pub(crate) fn feed(&mut self, input: Input) -> Vec<Action> {
        let from_caller = matches!(input, Input::UserText { .. } | Input::Heard { .. });
        let actions = self.conversation.handle(input, self.now);
        actions.iter().for_each(|action| self.carry_out(action.clone()));
        // A crash before such a commit lands is the same as one just before the message arrived.
        if from_caller {
            self.unsure.drain(..self.unsure.len() - 1);
        }
        let state = &self.conversation.scene().state;
        if state.version == self.log.len() as u64
            && actions.iter().any(|action| matches!(action, Action::Commit { .. }))
        {
            assert_eq!(
                &State::fold(&self.program, &self.log).unwrap(),
                state,
                "the state is not the fold of the log"
            );
        }
        actions
    }

    fn carry_out(&mut self, action: Action) {
        if matches!(action, Action::Ack(_) | Action::Tool(ToolCall { key: Some(_), .. })) {
            self.unsure.drain(..self.unsure.len() - 1);
        }
        match action {
            Action::Say(text) => self.said += &text,
            Action::Model { call, work } => {
                let Prompt { system, turns } = self.conversation.scene().prompt(&work);
                let alternates = turns
                    .iter()
                    .enumerate()
                    .all(|(at, (speaker, _))| (*speaker == Speaker::Caller) == (at % 2 == 0));
                assert!(alternates && turns.len() % 2 == 1, "{turns:#?}");
                let prompt = turns
                    .iter()
                    .fold(system.to_string(), |all, (speaker, text)| format!("{all}\n{speaker:?}: {text}"));
                self.prompts.push(prompt.clone());
                self.calls.push(Call { id: call, work, prompt });
            }
            Action::Cancel(id) => self.calls.retain(|call| call.id != id),
            Action::Tool(call) => {
                let logged = |record: &Record| matches!(&record.event, Event::ToolStarted(start) if start.key == call.key);
                assert!(
                    call.key.is_none() || self.log.last().is_some_and(logged),
                    "a write left before its intent was stored"
                );
                self.keys.extend(call.key.clone());
                assert!(self.tool.replace(call).is_none(), "two tools are running");
            }
            Action::Commit { records, vault } => {
                let stored =
                    |record| serde_json::from_str::<Record>(&serde_json::to_string(record).unwrap()).unwrap();
                self.log.extend(records.iter().map(stored));
                self.vault = vault.unwrap_or(self.vault.clone());
                self.unsure.push((self.log.len(), self.vault.clone()));
            }
            Action::Ack(Ack::Done { cause, metadata }) => {
                assert!(
                    metadata.version <= self.log.len() as u64 || self.said.is_empty(),
                    "a turn was acknowledged before it was stored"
                );
                self.replies.push((std::mem::take(&mut self.said), cause, metadata));
            }
            Action::Ack(_) => {}
            Action::Error(message) => self.errors.push(message),
        }
    }

    /// Streams `text` a word at a time, for as long as the call is wanted.
    pub(crate) fn stream(&mut self, call: CallId, text: &str) {
        for word in text.split_inclusive([' ', ',']) {
            self.feed(Input::ModelText { call, text: word.to_owned() });
        }
    }

    pub(crate) fn end(&mut self, call: CallId, error: Option<&str>) {
        self.calls.retain(|open| open.id != call);
        self.feed(Input::ModelEnd { call, error: error.map(str::to_owned) });
    }

    pub(crate) fn wait(&mut self, duration: Duration) {
        let until = self.now + duration;
        while let Some(deadline) = self.conversation.deadline().filter(|deadline| *deadline <= until) {
            self.now = self.now.max(deadline);
            self.feed(Input::Tick);
        }
        self.now = until;
    }

    /// Loses the commits that nothing has waited for.
    pub(crate) fn lose_unflushed(&mut self) {
        self.unsure.truncate(1);
        self.log.truncate(self.unsure[0].0);
        self.vault = self.unsure[0].1.clone();
    }

    /// Loses all that was not stored, and resumes on the playbook as it was stored.
    pub(crate) fn crash(&mut self) {
        self.processes += 1;
        if !self.log.is_empty()
            && self.program.env.values().any(|value| !playcall_format::is_only_variables(value))
        {
            self.program = Program::new(Playbook::parse(&self.program.public_source).unwrap());
        }
        self.conversation = open(&self.program, &self.log, self.vault.clone(), self.processes);
        (self.calls, self.tool, self.said) = (Vec::new(), None, String::new());
    }

    pub(crate) fn exported(&self) -> String {
        self.log.iter().map(|record| serde_json::to_string(record).unwrap() + "\n").collect()
    }
}

fn open(program: &Arc<Program>, log: &[Record], vault: Vault, process: u32) -> Conversation {
    let options = Options { key_prefix: format!("p{process}"), ..Options::default() };
    Conversation::new(program.clone(), options, (log, vault), &|name| Some(format!("value-of-{name}")))
        .unwrap()
}
