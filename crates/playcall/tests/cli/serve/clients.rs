//! The hosts' own Python clients, running the files that the docs show.

use std::io::Write;
use std::process::{Command, Stdio};

use super::*;
use crate::harness::example;

const SCRIPTS: [&str; 3] = ["openai_client.py", "pipecat_agent.py", "livekit_agent.py"];

#[test]
fn the_docs_show_the_scripts_as_they_are() {
    let read = |path: &str| std::fs::read_to_string(example(path)).unwrap();
    for script in SCRIPTS {
        assert!(read("../docs/hosts.md").contains(&read(&format!("hosts/{script}"))), "{script}");
    }
}

#[test]
#[ignore = "needs PLAYCALL_TEST_PYTHON, a Python with examples/hosts/requirements.txt"]
fn each_client_books_through_a_hard_gate() {
    let python = std::env::var("PLAYCALL_TEST_PYTHON").expect("PLAYCALL_TEST_PYTHON is set");
    let world = World::new();
    let node = world.serve(&[]);
    for (done, script) in (1..).zip(SCRIPTS) {
        let mut client = Command::new(&python)
            .args([&example(&format!("hosts/{script}")), "booking"])
            .envs([
                ("PLAYCALL_URL", &*format!("http://{}", node.address)),
                ("PLAYCALL_API_KEY", KEY),
                ("NO_PROXY", "127.0.0.1"),
            ])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        writeln!(client.stdin.take().unwrap(), "{DETAILS}\nyes").unwrap();
        let finished = client.wait_with_output().unwrap();
        let said = String::from_utf8(finished.stdout).unwrap();
        assert!(finished.status.success() && said.trim().ends_with(BOOKED), "{script}: {said}");
        assert_eq!(world.posts("/reserve").len(), done, "{script}");
    }
}
