use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use playcall_mock::{Request, Response, Server};
use serde_json::{Value, json};

/// A scratch folder with a store of its own.
pub(crate) struct Place {
    folder: tempfile::TempDir,
    pub env: Vec<(&'static str, String)>,
}

pub(crate) struct Finished {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Place {
    pub(crate) fn new() -> Self {
        Place { folder: tempfile::tempdir().unwrap(), env: Vec::new() }
    }

    pub(crate) fn with_model(server: &Server) -> Self {
        Place { env: vec![("PLAYCALL_LLM", server.uri("mock"))], ..Place::new() }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_playcall"));
        for (name, _) in
            std::env::vars().filter(|(name, _)| name.ends_with("_API_KEY") || name == "PLAYCALL_LLM")
        {
            command.env_remove(name);
        }
        command
            .args(args)
            .current_dir(self.folder.path())
            .env("PLAYCALL_STORE", self.path("store/log.db"))
            .envs(self.env.clone());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, args: &[&str], input: &str) -> Finished {
        let mut child = self.command(args).spawn().unwrap();
        // A command may exit before it has read its input.
        _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Finished { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    pub(crate) fn json(&self, args: &[&str]) -> Value {
        let finished = self.run(&[args, &["--json"]].concat(), "");
        serde_json::from_str(&finished.out).unwrap_or_else(|_| panic!("{}{}", finished.out, finished.err))
    }

    pub(crate) fn chat(&self, args: &[&str]) -> Chat {
        let mut child =
            self.command(&[&["chat", "--json"], args].concat()).stderr(Stdio::inherit()).spawn().unwrap();
        Chat { out: BufReader::new(child.stdout.take().unwrap()), child }
    }

    /// Whether any of the store's files holds this text.
    pub(crate) fn store_holds(&self, text: &str) -> bool {
        let files = std::fs::read_dir(self.path("store"))
            .unwrap()
            .map(|file| std::fs::read(file.unwrap().path()).unwrap());
        files.into_iter().any(|bytes| bytes.windows(text.len()).any(|window| window == text.as_bytes()))
    }
}

/// `chat --json`, running. Dropping it is `kill -9`.
pub(crate) struct Chat {
    child: Child,
    out: BufReader<ChildStdout>,
}

impl Chat {
    pub(crate) fn send(&mut self, message: impl ToString) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{}", message.to_string()).unwrap();
    }

    pub(crate) fn next(&mut self) -> Value {
        let mut line = String::new();
        self.out.read_line(&mut line).unwrap();
        serde_json::from_str(&line).expect("a message")
    }

    /// The text and the metadata of the next reply.
    pub(crate) fn reply(&mut self) -> (String, Value) {
        let mut text = String::new();
        loop {
            let message = self.next();
            text += message["text"].as_str().unwrap_or_else(|| panic!("{message}"));
            if message["done"] == true {
                return (text, message["metadata"].clone());
            }
        }
    }

    pub(crate) fn say(&mut self, text: &str) -> (String, Value) {
        self.send(json!({"type": "user_text", "text": text}));
        self.reply()
    }

    pub(crate) fn start(&mut self) -> (String, Value) {
        self.send(json!({"type": "start"}));
        self.reply()
    }
}

impl Drop for Chat {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The caller's latest words in a prompt.
pub(crate) fn words(request: &Request) -> &str {
    request.last_user().split("\n<backstage>").next().unwrap().lines().last().unwrap_or_default()
}

pub(crate) fn verdict(next: &str, agreed: bool, slots: &[(&str, &str)]) -> Response {
    let slots: Vec<_> =
        slots.iter().map(|(name, heard)| json!({"name": name, "heard": heard, "value": heard})).collect();
    Response::text(json!({"next": next, "agreed": agreed, "slots": slots, "note": null}).to_string())
}

/// A model whose Director answers by the caller's words, and whose Talker always says `line`.
pub(crate) fn model(
    line: &'static str,
    director: impl Fn(&str) -> Response + Send + Sync + 'static,
) -> Server {
    Server::start(
        move |request| if request.wants_schema() { director(words(request)) } else { Response::text(line) },
    )
}

pub(crate) fn example(name: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(name).display().to_string()
}

pub(crate) fn wait_for(future: impl Future<Output = ()>) {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future);
}
