//! The client against a scripted server on loopback. The `production` suite tests TLS and Kerberos against Hadoop.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};

use super::*;

/// Gives one of `answers`, each a status with any headers and a body, to each connection. Returns the server's URL and
/// the requests that it saw.
fn serve(answers: &'static [(&str, &str)]) -> (String, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/page", listener.local_addr().unwrap());
    let server = thread::spawn(move || {
        let mut requests = Vec::new();
        for (head, body) in answers {
            let (mut socket, _) = listener.accept().unwrap();
            let lines = BufReader::new(&socket).lines().map(Result::unwrap);
            requests.push(lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"));
            write!(socket, "HTTP/1.1 {head}\r\nConnection: close\r\n\r\n{body}").unwrap();
        }
        requests
    });
    (url, server)
}

fn client(timeout: Duration) -> Client {
    // Plain HTTP must not need the trust store.
    Client::new(&Configuration::from_pairs([(trust_store::LOCATION, "/missing")]), timeout).unwrap()
}

#[test]
fn the_cookie_returns_only_to_the_server_that_gave_it() {
    let client = client(Duration::from_secs(60));
    let (giver, givers) = serve(&[("200 OK\r\nSet-Cookie: hadoop.auth=\"u=a&s=b\"; HttpOnly", "one"), ("200 OK", "")]);
    let (other, others) = serve(&[("200 OK", "")]);
    assert_eq!(client.get(&giver).unwrap(), b"one");
    client.get(&giver).unwrap();
    client.get(&other).unwrap();
    let requests = givers.join().unwrap();
    assert!(requests[0].starts_with("GET /page?user.name="), "{requests:?}");
    assert!(requests[1].lines().any(|line| line == "cookie: hadoop.auth=\"u=a&s=b\""), "{requests:?}");
    assert!(!others.join().unwrap()[0].contains("cookie"));
}

#[test]
fn errors_name_the_url_and_the_cause() {
    let patient = client(Duration::from_secs(60));
    let (url, server) = serve(&[
        ("307 Temporary Redirect\r\nLocation: /elsewhere", ""),
        ("403 Forbidden", r#"{"RemoteException":{"message":"ann may not"}}"#),
    ]);
    let expected = format!("{url} answered 307 Temporary Redirect, and howdah does not follow it to /elsewhere");
    assert_eq!(patient.get(&url).unwrap_err().message(), expected);
    let refused = patient.get(&url).unwrap_err();
    assert_eq!(refused.message(), format!("{url} answered 403 Forbidden: ann may not"));
    assert_eq!(refused.kind(), ErrorKind::PermissionDenied);
    server.join().unwrap();

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", silent.local_addr().unwrap());
    let error = client(Duration::from_millis(50)).get(&url).unwrap_err();
    assert_eq!(error.message(), format!("{url}: the server did not answer in time"));
}
