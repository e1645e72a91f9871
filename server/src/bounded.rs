//! Text of a bounded length.

use std::fmt;

/// Fails once it is full, which stops the printing.
pub(crate) struct Bounded {
    text: String,
    limit: usize,
}

impl Bounded {
    pub(crate) fn new(limit: usize) -> Bounded {
        Bounded { text: String::new(), limit }
    }

    pub(crate) fn into_string(self) -> String {
        self.text
    }
}

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.text.len() + text.len() > self.limit { Err(fmt::Error) } else { self.text.write_str(text) }
    }
}
