//! The shapes of counted loops: plain, in strips, and with the edges apart.

use ir::{Body, Name, Operand, PrimType};

use super::Emitter;
use crate::c::{self, Atom, Ident};
use crate::index::Index;

/// The indices from `start` up to `end`.
#[derive(Clone)]
pub(super) struct Span {
    pub(super) start: Index,
    pub(super) end: Index,
}

/// A loop of the IR, or one chunk of it.
pub(super) struct Counted<'a> {
    pub(super) counter: Ident,
    pub(super) span: &'a Span,
    /// Of the whole loop.
    pub(super) size: Operand,
    /// The variables that equal the counter.
    pub(super) names: &'a [Name],
    pub(super) body: &'a Body,
    /// Whether no iteration touches memory that another writes.
    pub(super) is_independent: bool,
}

impl Span {
    pub(super) fn up_to(end: Index) -> Span {
        Span { start: 0.into(), end }
    }
}

impl Emitter<'_> {
    /// Emits a loop for each dimension.
    pub(super) fn for_each_index(&mut self, shape: &[Index], inside: impl FnOnce(&mut Self, &[Index])) {
        let mut heads = Vec::new();
        let mut index = |size: &Index| {
            if size.is(1) {
                return Index::from(0);
            }
            let counter = self.names.temporary("i");
            heads.push(self.head(&counter, PrimType::I64, &Span::up_to(size.clone())));
            Index::variable(counter)
        };
        let indices: Vec<Index> = shape.iter().map(&mut index).collect();
        if heads.is_empty() {
            return inside(self, &indices);
        }
        self.repeat(heads.join(" "), |this| inside(this, &indices));
    }

    pub(super) fn for_each_in(&mut self, span: &Span, inside: impl FnOnce(&mut Self, Index)) {
        let counter = self.names.temporary("i");
        let head = self.head(&counter, PrimType::I64, span);
        self.repeat(head, |this| inside(this, Index::variable(counter)));
    }

    /// Emits a loop from 0 up to `bound`, in the type of that.
    pub(super) fn count_up(&mut self, counter: &str, bound: &Atom, inside: impl FnOnce(&mut Self)) {
        let head = self.head(counter, bound.ty(), &Span::up_to(bound.into()));
        self.repeat(head, inside);
    }

    /// Emits a loop over parts of the span, of which all but the last have this length.
    pub(super) fn for_each_strip(&mut self, span: &Span, length: i64, inside: impl FnOnce(&mut Self, &Span)) {
        let (Span { start, end }, strip) = (span, self.names.temporary("strip"));
        let declaration = self.locals.declare("i64 ", &strip);
        self.repeat(
            format_args!("for ({declaration} = {start}; {strip} < {end}; {strip} += {length})"),
            |this| {
                let end = this.define_index("end", format_args!("rt_min({strip} + {length}, {end})"));
                inside(this, &Span { start: Index::variable(strip.clone()), end });
            },
        );
    }

    /// Calls `inside` to emit an iteration of the body that it is given, once or twice.
    pub(super) fn counted(&mut self, loop_: &Counted<'_>, mut inside: impl FnMut(&mut Self, &Body)) {
        let Counted { counter, span, size, names, body, is_independent } = loop_;
        let promise = if *is_independent { "RT_INDEPENDENT " } else { "" };
        let interior = if self.is_at_edge { None } else { self.offsets.interior(body, names, *size) };
        let head = self.head(counter, PrimType::I64, span);
        let Some(interior) = interior else {
            return self.repeat(format_args!("{promise}{head}"), |this| inside(this, body));
        };
        self.repeat(head, |this| {
            let last = this.index(*size) + (-1).into();
            let end =
                this.define_index("last", format_args!("{counter} == 0 ? 0 : rt_min({last}, {})", span.end));
            this.repeat(format_args!("{promise}for (; {counter} < {end}; {counter}++)"), |this| {
                inside(this, &interior)
            });
            this.code.line(format_args!("if ({counter} == {}) break;", span.end));
            // Stencils inside an edge stay whole, or the code would double at every depth.
            this.is_at_edge = true;
            inside(this, body);
            this.is_at_edge = false;
        });
    }

    fn head(&mut self, counter: &str, ty: PrimType, Span { start, end }: &Span) -> String {
        let declaration = self.locals.declare(format_args!("{} ", c::type_name(ty)), counter);
        format!("for ({declaration} = {start}; {counter} < {end}; {counter}++)")
    }
}
