//! Messages as bytes. The framing of tower-lsp ends the session on bad JSON, and has no limit.

use std::io::{self, BufRead, Read};

use serde_json::Value;
use tower_lsp::jsonrpc::{self, ErrorCode, Request, Response};

/// Room for the longest text, with its line ends and quotes escaped.
const MAX_BODY_LEN: u64 = 2 * ide::MAX_TEXT_LEN as u64;
const MAX_HEADER_LEN: u64 = 4096;

#[derive(Debug)]
pub(super) enum Incoming {
    /// A notification is a request without an id.
    Request(Request),
    Response(Response),
    /// The answer that it gets.
    Invalid(Response),
}

/// The next message, or `None` at the end of the input.
pub(super) fn read(input: &mut impl BufRead) -> io::Result<Option<Incoming>> {
    let Some(len) = read_header(input)? else { return Ok(None) };
    let mut body = input.take(len);
    if len > MAX_BODY_LEN {
        io::copy(&mut body, &mut io::sink())?;
        let reason = format!("a message must be at most {} MiB", MAX_BODY_LEN >> 20);
        return Ok(Some(invalid(jsonrpc::Id::Null, ErrorCode::InvalidRequest, reason)));
    }
    let mut bytes = Vec::new();
    body.read_to_end(&mut bytes)?;
    Ok((body.limit() == 0).then(|| parse(&bytes)))
}

pub(super) fn frame(message: &impl serde::Serialize) -> serde_json::Result<String> {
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

fn parse(bytes: &[u8]) -> Incoming {
    let mut message: Value = match serde_json::from_slice(bytes) {
        Ok(message) => message,
        Err(error) => return invalid(jsonrpc::Id::Null, ErrorCode::ParseError, error.to_string()),
    };
    // Some clients send `"params": null` for none, which tower-lsp rejects.
    if let Some(fields) = message.as_object_mut() {
        fields.retain(|key, value| key != "params" || !value.is_null());
    }
    if message.get("result").is_some() || message.get("error").is_some() {
        let response = serde_json::from_value(message).map(Incoming::Response);
        return response
            .unwrap_or_else(|it| invalid(jsonrpc::Id::Null, ErrorCode::InvalidRequest, it.to_string()));
    }
    let id = serde_json::from_value(message["id"].clone()).unwrap_or_default();
    if message.get("method").is_none() {
        return invalid(id, ErrorCode::InvalidRequest, "the message has no method".to_owned());
    }
    let request = serde_json::from_value(message).map(Incoming::Request);
    request.unwrap_or_else(|error| invalid(id, ErrorCode::InvalidRequest, error.to_string()))
}

fn invalid(id: jsonrpc::Id, code: ErrorCode, reason: String) -> Incoming {
    Incoming::Invalid(Response::from_error(id, super::convert::error(code, reason)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXIT: &[u8] =
        b"content-length:33\r\nContent-Type: x\r\n\r\n{\"jsonrpc\":\"2.0\",\"method\":\"exit\"}";

    fn is_exit(message: Option<Incoming>) -> bool {
        matches!(message, Some(Incoming::Request(request)) if request.method() == "exit")
    }

    #[test]
    fn garbage_between_messages_is_skipped() {
        let mut input = b"Content-Length: many\r\n\r\n\xff{}".chain(EXIT);
        assert!(is_exit(read(&mut input).unwrap()));
        assert!(read(&mut input).unwrap().is_none());
    }

    #[test]
    fn a_message_that_is_too_long_is_refused_and_not_kept() {
        let header = format!("Content-Length: {}\r\n\r\n", MAX_BODY_LEN + 1);
        let body = io::repeat(b' ').take(MAX_BODY_LEN + 1);
        let mut input = io::BufReader::new(header.as_bytes().chain(body).chain(EXIT));
        assert!(matches!(read(&mut input).unwrap(), Some(Incoming::Invalid(_))));
        assert!(is_exit(read(&mut input).unwrap()));
    }

    #[test]
    fn a_message_that_is_cut_short_ends_the_input() {
        assert!(read(&mut &EXIT[..EXIT.len() - 1]).unwrap().is_none());
    }
}
