//! Conversations as the store holds them.

use playcall_engine::{Record, State, Vault};
use playcall_format::Playbook;
use playcall_store::{Kind, Store};

use crate::Error;

/// A stored conversation.
pub struct Stored {
    /// The name of its playbook.
    pub name: String,
    /// The version of the playbook that it began on.
    pub source: String,
    pub records: Vec<Record>,
    pub(crate) vault: Vault,
}

impl Stored {
    pub async fn load(store: &Store, id: &str) -> Result<Option<Self>, Error> {
        let Some(log) = store.load(Kind::Conversation, id).await? else { return Ok(None) };
        let unreadable = |error| {
            Error::Setup(format!(
                "the conversation `{id}` cannot be read ({error}); a newer playcall may have stored it"
            ))
        };
        let records = log
            .events
            .iter()
            .map(|event| serde_json::from_str(event))
            .collect::<Result<_, _>>()
            .map_err(unreadable)?;
        let vault = log
            .vault
            .as_deref()
            .map(serde_json::from_str)
            .transpose()
            .map_err(unreadable)?
            .unwrap_or_default();
        Ok(Some(Stored { name: log.name, source: log.source, records, vault }))
    }

    pub fn playbook(&self) -> Result<Playbook, Error> {
        Playbook::parse(&self.source)
            .map_err(|error| Error::Setup(format!("the stored playbook does not load: {error}")))
    }

    /// Where the conversation stands.
    pub fn state(&self, playbook: &Playbook) -> Result<State, Error> {
        State::fold(playbook, &self.records).map_err(Error::Setup)
    }
}

/// An id that cannot be guessed.
pub fn new_id() -> String {
    let mut bytes = [0; 10];
    getrandom::getrandom(&mut bytes).expect("the operating system has a source of randomness");
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
