//! The files of the pages, which are part of the executable.

use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

macro_rules! embed {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../web/pages/", $name)))),*] };
}

const FILES: &[(&str, &str)] = embed!(
    "index.html" "logo.svg" "base.css" "views.css" "openapi.yaml"
    "address.js" "api.js" "charts.js" "dialog.js" "directory.js" "dom.js" "draft.js" "examples.js" "fields.js"
    "files.js" "form.js" "format.js" "job.js" "jobs.js" "loading.js" "logs.js" "main.js" "panels.js" "picker.js"
    "plan.js" "programs.js" "properties.js" "request.js" "submit.js" "token.js" "transfers.js" "viewer.js"
    "widgets.js"
);

/// Answers with the file that `uri` names. None of them holds a user's data, so they need no token.
pub async fn serve(uri: Uri) -> Response {
    let wanted = match uri.path().trim_start_matches('/') {
        "" => "index.html",
        name => name,
    };
    let Some((name, content)) = FILES.iter().find(|(name, _)| *name == wanted) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    ([(header::CONTENT_TYPE, kind)], *content).into_response()
}
