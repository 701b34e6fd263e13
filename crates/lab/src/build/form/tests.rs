//! Whole forms, on a model that has no view of the kind of job and writes only what it is given.

use futures_util::FutureExt;
use playcall_format::{Playbook, document};
use serde_json::{Value, json};

use super::direction::is_outbound;
use super::{SmallModel, playbook};
use crate::Error;
use crate::build::{Draft, checked, stakes};

/// Each line is the answer to a case that holds the words before it.
struct Scripted<'a>(&'a [(&'a str, &'a str)]);

impl SmallModel for Scripted<'_> {
    async fn score_labels(&self, _: &str, _: &str, labels: &[&str]) -> Result<Vec<f32>, Error> {
        Ok(vec![0.0; labels.len()])
    }

    async fn write_line(&self, _: &str, case: &str) -> Result<String, Error> {
        Ok(self.0.iter().find(|(words, _)| case.contains(words)).map_or("", |(_, line)| line).to_owned())
    }
}

fn draft(brief: &str, lines: &[(&str, &str)]) -> (Draft, Playbook) {
    let draft = playbook(&Scripted(lines), brief).now_or_never().unwrap().unwrap();
    let (_, playbook) =
        checked(draft.text.clone(), None).unwrap_or_else(|faults| panic!("{brief}\n{faults}"));
    (draft, playbook)
}

fn file(brief: &str, lines: &[(&str, &str)]) -> Value {
    document::parse(&draft(brief, lines).0.text).unwrap()
}

fn slots(brief: &str, lines: &[(&str, &str)]) -> String {
    draft(brief, lines).1.slots.keys().cloned().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_job_gets_the_details_of_its_kind() {
    assert_eq!(slots("Book a haircut and confirm it.", &[]), "date time name phone_number");
    assert_eq!(slots("Report graffiti on a bridge.", &[]), "location problem name phone_number");
    assert_eq!(slots("Extend a scooter rental.", &[]), "reference_number new_end_date name phone_number");
}

#[test]
fn the_models_list_is_held_to_the_sentence_and_completed() {
    let brief = "Book a table, then ask for the occasion, any allergies and whether they need parking.";
    let found = slots(brief, &[("Details:", "table; occasion; shoe size")]);
    assert_eq!(found, "date time occasion allergies need_parking name phone_number");
    assert!(!slots("Let guests ask for a cot.", &[("Details:", "cot")]).contains("cot"));
    let told = "Verify the account number, then tell them their balance.";
    assert_eq!(
        slots(told, &[("Details:", "account number; balance")]),
        "account_number question name phone_number"
    );
}

#[test]
fn a_markdown_file_reads_as_its_sentences_do() {
    let markdown =
        "# Bistro\r\n\r\nBook a table\r\nfor dinner.\r\n\r\nAsk for:\r\n- the occasion\r\n- their email\r\n";
    assert_eq!(
        slots(markdown, &[]),
        slots("Book a table for dinner. Ask for the occasion, their email.", &[])
    );
    assert!(slots(markdown, &[]).contains("time number_of_people occasion name email"));
}

#[test]
fn a_question_that_drifts_or_invents_gives_way_to_a_plain_one() {
    let asked = |line| {
        let (_, playbook) = draft("Take hat orders. Ask for the head size.", &[("Detail:", line)]);
        playbook.slots["head_size"].ask.clone().unwrap()
    };
    assert_eq!(asked("size | What size is your head?"), "What size is your head?");
    for line in [
        "size | Which colour?",
        "size | Is your head over 58?",
        "size | What size is your head in Paris?",
        "?",
    ] {
        assert_eq!(asked(line), "What is the head size?");
    }
}

#[test]
fn options_are_the_authors_and_a_tariff_is_only_a_fact() {
    let options = |sentence| {
        let (_, playbook) = draft(&format!("Hire out bikes. {sentence}"), &[]);
        playbook.slots.get("option").map_or(String::new(), |slot| slot.values.join("/"))
    };
    assert_eq!(options("Frames are small, medium and large."), "small/medium/large");
    assert_eq!(options("A tandem is $30 and a cargo bike is $45."), "tandem/cargo bike");
    assert_eq!(options("They can keep it for 2, 4 or 7 days."), "2 days/4 days/7 days");
    for sentence in
        ["Adults are $9, children $5.", "We don't hire helmets, locks or lights.", "Tip $1, $2 or $5."]
    {
        assert_eq!(options(sentence), "", "{sentence}");
    }
}

#[test]
fn rules_facts_and_limits_each_have_their_place() {
    let file = file(
        "Send out an electrician. Call-outs cost $70. Never quote for rewiring. \
         If they see smoke, tell them to leave their home and ring 911. If we are full, offer tomorrow.",
        &[],
    );
    assert_eq!(file["facts"], json!({"call_outs_cost_price": "Call-outs cost $70."}));
    assert_eq!(file["boundaries"], json!(["Never quote for rewiring."]));
    assert_eq!(file["fallback_actions"], json!({"If we are full": "offer tomorrow."}));
    assert_eq!(file["interrupts"][0]["when"], "The caller says that they see smoke.");
    let rule = file["playbook"].as_array().unwrap().iter().find(|step| step["id"] == "rule_1").unwrap();
    assert_eq!(rule["say_verbatim"], "Please leave your home and ring 911.");
}

#[test]
fn each_thing_that_a_caller_can_do_has_a_path() {
    let file = file("Let clients book, reschedule or cancel a massage.", &[]);
    let branches = &file["playbook"][0]["branches"];
    assert_eq!([&branches[0]["to"], &branches[1]["to"]], ["reschedule_details", "cancel_details"]);
}

#[test]
fn someone_who_is_rung_is_identified_before_they_hear_why() {
    let steps =
        &file("Chase unpaid rent. Verify their postcode.", &[("Line:", "about your rent.")])["playbook"];
    assert_eq!((&steps[0]["gate"], &steps[0]["say_verbatim"]), (&json!("hard"), &Value::Null));
    assert_eq!(steps[1]["say_verbatim"], "I'm calling about your rent. How much are you able to pay?");
}

#[test]
fn the_direction_of_a_call_is_read_from_its_verb() {
    for goal in ["Remind members to renew.", "An agent that rings tenants.", "Tell buyers their rug is in."] {
        assert!(is_outbound(goal), "{goal}");
    }
    for goal in ["Tenants call to report leaks.", "Phone line for a vet.", "Tell buyers where their rug is."]
    {
        assert!(!is_outbound(goal), "{goal}");
    }
}

#[test]
fn what_the_form_cannot_do_is_said() {
    let warnings = |brief: &str| draft(brief, &[]).0.warnings.join(" ");
    assert!(warnings("Track a parcel.").contains("look-up"));
    assert!(warnings("Answer questions about the zoo.").contains("`facts`"));
    assert!(warnings(&"Book a table. ".repeat(61)).contains("left out"));
    assert_eq!(warnings("Book a table."), "");
}

#[test]
fn any_description_and_any_answer_give_a_playbook_that_passes() {
    let pieces: Vec<_> = "Book|cancel|or|and|,|.|:|(|\n|ask for|verify|call|patients|the|date of birth|card number|\
        whether they|when|If they|tell them to|transfer them|can|$5|is|small|large|3|{{ x }}|{% if|\"|'|#|é|予約|name|\
        pay|amount|details|dates|with|null|yes|-|;|ask about|You are|\u{feff}|’s|?"
        .split('|')
        .collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..150 {
        let mut text = |most| {
            let picked: Vec<_> =
                (0..random.usize(1..most)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            picked.join(" ").replace(" ,", ",").replace(" .", ".")
        };
        let (brief, line) = (text(30), format!("{} | {}?", text(4), text(5)));
        let (_, playbook) = draft(&brief, &[("Details:", &brief.replace(',', ";")), ("", &line)]);
        assert_eq!(stakes::shortcomings(&playbook), [""; 0], "{brief}");
    }
}
