//! The optimiser, given only useless edits and calls that end well by chance.

use std::sync::{Arc, Mutex};

use futures_util::{StreamExt, stream};
use playcall_format::trials::Personas;
use playcall_lab::eval::Trial;
use playcall_lab::optimize::{self, Plan};
use playcall_lab::{Job, Tools};
use playcall_models::{Chunk, Model, Reply, Request};
use playcall_runtime::Models;

const TRIALS: u64 = 100;

struct Coin(Mutex<fastrand::Rng>);

impl Model for Coin {
    fn name(&self) -> &str {
        "coin"
    }

    fn stream(&self, request: Request) -> Reply {
        let text = match request.schema {
            Some(_) if self.0.lock().unwrap().bool() => r#"{"next":"end","agreed":false,"slots":[]}"#,
            Some(_) => r#"{"next":"stay","agreed":false,"slots":[]}"#,
            None if request.system.starts_with("You improve") => {
                r#"{"edits":[{"path":"/goal","text":"Aid."}]}"#
            }
            None => "I see.",
        };
        stream::iter([Ok(Chunk::Text(text.to_owned()))]).boxed()
    }
}

#[tokio::test]
async fn a_useless_edit_is_kept_in_under_one_trial_in_twenty() {
    let source = "goal: Help.\nplaybook: [{id: a, say: Listen., done_when: They are content.}]\n";
    let callers = "[{name: a, goal: g, max_turns: 1}, {name: b, goal: g, max_turns: 1}]";
    let (personas, _) = Personas::parse("personas", callers).unwrap();
    let (mut kept, mut wins) = (0, 0);
    for seed in 0..TRIALS {
        let model = Arc::new(Coin(Mutex::new(fastrand::Rng::with_seed(seed))));
        let (models, personas) = (Models::of(model.clone()), personas.clone());
        let trial =
            Trial { models, caller: model.clone(), personas, repeats: 1, at_once: 1, tools: Tools::Offline };
        let plan = Plan { editor: model, rounds: 1, tokens: u64::MAX };
        let round = optimize::run(source, &trial, &plan, &Job::new(|_| {})).await.unwrap().rounds.remove(0);
        (kept, wins) = (kept + u64::from(round.kept), wins + round.seen.wins as u64);
    }
    assert!(wins > TRIALS, "the scores are not noisy");
    assert!(kept * 20 < TRIALS, "{kept} were kept");
}
