//! The second witness. It is asked in chat form, with no examples, so that it errs differently from the verdict.

use playcall_embedded::Prompt;
use playcall_engine::{Exit, Moment, Question, Scene, Way};
use playcall_spoken::{self as spoken, Assent};

use crate::oracle::{Oracle, Result};
use crate::reading::{Needs, Turn, last_question};
use crate::words::{has_any, one_line};

const SYSTEM: &str = "You check what a caller said on the phone. Answer in JSON.";
const HEDGING: &str = "if unless except although maybe perhaps probably might later unsure";

pub(crate) async fn witness(oracle: &Oracle, scene: &Scene, question: &Question) -> Result<bool> {
    let (line, reply) = scene.last_exchange();
    let (asked, key) = match question {
        Question::Agreed if has_reservations(&reply) => return Ok(false),
        Question::Agreed => ("Did the caller agree, with no change?".to_owned(), "agreed"),
        Question::Holds(condition) => {
            let is_own = |exit: &Exit| matches!(exit.way, Way::Rule(_)) && exit.when == condition;
            let needs =
                scene.exits(Moment::Words).iter().any(is_own).then(|| Needs::of(scene.step(), condition));
            let is_goodbye = |exit: &Exit| exit.name == "goodbye" && exit.when == condition;
            match needs {
                None if scene.exits(Moment::Words).iter().any(is_goodbye) => {
                    ("Is the caller giving up or leaving?".to_owned(), "leaving")
                }
                Some(Needs::Slots) => return Ok(scene.wanted(scene.state.step()).all(|slot| !slot.required)),
                Some(Needs::Agreement) if has_reservations(&reply) => return Ok(false),
                _ => (format!("Is this so? {}", one_line(condition)), "answer"),
            }
        }
    };
    let case = format!("Agent: {}\nCaller: {}\n\n{asked}", one_line(last_question(line)), one_line(&reply));
    let prompt = Prompt::new().system(SYSTEM).user(&case).reply().text(&format!("{{\"{key}\":"));
    let scores = oracle.model.score(&prompt, [" true", " false"]).await?;
    Ok(scores[0] > scores[1])
}

/// Whether the reply refuses, changes, asks or hedges. No model is needed to doubt that.
fn has_reservations(reply: &str) -> bool {
    match spoken::assent(reply) {
        Assent::Yes => false,
        Assent::No => true,
        Assent::Unclear => {
            Turn::plain(reply).corrects() || spoken::is_question(reply) || has_any(reply, HEDGING)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::has_reservations;

    #[test]
    fn a_yes_with_strings_attached_is_no_agreement() {
        for reply in ["no", "yes but on Monday", "sure, make it two", "yes if it's free", "ok, is it far"] {
            assert!(has_reservations(reply), "{reply}");
        }
        assert!(!has_reservations("yes, no problem") && !has_reservations("bang on"));
    }
}
