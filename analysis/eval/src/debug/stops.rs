//! The places at which a run can stand still, and the variables that each of them sees.

use std::sync::Arc;

use ir::{BodyResult, Name, Place, Stm, Symbol, Type};

use crate::step::Slot;

#[derive(Default)]
pub(crate) struct Stops {
    pub(crate) all: Vec<Stop>,
    /// Each scope is a chain of these, from the newest variable to the oldest.
    pub(crate) links: Vec<(Link, Option<usize>)>,
    /// The links before this one belong to the constants.
    pub(crate) constants_end: usize,
}

pub struct Stop {
    /// The pattern of the statement, or the list of results.
    pub place: Place,
    /// The stop before it in its body.
    pub previous: Option<usize>,
    /// The stop of the loop, SOAC, kernel or the like that it is in. Branches do not count.
    pub parent: Option<usize>,
    pub(crate) before: Before,
    /// `None` among the constants.
    pub(crate) function: Option<Symbol>,
    /// How many parents it has.
    pub(crate) depth: usize,
    /// The newest link of its scope: at the stop, and once the statement has consumed its operands.
    pub(crate) scope: Option<usize>,
    pub(crate) scope_within: Option<usize>,
    /// The word that has the time at which the run last passed it.
    pub(crate) started: usize,
}

pub(crate) enum Before {
    Statement(Arc<Stm>),
    Results(Vec<BodyResult>),
}

pub(crate) enum Link {
    Binder(Binder),
    /// The array of this link may be overwritten from here on.
    Consumed(usize),
}

/// Of a scalar or an array.
pub(crate) struct Binder {
    pub(crate) name: Name,
    pub(crate) place: Place,
    pub(crate) ty: Type,
    pub(crate) slot: Slot,
    /// The stop of the statement that has it in its pattern, or as a parameter or an index.
    pub(crate) statement: Option<usize>,
    pub(crate) is_in_pattern: bool,
    /// The first stop that sees each of its values.
    pub(crate) first_stop: usize,
}

impl Stop {
    pub fn statement(&self) -> Option<&Stm> {
        if let Before::Statement(stm) = &self.before { Some(stm) } else { None }
    }
}

impl Stops {
    /// Newest first, each with its number.
    pub(crate) fn chain(&self, scope: Option<usize>) -> impl Iterator<Item = (usize, &Link)> {
        std::iter::successors(scope, |&link| self.links[link].1).map(|link| (link, &self.links[link].0))
    }

    pub(crate) fn binders(&self, scope: Option<usize>) -> impl Iterator<Item = (usize, &Binder)> {
        self.chain(scope).filter_map(|(number, link)| Some((number, link.as_binder()?)))
    }

    pub(crate) fn binder(&self, link: usize) -> &Binder {
        self.links[link].0.as_binder().expect("only variables are referred to")
    }

    /// The stop and its parents, innermost first.
    pub(crate) fn lineage(&self, stop: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(stop), |&stop| self.all[stop].parent)
    }
}

impl Link {
    pub(crate) fn as_binder(&self) -> Option<&Binder> {
        if let Link::Binder(binder) = self { Some(binder) } else { None }
    }
}

impl Binder {
    /// By its whole name, or by that without the tag.
    pub(crate) fn is_called(&self, text: &str) -> bool {
        text.strip_prefix(self.name.base.as_str()).is_some_and(|rest| {
            rest.is_empty() || rest.strip_prefix('_').is_some_and(|tag| tag.parse() == Ok(self.name.tag.0))
        })
    }
}
