use super::*;
use crate::harness::example;

#[test]
fn check_gives_each_problem_its_place_and_its_way_out() {
    let second = |more: &str| play(2, "b", more, "Go.");
    for (file, text, line, says) in [
        ("02", second("").replace("tools: []\n", ""), 2, "write `tools: []`"),
        ("02", second("").replace("title: b\n", ""), 2, "a play needs `title`"),
        ("02", play(3, "b", "", "Go."), 2, "the file's name says stage 2, but `stage` is 3"),
        ("03", play(3, "b", "", "Go."), 2, "no play has stage 2"),
        ("01", play(1, "b", "", "Go."), 2, "stage 1 is a duplicate"),
        ("02", play(2, "a", "", "Go."), 3, "two plays have the name `a`"),
        ("02", second("reads: [b]"), 8, "this step itself"),
        ("00", play(0, "b", "reads: [a]", "Go."), 8, "`a` is a later step"),
        ("02", second("reads: [z]"), 8, "there is no step `z`"),
        ("02", second("tools: [sned]"), 7, "there is no connector `sned`"),
        ("02", second("references: [gone.md]"), 8, "there is no file `gone.md`"),
        ("02", second("references: [../outside.md]"), 8, "outside the playbook's folder"),
        ("02", second("references: [link.md]"), 8, "outside the playbook's folder"),
        ("02", second("references: [playbook.yaml]"), 8, "no model may see"),
        ("02", second("model: openai/x@http://127.0.0.1:1"), 8, "cannot set a base URL"),
        ("02", second("retry: { attempts: 2, wait: soon }"), 8, "500ms, 30s or 2m"),
        ("02", play(2, "b", "", "One.\n{{inputs.ulr}}"), 11, "did you mean `url`"),
        ("02", "Just text.".to_owned(), 1, "no front matter"),
    ] {
        let place = Place::new();
        place.write("outside.md", "Private.");
        place.write("job/playbook.yaml", format!("inputs: [url]\n{SETTINGS}"));
        #[cfg(unix)]
        std::os::unix::fs::symlink(place.path("outside.md"), place.path("job/link.md")).unwrap();
        place.write("job/plays/play-01-a.md", play(1, "a", "", "Go."));
        place.write(&format!("job/plays/play-{file}-b.md"), text);
        let finished = place.run(&["check", "job"], "");
        let is_reported =
            |problem: &str| problem.contains(says) && problem.contains(&format!("play-{file}-b.md:{line}:"));
        assert!(
            finished.code == 2 && finished.err.split("\n\n").any(is_reported),
            "{says}: {}",
            finished.err
        );
    }
}

#[test]
fn a_folder_as_people_save_it_runs_like_a_clean_one() {
    let scenario = Scenario::new(&[("a", "tools: [look]; retry: 2", "One.\nTwo.")], |_| None);
    scenario.expect(0, "run job");
    std::fs::remove_dir_all(scenario.place.path("job/plays")).unwrap();
    let saved = "\u{feff}\n--- \nStage: '01'\nname: a \nTitle: a\ninput: Notes\noutput: Notes\ntools: Look\nretry: '2'\nreads:\ngate: None\n---\n\nOne.\nTwo.";
    scenario.place.write("job/Plays/Play-1-A.MD", saved.replace('\n', "\r\n"));
    scenario.place.write("job/Plays/._Play-1-A.md", [0, 159]);
    scenario.expect(0, "run job");
    assert_eq!(scenario.prompts("a")[0], scenario.prompts("a")[1]);
}

#[test]
fn the_examples_have_no_problems() {
    let finished =
        Place::new().run(&["check", "--strict", &example("seo-audit"), &example("announcement")], "");
    assert_eq!(finished.code, 0, "{}", finished.err);
}
