//! Finds the tests in a loop that only matter in its first and last iteration.
//!
//! A stencil asks whether it is at an edge, or wraps or clamps the index of a neighbour. Between the
//! edges the answers are known, and what remains is a loop that cc can vectorise.

use std::convert::Infallible;
use std::sync::Arc;

use ir::prim::BinKind;
use ir::traverse::{Mapper, Rebuild, Scope};
use ir::{Body, DimIndex, Exp, Name, Operand, PrimType, Scalar, Stm, Tag, TagMap};

use crate::statement_kinds::repeats;

/// The body is emitted twice, so a larger one is left alone.
const MOST_STATEMENTS: usize = 400;

/// The variables that are another one plus a constant.
#[derive(Default)]
pub(crate) struct Offsets(TagMap<Offset>);

#[derive(Clone, Copy)]
struct Offset {
    base: Option<Tag>,
    /// Wide enough that no sum overflows.
    constant: i128,
}

/// The iterations of a loop that are at least `margin` from either end.
struct Interior<'a> {
    offsets: &'a Offsets,
    counters: &'a [Name],
    size: Offset,
    margin: i128,
}

impl Offsets {
    pub(crate) fn add(&mut self, body: &Body) {
        ir::for_each_statement(body, |stm| {
            if let Some(offset) = self.of_result(&stm.exp) {
                self.0.insert(stm.pattern[0].name.tag, offset);
            }
        });
    }

    /// The body for all iterations but the first and the last, if that is simpler where it counts. Each of
    /// `counters` goes from 0 to `size`.
    pub(crate) fn interior(&self, body: &Body, counters: &[Name], size: Operand) -> Option<Body> {
        if counters.is_empty() || ir::count_statements(body) > MOST_STATEMENTS {
            return None;
        }
        let size = self.of(size);
        let [everywhere, inside] =
            [0, 1].map(|margin| Interior { offsets: self, counters, size, margin }.decisions(body));
        let is_gained = |name: Name| inside.contains_key(&name.tag) && !everywhere.contains_key(&name.tag);
        let inner_loops: Vec<&Arc<Stm>> = body.stms.iter().filter(|stm| repeats(stm)).collect();
        let mut helps = inner_loops.is_empty() && inside.len() > everywhere.len();
        inner_loops.into_iter().for_each(|stm| ir::for_each_name(stm, |name| helps |= is_gained(name)));
        helps.then(|| {
            let mut body = body.clone();
            let Ok(()) = body.rebuild(&mut Decide(inside));
            body
        })
    }

    /// The variable and the constant whose sum this is, if it is known to be one.
    pub(crate) fn as_sum(&self, operand: Operand) -> Option<(Tag, i64)> {
        let offset = self.0.get(&operand.as_var()?.tag)?;
        Some((offset.base?, offset.constant.try_into().ok()?))
    }

    fn of(&self, operand: Operand) -> Offset {
        match operand.as_var() {
            Some(name) => {
                self.0.get(&name.tag).copied().unwrap_or(Offset { base: Some(name.tag), constant: 0 })
            }
            None => Offset { base: None, constant: operand.as_int().unwrap_or(0).into() },
        }
    }

    /// Constants stay small, so that nothing wraps around in a loop that can come to an end.
    fn of_result(&self, exp: &Exp) -> Option<Offset> {
        let &Exp::Bin(op, x, y) = exp else { return None };
        let (x, constant) = match (op.kind, x.as_int(), y.as_int()) {
            (BinKind::Add | BinKind::AddNw, Some(constant), _) => (y, i128::from(constant)),
            (BinKind::Add | BinKind::AddNw, _, Some(constant)) => (x, constant.into()),
            (BinKind::Sub | BinKind::SubNw, _, Some(constant)) => (x, -i128::from(constant)),
            _ => return None,
        };
        Some(self.of(x).plus(constant)).filter(|sum| op.ty == PrimType::I64 && sum.constant.abs() < 1 << 16)
    }
}

impl Offset {
    fn plus(self, constant: i128) -> Offset {
        Offset { constant: self.constant + constant, ..self }
    }
}

impl Interior<'_> {
    fn decisions(&self, body: &Body) -> TagMap<Operand> {
        let mut decisions = TagMap::default();
        ir::for_each_statement(body, |stm| {
            decisions.extend(self.decide(&stm.exp).map(|value| (stm.pattern[0].name.tag, value)));
        });
        decisions
    }

    fn decide(&self, exp: &Exp) -> Option<Operand> {
        let &Exp::Bin(op, x, y) = exp else { return None };
        if op.ty != PrimType::I64 || self.is_counter(x) == self.is_counter(y) {
            return None;
        }
        let (less, at_most) = (|x, y| self.are_apart(x, y, 1), |x, y| self.are_apart(x, y, 0));
        let is_in_range = at_most(Operand::i64(0), x) && less(x, y);
        let truth = |value: bool| Some(Scalar::bool(value).into());
        match op.kind {
            BinKind::Eq if less(x, y) || less(y, x) => truth(false),
            BinKind::SLt if less(x, y) || at_most(y, x) => truth(less(x, y)),
            BinKind::SLe if at_most(x, y) || less(y, x) => truth(at_most(x, y)),
            BinKind::ULt if is_in_range => truth(true),
            BinKind::SMod | BinKind::SModSafe | BinKind::SRem | BinKind::UMod if is_in_range => Some(x),
            BinKind::SMin | BinKind::SMax if at_most(x, y) || at_most(y, x) => {
                Some(if at_most(x, y) == (op.kind == BinKind::SMin) { x } else { y })
            }
            _ => None,
        }
    }

    fn is_counter(&self, operand: Operand) -> bool {
        let base = self.offsets.of(operand).base;
        self.counters.iter().any(|counter| Some(counter.tag) == base)
    }

    /// Whether `low + gap <= high` in every iteration.
    fn are_apart(&self, low: Operand, high: Operand, gap: i128) -> bool {
        let ([_, low], [high, _]) = (self.bounds(low), self.bounds(high));
        low.base == high.base && low.constant + gap <= high.constant
    }

    fn bounds(&self, operand: Operand) -> [Offset; 2] {
        let offset = self.offsets.of(operand);
        if !self.is_counter(operand) {
            return [offset; 2];
        }
        [Offset { base: None, constant: self.margin }, self.size.plus(-1 - self.margin)]
            .map(|bound| bound.plus(offset.constant))
    }
}

struct Decide(TagMap<Operand>);

impl Mapper for Decide {
    type Error = Infallible;

    fn body(&mut self, _: Scope<'_>, body: &mut Body) -> Result<(), Infallible> {
        body.rebuild(self)
    }

    fn stm(&mut self, stm: &mut Arc<Stm>) -> Result<(), Infallible> {
        let stm = Arc::make_mut(stm);
        if let Some(&value) = stm.pattern.first().and_then(|binding| self.0.get(&binding.name.tag)) {
            stm.exp = Exp::Operand(value);
        }
        match &mut stm.exp {
            // An index that no longer wraps around should be seen to follow the counter.
            Exp::Index(_, slice) => slice.dims.iter_mut().for_each(|dim| {
                if let DimIndex::Fix(index) = dim {
                    *index = index.as_var().and_then(|name| self.0.get(&name.tag)).copied().unwrap_or(*index);
                }
            }),
            exp => exp.rebuild(self)?,
        }
        Ok(())
    }
}
