//! Released items that describe a function as it is optimised alone. [`Fates`](crate::Fates) describes it within the
//! whole program.

#![allow(deprecated)]

use std::sync::Arc;

use ir::traverse::for_each_body;
use ir::*;
use rustc_hash::FxHashMap;

use crate::record::{Refused, Trail};
use crate::{Optimised, Outcome, Pass};

#[deprecated(note = "use `Copies`")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fate {
    pub kind: FateKind,
    /// What decided it, as a phrase such as "constant folding".
    pub rule: &'static str,
}

#[deprecated(note = "use `Outcome`")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FateKind {
    Kept,
    Constant(Scalar),
    Same(Name),
    Rewritten,
    Inlined,
    /// Moved out of a loop, lambda or branch.
    Hoisted,
    /// Computed by the SOAC that binds this variable.
    Fused(Name),
    /// A small array that is now scalars, or an array of those that is now one array for each.
    Flattened,
    /// Not in the optimised function.
    Dead,
}

/// Why a pass left a variable alone.
#[deprecated(note = "use `Obstacle`")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub pass: Pass,
    /// Such as "not fused: also used". It reads on with "at line 40" if there is a statement.
    pub text: String,
    pub statement: Option<OwnerId>,
}

#[derive(Default)]
pub(crate) struct LocalFates {
    fates: TagMap<Fate>,
    remarks: TagMap<Vec<Remark>>,
    statements: FxHashMap<OwnerId, Vec<Arc<Stm>>>,
}

impl Optimised {
    /// The fate of a variable that a pattern of the source binds.
    #[deprecated(note = "use `Fates::of`")]
    pub fn fate(&self, tag: Tag) -> Option<&Fate> {
        self.local_fates().fates.get(&tag)
    }

    /// Why passes left the variable alone.
    #[deprecated(note = "use `Fates::of`")]
    pub fn remarks(&self, tag: Tag) -> &[Remark] {
        self.local_fates().remarks.get(&tag).map_or(&[], Vec::as_slice)
    }

    /// The outermost optimised statements that came from a statement of the source, or through a call in it.
    #[deprecated(note = "use `Fates::statements_from` or `Origins`")]
    pub fn statements_from(&self, source: OwnerId) -> Vec<&Arc<Stm>> {
        self.local_fates().statements.get(&source).into_iter().flatten().collect()
    }

    fn local_fates(&self) -> &LocalFates {
        self.local_fates.get_or_init(|| {
            let (mut local, mut in_output) = (LocalFates::default(), TagSet::default());
            let lifted = self.lifted.called_from(&self.body);
            let lifted = lifted.iter().filter(|function| self.lifted.maker(function.name()).is_none());
            for body in lifted.map(|function| &function.body).chain([&self.body]) {
                for_each_name(body, |name| _ = in_output.insert(name.tag));
                for_each_binder(body, |binding| _ = in_output.insert(binding.name.tag));
                self.collect_statements(body, &[], &mut local.statements);
            }
            in_output.extend(free_names(&self.source).iter().map(|name| name.tag));
            for_each_statement(&self.source, |stm| {
                for &Binding { name, .. } in &stm.pattern {
                    let trails = self.record.trails(name, &|name| in_output.contains(&name.tag));
                    let trail = trails.iter().find(|trail| trail.end.is_some()).unwrap_or(&trails[0]);
                    local.fates.insert(name.tag, fate(trail));
                }
            });
            for_each_binder(&self.source, |&Binding { name, .. }| {
                local.remarks.insert(name.tag, self.record.refusals(name.tag).iter().map(remark).collect());
            });
            local
        })
    }

    fn collect_statements(
        &self,
        body: &Body,
        enclosing: &[OwnerId],
        found: &mut FxHashMap<OwnerId, Vec<Arc<Stm>>>,
    ) {
        for stm in &body.stms {
            let mut sources = enclosing.to_vec();
            self.expansions.for_each_origin(stm, &mut |statement, path| {
                let source =
                    path.first().and_then(|expansion| expansion.calls.last()).copied().unwrap_or(statement);
                if !sources.contains(&source) {
                    sources.push(source);
                    found.entry(source).or_default().push(stm.clone());
                }
            });
            for_each_body(&stm.exp, |_, body| self.collect_statements(body, &sources, found));
        }
    }
}

fn fate(&Trail { step, end, .. }: &Trail) -> Fate {
    let kind = match (step.outcome, end) {
        (Outcome::Kept, _) => FateKind::Kept,
        (Outcome::Rewritten, _) => FateKind::Rewritten,
        (Outcome::Inlined, _) => FateKind::Inlined,
        (Outcome::Hoisted, _) => FateKind::Hoisted,
        (Outcome::Constant(value), _) => FateKind::Constant(value),
        (Outcome::Flattened, _) => FateKind::Flattened,
        (Outcome::Same, Some(name)) => FateKind::Same(name),
        (Outcome::Fused, Some(name)) => FateKind::Fused(name),
        (Outcome::Same | Outcome::Fused, None) | (Outcome::OptimisedAway | Outcome::Dead, _) => {
            FateKind::Dead
        }
    };
    let is_unexplained = step.rule == crate::record::Step::GONE.rule;
    Fate { kind, rule: if is_unexplained { "nothing uses it" } else { step.rule } }
}

fn remark(Refused { pass, text, statement, other }: &Refused) -> Remark {
    match (statement, other) {
        (None, Some((words, soac))) => {
            Remark { pass: *pass, text: format!("{text} {words} the SOAC"), statement: Some(soac.id) }
        }
        _ => Remark { pass: *pass, text: text.clone(), statement: *statement },
    }
}
