//! Scalar operations in a strip.

use ir::prim::{BinKind, BuiltinKind, ConvKind};
use ir::{BinOp, PrimType, Scalar};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::widen::Widener;
use crate::code::{Atom, Expr, Index, Kind, MOST_LANES, Op, Var};
use crate::passes::simplify::LARGEST_OFFSET;

impl Widener<'_> {
    pub(super) fn compute(&mut self, var: Var, expr: &Expr) -> Option<()> {
        if let Expr::Op(_, args) = expr
            && expr.may_fail()
        {
            let divisor = self.operand(args[1]);
            let is_zero = self.out.binary(BinKind::Eq, divisor, Scalar::zero(divisor.ty()));
            self.abandon_if(is_zero);
        }
        let (scalar, mut is_uniform) = (Kind::Let(var, expr.clone()), true);
        scalar.for_each_var(&mut |it, _| is_uniform &= self.is_uniform(it.into()));
        if is_uniform {
            self.out.push(scalar);
            return Some(());
        }
        if let Some(stride) = self.stride_of(expr) {
            self.out.push(scalar);
            self.guard_extension(var, expr, stride);
            self.note_stride(var, stride);
            return Some(());
        }
        match expr {
            Expr::Op(op, args) if args.iter().all(|arg| arg.ty() != PrimType::F16) => {
                self.operate(var, *op, args)
            }
            Expr::Atom(atom) => {
                let (value, vector) = (self.operand(*atom), self.new_vector(var)?);
                self.out.push(Kind::Let(vector, Expr::Atom(value)));
                Some(())
            }
            Expr::Index(index) => self.fill(var, |this, lanes| {
                this.each_active_lane(true, |this, lane| {
                    let index = this.index_in_lane(index, lane);
                    let value = this.out.define(var.label, var.ty, Expr::Index(index));
                    this.out.push(Kind::SetLane { lanes, lane, value });
                })
            }),
            Expr::Op(..) | Expr::Load(_) => None,
        }
    }

    /// With a stride for each variable that has one, and one lane of each other.
    pub(super) fn index_in_lane(&mut self, index: &Index, lane: Var) -> Index {
        let of_var = |var: Var| match self.strides.get(&var) {
            Some(&stride) if var.ty == PrimType::I64 => {
                (var, Index::from(var) + &Index::from(stride) * &lane.into())
            }
            _ => (var, self.in_lane(var.into(), lane).into()),
        };
        let (own, mut index): (FxHashMap<Var, Index>, _) =
            (index.variables().unique().map(of_var).collect(), index.clone());
        index.substitute(|var| own.get(&var).cloned());
        index
    }

    /// What each further lane adds to the index, if that is the same for all.
    pub(super) fn stride_of_index(&mut self, index: &Index) -> Option<Index> {
        let has_stride = |var: Var| {
            self.is_uniform(var.into()) || (var.ty == PrimType::I64 && self.strides.contains_key(&var))
        };
        index.variables().all(has_stride).then_some(())?;
        let lane = self.out.supply.var("lane", PrimType::I64);
        self.index_in_lane(index, lane).stride(lane)
    }

    fn stride_of(&mut self, expr: &Expr) -> Option<Atom> {
        use BinKind::*;
        let stride = |this: &Self, atom: Atom| match atom.as_var().and_then(|var| this.strides.get(&var)) {
            None if this.is_uniform(atom) => Some(Scalar::zero(atom.ty()).into()),
            stride => stride.copied(),
        };
        match expr {
            Expr::Atom(atom) => stride(self, *atom),
            Expr::Index(index) => self.stride_of_index(index).map(|stride| self.out.index("stride", &stride)),
            Expr::Op(Op::Binary(BinOp { kind, .. }), args) => {
                let (x, y) = (stride(self, args[0])?, stride(self, args[1])?);
                match kind {
                    Add | AddNw | Sub | SubNw => Some(self.out.binary(*kind, x, y)),
                    Mul | MulNw if self.is_uniform(args[0]) => Some(self.out.binary(Mul, y, args[0])),
                    Mul | MulNw if self.is_uniform(args[1]) => Some(self.out.binary(Mul, x, args[1])),
                    _ => None,
                }
            }
            Expr::Op(Op::Convert(op), args) if op.kind == ConvKind::SExt && op.to.byte_size() >= 4 => {
                let stride = stride(self, args[0])?;
                let is_small = stride.as_int().is_some_and(|it| it.unsigned_abs() < LARGEST_OFFSET as u64);
                (op.to < op.from || is_small).then(|| self.out.convert(ConvKind::SExt, stride, op.to))
            }
            Expr::Op(..) | Expr::Load(_) => None,
        }
    }

    /// An integer keeps its stride in a wider type unless it wraps around within the strip.
    fn guard_extension(&mut self, wide: Var, expr: &Expr, stride: Atom) {
        if let (Expr::Op(Op::Convert(op), _), Some(stride)) = (expr, stride.as_int())
            && op.from < op.to
        {
            let last = self.out.binary(BinKind::Add, wide, Scalar::int(op.to, stride * (MOST_LANES - 1)));
            let wrapped = self.out.convert(ConvKind::SExt, last, op.from);
            let wrapped = self.out.convert(ConvKind::SExt, wrapped, op.to);
            let fits = self.out.binary(BinKind::Eq, last, wrapped);
            let wraps = self.out.not(fits);
            self.abandon_if(wraps);
        }
    }

    fn operate(&mut self, var: Var, op: Op, args: &[Atom]) -> Option<()> {
        if matches!(op, Op::Chunks | Op::ChunkStart | Op::BlockCount) {
            return None;
        }
        if !has_vector_form(op, args) {
            return self.fill(var, |this, lanes| {
                this.each_active_lane(false, |this, lane| {
                    let args = args.iter().map(|&arg| this.in_lane(arg, lane)).collect();
                    let value = this.out.define(var.label, var.ty, Expr::Op(op, args));
                    this.out.push(Kind::SetLane { lanes, lane, value });
                })
            });
        }
        let mut vectors = args.iter().map(|&arg| self.vector(arg)).collect_vec();
        if op.divides_integers() && vectors[1].has_lanes() {
            // Negative divisors are so rare that they are left to the loop after the strips.
            let divisor = self.operand(args[1]);
            let is_negative = self.out.binary(BinKind::SLt, divisor, Scalar::zero(var.ty));
            self.abandon_if(is_negative);
        }
        if let (Op::Approximate(_), Some(mask)) = (op, self.mask) {
            // The library is slow on what is outside a function's domain, as the values of idle lanes may be.
            let harmless = Scalar::float(var.ty, 1.0).into();
            vectors
                .iter_mut()
                .for_each(|arg| *arg = self.out.op(Op::Select, var.ty, &[mask, *arg, harmless]));
        }
        let vector = self.new_vector(var)?;
        self.out.push(Kind::Let(vector, Expr::Op(op, vectors)));
        Some(())
    }
}

/// Whether it takes far longer than an instruction of the processor.
pub(super) fn calls_library(op: Op) -> bool {
    use BuiltinKind::*;
    match op {
        Op::Binary(op) => matches!(op.kind, BinKind::FPow | BinKind::FMod | BinKind::Pow),
        Op::Builtin(function) => {
            function.ty.is_float()
                && !matches!(
                    function.kind,
                    Sqrt | Rsqrt
                        | Round
                        | Ceil
                        | Floor
                        | IsNan
                        | IsInf
                        | CopySign
                        | Lerp
                        | Mad
                        | Fma
                        | ToBits
                        | FromBits
                        | Cond
                )
        }
        _ => matches!(op, Op::Approximate(_)),
    }
}

/// If not, only the lanes that need it do it, one at a time.
fn has_vector_form(op: Op, args: &[Atom]) -> bool {
    use BinKind::*;
    match op {
        Op::Binary(BinOp { kind, ty }) if op.divides_integers() => {
            let is_positive = args[1].as_int().map(|divisor| divisor > 0);
            matches!(kind, SDiv | SMod | SQuot | SRem | UDiv | UMod)
                && ty.byte_size() >= 4
                && is_positive.unwrap_or(ty == PrimType::I32 && !matches!(kind, UDiv | UMod))
        }
        _ => matches!(op, Op::Approximate(_)) || !calls_library(op),
    }
}
