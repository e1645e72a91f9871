//! Which arrays an array may share memory with, as the signature of a function must declare.

use ir::traverse::Walk;
use ir::*;

/// What each array aliases directly.
#[derive(Default)]
pub(super) struct Aliases(TagMap<Vec<Tag>>);

impl Aliases {
    /// `code` is well typed.
    pub(super) fn of(code: &(impl Walk + ?Sized)) -> Aliases {
        let mut aliases = Aliases::default();
        for_each_statement(code, |stm| aliases.statement(stm));
        aliases
    }

    /// An array and all that it aliases, without looking past those for which `stops` holds.
    pub(super) fn sources(&self, binding: &Binding, stops: impl Fn(Tag) -> bool) -> TagSet {
        let mut found = TagSet::default();
        let mut pending = Vec::from_iter(binding.ty.is_array().then_some(binding.name.tag));
        while let Some(tag) = pending.pop() {
            if found.insert(tag) && !stops(tag) {
                pending.extend(self.0.get(&tag).into_iter().flatten());
            }
        }
        found
    }

    fn statement(&mut self, stm: &Stm) {
        let result = |body: &Body, index: usize| Some(body.results.get(index)?.value);
        for (index, binding) in stm.pattern.iter().enumerate().filter(|(_, it)| it.ty.is_array()) {
            match &stm.exp {
                Exp::Match(match_) => self.add(binding, match_.bodies().filter_map(|it| result(it, index))),
                Exp::Loop(loop_) => {
                    if let Some(param) = loop_.params.get(index).filter(|param| !param.ty.unique) {
                        self.add(binding, [param.name.into()]);
                        self.add(
                            param,
                            loop_.inits.get(index).copied().into_iter().chain(result(&loop_.body, index)),
                        );
                    }
                }
                Exp::WithAcc(with_acc) => {
                    let WithAcc { inputs, lambda } = &**with_acc;
                    let arrays: usize = inputs.iter().map(|input| input.arrays.len()).sum();
                    let other = index.checked_sub(arrays);
                    self.add(binding, other.and_then(|other| result(&lambda.body, inputs.len() + other)));
                }
                Exp::Apply(apply) => {
                    let Some(returned) = apply.returns.get(index) else { continue };
                    let args = returned.param_aliases.iter().filter_map(|&it| apply.args.get(it));
                    self.add(binding, args.filter(|arg| !arg.starred).map(|arg| arg.value));
                    let siblings = returned.result_aliases.iter().filter_map(|&it| stm.pattern.get(it));
                    self.add(binding, siblings.filter(|it| it.ty.is_array()).map(|it| it.name.into()));
                }
                exp => self.add(binding, aliased_operands(exp).into_iter().map(Operand::Var)),
            }
        }
    }

    fn add(&mut self, array: &Binding, sources: impl IntoIterator<Item = Operand>) {
        let tags = sources.into_iter().filter_map(|source| Some(source.as_var()?.tag));
        self.0.entry(array.name.tag).or_default().extend(tags);
    }
}
