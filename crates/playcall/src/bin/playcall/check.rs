//! `playcall check`

use std::io::Write;
use std::path::PathBuf;

use playcall_format::{Severity, check_file};
use serde_json::json;

use crate::failure::Failure;
use crate::output::{count, print_diagnostics, print_json};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The playbooks to check
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print one JSON object for each file
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let mut all_pass = true;
    for file in &args.files {
        let checked = match check_file(file) {
            Ok(checked) => checked,
            Err(error) => {
                eprintln!("error: {error}");
                if args.json {
                    print_json(
                        &json!({"file": file.display().to_string(), "ok": false, "error": error.to_string(), "diagnostics": []}),
                    )?;
                }
                all_pass = false;
                continue;
            }
        };
        let errors = checked.diagnostics.iter().filter(|found| found.severity == Severity::Error).count();
        let warnings = checked.diagnostics.len() - errors;
        let passes = errors == 0 && (warnings == 0 || !args.strict);
        all_pass &= passes;
        if args.json {
            print_json(
                &json!({"file": file.display().to_string(), "ok": passes, "diagnostics": checked.diagnostics}),
            )?;
            continue;
        }
        print_diagnostics(&checked.diagnostics);
        let mut found = match &checked.playbook {
            Some(playbook) => vec![count(playbook.steps.len(), "step"), count(playbook.slots.len(), "slot")],
            None => vec![count(errors, "error")],
        };
        found.extend((warnings > 0).then(|| count(warnings, "warning")));
        writeln!(
            std::io::stdout(),
            "{}: {} ({})",
            file.display(),
            if passes { "ok" } else { "failed" },
            found.join(", ")
        )?;
    }
    if all_pass { Ok(()) } else { Err(Failure::INVALID) }
}
