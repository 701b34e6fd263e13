use std::sync::Arc;

use playcall_engine::{Conversation, Options, Program, Record, Vault};
use playcall_format::Playbook;
use playcall_models::Schema;
use playcall_store::{Header, Store};
use playcall_tools::{Functions, Reach, Toolbox};

use crate::models::variable;
use crate::{Error, Models};

/// What a playbook runs on.
#[derive(Clone)]
pub struct Setup {
    pub models: Models,
    pub store: Store,
    /// The host's functions, for tools of `type: function` or `python`.
    pub functions: Functions,
    pub reach: Reach,
    pub mode: Mode,
}

impl Setup {
    /// With no host functions, and the safe defaults.
    pub fn new(models: Models, store: Store) -> Self {
        Setup {
            models,
            store,
            functions: Functions::default(),
            reach: Reach::default(),
            mode: Mode::default(),
        }
    }
}

/// How new conversations run. A resumed one keeps its own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Playbook,
    /// As a graph: the edge is decided first, only drawn ones are taken, and one node speaks at a time.
    Flow,
}

/// A playbook that is ready to hold conversations. Clones share it.
#[derive(Clone)]
pub struct Agent {
    pub(crate) program: Arc<Program>,
    pub(crate) header: Arc<Header>,
    pub(crate) verdict: Arc<Schema>,
    pub(crate) models: Models,
    pub(crate) toolbox: Arc<Toolbox>,
    pub(crate) store: Store,
    mode: Mode,
}

impl Agent {
    /// Starts the playbook's MCP servers, and checks that its variables and functions are there.
    pub async fn new(name: &str, playbook: Playbook, setup: Setup) -> Result<Self, Error> {
        let toolbox =
            Toolbox::open(&playbook, setup.functions, setup.reach, &variable).await.map_err(Error::Setup)?;
        let agent = Self::assemble(name, playbook, setup.models, Arc::new(toolbox), setup.store, setup.mode);
        agent.conversation(&[], Vault::default())?;
        agent.models.warm(&agent.program);
        Ok(agent)
    }

    fn assemble(
        name: &str,
        playbook: Playbook,
        models: Models,
        toolbox: Arc<Toolbox>,
        store: Store,
        mode: Mode,
    ) -> Self {
        let header =
            Arc::new(Header { name: name.to_owned(), source: playbook.public_source.as_str().into() });
        let program = Program::new(playbook);
        let verdict = Arc::new(Schema { name: "verdict", json: program.verdict_schema() });
        Agent { program, header, verdict, models, toolbox, store, mode }
    }

    /// The same agent on the version of its playbook that a stored conversation began on.
    pub(crate) fn on_version(&self, playbook: Playbook) -> Self {
        Self::assemble(
            &self.header.name,
            playbook,
            self.models.clone(),
            self.toolbox.clone(),
            self.store.clone(),
            self.mode,
        )
    }

    pub fn name(&self) -> &str {
        &self.header.name
    }

    pub fn playbook(&self) -> &Playbook {
        &self.program
    }

    /// Ends the playbook's MCP servers.
    pub async fn close(&self) {
        self.toolbox.close().await;
    }

    pub(crate) fn conversation(&self, log: &[Record], vault: Vault) -> Result<Conversation, Error> {
        let read_only =
            self.program.tools.values().enumerate().filter(|(_, tool)| self.toolbox.is_read_only(tool));
        let hosted_director = !self.models.director.is_guided();
        let options = Options {
            // Not the session's id: one that the user chose may come round again, and a key must not.
            key_prefix: crate::new_id(),
            strict: self.mode == Mode::Flow,
            overlap: !self.models.talker.is_guided(),
            verdict_timeout: Options::default().verdict_timeout.filter(|_| hosted_director),
            summarise: hosted_director,
            read_only: read_only.map(|(id, _)| id).collect(),
        };
        Conversation::new(self.program.clone(), options, (log, vault), &variable).map_err(Error::Setup)
    }
}
