//! Tests of what is masked, and of what is not.

use super::*;

#[test]
fn secrets_are_masked_in_every_form() {
    let cases = [
        ("run --password SEK -v", "run --password # -v"),
        ("run --api-key 'S E K' x", "run --api-key '#' x"),
        (r#"["--password","SEK","in"]"#, r##"["--password","#","in"]"##),
        ("postgres://me:p@SEK@h/db", "postgres://me:#@h/db"),
        ("x postgres://me:a/SEK@h/db y", "x postgres://me:#@h/db y"),
        (r#"{"password":"S\"EK","a":1}"#, r##"{"password":"#","a":1}"##),
        ("{'token': 1234}", "{'token': #}"),
        ("A=1 DB_PASSWORD=a -SEK B=2", "A=1 DB_PASSWORD=# B=2"),
        ("PGPASS=$EK", "PGPASS=#"),
        ("env STRIPE_KEY=SEK", "env STRIPE_KEY=#"),
        ("db=Server=h;Uid=me;Pwd=SEK", "db=Server=h;Uid=me;Pwd=#"),
        ("psql 'host=h password=SEK'", "psql 'host=h password=#"),
        ("sh -c 'token=SEKSEK1", "sh -c 'token=#"),
        ("curl -H 'Authorization: Bearer SEKSEK' x", "curl -H 'Authorization: Bearer #' x"),
        (r#"{"Authorization": "Basic SEKSEK=="}"#, r##"{"Authorization": "Basic #"}"##),
        ("curl -H 'X-Api-Key: SEKSEK' x", "curl -H 'X-Api-Key: #' x"),
        ("api.header=Bearer SEKSEK", "api.header=Bearer #"),
        ("curl -u me:SEK x", "curl -u me:# x"),
    ];
    for (text, masked) in cases {
        assert_eq!(redact_arguments([text]), [masked.replace('#', MASK)]);
    }
    assert_eq!(redact_arguments(["--password", "SEK", "in"]), ["--password", MASK, "in"]);
}

#[test]
fn code_is_not_taken_for_a_secret() {
    let texts = [
        "awk '{token=$1; print token}'",
        "awk 'BEGIN{pass=1; exit 3}'",
        "awk -v n_pass=0 '{pass=pass+1; token=tolower($1); secret=0}'",
        "sh -c 'PASS=0; run --pass 2'",
        "python3 -c 'token = line.split(); token=word; password=fields[2]; d={\"token\": w}'",
        "grep 'Authorization: Bearer' -",
        "sh -c 'curl -H \"Authorization: Bearer $KEY\" -u me:$PW'",
        "docker run -u 1000:1000 x",
        "awk 'token==1'",
        "grep -v password=",
        "grep -v 'password=' list",
        "run --password \"$P\" --password-file p",
        "hdfs://nn:8020/home/me@corp",
        "bypass=1",
    ];
    assert_eq!(redact_arguments(texts), texts);
    let stored = "awk '{token=%241; pass=1%0Aprint token}'";
    assert_eq!(Secrets::default().redact_setting("stream.map.streamprocessor", stored), stored);
}

#[test]
fn any_text_can_be_masked() {
    let pieces = [
        "--token", "pass", "=", ":", "://", "@", "/", "\\", "'", "\"", " ", ",", "é", "1", "$", "%C3", "%A9", "+",
        "-u", "Bearer",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..5000 {
        let text: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let mut forms = vec![redact_arguments([&text]).concat(), redact_arguments(["-cmdenv", &text]).remove(1)];
        for key in ["stream.map.streamprocessor", "mapreduce.map.env"] {
            forms.push(Secrets::default().redact_setting(key, &text));
        }
        for masked in forms {
            assert!(masked == text || masked.contains(MASK) && !masked.contains('\u{fffd}'), "{text}");
        }
    }
}

#[test]
fn a_command_that_hadoop_has_encoded_is_masked() {
    let masked = Secrets::default().redact_setting("stream.map.streamprocessor", "run+--password%3Da%2Bb+--fast");
    assert_eq!(masked, format!("run+--password%3D{MASK}+--fast"));
}

#[test]
fn a_command_line_shows_no_value_of_a_variable() {
    let cases = [
        (["-cmdenv", "A=x"], "A=#"),
        (["--cmdenv", "A=x  B= C=y=z"], "A=#  B= C=#"),
        (["-cmdenv", "Q=x where a=1"], "Q=#"),
        (["-D", "mapreduce.map.env=A=1,2, B=3"], "mapreduce.map.env=A=#, B=#"),
        (["-jobconf", "mapred.reduce.child.env=A=1"], "mapred.reduce.child.env=A=#"),
        (["x", "-Dstream.addenvironment=A=1 2 B=3"], "-Dstream.addenvironment=A=# B=#"),
        (["x", "--D=yarn.app.mapreduce.am.env.A=1,B=2"], "--D=yarn.app.mapreduce.am.env.A=#"),
        (["x", "--cmdenv=A=1"], "--cmdenv=A=#"),
        (["-D", "app.env.region=eu"], "app.env.region=eu"),
    ];
    for (words, masked) in cases {
        assert_eq!(redact_arguments(words), [words[0], &masked.replace('#', MASK)]);
    }
}

#[test]
fn a_variable_is_shown_on_request() {
    for (shown, masked) in
        [("", "A=#,B=#,API_TOKEN=#"), ("A, API_TOKEN", "A=1,B=#,API_TOKEN=c"), ("*", "A=1,B=a;Pwd=#,API_TOKEN=#")]
    {
        let conf = Configuration::from_pairs([(SHOWN, shown), ("mapreduce.map.env", "A=1,B=a;Pwd=b,API_TOKEN=c")]);
        assert_eq!(conf.redacted().raw("mapreduce.map.env").unwrap(), masked.replace('#', MASK));
    }
}

#[test]
fn a_log_loses_the_values_of_variables_and_stays_readable() {
    let conf = Configuration::from_pairs([
        ("stream.addenvironment", "LC_ALL=C PYTHONPATH=lib DAY=2027-01-04 ID=sk_live_1 DB=Uid=me;Pwd=sesame;A=1"),
        ("mapreduce.job.name", "load 2027-01-04"),
    ]);
    let log = "Cannot open lib/C.py on 2027-01-04 with sk_live_1 or sesame; LC_ALL=C XLC_ALL=C LC_ALL=C1";
    let masked = "Cannot open lib/C.py on 2027-01-04 with # or #; LC_ALL=# XLC_ALL=C LC_ALL=C1";
    assert_eq!(String::from_utf8_lossy(&Secrets::of(&conf).hide_values(log.as_bytes())), masked.replace('#', MASK));
}

#[test]
fn the_keys_of_object_stores_are_masked() {
    let keys = [
        "fs.s3a.bucket.logs.secret.key",
        "fs.s3a.session.token",
        "fs.s3a.server-side-encryption.key",
        "fs.s3.awsSecretAccessKey",
        "fs.gs.auth.service.account.private.key",
        "google.cloud.auth.refresh.token",
        "fs.azure.account.key.a.dfs.core.windows.net",
        "fs.azure.sas.fixed.token.a.dfs.core.windows.net",
        "fs.azure.encryption.encoded.client-provided-key.a.dfs.core.windows.net",
    ];
    assert_eq!(keys.iter().find(|key| !is_secret(key)), None);
    assert!(is_secret("AZURE_STORAGE_CONNECTION_STRING") && !is_secret("fs.s3a.endpoint"));

    let signature = "c2lnbmF0dXJlLW9mLWEtdGVzdA%3D%3D";
    for field in ["sig", "X-Amz-Signature"] {
        let masked = redact_arguments([format!("curl 'https://host/a?se=1&{field}={signature}&sp=r'")]);
        assert_eq!(masked, [format!("curl 'https://host/a?se=1&{field}={MASK}&sp=r'")]);
    }
    assert_eq!(redact_arguments(["sig=signal.SIGTERM"]), ["sig=signal.SIGTERM"]);
}

#[test]
fn the_fixed_start_of_a_pattern_is_in_all_its_matches() {
    let cases =
        [("secret$", "secret"), ("fs.s3.*key", "fs"), ("keys?", "key"), ("ab{0,1}", "a"), ("a|b", ""), ("(?i)pin", "")];
    for (pattern, start) in cases {
        assert_eq!(fixed_start(pattern), start);
    }
}
