//! What became of each binding of the source.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

use ir::traverse::{Scope, Walk, Walker, for_each_body};
use ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Pass;
use crate::context::Context;
use crate::extent::Extent;
use crate::lifted::Lifted;
use crate::pass::Moment;

/// How far a fate follows one fusion into the next. Two results of a SOAC may each name the other.
const MAX_HOSTS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fate {
    pub kind: FateKind,
    /// What decided it, as a phrase such as "constant folding".
    pub rule: &'static str,
}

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
    Dead,
}

/// Why a pass left a variable alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub pass: Pass,
    /// Such as "not fused: also used". It reads on with "at line 40" if there is a statement.
    pub text: String,
    pub statement: Option<OwnerId>,
}

/// A function, or the constants, after optimisation.
pub struct Optimised {
    pub(crate) function: Option<Arc<Function>>,
    /// For the constants, the results are those that functions use.
    pub(crate) body: Body,
    pub(crate) lifted: Lifted,
    pub(crate) next_tag: Tag,
    pub(crate) history: Vec<(Moment, Pass, Body)>,
    /// Whether something was not copied into it for lack of budget.
    pub(crate) is_overgrown: bool,
    source: Body,
    record: Record,
    extent: OnceLock<Extent>,
    explanation: OnceLock<Explanation>,
}

/// What the passes did, to variables of the source and to those that they made themselves.
#[derive(Default)]
pub(crate) struct Record {
    replaced: TagMap<(Operand, &'static str)>,
    changed: TagMap<Fate>,
    remarks: TagMap<Vec<Remark>>,
}

/// A whole program is optimised without this.
pub(crate) struct Explanation {
    fates: TagMap<Fate>,
    statements: FxHashMap<OwnerId, Vec<Arc<Stm>>>,
}

impl Record {
    pub(crate) fn replaced(&mut self, name: Name, by: Operand, rule: &'static str) {
        self.replaced.insert(name.tag, (by, rule));
    }

    /// Of several changes to a variable the last counts, but a mere rewrite hides no other kind.
    pub(crate) fn changed(&mut self, name: Name, kind: FateKind, rule: &'static str) {
        let known = self.changed.get(&name.tag);
        if known.is_none() || !matches!(kind, FateKind::Rewritten) {
            self.changed.insert(name.tag, Fate { kind, rule });
        }
    }

    /// Replaces what the same pass said of the variable before. `None` takes that back.
    pub(crate) fn remark(&mut self, name: Name, pass: Pass, reason: Option<(String, Option<OwnerId>)>) {
        let remarks = self.remarks.entry(name.tag).or_default();
        remarks.retain(|remark| remark.pass != pass);
        remarks.extend(reason.map(|(text, statement)| Remark { pass, text, statement }));
    }

    /// The SOAC that took in a variable may itself have been fused later.
    fn last_host(&self, host: Name) -> Name {
        let next = |host: &Name| match self.changed.get(&host.tag)?.kind {
            FateKind::Fused(next) => Some(next),
            _ => None,
        };
        std::iter::successors(Some(host), next).take(MAX_HOSTS).last().unwrap_or(host)
    }

    fn fate(&self, name: Name, in_source: &TagSet, in_output: &TagSet) -> Fate {
        let changed = self.changed.get(&name.tag);
        // Such a variable is gone, but what it stood for is still computed.
        match changed {
            Some(&Fate { kind: FateKind::Fused(host), rule }) => {
                return Fate { kind: FateKind::Fused(self.last_host(host)), rule };
            }
            Some(fate @ Fate { kind: FateKind::Flattened | FateKind::Dead, .. }) => return fate.clone(),
            _ => {}
        }
        let (mut last, mut rule, mut same) = (Operand::Var(name), None, None);
        while let Some(&(next, why)) = last.as_var().and_then(|name| self.replaced.get(&name.tag)) {
            (last, rule) = (next, rule.or(changed.map(|fate| fate.rule)).or(Some(why)));
            same = next.as_var().filter(|next| in_source.contains(&next.tag)).or(same);
        }
        let survives = last.as_var().is_some_and(|name| in_output.contains(&name.tag));
        match (last.as_const(), same, rule) {
            (Some(value), _, Some(rule)) => Fate { kind: FateKind::Constant(value), rule },
            (_, Some(other), Some(rule)) => Fate { kind: FateKind::Same(other), rule },
            _ if !survives => Fate { kind: FateKind::Dead, rule: "nothing uses it" },
            (.., Some(rule)) => changed.cloned().unwrap_or(Fate { kind: FateKind::Rewritten, rule }),
            _ => changed.cloned().unwrap_or(Fate { kind: FateKind::Kept, rule: "no rule applies" }),
        }
    }
}

impl Optimised {
    pub(crate) fn new(
        source: Body,
        function: Option<Arc<Function>>,
        body: Body,
        cx: Context<'_>,
    ) -> Optimised {
        let Context { builder, record, history, lifted, is_overgrown, .. } = cx;
        Optimised {
            function,
            body,
            lifted,
            next_tag: builder.tags.next_tag(),
            history,
            is_overgrown,
            source,
            record,
            extent: OnceLock::new(),
            explanation: OnceLock::new(),
        }
    }

    /// `None` for the constants.
    pub fn function(&self) -> Option<&Function> {
        self.function.as_deref()
    }

    /// The fate of a variable that a pattern of the source binds.
    pub fn fate(&self, tag: Tag) -> Option<&Fate> {
        self.explanation(&|| {}).fates.get(&tag)
    }

    /// Why passes left the variable alone.
    pub fn remarks(&self, tag: Tag) -> &[Remark] {
        self.record.remarks.get(&tag).map_or(&[], Vec::as_slice)
    }

    /// The outermost optimised statements that came from a statement of the source.
    pub fn statements_from(&self, source: OwnerId) -> Vec<&Arc<Stm>> {
        self.explanation(&|| {}).statements.get(&source).into_iter().flatten().collect()
    }

    pub(crate) fn extent(&self) -> Extent {
        *self.extent.get_or_init(|| Extent::of(&self.body))
    }

    pub(crate) fn explanation(&self, cancel: &dyn Fn()) -> &Explanation {
        self.explanation.get_or_init(|| {
            let mut output = self.body.clone();
            let lifted = self.lifted.called_from(&self.body);
            output.stms.extend(lifted.iter().flat_map(|function| &function.body.stms).cloned());
            let [in_source, in_output] = [&self.source, &output].map(|body| variables(body, cancel));
            let mut explanation = Explanation {
                fates: TagMap::with_capacity_and_hasher(in_source.len(), Default::default()),
                statements: FxHashMap::with_capacity_and_hasher(in_output.len(), Default::default()),
            };
            for_each_statement(&self.source, |stm| {
                cancel();
                for &Binding { name, .. } in &stm.pattern {
                    explanation.fates.insert(name.tag, self.record.fate(name, &in_source, &in_output));
                }
            });
            explanation.index(&output, &mut FxHashSet::default(), cancel);
            explanation
        })
    }
}

impl Explanation {
    /// `enclosing` has the origins of the statements around `body`.
    fn index(&mut self, body: &Body, enclosing: &mut FxHashSet<OwnerId>, cancel: &dyn Fn()) {
        for stm in &body.stms {
            cancel();
            let origins = std::iter::once(&stm.id).chain(&stm.origins).copied();
            let own: Vec<OwnerId> = origins.filter(|&origin| enclosing.insert(origin)).collect();
            own.iter().for_each(|&origin| self.statements.entry(origin).or_default().push(stm.clone()));
            for_each_body(&stm.exp, |_, body| self.index(body, enclosing, cancel));
            own.iter().for_each(|origin| _ = enclosing.remove(origin));
        }
    }
}

/// All that the body binds or uses.
fn variables(body: &Body, cancel: &dyn Fn()) -> TagSet {
    struct Variables<'a>(TagSet, &'a dyn Fn());
    impl Walker for Variables<'_> {
        type Error = Infallible;

        fn variable(&mut self, name: &Name) -> Result<(), Infallible> {
            self.0.insert(name.tag);
            Ok(())
        }

        fn binders(&mut self, binders: &[Binding]) -> Result<(), Infallible> {
            self.1();
            self.0.extend(binders.iter().map(|binding| binding.name.tag));
            binders.walk(self)
        }

        fn body(&mut self, _: Scope<'_>, body: &Body) -> Result<(), Infallible> {
            body.walk(self)
        }
    }
    let mut variables = Variables(TagSet::default(), cancel);
    let Ok(()) = body.walk(&mut variables);
    variables.0
}
