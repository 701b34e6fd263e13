use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Body, Bytes, Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::oneshot;

use crate::response::Step;
use crate::{Request, Response};

/// An HTTP server on a free loopback port, which stops when dropped.
///
/// It has a thread and a runtime of its own, so it serves blocking tests and child processes too, and
/// its delays are real even where a test has paused time.
pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

struct Shared {
    script: Box<dyn Fn(&Request) -> Response + Send + Sync>,
    requests: Mutex<Vec<Arc<Request>>>,
    connections: AtomicUsize,
}

impl Server {
    /// Answers each request with what `script` returns. The script must not block: use a [`crate::Gate`].
    ///
    /// # Panics
    /// If no loopback port is free.
    pub fn start(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::start_on(0, script).expect("a free loopback port")
    }

    /// [`Server::start`] on a port of the caller's choice.
    pub fn start_on(
        port: u16,
        script: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let shared =
            Arc::new(Shared { script: Box::new(script), requests: Mutex::default(), connections: 0.into() });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (listener, address) = {
            let _context = runtime.enter();
            listen(port)?
        };
        let (stop, stopped) = oneshot::channel();
        runtime.spawn(accept(listener, shared.clone()));
        let thread = std::thread::spawn(move || drop(runtime.block_on(stopped)));
        Ok(Self { address, shared, running: Some((stop, thread)) })
    }

    /// Gives these responses in order, and repeats the last.
    pub fn sequence(responses: impl IntoIterator<Item = Response>) -> Self {
        let responses: Vec<_> = responses.into_iter().collect();
        Self::start(move |request| {
            responses.get(request.index).or(responses.last()).cloned().unwrap_or(Response::status(404))
        })
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The model URI that speaks Chat Completions to this server.
    pub fn uri(&self, model: &str) -> String {
        format!("openai/{model}@{}/v1", self.url())
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests().iter().map(|request| Request::clone(request)).collect()
    }

    /// How many connections clients have opened.
    pub fn connections(&self) -> usize {
        self.shared.connections.load(Ordering::Relaxed)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

impl Shared {
    fn requests(&self) -> MutexGuard<'_, Vec<Arc<Request>>> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn listen(port: u16) -> io::Result<(TcpListener, SocketAddr)> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(port != 0)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    let address = socket.local_addr()?;
    // Benchmarks open thousands of connections at once.
    Ok((socket.listen(4096)?, address))
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    loop {
        let Ok((socket, _)) = listener.accept().await else { continue };
        let _ = socket.set_nodelay(true);
        shared.connections.fetch_add(1, Ordering::Relaxed);
        let shared = shared.clone();
        let service = service_fn(move |request| answer(request, shared.clone()));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

async fn answer(
    request: hyper::Request<Incoming>,
    shared: Arc<Shared>,
) -> io::Result<hyper::Response<impl Body<Data = Bytes, Error = io::Error>>> {
    let (head, body) = request.into_parts();
    let bytes = body.collect().await.map_err(io::Error::other)?.to_bytes();
    let index = shared.requests().len();
    let request = Arc::new(Request {
        index,
        method: head.method.to_string(),
        path: head.uri.to_string(),
        headers: head.headers,
        text: String::from_utf8_lossy(&bytes).into_owned(),
        body: serde_json::from_slice(&bytes).unwrap_or_default(),
    });
    shared.requests().push(request.clone());

    let response = (shared.script)(&request);
    if let Some(gate) = &response.head_gate {
        gate.pass().await;
    }
    if response.cut_head {
        return Err(io::ErrorKind::ConnectionAborted.into());
    }
    let head = hyper::Response::builder().status(response.status);
    let head = response.headers.iter().fold(head, |head, (name, value)| head.header(name, value));
    let frames = stream::iter(response.into_steps()).filter_map(perform);
    head.body(StreamBody::new(frames)).map_err(io::Error::other)
}

async fn perform(step: Step) -> Option<io::Result<Frame<Bytes>>> {
    match step {
        Step::Send(text) => return Some(Ok(Frame::data(text.into()))),
        Step::Sleep(delay) => tokio::time::sleep(delay).await,
        Step::Wait(gate) => gate.pass().await,
        Step::Cut => {
            // hyper flushes what came before only when the body is pending.
            tokio::task::yield_now().await;
            return Some(Err(io::ErrorKind::ConnectionAborted.into()));
        }
    }
    None
}
