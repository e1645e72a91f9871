//! How large and how deep a body is, for the passes that could make it more so.

use ir::traverse::for_each_body;
use ir::{Body, Exp, Stm};

/// No pass adds to the nesting of what would then be deeper than this. The parser's limit is well above.
pub(crate) const MAX_DEPTH: usize = 200;

/// A long literal is as dear to copy as many statements.
const ELEMENTS_PER_STATEMENT: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Extent {
    /// Nested ones included, and a long literal counts as several.
    pub(crate) statements: usize,
    /// 0 if no statement has a body.
    pub(crate) nesting: usize,
}

impl Extent {
    pub(crate) fn of(body: &Body) -> Extent {
        let mut extent = Extent::default();
        for stm in &body.stms {
            extent.statements += Extent::weight(stm);
            if stm.exp.has_bodies() {
                for_each_body(&stm.exp, |_, body| {
                    let inner = Extent::of(body);
                    extent.statements += inner.statements;
                    extent.nesting = extent.nesting.max(inner.nesting + 1);
                });
            }
        }
        extent
    }

    /// How many statements it counts as, without those in it.
    pub(crate) fn weight(stm: &Stm) -> usize {
        1 + if let Exp::Array { elements, .. } = &stm.exp {
            elements.len() / ELEMENTS_PER_STATEMENT
        } else {
            0
        }
    }
}
