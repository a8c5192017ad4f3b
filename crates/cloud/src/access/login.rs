//! Credentials that are fetched when first needed, and again before they expire.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::future::BoxFuture;
use howdah_core::{Error, ErrorKind, Result};
use object_store::client::{HttpError, HttpErrorKind};
use tokio::sync::Mutex;

use super::settings::variable;
use super::{Cloud, Settings};

/// A credential and its end, if it has one.
pub(super) struct Grant<T> {
    pub credential: T,
    pub expires: Option<SystemTime>,
}

impl<T> Grant<T> {
    pub(super) fn lasting(credential: T) -> Self {
        Self { credential, expires: None }
    }

    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Grant<U> {
        Grant { credential: convert(self.credential), expires: self.expires }
    }
}

/// A place where a credential may be. It is shown as the list in an error names it.
pub(super) trait Source: fmt::Display + Send + Sync + 'static {
    type Credential: Send;

    /// `None` if this source is not set up. One that is set up and fails is an error, because going on to the next
    /// would act under another identity than the user meant.
    fn fetch(&self, settings: &Settings) -> impl Future<Output = Result<Option<Grant<Self::Credential>>>> + Send;
}

/// The credential of the first source that is set up.
pub(super) async fn search<S: Source>(sources: &[S], settings: &Settings) -> Result<Grant<S::Credential>> {
    for source in sources {
        if let Some(grant) = source.fetch(settings).await.map_err(|error| error.context(source))? {
            log::debug!("Credentials for {settings} come from {source}");
            return Ok(grant);
        }
    }
    let places: String = sources.iter().map(|source| format!("\n  {source}")).collect();
    let error = Error::new(ErrorKind::PermissionDenied, format!("found none. howdah looked at:{places}"));
    Err(error.with_hint(remedy(settings.cloud)))
}

fn remedy(cloud: Cloud) -> String {
    let (command, keys) = match cloud {
        Cloud::S3 => ("aws configure", "fs.s3a.access.key and fs.s3a.secret.key"),
        Cloud::Gcs => ("gcloud auth login", "the fs.gs.auth. keys"),
        Cloud::Azure => ("az login", "fs.azure.account.key"),
    };
    if variable("CONTAINER_ID").is_some() {
        let cause = "a YARN container has neither the variables nor the logins of whoever submitted the job";
        format!("{cause}: give the nodes a role, or set {keys} for the job")
    } else {
        format!("log in with `{command}`, or set {keys} in core-site.xml")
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
    pub(super) fn new<S: Source<Credential = T>>(sources: Vec<S>, settings: &Settings) -> Self {
        let shared = Arc::new((sources, settings.clone()));
        let fetch: Fetch<T> = Box::new(move || {
            let shared = shared.clone();
            Box::pin(async move {
                let (sources, settings) = &*shared;
                search(sources, settings).await.map_err(|error| error.context(format!("credentials for {settings}")))
            })
        });
        Self { fetch, cached: Mutex::new(None) }
    }

    pub(super) async fn current(&self) -> Result<Arc<T>, LoginFailure> {
        let mut slot = self.cached.lock().await;
        if let Some(cached) = &*slot
            && cached.renew_at.is_none_or(|time| SystemTime::now() < time)
        {
            return cached.outcome.clone().map_err(LoginFailure);
        }
        let renewed = self.renew(slot.as_ref()).await;
        slot.insert(renewed).outcome.clone().map_err(LoginFailure)
    }

    async fn renew(&self, old: Option<&Cached<T>>) -> Cached<T> {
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
                Cached { outcome: old.outcome.clone(), renew_at: Some(now + PAUSE), expires: old.expires }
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
