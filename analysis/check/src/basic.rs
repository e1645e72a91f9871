//! The rule for each kind of expression, and in full for those without nested bodies.

#![deny(clippy::wildcard_enum_match_arm)]

use ir::*;

use crate::checker::Checker;
use crate::diagnostic::counted;
use crate::types::Position;
use crate::{Code, Diagnostic, Severity};

impl<'a> Checker<'a> {
    /// `part` is the name of the operation.
    pub(crate) fn operands_and_bodies(&mut self, exp: &'a Exp, part: Part) {
        match exp {
            Exp::Operand(x) | Exp::Opaque(x) | Exp::Trace(_, x) => drop(self.operand(x)),
            Exp::Un(op, x) => self.expect_prim(x, op.ty),
            Exp::Conv(op, x) => self.expect_prim(x, op.from),
            Exp::Bin(op, x, y) => self.binary(*op, x, y, part),
            Exp::Assert(assert) => self.assert(assert),
            Exp::UserParam(_, default) => self.expect_sizes([default]),
            Exp::Array { elements, row } => {
                // The compiler believes the annotation on a list of constants.
                let is_constant =
                    row.is_prim() && elements.iter().all(|element| element.as_const().is_some());
                let severity = if is_constant { Severity::Warning } else { Severity::Error };
                let row = self.types([row], Position::Plain).remove(0);
                elements.iter().for_each(|element| self.expect_or(severity, element, &row));
            }
            Exp::Iota { count, start, step, ty } => {
                self.expect_sizes([count]);
                [start, step].into_iter().for_each(|operand| self.expect_prim(operand, *ty));
            }
            Exp::Replicate(shape, value) => {
                self.expect_sizes(shape);
                if self.operand(value).is_mem() && !shape.is_empty() {
                    self.report(self.wrong_operand(Severity::Error, value, "a scalar or an array"));
                }
            }
            Exp::Scratch(_, shape) => {
                let severity = self.error_in(Rule::ScratchSizes);
                shape.iter().for_each(|size| self.expect_or(severity, size, &Type::I64));
            }
            Exp::Index(array, slice) => {
                let ty = self.variable(*array);
                self.slice(*array, &ty, slice);
                self.constant_indices(&ty, slice);
                self.note_overlap(exp);
            }
            Exp::Update { array, slice, value, safe } => {
                let ty = self.array(*array, Severity::Error);
                let fits = self.passes(|this| this.slice(*array, &ty, slice));
                if !safe {
                    self.constant_indices(&ty, slice);
                }
                self.write(*array, &if fits { ty.with_shape(slice.shape()) } else { Type::MISSING }, value);
                self.consume_operands(exp, Severity::Error);
            }
            Exp::FlatIndex(array, slice) => {
                self.flat_slice(*array, slice);
                self.note_overlap(exp);
            }
            Exp::FlatUpdate { array, slice, value } => {
                let ty = self.flat_slice(*array, slice);
                self.write(*array, &ty, value);
                self.consume_operands(exp, Severity::Error);
            }
            Exp::Reshape(array, reshape) => self.reshape(*array, reshape),
            Exp::Rearrange(array, permutation) | Exp::Manifest(array, permutation) => {
                let ty = self.read(*array, Severity::Warning);
                if !ty.is_missing() && permutation.apply(ty.shape()).is_none() {
                    let message = format!(
                        "this is not a permutation of the {} of `{array}`",
                        counted(ty.rank(), "dimension")
                    );
                    self.error(Code::BadDimensions, permutation.part, message);
                }
            }
            Exp::Concat { dimension, size, arrays } => self.concat(*dimension, size, arrays, part),
            Exp::UpdateAcc { acc, indices, values, .. } => {
                self.update_acc(*acc, indices, values, part);
                if self.scope.type_of(*acc).is_acc() {
                    self.consume_operands(exp, Severity::Error);
                }
            }
            Exp::Apply(apply) => self.apply(exp, apply),
            Exp::Match(match_) => self.match_(match_),
            Exp::Loop(loop_) => self.loop_(exp, loop_),
            Exp::WithAcc(with_acc) => self.with_acc(exp, with_acc),
            Exp::Op(op) => self.op(exp, op, part),
            Exp::Missing => {}
        }
    }

    /// Reads a variable that must be an array. Yields a missing type if it is not.
    pub(crate) fn array(&mut self, name: Name, if_consumed: Severity) -> Type {
        let ty = self.read(name, if_consumed);
        if ty.is_array() || ty.is_missing() {
            return ty;
        }
        self.report(self.wrong_operand(Severity::Error, &name.into(), "an array"));
        Type::MISSING
    }

    fn binary(&mut self, op: BinOp, x: &Operand, y: &Operand, part: Part) {
        let types = [x, y].map(|operand| self.operand(operand));
        let expected = Type::prim(op.ty);
        match types.each_ref().map(|ty| ty.agrees_with(&expected)) {
            // Two operands that agree outvote the operation.
            [false, false] if types[0].agrees_with(&types[1]) => {
                let message =
                    format!("`{op}` expects `{expected}` operands, found two of type `{}`", types[0].plain());
                self.error(Code::TypeMismatch, part, message);
            }
            fits => {
                for (operand, _) in [x, y].into_iter().zip(fits).filter(|(_, fits)| !fits) {
                    self.report(self.wrong_operand(Severity::Error, operand, &format!("`{expected}`")));
                }
            }
        }
        if op.kind.needs_nonzero_divisor() && y.as_int() == Some(0) {
            self.warn(Code::DivisionByZero, y.part(), "this divides by zero".to_owned());
        }
    }

    fn assert(&mut self, assert: &Assert) {
        self.expect(&assert.condition, &Type::BOOL);
        if assert.condition.as_const() == Some(Scalar::bool(false)) {
            self.warn(
                Code::AssertFails,
                assert.condition.part(),
                "this assert fails whenever it is reached".to_owned(),
            );
        }
        for part in &assert.message {
            if let MessagePart::Value(value, ty) = part {
                self.expect_prim(value, *ty);
            }
        }
    }

    pub(crate) fn slice(&mut self, array: Name, ty: &Type, slice: &Slice) {
        if !ty.is_array() && !ty.is_missing() && !slice.dims.is_empty() {
            self.report(self.wrong_operand(Severity::Error, &array.into(), "an array"));
        } else if !ty.is_missing() && ty.rank() != slice.dims.len() {
            let message = format!(
                "expected {} for `{array}` of type `{}`, found {}",
                counted(ty.rank(), "index"),
                ty.plain(),
                slice.dims.len()
            );
            self.error(Code::BadDimensions, slice.part, message);
        }
        for dim in &slice.dims {
            match dim {
                DimIndex::Fix(index) => self.expect_sizes([index]),
                DimIndex::Range { start, count, stride } => self.expect_sizes([start, count, stride]),
            }
        }
    }

    fn constant_indices(&mut self, ty: &Type, slice: &Slice) {
        for (dim, size) in slice.dims.iter().zip(ty.shape()) {
            let (first, reach) = match dim {
                DimIndex::Fix(index) => (index, Some(0)),
                DimIndex::Range { start, count, stride } => {
                    let count = count.as_int().filter(|&count| count > 0);
                    (
                        start,
                        count
                            .zip(stride.as_int())
                            .map(|(count, stride)| i128::from(count - 1) * i128::from(stride)),
                    )
                }
            };
            let Some((start, reach)) = first.as_int().map(i128::from).zip(reach) else { continue };
            let is_outside =
                |index: &i128| *index < 0 || size.as_int().is_some_and(|size| *index >= size.into());
            if let Some(index) = [start, start + reach].into_iter().find(is_outside) {
                self.warn(
                    Code::OutOfBounds,
                    first.part(),
                    format!("index {index} is outside a dimension of size `{size}`"),
                );
            }
        }
    }

    /// Yields the type of the slice.
    fn flat_slice(&mut self, array: Name, slice: &FlatSlice) -> Type {
        let ty = self.array(array, Severity::Error);
        if ty.rank() > 1 {
            self.error(
                Code::BadDimensions,
                array.part,
                format!("a flat slice needs one dimension, but `{array}` has type `{}`", ty.plain()),
            );
        }
        self.expect_sizes(slice.dims.iter().flatten().chain([&slice.offset]));
        ty.with_shape(slice.shape())
    }

    fn write(&mut self, array: Name, slot: &Type, value: &Operand) {
        self.expect(value, slot);
        if let (Some(target), Some(source)) = (self.scope.find(array), self.array_var(value))
            && let Some((_, via)) =
                self.aliases.closure(source, |var| var > target).into_iter().find(|&(var, _)| var == target)
        {
            let message = format!("`{value}` aliases `{array}`, which it is written into");
            let diagnostic =
                Diagnostic::new(Code::ForbiddenAlias, Severity::Error, self.place(value.part()), message);
            self.report(if via == target { diagnostic } else { self.explain_alias(diagnostic, via, target) });
        }
    }

    fn reshape(&mut self, array: Name, reshape: &Reshape) {
        let ty = self.array(array, Severity::Warning);
        let sizes_are_sound = self.passes(|this| {
            this.expect_sizes(&reshape.shape);
            if let ReshapeKind::Splices(splices) = &reshape.kind {
                this.expect_sizes(splices.iter().flat_map(|splice| &splice.shape));
            }
        });
        if ty.is_missing() || !sizes_are_sound {
            return;
        }
        let mut shape = ty.shape().to_vec();
        match &reshape.kind {
            ReshapeKind::Coerce if shape.len() != reshape.shape.len() => {
                let message =
                    format!("a coercion must keep the {} of `{array}`", counted(shape.len(), "dimension"));
                return self.error(Code::BadDimensions, reshape.shape_part, message);
            }
            ReshapeKind::Coerce | ReshapeKind::Arbitrary => shape.clone_from(&reshape.shape),
            ReshapeKind::Splices(splices) => {
                for splice in splices {
                    if splice.start + splice.count > shape.len() {
                        let message =
                            format!("this splice reaches past the end of `{}`", ty.with_shape(shape));
                        return self.error(Code::BadDimensions, splice.part, message);
                    }
                    shape.splice(splice.start..splice.start + splice.count, splice.shape.iter().copied());
                }
            }
        }
        let written = Type { part: reshape.shape_part, ..ty.with_shape(reshape.shape.clone()) };
        if self.expect_annotation(&written, &ty.with_shape(shape), "from the splices") {
            self.expect_reshapable(array, reshape);
        }
    }

    fn concat(&mut self, dimension: usize, size: &Operand, arrays: &[Name], part: Part) {
        self.expect_sizes([size]);
        let types: Vec<Type> = arrays.iter().map(|&array| self.array(array, Severity::Warning)).collect();
        let Some(first) = types.first().filter(|ty| ty.is_array()) else { return };
        if dimension >= first.rank() {
            self.warn(Code::BadDimensions, part, format!("`{}` has no dimension {dimension}", first.plain()));
        }
        let others = |ty: &Type| -> Vec<Operand> {
            ty.shape()
                .iter()
                .enumerate()
                .filter(|&(index, _)| index != dimension)
                .map(|(_, size)| *size)
                .collect()
        };
        for (&array, ty) in arrays.iter().zip(&types).filter(|(_, ty)| ty.is_array()) {
            // The compiler does not compare the element types.
            let severity = match (
                shapes_agree(&others(first), &others(ty)),
                (first.element(), first.rank()) == (ty.element(), ty.rank()),
            ) {
                (true, true) => continue,
                (true, false) => Severity::Warning,
                (false, _) => Severity::Error,
            };
            let expected = format!("an array like `{}` but for dimension {dimension}", first.plain());
            self.report(self.wrong_operand(severity, &array.into(), &expected));
        }
    }

    fn update_acc(&mut self, acc: Name, indices: &[Operand], values: &[Operand], part: Part) {
        let ty = self.variable(acc);
        let severity = self.error_in(Rule::AccumulatorIndices);
        indices.iter().for_each(|index| self.expect_or(severity, index, &Type::I64));
        let mut elements: &[Type] = &[];
        match ty.as_acc() {
            Some(acc) => {
                self.expect_count(part, "index", acc.shape.len(), indices.len(), "for the accumulator");
                if self.expect_count(part, "value", acc.elements.len(), values.len(), "for the accumulator") {
                    elements = &acc.elements;
                }
            }
            None if ty.is_missing() => {}
            None => return self.report(self.wrong_operand(Severity::Error, &acc.into(), "an accumulator")),
        }
        for (index, value) in values.iter().enumerate() {
            self.expect(value, elements.get(index).unwrap_or(&Type::MISSING));
        }
    }
}
