//! Finds the *active* variables of plain code: those that change with an argument and that a result changes with.
//!
//! All others have no tangent and no adjoint. That saves work, and keeps an infinite slope that does not matter from
//! being multiplied by zero.

#![deny(clippy::wildcard_enum_match_arm)]

use ir::*;

use crate::refusal::Reason;
use crate::slopes::{Mode, Slopes};

pub(crate) struct Activity(TagSet);

struct Flow {
    mode: Mode,
    /// Each variable with those that change with it, and the other way round.
    users: TagMap<Vec<Tag>>,
    sources: TagMap<Vec<Tag>>,
    /// The results of the calls that were not inlined.
    calls: Vec<(Tag, Symbol)>,
}

impl Activity {
    pub(crate) fn of(params: &[Binding], body: &Body, mode: Mode) -> Result<Activity, Reason> {
        let mut flow = Flow { mode, users: TagMap::default(), sources: TagMap::default(), calls: Vec::new() };
        flow.body(body);
        let varied = reach(params.iter().filter(|it| can_vary(it)).map(|it| it.name.tag), &flow.users);
        let useful = reach(body.values().filter_map(|value| Some(value.as_var()?.tag)), &flow.sources);
        let active: TagSet = varied.intersection(&useful).copied().collect();
        match flow.calls.iter().find(|(result, _)| active.contains(result)) {
            Some(&(_, function)) => Err(Reason::Recursion(function)),
            None => Ok(Activity(active)),
        }
    }

    pub(crate) fn has(&self, value: impl Into<Operand>) -> bool {
        value.into().as_var().is_some_and(|name| self.0.contains(&name.tag))
    }

    pub(crate) fn has_any(&self, bindings: &[Binding]) -> bool {
        bindings.iter().any(|binding| self.has(binding.name))
    }
}

impl Flow {
    fn body(&mut self, body: &Body) {
        body.stms.iter().for_each(|stm| self.stm(stm));
    }

    fn stm(&mut self, Stm { pattern, exp, .. }: &Stm) {
        if let Some(slopes) = Slopes::of(exp) {
            return self.all_to_all(slopes.iter().map(|(operand, _)| operand), pattern);
        }
        match exp {
            Exp::Operand(x) | Exp::Opaque(x) | Exp::Trace(_, x) | Exp::Replicate(_, x) => {
                self.all_to_all([*x], pattern)
            }
            Exp::Index(array, _)
            | Exp::FlatIndex(array, _)
            | Exp::Reshape(array, _)
            | Exp::Rearrange(array, _)
            | Exp::Manifest(array, _) => self.all_to_all([(*array).into()], pattern),
            Exp::Update { array, value, .. } | Exp::FlatUpdate { array, value, .. } => {
                self.all_to_all([(*array).into(), *value], pattern)
            }
            Exp::Array { elements, .. } => self.all_to_all(elements.iter().copied(), pattern),
            Exp::Concat { arrays, .. } => self.all_to_all(arrays.iter().map(|&it| it.into()), pattern),
            Exp::Iota { count, .. } if self.mode == Mode::Reverse => self.all_to_all([*count], pattern),
            Exp::Apply(apply) => {
                self.all_to_all(apply.args.iter().map(|arg| arg.value), pattern);
                self.calls.extend(pattern.iter().map(|result| (result.name.tag, apply.function)));
            }
            Exp::Match(match_) => {
                for body in match_.bodies() {
                    self.body(body);
                    self.one_to_one(body.values(), pattern);
                }
            }
            Exp::Loop(loop_) => {
                self.body(&loop_.body);
                self.one_to_one(loop_.inits.iter().copied(), &loop_.params);
                self.one_to_one(loop_.body.values(), &loop_.params);
                self.one_to_one(loop_.params.iter().map(|param| param.name.into()), pattern);
            }
            Exp::Op(op) => {
                if let Op::WithVjp { args, .. } = &**op {
                    self.all_to_all(args.iter().copied(), pattern);
                }
            }
            Exp::Iota { .. } | Exp::Assert(_) | Exp::UserParam(..) | Exp::Scratch(..) => {}
            Exp::Un(..) | Exp::Bin(..) | Exp::Conv(..) => unreachable!("these have slopes"),
            Exp::Missing | Exp::UpdateAcc { .. } | Exp::WithAcc(_) => unreachable!("the code is plain"),
        }
    }

    fn all_to_all(&mut self, sources: impl IntoIterator<Item = Operand>, users: &[Binding]) {
        sources.into_iter().for_each(|source| users.iter().for_each(|user| self.edge(source, user)));
    }

    fn one_to_one(&mut self, sources: impl IntoIterator<Item = Operand>, users: &[Binding]) {
        sources.into_iter().zip(users).for_each(|(source, user)| self.edge(source, user));
    }

    fn edge(&mut self, source: Operand, user: &Binding) {
        if let Some(source) = source.as_var().filter(|_| can_vary(user)) {
            self.users.entry(source.tag).or_default().push(user.name.tag);
            self.sources.entry(user.name.tag).or_default().push(source.tag);
        }
    }
}

fn can_vary(binding: &Binding) -> bool {
    binding.ty.element() != Some(PrimType::Unit)
}

fn reach(seeds: impl Iterator<Item = Tag>, edges: &TagMap<Vec<Tag>>) -> TagSet {
    let (mut found, mut pending) = (TagSet::default(), Vec::from_iter(seeds));
    while let Some(tag) = pending.pop() {
        if found.insert(tag) {
            pending.extend(edges.get(&tag).into_iter().flatten());
        }
    }
    found
}
