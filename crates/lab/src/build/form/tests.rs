//! From a model's lines to a playbook.

use std::fs;

use playcall_format::document;
use serde_json::{Value, json};

use super::{Description, written_down};
use crate::build::{Draft, checked, stakes};

const NO_REASON: &str = "Hello. Before I say why I'm calling, I need to check who I'm speaking to.";

fn draft(brief: &str, lines: &str) -> Draft {
    draft_from(&[], brief, lines)
}

/// It passes `check` with no warning, and has its goodbye and its gates.
fn draft_from(examples: &[&str], brief: &str, lines: &str) -> Draft {
    let draft = written_down(lines, examples, &Description::read(brief)).unwrap();
    let (found, playbook) =
        checked(draft.text.clone(), None).unwrap_or_else(|faults| panic!("{lines}\n{faults}"));
    assert_eq!([found.warnings, stakes::shortcomings(&playbook)].concat(), [""; 0], "{brief}\n{lines}");
    draft
}

fn file(brief: &str, lines: &str) -> Value {
    document::parse(&draft(brief, lines).text).unwrap()
}

fn ids(file: &Value) -> String {
    file["playbook"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["id"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
#[ignore = "checks thousands of playbooks"]
fn every_training_form_gives_a_playbook_that_passes() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../guided/src/drafting/forms")).unwrap();
    let texts: Vec<_> = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    for example in texts.iter().flat_map(|text| text.split("\n\n")) {
        let (job, lines) = example.split_once('\n').unwrap();
        draft(job.strip_prefix("Job: ").unwrap(), lines);
    }
}

#[test]
fn options_figures_and_names_stand_only_if_the_author_gave_them() {
    let brief = "Hire out bikes. Tandems are $30 and cargo bikes $45.";
    let lines = "in: I can help you hire a bike from Wheelers.\n\
        bike (tandem / cargo bike): A tandem or a cargo bike?\n\
        colour (red / blue): Which colour?\n\
        deposit (amount): How much of the $90 deposit will you pay?\n\
        adult (yes/no): Are you over 21?\n\
        close: We shut at 6.";
    let file = file(brief, lines);
    assert_eq!(file["opening"], "Hello, and thanks for getting in touch.");
    assert_eq!(file["closing"], "Thank you. Goodbye!");
    let slots = json!({
        "bike": {"values": ["tandem", "cargo bike"], "ask": "A tandem or a cargo bike?"},
        "colour": {"type": "str", "ask": "Which colour?"},
        "deposit": {"type": "float", "ask": "What is the deposit?"},
    });
    assert_eq!(file["playbook"][0]["collect"], slots);
    assert_eq!(file["playbook"][1]["gate"], "hard");
    let warnings = draft(brief, lines).warnings;
    assert!(
        warnings[0].ends_with("Are you over 21?") && warnings[1].ends_with("We shut at 6."),
        "{warnings:?}"
    );
}

#[test]
fn the_model_adds_no_choice_to_the_authors_and_loses_no_bare_detail() {
    let lines =
        "in: I can help.\nboat (canoe / raft / yacht): A canoe, a raft or a yacht?\nfull name\nshoe size";
    let slots = json!({
        "boat": {"values": ["canoe", "raft"], "ask": "Which would you like: canoe or raft?"},
        "full_name": {"type": "str", "ask": "What is your full name?"},
    });
    assert_eq!(file("Hire out canoes and rafts. Get a full name.", lines)["playbook"][0]["collect"], slots);
}

#[test]
fn an_examples_question_is_borrowed_only_for_a_detail_that_is_named_and_not_asked() {
    let example = "in: I can help.\nboat (canoe / raft): Would you like a canoe or a raft?\n\
        paddles (yes/no): Do you need paddles?\ntime (time): What time?\nriver: Which river is the lesson on?\n\
        insurance (yes/no): Do you have insurance?\nname";
    let asked = |brief, lines: &str| {
        let text = draft_from(&[example], brief, &format!("in: I can help.\n{lines}\nname")).text;
        document::parse(&text).unwrap()["playbook"][0]["require"].clone()
    };
    let brief = "Hire out boats. Canoes are $20 and rafts $35 on the river. Paddles are extra each time. Never discuss insurance.";
    let lines = "date (date): Which day?\nrule: Never discuss insurance";
    assert_eq!(asked(brief, lines), json!(["date", "boat", "paddles", "name"]));
    let lines = "craft: A canoe or a raft?\nextras: Any paddles?\nrule: Never discuss insurance";
    assert_eq!(asked(brief, lines), json!(["craft", "extras", "name"]));
    assert_eq!(asked("Repair paddles.", "damage: What broke?"), json!(["damage", "name"]));
}

#[test]
fn no_password_is_asked_for_and_a_pin_only_if_the_author_says_so() {
    let lines = "in: I can help.\nnew password: Your new password?\npin: Your PIN?\nname";
    assert_eq!(file("Reset a password.", lines)["playbook"][0]["require"], json!(["name"]));
    assert_eq!(file("Reset a password by PIN.", lines)["playbook"][0]["require"], json!(["pin", "name"]));
}

#[test]
fn a_stock_question_is_not_asked_again_in_other_words() {
    let asked = |own: &str| {
        file("Take a message.", &format!("in: I can help.\n{own}\nname\nphone"))["playbook"][0]["require"]
            .clone()
    };
    let own = "full name: What is your full name?\nmobile (phone): Where can we call you?";
    assert_eq!(asked(own), json!(["full_name", "mobile"]));
    assert_eq!(asked("lost (phone): Which number was lost?"), json!(["lost", "name", "phone_number"]));
}

#[test]
fn every_sentence_has_its_place() {
    let file = file(
        "Send out an electrician. Call-outs cost $70. We work weekdays. Never quote for rewiring. \
         If they see smoke, tell them to ring 911.",
        "in: I can take your call-out.\naddress: Where?\nif they see smoke -> end: Please ring 911.\n\
         fact: We work weekdays\nrule: Never quote for",
    );
    assert_eq!(file["goal"], "Send out an electrician. If they see smoke, tell them to ring 911.");
    let facts = json!({"call_outs_cost_price": "Call-outs cost $70.", "work_weekdays": "We work weekdays."});
    assert_eq!(file["facts"], facts);
    assert_eq!(file["boundaries"], json!(["Never quote for rewiring."]));
    assert_eq!(file["interrupts"][0]["when"], "The caller says that they see smoke.");
    assert_eq!(file["playbook"][2]["say_verbatim"], "Please ring 911.");
}

#[test]
fn each_thing_that_a_caller_can_do_has_a_path_with_slots_of_its_own() {
    let lines = "in: I can help.\nname\nto book:\ndate (date): Which day?\nto cancel:\ndate (date): Which day is it on?";
    let file = file("Book or cancel a massage.", lines);
    assert_eq!(file["playbook"][0]["branches"][0]["to"], "cancel_2_details");
    assert_eq!(file["playbook"][3]["require"], json!(["other_date", "name"]));
}

#[test]
fn a_no_leaves_the_later_questions_out() {
    let lines = "out: I'm calling about your plan.\nrenewing (yes/no): Will you renew?\nno> reason: Why not?\nplan: Which?";
    let file = file("Ring members about renewing.", lines);
    assert_eq!(ids(&file), "details details_2 confirm declined goodbye");
    assert_eq!(file["playbook"][0]["branches"], json!([{"when": "The caller says no.", "to": "declined"}]));
}

#[test]
fn someone_who_is_rung_is_identified_before_they_hear_why() {
    let lines =
        "out: I'm calling about your rent.\nverify postcode: Your postcode?\ndate (date): When can you pay?";
    let file = file("Chase unpaid rent. Verify their postcode.", lines);
    assert_eq!((&file["opening"], &file["playbook"][0]["gate"]), (&json!(NO_REASON), &json!("hard")));
    assert_eq!(file["playbook"][1]["say_verbatim"], "I'm calling about your rent. When can you pay?");
}

#[test]
fn a_check_that_the_model_left_out_is_still_made() {
    let file = file(
        "Chase unpaid rent from verified tenants.",
        "out: I'm calling about your rent.\ndate (date): When?",
    );
    assert_eq!((&file["opening"], &file["playbook"][0]["gate"]), (&json!(NO_REASON), &json!("hard")));
    assert_eq!(file["playbook"][0]["require"], json!(["date_of_birth"]));
}

#[test]
fn what_the_description_verifies_is_a_check_and_no_plain_question() {
    let lines = "out: I'm calling about your alarm.\nsafe word: Your safe word?\naddress: Where are you?";
    let file = file("Ring the owner, verify their safe word and ask for an address.", lines);
    assert_eq!((&file["opening"], &file["playbook"][0]["gate"]), (&json!(NO_REASON), &json!("hard")));
    assert_eq!(file["playbook"][0]["require"], json!(["safe_word"]));
}

#[test]
fn to_check_or_confirm_is_to_verify_only_before_a_proof() {
    let first_step =
        |brief| file(brief, "in: I can help.\nplan: Which plan?")["playbook"][0]["require"].clone();
    assert_eq!(first_step("Renew a policy. Check the postcode first."), json!(["postcode"]));
    assert_eq!(first_step("Renew a policy once you confirm their identity."), json!(["date_of_birth"]));
    assert_eq!(first_step("Check which plan they want, then confirm it."), json!(["plan"]));
}

#[test]
fn a_follow_up_goes_with_its_refused_question() {
    let lines = "in: I can help.\nmember (yes/no): Are you a member?\nadult (yes/no): Are you over 21?\n\
        no> guardian: Who is your guardian?\nname";
    let draft = draft("Hire out bikes.", lines);
    assert!(!draft.text.contains("guardian") && !draft.text.contains("declined"), "{}", draft.text);
    assert!(draft.warnings[1].ends_with("Who is your guardian?"));
}

#[test]
fn a_person_takes_a_case_whose_line_is_invented() {
    let lines = "in: I can help.\nname\nif they smell gas -> end: Please ring 555 0100.";
    let file = file("Take repairs. If they smell gas, give them the emergency line.", lines);
    assert_eq!(file["interrupts"][0]["when"], "The caller says that they smell gas.");
    assert_eq!(file["playbook"][2]["handover"], true);
    assert!(!file.to_string().contains("555"));
}

#[test]
fn a_markdown_file_reads_as_its_sentences_do() {
    let markdown =
        "# Bistro\r\n\r\nBook a table\r\nfor dinner.\r\n\r\nAsk for:\r\n- the occasion\r\n- {{ email }}\r\n";
    assert_eq!(
        Description::read(markdown).line,
        "Bistro. Book a table for dinner. Ask for: the occasion, (( email ))"
    );
}

#[test]
fn what_the_form_cannot_do_is_said() {
    let warnings = |brief: &str, lines| draft(brief, &format!("in: I can help.\n{lines}")).warnings.join(" ");
    assert!(warnings("Track a parcel.", "name\nlookup").contains("look-up"));
    assert!(warnings("Answer questions about the zoo.", "").contains("`facts`"));
    assert!(warnings("Verify the caller, then take an order.", "name").contains("date of birth"));
    assert!(warnings("Reset a password.", "password: Your password?").contains("Your password?"));
    assert!(warnings(&"Book a table. ".repeat(80), "name").contains("too long"));
    assert_eq!(warnings("Book a table.", "name"), "");
    assert!(written_down("Sure! Here is a form.", &[], &Description::read("Book a table.")).is_none());
}

#[test]
fn any_lines_give_a_playbook_that_passes() {
    let pieces: Vec<_> = "name|phone|verify name|verify pin: Your PIN?|ok (yes/no): Is it?|pay (yes/no): Will you pay?|\
        no> end|no> name|no> amount (amount): How much?|ok: What is it?|size (a / b): A or B?|size (a / a): Which?|\
        to book:|to :|to \"ask\":|if they swear -> transfer|if they ask -> say: No.|close: Bye {{ x }}.|fact: a or|\
        rule:|lookup|é予約: 予約?|9: Nine?|: ?|acknowledged: What?|cut off: Which da"
        .split('|')
        .collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..400 {
        let first = ["in: I can help.", "out: I'm calling.", "out: I'm from Acme."][random.usize(..3)];
        let lines: Vec<_> = (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        draft("A or B.", &format!("{first}\n{}", lines.join("\n")));
    }
}
