//! From a rendered call to what goes on the wire.

use playcall_engine::ToolCall;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;
use url::{Url, form_urlencoded};

const IDEMPOTENCY_KEY: &str = "idempotency-key";

pub(super) struct Request {
    method: Method,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) body: Option<String>,
}

impl Request {
    pub(super) fn new(method: &str, call: &ToolCall) -> Result<Self, String> {
        let method = method.parse().map_err(|_| format!("`{method}` is not an HTTP method"))?;
        let url = web_address(call.url.parse().ok()).ok_or("the URL is not an http(s) address")?;
        let mut headers = header_map(call.headers.iter().map(|(name, value)| (name, value)))?;
        // A length other than the body's own would cut the request short or leave the server waiting.
        headers.remove(CONTENT_LENGTH);
        if let Some(key) = &call.key {
            headers.entry(IDEMPOTENCY_KEY).or_insert(header_value(IDEMPOTENCY_KEY, key)?);
        }
        let body = call.body.as_ref().map(|body| {
            let json = HeaderValue::from_static("application/json");
            match (media_type(headers.entry(CONTENT_TYPE).or_insert(json)).as_str(), body) {
                ("application/x-www-form-urlencoded", _) => form(body),
                ("text/plain", Value::String(text)) => Ok(text.clone()),
                _ => Ok(body.to_string()),
            }
        });
        Ok(Request { method, url, body: body.transpose()?, headers })
    }

    pub(super) fn on(&self, client: &Client) -> RequestBuilder {
        let request = client.request(self.method.clone(), self.url.clone()).headers(self.headers.clone());
        match &self.body {
            Some(body) => request.body(body.clone()),
            // Some servers refuse these without a length.
            None if matches!(self.method, Method::POST | Method::PUT | Method::PATCH) => {
                request.header(CONTENT_LENGTH, 0)
            }
            None => request,
        }
    }

    /// Leaves only what it takes to fetch a page.
    pub(super) fn become_fetch(&mut self) {
        if self.method != Method::HEAD {
            self.method = Method::GET;
        }
        self.body = None;
        self.headers.remove(CONTENT_TYPE);
        self.headers.remove(IDEMPOTENCY_KEY);
    }
}

pub(crate) fn web_address(url: Option<Url>) -> Option<Url> {
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
}

pub(crate) fn header_map<'a>(
    headers: impl IntoIterator<Item = (&'a String, &'a String)>,
) -> Result<HeaderMap, String> {
    let parse = |(name, value): (&String, &String)| {
        let parsed = HeaderName::try_from(name).map_err(|_| "a header's name is not valid".to_owned())?;
        Ok((parsed, header_value(name, value)?))
    };
    headers.into_iter().map(parse).collect()
}

fn header_value(name: &str, value: &str) -> Result<HeaderValue, String> {
    value.trim().parse().map_err(|_| format!("the value of the header `{name}` is not valid"))
}

fn media_type(content_type: &HeaderValue) -> String {
    content_type.to_str().unwrap_or_default().split(';').next().unwrap_or_default().trim().to_lowercase()
}

fn form(body: &Value) -> Result<String, String> {
    let mut form = form_urlencoded::Serializer::new(String::new());
    for (key, value) in body.as_object().ok_or("the body of a form must be a map")? {
        add_field(&mut form, key, value);
    }
    Ok(form.finish())
}

/// Nested keys take the bracket style: `items[0][price]`.
fn add_field(form: &mut form_urlencoded::Serializer<String>, key: &str, value: &Value) {
    match value {
        Value::Object(entries) => {
            entries.iter().for_each(|(inner, value)| add_field(form, &format!("{key}[{inner}]"), value));
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, value)| add_field(form, &format!("{key}[{at}]"), value));
        }
        Value::String(text) => _ = form.append_pair(key, text),
        Value::Null => _ = form.append_pair(key, ""),
        Value::Bool(_) | Value::Number(_) => _ = form.append_pair(key, &value.to_string()),
    }
}
