//! Why a request was refused. Every route words it as OpenAI's API does.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use playcall_runtime::Error;
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) type Answer<T> = Result<T, Problem>;

#[derive(Debug, Clone)]
pub(crate) struct Problem {
    pub status: StatusCode,
    pub message: String,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Refusal {
    error: Reason,
}

#[derive(Serialize, ToSchema)]
struct Reason {
    message: String,
    r#type: &'static str,
    /// The HTTP status.
    code: u16,
}

impl Problem {
    pub(crate) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Problem { status, message: message.into() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub(crate) fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub(crate) fn not_found(what: &str, name: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no {what} `{name:.200}`"))
    }

    pub(crate) fn conflict(message: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    pub(crate) fn too_many(message: impl Into<String>) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, message)
    }

    pub(crate) fn unavailable(message: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    /// A fault whose details, such as paths and addresses, are for the operator alone.
    pub(crate) fn fault(details: impl std::fmt::Display) -> Self {
        eprintln!("error: {details}");
        Self::unavailable("the server could not do this now; its log says why")
    }

    /// For a request that the conversation can refuse only for what is in it.
    pub(crate) fn blaming_the_request(self) -> Self {
        if self.status == StatusCode::CONFLICT { Self::invalid(self.message) } else { self }
    }

    pub(crate) fn body(self) -> Refusal {
        let r#type = if self.status.is_server_error() { "server_error" } else { "invalid_request_error" };
        Refusal { error: Reason { message: self.message, r#type, code: self.status.as_u16() } }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                Some((header::RETRY_AFTER, "1"))
            }
            // OpenAI's SDKs would send it again.
            StatusCode::CONFLICT => Some((header::HeaderName::from_static("x-should-retry"), "false")),
            _ => None,
        };
        let mut response = (self.status, Json(self.body())).into_response();
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Usage(message) => Self::invalid(message),
            other => Self::fault(other),
        }
    }
}

impl From<playcall_store::Error> for Problem {
    fn from(error: playcall_store::Error) -> Self {
        Self::fault(error)
    }
}
