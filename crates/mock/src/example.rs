use std::process::ExitCode;

use crate::{Request, Response, Server};

/// The `main` of an example's backend: serves for good, on the port in the first argument or else `usual_port`.
pub fn serve_example(
    usual_port: u16,
    about: &str,
    script: impl Fn(&Request) -> Response + Send + Sync + 'static,
) -> ExitCode {
    let port = std::env::args().nth(1).and_then(|port| port.parse().ok()).unwrap_or(usual_port);
    match Server::start_on(port, script) {
        Ok(server) => {
            println!("Listening on {}. {about}", server.url());
            loop {
                std::thread::park();
            }
        }
        Err(error) => {
            eprintln!("error: cannot listen on port {port}: {error}; give another port as the argument");
            ExitCode::FAILURE
        }
    }
}
