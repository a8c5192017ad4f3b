//! The daemons as a whole: in what order they start, and what happens when one ends or the user asks for a fault.

use std::collections::HashMap;
use std::time::Instant;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};

use super::control::{Action, Caller, Listener, Request};
use super::daemons::{Daemon, Role};
use super::directory::SandboxDir;
use super::processes::{Processes, START_LIMIT};
use super::{Shape, hdfs};

/// A daemon that has been started again, and whoever waits for it to be ready.
struct Restart {
    daemon: Daemon,
    started: Instant,
    caller: Caller,
}

pub(super) struct Cluster<'a> {
    processes: Processes<'a>,
    daemons: Vec<Daemon>,
    /// The name of the active one of each pair.
    active: HashMap<Role, String>,
    restarts: Vec<Restart>,
}

impl<'a> Cluster<'a> {
    pub(super) fn new(processes: Processes<'a>, daemons: Vec<Daemon>) -> Self {
        Self { processes, daemons, active: HashMap::new(), restarts: Vec::new() }
    }

    /// Starts every daemon, and returns when the cluster takes work.
    pub(super) fn start(&mut self, dir: &SandboxDir, conf: &Configuration, shape: Shape) -> Result {
        self.start_all(&[Role::ResourceManager])?;
        hdfs::format(&mut self.processes, dir, shape.failover)?;
        self.start_all(&[Role::NameNode, Role::DataNode, Role::NodeManager])?;
        self.activate_pairs()?;
        self.wait_for_all(&[Role::DataNode, Role::NameNode])?;
        hdfs::make_directories(conf).context(|| "cannot prepare HDFS")?;
        self.start_all(&[Role::HistoryServer])?;
        self.wait_for_all(&[Role::NodeManager, Role::ResourceManager, Role::HistoryServer])
    }

    fn start_all(&mut self, roles: &[Role]) -> Result {
        for daemon in self.daemons.iter().filter(|daemon| roles.contains(&daemon.role)) {
            self.processes.start(&daemon.name, daemon.role.class(), &daemon.args)?;
        }
        Ok(())
    }

    fn wait_for_all(&mut self, roles: &[Role]) -> Result {
        for daemon in self.daemons.iter().filter(|daemon| roles.contains(&daemon.role)) {
            self.processes
                .wait_for(&daemon.name, |processes| is_ready(daemon, &self.daemons, &self.active, processes))?;
        }
        Ok(())
    }

    /// In each pair that has no active daemon, makes the first that is awake active.
    fn activate_pairs(&mut self) -> Result {
        for daemon in &self.daemons {
            let Some(paired) = daemon.paired else { continue };
            let former = self.active.get(&daemon.role);
            if former.is_some_and(|name| self.processes.is_running(name)) || !self.processes.is_awake(&daemon.name) {
                continue;
            }
            let name = &daemon.name;
            self.processes.wait_for(name, |processes| processes.read_log(name).contains(paired.standby_line))?;
            self.processes.run("admin", paired.admin, &["-transitionToActive", "--forceactive", paired.id])?;
            if let Some(former) = self.active.insert(daemon.role, name.clone()) {
                log::info!(target: "howdah.Sandbox", "{former} ended; {name} is active");
            }
        }
        Ok(())
    }

    /// Serves requests until a signal comes, or a daemon ends unasked and no other can take over.
    pub(super) fn watch(&mut self, listener: &Listener) -> Result {
        loop {
            if let Some((name, status)) = self.processes.pause()? {
                self.on_exit(&name, self.processes.failure(&name, &format!("ended with {status}")))?;
            }
            if let Some((request, caller)) = listener.next_request() {
                self.serve(&request, caller)?;
            }
            self.answer_restarts();
        }
    }

    fn on_exit(&mut self, name: &str, failure: Error) -> Result {
        if let Some(index) = self.restarts.iter().position(|restart| restart.daemon.name == name) {
            self.restarts.remove(index).caller.answer(Err(failure));
            return Ok(());
        }
        let ended = self.find(name)?;
        let can_take_over = |other: &Daemon| other.role == ended.role && self.processes.is_running(&other.name);
        if ended.paired.is_some() && self.daemons.iter().any(can_take_over) {
            return self.activate_pairs();
        }
        Err(failure)
    }

    fn find(&self, name: &str) -> Result<Daemon> {
        if let Some(daemon) = self.daemons.iter().find(|daemon| daemon.name == name) {
            return Ok(daemon.clone());
        }
        let names: Vec<_> = self.daemons.iter().map(|daemon| daemon.name.as_str()).collect();
        Err(Error::usage(format!("the sandbox has no daemon {name:?}"))
            .with_hint(format!("it has {}", names.join(", "))))
    }

    /// An error that concerns only the request goes to the caller. Any other ends the sandbox.
    fn serve(&mut self, request: &Request, caller: Caller) -> Result {
        let daemon = match self.find(&request.daemon) {
            Ok(daemon) => daemon,
            Err(error) => {
                caller.answer(Err(error));
                return Ok(());
            }
        };
        log::info!(target: "howdah.Sandbox", "{request}");
        let outcome = match request.action {
            Action::Stop | Action::Restart => self.processes.kill(&daemon.name),
            Action::Freeze => self.processes.set_frozen(&daemon.name, true),
            Action::Thaw => self.processes.set_frozen(&daemon.name, false),
        };
        self.activate_pairs()?;
        if request.action == Action::Restart && outcome.is_ok() {
            // It comes back as a standby, even if it was the last to be active.
            self.active.retain(|_, name| *name != daemon.name);
            self.processes.start(&daemon.name, daemon.role.class(), &daemon.args)?;
            self.activate_pairs()?;
            // Other requests are served meanwhile: this daemon may be waiting for one that is still stopped.
            self.restarts.push(Restart { daemon, started: Instant::now(), caller });
        } else {
            caller.answer(outcome);
        }
        Ok(())
    }

    fn answer_restarts(&mut self) {
        for restart in std::mem::take(&mut self.restarts) {
            let name = &restart.daemon.name;
            if !self.processes.is_running(name) {
                restart.caller.answer(Err(Error::msg(format!("{name} was stopped before it was ready"))));
            } else if is_ready(&restart.daemon, &self.daemons, &self.active, &self.processes) {
                restart.caller.answer(Ok(()));
            } else if restart.started.elapsed() > START_LIMIT {
                restart.caller.answer(Err(self.processes.never_ready(name)));
            } else {
                self.restarts.push(restart);
            }
        }
    }
}

/// A master is ready only when every worker that is awake has joined it.
fn is_ready(daemon: &Daemon, all: &[Daemon], active: &HashMap<Role, String>, processes: &Processes) -> bool {
    let log = processes.read_log(&daemon.name);
    let standby = daemon.paired.filter(|_| active.get(&daemon.role) != Some(&daemon.name));
    if !log.contains(standby.map_or(daemon.role.ready_line(), |paired| paired.standby_line)) {
        return false;
    }
    let Some((worker, joined_line)) = daemon.role.workers() else { return true };
    // DataNodes report to both NameNodes, but NodeManagers only to the active ResourceManager.
    if standby.is_some() && worker == Role::NodeManager {
        return true;
    }
    let workers = all.iter().filter(|other| other.role == worker && processes.is_awake(&other.name));
    log.matches(joined_line).count() >= workers.count()
}
