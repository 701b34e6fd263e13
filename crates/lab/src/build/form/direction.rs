//! Whether a description has the agent make the call, as in "Remind patients" or "An agent that rings tenants".

use playcall_engine::sentences;

use super::clauses::{DETERMINERS, QUESTION_WORDS, among, clauses, holds, is_form_among};
use crate::build::stakes::mentions_any;

const CALLING: &str = "call ring phone remind notify chase survey poll invite contact warn alert inform";
/// After one of those words, these show it to be a noun, or something that a caller does.
const NO_OBJECT: &str = "back line in centre center agent bot assistant us order for to repair support number booking \
    receptionist answering system shop of about with when and is are screen screening routing handling plan bill";
const OUTBOUND: &str = "outbound, follow up, check in with, check in on, check up on, reach out, win back, reminder, \
    reminders, wellness calls, welfare calls";
const PEOPLE: &str =
    "patients clients residents customers people seniors tenants members neighbours neighbors";

pub(super) fn is_outbound(goal: &str) -> bool {
    let opens_with_calling = |clause: &[&str]| {
        // The agent's verb opens its clause, or follows a "that" or "to" which is not about the callers.
        let is_the_agents = |at: &usize| {
            *at == 0
                || among("that who to should will automatically are you're", clause[at - 1])
                    && !clause[..*at]
                        .iter()
                        .any(|word| among("let lets allow allows people customers callers", word))
        };
        (0..clause.len()).filter(is_the_agents).any(|at| addresses_people(&clause[at..]))
    };
    mentions_any(goal, OUTBOUND)
        || holds(goal, "let know") && !mentions_any(goal, "us know, me know, callers know")
        || sentences(goal)
            .flat_map(clauses)
            .any(|clause| clause.joint != "," && opens_with_calling(&clause.words))
}

fn addresses_people(words: &[&str]) -> bool {
    let [verb, object, rest @ ..] = words else { return false };
    let is_people = |word: &&str| {
        word.ends_with('s') && !word.contains(['\'', '’']) && !among("callers questions", word)
            || among("people staff", word)
    };
    let names_people = !among(DETERMINERS, object) && words[1..].iter().take(2).any(is_people);
    match () {
        _ if is_form_among(CALLING, verb) => !is_form_among(NO_OBJECT, object),
        _ if is_form_among("ask offer", verb) => {
            names_people && !among("for about", object) && !among(QUESTION_WORDS, object)
        }
        // "Tell customers their order is ready", and not "whether it is".
        _ if is_form_among("tell", verb) => {
            names_people
                && !rest.iter().any(|word| among(QUESTION_WORDS, word))
                && rest.iter().any(|word| among("is are has have will", word))
        }
        _ => among("check checks", verb) && *object == "on" && rest.iter().any(|word| among(PEOPLE, word)),
    }
}
