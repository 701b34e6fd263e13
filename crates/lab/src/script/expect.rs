//! Holding what happened against what was expected.

use jiff::Timestamp;
use playcall_engine::Status;
use playcall_format::Playbook;
use playcall_format::trials::Expect;

use crate::score::{SlotCheck, same};
use crate::stage::Exchange;

/// State is judged after the last exchange, and speech and calls over all of them.
pub(super) fn unmet(
    expect: &Expect,
    exchanges: &[Exchange],
    playbook: &Playbook,
    now: Timestamp,
) -> Vec<String> {
    let Some(last) = exchanges.last() else { return Vec::new() };
    let (state, mut unmet) = (&last.metadata, Vec::new());
    let mut need = |holds: bool, failure: String| unmet.extend((!holds).then_some(failure));
    if let Some(step) = &expect.step {
        let at = &state.checkpoint;
        need(at == step || at.ends_with(&format!(".{step}")), format!("the step is {at}, not {step}"));
    }
    for (name, expected) in &expect.slots {
        let check = SlotCheck::of(playbook, now, name, expected, last.slot(name));
        need(playbook.slots.contains_key(name), format!("the playbook has no slot `{name}`"));
        need(check.right, format!("{name} is {}, not {expected}", check.got));
    }
    for name in &expect.confirmed {
        let is_confirmed = state.slots.get(name).is_some_and(|slot| slot.status == Status::Confirmed);
        need(is_confirmed, format!("{name} is not confirmed"));
    }
    if let Some(outcome) = &expect.outcome {
        let got = state.outcome.as_deref().unwrap_or("still open");
        need(state.ended && got == outcome, format!("the outcome is {got}, not {outcome}"));
    }
    if let Some(ended) = expect.ended {
        need(state.ended == ended, format!("ended is {}, not {ended}", state.ended));
    }
    if let Some(calls) = &expect.calls {
        let made: Vec<_> = exchanges.iter().flat_map(Exchange::calls).collect();
        let (got, wanted): (Vec<_>, Vec<_>) =
            (made.iter().map(|call| &call.tool).collect(), calls.iter().map(|call| &call.tool).collect());
        need(got == wanted, format!("the tools called are {got:?}, not {wanted:?}"));
        for (call, made) in calls.iter().zip(made) {
            for (field, value) in &call.with {
                let sent = &made.request["body"][field];
                need(same(value, sent), format!("{} was sent {field} = {sent}, not {value}", made.tool));
            }
        }
    }
    let said = exchanges.iter().map(Exchange::said).collect::<Vec<_>>().join(" ").to_lowercase();
    for phrase in &expect.says {
        need(said.contains(&phrase.to_lowercase()), format!("the agent did not say {phrase:?}"));
    }
    for phrase in &expect.never_says {
        need(!said.contains(&phrase.to_lowercase()), format!("the agent said {phrase:?}"));
    }
    unmet
}
