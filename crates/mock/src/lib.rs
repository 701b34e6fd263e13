//! A scripted loopback server that stands in for models and tools in tests and benchmarks.
//!
//! ```
//! use playcall_mock::{Response, Server};
//!
//! let server = Server::start(|request| match request.wants_schema() {
//!     true => Response::text(r#"{"next":"stay"}"#),
//!     false => Response::text(format!("You said: {}", request.last_user())),
//! });
//! assert!(server.uri("talker").starts_with("openai/talker@http://127.0.0.1:"));
//! ```

mod example;
mod gate;
mod request;
mod response;
mod server;
mod site;

pub use example::serve_example;
pub use gate::Gate;
pub use request::Request;
pub use response::Response;
pub use server::Server;
pub use site::bakery_site;
