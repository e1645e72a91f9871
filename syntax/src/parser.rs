//! The machinery under the grammar: the current token, the tree so far, and the errors.

use rowan::{GreenNode, GreenToken, NodeOrToken, TextRange, TextSize};

use crate::SyntaxKind::{self, *};
use crate::cache::{Cache, Provenances};
use crate::lexer::{skip_trivia, token_at};
use crate::reuse::Reuse;
use crate::{MAX_NESTING, Repair, SyntaxError, slips};

pub(crate) struct Output {
    pub(crate) green: GreenNode,
    pub(crate) errors: Vec<SyntaxError>,
    /// Each with the range of its error.
    pub(crate) repairs: Vec<(TextRange, Repair)>,
    /// The ascending offsets at which there was an error, reported or not, or [`Layout`] mattered.
    pub(crate) remarks: Vec<TextSize>,
    pub(crate) depth_bound: u32,
    pub(crate) has_open_brackets: bool,
    pub(crate) tokens_lexed: usize,
    /// See [`crate::Tree::wrapping`].
    pub(crate) wrapping: [TextRange; 2],
}

/// Whether a `let` or `in` that is indented no more than a statement can belong to that statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    Ignore,
    Trust,
}

/// The start of a node that is being parsed.
#[derive(Clone, Copy)]
pub(crate) struct Marker(usize);

#[derive(Clone, Copy)]
struct Lookahead {
    kind: SyntaxKind,
    start: usize,
    end: usize,
}

/// The innermost statement or top-level item. Each reports only its first error.
#[derive(Clone, Copy, Default)]
struct Owner {
    indent: usize,
    /// Whether its indentation says anything of where it ends.
    is_fenced: bool,
    broken: bool,
}

pub(crate) struct Parser<'a> {
    text: &'a str,
    layout: Layout,
    reuse: Option<Reuse<'a>>,
    current: Lookahead,
    /// The last token taken. Trivia after it joins the tree only when something follows.
    previous: TextRange,
    emitted: usize,
    children: Vec<NodeOrToken<GreenNode, GreenToken>>,
    cache: Cache<'a>,
    owner: Owner,
    errors: Vec<SyntaxError>,
    repairs: Vec<(TextRange, Repair)>,
    remarks: Vec<TextSize>,
    depth: u32,
    depth_bound: u32,
    open_brackets: isize,
    tokens_lexed: usize,
    gave_up: bool,
    wrapping_above: TextRange,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(
        text: &'a str,
        layout: Layout,
        reuse: Option<Reuse<'a>>,
        provenances: &'a Provenances,
    ) -> Parser<'a> {
        Parser {
            text,
            layout,
            reuse,
            current: lex(text, 0),
            previous: TextRange::default(),
            emitted: 0,
            children: Vec::new(),
            cache: Cache::new(provenances),
            owner: Owner::default(),
            errors: Vec::new(),
            repairs: Vec::new(),
            remarks: Vec::new(),
            depth: 0,
            depth_bound: 0,
            open_brackets: 0,
            tokens_lexed: 0,
            gave_up: false,
            wrapping_above: TextRange::default(),
        }
    }

    /// `wrapping_below` follows the parser's text, and goes into the tree unread.
    pub(crate) fn into_output(mut self, wrapping_below: &str) -> Output {
        self.emit_trivia();
        if !wrapping_below.is_empty() {
            self.children.push(GreenToken::new(Unknown.raw(), wrapping_below).into());
        }
        Output {
            wrapping: [self.wrapping_above, TextRange::at(size(self.text.len()), size(wrapping_below.len()))],
            green: GreenNode::new(Root.raw(), self.children),
            errors: self.errors,
            repairs: self.repairs,
            remarks: self.remarks,
            depth_bound: self.depth_bound,
            has_open_brackets: self.open_brackets > 0,
            tokens_lexed: self.tokens_lexed,
        }
    }

    /// Takes all that comes before `end` into the tree unread.
    pub(crate) fn skip_wrapping(&mut self, end: usize) {
        if end > self.current.start {
            self.bump_prefix(Unknown, end - self.current.start);
            self.wrapping_above = self.previous;
        }
    }

    /// Reports an error, and takes the rest of the text unread.
    pub(crate) fn give_up(&mut self, message: String) {
        self.owner.broken = false;
        self.error(message);
        self.gave_up = true;
        self.node(Error, |p| p.bump_prefix(Unknown, p.text.len() - p.current.start));
    }

    pub(crate) fn kind(&self) -> SyntaxKind {
        self.current.kind
    }

    pub(crate) fn text(&self) -> &'a str {
        &self.text[self.current.start..self.current.end]
    }

    pub(crate) fn position(&self) -> usize {
        self.current.start
    }

    pub(crate) fn at(&self, kind: SyntaxKind) -> bool {
        self.current.kind == kind
    }

    pub(crate) fn at_word(&self, word: &str) -> bool {
        self.at(Word) && self.text() == word
    }

    /// Whether the current token is `word`, or a slip for it.
    pub(crate) fn at_keyword(&self, word: &str) -> bool {
        self.at(Word) && slips::resembles(self.text(), word)
    }

    /// The kinds of the tokens after the current one.
    pub(crate) fn ahead<const N: usize>(&self) -> [SyntaxKind; N] {
        let mut token = self.current;
        std::array::from_fn(|_| {
            token = lex(self.text, token.end);
            token.kind
        })
    }

    /// The kind of the token that is `n` after the current one.
    pub(crate) fn nth(&self, n: usize) -> SyntaxKind {
        (0..n).fold(self.current, |token, _| lex(self.text, token.end)).kind
    }

    /// Whether the innermost statement or item has had an error.
    pub(crate) fn is_broken(&self) -> bool {
        self.owner.broken
    }

    pub(crate) fn at_top_level(&self) -> bool {
        self.depth == 0
    }

    /// The indentation of the current token, if it is the first on its line.
    pub(crate) fn indent(&self) -> Option<usize> {
        let gap = &self.text.as_bytes()[self.previous.end().into()..self.current.start];
        let starts_file = (self.previous.end() == size(0)).then_some(0);
        memchr::memrchr2(b'\n', b'\r', gap).map(|newline| gap.len() - newline - 1).or(starts_file)
    }

    /// The indentation of the innermost statement.
    pub(crate) fn owner_indent(&self) -> usize {
        self.owner.indent
    }

    /// Whether the indentation says that the current token lies outside the innermost statement. That counts
    /// only where something is wrong already.
    pub(crate) fn at_fence(&mut self) -> bool {
        let outside = self.owner.is_fenced && self.indent().is_some_and(|indent| indent <= self.owner.indent);
        if outside {
            self.remarks.push(self.previous.end());
        }
        outside && (self.layout == Layout::Trust || self.owner.broken)
    }

    pub(crate) fn bump(&mut self) {
        self.bump_as(self.current.kind);
    }

    pub(crate) fn bump_as(&mut self, kind: SyntaxKind) {
        self.bump_prefix(kind, self.current.end - self.current.start);
    }

    /// Takes the first `len` bytes of the current token as a token of their own.
    pub(crate) fn bump_prefix(&mut self, kind: SyntaxKind, len: usize) {
        match kind {
            LBrace | LParen => self.open_brackets += 1,
            RBrace | RParen => self.open_brackets -= 1,
            _ => {}
        }
        self.emit_trivia();
        self.emit(kind, len);
        self.advance(len);
    }

    pub(crate) fn start(&mut self) -> Marker {
        self.emit_trivia();
        Marker(self.children.len())
    }

    pub(crate) fn finish(&mut self, marker: Marker, kind: SyntaxKind) {
        let node = self.cache.node(kind, self.children.drain(marker.0..));
        self.children.push(node.into());
    }

    pub(crate) fn node(&mut self, kind: SyntaxKind, rule: impl FnOnce(&mut Self)) {
        let marker = self.start();
        rule(self);
        self.finish(marker, kind);
    }

    /// Parses a statement or a top-level item. It ends in an `Error` node if it has an error of its own.
    pub(crate) fn owner(&mut self, kind: SyntaxKind, rule: impl FnOnce(&mut Self)) {
        let indent = self.indent().unwrap_or(0);
        let is_constant = kind == Stm && self.at_top_level();
        let owner = Owner { indent, is_fenced: indent > 0 || is_constant, broken: false };
        let outer = std::mem::replace(&mut self.owner, owner);
        let marker = self.start();
        rule(self);
        if self.owner.broken {
            self.children.push(GreenNode::new(Error.raw(), []).into());
        }
        self.finish(marker, kind);
        self.owner = outer;
    }

    /// Parses a node of a kind that can hold itself.
    pub(crate) fn nested(&mut self, kind: SyntaxKind, rule: impl FnOnce(&mut Self)) {
        if self.depth == MAX_NESTING {
            return self.give_up(format!(
                "this is nested more than {MAX_NESTING} deep, so the rest of the file is not read"
            ));
        }
        self.depth += 1;
        self.depth_bound = self.depth_bound.max(self.depth);
        self.node(kind, rule);
        self.depth -= 1;
    }

    /// Takes the node that starts here from the earlier tree, if it is unchanged and `ends_before`
    /// the token that now follows it.
    pub(crate) fn try_reuse(&mut self, kind: SyntaxKind, ends_before: impl Fn(SyntaxKind) -> bool) -> bool {
        let Some(indent) = self.reuse.as_ref().and_then(|_| self.indent()) else { return false };
        let (start, depth) = (self.current.start, self.depth);
        let Some(old) = self.reuse.as_mut().and_then(|reuse| reuse.find(kind, start, indent, depth)) else {
            return false;
        };
        let end = start + usize::from(old.node.range().len());
        if end > self.text.len() {
            return false;
        }
        let next = lex(self.text, end);
        if !ends_before(next.kind) {
            return false;
        }
        self.emit_trivia();
        self.children.push(old.node.green().into());
        self.depth_bound = self.depth_bound.max(old.depth_bound);
        // Most end in a brace, and the way down to the last token is through memory that nothing else needs.
        let last_token = if self.text[..end].ends_with('}') { 1 } else { old.node.last_token_len() };
        (self.emitted, self.previous, self.current) = (end, range(end - last_token, end), next);
        true
    }

    /// Reports an error on the current token.
    pub(crate) fn error(&mut self, message: String) {
        self.error_at(range(self.current.start, self.current.end), message);
    }

    /// Reports that the current token is not what the grammar needs.
    pub(crate) fn expected(&mut self, what: &str) {
        let starts_something_else =
            matches!(self.kind(), LetKw | Provenance | InKw | ReturnKw | FunKw | EntryKw)
                && self.indent().is_some();
        if self.text() == "\"" {
            self.error("this string is not closed on its line".to_owned());
        } else if starts_something_else || self.at(Eof) {
            let previous = abbreviate(&self.text[self.previous]);
            self.error_at(self.previous, format!("expected {what} after `{previous}`"));
        } else {
            self.error(format!("expected {what}, found `{}`", abbreviate(self.text())));
        }
    }

    /// Reports that `what` is missing before the current token, where `text` would mend that.
    pub(crate) fn expected_insertion(&mut self, what: &str, text: &str) {
        let at = if text.ends_with(' ') { size(self.current.start) } else { self.previous.end() };
        self.repairing(TextRange::empty(at), text, |p| p.expected(what));
    }

    /// Reports the first `len` bytes of the current token, unless they are `word`.
    #[inline]
    pub(crate) fn expect_spelling(&mut self, len: usize, word: &str) {
        if self.text()[..len] != *word {
            self.misspelt(range(self.current.start, self.current.start + len), word);
        }
    }

    #[cold]
    fn misspelt(&mut self, written: TextRange, word: &str) {
        let message = format!("expected `{word}`, found `{}`", abbreviate(&self.text[written]));
        self.repairing(written, word, |p| p.error_at(written, message));
    }

    fn repairing(&mut self, range: TextRange, text: &str, report: impl FnOnce(&mut Self)) {
        let known = self.errors.len();
        report(self);
        if let Some(error) = self.errors.get(known) {
            self.repairs.push((error.range, Repair { range, text: text.to_owned() }));
        }
    }

    fn error_at(&mut self, range: TextRange, message: String) {
        self.remarks.push(size(self.emitted));
        if !std::mem::replace(&mut self.owner.broken, true) && !self.gave_up {
            self.errors.push(SyntaxError { range, message });
        }
    }

    fn advance(&mut self, len: usize) {
        let start = self.current.start;
        self.previous = range(start, start + len);
        self.current = lex(self.text, start + len);
        self.tokens_lexed += 1;
    }

    #[inline]
    fn emit_trivia(&mut self) {
        match &self.text.as_bytes()[self.emitted..self.current.start] {
            [] => {}
            [b' '] => {
                self.children.push(self.cache.space().into());
                self.emitted += 1;
            }
            _ => self.emit_longer_trivia(),
        }
    }

    #[inline(never)]
    fn emit_longer_trivia(&mut self) {
        while self.emitted < self.current.start {
            let trivia = &self.text[self.emitted..self.current.start];
            let has_comment = memchr::memchr(b'-', trivia.as_bytes()).is_some();
            let (kind, len) = if has_comment { token_at(trivia, 0) } else { (Whitespace, trivia.len()) };
            self.emit(kind, len);
        }
    }

    #[inline]
    fn emit(&mut self, kind: SyntaxKind, len: usize) {
        let token = self.cache.token(kind, || &self.text[self.emitted..self.emitted + len]);
        self.children.push(token.into());
        self.emitted += len;
    }
}

#[inline]
fn lex(text: &str, offset: usize) -> Lookahead {
    let start = skip_trivia(text, offset);
    let (kind, len) = token_at(text, start);
    let kind = if matches!(kind, Word | Str) { slips::meant_kind(text, start, (kind, len)) } else { kind };
    Lookahead { kind, start, end: start + len }
}

fn size(offset: usize) -> TextSize {
    TextSize::try_from(offset).expect("texts are limited to MAX_TEXT_LEN")
}

fn range(start: usize, end: usize) -> TextRange {
    TextRange::new(size(start), size(end))
}

fn abbreviate(token: &str) -> String {
    let visible = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    let start: String = token.chars().take(40).map(visible).collect();
    if token.chars().nth(40).is_some() { start + "…" } else { start }
}
