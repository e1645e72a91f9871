//! Reads the user's files: text as editors and shells save it, and values.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use flate2::read::MultiGzDecoder;
use ide::{MAX_TEXT_LEN, Rep};

/// So that an endless stream ends in an error.
const MAX_VALUES_LEN: usize = 2 << 30;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// How a text was saved, so that a new one can be saved alike.
#[derive(Clone, Copy)]
pub(crate) struct ByteOrderMark(Option<&'static Encoding>);

impl ByteOrderMark {
    pub(crate) fn encode(self, text: &str) -> Vec<u8> {
        let marked = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        match self.0 {
            None => text.into(),
            Some(encoding) if encoding == UTF_8 => format!("\u{feff}{text}").into(),
            Some(encoding) if encoding == UTF_16BE => marked().flat_map(u16::to_be_bytes).collect(),
            Some(_) => marked().flat_map(u16::to_le_bytes).collect(),
        }
    }
}

pub(crate) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(crate) fn rep_of(path: &Path) -> Option<Rep> {
    Rep::from_extension(path.extension()?.to_str()?)
}

/// UTF-8, or UTF-16 with its mark. The mark is kept out of the text, where it would count as a column.
pub(crate) fn read_text(path: &Path) -> io::Result<(String, ByteOrderMark)> {
    let bytes = read(path, MAX_TEXT_LEN)?;
    let (text, _, is_malformed) = UTF_8.decode(&bytes);
    let cause = match () {
        () if bytes.starts_with(GZIP_MAGIC) => "it is compressed with gzip; unpack it first",
        () if is_malformed => "it is not UTF-8 text, nor UTF-16 with a byte-order mark",
        () if text.len() > MAX_TEXT_LEN => return Err(too_large(MAX_TEXT_LEN)),
        () => {
            return Ok((
                text.into_owned(),
                ByteOrderMark(Encoding::for_bom(&bytes).map(|(encoding, _)| encoding)),
            ));
        }
    };
    Err(io::Error::other(cause))
}

/// Text or binary values. As in `futhark test`, a name that ends in `.gz` says that they are compressed.
pub(crate) fn read_values(path: &Path) -> io::Result<Vec<u8>> {
    if path.extension().is_some_and(|extension| extension == "gz") {
        read_at_most(MAX_VALUES_LEN, MultiGzDecoder::new(File::open(path)?), 0)
    } else {
        read(path, MAX_VALUES_LEN)
    }
}

fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    if is_stdin(path) {
        return read_at_most(limit, io::stdin(), 0);
    }
    let file = File::open(path)?;
    read_at_most(limit, &file, file.metadata()?.len())
}

/// A source that is known to be too long is refused unread, and an endless one when it reaches the limit.
fn read_at_most(limit: usize, source: impl Read, known_len: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if known_len <= limit as u64 {
        bytes.reserve_exact(known_len as usize + 1);
        if source.take(limit as u64 + 1).read_to_end(&mut bytes)? <= limit {
            return Ok(bytes);
        }
    }
    Err(too_large(limit))
}

fn too_large(limit: usize) -> io::Error {
    io::Error::other(format!("it is larger than {} MiB", limit >> 20))
}
