//! Skips the part of a strip that runs lane by lane, if no lane sets a new record.
//!
//! A minimum, a maximum or the position of one seldom changes. If each lane alone would leave the running values as they
//! are, then so would all in turn.

use ir::prim::BinKind;
use ir::{PrimType, Scalar};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::widen::Widener;
use crate::code::{Atom, Block, Expr, Instr, Kind, Op, Var};
use crate::walk::{Role, Substitution, any_instr, mentions, with_role};
use crate::writer::{Supply, Writer, Writes};

/// Deeper branches are mostly about ties, which are rare.
const DEEPEST_BRANCH: usize = 2;

/// What tells, in one iteration, that the running values surely stay as they are.
pub(super) struct Trial {
    body: Block,
    stay: Atom,
}

/// For each variable, a running value that it equals if a condition holds.
type Equalities = FxHashMap<Var, (Var, Atom)>;

struct Prover<'a> {
    out: Writer<'a>,
    /// What the instructions bind, and the trial does not compute.
    unknown: FxHashSet<Var>,
}

impl Trial {
    /// If the instructions do nothing but compute new `running` values, and assign those last.
    pub(super) fn of(in_order: &[Instr], running: &FxHashSet<Var>, supply: &Supply) -> Option<Trial> {
        let is_update = |instr: &Instr| matches!(instr.kind, Kind::Assign(var, _) if running.contains(&var));
        let in_order = Substitution::default().copy(in_order, supply);
        let (choices, updates) = in_order.split_at(in_order.iter().position(is_update)?);
        let unknown = with_role(choices, Role::Binds);
        let is_pure = !any_instr(choices, &mut |kind| !is_pure(kind))
            && !mentions(choices, |var, role| role == Role::Assigns && !unknown.contains(&var));
        is_pure.then_some(())?;
        let mut equalities: Equalities =
            running.iter().map(|&var| (var, (var, Scalar::bool(true).into()))).collect();
        let mut prover = Prover { out: Writer::new(supply, updates[0].origin), unknown };
        prover.block(choices, &mut equalities, 0);
        let stays = |update: &Instr| match update.kind {
            Kind::Assign(var, Atom::Var(value)) => {
                equalities.get(&value).filter(|it| it.0 == var).map(|it| it.1)
            }
            _ => None,
        };
        let conditions: Vec<Atom> = updates.iter().map(stays).collect::<Option<_>>()?;
        Some(Trial { stay: prover.out.all(conditions), body: prover.out.block })
    }
}

impl Prover<'_> {
    fn block(&mut self, block: &[Instr], equalities: &mut Equalities, depth: usize) {
        for instr in block {
            let is_known = |var: Var, role: Role| role != Role::Reads || !self.unknown.contains(&var);
            let mut has_known_inputs = true;
            instr.kind.for_each_var(&mut |var, role| has_known_inputs &= is_known(var, role));
            match &instr.kind {
                Kind::Let(var, Expr::Atom(value)) | Kind::Assign(var, value) => {
                    let equality = value.as_var().and_then(|value| equalities.get(&value)).copied();
                    equalities.remove(var);
                    equalities.extend(equality.map(|it| (*var, it)));
                }
                Kind::Let(var, Expr::Op(Op::Binary(op), args)) if has_known_inputs => {
                    let equality = self.extremum(op.kind, args, equalities);
                    equalities.extend(equality.map(|it| (*var, it)));
                }
                Kind::If(condition, then, otherwise) if has_known_inputs && depth < DEEPEST_BRANCH => {
                    self.branch(*condition, [then, otherwise], equalities, depth)
                }
                _ => with_role(std::slice::from_ref(instr), Role::Assigns)
                    .iter()
                    .for_each(|var| _ = equalities.remove(var)),
            }
            if let (Kind::Let(var, _), true) = (&instr.kind, has_known_inputs) {
                self.unknown.remove(var);
                self.out.block.push(instr.clone());
            }
        }
    }

    /// An operand wins if it is strictly the better one.
    fn extremum(&mut self, kind: BinKind, args: &[Atom], equalities: &Equalities) -> Option<(Var, Atom)> {
        use BinKind::*;
        let less = [(FMin, FMax, FLt), (SMin, SMax, SLt), (UMin, UMax, ULt)]
            .into_iter()
            .find(|it| it.0 == kind || it.1 == kind)?;
        let equality = |position: usize| Some((position, *equalities.get(&args[position].as_var()?)?));
        let (position, (running, condition)) = equality(0).or_else(|| equality(1))?;
        let smaller = if kind == less.0 { position } else { 1 - position };
        let wins = self.out.binary(less.2, args[smaller], args[1 - smaller]);
        Some((running, self.out.all([condition, wins])))
    }

    fn branch(&mut self, condition: Atom, blocks: [&Block; 2], equalities: &mut Equalities, depth: usize) {
        let conditions = [condition, self.out.not(condition)];
        let outcomes = blocks.map(|block| {
            let mut outcome = equalities.clone();
            self.block(block, &mut outcome, depth + 1);
            outcome
        });
        for var in blocks.iter().flat_map(|block| with_role(block, Role::Assigns)).sorted().dedup() {
            equalities.remove(&var);
            for (outcome, taken) in outcomes.iter().zip(conditions) {
                let Some(&(running, holds)) = outcome.get(&var) else { continue };
                let holds = self.out.all([taken, holds]);
                let earlier = equalities.get(&var).filter(|it| it.0 == running);
                let holds = earlier.map_or(holds, |it| self.out.binary(BinKind::LogOr, it.1, holds));
                equalities.insert(var, (running, holds));
            }
        }
    }
}

impl Widener<'_> {
    /// Whether some lane may change a running value.
    pub(super) fn try_all(&mut self, trial: &Trial) -> Option<Atom> {
        let mut outcome = None;
        let mut code = self.nested(|this| outcome = this.block(&trial.body));
        outcome?;
        self.out.block.append(&mut code);
        let stay = self.vector(trial.stay);
        let changes = self.out.not(stay);
        changes
            .has_lanes()
            .then(|| self.out.define("record", PrimType::Bool, Expr::Op(Op::Any, vec![changes])))
    }
}

/// Whether it may run where it would not have, or not at all.
fn is_pure(kind: &Kind) -> bool {
    match kind {
        Kind::Let(_, expr) => !expr.may_fail() && !matches!(expr, Expr::Load(_)),
        _ => matches!(kind, Kind::Declare(_) | Kind::Assign(..) | Kind::If(..)),
    }
}
