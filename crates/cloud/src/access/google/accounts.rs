//! From one of Google's credential files to an access token.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use futures::FutureExt;
use futures::future::BoxFuture;
use howdah_core::{Error, Result};
use http::header::CONTENT_TYPE;
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use serde_json::{Value, json};

use crate::access::login::Grant;
use crate::access::services::{Document, call, metadata_client, oauth_token, read_text};
use crate::access::{Settings, connection, unsupported};

pub(super) type Token = Grant<String>;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";

/// The future is boxed because one account may be reached through another.
pub(super) fn token<'a>(account: &'a Document, settings: &'a Settings) -> BoxFuture<'a, Result<Token>> {
    let fetch = async move {
        let token = match account.text("type")? {
            "service_account" => of_service_account(account, settings).await?,
            "authorized_user" => of_user(account, settings).await?,
            "external_account" => of_external_account(account, settings).await?,
            "impersonated_service_account" => {
                token(&Document(account.0["source_credentials"].clone()), settings).await?
            }
            other => return Err(unsupported("the file", format!("credentials of the type {other}"))),
        };
        let Some(url) = account.optional("service_account_impersonation_url") else { return Ok(token) };
        let delegates = account.0["delegates"].as_array().map_or(&[][..], Vec::as_slice);
        impersonate(&token, url, delegates, settings).await
    };
    fetch.boxed()
}

fn token_url(account: &Document, settings: &Settings) -> Result<String> {
    let own = account.optional("token_uri").unwrap_or(TOKEN_URL);
    Ok(settings.text("token.server.url")?.unwrap_or_else(|| own.to_owned()))
}

async fn of_user(account: &Document, settings: &Settings) -> Result<Token> {
    let mut fields = vec![("grant_type", "refresh_token")];
    for name in ["client_id", "client_secret", "refresh_token"] {
        fields.push((name, account.text(name)?));
    }
    let url = token_url(account, settings)?;
    oauth_token(&connection::open(settings, &url)?, &url, &fields).await
}

async fn of_service_account(account: &Document, settings: &Settings) -> Result<Token> {
    let url = token_url(account, settings)?;
    let now = jiff::Timestamp::now().as_second();
    let mut header = json!({"alg": "RS256", "typ": "JWT"});
    if let Some(id) = account.optional("private_key_id") {
        header["kid"] = id.into();
    }
    // Google wants its public address as the audience, whichever address the request goes to.
    let claims =
        json!({"iss": account.text("client_email")?, "scope": SCOPE, "aud": TOKEN_URL, "iat": now, "exp": now + 3600});
    let signed = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let assertion = format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(sign(account.text("private_key")?, &signed)?));
    let fields = [("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"), ("assertion", &assertion)];
    oauth_token(&connection::open(settings, &url)?, &url, &fields).await
}

fn sign(pem: &str, text: &str) -> Result<Vec<u8>> {
    let unfit = || Error::usage("the private key is not an RSA key in PEM's PKCS #8 form");
    let body: String = pem.split("-----").nth(2).ok_or_else(unfit)?.split_whitespace().collect();
    let key = RsaKeyPair::from_pkcs8(&BASE64_STANDARD.decode(body).map_err(|_| unfit())?).map_err(|_| unfit())?;
    let mut signature = vec![0; key.public().modulus_len()];
    key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), text.as_bytes(), &mut signature).map_err(|_| unfit())?;
    Ok(signature)
}

/// Workload identity federation: another provider's token is exchanged for Google's.
async fn of_external_account(account: &Document, settings: &Settings) -> Result<Token> {
    let source = Document(account.0["credential_source"].clone());
    let mut subject = match (source.optional("file"), source.optional("url")) {
        (Some(file), _) => read_text(file)?,
        (None, Some(url)) if source.optional("environment_id").is_none() => {
            let http = if url.starts_with("https:") { connection::open(settings, url)? } else { metadata_client(url)? };
            let mut request = http.get(url);
            for (name, value) in source.0["headers"].as_object().into_iter().flatten() {
                request = request.header(name, value.as_str().unwrap_or_default());
            }
            call(request).await?
        }
        _ => return Err(unsupported("credential_source", "a token from AWS, a certificate or a program")),
    };
    if source.optional("format/type") == Some("json") {
        subject = Document::parse(&subject)?.text(source.text("format/subject_token_field_name")?)?.to_owned();
    }
    let fields = [
        ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
        ("requested_token_type", "urn:ietf:params:oauth:token-type:access_token"),
        ("scope", SCOPE),
        ("audience", account.text("audience")?),
        ("subject_token_type", account.text("subject_token_type")?),
        ("subject_token", &subject),
    ];
    let url = account.text("token_url")?;
    oauth_token(&connection::open(settings, url)?, url, &fields).await
}

/// The token of the service account that `url` names.
pub(super) async fn impersonate(own: &Token, url: &str, delegates: &[Value], settings: &Settings) -> Result<Token> {
    let body = json!({"scope": [SCOPE], "delegates": delegates}).to_string();
    let request = connection::open(settings, url)?.post(url).bearer_auth(&own.credential);
    let answer = Document::parse(&call(request.header(CONTENT_TYPE, "application/json").body(body)).await?)?;
    Ok(Grant { credential: answer.text("accessToken")?.to_owned(), expires: answer.time("expireTime")? })
}
