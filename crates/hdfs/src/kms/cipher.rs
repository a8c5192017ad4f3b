//! AES in counter mode, in which any byte of a file can be encrypted or decrypted without the others.

use aes::{Aes128, Aes192, Aes256};
use ctr::Ctr128BE;
use ctr::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use howdah_core::{Error, Result};

/// The cipher of one file. It has no `Debug`, so that its key cannot reach a log.
#[derive(Clone)]
pub(crate) struct Cipher {
    key: Vec<u8>,
    iv: [u8; 16],
}

impl Cipher {
    pub(super) fn new(key: Vec<u8>, iv: &[u8]) -> Result<Self> {
        match (key.len(), iv.try_into()) {
            (16 | 24 | 32, Ok(iv)) => Ok(Self { key, iv }),
            _ => Err(Error::msg(format!("AES cannot use a key of {} bytes with an IV of {}", key.len(), iv.len()))),
        }
    }

    /// Encrypts or decrypts, which is the same, the `bytes` that lie at `offset` in the file.
    pub fn apply(&self, offset: u64, bytes: &mut [u8]) {
        match self.key.len() {
            16 => self.apply_as::<Ctr128BE<Aes128>>(offset, bytes),
            24 => self.apply_as::<Ctr128BE<Aes192>>(offset, bytes),
            _ => self.apply_as::<Ctr128BE<Aes256>>(offset, bytes),
        }
    }

    fn apply_as<C: KeyIvInit + StreamCipher + StreamCipherSeek>(&self, offset: u64, bytes: &mut [u8]) {
        let mut stream = C::new_from_slices(&self.key, &self.iv).expect("`new` has checked the lengths");
        stream.seek(offset);
        stream.apply_keystream(bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_piece_is_encrypted_as_within_the_whole() {
        for key_length in [16, 24, 32] {
            // The counter overflows all its 128 bits after the first block.
            let cipher = Cipher::new(vec![7; key_length], &[0xff; 16]).unwrap();
            let mut whole = [0; 100];
            cipher.apply(0, &mut whole);
            for start in 0..whole.len() {
                let mut piece = whole[start..].to_vec();
                cipher.apply(start as u64, &mut piece);
                assert!(piece.iter().all(|&byte| byte == 0), "from {start}");
            }
            let mut after_overflow = [0; 84];
            Cipher::new(vec![7; key_length], &[0; 16]).unwrap().apply(0, &mut after_overflow);
            assert_eq!(after_overflow, whole[16..]);
        }
    }
}
