//! The framing that LSP and the Debug Adapter Protocol share: a header with a length, and then JSON.

use std::io::{self, BufRead, Read};

/// Room for the longest text, with its line ends and quotes escaped.
pub(crate) const MAX_BODY_LEN: u64 = 2 * ide::MAX_TEXT_LEN as u64;
const MAX_HEADER_LEN: u64 = 4096;

#[derive(Debug, thiserror::Error)]
#[error("a message must be at most {} MiB", MAX_BODY_LEN >> 20)]
pub(crate) struct TooLong;

/// The next message, or `None` at the end of the input.
pub(crate) fn read_body(input: &mut impl BufRead) -> io::Result<Option<Result<Vec<u8>, TooLong>>> {
    let Some(len) = read_header(input)? else { return Ok(None) };
    let mut body = input.take(len);
    if len > MAX_BODY_LEN {
        io::copy(&mut body, &mut io::sink())?;
        return Ok(Some(Err(TooLong)));
    }
    let mut bytes = Vec::new();
    body.read_to_end(&mut bytes)?;
    Ok((body.limit() == 0).then_some(Ok(bytes)))
}

pub(crate) fn frame(message: &impl serde::Serialize) -> serde_json::Result<String> {
    let body = serde_json::to_string(message)?;
    Ok(format!("Content-Length: {}\r\n\r\n{body}", body.len()))
}

/// Skips all up to a length and the blank line after it, which also finds the way back after garbage.
fn read_header(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let mut len = None;
    loop {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_LEN).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, digits)) = line.rsplit_once("content-length:") {
            len = digits.trim().parse().ok();
        } else if line.trim().is_empty() && len.is_some() {
            return Ok(len);
        }
    }
}
