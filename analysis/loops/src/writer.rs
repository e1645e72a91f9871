//! Makes new variables and instructions.

use std::cell::Cell;

use ir::prim::{BinKind, ConvKind, UnKind};
use ir::{OwnerId, PrimType, Scalar};

use crate::code::{Atom, Block, Class, Expr, For, Hint, Index, Instr, Kind, Label, Op, Order, Var};

#[derive(Default)]
pub(crate) struct Supply(Cell<u32>);

impl Supply {
    /// An immutable scalar.
    pub(crate) fn var(&self, label: impl Into<Label>, ty: PrimType) -> Var {
        self.0.set(self.0.get() + 1);
        Var { number: self.0.get(), label: label.into(), ty, class: Class::Scalar, is_mutable: false }
    }

    pub(crate) fn twin(&self, var: Var) -> Var {
        Var { number: self.var(var.label, var.ty).number, ..var }
    }
}

pub(crate) struct Writer<'a> {
    pub(crate) supply: &'a Supply,
    pub(crate) block: Block,
    /// Of further instructions.
    pub(crate) origin: Option<OwnerId>,
}

/// Whatever has a writer, and so can fill the blocks of an instruction.
pub(crate) trait Writes<'a>: Sized {
    fn writer(&mut self) -> &mut Writer<'a>;

    /// What `write` writes, as a block of its own.
    fn nested(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        let outer = std::mem::take(&mut self.writer().block);
        write(self);
        std::mem::replace(&mut self.writer().block, outer)
    }

    fn when(&mut self, condition: Atom, write: impl FnOnce(&mut Self)) {
        let then = self.nested(write);
        self.writer().push(Kind::If(condition, then, Block::new()));
    }
}

impl<'a> Writes<'a> for Writer<'a> {
    fn writer(&mut self) -> &mut Writer<'a> {
        self
    }
}

impl<'a> Writer<'a> {
    pub(crate) fn new(supply: &'a Supply, origin: Option<OwnerId>) -> Writer<'a> {
        Writer { supply, block: Block::new(), origin }
    }

    pub(crate) fn push(&mut self, kind: Kind) {
        self.block.push(Instr { kind, origin: self.origin });
    }

    pub(crate) fn push_loop(
        &mut self,
        counter: Var,
        [start, end]: [Index; 2],
        order: Order,
        hint: Hint,
        body: Block,
    ) {
        self.push(Kind::For(Box::new(For { counter, start, end, order, hint, body })));
    }

    pub(crate) fn bind(&mut self, var: Var, expr: Expr) -> Atom {
        self.push(Kind::Let(var, expr));
        var.into()
    }

    pub(crate) fn define(&mut self, label: impl Into<Label>, ty: PrimType, expr: Expr) -> Atom {
        self.bind(self.supply.var(label, ty), expr)
    }

    /// Binds the variable, which must be mutable, with its first value.
    pub(crate) fn start(&mut self, var: Var, value: Atom) -> Var {
        self.push(Kind::Declare(var));
        self.push(Kind::Assign(var, value));
        var
    }

    pub(crate) fn index(&mut self, label: &str, index: &Index) -> Atom {
        let atom = index.as_atom().filter(|atom| atom.ty() == PrimType::I64);
        atom.unwrap_or_else(|| self.define(label, PrimType::I64, Expr::Index(index.clone())))
    }

    /// The result has lanes if an operand does.
    pub(crate) fn op(&mut self, op: Op, ty: PrimType, args: &[Atom]) -> Atom {
        let var = self.supply.var(if ty == PrimType::Bool { "test" } else { "t" }, ty);
        let has_lanes = args.iter().any(|arg| arg.has_lanes());
        self.bind(if has_lanes { var.with_lanes() } else { var }, Expr::Op(op, args.to_vec()))
    }

    pub(crate) fn binary(&mut self, kind: BinKind, x: impl Into<Atom>, y: impl Into<Atom>) -> Atom {
        let (x, y) = (x.into(), y.into());
        let op = kind.at(x.ty());
        let folded = if let (Atom::Const(x), Atom::Const(y)) = (x, y) { op.fold(x, y) } else { None };
        folded.map_or_else(|| self.op(Op::Binary(op), op.result_type(), &[x, y]), Atom::Const)
    }

    pub(crate) fn not(&mut self, x: Atom) -> Atom {
        self.op(Op::Unary(UnKind::Neg.at(PrimType::Bool)), PrimType::Bool, &[x])
    }

    pub(crate) fn all(&mut self, tests: impl IntoIterator<Item = Atom>) -> Atom {
        let all = tests.into_iter().reduce(|all, test| self.binary(BinKind::LogAnd, all, test));
        all.unwrap_or(Scalar::bool(true).into())
    }

    pub(crate) fn convert(&mut self, kind: ConvKind, x: Atom, to: PrimType) -> Atom {
        let op = ir::ConvOp { kind, from: x.ty(), to };
        match x {
            _ if x.ty() == to => x,
            Atom::Const(value) => op.fold(value).into(),
            Atom::Var(_) => self.op(Op::Convert(op), to, &[x]),
        }
    }
}
