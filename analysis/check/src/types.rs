//! Types as they are written: their sizes must be in scope, and they must suit their place.

use ir::{Binding, Operand, Space, Type, TypeKind};

use crate::checker::Checker;
use crate::scope::{Role, VarId};
use crate::{Code, Severity};

/// Where a type stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Position {
    /// A parameter of a function or loop.
    Declaration,
    /// A pattern, or a parameter of a lambda.
    Binding,
    /// What a function or a call returns.
    FunctionResult,
    BranchResult,
    /// Anywhere else. These types never say where an array is.
    Plain,
}

impl<'a> Checker<'a> {
    /// Binds them all, and then checks their types, which may mention each other.
    pub(crate) fn bind_all(
        &mut self,
        bindings: &'a [Binding],
        position: Position,
        role: impl Fn(&Binding) -> Role,
    ) -> Vec<VarId> {
        let vars: Vec<VarId> = bindings.iter().map(|binding| self.bind(binding, role(binding))).collect();
        for (binding, &var) in bindings.iter().zip(&vars) {
            if !self.passes(|this| this.ty(&binding.ty, position)) {
                self.scope[var].trusted = false;
            }
        }
        vars
    }

    pub(crate) fn bind_declarations(&mut self, params: &'a [Binding]) -> Vec<VarId> {
        self.bind_all(params, Position::Declaration, |param| {
            if param.ty.unique { Role::OwnedParam } else { Role::SharedParam }
        })
    }

    /// The types, with those that are not well formed made missing.
    pub(crate) fn types<'t>(
        &mut self,
        types: impl IntoIterator<Item = &'t Type>,
        position: Position,
    ) -> Vec<Type> {
        let checked =
            |ty: &Type| if self.passes(|this| this.ty(ty, position)) { ty.clone() } else { Type::MISSING };
        types.into_iter().map(checked).collect()
    }

    pub(crate) fn ty(&mut self, ty: &Type, position: Position) {
        if ty.unique && !matches!(position, Position::Declaration | Position::FunctionResult) {
            let message =
                "`*` can only mark the parameters of functions and loops, and the results of functions";
            self.error(Code::Misplaced, ty.part, message.to_owned());
        }
        match &ty.kind {
            TypeKind::Prim(_) | TypeKind::Missing => {}
            TypeKind::Array(array) => {
                let sizes = array.shape.iter().filter(|size| !matches!(size, Operand::Ext(..)));
                // The compiler only looks these up. Most wrong ones fail a later comparison.
                if self
                    .passes(|this| sizes.for_each(|size| this.expect_or(Severity::Warning, size, &Type::I64)))
                {
                    self.memory_annotation(ty, position);
                }
            }
            TypeKind::Acc(acc) => {
                self.expect(&acc.cert.into(), &Type::UNIT);
                self.expect_sizes(&acc.shape);
                acc.elements.iter().for_each(|element| self.ty(element, Position::Plain));
            }
            TypeKind::Mem(space) => {
                self.memory_position(ty, position);
                self.space(space);
            }
        }
    }

    pub(crate) fn space(&mut self, space: &Space) {
        if let Space::Scalar(registers) = space {
            self.expect_sizes(&registers.shape);
        }
    }
}
