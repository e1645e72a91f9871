//! Reverse mode: a *forward sweep* runs the code, and a *backward sweep* takes its statements in the opposite order.
//!
//! The backward sweep is made first, in terms of the code's own variables. Those of a nested body are out of scope by then,
//! so `restore` binds them again, from what the forward sweep saves on the `tape`. Derivatives need the scalars that were
//! read and never whole arrays, so an update in place stays one.

mod adjoints;
mod record;
mod restore;
mod tape;
mod views;

use std::sync::Arc;

use ir::prim::BinKind;
use ir::*;
use rustc_hash::FxHashMap;

use self::adjoints::Adjoints;
use self::tape::{Reader, Tapes};
use crate::activity::Activity;
use crate::cells::{Cell, Holding, match_header};
use crate::code::{Code, array};
use crate::slopes::{Mode, Slopes};

pub(crate) struct Reverse<'a> {
    pub(crate) code: &'a mut Code,
    params: &'a [Binding],
    body: &'a Body,
    activity: &'a Activity,
    adjoints: Adjoints,
    /// The variables of nested bodies that can be computed again without the tape.
    repeatable: TagSet,
    tapes: Tapes,
    /// What the forward sweep must save at the end of each nested body.
    saved: FxHashMap<BodyId, Vec<Name>>,
    /// The variable that counts the iterations of a `while` loop, by the loop's first result.
    trips: TagMap<Binding>,
}

/// The first result of a loop or match, and which of its bodies it is.
type BodyId = (Tag, usize);

impl<'a> Reverse<'a> {
    pub(crate) fn new(
        code: &'a mut Code,
        params: &'a [Binding],
        body: &'a Body,
        activity: &'a Activity,
    ) -> Reverse<'a> {
        let (repeatable, tapes) = (restore::repeatable(code, body), Tapes::new(code));
        let (adjoints, saved, trips) = Default::default();
        Reverse { code, params, body, activity, adjoints, repeatable, tapes, saved, trips }
    }

    /// Returns the adjoints of the parameters. The statements belong after those of [`Reverse::forward_sweep`], and must
    /// be renamed, since they bind variables of the code again.
    pub(crate) fn backward_sweep(&mut self, seeds: &[Operand]) -> Vec<Operand> {
        let reader = self.tapes.reader(self.code);
        let is_needed = |result: &BodyResult| self.activity.has(result.value);
        let seeds = seeds.iter().zip(&self.body.results);
        let seeds: Vec<_> = seeds.map(|(&seed, it)| is_needed(it).then(|| self.code.copy(seed))).collect();
        self.backwards(self.params, self.body, &seeds, &reader);
        self.params.iter().map(|param| self.adjoint_or_zero(param)).collect()
    }

    /// `seeds` are the adjoints of the results, which the body now owns.
    fn backwards(&mut self, params: &[Binding], body: &Body, seeds: &[Option<Operand>], reader: &Reader) {
        self.declare_adjoints(params, body);
        for (result, seed) in body.results.iter().zip(seeds) {
            let Some(seed) = seed.filter(|_| self.activity.has(result.value)) else { continue };
            let outer = self.code.certify(&result.certs);
            let seed = self.code.certified(seed);
            self.give(result.value, seed);
            self.code.leave(outer);
        }
        body.stms.iter().rev().for_each(|stm| self.stm(stm, reader));
    }

    fn stm(&mut self, stm: &Arc<Stm>, reader: &Reader) {
        let mut seeds: Vec<_> = stm.pattern.iter().map(|binding| self.adjoint(binding.name)).collect();
        if seeds.iter().all(Option::is_none) {
            return;
        }
        let outer = self.code.enter(stm, &stm.certs);
        seeds.iter_mut().flatten().for_each(|seed| *seed = self.code.certified(*seed));
        match (&stm.exp, stm.exp.as_op(), &seeds[..]) {
            (Exp::Match(match_), ..) => self.match_(&stm.pattern, match_, &seeds, reader),
            (Exp::Loop(loop_), ..) => self.loop_(&stm.pattern, loop_, &seeds, reader),
            (_, Some(Op::WithVjp { args, adjoint, .. }), _) => self.custom(args, adjoint, &seeds),
            (exp, _, &[Some(seed)]) => self.basic(stm.pattern[0].name, exp, seed),
            _ => unreachable!("no other active statement has several results"),
        }
        self.code.leave(outer);
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn basic(&mut self, result: Name, exp: &Exp, seed: Operand) {
        if let Some(slopes) = Slopes::of(exp) {
            for (operand, slope) in slopes.iter().filter(|&(operand, _)| self.activity.has(operand)) {
                let share = slopes.scale(self.code, slope, result, seed, Mode::Reverse);
                self.add(operand, share);
            }
            return;
        }
        match exp {
            Exp::Operand(_)
            | Exp::Opaque(_)
            | Exp::Trace(..)
            | Exp::Replicate(..)
            | Exp::Index(..)
            | Exp::FlatIndex(..)
            | Exp::Reshape(..)
            | Exp::Rearrange(..)
            | Exp::Manifest(..) => self.give_through(exp, seed),
            Exp::Update { array: target, slice, value, .. } => {
                let (array, slice) = (array(seed), slice.clone());
                let read = Exp::Index(array, slice.clone());
                self.overwritten(*target, *value, read, |value| Exp::Update {
                    array,
                    slice,
                    value,
                    safe: false,
                });
            }
            Exp::FlatUpdate { array: target, slice, value } => {
                let (array, slice) = (array(seed), slice.clone());
                let read = Exp::FlatIndex(array, slice.clone());
                self.overwritten(*target, *value, read, |value| Exp::FlatUpdate { array, slice, value });
            }
            Exp::Array { elements, .. } => {
                for (&element, index) in elements.iter().zip(0..).filter(|(it, _)| self.activity.has(**it)) {
                    let share = self.code.index(seed, &[Operand::i64(index)]);
                    self.add(element, share);
                }
            }
            Exp::Concat { dimension, arrays, .. } => self.concat(*dimension, arrays, seed),
            Exp::Iota { count, .. } => self.iota(*count, seed),
            Exp::Un(..) | Exp::Bin(..) | Exp::Conv(..) | Exp::Match(_) | Exp::Loop(_) | Exp::Op(_) => {
                unreachable!("these have rules of their own")
            }
            Exp::Assert(_) | Exp::UserParam(..) | Exp::Scratch(..) | Exp::Apply(_) => {
                unreachable!("these are never active")
            }
            Exp::Missing | Exp::UpdateAcc { .. } | Exp::WithAcc(_) => unreachable!("the code is plain"),
        }
    }

    /// The written part of the adjoint goes to the value, and the rest to the old array.
    fn overwritten(&mut self, target: Name, value: Operand, read: Exp, write: impl FnOnce(Operand) -> Exp) {
        let share = self.activity.has(value).then(|| {
            let part = self.code.bind("written", read);
            self.code.copy(part)
        });
        if self.activity.has(target) {
            let zero = self.code.zero(&self.code.type_of(value));
            let rest = self.code.bind("unwritten", write(zero));
            self.give(target.into(), rest);
        }
        share.into_iter().for_each(|share| self.give(value, share));
    }

    fn concat(&mut self, dimension: usize, parts: &[Name], seed: Operand) {
        let mut start = Operand::i64(0);
        for &part in parts {
            let count = self.code.shape_of(part)[dimension];
            if self.activity.has(part) {
                let slice = self.code.span(seed, dimension, start, count);
                let share = self.code.bind("part", Exp::Index(array(seed), slice));
                self.add(part.into(), share);
            }
            start = self.code.int(BinKind::Add, start, count);
        }
    }

    /// Calculus has no answer here. The compiler's is that the count gets the adjoints of all the elements.
    fn iota(&mut self, count: Operand, seed: Operand) {
        let widen =
            ConvOp { kind: prim::ConvKind::SExt, from: self.code.element_of(seed), to: PrimType::I64 };
        let nest = self.code.begin_nest(&[count]);
        let element = self.code.index(seed, &nest.indices);
        let share = self.code.bind("converted", Exp::Conv(widen, element));
        self.add(count, share);
        self.code.end_nest(nest);
    }

    /// A `with_vjp` of plain code, whose lambda takes only the adjoints of the results.
    fn custom(&mut self, args: &[Operand], adjoint: &Lambda, seeds: &[Option<Operand>]) {
        for (param, seed) in adjoint.params.iter().zip(seeds) {
            let seed = seed.unwrap_or_else(|| self.code.zero(&param.ty));
            self.code.assign(param, seed);
        }
        self.code.emit_all(adjoint.body.stms.iter().cloned());
        let shares = self.code.certified_results(&adjoint.body.results);
        args.iter().zip(shares).for_each(|(&arg, share)| self.add(arg, share));
    }

    fn match_(&mut self, pattern: &[Binding], match_: &Match, seeds: &[Option<Operand>], reader: &Reader) {
        let branch = |(index, body): (usize, &Body)| {
            let open = self.code.begin_branch();
            self.restoring((pattern[0].name.tag, index), &[], body, reader, |this| {
                this.backwards(&[], body, seeds, reader);
            });
            self.code.end_branch(open, Vec::new())
        };
        let branches = match_.bodies().enumerate().map(branch).collect();
        let header = Match { returns: Vec::new(), sort: MatchSort::Normal, ..match_header(match_) };
        self.code.end_match(Vec::new(), header, branches);
    }

    fn loop_(&mut self, pattern: &[Binding], loop_: &Loop, seeds: &[Option<Operand>], reader: &Reader) {
        let Loop { params, inits, form, body, .. } = loop_;
        let carried = self.carried_adjoints(pattern, params, seeds);
        let trips = match form {
            LoopForm::For { bound, .. } => *bound,
            LoopForm::While(_) => {
                let counter = self.code.builder.binding("trips", Type::I64);
                self.trips.entry(pattern[0].name.tag).or_insert(counter).name.into()
            }
        };
        let nest = self.code.begin_nest(&[trips]);
        if let LoopForm::For { index, bound } = form {
            let ty = self.code.element_of(*bound);
            let last = self.code.binary(BinKind::Sub.at(ty), *bound, Scalar::int(ty, 1).into());
            self.code.define(vec![index.clone()], Exp::Bin(BinKind::Sub.at(ty), last, nest.indices[0]));
        }
        self.restoring((pattern[0].name.tag, 0), params, body, reader, |this| {
            let seeds: Vec<_> = carried.iter().map(|cell| cell.map(|cell| this.code.get(cell))).collect();
            this.backwards(params, body, &seeds, reader);
            for (param, cell) in params.iter().zip(&carried).filter_map(|(it, cell)| Some((it, (*cell)?))) {
                let adjoint = this.adjoint_or_zero(param);
                this.code.set(cell, adjoint);
            }
        });
        self.code.end_nest(nest);
        for (&init, cell) in inits.iter().zip(carried).filter_map(|(init, cell)| Some((init, cell?))) {
            let adjoint = self.code.get(cell);
            self.give(init, adjoint);
        }
    }

    /// A cell for each active parameter of a loop, which starts as the adjoint of its result.
    fn carried_adjoints(
        &mut self,
        pattern: &[Binding],
        params: &[Binding],
        seeds: &[Option<Operand>],
    ) -> Vec<Option<Cell>> {
        let own: TagSet = params.iter().map(|param| param.name.tag).collect();
        let varies = |size: &Operand| size.as_var().is_some_and(|name| own.contains(&name.tag));
        let carried = |(result, param, seed): (&Binding, &Binding, &Option<Operand>)| {
            self.activity.has(param.name).then(|| {
                let holding =
                    if param.ty.shape().iter().any(varies) { Holding::Resizable } else { Holding::Owned };
                let seed = seed.unwrap_or_else(|| self.code.zero(&result.ty));
                self.code.cell_with(adjoints::base(param.name), seed, holding)
            })
        };
        itertools::izip!(pattern, params, seeds).map(carried).collect()
    }
}
