//! Branches and loops in a strip. Where lanes part ways, all go both ways, and a mask says which of them count.

use ir::PrimType;
use ir::prim::{BinKind, ConvKind};

use super::scalars::calls_library;
use super::widen::Widener;
use crate::code::{Atom, Block, Expr, For, Hint, Index, Kind, Op, Order, Var};
use crate::walk::{any_instr, is_larger};
use crate::writer::Writes;

/// A shorter branch runs without a test whether any lane takes it.
const SHORT_BRANCH: usize = 24;
const MOST_ROUNDS: i64 = 1 << 24;

impl Widener<'_> {
    pub(super) fn declare(&mut self, var: Var) -> Option<()> {
        self.masks.insert(var, self.mask);
        self.private.declare(var);
        let declared = if self.varying.contains(&var) { self.new_vector(var)? } else { var };
        self.out.push(Kind::Declare(declared));
        Some(())
    }

    pub(super) fn assign(&mut self, var: Var, value: Atom) -> Option<()> {
        let is_for_all = *self.masks.get(&var)? == self.mask;
        if is_for_all && self.is_uniform(value) && !self.varying.contains(&var) {
            self.out.push(Kind::Assign(var, value));
            return Some(());
        }
        // If it is new here, this strip is thrown away.
        let vector = if self.varying.insert(var) { self.new_vector(var)? } else { self.vectors[&var] };
        let value = self.vector(value);
        let value = match self.mask.filter(|_| !is_for_all) {
            Some(mask) => self.out.op(Op::Select, var.ty, &[mask, value, vector.into()]),
            None if value.has_lanes() => value,
            None => self.splat(value),
        };
        self.out.push(Kind::Assign(vector, value));
        Some(())
    }

    /// The condition may have lanes or not.
    pub(super) fn abandon_if(&mut self, condition: Atom) {
        let condition = if condition.has_lanes() {
            let active = self.among_active(condition);
            self.any(active)
        } else {
            condition
        };
        self.out.push(Kind::Abandon(condition));
    }

    pub(super) fn branch(&mut self, condition: Atom, [then, otherwise]: [&Block; 2]) -> Option<()> {
        if self.is_uniform(condition) {
            let branch = Kind::If(condition, self.widened(then)?, self.widened(otherwise)?);
            self.out.push(branch);
            return Some(());
        }
        let holds = self.operand(condition);
        let masks = [holds, self.out.not(holds)].map(|it| self.among_active(it));
        for (mask, block) in masks.into_iter().zip([then, otherwise]) {
            let mut code = self.masked(mask, |this| this.widened(block))?;
            if is_larger(block, SHORT_BRANCH) || any_instr(block, &mut |kind| !is_harmless(kind)) {
                let is_taken = self.any(mask);
                self.out.push(Kind::If(is_taken, code, Block::new()));
            } else {
                self.out.block.append(&mut code);
            }
        }
        Some(())
    }

    pub(super) fn count(&mut self, loop_: &For) -> Option<()> {
        let is_uniform = |bound: &Index| bound.variables().all(|var| self.is_uniform(var.into()));
        is_uniform(&loop_.start).then_some(())?;
        if is_uniform(&loop_.end) {
            let body = self.repeated(&loop_.body)?;
            let hint = if loop_.hint == Hint::Rare { Hint::Rare } else { Hint::None };
            self.out.push_loop(
                loop_.counter,
                [loop_.start.clone(), loop_.end.clone()],
                Order::Sequential,
                hint,
                body,
            );
            return Some(());
        }
        // All lanes count together, until the last has reached its end.
        let (ty, end) = (loop_.counter.ty, self.out.supply.var("end", PrimType::I64));
        let end = match loop_.end.as_atom().filter(|end| end.ty() == ty) {
            Some(end) => end,
            None => self
                .compute(end, &Expr::Index(loop_.end.clone()))
                .filter(|_| ty == PrimType::I64)
                .map(|()| end.into())?,
        };
        let start = self.out.index("start", &loop_.start);
        let start = self.out.convert(ConvKind::SExt, start, ty);
        let next = self.out.start(self.out.supply.var("next", ty).mutable(), start);
        let goes_on = |this: &mut Self| {
            let [next, end] = [next.into(), end].map(|it| this.vector(it));
            this.out.binary(BinKind::SLt, next, end)
        };
        self.repeat_while_any(goes_on, |this| {
            this.out.bind(loop_.counter, Expr::Atom(next.into()));
            let mut body = this.repeated(&loop_.body)?;
            this.out.block.append(&mut body);
            let after = this.out.binary(BinKind::Add, loop_.counter, ir::Scalar::int(ty, 1));
            this.out.push(Kind::Assign(next, after));
            Some(())
        })
    }

    pub(super) fn repeat_while(&mut self, condition: Atom, body: &Block) -> Option<()> {
        if self.is_uniform(condition) {
            let body = self.repeated(body)?;
            self.push_while(condition, body);
            return Some(());
        }
        self.repeat_while_any(
            |this| this.operand(condition),
            |this| this.repeated(body).map(|it| this.out.block.extend(it)),
        )
    }

    /// A lane for which the condition has once been false stays out.
    fn repeat_while_any(
        &mut self,
        condition: impl Fn(&mut Self) -> Atom,
        iteration: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        let [running, goes_on] =
            ["running", "more"].map(|label| self.out.supply.var(label, PrimType::Bool).mutable());
        let running = running.with_lanes();
        let update = |this: &mut Self| {
            let holds = condition(this);
            let active = this.among_active(holds);
            let any = this.any(active);
            this.out.push(Kind::Assign(running, active));
            this.out.push(Kind::Assign(goes_on, any));
        };
        [running, goes_on].into_iter().for_each(|var| self.out.push(Kind::Declare(var)));
        update(self);
        let mut outcome = None;
        let body = self.nested(|this| {
            let mask = this.out.supply.var("mask", PrimType::Bool).with_lanes();
            let mask = this.out.bind(mask, Expr::Atom(running.into()));
            outcome = this.masked(mask, |this| iteration(this).map(|()| update(this)));
        });
        self.push_while(goes_on.into(), body);
        outcome
    }

    /// A lane that never ends must not hide the later failure of an earlier lane.
    fn push_while(&mut self, condition: Atom, mut body: Block) {
        if self.can_fail {
            let rounds = self.out.start(self.out.supply.var("rounds", PrimType::I64).mutable(), 0.into());
            body.extend(self.nested(|this| {
                let more = this.out.binary(BinKind::Add, rounds, 1);
                let is_endless = this.out.binary(BinKind::SLt, MOST_ROUNDS, more);
                this.out.push(Kind::Assign(rounds, more));
                this.abandon_if(is_endless);
            }));
        }
        self.out.push(Kind::While(condition, body));
    }

    fn widened(&mut self, block: &Block) -> Option<Block> {
        let mut outcome = None;
        let widened = self.nested(|this| outcome = this.block(block));
        outcome.map(|()| widened)
    }

    fn repeated(&mut self, body: &Block) -> Option<Block> {
        self.private.depth += 1;
        let widened = self.widened(body);
        self.private.depth -= 1;
        widened
    }

    fn masked<T>(&mut self, mask: Atom, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.mask.replace(mask);
        let result = inside(self);
        self.mask = outer;
        result
    }

    fn among_active(&mut self, lanes: Atom) -> Atom {
        self.out.all(self.mask.into_iter().chain([lanes]))
    }

    fn any(&mut self, lanes: Atom) -> Atom {
        self.out.define("any", PrimType::Bool, Expr::Op(Op::Any, vec![lanes]))
    }
}

/// Whether it is quick, and may run although no lane wants it.
fn is_harmless(kind: &Kind) -> bool {
    match kind {
        Kind::Let(_, Expr::Load(_)) => false,
        Kind::Let(_, Expr::Op(op, _)) => !op.divides_integers() && !calls_library(*op),
        Kind::Declare(var) => var.home().is_none(),
        _ => matches!(kind, Kind::Let(..) | Kind::Assign(..) | Kind::If(..)),
    }
}
