//! The occurrences of variables that consume them.
//!
//! Unlike the checker, this goes on after a fault: what cannot be consumed is still marked where the code
//! tries to.

use ir::traverse::for_each_body;
use ir::{
    Exp, Name, Op, Operand, ResultKind, Soac, SoacKind, Stm, Symbol, Tag, aliased_operands, consumed_operands,
};
use lower::Located;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{TextRange, TextSize};

use db::{Db, File, FunctionItem};

/// The consuming occurrences in some part of a file.
pub(super) struct Consumers {
    /// A name is known by its end, as a star before it may or may not belong to it.
    ends: FxHashSet<TextSize>,
}

/// Which parameters of each function are unique.
type UniqueParams = FxHashMap<Symbol, Vec<bool>>;

struct Walk<'a> {
    unique_params: &'a UniqueParams,
    /// The variables that are consumed further on, directly or through an alias.
    consumed_later: FxHashSet<Tag>,
    ends: Vec<TextSize>,
}

impl Consumers {
    /// Covers at least `range`.
    pub(super) fn new(db: &dyn Db, file: File, range: TextRange) -> Consumers {
        let root = db::lowered(db, file).root();
        let mut walk = Walk::new(unique_params(db, file));
        root.children_in(range).filter(|item| item.stm().is_some()).for_each(|item| walk.visit(item));
        let mut ends: FxHashSet<TextSize> = walk.ends.into_iter().collect();
        for (place, function) in super::functions_in(db, file, range) {
            let own = in_function(db, function).iter().map(|end| place.start() + end);
            ends.extend(own.filter(|&end| end >= range.start()));
        }
        Consumers { ends }
    }

    pub(super) fn contains(&self, name: TextRange) -> bool {
        self.ends.contains(&name.end())
    }
}

#[salsa::tracked]
fn unique_params(db: &dyn Db, file: File) -> UniqueParams {
    let signatures = db::lowered(db, file).program.functions.iter().rev().map(|it| &it.signature);
    signatures.map(|it| (it.name, it.params.iter().map(|param| param.ty.unique).collect())).collect()
}

/// Relative to the start of the function.
#[salsa::tracked(returns(deref))]
fn in_function<'db>(db: &'db dyn Db, function: FunctionItem<'db>) -> Vec<TextSize> {
    let mut walk = Walk::new(unique_params(db, function.file(db)));
    walk.visit(function.located(db));
    walk.ends
}

impl<'a> Walk<'a> {
    fn new(unique_params: &'a UniqueParams) -> Walk<'a> {
        Walk { unique_params, consumed_later: FxHashSet::default(), ends: Vec::new() }
    }

    /// Goes backwards, so that at the binder of a variable it is known whether it will be consumed.
    fn visit(&mut self, located: Located<'_>) {
        db::unwind_if_cancelled();
        if let Some(stm) = located.stm() {
            self.mark_sources(stm);
        }
        located.children().rev().for_each(|child| self.visit(child));
        for name in located.stm().map(|stm| self.consumed_by(&stm.exp)).unwrap_or_default() {
            self.consumed_later.insert(name.tag);
            self.ends.push(located.part(name.part).end());
        }
    }

    /// What a result aliases is consumed when that result is.
    fn mark_sources(&mut self, stm: &Stm) {
        for (index, binding) in stm.pattern.iter().enumerate() {
            if binding.ty.is_prim() || !self.consumed_later.contains(&binding.name.tag) {
                continue;
            }
            let sources: Vec<Name> = match &stm.exp {
                Exp::Match(match_) => {
                    match_.bodies().filter_map(|body| body.results.get(index)?.value.as_var()).collect()
                }
                exp => aliased_operands(exp),
            };
            self.consumed_later.extend(sources.iter().map(|name| name.tag));
        }
    }

    fn consumed_by(&self, exp: &Exp) -> Vec<Name> {
        // The signature decides, whatever the stars at the call say.
        if let Exp::Apply(apply) = exp
            && let Some(is_unique) = self.unique_params.get(&apply.function)
        {
            let consumed = apply.args.iter().zip(is_unique).filter(|(_, unique)| **unique);
            return consumed.filter_map(|(arg, _)| arg.value.as_var()).collect();
        }
        let mut names = consumed_operands(exp);
        match exp.as_op() {
            Some(Op::Soac(soac)) => names.extend(self.consumed_by_lambda(soac)),
            Some(Op::Kernel(_) | Op::Par { .. }) => for_each_body(exp, |_, body| {
                let writes = body.results.iter().filter(|it| matches!(it.kind, ResultKind::Write(_)));
                names.extend(writes.filter_map(|result| result.value.as_var()));
            }),
            _ => {}
        }
        names
    }

    /// A SOAC consumes the inputs whose parameters its lambda consumes.
    fn consumed_by_lambda(&self, soac: &Soac) -> impl Iterator<Item = Name> {
        let (chunk_size, inits): (usize, &[Operand]) =
            if let SoacKind::Stream { inits } = &soac.kind { (1, inits) } else { (0, &[]) };
        let inputs = inits.iter().map(|init| init.as_var()).chain(soac.arrays.iter().copied().map(Some));
        let pairs = soac.lambda.params.iter().skip(chunk_size).zip(inputs);
        pairs
            .filter(|(param, _)| self.consumed_later.contains(&param.name.tag))
            .filter_map(|(_, input)| input)
    }
}
