//! Each source of credentials for Azure. Azurite checks keys and signatures, and a mock checks tokens.

use howdah_testkit::buckets::{self, ACCOUNT, ACCOUNT_KEY};

use crate::mock::Mock;
use crate::support::{TEXT, User, with_object};

const RESOURCE: &str = "https://storage.azure.com/";
const WRONG_KEY: &str = "d3Jvbmc=";

fn user_of(store: &Mock) -> User {
    User::of("abfs://logs@account.localhost/a").set("fs.azure.abfs.endpoint", &store.url)
}

fn with_provider(store: &Mock, class: &str) -> User {
    let user = user_of(store).set("fs.azure.account.auth.type.account.localhost", "OAuth");
    user.set("fs.azure.account.oauth.provider.type", format!("org.apache.hadoop.fs.azurebfs.oauth2.{class}"))
}

#[test]
fn an_accounts_own_key_wins() {
    let bucket = with_object(buckets::azure());
    let user =
        User::with_keys(&bucket).set("fs.azure.account.key", WRONG_KEY).env("AZURE_STORAGE_KEY", WRONG_KEY).reads();
    let message =
        user.set(format!("fs.azure.account.key.{ACCOUNT}.localhost"), "not Base64!").is_refused("not in Base64");
    assert!(!message.contains("not Base64!"));

    let user = User::without_keys(&bucket).set("fs.azure.account.key", "sealed").program("unseal", ACCOUNT_KEY);
    let user = user.set("fs.azure.account.keyprovider", "org.apache.hadoop.fs.azure.ShellDecryptionKeyProvider");
    assert_eq!(
        user.set("fs.azure.shellkeyprovider.script", "unseal -q").reads().scratch.read("unseal.args"),
        "-q sealed\n"
    );
}

#[test]
fn variables_serve_only_their_own_account() {
    let bucket = with_object(buckets::azure());
    let user = User::without_keys(&bucket).env("AZURE_STORAGE_KEY", ACCOUNT_KEY).reads();
    let message = user.env("AZURE_STORAGE_ACCOUNT", "other").is_refused("found none");
    assert!(message.contains("fs.azure.account.key") && message.contains("managed identity"), "{message}");

    let string = format!("AccountName={ACCOUNT};AccountKey={ACCOUNT_KEY};BlobEndpoint={}/{ACCOUNT}", bucket.endpoint());
    User::of(bucket.uri("a")).env("AZURE_STORAGE_CONNECTION_STRING", string).reads();
}

#[test]
fn a_shared_access_signature_reads_writes_and_is_in_no_error() {
    let bucket = with_object(buckets::azure());
    User::without_keys(&bucket).env("AZURE_STORAGE_SAS_TOKEN", format!("?{}", bucket.sas())).reads();
    let user = User::without_keys(&bucket).set("fs.azure.account.auth.type", "SAS");
    let user = user.set("fs.azure.sas.fixed.token", bucket.sas()).env("HADOOP_ROOT_LOGGER", "TRACE").reads();
    let copied = user.run(&["fs", "-cp", &bucket.uri("a"), &bucket.uri("b")]).success();
    assert_eq!(bucket.read("b"), TEXT);

    let user = user.set("fs.azure.abfs.endpoint", "http://127.0.0.1:1").set("fs.azure.io.retry.max.retries", "1");
    for log in [copied.stderr, user.is_refused("127.0.0.1:1")] {
        assert!(!log.contains("sig="), "{log}");
    }
}

#[test]
fn hadoops_token_providers_ask_as_they_do_there() {
    let (store, tokens) = (Mock::store(), Mock::tokens());
    let oauth = |name| format!("fs.azure.account.oauth2.{name}");
    let user = with_provider(&store, "ClientCredsTokenProvider").set(oauth("client.id"), "id");
    user.is_refused("fs.azure.account.oauth2.client.secret is not set");
    user.set(oauth("client.secret"), "a&b=c")
        .set(oauth("client.endpoint"), format!("{}/t/oauth2/token", tokens.url))
        .reads();
    let call = tokens.take_call();
    assert_eq!((call.field("client_secret"), call.field("resource")), ("a&b=c", RESOURCE));

    let user = with_provider(&store, "MsiTokenProvider").set(oauth("msi.endpoint"), &tokens.url);
    user.set(oauth("client.id"), "id").reads();
    let call = tokens.take_call();
    assert_eq!((call.field("client_id"), call.header("metadata")), ("id", "true"));

    let user = with_provider(&store, "WorkloadIdentityTokenProvider").set(oauth("msi.authority"), &tokens.url);
    user.scratch.write("token", "federated");
    user.set(oauth("msi.tenant"), "t").set(oauth("client.id"), "id").set(oauth("token.file"), "token").reads();
    let call = tokens.take_call();
    assert_eq!((call.path.as_str(), call.field("client_assertion")), ("/t/oauth2/v2.0/token", "federated"));

    let user =
        with_provider(&store, "RefreshTokenBasedTokenProvider").set(oauth("refresh.token.endpoint"), &tokens.url);
    user.set(oauth("client.id"), "id").set(oauth("refresh.token"), "again").reads();
    assert_eq!(tokens.take_call().field("refresh_token"), "again");

    with_provider(&store, "Mine").is_refused("fs.azure.account.oauth.provider.type asks for the Java class");
    user_of(&store).set("fs.azure.account.auth.type", "Custom").is_refused("fs.azure.account.auth.type asks for");
}

#[test]
fn an_application_comes_before_az_and_az_before_the_machine() {
    let (store, tokens) = (Mock::store(), Mock::tokens());
    let user = user_of(&store).env("AZURE_POD_IDENTITY_AUTHORITY_HOST", &tokens.url).env("AZURE_CONFIG_DIR", ".");
    let user = user.program("az", r#"{"accessToken": "good-token", "expires_on": 4102444800}"#);
    user.scratch.write("azureProfile.json", "\u{feff}{\"subscriptions\": []}");
    let user = user.reads();
    assert_eq!(tokens.take_call().path, "/metadata/identity/oauth2/token");

    user.scratch.write("azureProfile.json", "\u{feff}{\"subscriptions\": [{\"id\": \"1\"}]}");
    let user = user.reads().env("AZURE_AUTHORITY_HOST", &tokens.url).env("AZURE_CLIENT_ID", "id");
    let user = user.env("AZURE_TENANT_ID", "t").file("AZURE_FEDERATED_TOKEN_FILE", "federated").reads();
    assert_eq!(tokens.take_call().field("client_assertion"), "federated");
    let user = user.env("AZURE_CLIENT_SECRET", "s").reads();
    assert_eq!(tokens.take_call().field("scope"), format!("{RESOURCE}.default"));
    assert_eq!(user.scratch.read("az.args"), format!("account get-access-token --resource {RESOURCE} --output json\n"));
}
