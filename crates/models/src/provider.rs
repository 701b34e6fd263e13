use crate::wire::Wire;

/// A provider that can be named without a base URL.
pub(crate) struct Provider {
    pub name: &'static str,
    pub base_url: &'static str,
    pub wire: Wire,
    /// The user runs it, so it needs no key and any address may be its own.
    pub self_hosted: bool,
}

pub(crate) const PROVIDERS: [Provider; 6] = [
    service("openai", "https://api.openai.com/v1", Wire::Chat),
    service("anthropic", "https://api.anthropic.com/v1", Wire::Messages),
    service("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", Wire::Chat),
    service("groq", "https://api.groq.com/openai/v1", Wire::Chat),
    self_hosted("ollama", "http://127.0.0.1:11434/v1"),
    self_hosted("vllm", "http://127.0.0.1:8000/v1"),
];

pub(crate) fn find(name: &str) -> Option<&'static Provider> {
    PROVIDERS.iter().find(|provider| provider.name == name)
}

const fn service(name: &'static str, base_url: &'static str, wire: Wire) -> Provider {
    Provider { name, base_url, wire, self_hosted: false }
}

const fn self_hosted(name: &'static str, base_url: &'static str) -> Provider {
    Provider { name, base_url, wire: Wire::Chat, self_hosted: true }
}
