//! The NameNode makes a change, and its answer never arrives.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use howdah_store::{CreateOptions, Files, Path};
use howdah_testkit::{Scratch, sandbox};

/// Stands before the NameNode, and hangs up in place of the next answer to each doomed method.
struct Relay {
    address: String,
    doomed: Arc<Mutex<Vec<&'static str>>>,
}

impl Relay {
    fn before(name_node: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self { address: listener.local_addr().unwrap().to_string(), doomed: Arc::default() };
        let doomed = Arc::clone(&relay.doomed);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                Self::serve(client, TcpStream::connect(&name_node).unwrap(), Arc::clone(&doomed));
            }
        });
        relay
    }

    fn serve(client: TcpStream, server: TcpStream, doomed: Arc<Mutex<Vec<&'static str>>>) {
        let (to_client, to_server) = (client.try_clone().unwrap(), server.try_clone().unwrap());
        let is_answer_doomed = Arc::new(AtomicBool::new(false));
        let doom_answer = Arc::clone(&is_answer_doomed);
        thread::spawn(move || {
            copy_while(client, to_server, |request| {
                let mut doomed = doomed.lock().unwrap();
                let is_called = |method: &&str| memchr::memmem::find(request, method.as_bytes()).is_some();
                if let Some(index) = doomed.iter().position(is_called) {
                    doomed.remove(index);
                    doom_answer.store(true, SeqCst);
                }
                true
            });
        });
        thread::spawn(move || copy_while(server, to_client, |_| !is_answer_doomed.load(SeqCst)));
    }

    /// Runs `action`, and asserts that it lost an answer to each of `methods`.
    #[track_caller]
    fn losing<T>(&self, methods: &[&'static str], action: impl FnOnce() -> T) -> T {
        self.doomed.lock().unwrap().extend(methods);
        let result = action();
        assert_eq!(*self.doomed.lock().unwrap(), [""; 0]);
        result
    }
}

fn copy_while(mut from: TcpStream, mut to: TcpStream, may_pass: impl Fn(&[u8]) -> bool) {
    let mut buffer = [0; 1 << 16];
    while let Ok(count @ 1..) = from.read(&mut buffer) {
        if !may_pass(&buffer[..count]) || to.write_all(&buffer[..count]).is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Both);
}

#[test]
fn each_change_is_made_once_and_succeeds() {
    let files = Files::new(&crate::configuration()).unwrap();
    let relay = Relay::before(files.default_root().authority().unwrap().to_owned());
    let root = sandbox::shared().upload(&Scratch::new(), &[]);
    let directory = Path::parse(format!("hdfs://{}{root}", relay.address)).unwrap();
    let hdfs = files.of(&directory).unwrap();
    let [a, b, c] = ["a", "b", "c"].map(|name| directory.join(name));

    relay.losing(&["create", "addBlock", "complete"], || hdfs.write(&a, b"one", CreateOptions::default())).unwrap();
    let mut appending = relay.losing(&["append", "updatePipeline"], || hdfs.append(&a)).unwrap();
    appending.write_all(b"two").unwrap();
    appending.close().unwrap();
    relay.losing(&["rename2"], || hdfs.rename(&a, &b)).unwrap();
    hdfs.write(&c, b"three", CreateOptions::default()).unwrap();
    // A failure stays one: the file that is in the way is not taken for our own.
    relay.losing(&["create"], || hdfs.write(&c, b"", CreateOptions::default())).unwrap_err();
    relay.losing(&["rename2"], || hdfs.rename(&b, &c)).unwrap_err();
    relay.losing(&["concat"], || hdfs.concat(&b, &[c])).unwrap();
    assert_eq!(hdfs.read(&b).unwrap(), b"onetwothree");
    assert!(relay.losing(&["truncate"], || hdfs.truncate(&b, 6)).unwrap());
    assert_eq!(hdfs.read(&b).unwrap(), b"onetwo");
    assert!(relay.losing(&["delete"], || hdfs.delete(&b, false)).unwrap());
    assert_eq!(hdfs.list(&directory).unwrap(), []);
}
