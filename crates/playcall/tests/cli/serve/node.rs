//! A running server, and clients for it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use futures_util::{SinkExt, StreamExt};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use crate::harness::Place;

pub(super) const KEY: &str = "operator-key";

/// Dropping it is `kill -9`.
pub(super) struct Node {
    pub child: Child,
    pub address: String,
    client: Client,
}

impl Node {
    pub(super) fn start(place: &Place, args: &[&str]) -> Self {
        let mut command = place.command(&[&["serve", "served", "--listen", "127.0.0.1:0"], args].concat());
        Self::listening(command.stderr(Stdio::inherit()).spawn().unwrap())
    }

    pub(super) fn listening(mut child: Child) -> Self {
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim().strip_prefix("listening on http://").expect("it started").to_owned();
        let client = playcall_models::http_client_builder().tls_certs_only([]).no_proxy().build().unwrap();
        Node { child, address, client }
    }

    pub(super) fn request(&self, method: Method, path: &str, key: &str) -> RequestBuilder {
        self.client.request(method, format!("http://{}{path}", self.address)).bearer_auth(key)
    }

    pub(super) fn posting(&self, path: &str, body: &Value) -> RequestBuilder {
        self.request(Method::POST, path, KEY).body(body.to_string())
    }

    pub(super) async fn get(&self, path: &str) -> Value {
        succeed(self.request(Method::GET, path, KEY)).await
    }

    pub(super) async fn post(&self, path: &str, body: Value) -> Value {
        succeed(self.posting(path, &body)).await
    }

    pub(super) async fn say(&self, conversation: &str, text: &str) -> Value {
        self.post(&format!("/v1/conversations/{conversation}/turn"), json!({"text": text})).await
    }

    pub(super) async fn metric(&self, name: &str) -> f64 {
        metric(&self.get("/metrics").await, name)
    }

    pub(super) async fn socket(&self, path: &str) -> Socket {
        self.try_socket(path, &[("authorization", &format!("Bearer {KEY}"))]).await.unwrap()
    }

    /// The error is the status of the refusal.
    pub(super) async fn try_socket(
        &self,
        path: &str,
        headers: &[(&'static str, &str)],
    ) -> Result<Socket, u16> {
        let mut request = format!("ws://{}{path}", self.address).into_client_request().unwrap();
        headers
            .iter()
            .for_each(|(name, value)| drop(request.headers_mut().insert(*name, value.parse().unwrap())));
        match connect_async(request).await {
            Ok((stream, _)) => Ok(Socket(stream)),
            Err(Error::Http(response)) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The status, 0 if there was no whole response, and the body as JSON or else as text.
pub(super) async fn answer(request: RequestBuilder) -> (u16, Value) {
    let exchange = async {
        let response = request.send().await?;
        Ok::<_, reqwest::Error>((response.status().as_u16(), response.text().await?))
    };
    let (status, body) = exchange.await.unwrap_or_default();
    (status, serde_json::from_str(&body).unwrap_or(body.into()))
}

pub(super) async fn succeed(request: RequestBuilder) -> Value {
    let (status, body) = answer(request).await;
    assert!((200..300).contains(&status), "{status} {body}");
    body
}

pub(super) fn metric(page: &Value, name: &str) -> f64 {
    let value = super::text(page).lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
    value.map_or(0.0, |value| value.parse().unwrap())
}

/// The JSON of each server-sent event.
pub(super) fn events(body: &Value) -> Vec<Value> {
    super::text(body)
        .lines()
        .filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok())
        .collect()
}

pub(super) struct Socket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Socket {
    /// Whether the server was still there to take it.
    pub(super) async fn send(&mut self, frame: Value) -> bool {
        self.0.send(Message::text(frame.to_string())).await.is_ok()
    }

    /// The next frame, or the code that the socket was closed with.
    pub(super) async fn next(&mut self) -> Value {
        match self.0.next().await {
            Some(Ok(Message::Text(frame))) => serde_json::from_str(&frame).unwrap(),
            Some(Ok(Message::Close(Some(close)))) => u16::from(close.code).into(),
            other => panic!("{other:?}"),
        }
    }

    /// Each frame's `text` joined, and the frame in which `last` is true.
    pub(super) async fn until(&mut self, text: &str, last: &str) -> (String, Value) {
        let mut joined = String::new();
        loop {
            let frame = self.next().await;
            joined += frame[text].as_str().unwrap_or_else(|| panic!("{frame}"));
            if frame[last] == true {
                return (joined, frame);
            }
        }
    }

    pub(super) async fn reply(&mut self) -> (String, Value) {
        self.until("text", "done").await
    }

    pub(super) async fn say(&mut self, text: &str) -> (String, Value) {
        self.send(json!({"type": "user_text", "text": text})).await;
        self.reply().await
    }
}
