//! What the passes did to the variables of one part, and the trail that leads from a variable to what is left of it.

use std::sync::Arc;

use ir::*;
use smallvec::{SmallVec, smallvec};

use crate::{Outcome, Pass};

/// How many steps a trail may have. Real ones have a handful.
const MAX_TRAIL: usize = 64;

/// It covers the variables of the source and those that the passes made alike. A rule is a phrase such as "constant
/// folding".
#[derive(Default)]
pub(crate) struct Record {
    /// What was done to the statement that binds each.
    changed: TagMap<Step>,
    /// What takes the place of each.
    successors: TagMap<(Successor, &'static str)>,
    /// A variable of the SOAC that computes each.
    hosts: TagMap<(Name, &'static str)>,
    copies: TagMap<Vec<Name>>,
    /// For the result of an inlined call, the variable that the callee returned, if it bound that itself.
    returned: TagMap<Name>,
    refusals: TagMap<Vec<Refused>>,
}

enum Successor {
    Value(Operand),
    Components(Vec<Name>),
    Nothing,
}

/// Why a pass left a variable alone.
#[derive(Clone)]
pub(crate) struct Refused {
    pub(crate) pass: Pass,
    /// Such as "not fused: also used". It reads on with "at line 40" if there is a statement.
    pub(crate) text: String,
    pub(crate) statement: Option<OwnerId>,
    /// The words that lead on to the other SOAC, and that SOAC as it was then.
    pub(crate) other: Option<(&'static str, Arc<Stm>)>,
}

/// One thing that happened to a value, or the sum of several.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) outcome: Outcome,
    pub(crate) rule: &'static str,
}

/// What became of one copy of a variable within its part.
#[derive(Clone, Copy)]
pub(crate) struct Trail {
    pub(crate) step: Step,
    /// The variable that holds or computes its value in the end.
    pub(crate) end: Option<Name>,
    /// The variable that passes may have refused something for.
    pub(crate) subject: Option<Name>,
}

pub(crate) type Trails = SmallVec<[Trail; 1]>;

impl Step {
    pub(crate) const KEPT: Step = Step { outcome: Outcome::Kept, rule: "no rule applies" };
    pub(crate) const GONE: Step = Step { outcome: Outcome::OptimisedAway, rule: "its uses were removed" };

    /// The one of the two that says more. Of equals, the first is nearer to the binding that is asked about.
    pub(crate) fn then(self, later: Step) -> Step {
        let weight = |step: Step| match step.outcome {
            Outcome::Kept => 0,
            Outcome::Rewritten => 1,
            Outcome::Inlined => 2,
            Outcome::Hoisted => 3,
            Outcome::Same => 4,
            Outcome::Constant(_) | Outcome::OptimisedAway | Outcome::Dead => 5,
            Outcome::Flattened => 6,
            Outcome::Fused => 7,
        };
        if weight(later) > weight(self) { later } else { self }
    }
}

impl Trail {
    pub(crate) fn ending(step: Step) -> Trail {
        Trail { step, end: None, subject: None }
    }

    pub(crate) fn surviving(name: Name) -> Trail {
        Trail { step: Step::KEPT, end: Some(name), subject: Some(name) }
    }

    fn after(self, step: Step) -> Trail {
        Trail { step: step.then(self.step), ..self }
    }
}

impl Record {
    pub(crate) fn rewritten(&mut self, name: Name, rule: &'static str) {
        self.change(name, Outcome::Rewritten, rule);
    }

    pub(crate) fn hoisted(&mut self, name: Name, rule: &'static str) {
        self.change(name, Outcome::Hoisted, rule);
    }

    pub(crate) fn inlined(&mut self, result: Name, returned: Option<Name>) {
        self.change(result, Outcome::Inlined, "inlining");
        self.returned.extend(returned.map(|returned| (result.tag, returned)));
    }

    pub(crate) fn replaced(&mut self, name: Name, by: Operand, rule: &'static str) {
        self.successors.insert(name.tag, (Successor::Value(by), rule));
    }

    pub(crate) fn flattened(&mut self, name: Name, components: &[Binding]) {
        let components = components.iter().map(|component| component.name).collect();
        self.successors.insert(name.tag, (Successor::Components(components), "flattening"));
    }

    /// For a variable that a rule makes needless, without a value in its place.
    pub(crate) fn removed(&mut self, name: Name, rule: &'static str) {
        self.successors.insert(name.tag, (Successor::Nothing, rule));
    }

    pub(crate) fn fused(&mut self, name: Name, host: Name, rule: &'static str) {
        self.hosts.insert(name.tag, (host, rule));
    }

    /// Takes what [`Rename::rename`] returns.
    pub(crate) fn copied(&mut self, renamed: &TagMap<Name>) {
        renamed.iter().for_each(|(&tag, &copy)| self.copies.entry(tag).or_default().push(copy));
    }

    /// Replaces what the same pass said of the variable before. `None` takes that back.
    pub(crate) fn refuse(&mut self, name: Name, pass: Pass, refused: Option<Refused>) {
        let refusals = self.refusals.entry(name.tag).or_default();
        refusals.retain(|earlier| earlier.pass != pass);
        refusals.extend(refused);
    }

    pub(crate) fn refusals(&self, tag: Tag) -> &[Refused] {
        self.refusals.get(&tag).map_or(&[], Vec::as_slice)
    }

    /// One trail for each copy that the passes made of the variable, and at least one. `survives` tells whether a
    /// variable is in scope anywhere after them.
    pub(crate) fn trails(&self, name: Name, survives: &dyn Fn(Name) -> bool) -> Trails {
        Follower { record: self, survives, path: SmallVec::new() }.follow(name)
    }

    fn change(&mut self, name: Name, outcome: Outcome, rule: &'static str) {
        let step = Step { outcome, rule };
        self.changed.entry(name.tag).and_modify(|earlier| *earlier = step.then(*earlier)).or_insert(step);
    }
}

struct Follower<'a> {
    record: &'a Record,
    survives: &'a dyn Fn(Name) -> bool,
    /// Two results of one SOAC may each lead to the other.
    path: SmallVec<[Tag; 8]>,
}

impl Follower<'_> {
    fn follow(&mut self, name: Name) -> Trails {
        if self.path.len() == MAX_TRAIL || self.path.contains(&name.tag) {
            return smallvec![Trail::ending(Step::GONE)];
        }
        self.path.push(name.tag);
        let mut trails = self.through_host(name).unwrap_or_else(|| self.own(name));
        self.path.pop();
        if let Some(&step) = self.record.changed.get(&name.tag) {
            trails.iter_mut().for_each(|trail| *trail = trail.after(step));
        }
        trails
    }

    /// `None` unless it was fused into a SOAC of which something is left.
    fn through_host(&mut self, name: Name) -> Option<Trails> {
        let &(host, rule) = self.record.hosts.get(&name.tag)?;
        let subject = Some(name).filter(|&name| (self.survives)(name));
        let fused = |trail: Trail| Trail { subject, ..trail.after(Step { outcome: Outcome::Fused, rule }) };
        let trails: Trails = self.follow(host).into_iter().map(fused).collect();
        trails.iter().any(|trail| trail.end.is_some()).then_some(trails)
    }

    fn own(&mut self, name: Name) -> Trails {
        let Record { successors, copies, returned, .. } = self.record;
        let mut trails = match (successors.get(&name.tag), returned.get(&name.tag)) {
            _ if (self.survives)(name) => {
                smallvec![Trail::surviving(name)]
            }
            (Some((Successor::Value(Operand::Var(_)), _)) | None, Some(&returned))
                if !copies.contains_key(&name.tag) =>
            {
                self.follow(returned)
            }
            (Some((successor, rule)), _) => self.successor(successor, rule),
            (None, _) => Trails::new(),
        };
        for &copy in copies.get(&name.tag).into_iter().flatten() {
            trails.extend(self.follow(copy));
        }
        if trails.is_empty() {
            trails.push(Trail::ending(Step::GONE));
        }
        trails
    }

    fn successor(&mut self, successor: &Successor, rule: &'static str) -> Trails {
        let step = |outcome: Outcome| Step { outcome, rule };
        match *successor {
            Successor::Value(Operand::Var(other)) => {
                self.follow(other).into_iter().map(|trail| trail.after(step(Outcome::Same))).collect()
            }
            Successor::Value(Operand::Const(value, _)) => {
                smallvec![Trail::ending(step(Outcome::Constant(value)))]
            }
            Successor::Value(Operand::Ext(..) | Operand::Missing) | Successor::Nothing => {
                smallvec![Trail::ending(step(Outcome::OptimisedAway))]
            }
            // One component stands for all: one that was fused, or else one that is still there.
            Successor::Components(ref components) => {
                let trails = components.iter().flat_map(|&component| self.follow(component));
                let best =
                    trails.min_by_key(|trail| (trail.step.outcome != Outcome::Fused, trail.end.is_none()));
                let flattened =
                    |trail: Trail| Trail { subject: None, ..trail.after(step(Outcome::Flattened)) };
                best.map(flattened).into_iter().collect()
            }
        }
    }
}
