//! `cargo bench -p playcall --bench plays`: the binary, with its store on disk, against a model on loopback.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use playcall_mock::{Response, Server};

const SAMPLES: usize = 5;

/// The steps that it reads, by stage, and how long its model takes.
type Step = (Vec<usize>, Duration);

fn main() {
    critical_path();
    cost_per_step();
}

/// One step, three uneven chains of six, and a step that joins them.
fn critical_path() {
    let takes = |stage: usize| Duration::from_millis(300 + (stage as u64 * 170) % 500);
    let reads = |stage: usize| match stage {
        1 => vec![],
        2..=4 => vec![1],
        20 => vec![17, 18, 19],
        _ => vec![stage - 3],
    };
    let steps: Vec<Step> = (1..=20).map(|stage| (reads(stage), takes(stage))).collect();
    let mut ends = Vec::<Duration>::new();
    for (reads, takes) in &steps {
        ends.push(reads.iter().map(|stage| ends[stage - 1]).max().unwrap_or_default() + *takes);
    }
    let (path, serial) = (ends[19], steps.iter().map(|(_, takes)| *takes).sum::<Duration>());
    let wall = median_run(&steps);
    println!("A 20-step graph, from process start to exit, median of {SAMPLES}");
    println!("  critical path {path:.3?}, one after another {serial:.3?}");
    println!("  wall time     {wall:.3?}, {:+.2}%", (wall.div_duration_f64(path) - 1.0) * 100.0);
}

fn cost_per_step() {
    let chain = |length: usize| {
        (0..length)
            .map(|before| ((before > 0).then_some(before).into_iter().collect(), Duration::ZERO))
            .collect::<Vec<Step>>()
    };
    let start_up = median_run(&chain(1));
    println!("A chain with an instant model, less the {start_up:.1?} of a one-step run, median of {SAMPLES}");
    let [short, long] = [50, 500].map(|length| {
        let each = median_run(&chain(length)).saturating_sub(start_up) / (length as u32 - 1);
        println!("  {length:3} steps: {each:.3?} a step");
        each
    });
    println!("  ratio {:.2}", long.div_duration_f64(short));
}

fn median_run(steps: &[Step]) -> Duration {
    let server = Server::start(|request| {
        let millis = request.last_user().lines().find_map(|line| line.strip_prefix("Take ")?.parse().ok());
        Response::text("Done.").first_token_delay(Duration::from_millis(millis.unwrap()))
    });
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    std::fs::create_dir(folder.path().join("plays")).unwrap();
    for (stage, (reads, takes)) in (1..).zip(steps) {
        let front = format!(
            "stage: {stage}\nname: s{stage}\ntitle: Work\ninput: Notes\noutput: Notes\ntools: []\nreads: {reads:?}"
        );
        let text = format!("---\n{front}\n---\nTake {}\n", takes.as_millis());
        std::fs::write(folder.path().join(format!("plays/play-{stage:02}-s.md")), text).unwrap();
    }
    let run = |_| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_playcall"));
        command
            .args(["run", ".", "--store", "runs.db", "--llm", &server.uri("mock")])
            .current_dir(folder.path());
        let started = Instant::now();
        assert!(command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success());
        started.elapsed()
    };
    let mut times: Vec<_> = (0..SAMPLES).map(run).collect();
    times.sort();
    times[SAMPLES / 2]
}
