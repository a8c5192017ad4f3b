//! The certificates in the trust store that `ssl-client.xml` names.

use std::path::PathBuf;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, ErrorKind, Result};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::{der, pkcs12};

pub(super) const LOCATION: &str = "ssl.client.truststore.location";
const PASSWORD: &str = "ssl.client.truststore.password";

const JKS_MAGIC: [u8; 4] = [0xfe, 0xed, 0xfe, 0xed];
const JCEKS_MAGIC: [u8; 4] = [0xce; 4];

/// The trust store's certificates; none if no store is named.
pub(super) fn certificates(conf: &Configuration) -> Result<Vec<CertificateDer<'static>>> {
    let settings = ssl_settings(conf)?;
    let location = settings.get_or(LOCATION, "")?;
    let location = location.trim();
    if location.is_empty() {
        return Ok(Vec::new());
    }
    let place = || format!("cannot read the trust store {location} ({LOCATION})");
    let file = std::fs::read(location).context(place)?;
    parse(&file, &settings.get_or(PASSWORD, "")?).context(place)
}

/// As in Hadoop, the main configuration counts only where there is no `ssl-client.xml`.
fn ssl_settings(conf: &Configuration) -> Result<Configuration> {
    let name = conf.get_or("hadoop.ssl.client.conf", "ssl-client.xml")?;
    // A container's settings come from the client, but the trust store and its password are the node's own.
    let directory = match conf.directory() {
        Some(directory) => Some(directory.to_owned()),
        None => Configuration::load(None)?.directory().map(PathBuf::from),
    };
    let Some(file) = directory.map(|directory| directory.join(name.trim())).filter(|file| file.exists()) else {
        return Ok(conf.clone());
    };
    let mut settings = Configuration::empty();
    settings.add_file(file)?;
    Ok(settings)
}

/// The first bytes tell the format. Java too opens a PKCS #12 file whose type is given as `jks`, and the reverse.
fn parse(file: &[u8], password: &str) -> Result<Vec<CertificateDer<'static>>> {
    let certificates = if file.starts_with(&JKS_MAGIC) || file.starts_with(&JCEKS_MAGIC) {
        let certificates =
            jks_certificates(file).ok_or_else(|| Error::msg("it is cut short, or holds a secret key"))?;
        certificates.into_iter().map(CertificateDer::from).collect()
    } else if file.first() == Some(&der::SEQUENCE) {
        let certificates = pkcs12::certificates(file, password).map_err(|error| match error.kind() {
            ErrorKind::PermissionDenied => {
                error.with_hint(format!("set {PASSWORD} beside it; howdah does not ask a credential provider for it"))
            }
            _ => error,
        })?;
        certificates.into_iter().map(CertificateDer::from).collect()
    } else {
        CertificateDer::pem_slice_iter(file).collect::<Result<Vec<_>, _>>().map_err(Error::msg)?
    };
    if certificates.is_empty() {
        return Err(Error::msg("it holds no certificate as JKS, PKCS12 or PEM"));
    }
    Ok(certificates)
}

/// The certificates that Java would trust in a store of its own format, where they are not encrypted.
fn jks_certificates(file: &[u8]) -> Option<Vec<Vec<u8>>> {
    const PRIVATE_KEY: usize = 1;
    const TRUSTED_CERTIFICATE: usize = 2;
    let mut input = Fields(file);
    let _magic = input.number(4)?;
    let version = input.number(4)?;
    let mut certificates = Vec::new();
    for _ in 0..input.number(4)? {
        let kind = input.number(4)?;
        let _alias = input.counted(2)?;
        let _created = input.0.split_off(..8)?;
        let chain_length = match kind {
            TRUSTED_CERTIFICATE => 1,
            PRIVATE_KEY => {
                let _key = input.counted(4)?;
                input.number(4)?
            }
            _ => return None,
        };
        for position in 0..chain_length {
            if version > 1 {
                let _type = input.counted(2)?;
            }
            let certificate = input.counted(4)?;
            // Of a key's chain, only the key's own certificate is trusted.
            if position == 0 {
                certificates.push(certificate.to_vec());
            }
        }
    }
    Some(certificates)
}

/// What is left of a file that Java's `DataOutput` wrote.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn number(&mut self, width: usize) -> Option<usize> {
        Some(der::big_endian(self.0.split_off(..width)?) as usize)
    }

    /// The bytes that follow a count of them, which is `width` bytes wide.
    fn counted(&mut self, width: usize) -> Option<&'a [u8]> {
        let length = self.number(width)?;
        self.0.split_off(..length)
    }
}
