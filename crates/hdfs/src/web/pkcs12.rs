//! The certificates in a PKCS #12 file (RFC 7292), as Java's `keytool` and OpenSSL write one.
//!
//! Private keys are passed over. So is the file's MAC: a trust store is guarded by its permissions, as a PEM file is.

use std::num::NonZeroU32;

use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockCipherDecrypt, BlockModeDecrypt, InnerIvInit, KeyInit};
use howdah_core::{Error, ErrorKind, Result};
use ring::{digest, pbkdf2};

use super::der::{self, Value};

const PLAIN_DATA: &str = "1.2.840.113549.1.7.1";
const ENCRYPTED_DATA: &str = "1.2.840.113549.1.7.6";
const CERTIFICATE_BAG: &str = "1.2.840.113549.1.12.10.1.3";

/// The scheme of today's tools: PBKDF2, and a cipher that is named beside it.
const PBES2: &str = "1.2.840.113549.1.5.13";
/// The schemes of Java 8 and OpenSSL 1.
const SHA1_AND_RC2_40: &str = "1.2.840.113549.1.12.1.6";
const SHA1_AND_TRIPLE_DES: &str = "1.2.840.113549.1.12.1.3";

const HMAC_SHA1: &str = "1.2.840.113549.2.7";
const HMAC_SHA256: &str = "1.2.840.113549.2.9";
const HMAC_SHA512: &str = "1.2.840.113549.2.11";
const AES_128_CBC: &str = "2.16.840.1.101.3.4.1.2";
const AES_256_CBC: &str = "2.16.840.1.101.3.4.1.42";

/// Tools use about 10,000 rounds. A damaged count must not hold the process for hours.
const MAX_ROUNDS: u32 = 5_000_000;

/// Each certificate, as DER. The error is `PermissionDenied` if `password` is wrong.
pub(super) fn certificates(file: &[u8], password: &str) -> Result<Vec<Vec<u8>>> {
    let [_version, contents] = Value::parse(file)?.fields()?;
    let [_kind, wrapped] = contents.fields()?;
    let mut certificates = Vec::new();
    for section in wrapped.inner()?.inner()?.items()? {
        let [kind, wrapped] = section.fields()?;
        let bags = match kind.oid().as_str() {
            PLAIN_DATA => wrapped.inner()?.content.to_vec(),
            ENCRYPTED_DATA => {
                let [_version, encrypted] = wrapped.inner()?.fields()?;
                let [_kind, scheme, bytes] = encrypted.fields()?;
                decrypt(scheme, password, bytes.content)?
            }
            other => return Err(unsupported(other)),
        };
        for bag in Value::parse(&bags)?.items()? {
            let [kind, wrapped] = bag.fields()?;
            if kind.oid() == CERTIFICATE_BAG {
                let [_kind, certificate] = wrapped.inner()?.fields()?;
                certificates.push(certificate.inner()?.content.to_vec());
            }
        }
    }
    Ok(certificates)
}

fn decrypt(scheme: Value, password: &str, bytes: &[u8]) -> Result<Vec<u8>> {
    let [name, parameters] = scheme.fields()?;
    match name.oid().as_str() {
        PBES2 => decrypt_pbes2(parameters, password, bytes),
        SHA1_AND_RC2_40 => {
            let (key, iv) = legacy_key_and_iv(parameters, password, 5)?;
            decrypt_cbc::<rc2::Rc2>(&key, &iv, bytes)
        }
        SHA1_AND_TRIPLE_DES => {
            let (key, iv) = legacy_key_and_iv(parameters, password, 24)?;
            decrypt_cbc::<des::TdesEde3>(&key, &iv, bytes)
        }
        other => Err(unsupported(other)),
    }
}

fn decrypt_pbes2(parameters: Value, password: &str, bytes: &[u8]) -> Result<Vec<u8>> {
    let [derivation, encryption] = parameters.fields()?;
    let [_pbkdf2, settings] = derivation.fields()?;
    let [salt, count] = settings.fields()?;
    // The key's length and the hash are both optional, and only the hash is a sequence.
    let mut hash = HMAC_SHA1.to_owned();
    if let Some(named) = settings.items()?.into_iter().find(|setting| setting.tag == der::SEQUENCE) {
        hash = named.inner()?.oid();
    }
    let hash = match hash.as_str() {
        HMAC_SHA1 => pbkdf2::PBKDF2_HMAC_SHA1,
        HMAC_SHA256 => pbkdf2::PBKDF2_HMAC_SHA256,
        HMAC_SHA512 => pbkdf2::PBKDF2_HMAC_SHA512,
        other => return Err(unsupported(other)),
    };
    // A shorter key is the start of a longer one.
    let mut key = [0; 32];
    pbkdf2::derive(hash, rounds(count)?, salt.content, password.as_bytes(), &mut key);
    let [cipher, iv] = encryption.fields()?;
    match cipher.oid().as_str() {
        AES_128_CBC => decrypt_cbc::<aes::Aes128>(&key[..16], iv.content, bytes),
        AES_256_CBC => decrypt_cbc::<aes::Aes256>(&key, iv.content, bytes),
        other => Err(unsupported(other)),
    }
}

fn decrypt_cbc<C: BlockCipherDecrypt + KeyInit>(key: &[u8], iv: &[u8], bytes: &[u8]) -> Result<Vec<u8>> {
    let cipher = C::new_from_slice(key).map_err(|_| der::malformed())?;
    let mode = cbc::Decryptor::inner_iv_slice_init(cipher, iv).map_err(|_| der::malformed())?;
    let mut buffer = bytes.to_vec();
    match mode.decrypt_padded::<Pkcs7>(&mut buffer) {
        // One wrong password in 256 gives valid padding, and then hardly a valid value as well.
        Ok(plain) if Value::parse(plain).is_ok_and(|value| value.tag == der::SEQUENCE) => Ok(plain.to_vec()),
        _ => Err(Error::new(ErrorKind::PermissionDenied, "its password is wrong")),
    }
}

fn legacy_key_and_iv(parameters: Value, password: &str, key_length: usize) -> Result<(Vec<u8>, Vec<u8>)> {
    const FOR_KEY: u8 = 1;
    const FOR_IV: u8 = 2;
    let [salt, count] = parameters.fields()?;
    let rounds = rounds(count)?.get();
    let derive = |purpose, length| legacy_derive(password, salt.content, rounds, purpose, length);
    Ok((derive(FOR_KEY, key_length), derive(FOR_IV, 8)))
}

/// The key derivation of RFC 7292, appendix B.2, with SHA-1.
fn legacy_derive(password: &str, salt: &[u8], rounds: u32, purpose: u8, length: usize) -> Vec<u8> {
    const BLOCK: usize = 64;
    let fill_blocks =
        |bytes: &[u8]| -> Vec<u8> { bytes.iter().copied().cycle().take(bytes.len().next_multiple_of(BLOCK)).collect() };
    let password: Vec<u8> = password.encode_utf16().chain([0]).flat_map(u16::to_be_bytes).collect();
    let mut input = [fill_blocks(salt), fill_blocks(&password)].concat();
    let mut output = Vec::new();
    while output.len() < length {
        let mut hash = [&[purpose; BLOCK], &input[..]].concat();
        for _ in 0..rounds {
            hash = digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, &hash).as_ref().to_vec();
        }
        output.extend(&hash);
        // Each block of the input, as a big number, grows by the repeated hash plus one.
        let addend = fill_blocks(&hash);
        for block in input.chunks_mut(BLOCK) {
            let mut carry = 1;
            for (byte, added) in block.iter_mut().zip(&addend).rev() {
                let sum = u16::from(*byte) + u16::from(*added) + carry;
                *byte = sum as u8;
                carry = sum >> 8;
            }
        }
    }
    output.truncate(length);
    output
}

fn rounds(count: Value) -> Result<NonZeroU32> {
    NonZeroU32::new(count.number()?).filter(|count| count.get() <= MAX_ROUNDS).ok_or_else(der::malformed)
}

fn unsupported(oid: &str) -> Error {
    Error::msg(format!("it is protected by the algorithm {oid}, which howdah lacks"))
        .with_hint("name a PEM file of its certificates instead, as `keytool -list -rfc` prints them")
}
