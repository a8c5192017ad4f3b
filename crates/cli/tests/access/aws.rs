//! Each source of credentials for S3. MinIO checks the keys that come of it.

use std::time::Duration;

use howdah_testkit::buckets::{self, ACCESS_KEY, Bucket, SECRET_KEY};

use crate::mock::Mock;
use crate::support::{User, with_object};

const PROVIDERS: &str = "fs.s3a.aws.credentials.provider";
const ROLE: &str = "arn:aws:iam::123456789012:role/reader";

fn bucket() -> Bucket {
    with_object(buckets::s3())
}

pub fn keys_as_json(expiration: &str) -> String {
    let keys = format!(r#""AccessKeyId": "{ACCESS_KEY}", "SecretAccessKey": "{SECRET_KEY}""#);
    format!(r#"{{"Version": 1, {keys}, "Expiration": "{expiration}"}}"#)
}

pub const LATE: &str = "2100-01-01T00:00:00+00:00";

pub fn keys_as_profile(name: &str) -> String {
    format!("# A comment\n[{name}]\naws_access_key_id = {ACCESS_KEY}\naws_secret_access_key={SECRET_KEY}\n")
}

#[test]
fn the_first_source_that_is_set_up_decides() {
    let bucket = bucket();
    let own = |name| format!("fs.s3a.bucket.{}.{name}", bucket.name());
    let user = User::without_keys(&bucket).file("AWS_SHARED_CREDENTIALS_FILE", keys_as_profile("default")).reads();
    let user = user.env("AWS_ACCESS_KEY_ID", ACCESS_KEY).env("AWS_SECRET_ACCESS_KEY", "wrong");
    user.is_refused("403");
    let user = user.set("fs.s3a.access.key", ACCESS_KEY).set("fs.s3a.secret.key", SECRET_KEY).reads();
    let user = user.set("fs.s3a.bucket.other.secret.key", "wrong").reads();
    let user = user.set("fs.s3a.session.token", "for-others").set(own("session.token"), " ").reads();
    user.set(own("secret.key"), "wrong").is_refused("403");
}

#[test]
fn variables_or_a_profile_need_no_site_file() {
    let bucket = bucket();
    let object = format!("s3://{}/a", bucket.name());
    let user = User::of(&object).env("AWS_ENDPOINT_URL", bucket.endpoint());
    user.env("AWS_ACCESS_KEY_ID", ACCESS_KEY).env("AWS_SECRET_ACCESS_KEY", SECRET_KEY).reads();

    let services = format!("[services local]\ns3 =\n  endpoint_url = {}\n", bucket.endpoint());
    // Should the section be missed, the other address still keeps the request on this machine.
    let config = format!("[profile work]\nservices = local\nendpoint_url = http://127.0.0.1:1\n{services}");
    let user = User::of(&object).env("AWS_ENDPOINT_URL", "").env("AWS_PROFILE", "work").file("AWS_CONFIG_FILE", config);
    user.file("AWS_SHARED_CREDENTIALS_FILE", keys_as_profile("work")).reads();
}

#[test]
fn emrs_keys_serve_its_scheme() {
    let bucket = bucket();
    let user = User::without_keys(&bucket).set("fs.s3.awsAccessKeyId", ACCESS_KEY);
    let user = user.set("fs.s3.awsSecretAccessKey", SECRET_KEY);
    user.is_refused("found none");
    user.wanting(format!("s3://{}/a", bucket.name()))
        .reads()
        .set("fs.s3.cse.enabled", "true")
        .is_refused("fs.s3.cse.enabled");
}

#[test]
fn a_list_of_providers_is_all_that_is_tried() {
    let user = User::with_keys(&bucket()).set(PROVIDERS, "com.amazonaws.auth.EnvironmentVariableCredentialsProvider");
    assert!(!user.is_refused("AWS_ACCESS_KEY_ID").contains("fs.s3a.session.token"));
    let list = "\n  org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider,\n  my.Keys\n";
    let user = user.set(PROVIDERS, list);
    user.is_refused("fs.s3a.aws.credentials.provider asks for the Java class my.Keys");
    user.set(format!("{PROVIDERS}.mapping"), "my.Keys=org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider").reads();
}

#[test]
fn a_public_bucket_is_read_anonymously() {
    let bucket = bucket();
    let user = User::without_keys(&bucket).set(PROVIDERS, "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider");
    user.is_refused("403");
    let policy = serde_json::json!({"Version": "2012-10-17", "Statement": [{
        "Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"],
        "Resource": [format!("arn:aws:s3:::{}", bucket.name()), format!("arn:aws:s3:::{}/*", bucket.name())],
    }]});
    assert_eq!(bucket.request("PUT", "", &[("policy", "")], policy.to_string().as_bytes()).status(), 204);
    user.reads();
}

#[test]
fn a_missing_credential_says_where_howdah_looked() {
    let bucket = bucket();
    let message = User::without_keys(&bucket).is_refused(&format!("credentials for s3a://{}", bucket.name()));
    for place in ["fs.s3a.access.key", "AWS_ACCESS_KEY_ID", "the profile default", "AWS_EC2_METADATA_DISABLED"] {
        assert!(message.contains(place), "{message}");
    }
    User::without_keys(&bucket).env("AWS_PROFILE", "lost").is_refused("there is no such profile");

    // Off a cloud, the metadata address takes connections nowhere, or never answers.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let user = User::without_keys(&bucket).env("AWS_EC2_METADATA_SERVICE_ENDPOINT", &url);
    user.env("AWS_EC2_METADATA_DISABLED", "false").is_refused(&format!("the instance's role at {url}"));
}

#[test]
fn hadoops_role_is_assumed_with_its_policy() {
    let bucket = bucket();
    let (proxy, via) = bucket.behind_proxy();
    let user = User::with_keys(&via).set(PROVIDERS, "org.apache.hadoop.fs.s3a.auth.AssumedRoleCredentialProvider");
    user.is_refused("fs.s3a.assumed.role.arn is not set");
    let user = user.set("fs.s3a.assumed.role.arn", ROLE).set("fs.s3a.assumed.role.sts.endpoint", bucket.endpoint());
    let user = user.set("fs.s3a.assumed.role.session.duration", "30m").reads();
    assert!(proxy.requests().iter().all(|request| request.header("x-amz-security-token").is_some()));

    let statement = r#"{"Effect": "Allow", "Action": "s3:PutObject", "Resource": "arn:aws:s3:::*"}"#;
    let policy = format!(r#"{{"Version": "2012-10-17", "Statement": [{statement}]}}"#);
    user.set("fs.s3a.assumed.role.policy", policy).is_refused("403");
}

#[test]
fn a_profile_assumes_a_role_with_the_keys_of_another() {
    let bucket = bucket();
    let (proxy, via) = bucket.behind_proxy();
    let role = |name, source| format!("[profile {name}]\nrole_arn = {ROLE}\nsource_profile = {source}\n");
    let config = [role("work", "base"), role("a", "b"), role("b", "a")].concat();
    let user = User::without_keys(&via).env("AWS_ENDPOINT_URL_STS", bucket.endpoint()).file("AWS_CONFIG_FILE", config);
    let user = user.file("AWS_SHARED_CREDENTIALS_FILE", keys_as_profile("base")).env("AWS_PROFILE", "work").reads();
    assert!(proxy.requests().iter().all(|request| request.header("x-amz-security-token").is_some()));
    user.env("AWS_PROFILE", "a").is_refused("source_profile leads back to a");
}

#[test]
fn a_process_or_the_aws_command_gives_a_profiles_keys() {
    let bucket = bucket();
    let user = User::without_keys(&bucket).program("vault", &keys_as_json(LATE));
    let user = user.file("AWS_CONFIG_FILE", "[default]\ncredential_process = vault 'two  words' $HOME\n").reads();
    assert_eq!(user.scratch.read("vault.args"), "two  words $HOME\n");
    let message = user.program("vault", &format!("{SECRET_KEY} is no JSON")).is_refused("expected JSON");
    assert!(!message.contains(SECRET_KEY));

    let user = User::without_keys(&bucket).program("aws", &keys_as_json(LATE)).env("AWS_PROFILE", "sso");
    let user = user.file("AWS_CONFIG_FILE", "[profile sso]\nsso_session = corp\n[sso-session corp]\n").reads();
    assert_eq!(user.scratch.read("aws.args"), "configure export-credentials --format process --profile sso\n");
}

#[test]
fn a_web_identity_is_exchanged_for_keys() {
    let sts = Mock::start(|call| match call.field("WebIdentityToken") {
        "a+b&c" => {
            let keys =
                format!("<AccessKeyId>{ACCESS_KEY}</AccessKeyId><SecretAccessKey>{SECRET_KEY}</SecretAccessKey>");
            (
                200,
                format!(
                    "<Credentials>{keys}<SessionToken></SessionToken><Expiration>{LATE}</Expiration></Credentials>"
                ),
            )
        }
        _ => (400, "<Error><Code>InvalidIdentityToken</Code></Error>".into()),
    });
    let user = User::without_keys(&bucket()).env("AWS_ENDPOINT_URL_STS", &sts.url).env("AWS_ROLE_ARN", ROLE);
    let user = user.file("AWS_WEB_IDENTITY_TOKEN_FILE", "a+b&c\n").reads();
    let call = sts.take_call();
    assert_eq!((call.field("Action"), call.field("RoleArn")), ("AssumeRoleWithWebIdentity", ROLE));
    user.file("AWS_WEB_IDENTITY_TOKEN_FILE", "old").is_refused("400 Bad Request: InvalidIdentityToken");
}

#[test]
fn an_instance_gives_its_role_unless_that_is_turned_off() {
    let service = Mock::start(|call| match (call.path.as_str(), call.header("x-aws-ec2-metadata-token")) {
        ("/latest/api/token", _) if call.method == "PUT" => (200, "session".into()),
        ("/latest/meta-data/iam/security-credentials/", "session") => (200, "reader\n".into()),
        ("/latest/meta-data/iam/security-credentials/reader", "session") => (200, keys_as_json(LATE)),
        _ => (401, String::new()),
    });
    let user = User::without_keys(&bucket()).env("AWS_EC2_METADATA_SERVICE_ENDPOINT", &service.url);
    user.is_refused("turned off");
    assert_eq!(service.calls().len(), 0);
    user.env("AWS_EC2_METADATA_DISABLED", "false").reads();
    assert_eq!(service.calls().len(), 3);
}

#[test]
fn a_containers_keys_are_fetched_again_before_they_expire() {
    let (proxy, bucket) = bucket().behind_proxy();
    let service = Mock::start(|call| match call.header("authorization") {
        "proof" => (200, keys_as_json(&(jiff::Timestamp::now() + Duration::from_secs(1)).to_string())),
        _ => (403, String::new()),
    });
    // Each request outlasts half the life of the keys that it was signed with.
    proxy.set_latency(Duration::from_millis(600));
    let user = User::without_keys(&bucket).env("AWS_CONTAINER_CREDENTIALS_FULL_URI", &service.url);
    user.file("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "proof\n").reads();
    assert!(service.calls().len() >= 2, "{:#?}", proxy.requests());
}
