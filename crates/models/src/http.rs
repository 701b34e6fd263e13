use std::error::Error;
use std::sync::LazyLock;
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Url, redirect};

/// Under the idle limits of common load balancers.
const KEEP_ALIVE: Duration = Duration::from_secs(30);
const POOL_IDLE: Duration = Duration::from_secs(300);

/// A client builder with TLS set up, `TCP_NODELAY`, and connections kept open between turns.
///
/// reqwest is built without a TLS provider of its own, and `Client::new` panics until one is installed.
pub fn http_client_builder() -> ClientBuilder {
    // This fails only if a provider is installed already, and that one will do.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but keeps the build small")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
        .user_agent(concat!("playcall/", env!("CARGO_PKG_VERSION")))
        .tcp_nodelay(true)
        .pool_idle_timeout(POOL_IDLE)
        .http2_keep_alive_interval(KEEP_ALIVE)
        .http2_keep_alive_while_idle(true)
}

/// The process's connection pool for this URL's scheme.
pub(crate) fn shared_client(url: &Url) -> Result<Client, String> {
    static SECURE: LazyLock<Result<Client, String>> = LazyLock::new(|| build(http_client_builder()));
    // Loading root certificates would be most of the start-up time, and a proxy would see the key.
    static PLAIN: LazyLock<Result<Client, String>> =
        LazyLock::new(|| build(http_client_builder().tls_certs_only([]).no_proxy()));
    if url.scheme() == "https" { SECURE.clone() } else { PLAIN.clone() }
}

fn build(builder: ClientBuilder) -> Result<Client, String> {
    // A redirect would carry the key and the conversation to an address that nobody named.
    builder.redirect(redirect::Policy::none()).build().map_err(|error| root_cause(&error).to_string())
}

/// The innermost error says what happened; the outer ones hold the URL, credentials and all.
pub fn root_cause<'a>(mut error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    while let Some(source) = error.source() {
        error = source;
    }
    error
}
