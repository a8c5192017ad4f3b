//! Java's JCEKS format, as far as secret keys need it.
//!
//! A store is a header, its entries and a digest. A secret key is a serialised `SealedObject`, which holds a serialised
//! `SecretKeySpec` under the cipher `PBEWithMD5AndTripleDES`.

use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockModeDecrypt, KeyIvInit};
use howdah_core::{Error, Result};
use md5::{Digest, Md5};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA1_OUTPUT_LEN, digest};

const MAGIC: [u8; 4] = [0xce; 4];
const SECRET_KEY_ENTRY: usize = 3;
/// Java puts these words between the password and the store when it makes the digest.
const DIGEST_SALT: &[u8] = b"Mighty Aphrodite";
/// The most rounds of hashing that Java accepts.
const MAX_ROUNDS: usize = 5_000_000;

/// In a serialised object, this ends the description of the class `byte[]`. The array's length and bytes follow.
const FIRST_ARRAY: &[u8] = b"[B\xac\xf3\x17\xf8\x06\x08\x54\xe0\x02\x00\x00\x78\x70";
/// The length of what starts a later array: a tag, and a reference to that description.
const LATER_ARRAY: usize = 6;
const STRING: usize = 0x74;
const REFERENCE: usize = 0x71;

fn damaged() -> Error {
    Error::usage("it is not a JCEKS file of secret keys")
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(damaged)
    }

    fn number(&mut self, width: usize) -> Result<usize> {
        Ok(self.take(width)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    /// Bytes that follow their length, which has `width` bytes itself.
    fn counted(&mut self, width: usize) -> Result<&'a [u8]> {
        let length = self.number(width)?;
        self.take(length)
    }

    /// The first `byte[]` in the serialised object that starts here.
    fn first_array(&mut self) -> Result<&'a [u8]> {
        let start = self.0.windows(FIRST_ARRAY.len()).position(|window| window == FIRST_ARRAY).ok_or_else(damaged)?;
        self.take(start + FIRST_ARRAY.len())?;
        self.counted(4)
    }

    /// The fields of a `SealedObject` are the cipher's parameters, the content, and two names of the cipher.
    fn sealed_key(&mut self) -> Result<SealedKey> {
        let parameters = self.first_array()?.to_vec();
        self.take(LATER_ARRAY)?;
        let content = self.counted(4)?.to_vec();
        for _ in 0..2 {
            match self.number(1)? {
                STRING => self.counted(2)?,
                REFERENCE => self.take(4)?,
                _ => return Err(damaged()),
            };
        }
        Ok(SealedKey { parameters, content })
    }
}

/// Each entry of a store, after its alias.
pub(super) fn entries(store: &[u8], password: &str) -> Result<Vec<(String, SealedKey)>> {
    let (body, stored_digest) = store.split_last_chunk::<SHA1_OUTPUT_LEN>().ok_or_else(damaged)?;
    let mut reader = Reader(body);
    if reader.take(4)? != MAGIC {
        return Err(damaged());
    }
    let wide_password: Vec<u8> = password.encode_utf16().flat_map(u16::to_be_bytes).collect();
    if digest(&SHA1_FOR_LEGACY_USE_ONLY, &[&wide_password, DIGEST_SALT, body].concat()).as_ref() != stored_digest {
        let error = Error::usage("the password is wrong, or the file is damaged");
        return Err(error.with_hint("give the password in HADOOP_CREDSTORE_PASSWORD"));
    }
    let _version = reader.number(4)?;
    let mut entries = Vec::new();
    for _ in 0..reader.number(4)? {
        if reader.number(4)? != SECRET_KEY_ENTRY {
            return Err(damaged());
        }
        let alias = String::from_utf8_lossy(reader.counted(2)?).into_owned();
        let _date = reader.take(8)?;
        entries.push((alias, reader.sealed_key()?));
    }
    Ok(entries)
}

pub(super) struct SealedKey {
    /// A DER sequence of the salt and the number of rounds.
    parameters: Vec<u8>,
    content: Vec<u8>,
}

impl SealedKey {
    pub(super) fn unseal(&self, password: &str) -> Result<String> {
        let [0x30, _, 0x04, 8, rest @ ..] = &self.parameters[..] else { return Err(damaged()) };
        let Some((salt, [0x02, width @ 1..=4, count @ ..])) = rest.split_first_chunk::<8>() else {
            return Err(damaged());
        };
        let rounds = Reader(count).number(usize::from(*width))?;
        if !(1..=MAX_ROUNDS).contains(&rounds) {
            return Err(damaged());
        }
        // Each half of the salt gives 16 bytes. The first 24 are the key, and the rest start the chain.
        let mut derived = Vec::new();
        for half in salt.chunks(4) {
            let mut hash = Md5::new().chain_update(half).chain_update(password).finalize();
            for _ in 1..rounds {
                hash = Md5::new().chain_update(hash).chain_update(password).finalize();
            }
            derived.extend(hash);
        }
        let cipher = cbc::Decryptor::<des::TdesEde3>::new_from_slices(&derived[..24], &derived[24..]);
        let mut content = self.content.clone();
        let key_spec = cipher.map_err(|_| damaged())?.decrypt_padded::<Pkcs7>(&mut content).map_err(|_| damaged())?;
        Ok(String::from_utf8_lossy(Reader(key_spec).first_array()?).into_owned())
    }
}
