use playcall_engine::{Outcome, ToolCall};
use playcall_tools::{Functions, Reach};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;

use crate::mcp_server::{http, stdio};
use crate::{Rig, error_of, read, write};

async fn open(server: Value, ids: &str) -> Result<Rig, String> {
    let tools = ids.split(' ').map(|id| json!({"id": id, "type": "mcp", "server": "shop"})).collect();
    let servers = json!({"shop": server, "unused": {"command": "${UNSET}"}});
    Rig::open(tools, servers, Functions::default(), Reach::default()).await
}

async fn check_results(server: Value) {
    let rig = open(server, "echo look_up prose refuse picky huge die").await.unwrap();
    let echoed = json!({"arguments": {"amount": 5}, "key": "key-1"});
    let cases = [
        ("echo", Outcome::Ok, echoed.clone()),
        ("look_up", Outcome::Ok, json!({"found": true})),
        ("prose", Outcome::Ok, json!({"text": "Sunny."})),
        ("refuse", Outcome::Failed, json!({"text": "Declined."})),
        ("picky", Outcome::Failed, Value::Null),
        ("huge", Outcome::Ok, Value::Null),
        ("die", Outcome::Unknown, Value::Null),
        ("echo", Outcome::Ok, echoed),
    ];
    for (id, outcome, data) in cases {
        let result = rig.call(id, write("")).await;
        assert_eq!((result.outcome, &result.data), (outcome, &data), "{id}: {result:?}");
    }
    assert_eq!(rig.call("huge", read("")).await.outcome, Outcome::Failed);
    rig.toolbox.close().await;
    assert_eq!(rig.call("echo", write("")).await.outcome, Outcome::Failed);
}

#[tokio::test]
async fn results_over_stdio() {
    check_results(stdio("plain")).await;
}

#[tokio::test]
async fn results_over_http() {
    let server = http();
    check_results(json!({"url": server.url(), "headers": {"Authorization": "${TOKEN}"}})).await;
    assert_eq!(server.requests().iter().filter(|sent| sent.body["params"]["name"] == "die").count(), 1);
}

#[tokio::test]
async fn a_time_out_is_unknown() {
    let rig = open(stdio("plain"), "hang").await.unwrap();
    tokio::time::pause();
    let result = rig.call("hang", write("")).await;
    assert_eq!((result.outcome, error_of(&result)), (Outcome::Unknown, "no reply within 30 s"));
}

#[tokio::test]
async fn a_server_that_exits_on_discovery_still_starts() {
    open(stdio("old"), "echo").await.unwrap();
}

#[tokio::test]
async fn a_server_sees_only_its_declared_variables() {
    let result = open(stdio("plain"), "environment").await.unwrap().call("environment", read("")).await;
    assert_eq!(result.data, json!({"declared": crate::TOKEN, "inherited": null}));
}

#[tokio::test]
async fn a_declared_tier_overrules_the_read_only_mark() {
    let tools = json!([
        {"id": "look_up", "type": "mcp", "server": "shop"},
        {"id": "guarded", "name": "look_up", "type": "mcp", "server": "shop", "tier": "irreversible"},
        {"id": "echo", "type": "mcp", "server": "shop"},
    ]);
    let servers = json!({"shop": stdio("plain")});
    let rig = Rig::open(tools, servers, Functions::default(), Reach::default()).await.unwrap();
    let marks: Vec<_> = rig.playbook.tools.values().map(|tool| rig.toolbox.is_read_only(tool)).collect();
    assert_eq!(marks, [true, false, false]);
}

#[tokio::test]
async fn a_start_up_error_is_one_line_with_the_way_out() {
    let remote = http();
    let cases = [
        (stdio("plain"), "lookup", "has no tool `lookup`: did you mean `look_up`?"),
        (stdio("broken"), "echo", "it wrote: cannot log in with ${TOKEN}"),
        (json!({"command": "${UNSET}"}), "echo", "needs the variable UNSET: set it"),
        (json!({"command": "playcall-no-such-server"}), "echo", "install it, or correct `command`"),
        (json!({"url": remote.url()}), "echo", "HTTP 401; check its `url` and `headers`"),
    ];
    for (server, id, words) in cases {
        let error = open(server, id).await.err().unwrap();
        assert!(error.contains(words) && !error.contains('\n'), "{error}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn closing_or_dropping_ends_a_server_behind_its_launcher() {
    for closes in [true, false] {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut server = stdio(&listener.local_addr().unwrap().to_string());
        let launch = [json!("-c"), json!(r#""$0" "$@"; exit"#), server["command"].take()];
        server["args"].as_array_mut().unwrap().splice(..0, launch);
        server["command"] = "sh".into();
        let rig = open(server, "echo").await.unwrap();
        let (mut lifeline, _) = listener.accept().await.unwrap();
        match closes {
            true => rig.toolbox.close().await,
            false => drop(rig),
        }
        assert_eq!(lifeline.read(&mut [0]).await.unwrap(), 0);
    }
}

/// Set `PLAYCALL_TEST_MCP_SERVER` to the command that `pip install mcp-server-time` gives.
#[tokio::test]
#[ignore = "needs Python"]
async fn talks_to_the_reference_time_server() {
    let command = std::env::var("PLAYCALL_TEST_MCP_SERVER").expect("PLAYCALL_TEST_MCP_SERVER");
    let rig = open(json!({"command": command}), "get_current_time").await.unwrap();
    let in_zone = |zone: &str| ToolCall { body: Some(json!({"timezone": zone})), ..write("") };
    let result = rig.call("get_current_time", in_zone("Asia/Tokyo")).await;
    assert_eq!(result.data["timezone"], "Asia/Tokyo", "{result:?}");
    let result = rig.call("get_current_time", in_zone("Nowhere/Land")).await;
    assert_eq!(result.outcome, Outcome::Failed, "{result:?}");
    rig.toolbox.close().await;
}
