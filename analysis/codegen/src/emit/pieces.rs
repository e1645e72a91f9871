//! Moves the C of a huge body into a row of functions, its *pieces*, since cc's time grows faster than
//! the size of a function.
//!
//! The body is emitted as usual, and then cut between statements. No statement assigns to a C variable
//! that an earlier one declared, so a piece can work on copies. It loads them from a *frame*, a struct
//! of the variables that cross a cut, and stores there those of its own that are needed later.

use std::collections::BTreeSet;
use std::fmt::Display;

use ir::Body;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Emitter;
use super::captures::Captures;
use crate::c::{Code, Ident, Mark};
use crate::view::Memory;

/// A body with a greater [`Code::weight_since`] is cut.
const HEAVIEST_BODY: usize = 4000;
/// A piece ends with the statement that brings it to this weight. Its loads and stores cost cc the
/// square of their number.
const PIECE_WEIGHT: usize = 250;

/// The local variables of the C function being emitted, numbered in the order of their declarations.
#[derive(Default)]
pub(super) struct Locals {
    all: Vec<Local>,
    numbers: FxHashMap<Ident, usize>,
}

#[derive(Clone, Copy)]
pub(super) struct PieceStart {
    mark: Mark,
    first_local: usize,
}

struct Local {
    ident: Ident,
    /// The start of a declaration. For an array, that of a pointer to it.
    ty: String,
    /// The whole declaration of an array on the stack, whose elements end with its piece.
    array: Option<String>,
}

struct Piece {
    code: Code,
    declared: std::ops::Range<usize>,
    /// The earlier locals that it mentions.
    loaded: BTreeSet<usize>,
}

impl Locals {
    /// Notes a variable, and gives its declaration. `ty` ends in a space or a `*`.
    pub(super) fn declare(&mut self, ty: impl Display, ident: &str) -> String {
        self.add(Local { ident: ident.into(), ty: ty.to_string(), array: None });
        format!("{ty}{ident}")
    }

    pub(super) fn declare_array(&mut self, element: &str, ident: &Ident, length: i64) -> String {
        let declaration = format!("{element} {ident}[{length}]");
        self.add(Local {
            ident: ident.clone(),
            ty: format!("{element} *"),
            array: Some(declaration.clone()),
        });
        declaration
    }

    fn add(&mut self, local: Local) {
        self.numbers.insert(local.ident.clone(), self.all.len());
        self.all.push(local);
    }

    fn among<'a>(&self, words: impl Iterator<Item = &'a str>) -> impl Iterator<Item = usize> {
        words.filter_map(|word| self.numbers.get(word).copied())
    }
}

impl Emitter<'_> {
    /// Called where a statement starts. Adds a cut if a piece starts there too.
    pub(super) fn consider_cut(&self, cuts: &mut Vec<PieceStart>) {
        if cuts.last().is_none_or(|last| self.code.weight_since(last.mark) >= PIECE_WEIGHT) {
            cuts.push(PieceStart { mark: self.code.mark(), first_local: self.locals.all.len() });
        }
    }

    /// Called when the statements of the body are emitted. Replaces them with calls if they are too heavy.
    pub(super) fn cut_if_huge(&mut self, body: &Body, cuts: &[PieceStart]) {
        let Some(&PieceStart { first_local, .. }) =
            cuts.first().filter(|start| self.code.weight_since(start.mark) > HEAVIEST_BODY)
        else {
            return;
        };
        let pieces = self.take_pieces(cuts);
        let results: BTreeSet<usize> = self.needed_after(body).split_off(&first_local);
        let crossing: BTreeSet<usize> =
            pieces.iter().flat_map(|piece| &piece.loaded).chain(&results).copied().collect();

        let frame = self.names.temporary(&format!("{}_frame", self.function));
        self.define_frame(&frame, &crossing, first_local);
        self.code.line(format_args!("struct {frame} {frame};"));
        for Local { ident, .. } in crossing.range(..first_local).map(|&number| &self.locals.all[number]) {
            self.code.line(format_args!("{frame}.{ident} = {ident};"));
        }
        for piece in pieces {
            let function = self.define_piece(piece, &frame, &crossing);
            self.code.line(format_args!("{function}(&{frame});"));
        }
        for Local { ident, ty, .. } in results.iter().map(|&number| &self.locals.all[number]) {
            self.code.line(format_args!("{ty}{ident} = {frame}.{ident};"));
        }
    }

    fn take_pieces(&mut self, cuts: &[PieceStart]) -> Vec<Piece> {
        let (mut pieces, mut end) = (Vec::new(), self.locals.all.len());
        for &PieceStart { mark, first_local } in cuts.iter().rev() {
            let code = self.code.split_off(mark);
            let loaded = self.locals.among(code.words()).filter(|&number| number < first_local).collect();
            pieces.push(Piece { code, declared: first_local..end, loaded });
            end = first_local;
        }
        pieces.reverse();
        pieces
    }

    /// The locals in the results of the body, and in the references that its scope has yet to release.
    fn needed_after(&self, body: &Body) -> BTreeSet<usize> {
        let mut captures = Captures::default();
        let mut blocks = self.references().map(Memory::block).collect_vec();
        ir::for_each_name(&body.results[..], |name| {
            let value = &self.values[&name.tag];
            captures.value(value);
            blocks.extend(value.as_view().and_then(|view| view.memory()).map(Memory::block));
        });
        let words = captures.idents().map(|ident| &**ident).chain(blocks.iter().map(String::as_str));
        self.locals.among(words).collect()
    }

    /// It holds the elements of the arrays that the pieces declare, and points to those of earlier ones.
    fn define_frame(&mut self, frame: &str, crossing: &BTreeSet<usize>, first_local: usize) {
        self.file.blank_line();
        self.file.open(format_args!("struct {frame}"));
        for &number in crossing {
            match &self.locals.all[number] {
                Local { array: Some(array), .. } if number >= first_local => {
                    self.file.line(format_args!("{array};"))
                }
                Local { ident, ty, .. } => self.file.line(format_args!("{ty}{ident};")),
            }
        }
        self.file.close_with("};");
    }

    fn define_piece(&mut self, piece: Piece, frame: &str, crossing: &BTreeSet<usize>) -> Ident {
        let function = self.names.temporary(&format!("{}_piece", self.function));
        let local = |&number: &usize| &self.locals.all[number];
        let mut code = self.code.top_level();
        code.blank_line();
        code.open(format_args!("RT_APART {function}(struct {frame} *frame)"));
        for Local { ident, ty, .. } in piece.loaded.iter().map(local) {
            code.line(format_args!("{ty}{ident} = frame->{ident};"));
        }
        code.append_reindented(piece.code);
        for Local { ident, array, .. } in crossing.range(piece.declared).map(local) {
            match array {
                Some(_) => code
                    .line(format_args!("__builtin_memcpy(frame->{ident}, {ident}, sizeof frame->{ident});")),
                None => code.line(format_args!("frame->{ident} = {ident};")),
            }
        }
        code.close();
        self.file.append(code);
        function
    }
}
