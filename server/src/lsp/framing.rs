//! Messages as bytes. The framing of tower-lsp ends the session on bad JSON, and has no limit.

use std::io::{self, BufRead};

use serde_json::Value;
use tower_lsp::jsonrpc::{self, ErrorCode, Request, Response};

use crate::framing::read_body;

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
    Ok(read_body(input)?.map(|body| match body {
        Ok(bytes) => parse(&bytes),
        Err(error) => invalid(jsonrpc::Id::Null, ErrorCode::InvalidRequest, error.to_string()),
    }))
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
    use std::io::Read;

    use super::*;
    use crate::framing::MAX_BODY_LEN;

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
