//! Where lines and characters start in the bytes of a text.

/// As for a job's input, text is UTF-8 unless a byte order mark says otherwise.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    pub fn of(mark: &[u8]) -> Self {
        match mark {
            [0xff, 0xfe] => Self::Utf16Le,
            [0xfe, 0xff] => Self::Utf16Be,
            _ => Self::Utf8,
        }
    }

    fn newline(self) -> &'static [u8] {
        match self {
            Self::Utf8 => b"\n",
            Self::Utf16Le => b"\n\0",
            Self::Utf16Be => b"\0\n",
        }
    }

    /// Rounds an offset down to the start of a code unit.
    pub fn align(self, offset: u64) -> u64 {
        offset - offset % self.newline().len() as u64
    }

    /// The offset after each line's end.
    pub fn line_ends(self, bytes: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
        let newline = self.newline();
        let units = bytes.chunks_exact(newline.len()).enumerate();
        units.filter(move |(_, unit)| *unit == newline).map(move |(n, _)| (n + 1) * newline.len())
    }

    /// Whether a character starts at `at`, which is below the length of `bytes`. They start at a code unit.
    pub fn starts_character(self, bytes: &[u8], at: usize) -> bool {
        let is_second_half = |high: Option<&u8>| high.is_some_and(|byte| byte & 0xfc == 0xdc);
        match self {
            Self::Utf8 => bytes[at] & 0xc0 != 0x80,
            Self::Utf16Le => at.is_multiple_of(2) && !is_second_half(bytes.get(at + 1)),
            Self::Utf16Be => at.is_multiple_of(2) && !is_second_half(bytes.get(at)),
        }
    }

    pub fn decode(self, bytes: &[u8]) -> String {
        let encoding = match self {
            Self::Utf8 => encoding_rs::UTF_8,
            Self::Utf16Le => encoding_rs::UTF_16LE,
            Self::Utf16Be => encoding_rs::UTF_16BE,
        };
        encoding.decode_without_bom_handling(bytes).0.into_owned()
    }
}
