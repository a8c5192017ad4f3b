//! Puts the tests' proxy in front of a server, for benchmarks: `delay LISTEN SERVER MILLISECONDS`.
//!
//! Both addresses are a host and a port. It prints the address that it listens at, and runs until it is killed.

use std::time::Duration;
use std::{env, thread};

use howdah_testkit::buckets::Proxy;

fn main() {
    let args: Vec<String> = env::args().skip(1).collect();
    let [listen, server, milliseconds] = &args[..] else { panic!("usage: delay LISTEN SERVER MILLISECONDS") };
    let proxy = Proxy::start_at(listen, server);
    proxy.stop_logging();
    proxy.set_latency(Duration::from_millis(milliseconds.parse().expect("a number of milliseconds")));
    println!("{}", proxy.address());
    loop {
        thread::park();
    }
}
