//! A small MCP server. For stdio, the test binary runs itself.

use std::io::BufRead;
use std::net::TcpStream;

use playcall_mock::{Response, Server};
use serde_json::{Value, json};

const MODE: &str = "PLAYCALL_TEST_MCP_MODE";
const TOOLS: [&str; 9] =
    ["echo", "look_up", "prose", "refuse", "picky", "huge", "environment", "die", "hang"];

/// The `mcpServers` entry that runs [`serve_stdio`].
pub(crate) fn stdio(mode: &str) -> Value {
    json!({
        "command": std::env::current_exe().unwrap(),
        "args": ["mcp_server::serve_stdio", "--exact", "--nocapture", "--quiet"],
        "env": {MODE: mode, "DECLARED": "${TOKEN}"},
    })
}

pub(crate) fn http() -> Server {
    Server::start(|request| match answer(&request.body) {
        _ if request.method != "POST" => Response::status(405),
        _ if request.header("authorization") != Some(crate::TOKEN) => Response::status(401),
        _ if request.body["params"]["name"] == "die" => Response::cut(),
        Some(answer) => Response::json(200, answer),
        None => Response::status(202),
    })
}

/// Does nothing unless [`stdio`] started it.
#[test]
fn serve_stdio() {
    let Ok(mode) = std::env::var(MODE) else { return };
    if mode == "broken" {
        eprintln!("cannot log in\nwith {}", std::env::var("DECLARED").unwrap());
        std::process::exit(1);
    }
    // Given an address, it holds a connection there for as long as it lives, and outstays its input.
    let lifeline =
        mode.parse().ok().map(|address: std::net::SocketAddr| TcpStream::connect(address).unwrap());
    for line in std::io::stdin().lock().lines() {
        let request: Value = line.unwrap().parse().unwrap();
        if request["params"]["name"] == "die" || mode == "old" && request["method"] == "server/discover" {
            std::process::exit(1);
        }
        answer(&request).inspect(|answer| println!("{answer}"));
    }
    if let Some(mut lifeline) = lifeline {
        let _ = std::io::copy(&mut lifeline, &mut std::io::sink());
    }
    std::process::exit(0);
}

fn answer(request: &Value) -> Option<Value> {
    let (id, params) = (request.get("id")?, &request["params"]);
    let error = |code: i32| json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": "no"}});
    let text = |text: &str| json!({"content": [{"type": "text", "text": text}]});
    let result = match (request["method"].as_str()?, params["name"].as_str().unwrap_or_default()) {
        ("initialize", _) => json!({
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "test", "version": "1"},
        }),
        ("tools/list", _) => json!({"tools": TOOLS.map(|name| json!({
            "name": name,
            "description": "A tool.",
            "inputSchema": {"type": "object"},
            "annotations": {"readOnlyHint": name == "look_up"},
        }))}),
        (_, "echo") => json!({"content": [], "structuredContent": {
            "arguments": params["arguments"],
            "key": params["_meta"]["playcall/idempotency-key"],
        }}),
        (_, "look_up") => text(r#"{"found": true}"#),
        (_, "prose") => text("Sunny."),
        (_, "refuse") => json!({"content": [{"type": "text", "text": "Declined."}], "isError": true}),
        (_, "huge") => text(&"x".repeat(crate::LIMIT)),
        (_, "environment") => json!({"content": [], "structuredContent": {
            "declared": std::env::var("DECLARED").ok(),
            "inherited": std::env::var("CARGO_MANIFEST_DIR").ok(),
        }}),
        (_, "hang") => return None,
        (_, "picky") => return Some(error(-32602)),
        _ => return Some(error(-32601)),
    };
    Some(json!({"jsonrpc": "2.0", "id": id, "result": result}))
}
