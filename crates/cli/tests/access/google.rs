//! Each source of credentials for Google Cloud Storage, against mocks.

use std::process::Command;

use howdah_testkit::Outcome;
use serde_json::json;

use crate::mock::{self, Mock};
use crate::support::User;

fn user_of(store: &Mock) -> User {
    let user = User::of("gs://logs/a").set("fs.gs.storage.root.url", &store.url);
    let directory = user.scratch.join("gcloud-config");
    user.env("CLOUDSDK_CONFIG", directory)
}

fn node(script: &str, args: &[&str]) -> String {
    Outcome::of(Command::new("node").args(["-e", script, "--"]).args(args)).success().text()
}

#[test]
fn a_service_account_signs_for_its_token() {
    const MAKE_KEY: &str = "const pair = crypto.generateKeyPairSync('rsa', {modulusLength: 2048});
        process.stdout.write(pair.privateKey.export({type: 'pkcs8', format: 'pem'}))";
    const CLAIMS_IF_SIGNED: &str = "const [head, claims, signature] = process.argv[2].split('.');
        const bytes = text => Buffer.from(text, 'base64url');
        assert(crypto.verify('sha256', `${head}.${claims}`, process.argv[1], bytes(signature)));
        process.stdout.write(bytes(claims))";
    let (store, tokens, key) = (Mock::store(), Mock::tokens(), node(MAKE_KEY, &[]));
    let check = || {
        let claims = node(CLAIMS_IF_SIGNED, &[&key, tokens.take_call().field("assertion")]);
        assert_eq!(serde_json::from_str::<serde_json::Value>(&claims).unwrap()["iss"], "job@example.test");
    };
    let account = json!({
        "type": "service_account", "client_email": "job@example.test", "private_key": key, "token_uri": tokens.url,
    });
    user_of(&store).file("GOOGLE_APPLICATION_CREDENTIALS", account.to_string()).reads();
    check();

    for key in ["fs.gs.auth.service.account.json.keyfile", "google.cloud.auth.service.account.json.keyfile"] {
        let user = user_of(&store).set(key, "key.json");
        user.is_refused("key.json");
        user.scratch.write("key.json", account.to_string());
        user.reads();
        check();
    }
    let user = user_of(&store).set("fs.gs.token.server.url", &tokens.url);
    let user = user.set("fs.gs.auth.service.account.email", "job@example.test");
    user.set("fs.gs.auth.service.account.private.key", key.replace('\n', "\\n")).reads();
    check();
}

#[test]
fn both_logins_of_gcloud_serve() {
    let (store, tokens) = (Mock::store(), Mock::tokens());
    let answer = json!({"credential": {"access_token": "good-token", "token_expiry": "2100-01-01T00:00:00Z"}});
    let user = user_of(&store).set("fs.gs.token.server.url", &tokens.url).program("gcloud", &answer.to_string());
    let message = user.is_refused("found none");
    assert!(message.contains("GOOGLE_APPLICATION_CREDENTIALS") && message.contains("gcloud-config"), "{message}");

    user.scratch.write("gcloud-config/legacy_credentials/me@example.test/adc.json", "{}");
    let user = user.reads();
    let account = json!({"type": "authorized_user", "client_id": "id", "client_secret": "s", "refresh_token": "1//r"});
    user.scratch.write("gcloud-config/application_default_credentials.json", account.to_string());
    let user = user.reads();
    assert_eq!(tokens.take_call().field("refresh_token"), "1//r");
    assert_eq!(user.scratch.read("gcloud.args").lines().count(), 1);
}

#[test]
fn a_federated_identity_acts_as_a_service_account() {
    let store = Mock::store();
    let service = Mock::start(|call| match (call.field("subject_token"), call.header("authorization")) {
        ("from-outside", _) => (200, json!({"access_token": "federated", "expires_in": 3600}).to_string()),
        (_, "Bearer federated") => {
            (200, json!({"accessToken": "good-token", "expireTime": "2100-01-01T00:00:00Z"}).to_string())
        }
        _ => (400, json!({"error": "invalid_grant"}).to_string()),
    });
    let account = json!({
        "type": "external_account", "audience": "pool", "subject_token_type": "jwt",
        "token_url": service.url, "service_account_impersonation_url": service.url,
        "credential_source": {"file": "subject", "format": {"type": "json", "subject_token_field_name": "id"}},
    });
    let user = user_of(&store).file("GOOGLE_APPLICATION_CREDENTIALS", account.to_string());
    user.scratch.write("subject", r#"{"id": "stale"}"#);
    user.is_refused("invalid_grant");
    user.scratch.write("subject", r#"{"id": "from-outside"}"#);
    user.reads();
}

#[test]
fn a_machine_gives_its_service_account() {
    let (store, metadata) = (Mock::store(), Mock::tokens());
    let user = user_of(&store).env("GCE_METADATA_HOST", metadata.url.trim_start_matches("http://"));
    user.set("fs.gs.auth.type", "COMPUTE_ENGINE").env("CLOUDSDK_AUTH_ACCESS_TOKEN", "passed-over").reads();
    let call = metadata.take_call();
    assert_eq!(call.path, "/computeMetadata/v1/instance/service-accounts/default/token");
    assert_eq!(call.header("metadata-flavor"), "Google");
}

#[test]
fn the_requester_pays_and_brings_a_key() {
    let key = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";
    let store = Mock::start(|call| match call.header("x-goog-user-project") {
        "mine" => mock::object(call),
        _ => (400, String::new()),
    });
    let user = user_of(&store).set("fs.gs.auth.type", "UNAUTHENTICATED").set("fs.gs.encryption.key", key);
    user.is_refused("400");
    user.set("fs.gs.requester.pays.mode", "AUTO").set("fs.gs.project.id", "mine").reads();
    let read = store.calls().pop().unwrap();
    assert_eq!((read.header("x-goog-encryption-key"), read.header("authorization")), (key, ""));
}

#[test]
fn java_classes_are_refused_by_name() {
    let store = Mock::store();
    for (key, value) in [
        ("fs.gs.auth.type", "ACCESS_TOKEN_PROVIDER"),
        ("fs.gs.auth.access.token.provider.impl", "my.Tokens"),
        ("fs.gs.auth.impersonation.service.account.for.user.me", "job@example.test"),
    ] {
        user_of(&store).set(key, value).is_refused(&format!("{key} asks for"));
    }
}
