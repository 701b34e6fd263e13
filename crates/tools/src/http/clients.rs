//! HTTP clients, each built when a call first needs it.

use std::cell::Cell;
use std::time::Duration;

use playcall_models::root_cause;
use reqwest::{Client, ClientBuilder, redirect, retry};
use tokio::sync::OnceCell;
use tower::util::MapResponseLayer;

use super::guard::PublicResolver;

/// Under the idle limits of common load balancers, some of which drop a connection without a word.
const POOL_IDLE: Duration = Duration::from_secs(30);

tokio::task_local! {
    static CONNECTED: Cell<bool>;
}

#[derive(Default)]
pub(super) struct Clients([[[OnceCell<Client>; 2]; 2]; 2]);

#[derive(Clone, Copy)]
pub(super) struct Kind {
    pub(super) secure: bool,
    pub(super) public_only: bool,
    /// Never for a write: on a connection that the server has just closed, its outcome would be unknown.
    pub(super) pooled: bool,
}

impl Clients {
    pub(super) async fn get(&self, kind: Kind) -> Result<&Client, String> {
        let cell = &self.0[usize::from(kind.secure)][usize::from(kind.public_only)][usize::from(kind.pooled)];
        // Reading the root certificates blocks.
        let building = || async move {
            tokio::task::spawn_blocking(move || build(kind)).await.map_err(|error| error.to_string())?
        };
        cell.get_or_try_init(building).await
    }
}

fn build(kind: Kind) -> Result<Client, String> {
    let mut builder = single_send_builder(kind.secure).redirect(redirect::Policy::none());
    builder = match kind.pooled {
        true => builder.pool_max_idle_per_host(usize::MAX).pool_idle_timeout(POOL_IDLE),
        false => builder.connector_layer(MapResponseLayer::new(note_connection)),
    };
    if kind.public_only {
        // A proxy would resolve the name itself, out of the guard's sight.
        builder = builder.no_proxy().dns_resolver(PublicResolver);
    }
    builder.build().map_err(|error| format!("cannot set up HTTP: {}", root_cause(&error)))
}

/// For a client that sends each request once, on a new connection.
pub(crate) fn single_send_builder(secure: bool) -> ClientBuilder {
    let builder = playcall_models::http_client_builder().retry(retry::never()).pool_max_idle_per_host(0);
    // Plain HTTP needs no certificates, and a proxy would see its credentials.
    if secure { builder } else { builder.tls_certs_only([]).no_proxy() }
}

/// Also tells whether a client without a pool got its connection, TLS included. Until then nothing has left.
pub(super) async fn watch_connection<T>(sending: impl Future<Output = T>) -> (T, bool) {
    CONNECTED.scope(Cell::new(false), async { (sending.await, CONNECTED.with(Cell::get)) }).await
}

/// Without a pool, hyper connects on the task that sends.
fn note_connection<C>(connection: C) -> C {
    let _ = CONNECTED.try_with(|connected| connected.set(true));
    connection
}
