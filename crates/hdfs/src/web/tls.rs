//! Which servers' certificates are accepted.
//!
//! Clusters' certificates are often of kinds that browsers no longer take, and Hadoop does: they name their host only
//! as the subject's common name, or are signed by themselves and listed in the trust store one by one.

use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore, SignatureScheme, WantsVerifier};

use super::der::Value;
use super::trust_store;

const HOST_CHECK: &str = "hadoop.ssl.hostname.verifier";
const LOCAL_NAMES: [&str; 4] = ["localhost", "localhost.localdomain", "127.0.0.1", "::1"];
const COMMON_NAME: &str = "2.5.4.3";

/// TLS that trusts the system's authorities and the configured trust store.
pub(super) fn trusting(conf: &Configuration) -> Result<ClientConfig> {
    let host_check = HostCheck::from_conf(conf)?;
    let listed = trust_store::certificates(conf)?;
    let mut system_roots = RootCertStore::empty();
    system_roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let mut cluster_roots = if listed.is_empty() { system_roots.clone() } else { RootCertStore::empty() };
    cluster_roots.add_parsable_certificates(listed.iter().cloned());
    let algorithms = provider().signature_verification_algorithms;
    let verifier = Verifier { system_roots, cluster_roots, listed, host_check, algorithms };
    Ok(builder()?.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth())
}

/// The settings for a client that speaks only plain HTTP. They read no file.
pub(super) fn trusting_nobody() -> Result<ClientConfig> {
    Ok(builder()?.with_root_certificates(RootCertStore::empty()).with_no_client_auth())
}

/// The provider is named here, and not installed for the process, which may be a user's program with its own.
fn builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>> {
    Ok(ClientConfig::builder_with_provider(Arc::new(provider())).with_safe_default_protocol_versions()?)
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but it builds with only a C compiler")]
fn provider() -> crypto::CryptoProvider {
    crypto::ring::default_provider()
}

/// How a certificate must name its server: the values of `hadoop.ssl.hostname.verifier`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum HostCheck {
    /// A wildcard stands for any number of labels.
    Default,
    /// As `Default`, and this machine needs no name.
    DefaultAndLocalhost,
    /// A wildcard stands for one label.
    Strict,
    /// As `Strict`, and every common name counts, not only the most specific.
    StrictIe6,
    /// A trusted certificate serves for any host.
    AllowAll,
}

impl HostCheck {
    fn from_conf(conf: &Configuration) -> Result<Self> {
        match conf.get_or(HOST_CHECK, "DEFAULT")?.trim().to_ascii_uppercase().as_str() {
            "DEFAULT" => Ok(Self::Default),
            "DEFAULT_AND_LOCALHOST" => Ok(Self::DefaultAndLocalhost),
            "STRICT" => Ok(Self::Strict),
            "STRICT_IE6" => Ok(Self::StrictIe6),
            "ALLOW_ALL" => Ok(Self::AllowAll),
            other => Err(Error::usage(format!("{HOST_CHECK}={other} is not supported"))
                .with_hint("use DEFAULT, DEFAULT_AND_LOCALHOST, STRICT, STRICT_IE6 or ALLOW_ALL")),
        }
    }

    /// Whether a certificate with these common names, from the most specific on, is good for `host`.
    fn accepts(self, host: &ServerName, common_names: &[String]) -> bool {
        let text = host.to_str().to_ascii_lowercase();
        if self == Self::AllowAll || (self == Self::DefaultAndLocalhost && LOCAL_NAMES.contains(&text.as_str())) {
            return true;
        }
        let is_strict = matches!(self, Self::Strict | Self::StrictIe6);
        let matches = |name: &String| match name.strip_prefix("*.") {
            // A wildcard covers neither an address nor a whole top-level domain.
            Some(domain) if domain.contains('.') && matches!(host, ServerName::DnsName(_)) => {
                let labels = text.strip_suffix(domain).and_then(|labels| labels.strip_suffix('.'));
                labels.is_some_and(|labels| !is_strict || !labels.contains('.'))
            }
            _ => *name == text,
        };
        let counted = if self == Self::StrictIe6 { common_names.len() } else { 1 };
        common_names.iter().take(counted).any(matches)
    }
}

/// The common names of a certificate's subject, in lower case, from the most specific on.
fn common_names(certificate: &[u8]) -> Result<Vec<String>> {
    let [_version, _serial, _algorithm, _issuer, _validity, subject] = Value::parse(certificate)?.inner()?.fields()?;
    let mut names = Vec::new();
    for part in subject.items()?.into_iter().rev() {
        for attribute in part.items()? {
            let [kind, value] = attribute.fields()?;
            if kind.oid() == COMMON_NAME {
                names.push(String::from_utf8_lossy(value.content).to_ascii_lowercase());
            }
        }
    }
    Ok(names)
}

#[derive(Debug)]
struct Verifier {
    system_roots: RootCertStore,
    /// The authorities that Hadoop would trust: those of the trust store, or the system's if there is none.
    cluster_roots: RootCertStore,
    /// The certificates of the trust store.
    listed: Vec<CertificateDer<'static>>,
    host_check: HostCheck,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        host: &ServerName,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        let signed_by =
            |roots| verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, self.algorithms.all);
        let lists_host = verify_server_name(&parsed, host).is_ok();
        // Hadoop's laxer rules for names are not extended to authorities that Hadoop would not trust. With ALLOW_ALL,
        // anybody's public certificate would then serve.
        if lists_host && signed_by(&self.system_roots).is_ok() {
            return Ok(ServerCertVerified::assertion());
        }
        // As in Java, a certificate that is itself in the trust store needs nobody to vouch for it.
        if !self.listed.iter().any(|listed| listed[..] == certificate[..]) {
            signed_by(&self.cluster_roots)?;
        }
        let names = common_names(certificate).unwrap_or_default();
        if !lists_host && !self.host_check.accepts(host, &names) {
            let (names, host) = (names.join(", "), host.to_str());
            let message = format!("the server's certificate is for \"{names}\", not {host} (see {HOST_CHECK})");
            return Err(rustls::Error::General(message));
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::HostCheck::*;

    #[test]
    fn common_names_match_as_in_hadoop() {
        let cases = [
            (Default, "Node.ec2.internal", &["node.ec2.internal"][..], true),
            (Default, "a.b.ec2.internal", &["*.ec2.internal"], true),
            (Strict, "a.b.ec2.internal", &["*.ec2.internal"], false),
            (Strict, "a.ec2.internal", &["*.ec2.internal"], true),
            (Default, "notec2.internal", &["*.ec2.internal"], false),
            (Default, "node.internal", &["*.internal"], false),
            (Default, "127.0.0.1", &["*.0.0.1"], false),
            (Default, "b", &["a", "b"], false),
            (StrictIe6, "b", &["a", "b"], true),
            (Default, "localhost", &["a"], false),
            (DefaultAndLocalhost, "localhost", &["a"], true),
            (DefaultAndLocalhost, "b", &["a"], false),
            (AllowAll, "b", &[], true),
        ];
        for (check, host, names, expected) in cases {
            let names: Vec<_> = names.iter().map(ToString::to_string).collect();
            assert_eq!(check.accepts(&host.try_into().unwrap(), &names), expected, "{check:?} {host} {names:?}");
        }
    }
}
