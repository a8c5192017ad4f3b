//! Authenticating to a DataNode, and signing or encrypting what follows.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Read};

use aes::{Aes128, Aes192, Aes256};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::{Buf, Bytes};
use ctr::Ctr128BE;
use ctr::cipher::{KeyIvInit, StreamCipher};
use hadoop_native::security::DigestSaslSession;
use hadoop_native::security::sasl::SaslSession;
use prost::Message;

use super::Socket;
use super::messages::{CipherOption, HandshakeSecret, SUCCESS, SaslMessage};
use crate::connection::Connection;
use crate::messages::{BlockId, DataNode};
use crate::rpc::TokenMessage;

/// Stands where the protocol's version would, to announce SASL.
const MAGIC: u32 = 0xdead_beef;
const AES_CTR: i32 = 2;
/// Keeps a wrapped piece within DIGEST-MD5's default buffer of 64 KiB.
const LONGEST_PIECE: usize = 63 << 10;
const LONGEST_WRAPPED: usize = 16 << 20;

/// The levels of `dfs.data.transfer.protection`, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Protection {
    Authentication,
    Integrity,
    Privacy,
}

type Cipher = Box<dyn StreamCipher + Send>;

/// What is done to the bytes of a connection.
pub(super) enum Layer {
    Plain,
    Aes {
        outgoing: Cipher,
        incoming: Cipher,
    },
    /// SASL signs or encrypts one piece at a time.
    Wrapped {
        session: Box<DigestSaslSession>,
        unread: Bytes,
    },
}

/// Runs the handshake, if the cluster wants one.
pub(super) fn negotiate(
    socket: &mut Socket,
    connection: &Connection,
    node: &DataNode,
    block: &BlockId,
    token: &TokenMessage,
) -> io::Result<Layer> {
    let encode = |bytes: &[u8]| BASE64_STANDARD.encode(bytes);
    let dictated = dictated_protection(token);
    let (user, password, weakest) = match connection.transfer_key().map_err(io::Error::other)? {
        Some(key) => (format!("{} {} {}", key.id, key.pool, encode(&key.nonce)), encode(&key.key), Protection::Privacy),
        // A privileged port proves the DataNode's identity, and such a node does not speak SASL.
        None => match connection.settings.protection {
            Some(weakest) if !token.identifier.is_empty() && node.id.port >= 1024 => {
                (encode(&token.identifier), encode(&token.password), weakest)
            }
            _ => return Ok(Layer::Plain),
        },
    };
    let mut session = DigestSaslSession::new("hdfs".to_owned(), "0".to_owned(), user, password);
    socket.send(&MAGIC.to_be_bytes())?;
    let secret = dictated.map(|name| HandshakeSecret { protection: name.to_owned(), pool: block.pool.clone() });
    let challenge = exchange(socket, &SaslMessage { secret, ..Default::default() })?;
    let (payload, _) = session.step(Some(&challenge.payload)).map_err(refused)?;
    let cipher = session.supports_encryption().then(|| CipherOption { suite: AES_CTR, ..Default::default() });
    let proof = exchange(socket, &SaslMessage { payload, cipher, ..Default::default() })?;
    session.step(Some(&proof.payload)).map_err(refused)?;

    let agreed = if session.supports_encryption() {
        Protection::Privacy
    } else if session.has_security_layer() {
        Protection::Integrity
    } else {
        Protection::Authentication
    };
    if agreed < weakest && dictated.is_none() {
        return Err(refused("it offers less protection than dfs.data.transfer.protection asks for"));
    }
    Ok(match proof.cipher {
        _ if agreed == Protection::Authentication => Layer::Plain,
        Some(option) if option.suite == AES_CTR => Layer::Aes {
            outgoing: aes(&session.decode(&option.in_key).map_err(refused)?, &option.in_iv)?,
            incoming: aes(&session.decode(&option.out_key).map_err(refused)?, &option.out_iv)?,
        },
        Some(_) => return Err(refused("it chose a cipher other than AES")),
        None => Layer::Wrapped { session: Box::new(session), unread: Bytes::new() },
    })
}

/// The protection that the NameNode chose for this client, under `dfs.namenode.send.qop.enabled`. In both formats of
/// a token's identifier it comes last, after its length.
fn dictated_protection(token: &TokenMessage) -> Option<&'static str> {
    ["auth", "auth-int", "auth-conf"].into_iter().find(|name| {
        token.identifier.strip_suffix(name.as_bytes()).is_some_and(|rest| rest.ends_with(&[name.len() as u8]))
    })
}

fn exchange(socket: &mut Socket, message: &SaslMessage) -> io::Result<SaslMessage> {
    socket.send(&message.encode_length_delimited_to_vec())?;
    let answer: SaslMessage = socket.receive()?;
    if answer.status != SUCCESS {
        return Err(refused(answer.message));
    }
    Ok(answer)
}

fn refused(cause: impl std::fmt::Display) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, format!("cannot authenticate: {cause}"))
}

fn aes(key: &[u8], iv: &[u8]) -> io::Result<Cipher> {
    Ok(match key.len() {
        16 => Box::new(Ctr128BE::<Aes128>::new_from_slices(key, iv).map_err(refused)?),
        24 => Box::new(Ctr128BE::<Aes192>::new_from_slices(key, iv).map_err(refused)?),
        _ => Box::new(Ctr128BE::<Aes256>::new_from_slices(key, iv).map_err(refused)?),
    })
}

impl Layer {
    pub fn protect<'a>(&mut self, bytes: &'a [u8]) -> io::Result<Cow<'a, [u8]>> {
        match self {
            Self::Plain => Ok(Cow::Borrowed(bytes)),
            Self::Aes { outgoing, .. } => {
                let mut encrypted = bytes.to_vec();
                outgoing.apply_keystream(&mut encrypted);
                Ok(Cow::Owned(encrypted))
            }
            Self::Wrapped { session, .. } => {
                let mut pieces = Vec::new();
                for piece in bytes.chunks(LONGEST_PIECE) {
                    let wrapped = session.encode(piece).map_err(io::Error::other)?;
                    pieces.extend((wrapped.len() as u32).to_be_bytes());
                    pieces.extend(wrapped);
                }
                Ok(Cow::Owned(pieces))
            }
        }
    }

    pub fn read(&mut self, wire: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain => wire.read(buffer),
            Self::Aes { incoming, .. } => {
                let count = wire.read(buffer)?;
                incoming.apply_keystream(&mut buffer[..count]);
                Ok(count)
            }
            Self::Wrapped { session, unread } => {
                while unread.is_empty() {
                    *unread = session.decode(&read_piece(wire)?).map_err(io::Error::other)?.into();
                }
                let count = unread.len().min(buffer.len());
                unread.copy_to_slice(&mut buffer[..count]);
                Ok(count)
            }
        }
    }

    /// Whether bytes have left the wire and have not been read.
    pub fn has_input(&self) -> bool {
        matches!(self, Self::Wrapped { unread, .. } if !unread.is_empty())
    }
}

fn read_piece(wire: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    wire.read_exact(&mut length)?;
    let length = u32::from_be_bytes(length) as usize;
    if length > LONGEST_WRAPPED {
        return Err(io::Error::other("its answer is not wrapped by SASL"));
    }
    let mut piece = vec![0; length];
    wire.read_exact(&mut piece)?;
    Ok(piece)
}
