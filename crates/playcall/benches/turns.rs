//! `cargo bench -p playcall --bench turns`: the release binary, with its store on, against a model on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use playcall_mock::{Request, Response, Server};
use playcall_models::{Message, Role};
use serde_json::json;

const FIRST_TOKEN: Duration = Duration::from_millis(300);
const PER_TOKEN: Duration = Duration::from_millis(15);
const REPLY: &str = "Thanks, I have made a note of that. What else can you tell me about it?";
const SAMPLES: usize = 15;
const KEY: &str = "a-key-for-this-benchmark-alone";

fn main() {
    first_word();
    long_conversation();
}

fn first_word() {
    println!(
        "First word, median of {SAMPLES}, with a model at {FIRST_TOKEN:?} to its first token and {PER_TOKEN:?} a token"
    );
    let server = model(FIRST_TOKEN, FIRST_TOKEN, PER_TOKEN);
    let floor = median(bare_calls(&server));
    println!("  {:<46} {:8.2} ms", "one bare streaming call (the floor)", millis(floor));
    let report = |what: &str, samples| {
        let took = median(samples);
        let (added, ratio) = (millis(took) - millis(floor), took.div_duration_f64(floor));
        println!("  {what:<46} {:8.2} ms  {added:+.2} ms, {ratio:.3} of the floor", millis(took));
    };
    for (what, gate, director) in [
        ("soft gate", "soft", FIRST_TOKEN),
        ("soft gate, Director takes 2 s", "soft", Duration::from_secs(2)),
        ("hard gate", "hard", FIRST_TOKEN),
    ] {
        let server = model(FIRST_TOKEN, director, PER_TOKEN);
        let mut chat = Chat::start(&server, gate);
        report(what, (0..SAMPLES).map(|turn| chat.turn(turn).0).collect());
    }
    report("soft gate, through `serve`", served_turns(&server));
}

fn long_conversation() {
    const WINDOW: usize = 10;
    const CALLS: usize = 9;
    let server = model(Duration::ZERO, Duration::ZERO, Duration::ZERO);
    let (mut early, mut late) = (Vec::new(), Vec::new());
    for _ in 0..CALLS {
        let mut chat = Chat::start(&server, "soft");
        let turns: Vec<_> = (0..1000 + WINDOW).map(|turn| chat.turn(turn).1).collect();
        early.extend(&turns[WINDOW / 2..][..WINDOW]);
        late.extend(&turns[1000 - WINDOW / 2..][..WINDOW]);
    }
    let (early, late) = (median(early), median(late));
    println!(
        "A whole turn with an instant model, median of the {WINDOW} turns around it in {CALLS} conversations"
    );
    println!(
        "  turn 10    {:.3} ms\n  turn 1,000 {:.3} ms  {:.2} of turn 10",
        millis(early),
        millis(late),
        late.div_duration_f64(early)
    );
    println!(
        "  largest prompt: {} bytes",
        server.requests().iter().map(|request| request.text.len()).max().unwrap_or(0)
    );
}

fn model(talker: Duration, director: Duration, per_token: Duration) -> Server {
    let verdict = |request: &Request| {
        let said = request.last_user().lines().next().unwrap_or_default();
        let heard = said.rsplit(' ').next().unwrap_or_default();
        let text = json!({"next": "stay", "agreed": false, "slots": [{"name": "detail", "heard": heard, "value": heard}], "note": null});
        let characters: Vec<_> = text.to_string().chars().collect();
        Response::tokens(characters.chunks(4).map(String::from_iter))
    };
    Server::start(move |request| {
        let (response, first) = if request.wants_schema() {
            (verdict(request), director)
        } else {
            (Response::text(REPLY), talker)
        };
        response.first_token_delay(first).token_delay(per_token)
    })
}

fn bare_calls(server: &Server) -> Vec<Duration> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let model =
            playcall_models::connect(&server.uri("mock").parse().unwrap(), &Default::default(), |_| None)
                .unwrap();
        let messages = vec![Message { role: Role::User, text: "Hello".to_owned() }];
        let mut samples = Vec::new();
        for _ in 0..SAMPLES {
            let started = Instant::now();
            let mut reply = model.stream(playcall_models::Request {
                messages: messages.clone(),
                max_tokens: 100,
                ..Default::default()
            });
            reply.next().await;
            samples.push(started.elapsed());
            reply.count().await;
        }
        samples
    })
}

/// Each turn is a new connection to `POST /stream`.
fn served_turns(server: &Server) -> Vec<Duration> {
    let mut node = Chat::spawn(server, "soft", &["serve", "playbook.yaml", "--listen", "127.0.0.1:0"]);
    let mut line = String::new();
    node.out.read_line(&mut line).unwrap();
    let address = line.trim().rsplit('/').next().unwrap();
    let turn = |number| {
        let body = json!({"text": words(number)}).to_string();
        let request = format!(
            "POST /v1/conversations/playbook:a/stream HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {KEY}\r\n\
             Connection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        let (started, mut socket) = (Instant::now(), TcpStream::connect(address).unwrap());
        socket.write_all(request.as_bytes()).unwrap();
        let mut lines = BufReader::new(socket).lines().map(Result::unwrap);
        lines.find(|line| line.contains("Thanks")).expect("a reply");
        let took = started.elapsed();
        lines.for_each(drop);
        took
    };
    let samples = (0..SAMPLES).map(turn).collect();
    node.child.kill().unwrap();
    samples
}

fn words(turn: usize) -> String {
    format!("I remember that it also had a label reading {turn}")
}

struct Chat {
    child: Child,
    out: BufReader<ChildStdout>,
    _folder: tempfile::TempDir,
}

impl Chat {
    fn start(server: &Server, gate: &str) -> Self {
        Self::spawn(server, gate, &["chat", "--json"])
    }

    fn spawn(server: &Server, gate: &str, args: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let playbook = format!(
            "persona: You take reports of lost property.\nplaybook:\n\
             - {{id: report, say: Ask about the item., collect: [detail, owner], gate: {gate}, done_when: It is fully described.}}\n\
             - {{id: close, say: Read it back., done_when: They agree.}}"
        );
        std::fs::write(folder.path().join("playbook.yaml"), playbook).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_playcall"));
        command.args(args).args(["--store", "log.db", "--llm", &server.uri("mock")]);
        command.current_dir(folder.path()).env("PLAYCALL_API_KEY", KEY);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        Chat { out: BufReader::new(child.stdout.take().unwrap()), child, _folder: folder }
    }

    /// The time to the first word, and to `done`.
    fn turn(&mut self, number: usize) -> (Duration, Duration) {
        let message = json!({"type": "user_text", "text": words(number)}).to_string() + "\n";
        let (started, mut first, mut line) = (Instant::now(), None, String::new());
        self.child.stdin.as_mut().unwrap().write_all(message.as_bytes()).unwrap();
        while !line.contains(r#""done":true"#) {
            line.clear();
            assert!(self.out.read_line(&mut line).unwrap() > 0, "the conversation stopped");
            first.get_or_insert(started.elapsed());
        }
        (first.unwrap(), started.elapsed())
    }
}

impl Drop for Chat {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        _ = self.child.wait();
    }
}

fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples[samples.len() / 2]
}

fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}
