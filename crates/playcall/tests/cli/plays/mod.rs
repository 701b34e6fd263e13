//! Play folders. A [`Scenario`] is a folder, and one server that is its model and its backend.

mod approvals;
mod bridges;
mod connectors;
mod crashes;
mod loading;
mod steps;

use playcall_mock::{Request, Response, Server};
use serde_json::{Value, json};

use crate::harness::Place;

/// `look` reads and `send` writes.
const SETTINGS: &str = "connectors:
  look: { url: '${BACKEND}/look', args: { at: str } }
  send: { method: POST, url: '${BACKEND}/send', headers: { Authorization: 'Bearer ${SEND_TOKEN}' }, args: { text: str } }
";
const TOKEN: &str = "token-from-the-environment";

struct Scenario {
    place: Place,
    server: Server,
}

impl Scenario {
    /// Each step is its name, more front matter with `; ` between lines, and its body.
    /// Where `script` gives nothing, a step answers "NAME-output" and the backend succeeds.
    fn new(
        steps: &[(&str, &str, &str)],
        script: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static,
    ) -> Self {
        let server = Server::start(move |request| {
            script(request).unwrap_or_else(|| match step_of(request) {
                "" => Response::json(200, json!({"saw": request.header("authorization")})),
                step => Response::text(format!("{step}-output")),
            })
        });
        let mut place = Place::with_model(&server);
        place.env.extend([("BACKEND", server.url()), ("SEND_TOKEN", TOKEN.to_owned())]);
        place.write("job/playbook.yaml", SETTINGS);
        for (stage, (name, more, body)) in (1..).zip(steps) {
            place.write(&format!("job/plays/play-{stage:02}-{name}.md"), play(stage, name, more, body));
        }
        Scenario { place, server }
    }

    /// Runs a command line, in which ID stands for the newest run, and checks its exit code. Returns the run.
    #[track_caller]
    fn expect(&self, code: i32, line: &str) -> Value {
        let id = if line.contains(" ID") { self.id() } else { String::new() };
        let args: Vec<_> =
            line.split(' ').map(|word| if word == "ID" { &id } else { word }).chain(["--json"]).collect();
        let finished = self.place.run(&args, "");
        assert_eq!(finished.code, code, "{line}: {}", finished.err);
        serde_json::from_str(&finished.out).unwrap_or_else(|_| finished.err.into())
    }

    fn id(&self) -> String {
        self.place.json(&["runs", "list"])[0]["run"].as_str().unwrap().to_owned()
    }

    /// Every request for this step's model, as JSON text.
    fn prompts(&self, step: &str) -> Vec<String> {
        self.server
            .requests()
            .into_iter()
            .filter(|request| step_of(request) == step)
            .map(|request| request.text)
            .collect()
    }

    fn received(&self, path: &str) -> Vec<Request> {
        self.server.requests().into_iter().filter(|request| request.path.starts_with(path)).collect()
    }
}

fn play(stage: usize, name: &str, more: &str, body: &str) -> String {
    let usual = ["input: Notes", "output: Notes", "tools: []"].into_iter();
    let usual = usual.filter(|line| !more.contains(line.split(' ').next().unwrap()));
    let lines: Vec<_> = usual.chain(more.split("; ")).collect();
    format!("---\nstage: {stage}\nname: {name}\ntitle: {name}\n{}\n---\n{body}\n", lines.join("\n"))
}

/// The title of the step that a model request is for.
fn step_of(request: &Request) -> &str {
    let prompt = request.body["messages"][1]["content"].as_str().unwrap_or_default();
    prompt.lines().filter_map(|line| line.strip_prefix("# ")).next_back().unwrap_or_default()
}

/// How often the model has answered before in this step.
fn turn_of(request: &Request) -> usize {
    request.body["messages"]
        .as_array()
        .map_or(0, |all| all.iter().filter(|message| message["role"] == "assistant").count())
}

/// These calls as the first answer of `step`.
fn first_calls<const N: usize>(request: &Request, step: &str, calls: [(&str, Value); N]) -> Option<Response> {
    (step_of(request) == step && turn_of(request) == 0).then(|| Response::calls(calls))
}

fn sends_hello(request: &Request) -> Option<Response> {
    first_calls(request, "post", [("send", json!({"text": "hello"}))])
}
