//! What a conversation's log says of its writes.

use playcall_engine::{Event, Outcome, Record, Role, ToolStart};

/// The tools of the writes that ended with `outcome`, oldest first. `None` gives those with no result.
pub(crate) fn ending_in(records: &[Record], outcome: Option<Outcome>) -> Vec<String> {
    let mut writes = Vec::<(&ToolStart, Option<Outcome>)>::new();
    for record in records {
        match &record.event {
            Event::ToolStarted(start) if is_write(start) => {
                // The same write, sent again.
                writes.pop_if(|(_, outcome)| outcome.is_none());
                writes.push((start, None));
            }
            Event::ToolFinished { tool, result } => {
                if let Some((_, outcome)) = writes.iter_mut().rfind(|(start, _)| start.tool == *tool)
                    && matches!(outcome, None | Some(Outcome::Unknown))
                {
                    *outcome = Some(result.outcome);
                }
            }
            _ => {}
        }
    }
    writes.into_iter().filter(|write| write.1 == outcome).map(|(start, _)| start.tool.clone()).collect()
}

/// Whether no whole reply has followed the last write.
pub(super) fn is_untold(records: &[Record]) -> bool {
    let latest = records.iter().rev().find_map(|record| match &record.event {
        Event::Agent { cut: false, .. } => Some(false),
        Event::ToolStarted(start) if is_write(start) => Some(true),
        _ => None,
    });
    latest.unwrap_or(false)
}

fn is_write(start: &ToolStart) -> bool {
    start.key.is_some() && start.role != Role::Refresh
}
