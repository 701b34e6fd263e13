use hyper::HeaderMap;
use serde_json::Value;

/// A request that the server received. The helpers read both Chat Completions and Messages bodies.
#[derive(Debug, Clone)]
pub struct Request {
    /// How many requests came before this one.
    pub index: usize,
    pub method: String,
    /// The path with its query.
    pub path: String,
    pub headers: HeaderMap,
    /// The body as sent.
    pub text: String,
    /// The body, or null if it is not JSON.
    pub body: Value,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap_or_default()
    }

    pub fn system(&self) -> &str {
        self.last_from("system").unwrap_or_else(|| text_of(&self.body["system"]))
    }

    pub fn last_user(&self) -> &str {
        self.last_from("user").unwrap_or_default()
    }

    /// Whether the request carries a JSON Schema for the answer, as a Director's does.
    pub fn wants_schema(&self) -> bool {
        self.schema().is_some()
    }

    pub fn schema(&self) -> Option<&Value> {
        ["/response_format/json_schema/schema", "/output_config/format/schema"]
            .into_iter()
            .find_map(|pointer| self.body.pointer(pointer))
    }

    fn last_from(&self, role: &str) -> Option<&str> {
        let message = self.body["messages"].as_array()?.iter().rfind(|message| message["role"] == role)?;
        Some(text_of(&message["content"]))
    }
}

fn text_of(content: &Value) -> &str {
    content.as_str().or(content[0]["text"].as_str()).unwrap_or_default()
}
