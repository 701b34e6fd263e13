//! Accepts connections, and keeps any one of them from holding on to the server.

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpSocket, TcpStream};

use crate::node::Node;

const BACKLOG: u32 = 4096;
/// Also the limit on an idle connection, so it is longer than the 60 s of common load balancers.
const HEAD_TIMEOUT: Duration = Duration::from_secs(75);
const MOST_HEAD_BYTES: usize = 64 << 10;
/// How long a peer may take nothing in, or give no sign of life.
const UNRESPONSIVE: Duration = Duration::from_secs(30);
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\n\r\n\
    {\"error\":{\"message\":\"the server is at its limit of connections (--max-connections)\"}}";

pub(crate) fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    #[cfg(unix)]
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub(crate) async fn accept(node: &Arc<Node>, listener: TcpListener, router: Router) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MOST_HEAD_BYTES);
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Most often the process is out of file descriptors, until others close.
            node.metrics.refused("accept");
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let Ok(permit) = node.connections.clone().try_acquire_owned() else {
            node.metrics.refused("connections");
            _ = SockRef::from(&stream).send(FULL);
            continue;
        };
        // This fails only if the peer has gone, which the first read finds too.
        _ = tune(&stream);
        let service = TowerToHyperService::new(router.clone());
        let connection = http.serve_connection(TokioIo::new(stream), service).with_upgrades();
        let mut draining = node.draining.subscribe();
        tokio::spawn(async move {
            let (mut connection, _permit) = (pin!(connection), permit);
            tokio::select! {
                _ = connection.as_mut() => return,
                _ = draining.wait_for(|draining| *draining) => {}
            }
            connection.as_mut().graceful_shutdown();
            _ = connection.await;
        });
    }
}

fn tune(stream: &TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let socket = SockRef::from(stream);
    #[cfg(target_os = "linux")]
    socket.set_tcp_user_timeout(Some(UNRESPONSIVE))?;
    socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(UNRESPONSIVE))
}
