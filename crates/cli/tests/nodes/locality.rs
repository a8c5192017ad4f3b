//! Whether tasks run on the hosts that hold their blocks.

use crate::clients::{Client, Clients};
use crate::job;
use crate::plan::Layout;

const INPUT: &str = "/faults/scattered";
const FILES: usize = 6;

/// Prints where each client's tasks ran, and says whether most of howdah's map containers were beside their blocks.
pub fn measure(clients: &Clients) -> bool {
    clients.hadoop(&["fs", "-mkdir", "-p", INPUT]).success();
    // A job in one container asks for a host only if that holds 16 MiB of its input.
    let content = format!("{}\n", "x".repeat(1023)).repeat(17 << 10);
    let mut holders = Vec::new();
    for file in 0..FILES {
        let path = format!("{INPUT}/{file}");
        // With one replica, chance alone puts a third of the tasks beside their blocks.
        let put = ["fs", "-Ddfs.replication=1", "-Ddfs.blocksize=33554432", "-put", "-", &path];
        clients.run_with_input(Client::Hadoop, &put, content.as_bytes()).success();
        holders.push(clients.hadoop(&["locate", &path]).success().text().trim().to_owned());
    }

    let [near, _] = [Client::Howdah, Client::Hadoop].map(|client| {
        let (hosts, counted) = hosts_of_tasks(clients, client, Layout::ManyContainers, INPUT);
        let is_near = |(file, host): &&(usize, String)| holders[*file] == *host;
        let near = hosts.iter().filter(is_near).count();
        let name = client.name();
        println!("{name}, many containers: {near} of {FILES} map tasks ran beside their block ({counted} counted as data-local)");
        near
    });

    let mut masters_near = 0;
    for (file, holder) in holders.iter().enumerate() {
        let (hosts, _) = hosts_of_tasks(clients, Client::Howdah, Layout::OneContainer, &format!("{INPUT}/{file}"));
        masters_near += usize::from(hosts[0].1 == *holder);
    }
    println!("howdah, one container: {masters_near} of {FILES} masters ran beside their job's only block");
    near * 3 >= FILES * 2
}

/// Runs a map task for each file. Returns each file's number with its task's host, and Hadoop's count of local tasks.
fn hosts_of_tasks(clients: &Clients, client: Client, layout: Layout, input: &str) -> (Vec<(usize, String)>, i64) {
    const OUTPUT: &str = "/faults/hosts-of-tasks";
    const MAPPER: &str = "sh -c 'cat >/dev/null; echo ${mapreduce_map_input_file##*/} $(hostname)'";
    let mut args = vec!["streaming".to_owned()];
    args.extend(job::options(client, layout));
    args.extend(["-input", input, "-output", OUTPUT, "-mapper", MAPPER, "-numReduceTasks", "0"].map(String::from));
    let counters = clients.run_with_input(client, &args, b"").success().counters();
    let counted = counters.iter().find(|((_, name), _)| name == "Data-local map tasks").map_or(0, |(_, count)| *count);

    let lines = clients.hadoop(&["fs", "-cat", &format!("{OUTPUT}/part-*")]).success().text();
    clients.hadoop(&["fs", "-rm", "-r", OUTPUT]).success();
    let mut hosts = Vec::new();
    for line in lines.lines() {
        let (file, host) = line.trim().split_once(' ').unwrap();
        hosts.push((file.parse().unwrap(), host.to_owned()));
    }
    (hosts, counted)
}
