//! As much of ASN.1's DER encoding as it takes to find things in certificates and trust stores.

use howdah_core::{Error, Result};

pub(super) const SEQUENCE: u8 = 0x30;

/// One encoded value.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub tag: u8,
    pub content: &'a [u8],
}

impl<'a> Value<'a> {
    /// The value at the start of `bytes`.
    pub fn parse(mut bytes: &'a [u8]) -> Result<Self> {
        Self::take(&mut bytes).ok_or_else(malformed)
    }

    fn take(input: &mut &'a [u8]) -> Option<Self> {
        let tag = *input.split_off_first()?;
        let length = match *input.split_off_first()? {
            short @ 0..=0x7f => usize::from(short),
            // The low bits say how many bytes hold the length.
            long @ 0x81..=0x84 => big_endian(input.split_off(..usize::from(long & 0x7f))?) as usize,
            _ => return None,
        };
        Some(Self { tag, content: input.split_off(..length)? })
    }

    /// The values inside this one.
    pub fn items(self) -> Result<Vec<Self>> {
        let mut rest = self.content;
        let mut items = Vec::new();
        while !rest.is_empty() {
            items.push(Self::take(&mut rest).ok_or_else(malformed)?);
        }
        Ok(items)
    }

    /// The first `N` values inside this one.
    pub fn fields<const N: usize>(self) -> Result<[Self; N]> {
        self.items()?.first_chunk().copied().ok_or_else(malformed)
    }

    /// The one value that this one wraps.
    pub fn inner(self) -> Result<Self> {
        Self::parse(self.content)
    }

    /// A small integer that is not negative.
    pub fn number(self) -> Result<u32> {
        if self.content.len() > 4 {
            return Err(malformed());
        }
        Ok(big_endian(self.content))
    }

    /// An object identifier, in its dotted form.
    pub fn oid(self) -> String {
        let mut text = String::new();
        let mut arc = 0u64;
        for &byte in self.content {
            arc = arc << 7 | u64::from(byte & 0x7f);
            if byte & 0x80 == 0 {
                // The first number holds two arcs.
                text += &if text.is_empty() { format!("{}.{}", arc / 40, arc % 40) } else { format!(".{arc}") };
                arc = 0;
            }
        }
        text
    }
}

pub(super) fn big_endian(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u32::from(byte))
}

pub(super) fn malformed() -> Error {
    Error::msg("it is damaged, or not encoded as DER")
}
