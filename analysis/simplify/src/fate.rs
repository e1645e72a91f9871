//! What became of each binding of the source.

use std::sync::{Arc, OnceLock};

use ir::{Body, Function, Name, Operand, OwnerId, Scalar, Stm, Tag, TagMap, TagSet};
use rustc_hash::FxHashMap;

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
    Dead,
}

/// A function, or the constants, after optimisation.
pub struct Optimised {
    pub(crate) function: Option<Arc<Function>>,
    /// For the constants, the results are those that functions use.
    pub(crate) body: Body,
    pub(crate) next_tag: Tag,
    source: Body,
    record: Record,
    explanation: OnceLock<Explanation>,
}

/// What the passes did, to variables of the source and to those that they made themselves.
#[derive(Default)]
pub(crate) struct Record {
    replaced: TagMap<(Operand, &'static str)>,
    changed: TagMap<Fate>,
}

/// Only an editor asks for this, so it is worked out on first use.
struct Explanation {
    fates: TagMap<Fate>,
    statements: FxHashMap<OwnerId, Vec<Arc<Stm>>>,
}

impl Record {
    pub(crate) fn replaced(&mut self, name: Name, by: Operand, rule: &'static str) {
        self.replaced.insert(name.tag, (by, rule));
    }

    /// The first change to a variable is the one that a reader of the source can follow.
    pub(crate) fn changed(&mut self, name: Name, kind: FateKind, rule: &'static str) {
        self.changed.entry(name.tag).or_insert(Fate { kind, rule });
    }

    fn fate(&self, name: Name, in_source: &TagSet, in_output: &TagSet) -> Fate {
        let changed = self.changed.get(&name.tag);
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
        record: Record,
        next_tag: Tag,
    ) -> Optimised {
        Optimised { function, body, next_tag, source, record, explanation: OnceLock::new() }
    }

    /// `None` for the constants.
    pub fn function(&self) -> Option<&Function> {
        self.function.as_deref()
    }

    /// The fate of a variable that a pattern of the source binds.
    pub fn fate(&self, tag: Tag) -> Option<&Fate> {
        self.explanation().fates.get(&tag)
    }

    /// The outermost optimised statements that came from a statement of the source.
    pub fn statements_from(&self, source: OwnerId) -> Vec<&Arc<Stm>> {
        self.explanation().statements.get(&source).into_iter().flatten().collect()
    }

    fn explanation(&self) -> &Explanation {
        self.explanation.get_or_init(|| {
            let [in_source, in_output] = [&self.source, &self.body].map(|body| {
                let mut tags: TagSet = ir::free_names(body).iter().map(|name| name.tag).collect();
                ir::for_each_binder(body, |binding| _ = tags.insert(binding.name.tag));
                tags
            });
            let mut explanation = Explanation { fates: TagMap::default(), statements: FxHashMap::default() };
            ir::for_each_statement(&self.source, |stm| {
                let fates = stm.pattern.iter().map(|binding| {
                    (binding.name.tag, self.record.fate(binding.name, &in_source, &in_output))
                });
                explanation.fates.extend(fates);
            });
            explanation.index(&self.body, &mut Vec::new());
            explanation
        })
    }
}

impl Explanation {
    fn index(&mut self, body: &Body, enclosing: &mut Vec<OwnerId>) {
        for stm in &body.stms {
            let outer = enclosing.len();
            for &origin in std::iter::once(&stm.id).chain(&stm.origins) {
                if !enclosing.contains(&origin) {
                    self.statements.entry(origin).or_default().push(stm.clone());
                    enclosing.push(origin);
                }
            }
            ir::traverse::for_each_body(&stm.exp, |_, body| self.index(body, enclosing));
            enclosing.truncate(outer);
        }
    }
}
