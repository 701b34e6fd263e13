//! One run of a local MCP server, or one session with a remote one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use playcall_format::McpServer;
use playcall_models::root_cause;
use reqwest::header::HeaderMap;
use reqwest::{Client, redirect};
use rmcp::RoleClient;
use rmcp::model::{ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, RunningService, serve_client_with_lifecycle};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::process::Process;
use super::results::describe_start;
use super::settings::Settings;
use crate::http::{header_map, single_send_builder, web_address};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// Every conversation of a playbook shares the session.
const MOST_CALLS_AT_ONCE: usize = 1024;

pub(super) struct Session {
    pub(super) client: McpClient,
    process: Option<Process>,
    broken: AtomicBool,
}

type McpClient = RunningService<RoleClient, ClientConfig>;

impl Session {
    pub(super) async fn start(settings: &Settings, deadline: Instant) -> Result<Self, String> {
        let started = match &settings.server {
            McpServer::Stdio { command, args, env } => {
                let run = |lifecycle| async move {
                    let (process, pipes) = Process::spawn(command, args, env).map_err(|error| {
                        format!("cannot run `{command}` ({error}); install it, or correct `command`")
                    })?;
                    match shake_hands(pipes, lifecycle, deadline).await {
                        Ok(client) => Ok((client, Some(process))),
                        Err(error) => Err(match process.last_words().await.as_str() {
                            "" => format!("{error}; check its `command` and `args`"),
                            words => format!("{error}; it wrote: {words}"),
                        }),
                    }
                };
                match run(any_version()).await {
                    // Some older servers exit when asked which protocol versions they speak.
                    Err(_) if Instant::now() < deadline => run(ClientLifecycleMode::Initialize).await,
                    started => started,
                }
            }
            McpServer::Http { url, headers } => {
                reach(url, header_map(headers)?, deadline).await.map(|client| (client, None))
            }
        };
        let (client, process) = started.map_err(|error| settings.redact(&error))?;
        Ok(Session { client, process, broken: AtomicBool::new(false) })
    }

    /// A call can learn of the end before rmcp reports it.
    pub(super) fn mark_broken(&self) {
        self.broken.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_broken(&self) -> bool {
        self.broken.load(Ordering::Relaxed) || self.client.is_transport_closed()
    }

    pub(super) async fn close(mut self: Arc<Self>) {
        match Arc::get_mut(&mut self) {
            Some(session) => _ = session.client.close_with_timeout(CLOSE_TIMEOUT).await,
            None => self.client.cancellation_token().cancel(),
        }
        if let Some(process) = &self.process {
            process.end().await;
        }
    }
}

async fn reach(url: &str, headers: HeaderMap, deadline: Instant) -> Result<McpClient, String> {
    let url = web_address(url.parse().ok()).ok_or("its `url` is not an http(s) address")?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    config.max_concurrent_requests = MOST_CALLS_AT_ONCE;
    // Reading the root certificates blocks.
    let building = tokio::task::spawn_blocking(move || http_client(&url, headers));
    let client = building.await.map_err(|error| error.to_string())??;
    let shaken =
        shake_hands(StreamableHttpClientTransport::with_client(client, config), any_version(), deadline);
    shaken.await.map_err(|error| format!("{error}; check its `url` and `headers`"))
}

fn http_client(url: &Url, headers: HeaderMap) -> Result<Client, String> {
    let origin = url.origin();
    // Many servers send `/mcp` on to `/mcp/`. Anywhere else would get the headers and the arguments.
    let within_origin = redirect::Policy::custom(move |hop| {
        let repeats = matches!(hop.status().as_u16(), 307 | 308);
        if repeats && hop.url().origin() == origin && hop.previous().len() <= 2 {
            hop.follow()
        } else {
            hop.stop()
        }
    });
    let builder = single_send_builder(url.scheme() == "https").connect_timeout(CONNECT_TIMEOUT);
    let built = builder.default_headers(headers).redirect(within_origin).build();
    built.map_err(|error| format!("cannot set up HTTP: {}", root_cause(&error)))
}

fn any_version() -> ClientLifecycleMode {
    ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: None,
    }
}

async fn shake_hands<E: std::error::Error + Send + Sync + 'static, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
    lifecycle: ClientLifecycleMode,
    deadline: Instant,
) -> Result<McpClient, String> {
    let mut config = ClientConfig::default();
    config.client_info = Implementation::new("playcall", env!("CARGO_PKG_VERSION"));
    // The last version that begins with `initialize`.
    config.protocol_version = ProtocolVersion::V_2025_11_25;
    match timeout_at(deadline, serve_client_with_lifecycle(config, transport, lifecycle)).await {
        Ok(served) => served.map_err(|error| describe_start(&error)),
        Err(_) => Err("it did not answer in time".to_owned()),
    }
}
