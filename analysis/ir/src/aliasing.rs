//! The [effects](Effect) of all the statements in some code, put together: which variables may share memory, and which
//! are consumed.
//!
//! It knows nothing of the order of statements or of which branch runs, so it errs on the safe side for a pass. The checker
//! follows the same effects in order.

use std::cell::OnceCell;

use crate::effects::written_arrays;
use crate::traverse::for_each_body;
use crate::*;

#[derive(Default)]
pub struct Aliasing {
    /// Each variable with one that it aliases directly.
    aliases: Relation,
    /// The same the other way round.
    views: OnceCell<Relation>,
    /// Each parameter of a lambda with its operand.
    loans: Relation,
    consumed: Vec<Tag>,
}

/// The variables that are consumed somewhere, directly or through something that aliases them.
#[derive(Clone, Debug, Default)]
pub struct Consumption(TagSet);

/// Pairs of variables. Most code consumes nothing and never looks one up, so they are sorted only then.
#[derive(Default)]
struct Relation {
    pairs: Vec<(Tag, Tag)>,
    sorted: OnceCell<Vec<(Tag, Tag)>>,
}

impl Aliasing {
    pub fn of(body: &Body, signatures: &dyn Signatures) -> Aliasing {
        let mut aliasing = Aliasing::of_statements(&body.stms, signatures);
        aliasing.consumed.extend(written_arrays(body).map(|(_, array)| array.tag));
        aliasing
    }

    pub fn of_statements(stms: &[std::sync::Arc<Stm>], signatures: &dyn Signatures) -> Aliasing {
        let mut aliasing = Aliasing::default();
        stms.iter().for_each(|stm| aliasing.add(stm, signatures));
        aliasing
    }

    pub fn consumption(&self) -> Consumption {
        self.consumption_with([])
    }

    /// As if these were consumed afterwards.
    pub fn consumption_with(&self, values: impl IntoIterator<Item = Operand>) -> Consumption {
        let more = values.into_iter().filter_map(|value| Some(value.as_var()?.tag));
        let seeds = self.consumed.iter().copied().chain(more);
        Consumption(reach(seeds, |tag| self.aliases.of(tag).chain(self.loans.of(tag))))
    }

    /// Adds the variables that alias a consumed one, and so are dead once that happens.
    pub fn with_views(&self, consumption: Consumption) -> Consumption {
        let reversed =
            || Relation { pairs: self.pairs().map(|(a, b)| (b, a)).collect(), ..Relation::default() };
        Consumption(reach(consumption.tags(), |tag| self.views.get_or_init(reversed).of(tag)))
    }

    /// A variable and all that it aliases, without looking past those for which `stops` holds.
    pub fn sources(&self, variable: Tag, stops: impl Fn(Tag) -> bool) -> TagSet {
        reach([variable], |tag| (!stops(tag)).then(|| self.aliases.of(tag)).into_iter().flatten())
    }

    /// Each variable with one that it aliases directly.
    pub fn pairs(&self) -> impl Iterator<Item = (Tag, Tag)> {
        self.aliases.pairs.iter().copied()
    }

    fn add(&mut self, stm: &Stm, signatures: &dyn Signatures) {
        let array =
            |result: usize| stm.pattern.get(result).filter(|it| !it.ty.is_prim()).map(|it| it.name.tag);
        stm.exp.for_each_effect(signatures, |effect| match effect {
            Effect::Consumes(operand) => self.consumed.push(operand.tag),
            Effect::Lends { operand, param } => self.loans.pairs.push((param.name.tag, operand.tag)),
            Effect::Carries { value, param } if param.ty.unique => self.consumed.push(value.tag),
            Effect::Carries { value, param } => self.aliases.pairs.push((param.name.tag, value.tag)),
            Effect::Is { result, source } | Effect::Aliases { result, source } => {
                self.aliases.pairs.extend(array(result).map(|result| (result, source.tag)))
            }
            Effect::AliasesResult { result, other } => {
                self.aliases.pairs.extend(array(result).zip(array(other)))
            }
            Effect::Replaces { .. } => {}
        });
        // A shared result that came to alias a unique parameter would alias its dead initial value.
        if let Exp::Loop(loop_) = &stm.exp
            && loop_.params.iter().any(|param| !param.ty.unique && !param.ty.is_prim())
        {
            self.consumed
                .extend(loop_.params.iter().filter(|param| param.ty.unique).map(|param| param.name.tag));
        }
        if stm.exp.has_bodies() {
            for_each_body(&stm.exp, |_, body| body.stms.iter().for_each(|stm| self.add(stm, signatures)));
        }
    }
}

impl Consumption {
    pub fn contains(&self, name: Name) -> bool {
        self.0.contains(&name.tag)
    }

    /// In no order.
    pub fn tags(&self) -> impl Iterator<Item = Tag> {
        self.0.iter().copied()
    }

    pub fn insert(&mut self, name: Name) {
        self.0.insert(name.tag);
    }
}

impl Relation {
    fn of(&self, tag: Tag) -> impl Iterator<Item = Tag> {
        let sorted =
            self.sorted.get_or_init(|| itertools::sorted_unstable(self.pairs.iter().copied()).collect());
        let first = sorted.partition_point(|&(from, _)| from < tag);
        sorted[first..].iter().take_while(move |&&(from, _)| from == tag).map(|&(_, to)| to)
    }
}

fn reach<I: Iterator<Item = Tag>>(seeds: impl IntoIterator<Item = Tag>, next: impl Fn(Tag) -> I) -> TagSet {
    let (mut found, mut pending) = (TagSet::default(), Vec::from_iter(seeds));
    while let Some(tag) = pending.pop() {
        if found.insert(tag) {
            pending.extend(next(tag));
        }
    }
    found
}
