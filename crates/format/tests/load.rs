use std::path::Path;

use playcall_format::{Playbook, check, check_file};

fn rendered(name: &str, text: &str) -> String {
    check(name, text).diagnostics.iter().map(|found| found.render(false) + "\n\n").collect()
}

#[test]
fn every_problem_is_reported_at_once() {
    insta::glob!("diagnostics/*.yaml", |path| {
        insta::assert_snapshot!(rendered(
            &path.file_name().unwrap().to_string_lossy(),
            &std::fs::read_to_string(path).unwrap()
        ));
    });
}

#[test]
fn the_examples_have_no_problems() {
    let examples = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples")).unwrap();
    for path in examples
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end == "yaml"))
    {
        assert_eq!(check_file(&path).unwrap().diagnostics, [], "{}", path.display());
    }
}

#[test]
fn a_file_as_people_save_it_loads_like_a_clean_one() {
    let clean = "playbook:\n  - id: \"1\"\n    say: |\n      Ask.\n      Wait.\n    collect: [name]\n    gate: hard\n    kb: true\n    turn_budget: 2\n";
    let saved = "\u{feff}---\r\nplaybook:  \r\n  - id: 1\r\n    say: |\r\n      Ask.\r\n      Wait.\r\n    collect: name \r\n    gate: Hard\r\n    kb: Yes\r\n    turn_budget: '2'\r\n    purpose:\r\n";
    let shape = |text| {
        let playbook = Playbook::parse(text).unwrap();
        let (name, step) = playbook.steps.first().unwrap();
        format!(
            "{name} {:?} {} {} {:?} {:?}",
            step.guidance, step.hard, step.uses_knowledge, step.turn_budget, step.rules[0].requires
        )
    };
    assert_eq!(shape(saved), shape(clean));
}

#[test]
fn facts_keep_their_figures_as_written() {
    let playbook = Playbook::parse(
        "facts: {zip: 01234, price: 12.50, phone: +14155550100, open: no}\nplaybook: [{id: a}]",
    )
    .unwrap();
    assert_eq!(playbook.persona, "Facts:\n- zip: 01234\n- price: 12.50\n- phone: +14155550100\n- open: no");
}

#[test]
fn the_stored_source_has_no_literal_secret_and_still_loads() {
    let text = "env:\n  A: plain-secret\n  B: \"quoted-secret\" # note\n  C: >-\n    folded-secret\n  D: ${KEPT}\nplaybook: [{id: a}]\n";
    let stored = Playbook::parse(text).unwrap().public_source;
    assert!(!stored.contains("secret"), "{stored}");
    assert_eq!(Playbook::parse(&stored).unwrap().env["D"], "${KEPT}");
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let bomb = (1..30).fold("a0: &a0 [x, x]\n".to_owned(), |text, level| {
        text + &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)
    });
    let steps = (0..5001).fold("playbook:\n".to_owned(), |text, id| text + &format!("- id: s{id}\n"));
    for (text, limit) in [
        (bomb, "32 MiB"),
        ("[".repeat(65) + &"]".repeat(65), "64 levels"),
        (steps, "5000 checkpoints"),
        ("#".repeat(9 << 20), "8 MiB"),
    ] {
        let problems = rendered("big.yaml", &text);
        assert!(problems.contains(limit), "{problems}");
    }
}

#[test]
#[ignore = "needs PLAYCALL_CORPUS"]
fn superdialog_playbooks_load() {
    let corpus = std::fs::read_dir(std::env::var("PLAYCALL_CORPUS").unwrap())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let playbooks: Vec<_> = corpus
        .filter(|path| {
            path.extension().is_some_and(|end| end == "yaml") && !path.to_string_lossy().contains("personas")
        })
        .collect();
    assert!(!playbooks.is_empty());
    for path in playbooks {
        assert_eq!(check_file(&path).unwrap().diagnostics, [], "{}", path.display());
    }
}

#[test]
fn the_manuals_playbooks_have_no_errors() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages = std::fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([root.join("README.md")]);
    for page in pages.filter(|page| page.extension().is_some_and(|end| end == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        let blocks = text.split("```yaml\n").skip(1).map(|block| block.split("```").next().unwrap());
        for block in blocks.filter(|block| {
            block
                .lines()
                .any(|line| line.starts_with("playbook:") && !line.ends_with(".yaml") || line == "journeys:")
        }) {
            Playbook::parse(block).unwrap_or_else(|error| panic!("{}\n{error}", page.display()));
        }
    }
}
