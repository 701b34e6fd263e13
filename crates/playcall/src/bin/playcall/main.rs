//! The `playcall` command. Results go to stdout, progress and diagnostics to stderr.

mod chat;
mod check;
mod failure;
mod options;
mod output;
mod plays;
mod sessions;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::failure::Failure;

/// Runs playbooks: voice and chat agents that book, verify and charge.
#[derive(Parser)]
#[command(name = "playcall", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Hold a conversation with a playbook
    Chat(chat::Args),
    /// Report every problem in a playbook or a play folder
    Check(check::Args),
    /// Run a play folder to its result
    Run(plays::Args),
    /// List, show, approve, reject, resume or rerun the runs of play folders
    Runs(plays::runs::Args),
    /// Import an Agent Skill as a play
    Skill(plays::skill::Args),
    /// List, show, export or delete stored conversations
    Sessions(sessions::Args),
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Check(args) => check::run(&args),
        Command::Chat(args) => block_on(chat::run(args)),
        Command::Run(args) => block_on(plays::run(args)),
        Command::Runs(args) => block_on(plays::runs::run(args)),
        Command::Skill(args) => plays::skill::run(args),
        Command::Sessions(args) => block_on(sessions::run(args)),
    };
    result.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

/// One thread is quickest for one conversation: nothing waits for another thread to wake.
fn block_on(command: impl Future<Output = Result<(), Failure>>) -> Result<(), Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(command);
    runtime.shutdown_background();
    result
}
