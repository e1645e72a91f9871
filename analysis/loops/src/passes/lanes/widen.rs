//! Turns the instructions of one iteration into those of a strip. Its modules each add a group of them to [`Widener`].

use ir::PrimType;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::Private;
use crate::code::{Atom, Block, Expr, Hint, Index, Instr, Kind, Op, Order, Var};
use crate::walk::{Role, Substitution, for_each_var, with_role};
use crate::writer::{Writer, Writes};

pub(super) struct Widener<'a> {
    pub(super) out: Writer<'a>,
    /// Their number.
    pub(super) lanes: Var,
    /// The lanes of each variable that differs between them. Any other variable is *uniform*, and stays as it is.
    pub(super) vectors: FxHashMap<Var, Var>,
    /// What each further lane adds to an integer. The variable itself then stays too, for the first lane.
    pub(super) strides: FxHashMap<Var, Atom>,
    /// The mutable variables that need lanes.
    pub(super) varying: FxHashSet<Var>,
    /// The lanes that run the present instruction. `None` is all.
    pub(super) mask: Option<Atom>,
    /// The mask under which each mutable variable was declared.
    pub(super) masks: FxHashMap<Var, Option<Atom>>,
    pub(super) private: Private,
    /// Whether anything in an iteration can.
    pub(super) can_fail: bool,
}

impl<'a> Writes<'a> for Widener<'a> {
    fn writer(&mut self) -> &mut Writer<'a> {
        &mut self.out
    }
}

impl<'a> Widener<'a> {
    pub(super) fn new(out: Writer<'a>, counter: Var, lanes: Var, varying: FxHashSet<Var>) -> Widener<'a> {
        let (vectors, strides, masks, private) = Default::default();
        let mut widener =
            Widener { out, lanes, vectors, strides, varying, mask: None, masks, private, can_fail: false };
        widener.note_stride(counter, 1.into());
        widener
    }

    /// The strip, and the arrays on the heap that it needs for each lane.
    pub(super) fn finish(self) -> (Block, Vec<(Var, Vec<Index>)>) {
        (self.out.block, self.private.on_heap)
    }

    /// `None` if an instruction has no form with lanes.
    pub(super) fn block(&mut self, block: &[Instr]) -> Option<()> {
        let outer = self.out.origin;
        for Instr { kind, origin } in block {
            self.out.origin = *origin;
            match kind {
                Kind::Let(var, Expr::Load(from)) => self.load(*var, from)?,
                Kind::Let(var, expr) => self.compute(*var, expr)?,
                Kind::Store(to, value) => self.store(to, *value)?,
                Kind::Declare(var) => self.declare(*var)?,
                Kind::Assign(var, value) => self.assign(*var, *value)?,
                Kind::Literal(..) => self.out.push(kind.clone()),
                Kind::Alloc(pointer, shape) => self.allocate(*pointer, shape),
                Kind::Point(pointer, to) => self.point(*pointer, &to.first)?,
                Kind::Retain(pointer) | Kind::Release(pointer) => {
                    self.private.contains(*pointer).then_some(())?
                }
                Kind::Check(condition, _) => {
                    let condition = self.operand(*condition);
                    let fails = self.out.not(condition);
                    self.abandon_if(fails);
                }
                Kind::If(condition, then, otherwise) => self.branch(*condition, [then, otherwise])?,
                Kind::For(loop_) => self.count(loop_)?,
                Kind::While(condition, body) => self.repeat_while(*condition, body)?,
                Kind::Copy { .. }
                | Kind::Grow(..)
                | Kind::Trace { .. }
                | Kind::Call { .. }
                | Kind::Share(_)
                | Kind::Lanes(..)
                | Kind::SetLane { .. }
                | Kind::Abandon(_)
                | Kind::Pieces(_) => return None,
            }
        }
        self.out.origin = outer;
        Some(())
    }

    /// Runs the instructions as they are, for each lane in turn.
    pub(super) fn one_by_one(&mut self, block: &[Instr], hint: Hint) -> Option<()> {
        let (mut used, mut block) = (Vec::new(), block.to_vec());
        // Each lane gets its own copy of a variable of the strip that it goes on assigning to.
        let unfinished = with_role(&block, Role::Assigns)
            .into_iter()
            .filter(|var| self.masks.contains_key(var))
            .sorted()
            .collect_vec();
        for_each_var(&block, &mut |var, _| used.extend(self.vectors.contains_key(&var).then_some(var)));
        let mut outcome = Some(());
        self.each_lane(hint, |this, lane| {
            let mut own = Substitution::default();
            for var in used.into_iter().chain(unfinished.iter().copied()).unique() {
                let value = this.in_lane(var.into(), lane);
                let is_mutable = unfinished.contains(&var);
                outcome = outcome.filter(|_| var.home().is_none());
                own.atoms.insert(
                    var,
                    if is_mutable { this.out.start(this.out.supply.twin(var), value).into() } else { value },
                );
            }
            own.apply_throughout(&mut block);
            outcome = outcome.and(this.use_own_lane(&mut block, lane));
            this.out.block.append(&mut block);
        });
        outcome
    }

    pub(super) fn is_uniform(&self, atom: Atom) -> bool {
        atom.as_var().is_none_or(|var| !self.vectors.contains_key(&var))
    }

    /// Its lanes, unless it is uniform.
    pub(super) fn operand(&self, atom: Atom) -> Atom {
        atom.as_var().and_then(|var| self.vectors.get(&var)).map_or(atom, |&vector| vector.into())
    }

    /// Its lanes, unless it is a constant.
    pub(super) fn vector(&mut self, atom: Atom) -> Atom {
        match self.operand(atom) {
            scalar @ Atom::Var(_) if !scalar.has_lanes() => self.splat(scalar),
            other => other,
        }
    }

    pub(super) fn splat(&mut self, scalar: Atom) -> Atom {
        let vector = self.out.supply.var("all", scalar.ty()).with_lanes();
        self.out.bind(vector, Expr::Op(Op::Splat, vec![scalar]))
    }

    /// The variable for the lanes of this one.
    pub(super) fn new_vector(&mut self, var: Var) -> Option<Var> {
        let vector = self.out.supply.twin(var).with_lanes();
        self.vectors.insert(var, vector);
        (var.ty != PrimType::F16).then_some(vector)
    }

    pub(super) fn note_stride(&mut self, var: Var, stride: Atom) {
        let vector = self.new_vector(var).expect("it is an integer");
        self.out.bind(vector, Expr::Op(Op::Ramp, vec![var.into(), stride]));
        self.strides.insert(var, stride);
    }

    pub(super) fn each_lane(&mut self, hint: Hint, inside: impl FnOnce(&mut Self, Var)) {
        let lane = self.out.supply.var("lane", PrimType::I64);
        let body = self.nested(|this| inside(this, lane));
        self.out.push_loop(lane, [0.into(), self.lanes.into()], Order::Sequential, hint, body);
    }

    /// The same for the lanes that run the present instruction.
    pub(super) fn each_active_lane(&mut self, unrolls: bool, inside: impl FnOnce(&mut Self, Var)) {
        self.each_lane(Hint::EachLane { unrolls: unrolls && self.mask.is_none() }, |this, lane| {
            match this.mask {
                Some(mask) => {
                    let is_active = this.in_lane(mask, lane);
                    this.when(is_active, |this| inside(this, lane));
                }
                None => inside(this, lane),
            }
        });
    }

    /// Declares the lanes of the variable, for `write` to assign to.
    pub(super) fn fill(&mut self, var: Var, write: impl FnOnce(&mut Self, Var)) -> Option<()> {
        let lanes = self.new_vector(var.mutable())?;
        self.out.push(Kind::Declare(lanes));
        write(self, lanes);
        Some(())
    }

    pub(super) fn in_lane(&mut self, atom: Atom, lane: Var) -> Atom {
        match self.operand(atom) {
            Atom::Var(vector) if Atom::from(vector).has_lanes() => {
                self.out.define(vector.label, vector.ty, Expr::Op(Op::Lane, vec![vector.into(), lane.into()]))
            }
            uniform => uniform,
        }
    }
}
