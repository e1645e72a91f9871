//! Optimised code, as much of it as a hover shows.

use std::convert::Infallible;
use std::sync::Arc;

use ir::traverse::{Mapper, Rebuild, Scope, for_each_body};
use ir::{Body, Dialect, Function, Stm};
use itertools::Itertools;

use crate::markdown::{code_block, start_of_code_block};

/// One statement may hold most of a file, and printing that would take far longer than the rest of a hover.
const MAX_STATEMENTS: usize = 500;

pub(super) fn statements(statements: &[&Arc<Stm>], dialect: Dialect) -> Option<String> {
    let mut body = Body::new(statements.iter().take(MAX_STATEMENTS + 1).copied().cloned().collect(), []);
    let is_cut = cut(&mut body);
    let text = body.stms.iter().map(|stm| ir::print::statement(stm, dialect)).join("\n\n");
    (!text.is_empty()).then(|| block(&text, is_cut))
}

pub(super) fn function(function: &Function, dialect: Dialect) -> String {
    let mut function = function.clone();
    let is_cut = cut(&mut function.body);
    block(&ir::print::function(&function, dialect), is_cut)
}

/// Keeps the first statements, at any depth, and tells whether there were more.
fn cut(body: &mut Body) -> bool {
    let mut cutter = Cutter { left: MAX_STATEMENTS, has_cut: false };
    cutter.cut(body);
    cutter.has_cut
}

struct Cutter {
    left: usize,
    has_cut: bool,
}

impl Cutter {
    fn cut(&mut self, body: &mut Body) {
        body.stms.retain_mut(|stm| {
            let Some(left) = self.left.checked_sub(1) else {
                self.has_cut = true;
                return false;
            };
            self.left = left;
            let mut has_statements = false;
            for_each_body(&stm.exp, |_, body| has_statements |= !body.stms.is_empty());
            // Most have none, and need not be copied.
            if has_statements {
                let Ok(()) = Arc::make_mut(stm).exp.rebuild(self);
            }
            true
        });
    }
}

impl Mapper for Cutter {
    type Error = Infallible;

    fn body(&mut self, _: Scope<'_>, body: &mut Body) -> Result<(), Infallible> {
        self.cut(body);
        Ok(())
    }
}

/// Provenance is left out, as it would crowd out the code.
fn block(printed: &str, is_cut: bool) -> String {
    let with_next = printed.lines().chain([""]).tuple_windows();
    let is_provenance = |line: &str, next: &str| {
        line.trim_ascii_start().starts_with('"') && next.trim_ascii_start().starts_with("let {")
    };
    let lines = with_next.filter(|(line, next)| !is_provenance(line, next)).map(|(line, _)| line);
    if is_cut { start_of_code_block(lines) } else { code_block(lines) }
}
