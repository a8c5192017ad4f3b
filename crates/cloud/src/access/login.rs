//! Credentials that are fetched when first needed, and again before they expire.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::future::BoxFuture;
use howdah_core::{Error, Result};
use object_store::client::{HttpError, HttpErrorKind};
use tokio::sync::Mutex;

/// A credential and its end, if it has one.
pub(super) struct Grant<T> {
    pub credential: T,
    pub expires: Option<SystemTime>,
}

impl<T> Grant<T> {
    pub(super) fn lasting(credential: T) -> Self {
        Self { credential, expires: None }
    }
}

/// How long before its end a credential is replaced.
const MARGIN: Duration = Duration::from_secs(300);
/// How long a failure is remembered, so that requests which wait together do not each repeat the search.
const PAUSE: Duration = Duration::from_secs(5);

struct Cached<T> {
    outcome: Result<Arc<T>>,
    renew_at: Option<SystemTime>,
    expires: Option<SystemTime>,
}

type Fetch<T> = Box<dyn Fn() -> BoxFuture<'static, Result<Grant<T>>> + Send + Sync>;

/// The credential of one bucket.
pub(super) struct Login<T> {
    fetch: Fetch<T>,
    cached: Mutex<Option<Cached<T>>>,
}

impl<T> Login<T> {
    pub(super) fn new<F>(fetch: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Grant<T>>> + Send + 'static,
    {
        Self { fetch: Box::new(move || Box::pin(fetch())), cached: Mutex::new(None) }
    }

    pub(super) async fn current(&self) -> Result<Arc<T>, LoginFailure> {
        let mut slot = self.cached.lock().await;
        let cached = match slot.take() {
            Some(cached) if cached.renew_at.is_none_or(|time| SystemTime::now() < time) => cached,
            old => self.renew(old).await,
        };
        slot.insert(cached).outcome.clone().map_err(LoginFailure)
    }

    async fn renew(&self, old: Option<Cached<T>>) -> Cached<T> {
        let fetched = (self.fetch)().await;
        let now = SystemTime::now();
        match (fetched, old) {
            (Ok(Grant { credential, expires }), _) => {
                // A short-lived credential serves for half its life, or else each request would fetch a new one.
                let renew_at = expires.map(|end| end - MARGIN.min(end.duration_since(now).unwrap_or_default() / 2));
                Cached { outcome: Ok(Arc::new(credential)), renew_at, expires }
            }
            (Err(error), Some(old)) if old.expires.is_some_and(|end| now + PAUSE < end) => {
                log::warn!("Could not renew credentials, so the old ones serve for now: {}", error.message());
                Cached { renew_at: Some(now + PAUSE), ..old }
            }
            (Err(error), _) => Cached { outcome: Err(error), renew_at: Some(now + PAUSE), expires: None },
        }
    }
}

impl<T> fmt::Debug for Login<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Login")
    }
}

/// Carries our error through the library's.
#[derive(Debug)]
pub(super) struct LoginFailure(pub Error);

impl fmt::Display for LoginFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for LoginFailure {}

impl From<LoginFailure> for HttpError {
    fn from(failure: LoginFailure) -> Self {
        // The library does not retry this kind.
        Self::new(HttpErrorKind::InvalidRequest, failure)
    }
}

/// Why no credentials could be had, if that is what made a request fail. Such a request is not worth retrying.
pub fn login_failure(error: &(dyn std::error::Error + 'static)) -> Option<Error> {
    match error.downcast_ref::<LoginFailure>() {
        Some(failure) => Some(failure.0.clone()),
        None => login_failure(error.source()?),
    }
}
