//! Delegation tokens as web services pass them: a Writable of four counted fields, in Base64.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use howdah_core::wire::{take_bytes, write_bytes};

use crate::rpc::Token;

pub(super) fn encode(token: &Token) -> String {
    let mut bytes = Vec::new();
    for field in [token.identifier(), token.password(), token.kind().as_bytes(), token.service().as_bytes()] {
        write_bytes(&mut bytes, field);
    }
    URL_SAFE_NO_PAD.encode(bytes)
}

/// The token in `text`, named as one for `service`.
pub(super) fn decode(text: &str, service: &str) -> Option<Token> {
    let bytes = URL_SAFE_NO_PAD.decode(text).ok()?;
    let mut input = bytes.as_slice();
    let identifier = take_bytes(&mut input)?.to_vec();
    let password = take_bytes(&mut input)?.to_vec();
    let kind = str::from_utf8(take_bytes(&mut input)?).ok()?;
    Some(Token::new(identifier, password, kind.to_owned(), service.to_owned()))
}
