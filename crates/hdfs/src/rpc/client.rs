//! Calls to one service, with reconnection and failover.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bytes::Bytes;
use hadoop_native::HadoopError;
use hadoop_native::rpc::{RpcCallError, RpcConnection, RpcConnectionSettings};
use hadoop_native::security::{ClientAuth, KerberosServerPrincipal};
use howdah_core::conf::Configuration;
use howdah_core::os::DeferredSignals;
use howdah_core::{Context, Error, ErrorKind, Result};
use parking_lot::Mutex;
use prost::Message;

use super::address::Address;
use super::failure::Failure;
use super::identity::in_container;
use super::service::Service;
use super::{Exception, Identity, Token, authentication_hint, block_on, native_settings, runtime};

/// How long a failover group that has never answered is tried: it may be in the middle of a switch.
const FIRST_CONTACT: Duration = Duration::from_secs(3);
/// The same for servers that answer, and are all standbys or still starting.
const FIRST_CONTACT_WITH_STANDBYS: Duration = Duration::from_secs(20);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// How many answers to one change may be lost before it is given up.
const MOST_LOST_ANSWERS: usize = 5;

/// What to do with a request that a server may have carried out, though no answer came.
#[derive(Clone, Copy, PartialEq, Eq)]
enum IfLost {
    Resend,
    Stop,
}

type Connection = Arc<RpcConnection<()>>;

/// A blocking client of one service. It connects at the first call, and may be shared between threads.
///
/// A service that has never answered fails a call within seconds. One that has is waited for, on whichever of its
/// servers turns active. A call whose answer was lost is sent again, unless it is made through `change`.
pub struct Client {
    service: Service,
    identity: Identity,
    login: Option<Arc<ClientAuth>>,
    principal: Option<KerberosServerPrincipal>,
    settings: hadoop_native::config::Configuration,
    token: Mutex<Option<Token>>,
    /// The open connection, and the index of its address.
    connection: Mutex<Option<(usize, Connection)>>,
    /// The index of the server that answered last.
    active: AtomicUsize,
    has_answered: AtomicBool,
}

impl Client {
    pub(super) fn new(conf: &Configuration, service: Service, token: Option<Token>) -> Result<Self> {
        let identity = Identity::of(conf)?;
        // The transport takes a token file that it cannot read for an empty one.
        Identity::credentials()?;
        let directory = Some(super::NO_CONFIGURATION_DIRECTORY.to_owned());
        Ok(Self {
            login: identity.login()?,
            principal: service.principal_key.map(|key| server_principal(conf, key)).transpose()?.flatten(),
            settings: hadoop_native::config::Configuration::new(directory, Some(native_settings(conf)?))?,
            token: Mutex::new(token),
            connection: Mutex::new(None),
            active: AtomicUsize::new(0),
            has_answered: AtomicBool::new(false),
            identity,
            service,
        })
    }

    /// Calls `method`. An exception from the server becomes an error of the matching [`ErrorKind`].
    pub fn call<R: Message + Default>(&self, method: &str, request: &impl Message) -> Result<R> {
        self.call_or_exception(method, request)?.map_err(Exception::into_error)
    }

    /// Calls `method`, for a caller that acts on the class of the server's exception.
    pub fn call_or_exception<R: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
    ) -> Result<Result<R, Exception>> {
        let answer = self.exchange(method, request, IfLost::Resend)?;
        Ok(answer.expect("a request that is resent ends with an answer or an error"))
    }

    /// Calls a `method` that must not take effect twice. Gives `None` if a server got the request and no answer came.
    pub(crate) fn call_once<R: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
    ) -> Result<Option<Result<R, Exception>>> {
        self.exchange(method, request, IfLost::Stop)
    }

    /// Calls a `method` that must not take effect twice. If its answer is lost, `look` finds out whether it did take
    /// effect, and if so gives the answer. Otherwise the request is sent again.
    pub(crate) fn change<R: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
        look: impl Fn() -> Result<Option<R>>,
    ) -> Result<Result<R, Exception>> {
        let look = || look().context(|| format!("cannot tell whether {method} took effect"));
        for lost in 0..MOST_LOST_ANSWERS {
            match self.call_once(method, request)? {
                // A request that waited in the server's queue may have taken effect since the last look.
                Some(Err(exception)) if lost > 0 => return Ok(look()?.ok_or(exception)),
                Some(answer) => return Ok(answer),
                None => {
                    if let Some(answer) = look()? {
                        return Ok(Ok(answer));
                    }
                }
            }
        }
        Err(Error::msg(format!("the {} at {} does not answer {method}", self.service.name, self.describe())))
    }

    fn exchange<R: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
        if_lost: IfLost,
    ) -> Result<Option<Result<R, Exception>>> {
        let reply = match self.send(method, &request.encode_length_delimited_to_vec(), if_lost)? {
            Some(Ok(reply)) => reply,
            Some(Err(exception)) => return Ok(Some(Err(exception))),
            None => return Ok(None),
        };
        let name = self.service.name;
        let answer = R::decode_length_delimited(reply).context(|| format!("the {name}'s answer to {method}"))?;
        Ok(Some(Ok(answer)))
    }

    /// Whom the calls are made as.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// The `host:port` that answered last, or else the first one configured.
    pub fn address(&self) -> &str {
        &self.active().socket
    }

    /// The `host:port` that is configured first, which names the service whichever server is active.
    pub fn first_address(&self) -> &str {
        &self.service.addresses[0].socket
    }

    /// The address that answered last, with the setting and file that it came from.
    pub fn describe(&self) -> String {
        self.active().to_string()
    }

    /// The server's configured Kerberos principal, with `_HOST` filled in. The ResourceManager's renews a job's tokens.
    pub fn principal(&self) -> Option<String> {
        let Some(KerberosServerPrincipal::Configured(principal)) = &self.principal else { return None };
        Some(principal.replace("_HOST", &self.active().host().to_ascii_lowercase()))
    }

    /// Uses `token` for later connections. The ResourceManager replaces an application master's from time to time.
    pub fn set_token(&self, token: Token) {
        *self.token.lock() = Some(token);
    }

    /// Whether any call has been answered.
    pub fn has_answered(&self) -> bool {
        self.has_answered.load(Relaxed)
    }

    /// The service name that a token for this service must carry.
    pub(crate) fn token_service(&self) -> String {
        self.token_service_of(self.active())
    }

    fn token_service_of(&self, address: &Address) -> String {
        self.service.token_service.clone().unwrap_or_else(|| self.settings.token_service(&address.socket))
    }

    fn active(&self) -> &Address {
        &self.service.addresses[self.active.load(Relaxed)]
    }

    /// Goes round the servers until one answers, or patience runs out.
    fn send(&self, method: &str, request: &[u8], if_lost: IfLost) -> Result<Option<Result<Bytes, Exception>>> {
        let Service { name, addresses, .. } = &self.service;
        let started = Instant::now();
        let mut pause = FIRST_PAUSE;
        let mut warned = false;
        loop {
            let mut causes = Vec::new();
            let mut met_standby = false;
            let first = self.active.load(Relaxed);
            for index in (0..addresses.len()).map(|step| (first + step) % addresses.len()) {
                let address = &addresses[index];
                match self.try_server(runtime()?, index, method, request) {
                    Ok(reply) => return Ok(Some(self.answered(index, Ok(reply)))),
                    Err(Failure::Thrown(exception)) => return Ok(Some(self.answered(index, Err(exception)))),
                    Err(Failure::Refused(error)) => return Err(self.refusal(address, &error)),
                    Err(Failure::Lost(_)) if if_lost == IfLost::Stop => return Ok(None),
                    Err(Failure::Absent(cause) | Failure::Lost(cause)) => causes.push(format!("{address}: {cause}")),
                    Err(Failure::NotReady(cause)) => {
                        met_standby = true;
                        causes.push(format!("{address}: {cause}"));
                    }
                }
            }
            let message = format!("cannot reach the {name} at {}", causes.join(", nor at "));
            if started.elapsed() >= self.patience(met_standby) {
                return Err(
                    Error::msg(message).with_hint("check that the cluster is running and that the address is right")
                );
            }
            if pause == LONGEST_PAUSE {
                // A caller that puts signals off until it has cleaned up must not be held for minutes.
                if let Some(signal) = DeferredSignals::pending() {
                    return Err(Error::new(ErrorKind::Cancelled, format!("interrupted by {signal}: {message}")));
                }
                if !warned {
                    warned = true;
                    log::warn!(target: "ipc.Client", "{message}; still trying");
                }
            }
            std::thread::sleep(pause);
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    fn patience(&self, met_standby: bool) -> Duration {
        let limit = if self.has_answered() || in_container() {
            Duration::MAX
        } else if met_standby {
            FIRST_CONTACT_WITH_STANDBYS
        } else if self.service.addresses.len() > 1 {
            FIRST_CONTACT
        } else {
            Duration::ZERO
        };
        limit.min(self.service.patience)
    }

    fn answered<T>(&self, index: usize, answer: T) -> T {
        self.active.store(index, Relaxed);
        self.has_answered.store(true, Relaxed);
        answer
    }

    fn refusal(&self, address: &Address, error: &HadoopError) -> Error {
        let cause = match error {
            HadoopError::GSSAPIError(_, _, cause) => cause.clone(),
            other => other.to_string(),
        };
        let message = format!("cannot authenticate to the {} at {address}: {cause}", self.service.name);
        Error::new(ErrorKind::PermissionDenied, message).with_hint(authentication_hint(&cause))
    }

    fn try_server(
        &self,
        runtime: &tokio::runtime::Handle,
        index: usize,
        method: &str,
        request: &[u8],
    ) -> Result<Bytes, Failure> {
        let connection = self.connect(runtime, index)?;
        let failure = match block_on(runtime, connection.call(method, request)) {
            Ok(reply) => return Ok(reply),
            Err(RpcCallError::UnrelatedFatal(error)) => Failure::Lost(error.to_string()),
            Err(error) if error.can_retry_after_disconnect(false) => Failure::from(error.into_error()),
            Err(error) => match Failure::from(error.into_error()) {
                Failure::Absent(cause) => Failure::Lost(cause),
                other => other,
            },
        };
        if matches!(failure, Failure::Absent(_) | Failure::Lost(_)) {
            // A connection whose call timed out still looks alive.
            self.connection.lock().take_if(|(_, open)| Arc::ptr_eq(open, &connection));
        }
        Err(failure)
    }

    fn connect(&self, runtime: &tokio::runtime::Handle, index: usize) -> Result<Connection, HadoopError> {
        let mut cached = self.connection.lock();
        if let Some((_, open)) = cached.as_ref().filter(|(at, open)| *at == index && open.is_alive()) {
            return Ok(Arc::clone(open));
        }
        let address = &self.service.addresses[index];
        let options = RpcConnectionSettings {
            protocol: self.service.protocol,
            token_kind: self.service.token_kind,
            token_service: &self.token_service_of(address),
            token_service_aliases: std::slice::from_ref(&address.socket),
            effective_user: self.identity.effective_user.clone(),
            auth: self.login.clone(),
            token: self.token.lock().clone(),
            server_principal: self.principal.clone(),
        };
        let connecting = RpcConnection::connect(&address.socket, options, None, &self.settings, runtime);
        let connection = Arc::new(block_on(runtime, connecting)?);
        *cached = Some((index, Arc::clone(&connection)));
        Ok(connection)
    }
}

/// Sleeps before another try. A caller that puts signals off until it has cleaned up must not be held for minutes, so
/// a pause as long as a second fails once a signal has come.
pub(crate) fn pause(length: Duration) -> Result {
    if let Some(signal) = DeferredSignals::pending().filter(|_| length >= Duration::from_secs(1)) {
        return Err(Error::new(ErrorKind::Cancelled, format!("interrupted by {signal}")));
    }
    std::thread::sleep(length);
    Ok(())
}

/// The identity that a server must prove: the principal in `key`, or else any that matches `key.pattern`.
fn server_principal(conf: &Configuration, key: &str) -> Result<Option<KerberosServerPrincipal>> {
    let setting = |key: &str, default| Ok::<_, Error>(conf.get_or(key, default)?.trim().to_owned());
    // Only the NameNode's pattern has a default in Hadoop.
    let pattern = setting(&format!("{key}.pattern"), if key.starts_with("dfs.") { "*" } else { "" })?;
    Ok(match setting(key, "")? {
        principal if !principal.is_empty() => Some(KerberosServerPrincipal::Configured(principal)),
        _ if !pattern.is_empty() => Some(KerberosServerPrincipal::Pattern(pattern)),
        _ => None,
    })
}
