//! Formulas over scalars of one type, which emit their statements as they are evaluated.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use ir::prim::{BinKind, BuiltinKind, UnKind};
use ir::{Exp, Operand, PrimType, Scalar};

use crate::code::Code;

#[derive(Clone, Copy)]
pub(crate) struct Term<'a> {
    code: &'a RefCell<&'a mut Code>,
    pub(crate) value: Operand,
}

/// A term, or a number that takes the type of the term that it meets.
pub(crate) trait Argument<'a> {
    fn beside(self, other: Term<'a>) -> Term<'a>;
}

impl<'a> Argument<'a> for Term<'a> {
    fn beside(self, _: Term<'a>) -> Term<'a> {
        self
    }
}

impl<'a> Argument<'a> for f64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        let ty = other.ty();
        let number = if ty.is_float() { Scalar::float(ty, self) } else { Scalar::int(ty, self as i64) };
        Term { value: number.into(), ..other }
    }
}

impl<'a> Term<'a> {
    pub(crate) fn new(code: &'a RefCell<&'a mut Code>, value: Operand) -> Term<'a> {
        Term { code, value }
    }

    /// A number of this term's type.
    pub(crate) fn number(self, value: f64) -> Term<'a> {
        value.beside(self)
    }

    pub(crate) fn unary(self, kind: UnKind) -> Term<'a> {
        let op = kind.at(self.ty());
        self.emit(|code| code.bind("tmp", Exp::Un(op, self.value)))
    }

    pub(crate) fn binary(self, kind: BinKind, other: impl Argument<'a>) -> Term<'a> {
        let (op, other) = (kind.at(self.ty()), other.beside(self));
        self.emit(|code| code.binary(op, self.value, other.value))
    }

    pub(crate) fn equals(self, other: impl Argument<'a>) -> Term<'a> {
        self.binary(BinKind::Eq, other)
    }

    pub(crate) fn not(self) -> Term<'a> {
        self.unary(UnKind::Neg)
    }

    pub(crate) fn squared(self) -> Term<'a> {
        self * self
    }

    pub(crate) fn apply(self, kind: BuiltinKind) -> Term<'a> {
        let builtin = kind.at(self.ty());
        self.emit(|code| code.call(builtin, &[self.value]))
    }

    pub(crate) fn apply_with(self, kind: BuiltinKind, other: Term<'a>) -> Term<'a> {
        let builtin = kind.at(self.ty());
        self.emit(|code| code.call(builtin, &[self.value, other.value]))
    }

    /// Both are computed whatever the condition, so neither may be infinite where it is not chosen: a further derivative
    /// would multiply that by zero.
    pub(crate) fn select(self, then: Term<'a>, otherwise: impl Argument<'a>) -> Term<'a> {
        let otherwise = otherwise.beside(then);
        self.emit(|code| code.select(self.value, then.value, otherwise.value))
    }

    fn ty(self) -> PrimType {
        self.code.borrow().element_of(self.value)
    }

    fn emit(self, f: impl FnOnce(&mut Code) -> Operand) -> Term<'a> {
        Term { value: f(&mut self.code.borrow_mut()), ..self }
    }
}

macro_rules! arithmetic {
    ($($Trait:ident $method:ident $float:ident $int:ident,)*) => {$(
        impl<'a, T: Argument<'a>> $Trait<T> for Term<'a> {
            type Output = Term<'a>;

            fn $method(self, other: T) -> Term<'a> {
                self.binary(if self.ty().is_float() { BinKind::$float } else { BinKind::$int }, other)
            }
        }

        impl<'a> $Trait<Term<'a>> for f64 {
            type Output = Term<'a>;

            fn $method(self, other: Term<'a>) -> Term<'a> {
                other.number(self).$method(other)
            }
        }
    )*};
}

arithmetic! {
    Add add FAdd Add,
    Sub sub FSub Sub,
    Mul mul FMul Mul,
    Div div FDiv SQuotSafe,
}

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnKind::Neg)
    }
}
