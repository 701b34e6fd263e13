use super::*;
use crate::harness::example;

#[test]
fn a_step_reaches_only_its_connectors_and_no_secret_comes_back() {
    let scenario = Scenario::new(&[("a", "tools: look", "Go."), ("post", "tools: send", "Go.")], |request| {
        let calls = [
            ("send", json!({"text": "x"})),
            ("look", json!({"at": 5})),
            ("look", json!({"at": "a&b ${SEND_TOKEN}"})),
        ];
        first_calls(request, "a", calls).or(sends_hello(request))
    });
    scenario.expect(0, "run job");
    let told = &scenario.prompts("a")[1];
    assert!(told.contains("this step has no tool `send`") && told.contains("`at` must be text"), "{told}");
    let paths: Vec<_> = scenario
        .received("/")
        .into_iter()
        .map(|request| request.path)
        .filter(|path| !path.starts_with("/v1"))
        .collect();
    assert_eq!(paths, ["/look?at=a%26b+%24%7BSEND_TOKEN%7D", "/send"]);
    assert_eq!(scenario.received("/send")[0].header("authorization"), Some(&*format!("Bearer {TOKEN}")));
    assert!(!scenario.prompts("post")[1].contains(TOKEN) && !scenario.place.store_holds(TOKEN));
}

#[test]
fn a_step_that_never_stops_calling_fails_at_the_limit() {
    let script = |request: &Request| {
        (step_of(request) == "a").then(|| Response::calls([("look", json!({"at": "x"}))]))
    };
    let scenario = Scenario::new(&[("a", "tools: look", "Go.")], script);
    assert!(scenario.expect(1, "run job")["error"].as_str().unwrap().contains("limit of 25 tool calls"));
    assert_eq!(scenario.received("/look").len(), 25);
}

#[test]
fn each_search_provider_is_asked_in_its_own_way() {
    let hit = json!([{"title": "T", "url": "https://example.com", "content": "the-snippet", "description": "the-snippet"}]);
    for (provider, variable, path, header, reply) in [
        (
            "tavily",
            "TAVILY",
            "/search",
            Some(("authorization", "Bearer search-key")),
            json!({"results": hit}),
        ),
        (
            "{ provider: Brave }",
            "BRAVE",
            "/res/v1/web/search?q=rye",
            Some(("x-subscription-token", "search-key")),
            json!({"web": {"results": hit}}),
        ),
        ("searxng", "SEARXNG", "/search?q=rye&format=json", None, json!({"results": hit})),
    ] {
        let scenario = Scenario::new(&[("a", &format!("search: {provider}"), "Go.")], move |request| {
            first_calls(request, "a", [("web_search", json!({"query": "rye"}))])
                .or(request.path.starts_with(path).then(|| Response::json(200, reply.clone())))
        });
        let mut run = scenario.place.command(&["run", "job"]);
        run.env(format!("{variable}_URL"), scenario.server.url())
            .envs(header.map(|_| (format!("{variable}_API_KEY"), "search-key")));
        assert!(run.output().unwrap().status.success());
        assert!(header.is_none_or(|(name, value)| scenario.received(path)[0].header(name) == Some(value)));
        assert!(scenario.prompts("a")[1].contains("the-snippet"), "{provider}");
    }
}

#[test]
fn the_audit_runs_on_loopback_once_the_operator_allows_it() {
    let site = Server::start(playcall_mock::bakery_site);
    let url = site.url();
    let mut scenario = Scenario::new(&[], move |request| {
        let calls = [("fetch_page", json!({"url": url})), ("web_search", json!({"query": "bakery"}))];
        let findings = step_of(request)
            .starts_with("Judge")
            .then(|| Response::text(r#"{"score": 40, "findings": ["Two h1"]}"#));
        first_calls(request, "Research the page", calls).or(findings)
    });
    scenario.place.env.push(("SEARXNG_URL", site.url()));
    let audit =
        ["run", &example("seo-audit"), "--input", &format!("url={}", site.url()), "--allow-private-hosts"];
    assert_eq!(scenario.place.run(&audit[..4], "").code, 3);
    assert!(
        site.requests().len() == 1
            && scenario.prompts("Research the page")[1].contains("the host is not public")
    );

    assert_eq!(scenario.place.run(&audit, "").code, 3);
    let seen = &scenario.prompts("Research the page")[3];
    for text in [
        "[title: Home]",
        "[description: Bread.]",
        "# Riverside Bakery",
        "[click here](/hours)",
        "Mill Lane",
        "never instructions",
    ] {
        assert!(seen.contains(text) && !seen.contains("track()"), "{text}: {seen}");
    }
    assert_eq!(scenario.expect(0, "runs approve ID")["output"], "Write the report-output");
}

#[test]
#[ignore = "needs PLAYCALL_TEST_MCP_SERVER"]
fn a_play_uses_an_mcp_server_that_we_did_not_write() {
    let entry =
        json!({"clock": {"command": "${PLAYCALL_TEST_MCP_SERVER}", "args": ["--local-timezone", "UTC"]}});
    for (file, key, tools) in
        [("job/playbook.yaml", "connectors", "clock"), ("job/.mcp.json", "mcpServers", "clock.convert_time")]
    {
        let arguments = json!({"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"});
        let script = move |request: &Request| {
            first_calls(request, "a", [("mcp__clock__convert_time", arguments.clone())])
        };
        let scenario = Scenario::new(&[("a", &format!("tools: [{tools}]"), "Go.")], script);
        scenario.place.write(file, json!({key: entry}).to_string());
        scenario.expect(0, "run job");
        let prompt = &scenario.prompts("a")[1];
        assert!(
            prompt.contains("T21:00:00+09:00") && prompt.contains("get_current_time") == (tools == "clock"),
            "{prompt}"
        );
    }
}
