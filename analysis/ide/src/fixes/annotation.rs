//! Writes the type that the checker expects in place of a wrong annotation.

use ir::{Apply, Builtin, Exp, Operand, Soac, SoacKind, Type};
use lower::Located;
use syntax::{SyntaxKind as K, TextRange};

use super::{Fault, Fix};
use crate::completion::scope::Scope;
use crate::{TextEdit, TextSize};

impl Fault<'_> {
    pub(super) fn annotate(&self) -> Option<Fix> {
        let range = self.diagnostic.range;
        let owner = self.lowered.root().path_to(range.start()).last()?;
        let stm = owner.stm()?;
        // What the pattern sees, the whole expression sees too.
        let in_pattern = owner.part(stm.pattern_part).start() + TextSize::of('{');
        let (_, scope) = self.scope(TextRange::empty(in_pattern))?;
        let pattern = stm.pattern.iter().map(|binding| &binding.ty);
        let mut pairs: Vec<(&Type, Type)> = pattern.zip(scope.inferred_types().unwrap_or_default()).collect();
        if let Exp::Apply(apply) = &stm.exp {
            pairs.extend(
                apply.returns.iter().map(|it| &it.ty).zip(self.call_results(apply).unwrap_or_default()),
            );
        }
        if let Some(soac) = stm.exp.as_soac() {
            pairs.extend(soac.lambda.params.iter().map(|param| &param.ty).zip(rows(soac, &scope)));
        }
        let (written, right) =
            pairs.into_iter().find(|(written, _)| owner.part(written.part).contains_range(range))?;
        if written.agrees_with(&right) || right.shape().contains(&Operand::Missing) {
            return None;
        }
        Some(self.fix(format!("Change the type to `{right}`"), self.rewrite(owner, written, &right)?))
    }

    fn call_results(&self, apply: &Apply) -> Option<Vec<Type>> {
        let name = apply.function;
        let Some(function) = self.lowered.program.function(name) else {
            return Some(vec![Type::prim(Builtin::from_name(name.as_str())?.result_type())]);
        };
        let pairs = function.signature.params.iter().zip(&apply.args);
        let actual = |size: Operand| {
            pairs
                .clone()
                .find(|(param, _)| Some(param.name) == size.as_var())
                .map_or(size, |(_, arg)| arg.value)
        };
        Some(function.signature.returns.iter().map(|result| result.ty.map_sizes(&actual)).collect())
    }

    /// An array keeps its `*` and its place in memory.
    fn rewrite(&self, owner: Located<'_>, written: &Type, right: &Type) -> Option<Vec<TextEdit>> {
        let range = owner.part(written.part);
        let new_text = Type { unique: written.unique && !right.is_prim(), ..right.clone() }.to_string();
        let Some(memory) = written.memory().filter(|_| right.is_array()) else {
            let lacks_memory = right.is_array() && db::rep(self.db, self.file).has_memory();
            return (!lacks_memory).then(|| vec![TextEdit { range, new_text }]);
        };
        if memory.index.shape.len() != right.rank() {
            return None;
        }
        let element = owner.syntax().tokens_in(range).find(|token| token.kind() == K::PrimType)?;
        let head = TextEdit { range: TextRange::new(range.start(), element.range().end()), new_text };
        let sizes = memory.index.shape.iter().zip(right.shape());
        let wrong = sizes.filter(|&(old, &new)| *old != ir::IndexExp::Leaf(new));
        let sizes =
            wrong.map(|(old, new)| TextEdit { range: owner.part(old.part()), new_text: new.to_string() });
        Some(std::iter::once(head).chain(sizes).collect())
    }
}

/// What the lambda of a SOAC is applied to, where that is a row of each array.
fn rows(soac: &Soac, scope: &Scope<'_>) -> Vec<Type> {
    let arrays = if matches!(soac.kind, SoacKind::Stream { .. }) { &[] } else { &soac.arrays[..] };
    arrays.iter().map(|&array| scope.type_of(array).peel(1)).collect()
}
