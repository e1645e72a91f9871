//! Evaluates what the user asks about a run: variables, their elements, and scalar operations on those.

mod parse;

use ir::prim::BinKind;
use ir::{BinOp, IndexExp, Name, PrimType, Scalar, ValueType};

use super::stack::Site;
use super::{Debugger, Refusal};
use crate::array::Array;
use crate::buffer::Word;
use crate::layout::{Span, show_shape};
use crate::scalar::index_value;
use crate::step::{ScalarOp, Slot};
use crate::{Observation, Value};

/// The value of an expression.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Datum {
    /// Its shape and its first elements.
    pub preview: Observation,
    /// For an array in a dump with memory.
    pub placement: Option<Placement>,
}

/// What an array's annotation says, with the present values of its variables.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    pub block: Name,
    /// In elements, like the strides.
    pub offset: i64,
    pub strides: Vec<i64>,
}

/// It is well typed.
#[derive(Clone)]
pub(super) enum Expression {
    Constant(Scalar),
    /// The link of a variable, with indices for some of its outer dimensions.
    Variable(usize, Vec<Expression>),
    Operation(ScalarOp, Vec<Expression>),
}

enum Found {
    Scalar(Word, PrimType),
    Array(Array),
}

impl Debugger<'_> {
    pub fn evaluate(&self, frame: usize, text: &str) -> Result<Datum, Refusal> {
        let site = self.site(frame)?;
        site.datum(&Expression::parse(text, self.stops, site.scope)?)
    }

    /// Some of the rows or elements of an array, as far as it has them.
    pub fn rows(&self, frame: usize, text: &str, rows: std::ops::Range<i64>) -> Result<Vec<Datum>, Refusal> {
        let site = self.site(frame)?;
        let array = Expression::parse(text, self.stops, site.scope)?;
        let (Expression::Variable(link, indices), Found::Array(whole)) = (&array, site.value(&array)?) else {
            return Err(Refusal(format!("`{text}` is no array")));
        };
        let row = |index: i64| {
            Expression::Variable(*link, [&indices[..], &[Expression::Constant(Scalar::i64(index))]].concat())
        };
        (rows.start.max(0)..rows.end.min(whole.layout.dims[0].count))
            .map(|index| site.datum(&row(index)))
            .collect()
    }

    /// All of the value. `None` if some of it is undefined.
    pub fn whole_value(&self, frame: usize, text: &str) -> Result<Option<Value>, Refusal> {
        let site = self.site(frame)?;
        let mut elements = Vec::new();
        let mut push = |word: Word| {
            if word.fault == 0 {
                elements.push(word.bits);
                Ok(())
            } else {
                Err(())
            }
        };
        let (element, shape, is_defined) =
            match site.value(&Expression::parse(text, self.stops, site.scope)?)? {
                Found::Scalar(word, ty) => (ty, Vec::new(), push(word)),
                Found::Array(array) => (
                    array.buffer.element,
                    array.layout.dims.iter().map(|dim| dim.count as usize).collect(),
                    array.for_each(push),
                ),
            };
        Ok(is_defined.ok().map(|()| Value {
            ty: ValueType { element, unsigned: false, rank: shape.len() },
            shape,
            elements,
        }))
    }
}

impl Site<'_> {
    /// A condition that has no value, such as one with an index out of bounds, does not hold.
    pub(super) fn holds(self, condition: &Expression) -> bool {
        self.word(condition) == Ok(Word::new(1))
    }

    pub(super) fn datum(self, expression: &Expression) -> Result<Datum, Refusal> {
        let found = self.value(expression)?;
        let mut preview = Observation::new(expression.element(self.stops));
        match &found {
            Found::Scalar(word, _) => preview.see_scalar(*word),
            Found::Array(array) => preview.see_array(array),
        }
        let placement = match (expression, found) {
            (Expression::Variable(link, indices), Found::Array(_)) => {
                self.placement(*link, &self.indices(indices)?)
            }
            _ => None,
        };
        Ok(Datum { preview, placement })
    }

    fn placement(self, link: usize, indices: &[i64]) -> Option<Placement> {
        let memory = self.stops.binder(link).ty.memory()?;
        let value = |exp: &IndexExp| Some(index_value(exp, &|name| self.scalar_called(name))? as i64);
        let mut strides: Vec<i64> = memory.index.strides.iter().map(value).collect::<Option<_>>()?;
        let fixed = strides.drain(..indices.len()).zip(indices);
        let offset = fixed.fold(value(&memory.index.offset)?, |at, (stride, index)| {
            at.wrapping_add(stride.wrapping_mul(*index))
        });
        Some(Placement { block: memory.block.as_var()?, offset, strides })
    }

    pub(super) fn scalar_called(self, name: Name) -> Option<u64> {
        let (_, binder) = self.stops.binders(self.scope).find(|(_, binder)| binder.name == name)?;
        if let Slot::Word(word) = binder.slot { Some(self.activation.word(word).bits) } else { None }
    }

    fn value(self, expression: &Expression) -> Result<Found, Refusal> {
        let scalar = |word: Word| Ok(Found::Scalar(word, expression.element(self.stops)));
        match expression {
            Expression::Constant(value) => scalar(Word::new(value.bits())),
            Expression::Variable(link, _) if let Slot::Word(word) = self.stops.binder(*link).slot => {
                scalar(self.activation.word(word))
            }
            Expression::Variable(link, indices) => match self.part(*link, &self.indices(indices)?)? {
                element if element.layout.dims.is_empty() => {
                    scalar(element.buffer.get(element.layout.offset))
                }
                array => Ok(Found::Array(array)),
            },
            Expression::Operation(op, operands) => {
                let mut words = [self.word(&operands[0])?; 3];
                // The second operand may only make sense if the first does not decide, as in `i < n && xs[i] == 0`.
                if let ScalarOp::Binary(BinOp { kind: kind @ (BinKind::LogAnd | BinKind::LogOr), .. }) = *op
                    && words[0] == Word::new((kind == BinKind::LogOr).into())
                {
                    return scalar(words[0]);
                }
                for (word, operand) in words.iter_mut().zip(operands).skip(1) {
                    *word = self.word(operand)?;
                }
                scalar(op.apply(words).ok_or_else(|| Refusal("division by zero".to_owned()))?)
            }
        }
    }

    fn word(self, expression: &Expression) -> Result<Word, Refusal> {
        let Found::Scalar(word, _) = self.value(expression)? else {
            unreachable!("the expression is well typed")
        };
        Ok(word)
    }

    pub(super) fn indices(self, indices: &[Expression]) -> Result<Vec<i64>, Refusal> {
        let index = |index: &Expression| match self.word(index)? {
            Word { bits, fault: 0 } => Ok(bits as i64),
            _ => Err(Refusal("an index is undefined".to_owned())),
        };
        indices.iter().map(index).collect()
    }

    pub(super) fn part(self, link: usize, indices: &[i64]) -> Result<Array, Refusal> {
        let (array, spans): (_, Vec<Span>) =
            (self.array(link)?, indices.iter().copied().map(Span::Fix).collect());
        if !array.layout.contains(&spans) {
            let (name, shape) = (self.stops.binder(link).name, show_shape(&array.layout.shape()));
            return Err(Refusal(format!(
                "`{name}{indices:?}` is out of bounds for an array of shape {shape}"
            )));
        }
        Ok(array.view(|layout| layout.slice(&spans)))
    }
}

impl Expression {
    fn element(&self, stops: &super::Stops) -> PrimType {
        match self {
            Expression::Constant(value) => value.ty(),
            Expression::Variable(link, _) => {
                stops.binder(*link).ty.element().expect("it is a scalar or an array")
            }
            Expression::Operation(op, _) => op.result_type(),
        }
    }
}
