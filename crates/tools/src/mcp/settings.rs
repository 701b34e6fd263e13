//! An `mcpServers` entry with its variables filled in.

use std::cell::RefCell;
use std::cmp::Reverse;

use playcall_format::{McpServer, expand_variables, names_a_credential};

use crate::Variable;

/// A shorter value is no secret, and would match all over a message.
const SHORTEST_SECRET: usize = 6;
const LONGEST_MESSAGE: usize = 600;

pub(super) struct Settings {
    pub(super) server: McpServer,
    /// The names and values of the variables used, longest value first.
    secrets: Vec<(String, String)>,
}

impl Settings {
    /// The error is the name of a variable that is not set.
    pub(super) fn expand(server: &McpServer, variable: Variable) -> Result<Self, String> {
        let mut server = server.clone();
        let texts: Vec<_> = match &mut server {
            McpServer::Stdio { command, args, env } => {
                [command].into_iter().chain(args).chain(env.values_mut()).collect()
            }
            McpServer::Http { url, headers } => [url].into_iter().chain(headers.values_mut()).collect(),
        };
        let used = RefCell::new(Vec::new());
        let lookup = |name: &str| {
            variable(name).inspect(|value| used.borrow_mut().push((name.to_owned(), value.clone())))
        };
        for text in texts {
            *text = expand_variables(text, &lookup)?;
        }
        let mut secrets = used.into_inner();
        secrets.retain(|(_, value)| value.len() >= SHORTEST_SECRET);
        secrets.sort_by_key(|(_, value)| Reverse(value.len()));
        Ok(Settings { server, secrets })
    }

    pub(super) fn credentials(&self) -> Vec<String> {
        let (McpServer::Stdio { env: named, .. } | McpServer::Http { headers: named, .. }) = &self.server;
        let all = named.iter().chain(self.secrets.iter().map(|(name, value)| (name, value)));
        all.filter(|(name, _)| names_a_credential(name)).map(|(_, value)| value.clone()).collect()
    }

    /// Makes one short, printable line of what a server said, with `${VAR}` in place of each variable's value.
    pub(super) fn redact(&self, text: &str) -> String {
        let mask =
            |text: String, (name, value): &(String, String)| text.replace(value, &format!("${{{name}}}"));
        let masked = self.secrets.iter().fold(text.to_owned(), mask).replace(char::is_control, " ");
        let line: Vec<char> = masked.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect();
        if line.len() <= LONGEST_MESSAGE {
            return line.into_iter().collect();
        }
        // The start says what failed, and the end of a stack trace says why.
        let kept = LONGEST_MESSAGE / 2;
        line[..kept].iter().chain(&['…']).chain(&line[line.len() - kept..]).collect()
    }
}
