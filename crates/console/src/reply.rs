//! Turns results and errors into HTTP responses.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use howdah_core::{Error, ErrorKind};
use serde::Serialize;
use serde_json::json;
use tokio::sync::oneshot;

/// What a request gives: a value, or an error with its status.
pub type HttpResult<T> = Result<T, HttpError>;

/// An error and its HTTP status.
pub struct HttpError(pub StatusCode, pub Error);

impl<E: Into<Error>> From<E> for HttpError {
    fn from(error: E) -> Self {
        let error = error.into();
        let status = match error.kind() {
            ErrorKind::Usage => StatusCode::BAD_REQUEST,
            ErrorKind::PermissionDenied => StatusCode::FORBIDDEN,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::AlreadyExists => StatusCode::CONFLICT,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        Self(status, error)
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1.message(), "hint": self.1.hint() }))).into_response()
    }
}

/// Does `work` on a thread that may block.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> HttpResult<T> + Send + 'static) -> HttpResult<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|panic| HttpError(StatusCode::INTERNAL_SERVER_ERROR, panic.into()))?
}

/// Does `work` on a thread that may block, and answers with its result as JSON.
pub async fn reply<T: Serialize, E: Into<HttpError>>(work: impl FnOnce() -> Result<T, E> + Send + 'static) -> Response {
    blocking(|| work().map(|value| Json(value).into_response()).map_err(Into::into)).await.into_response()
}

/// The client of a request, which may hang up while the work waits for a store.
pub struct Caller(oneshot::Sender<()>);

impl Caller {
    /// Fails if it has hung up. Work asks this just before it changes anything.
    pub fn check_waiting(&self) -> howdah_core::Result {
        if self.0.is_closed() { Err(Error::new(ErrorKind::Cancelled, "the request was cancelled")) } else { Ok(()) }
    }
}

/// As [`reply`], for work that its client can cancel.
pub async fn reply_to_caller<T: Serialize>(
    work: impl FnOnce(&Caller) -> howdah_core::Result<T> + Send + 'static,
) -> Response {
    // When a connection closes, its future is dropped, and the receiver with it.
    let (sender, _receiver) = oneshot::channel();
    reply(move || work(&Caller(sender))).await
}

/// The part of `items` that a request for a page of a list asks for.
pub fn page<T>(items: Vec<T>, offset: usize, limit: Option<usize>) -> howdah_core::Result<impl Iterator<Item = T>> {
    const MOST: usize = 1000;
    match limit.unwrap_or(100) {
        limit @ ..=MOST => Ok(items.into_iter().skip(offset).take(limit)),
        _ => Err(Error::usage(format!("limit is at most {MOST}")).with_hint("ask for more pages with offset")),
    }
}
