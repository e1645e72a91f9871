//! Propagates copies and constants, takes known branches, and reuses what was computed before.

use ir::prim::{BinKind, ConvKind};
use ir::{BinOp, PrimType};
use rustc_hash::FxHashMap;

use crate::code::{Atom, Block, Expr, Index, Instr, Kind, Op, Var};
use crate::walk::{Role, Substitution, for_each_instr, for_each_var};
use crate::writer::Supply;

/// A sum with a smaller constant wraps around in no loop that can come to an end.
pub(super) const LARGEST_OFFSET: i64 = 1 << 16;

pub(super) fn run(block: &mut Block, supply: &Supply) {
    let mut simplifier = Simplifier::new(supply);
    for_each_instr(block, &mut |instr| {
        // What a call or a single lane assigns is never the whole story.
        let weight = if matches!(instr.kind, Kind::Assign(..)) { 1 } else { 2 };
        instr.kind.for_each_var(&mut |var, role| {
            if role == Role::Assigns {
                *simplifier.assignments.entry(var).or_default() += weight;
            }
        });
    });
    simplifier.nested(block);
}

/// The variable and the constant that an expression adds.
pub(super) fn as_sum(expr: &Expr) -> Option<(Var, i64)> {
    let (var, constant) = match expr {
        Expr::Index(index) => index.as_sum()?,
        Expr::Op(Op::Binary(op), args) => match (op.kind, args[0], args[1]) {
            (BinKind::Add | BinKind::AddNw, Atom::Var(var), other)
            | (BinKind::Add | BinKind::AddNw, other, Atom::Var(var))
                if other.as_int().is_some() =>
            {
                (var, other.as_int()?)
            }
            (BinKind::Sub | BinKind::SubNw, Atom::Var(var), other) => (var, other.as_int()?.checked_neg()?),
            _ => return None,
        },
        _ => return None,
    };
    (constant.unsigned_abs() < LARGEST_OFFSET as u64).then_some((var, constant))
}

struct Simplifier<'a> {
    supply: &'a Supply,
    known: Substitution,
    /// Of `i64` variables.
    sums: FxHashMap<Var, Index>,
    available: FxHashMap<Expr, Var>,
    /// The keys of `available`, with those of the innermost block last.
    history: Vec<Expr>,
    assignments: FxHashMap<Var, usize>,
    /// The depth of the block that declares each variable.
    depths: FxHashMap<Var, usize>,
    depth: usize,
}

impl<'a> Simplifier<'a> {
    fn new(supply: &'a Supply) -> Simplifier<'a> {
        let (known, sums, available, history, assignments, depths) = Default::default();
        Simplifier { supply, known, sums, available, history, assignments, depths, depth: 0 }
    }

    fn nested(&mut self, block: &mut Block) {
        let (instrs, outer) = (std::mem::take(block), self.history.len());
        self.depth += 1;
        self.splice(instrs, block);
        self.depth -= 1;
        self.history.drain(outer..).for_each(|expr| _ = self.available.remove(&expr));
    }

    fn splice(&mut self, instrs: Block, out: &mut Block) {
        for Instr { mut kind, origin } in instrs {
            self.known.apply(&mut kind);
            let rest = self.instr(kind, out);
            out.extend(rest.map(|kind| Instr { kind, origin }));
        }
    }

    /// `None` if nothing stays of it but what it has added to `out`.
    fn instr(&mut self, kind: Kind, out: &mut Block) -> Option<Kind> {
        match kind {
            Kind::Let(var, expr) => self.bind(var, expr),
            Kind::Declare(var) => {
                self.depths.insert(var, self.depth);
                Some(kind)
            }
            Kind::Assign(var, value)
                if self.assignments[&var] == 1 && self.depths.get(&var) == Some(&self.depth) =>
            {
                let fixed = Var { is_mutable: false, ..self.supply.twin(var) };
                let binding = self.bind(fixed, Expr::Atom(value));
                self.known
                    .atoms
                    .insert(var, if binding.is_some() { fixed.into() } else { self.known.atoms[&fixed] });
                binding
            }
            Kind::Store(mut to, value) => {
                self.unwrap_sums(&mut to.index);
                Some(Kind::Store(to, value))
            }
            Kind::Check(condition, _) if condition.as_int() == Some(1) => None,
            Kind::Abandon(condition) if condition.as_int() == Some(0) => None,
            Kind::If(Atom::Const(condition), then, otherwise) => {
                let (taken, dropped) =
                    if condition.bits() == 0 { (otherwise, then) } else { (then, otherwise) };
                self.forget(&dropped);
                self.splice(taken, out);
                None
            }
            Kind::For(loop_) if loop_.trip_count() == Some(0) => {
                self.forget(&loop_.body);
                None
            }
            Kind::For(loop_) if loop_.trip_count() == Some(1) => {
                let only = ir::Scalar::int(loop_.counter.ty, loop_.start.as_const()?);
                self.known.atoms.insert(loop_.counter, only.into());
                self.splice(loop_.body, out);
                None
            }
            mut kind => {
                kind.blocks_mut().into_iter().for_each(|block| self.nested(block));
                Some(kind)
            }
        }
    }

    fn bind(&mut self, var: Var, expr: Expr) -> Option<Kind> {
        let mut expr = folded(&expr, var.ty).unwrap_or(expr);
        let same = match &mut expr {
            Expr::Atom(atom) => {
                Some(*atom).filter(|it| !it.is_mutable() && it.has_lanes() == Atom::from(var).has_lanes())
            }
            Expr::Load(from) => {
                self.unwrap_sums(&mut from.index);
                None
            }
            Expr::Op(_, args) if args.iter().any(|arg| arg.is_mutable()) => None,
            Expr::Index(index) if index.variables().any(|var| var.is_mutable) => None,
            pure => self.earlier(var, pure).map(Atom::from),
        };
        if let Some(same) = same {
            self.known.atoms.insert(var, same);
            return None;
        }
        if let Some((base, constant)) =
            as_sum(&expr).filter(|(base, _)| base.ty == PrimType::I64 && !base.is_mutable)
        {
            let base = self.sums.get(&base).cloned().unwrap_or(base.into());
            self.sums.insert(var, base + constant.into());
        }
        Some(Kind::Let(var, expr))
    }

    fn earlier(&mut self, var: Var, expr: &Expr) -> Option<Var> {
        let earlier = self.available.get(expr).copied();
        if earlier.is_none() {
            self.available.insert(expr.clone(), var);
            self.history.push(expr.clone());
        }
        earlier
    }

    /// The index of an element is in bounds, so its sums need not wrap. Only then can cc follow it along a loop.
    fn unwrap_sums(&self, index: &mut Index) {
        index.substitute(|var| self.sums.get(&var).cloned());
    }

    fn forget(&mut self, dropped: &Block) {
        for_each_var(dropped, &mut |var, role| {
            if let Some(count) = self.assignments.get_mut(&var).filter(|_| role == Role::Assigns) {
                *count -= 1;
            }
        });
    }
}

fn folded(expr: &Expr, ty: PrimType) -> Option<Expr> {
    let (op, args) = match expr {
        Expr::Index(index) => return index.as_atom().filter(|atom| atom.ty() == ty).map(Expr::Atom),
        Expr::Op(op, args) => (*op, &args[..]),
        Expr::Atom(_) | Expr::Load(_) => return None,
    };
    Some(Expr::Atom(match (op, args) {
        (Op::Unary(op), &[Atom::Const(x)]) => op.fold(x).into(),
        (Op::Convert(op), &[Atom::Const(x)]) => op.fold(x).into(),
        (Op::Convert(op), &[x]) if op.from == op.to && matches!(op.kind, ConvKind::SExt | ConvKind::ZExt) => {
            x
        }
        (Op::Binary(BinOp { kind: BinKind::FPow, .. }), &[x, Atom::Const(y)]) if y.to_f64() == 2.0 => {
            return Some(Expr::Op(Op::Binary(BinKind::FMul.at(ty)), vec![x, x]));
        }
        (Op::Binary(op), &[Atom::Const(x), Atom::Const(y)]) => op.fold(x, y)?.into(),
        (Op::Binary(op), &[x, y]) => with_constant(op, x, y)
            .or_else(|| with_constant(op, y, x).filter(|_| op.kind.is_commutative()))?,
        (Op::Select, &[condition, x, y]) => [y, x][condition.as_int()? as usize],
        (Op::ChunkStart, &[chunk, _, _]) if chunk.as_int() == Some(0) => chunk,
        (Op::ChunkStart, &[chunk, count, width]) if chunk == count => width,
        _ => return None,
    }))
}

fn with_constant(op: BinOp, x: Atom, constant: Atom) -> Option<Atom> {
    use BinKind::*;
    match (op.kind, constant.as_int()?) {
        (Add | AddNw | Sub | SubNw | LogOr, 0) | (Mul | MulNw | LogAnd, 1) => Some(x),
        (Mul | MulNw | LogAnd, 0) | (LogOr, 1) => Some(constant),
        _ => None,
    }
}
