//! Indented lines of C.

use std::fmt::{Display, Write};

/// Beyond this depth, indentation would be most of the file.
const DEEPEST_INDENT: usize = 40;
/// cc spends about as long on a loop as on so many plain lines.
const LOOP_WEIGHT: usize = 20;

#[derive(Default)]
pub(crate) struct Code {
    text: String,
    depth: usize,
    weight: usize,
    /// The line of the IR file that further lines say they come from.
    pub(crate) origin: Option<u32>,
}

/// A place between two lines.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    offset: usize,
    weight: usize,
}

impl Code {
    /// No lines yet, to go between braces that open at the end of `self`.
    pub(crate) fn nested(&self) -> Code {
        Code { depth: self.depth + 1, ..self.top_level() }
    }

    /// No lines yet, to go outside all braces.
    pub(crate) fn top_level(&self) -> Code {
        Code { origin: self.origin, ..Code::default() }
    }

    pub(crate) fn blank_line(&mut self) {
        self.text.push('\n');
    }

    pub(crate) fn line(&mut self, line: impl Display) {
        self.weight += 1;
        self.line_of_data(line);
    }

    /// Has no weight.
    pub(crate) fn line_of_data(&mut self, line: impl Display) {
        let indent = self.indent();
        self.text.extend(self.origin.map(|origin| format!("#line {origin}\n")));
        writeln!(self.text, "{:indent$}{line}", "").expect("a string takes any text");
    }

    pub(crate) fn open(&mut self, head: impl Display) {
        self.line(format_args!("{head} {{"));
        self.depth += 1;
    }

    pub(crate) fn close(&mut self) {
        self.close_with("}");
    }

    pub(crate) fn close_with(&mut self, line: &str) {
        self.depth -= 1;
        self.line(line);
    }

    pub(crate) fn count_loop(&mut self) {
        self.weight += LOOP_WEIGHT;
    }

    pub(crate) fn append(&mut self, other: Code) {
        self.text.push_str(&other.text);
        self.weight += other.weight;
    }

    /// Appends lines that were written at least as deep.
    pub(crate) fn append_reindented(&mut self, other: Code) {
        let excess = " ".repeat(other.indent() - self.indent());
        self.text
            .extend(other.text.split_inclusive('\n').map(|line| line.strip_prefix(&excess).unwrap_or(line)));
        self.weight += other.weight;
    }

    pub(crate) fn mark(&self) -> Mark {
        Mark { offset: self.text.len(), weight: self.weight }
    }

    /// A rough measure of cc's work on the lines after the mark.
    pub(crate) fn weight_since(&self, mark: Mark) -> usize {
        self.weight - mark.weight
    }

    /// Takes the lines after a mark that was made at the present depth.
    pub(crate) fn split_off(&mut self, mark: Mark) -> Code {
        let weight = self.weight_since(mark);
        self.weight = mark.weight;
        Code { text: self.text.split_off(mark.offset), weight, ..*self }
    }

    /// The identifiers, keywords and numbers. [`super::string`] leaves no `"` inside a string.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        let outside_strings = self.text.split('"').step_by(2);
        let words =
            outside_strings.flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        words.filter(|word| !word.is_empty())
    }

    pub(crate) fn into_text(self) -> String {
        self.text
    }

    fn indent(&self) -> usize {
        2 * self.depth.min(DEEPEST_INDENT)
    }
}
