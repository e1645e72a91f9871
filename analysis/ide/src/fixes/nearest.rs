//! Replaces a name that means nothing with a similar one that does.

use ir::{PrimType, TagSet, Type};
use itertools::Itertools;
use syntax::ast::Statement;
use syntax::{SyntaxKind as K, TextRange, Token};

use super::{Fault, Fix};
use crate::completion::forms::{self, ScalarOp};
use crate::completion::site::Site;
use crate::completion::spelling;
use crate::completion::wanted::{Fit, Wanted};
use crate::layout::{self, Layout};

const MAX_SUGGESTIONS: usize = 3;
/// Comparing two words takes the product of their lengths, and nobody mistypes one this long.
const MAX_COMPARED_LEN: usize = 200;

impl Fault<'_> {
    pub(super) fn nearest_variables(&self) -> Option<Vec<Fix>> {
        let range = self.diagnostic.range;
        let (cursor, scope) = self.scope(range)?;
        let wanted = match Site::at(&cursor, &scope, &self.lowered.program) {
            Some(Site::Operand(wanted)) => wanted,
            // It may be an array that is indexed, of which the annotation does not tell.
            Some(Site::Expression(wanted)) if self.is_whole_expression(range) => wanted,
            _ => Wanted::Anything,
        };
        let written = &self.parse.text()[range];
        // A variable of the wrong type would only trade one error for another.
        let fitting = scope.bindings().filter(|it| wanted.fit(&it.ty) != Fit::Other);
        let mut near = fitting.filter(|it| distance(written, &spelling(it.name)).is_some()).collect_vec();
        // To learn what was consumed costs a run of the checker, and scalars never are.
        if near.iter().any(|it| !it.ty.is_prim()) {
            let live: TagSet = scope.live(self.db, self.file).iter().map(|it| it.name.tag).collect();
            near.retain(|it| live.contains(&it.name.tag));
        }
        Some(self.suggest(range, near.iter().map(|it| (wanted.fit(&it.ty), spelling(it.name)))))
    }

    pub(super) fn nearest_functions(&self) -> Vec<Fix> {
        let program = &self.lowered.program;
        let defined = program.functions.iter().map(|function| function.name().to_string());
        let builtins = forms::builtins(db::dialect(self.db, self.file));
        let names = defined.chain(builtins.map(|it| it.to_string()));
        self.suggest(self.diagnostic.range, names.map(|name| (Fit::Exact, name)))
    }

    /// For a syntax error that comes from a misspelt operation or type, or a variable without its tag.
    pub(super) fn nearest_words(&self) -> Option<Vec<Fix>> {
        let range = self.diagnostic.range;
        let token = self.token(range)?;
        if token.kind() == K::PrimType && PrimType::from_name(token.text()).is_none() {
            return Some(self.suggest(range, PrimType::ALL.iter().map(|ty| (Fit::Exact, ty.to_string()))));
        }
        let statement = self.parse.root().path_to(range).filter_map(Statement::cast).last();
        let operation = statement.and_then(|it| it.expression()?.child_token(K::OpName));
        if let Some(fixes) = operation.and_then(|word| self.nearest_operations(word, statement?)) {
            return Some(fixes);
        }
        let (cursor, scope) = self.scope(range).filter(|_| token.kind() == K::Word)?;
        match Site::at(&cursor, &scope, &self.lowered.program)? {
            Site::Expression(_) if !self.is_whole_expression(range) => {
                let operations = self.nearest_operations(token, statement?).filter(|fixes| !fixes.is_empty());
                operations.or_else(|| self.nearest_variables())
            }
            Site::Expression(_) | Site::Operand(_) => self.nearest_variables(),
            _ => None,
        }
    }

    /// Writes a variable as its binder does.
    pub(super) fn respell(&self) -> Option<Fix> {
        let binder = &self.parse.text()[self.diagnostic.related.first()?.0];
        Some(self.replace(self.diagnostic.range, binder.to_owned()))
    }

    /// `None` if there is such an operation.
    fn nearest_operations(&self, word: Token<'_>, statement: Statement<'_>) -> Option<Vec<Fix>> {
        let (dialect, rep) = (db::dialect(self.db, self.file), db::rep(self.db, self.file));
        if forms::find(word.text(), dialect).is_some()
            || ScalarOp::all(dialect).any(|op| op.word() == word.text())
        {
            return None;
        }
        let (cursor, scope) = self.scope(word.range())?;
        let Site::Expression(wanted) = Site::at(&cursor, &scope, &self.lowered.program)? else { return None };
        // Any word passes for a scalar operation, so a misspelt one parses and any other does not.
        let shape = statement.expression().filter(|_| !statement.is_broken()).map(|node| node.kind());
        let has_shape = |op: &ScalarOp| match op {
            ScalarOp::Unary(_) => shape == Some(K::UnOpExp),
            ScalarOp::Binary(_) => shape == Some(K::BinOpExp),
            ScalarOp::Conversion(_) => shape == Some(K::ConvOpExp),
        };
        let scalar = ScalarOp::all(dialect)
            .filter(has_shape)
            .map(|op| (wanted.fit(&Type::prim(op.result())), op.word()));
        let others = forms::all(rep, dialect).filter(|_| shape.is_none());
        Some(self.suggest(word.range(), scalar.chain(others.map(|it| (Fit::Exact, it.word.to_owned())))))
    }

    fn is_whole_expression(&self, range: TextRange) -> bool {
        let text = self.parse.text();
        let rest = text[range.end().into()..].trim_start_matches(layout::BLANKS);
        layout::ends_line(text, range.end()) || ["--", "in ", "let "].iter().any(|it| rest.starts_with(it))
    }

    /// Those whose type fits best. Of two that are equally near, the earlier candidate wins.
    fn suggest(&self, range: TextRange, candidates: impl Iterator<Item = (Fit, String)>) -> Vec<Fix> {
        let written = &self.parse.text()[range];
        let near = candidates.filter_map(|(fit, name)| Some(((fit, distance(written, &name)?), name)));
        let ranked: Vec<((Fit, usize), String)> = near.sorted_by_key(|(rank, _)| *rank).collect();

        let best = ranked.first().map(|((fit, _), _)| *fit);
        let names = ranked.into_iter().filter(|((fit, _), _)| Some(*fit) == best).map(|(_, name)| name);
        let layout = Layout::at(self.parse.text(), range.start());
        names.unique().take(MAX_SUGGESTIONS).map(|name| self.replace(range, layout.fit(&name))).collect()
    }
}

/// `None` if the two are not alike. Variables that differ only in their tags always are.
fn distance(written: &str, name: &str) -> Option<usize> {
    let base = |word: &'_ str| syntax::split_variable(word).map_or(word.len(), |(base, _)| base.len());
    let ((written_base, written_tag), (name_base, name_tag)) =
        (written.split_at(base(written)), name.split_at(base(name)));
    if written_base == name_base {
        return Some(strsim::osa_distance(written_tag, name_tag)).filter(|&distance| distance > 0);
    }
    let length = written.chars().count();
    let limit = length.div_ceil(3).clamp(1, 4);
    // Most names are ruled out by this, at far less cost.
    let foreign = || written.chars().filter(|&c| !name.contains(c)).count();
    if length > MAX_COMPARED_LEN || length.abs_diff(name.chars().count()) > limit || foreign() > limit {
        return None;
    }
    Some(strsim::osa_distance(written, name)).filter(|&distance| distance <= limit)
}
