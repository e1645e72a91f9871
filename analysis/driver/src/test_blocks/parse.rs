//! Finds the test blocks of a text, and reads their cases.

use regex_lite::RegexBuilder;
use syntax::{TextRange, TextSize};

use super::inputs::string_len;
use super::{Case, CaseBlock, Expectation, Input, TestFailure, Values};

const DISABLED: &str = "it has the tag `disable` or `notest`";
const NO_INPUT: Input = Input::Given(Values::Text(String::new()));

/// `text` is a dump, or Futhark source.
pub fn case_blocks(text: &str) -> Vec<CaseBlock> {
    let mut is_file_disabled = false;
    let mut blocks: Vec<CaseBlock> = Vec::new();
    for (range, content) in uncommented_blocks(text) {
        let mut parser = Parser {
            rest: content.trim_end(),
            end: range.start() + TextSize::of(content.trim_end()),
            last_end: range.start(),
            entries: vec!["main"],
            cases: Vec::new(),
            is_file_disabled: false,
        };
        if let Err(TestFailure { message, range, .. }) = parser.block() {
            let expected = Expectation::Malformed(message);
            parser.cases.push(Case { range, entry: String::new(), name: None, input: NO_INPUT, expected });
        }
        is_file_disabled |= parser.is_file_disabled;
        blocks.push(CaseBlock { range, cases: parser.cases });
    }
    if is_file_disabled {
        let cases = blocks.iter_mut().flat_map(|block| &mut block.cases);
        let well_formed = cases.filter(|case| !matches!(case.expected, Expectation::Malformed(_)));
        well_formed.for_each(|case| case.expected = Expectation::Skipped(DISABLED));
    }
    blocks
}

/// Each block with blanks in place of its comment marks, so that its offsets are those of the file.
fn uncommented_blocks(text: &str) -> Vec<(TextRange, String)> {
    let mut blocks: Vec<(TextRange, String)> = Vec::new();
    let mut end_of_block = None;
    for (start, line) in lines_with_dashes(text) {
        let Some(comment) = line.trim_start_matches([' ', '\t', '\u{feff}']).strip_prefix("--") else {
            continue;
        };
        if comment.trim() == "==" {
            blocks.push((TextRange::empty(start), String::new()));
            end_of_block = Some(start);
        }
        if let Some((range, content)) = blocks.last_mut().filter(|_| end_of_block == Some(start)) {
            content.extend(std::iter::repeat_n(' ', line.len() - comment.len()).chain(comment.chars()));
            *range = range.cover_offset(start + TextSize::of(line.trim_end()));
            end_of_block = Some(start + TextSize::of(line));
        }
    }
    blocks
}

/// Each with its offset and its line end. An editor asks after every key, so the others are not looked at.
fn lines_with_dashes(text: &str) -> impl Iterator<Item = (TextSize, &str)> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let dashes = end + memchr::memmem::find(&bytes[end..], b"--")?;
        let start = memchr::memrchr2(b'\n', b'\r', &bytes[..dashes]).map_or(0, |at| at + 1);
        end = memchr::memchr2(b'\n', b'\r', &bytes[dashes..]).map_or(text.len(), |at| dashes + at + 1);
        end += usize::from(bytes[end - 1..].starts_with(b"\r\n"));
        Some((TextSize::of(&text[..start]), &text[start..end]))
    })
}

struct Parser<'a> {
    /// Never starts with white space, once the `==` is read.
    rest: &'a str,
    end: TextSize,
    /// Where the text that has been read ends, without the white space after it.
    last_end: TextSize,
    entries: Vec<&'a str>,
    cases: Vec<Case>,
    is_file_disabled: bool,
}

impl<'a> Parser<'a> {
    fn block(&mut self) -> Result<(), TestFailure> {
        self.line();
        while !self.rest.is_empty() {
            let start = self.offset();
            if self.accept("tags") {
                self.is_file_disabled |= self.braces()?.split_whitespace().any(disables);
            } else if self.rest.starts_with("entry:") {
                self.entries = self.line()["entry:".len()..].split_whitespace().collect();
                if self.entries.is_empty() {
                    return Err(self.error_from(start, "expected the name of an entry point".to_owned()));
                }
            } else if let Some(reason) = self.unsupported_directive()? {
                self.push(start, None, &NO_INPUT, &Expectation::Skipped(reason));
            } else {
                self.case()?;
            }
        }
        Ok(())
    }

    fn unsupported_directive(&mut self) -> Result<Option<&'static str>, TestFailure> {
        if self.accept("structure") {
            self.word();
            self.braces()?;
            return Ok(Some("`structure` is not supported"));
        }
        let reason = match self.rest.split_inclusive(|c: char| !is_in_word(c)).next() {
            Some("property:") => "`property:` is not supported",
            Some("warning:") => "`warning:` is not supported",
            Some("error:") => "`error:` without an input is not supported",
            _ => return Ok(None),
        };
        self.line();
        Ok(Some(reason))
    }

    fn case(&mut self) -> Result<(), TestFailure> {
        let start = self.offset();
        let name = self.name()?;
        let no_input = self.unexpected("`input`");
        let (mut is_random, mut skip_reason): (bool, Option<&'static str>) = (false, None);
        loop {
            match self.word() {
                "input" => break,
                "" | "output" => return Err(no_input),
                "random" => is_random = true,
                "script" => skip_reason = Some("`script input` is not supported"),
                tag if disables(tag) => skip_reason = Some(DISABLED),
                _ => {}
            }
        }
        let input =
            if is_random { Input::Random(self.braces()?.to_owned()) } else { Input::Given(self.values()?) };
        let expected = self.expected()?;
        self.push(start, name, &input, &skip_reason.map_or(expected, Expectation::Skipped));
        Ok(())
    }

    fn name(&mut self) -> Result<Option<&'a str>, TestFailure> {
        if !self.rest.starts_with('"') {
            return Ok(None);
        }
        let length = string_len(self.rest).ok_or_else(|| self.unexpected("a name with a closing `\"`"))?;
        Ok(Some(&self.take(length)[1..length - 1]))
    }

    fn expected(&mut self) -> Result<Expectation, TestFailure> {
        let start = self.offset();
        if self.accept("auto") {
            if !self.accept("output") {
                return Err(self.unexpected("`output`"));
            }
            Ok(Expectation::Auto)
        } else if self.accept("output") {
            self.values().map(Expectation::Values)
        } else if self.rest.starts_with("error:") {
            let pattern = self.line()["error:".len()..].trim();
            let regex = RegexBuilder::new(pattern).dot_matches_new_line(true).build();
            let invalid =
                |error| self.error_from(start, format!("the regular expression is invalid: {error}"));
            regex.map(Expectation::Error).map_err(invalid)
        } else {
            Ok(Expectation::Success)
        }
    }

    fn values(&mut self) -> Result<Values, TestFailure> {
        if !self.rest.starts_with('@') {
            return Ok(Values::Text(self.braces()?.to_owned()));
        }
        self.take(1);
        match self.take_while(|c| !c.is_whitespace()) {
            "" => Err(self.unexpected("the name of a file")),
            path => Ok(Values::File(path.to_owned())),
        }
    }

    /// Braces nest only in a script, and mean nothing in a string.
    fn braces(&mut self) -> Result<&'a str, TestFailure> {
        let inner = self.rest.strip_prefix('{').ok_or_else(|| self.unexpected("`{`"))?;
        let (mut depth, mut end_of_string): (i32, usize) = (1, 0);
        let length = inner.match_indices(['{', '}', '"']).find_map(|(at, mark)| {
            match mark {
                _ if at < end_of_string => {}
                "\"" => end_of_string = string_len(&inner[at..]).map_or(inner.len(), |length| at + length),
                "{" => depth += 1,
                _ => depth -= 1,
            }
            (depth == 0).then_some(at)
        });
        let Some(length) = length else {
            let range = TextRange::at(self.offset(), TextSize::of('{'));
            return Err(TestFailure { message: "this `{` is not closed".to_owned(), range, cause: None });
        };
        self.take(length + 2);
        Ok(inner[..length].trim())
    }

    fn push(&mut self, start: TextSize, name: Option<&str>, input: &Input, expected: &Expectation) {
        self.cases.extend(self.entries.iter().map(|&entry| Case {
            range: TextRange::new(start, self.last_end),
            entry: entry.to_owned(),
            name: name.map(str::to_owned),
            input: input.clone(),
            expected: expected.clone(),
        }));
    }

    fn accept(&mut self, keyword: &str) -> bool {
        self.rest.strip_prefix(keyword).is_some_and(|after| !after.starts_with(is_in_word))
            && self.word() == keyword
    }

    fn word(&mut self) -> &'a str {
        self.take_while(is_in_word)
    }

    fn line(&mut self) -> &'a str {
        self.take_while(|c| c != '\n' && c != '\r')
    }

    fn take_while(&mut self, belongs: fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c: char| !belongs(c)).unwrap_or(self.rest.len()))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken = self.rest[..length].trim_end();
        self.last_end = self.offset() + TextSize::of(taken);
        self.rest = self.rest[length..].trim_start();
        taken
    }

    fn offset(&self) -> TextSize {
        self.end - TextSize::of(self.rest)
    }

    fn unexpected(&self, wanted: &str) -> TestFailure {
        let found = self.rest.split_whitespace().next().unwrap_or_default();
        let message = match found {
            "" => format!("expected {wanted}, but the test block has ended"),
            _ => format!("expected {wanted}, but found `{found:.40}`"),
        };
        TestFailure { message, range: TextRange::at(self.offset(), TextSize::of(found)), cause: None }
    }

    fn error_from(&self, start: TextSize, message: String) -> TestFailure {
        TestFailure { message, range: TextRange::new(start, self.last_end), cause: None }
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

fn disables(tag: &str) -> bool {
    matches!(tag, "disable" | "notest")
}
