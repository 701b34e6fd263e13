//! Measurements on a sample of the Schema-Guided Dialogue data set, in the folder that `PLAYCALL_SGD` names.

use std::path::Path;

use jiff::civil::Date;
use playcall_spoken::*;
use serde_json::Value;

use crate::calendar;

fn read(name: &str) -> String {
    let folder = std::env::var("PLAYCALL_SGD").expect("PLAYCALL_SGD names the folder");
    std::fs::read_to_string(Path::new(&folder).join(name)).expect("the file is readable")
}

fn value<T>(reading: Reading<T>) -> Option<T> {
    if let Reading::Value(value) = reading { Some(value) } else { None }
}

#[test]
#[ignore = "needs PLAYCALL_SGD"]
fn spoken_values() {
    let calendar = calendar(Date::constant(2019, 3, 1), Lean::Future);
    let (mut right, mut unread, mut wrong) = (0, Vec::new(), Vec::new());
    let table = read("spoken-values.tsv");
    for line in table.lines().skip(1) {
        let [kind, heard, expected] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let is_right = match kind {
            "date" => value(date(heard, &calendar)).map(|date| date.to_string() == expected),
            "time" => value(time(heard)).map(|clock| clock.time.to_string() == format!("{expected}:00")),
            _ => value(number(heard)).map(|number| Ok(number) == expected.parse()),
        };
        match is_right {
            Some(true) => right += 1,
            Some(false) => wrong.push(line),
            None => unread.push(line),
        }
    }
    println!("values: {right} right, {} unread, {} wrong", unread.len(), wrong.len());
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(right >= unread.len() * 99, "{unread:#?}");
}

/// The caller's words in the turns whose `label` is `expected`.
fn turns(label: &str, expected: bool) -> Vec<String> {
    let dialogues: Vec<Value> =
        read("dialogues.jsonl").lines().map(|l| serde_json::from_str(l).unwrap()).collect();
    let turns = dialogues.iter().flat_map(|dialogue| dialogue["turns"].as_array().unwrap());
    turns.filter(|turn| turn[label] == expected).map(|turn| turn["caller"].as_str().unwrap().into()).collect()
}

/// Prints and returns the share of the turns that pass, with the turns themselves if they are few.
fn share(name: &str, turns: &[String], passes: impl Fn(&str) -> bool) -> f64 {
    let passing: Vec<_> = turns.iter().filter(|turn| passes(turn)).collect();
    println!("{name}: {} of {}", passing.len(), turns.len());
    if passing.len() < 20 {
        passing.iter().for_each(|turn| println!("    {turn}"));
    }
    passing.len() as f64 / turns.len() as f64
}

#[test]
#[ignore = "needs PLAYCALL_SGD"]
fn agreement() {
    let (agreed, refused) = (turns("agreed", true), turns("agreed", false));
    let plain: Vec<_> = agreed.iter().filter(|turn| !is_question(turn)).cloned().collect();
    let is = |answer: Assent| move |turn: &str| assent(turn) == answer;
    share("agreed, Yes", &agreed, is(Assent::Yes));
    share("refused, No", &refused, is(Assent::No));
    assert!(share("agreed without a question, not Yes", &plain, |turn| assent(turn) != Assent::Yes) < 0.15);
    assert!(share("agreed, No", &agreed, is(Assent::No)) < 0.01);
    assert_eq!(share("refused, Yes", &refused, is(Assent::Yes)), 0.0);
}

#[test]
#[ignore = "needs PLAYCALL_SGD"]
fn farewells() {
    assert!(share("goodbye, farewell", &turns("goodbye", true), is_farewell) > 0.6);
    assert!(share("not goodbye, farewell", &turns("goodbye", false), is_farewell) < 0.05);
}
