//! Reads requests, within limits.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequest, FromRequestParts, Query, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use playcall_runtime::Inbound;
use serde::de::DeserializeOwned;

use crate::node::Node;
use crate::problem::{Answer, Problem};

const BODY_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) type Shared = State<Arc<Node>>;

/// A JSON body, whatever its content type. An empty one is `{}`.
pub(crate) struct Body<T>(pub T);

/// A query string.
pub(crate) struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Answer<Self> {
        let reading = axum::body::to_bytes(request.into_body(), Inbound::MAX_BYTES);
        let bytes = tokio::time::timeout(BODY_TIMEOUT, reading)
            .await
            .map_err(|_| Problem::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive within 30 s"))?
            .map_err(|_| {
                Problem::new(
                    StatusCode::PAYLOAD_TOO_LARGE,
                    "the body is cut short, or over the limit of 2 MiB",
                )
            })?;
        serde_json::from_slice(if bytes.is_empty() { b"{}" } else { &bytes })
            .map(Body)
            .map_err(|error| Problem::invalid(format!("the body is not valid: {:.300}", error.to_string())))
    }
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        let Query(params) =
            Query::try_from_uri(&parts.uri).map_err(|error| Problem::invalid(error.body_text()))?;
        Ok(Params(params))
    }
}

/// A header's text, unless it is missing or blank.
pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    str::from_utf8(headers.get(name)?.as_bytes()).ok().map(str::trim).filter(|value| !value.is_empty())
}
