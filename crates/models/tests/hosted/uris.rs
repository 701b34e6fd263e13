use playcall_models::ModelUri;

#[test]
fn parses_and_prints() {
    for (text, shown, has_base_url) in [
        ("openai/gpt-4o", "openai/gpt-4o", false),
        (" OpenAI / GPT-4o ", "openai/GPT-4o", false),
        ("groq/openai/gpt-oss-20b", "groq/openai/gpt-oss-20b", false),
        ("ollama/llama3.2:3b", "ollama/llama3.2:3b", false),
        ("anthropic/claude@20240620", "anthropic/claude@20240620", false),
        ("anyllm/anthropic/claude", "anthropic/claude", false),
        ("LiteLLM/groq/a/b", "groq/a/b", false),
        ("oai/openai/gpt-4o", "openai/gpt-4o", false),
        ("oai/gpt-4o", "openai/gpt-4o", false),
        ("litellm/alias@http://h:4000", "litellm/alias@http://h:4000", true),
        ("cf/@cf/meta/llama@HTTPS://h/v1/", "cf/@cf/meta/llama@https://h/v1", true),
        ("vllm/m@q4@http://me:secret@h:1/v1?key=secret", "vllm/m@q4@http://h:1/v1", true),
        ("Local", "local", false),
    ] {
        let uri: ModelUri = text.parse().unwrap();
        assert_eq!((uri.to_string().as_str(), uri.has_base_url()), (shown, has_base_url));
        assert!(!format!("{uri:?}").contains("secret"));
    }
}

#[test]
fn local_takes_a_repository_or_folder() {
    for source in ["HuggingFaceTB/SmolLM2-135M-Instruct", "/models/Mine@v1.x", "./mine"] {
        assert_eq!(format!("local/{source}").parse(), Ok(ModelUri::Local(Some(source.into()))));
    }
}

#[test]
fn errors_name_the_way_out() {
    for (text, advice) in [
        ("", "provider/model"),
        ("gpt-4o", "provider/model"),
        ("openai/", "provider/model"),
        ("acme/m", "acme/m@https://HOST/v1"),
        ("openai/m@localhost:8000/v1", "http://"),
        ("openai/m@me:secret@example.com", "http://"),
        ("openai/m@ftp://me:secret@h", "http://"),
        ("http://me:secret@h/v1", "provider/model@"),
        ("openai/m@http://me:secret@h:port", "not a URL"),
        ("local@http://h", "openai/MODEL@URL"),
    ] {
        let error = text.parse::<ModelUri>().unwrap_err().to_string();
        assert!(error.contains(advice) && !error.contains("secret"), "{text}: {error}");
    }
}
