//! Which code answers which request. `openapi.yaml` describes the same.

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, Path, Query, Request};
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::routing::{MethodRouter, get, post, put};
use howdah_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::guard::Guard;
use crate::reply::{HttpError, HttpResult, reply, reply_to_caller};
use crate::request::JobRequest;
use crate::state::Console;
use crate::{again, browse, catalog, download, jobs, output, pages, plan, runs, text, upload};

/// The largest description of a job. Uploads are streamed, and have a limit of their own.
const DESCRIPTION_BYTES: usize = 2 << 20;

/// The query of a request about one file or directory.
#[derive(Deserialize)]
struct Target {
    path: String,
}

/// The whole site.
pub fn router(console: &'static Console, guard: Guard) -> Router {
    let guard: &Guard = Box::leak(Box::new(guard));
    Router::new()
        .route("/api/info", get(move || reply(|| Result::<_>::Ok(console.info()))))
        .merge(submitting(console))
        .merge(following(console))
        .merge(files(console))
        .fallback_service(get(pages::serve))
        .layer(middleware::from_fn(move |request: Request, next: Next| guard.filter(request, next)))
}

fn submitting(console: &'static Console) -> Router {
    let store = move |Path(name): Path<String>, body: Body| reply(move || upload::program(console, &name, body));
    let classes = move |Query(jar): Query<Target>| reply(move || upload::main_classes(console, &jar.path));
    let preview = move |body| reply(move || -> HttpResult<_> { Ok(plan::preview(console, &parse_request(body)?)?) });
    let submit = async move |Query(options), body| {
        let mut response = reply(move || runs::submit(console, &parse_request(body)?, options)).await;
        if response.status().is_success() {
            *response.status_mut() = StatusCode::ACCEPTED;
        }
        response
    };
    Router::new()
        .route("/api/uploads/{name}", put(store))
        .route("/api/main-classes", get(classes))
        .route("/api/plan", post(preview))
        .route("/api/runs", post(submit))
        .layer(DefaultBodyLimit::max(DESCRIPTION_BYTES))
}

/// Reads the job in a request's body, whatever type that claims to have.
fn parse_request(body: Result<Bytes, BytesRejection>) -> HttpResult<JobRequest> {
    let body = body.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => {
            let error = Error::msg(format!("a job's description may have at most {} MiB", DESCRIPTION_BYTES >> 20));
            HttpError(status, error.with_hint("name many inputs by a directory or a pattern, and upload data as files"))
        }
        status => HttpError(status, Error::msg(rejection)),
    })?;
    Ok(serde_json::from_slice(&body).map_err(|error| Error::usage(format!("the job's description: {error}")))?)
}

/// Answers with what `work` finds for the id in the path.
fn read<T: Serialize + 'static>(
    console: &'static Console,
    work: fn(&'static Console, &str) -> Result<T>,
) -> MethodRouter {
    get(move |Path(id): Path<String>| reply(move || work(console, &id)))
}

fn following(console: &'static Console) -> Router {
    let kill = |work: fn(&'static Console, &str) -> Result| {
        post(move |Path(id): Path<String>| reply(move || work(console, &id)))
    };
    Router::new()
        .route("/api/runs/{id}", read(console, runs::show))
        .route("/api/runs/{id}/logs", read(console, runs::logs))
        .route("/api/runs/{id}/request", read(console, runs::request))
        .route("/api/runs/{id}/kill", kill(runs::kill))
        .route("/api/jobs", get(move |Query(search)| reply(move || catalog::list(console, &search))))
        .route("/api/jobs/{id}", read(console, jobs::show))
        .route("/api/jobs/{id}/configuration", read(console, jobs::configuration))
        .route("/api/jobs/{id}/output", read(console, output::of_job))
        .route("/api/jobs/{id}/logs", read(console, jobs::logs))
        .route("/api/jobs/{id}/request", read(console, again::request))
        .route("/api/jobs/{id}/kill", kill(jobs::kill))
}

fn files(console: &'static Console) -> Router {
    let list = move |Query(query)| reply(move || browse::list(console, &query));
    let delete = move |Query(target): Query<Target>| {
        reply_to_caller(move |caller| browse::delete(console, &target.path, caller))
    };
    let create = move |Query(target): Query<Target>| {
        reply_to_caller(move |caller| browse::make_directory(console, &target.path, caller))
    };
    let rename = move |Query(query)| reply_to_caller(move |caller| browse::rename(console, &query, caller));
    let fetch = move |Query(target): Query<Target>| download::send(console, target.path, |_| ());
    let trash = move |Query(target): Query<Target>| reply(move || browse::trash(console, &target.path));
    let store =
        move |Query(target): Query<Target>, body: Body| reply(move || upload::file(console, &target.path, body));
    let ticket = move |Query(target): Query<Target>| reply(move || download::ticket(console, target.path));
    Router::new()
        .route("/api/files", get(list).delete(delete))
        .route("/api/files/text", get(move |Query(query)| reply(move || text::page(console, &query))))
        .route("/api/files/seek", post(move |Query(query)| reply(move || text::seek(console, &query))))
        .route("/api/files/trash", get(trash))
        .route("/api/files/content", get(fetch).put(store))
        .route("/api/files/directory", post(create))
        .route("/api/files/rename", post(rename))
        .route("/api/tickets", post(ticket))
        .route("/api/tickets/{id}", read(console, download::stage))
        .route("/downloads/{ticket}", get(move |Path(ticket)| download::redeem(console, ticket)))
}
