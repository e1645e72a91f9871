//! Indented lines of C.

use std::fmt::{Display, Write};

/// Beyond this depth, indentation would be most of the file.
const DEEPEST_INDENT: usize = 40;

#[derive(Default)]
pub(crate) struct Code {
    text: String,
    depth: usize,
    /// The line of the IR file that further lines say they come from.
    pub(crate) origin: Option<u32>,
}

impl Code {
    /// No lines yet, to go outside all braces.
    pub(crate) fn top_level(&self) -> Code {
        Code { origin: self.origin, ..Code::default() }
    }

    pub(crate) fn blank_line(&mut self) {
        self.text.push('\n');
    }

    pub(crate) fn line(&mut self, line: impl Display) {
        let indent = 2 * self.depth.min(DEEPEST_INDENT);
        self.text.extend(self.origin.map(|origin| format!("#line {origin}\n")));
        writeln!(self.text, "{:indent$}{line}", "").expect("a string takes any text");
    }

    pub(crate) fn open(&mut self, head: impl Display) {
        self.line(format_args!("{head} {{"));
        self.depth += 1;
    }

    /// Closes braces, and opens the next on the same line.
    pub(crate) fn reopen(&mut self, head: impl Display) {
        self.depth -= 1;
        self.open(format_args!("}} {head}"));
    }

    pub(crate) fn close(&mut self) {
        self.close_with("}");
    }

    pub(crate) fn close_with(&mut self, line: &str) {
        self.depth -= 1;
        self.line(line);
    }

    pub(crate) fn append(&mut self, other: Code) {
        self.text.push_str(&other.text);
    }

    pub(crate) fn into_text(self) -> String {
        self.text
    }
}
