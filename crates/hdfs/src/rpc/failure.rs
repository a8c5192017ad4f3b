//! Why a call failed, and whether another try can help.

use hadoop_native::HadoopError;
use howdah_core::{Error, ErrorKind};

/// A Java exception that a server answered with.
#[derive(Clone, Debug)]
pub struct Exception {
    /// The class's name without its package, such as `ApplicationNotFoundException`.
    pub class: String,
    /// The message, without the stack trace.
    pub message: String,
}

impl Exception {
    pub(crate) fn new(class: &str, text: &str) -> Self {
        let message = text.split("\n\tat ").next().unwrap_or(text).trim();
        Self { class: class.rsplit(['.', '$']).next().unwrap_or(class).to_owned(), message: message.to_owned() }
    }

    /// The exception as an error of the matching kind.
    pub fn into_error(self) -> Error {
        let kind = match self.class.as_str() {
            "FileNotFoundException" | "ApplicationNotFoundException" => ErrorKind::NotFound,
            "FileAlreadyExistsException" | "AlreadyBeingCreatedException" => ErrorKind::AlreadyExists,
            "AccessControlException" | "AuthorizationException" | "InvalidToken" => ErrorKind::PermissionDenied,
            "DSQuotaExceededException" | "NSQuotaExceededException" => ErrorKind::StorageFull,
            _ => ErrorKind::Other,
        };
        let needs_kerberos = self.message.starts_with("SIMPLE authentication is not enabled");
        let error = Error::new(kind, if self.message.is_empty() { self.class } else { self.message });
        if needs_kerberos {
            return error.with_hint("the cluster uses Kerberos: set hadoop.security.authentication=kerberos");
        }
        error
    }
}

/// How one try at one server ended.
pub(super) enum Failure {
    /// The server could not be reached, and did not get the request.
    Absent(String),
    /// The server went away or fell silent, and may have carried out the request.
    Lost(String),
    /// The server is there, and is a standby, too busy or still starting.
    NotReady(String),
    /// The server answered with an exception.
    Thrown(Exception),
    /// Authentication failed, which no other server would change.
    Refused(HadoopError),
}

impl From<HadoopError> for Failure {
    fn from(error: HadoopError) -> Self {
        match error {
            HadoopError::IOError(error) => Self::Absent(error.to_string()),
            HadoopError::InvalidRPCResponse(_) => Self::Absent("the answer is not Hadoop RPC".to_owned()),
            HadoopError::RPCError(class, text) | HadoopError::FatalRPCError(class, text) => {
                let exception = Exception::new(&class, &text);
                match exception.class.as_str() {
                    "StandbyException" | "ObserverRetryOnActiveException" | "RetriableException" => {
                        Self::NotReady(exception.message)
                    }
                    // A NameNode that has restarted leaves safe mode once its DataNodes have reported. One that an
                    // operator or a full disk has put there does not.
                    "SafeModeException" if exception.message.contains("turned off automatically") => {
                        Self::NotReady(exception.message)
                    }
                    _ => Self::Thrown(exception),
                }
            }
            other => Self::Refused(other),
        }
    }
}

/// What to do about a failed SASL exchange that the transport described as `message`.
pub(crate) fn authentication_hint(message: &str) -> &'static str {
    if message.contains("security layer") || message.contains("QOP") {
        "hadoop.rpc.protection and dfs.data.transfer.protection must match the cluster's"
    } else if message.contains("SIMPLE authentication is disabled") {
        "the server does not use Kerberos, and hadoop.security.authentication says that it does"
    } else if message.contains("server principal") {
        "copy the cluster's principal settings, such as yarn.resourcemanager.principal, into the configuration"
    } else {
        "get a Kerberos ticket with kinit, or set KRB5PRINCIPAL and KRB5KEYTAB"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_loses_its_package_and_stack() {
        let exception = Exception::new("a.b.SecretManager$InvalidToken", "expired\n\tat a.b.C.d(C.java:1)\n");
        assert_eq!((exception.class.as_str(), exception.message.as_str()), ("InvalidToken", "expired"));
        assert_eq!(exception.into_error().kind(), ErrorKind::PermissionDenied);
    }
}
