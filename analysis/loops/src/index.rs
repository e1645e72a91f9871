//! Sizes, strides and offsets, in a normal form that shows when two are the same.

use std::collections::BTreeMap;
use std::iter::Product;
use std::ops::{Add, Mul, Sub};

use itertools::Itertools;

use crate::code::{Atom, Var};

/// A polynomial in integer variables: the coefficient, never 0, of each sorted list of factors. Its value must fit an `i64`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Index(BTreeMap<Vec<Var>, i64>);

impl Index {
    pub fn as_const(&self) -> Option<i64> {
        self.0.keys().all(Vec::is_empty).then(|| self.0.values().sum())
    }

    pub fn is(&self, value: i64) -> bool {
        self.as_const() == Some(value)
    }

    /// As a sum of products.
    pub fn spell(&self, number: impl Fn(i64) -> String, mut name: impl FnMut(Var) -> String) -> String {
        let mut terms = self.0.iter().collect_vec();
        terms.rotate_left(usize::from(self.0.contains_key(&Vec::new())));
        let mut text = String::new();
        for (factors, &coefficient) in terms {
            let subtracts = !text.is_empty() && (i64::MIN + 1..0).contains(&coefficient);
            let coefficient = if subtracts { -coefficient } else { coefficient };
            if !text.is_empty() {
                text += if subtracts { " - " } else { " + " };
            }
            let number = (coefficient != 1 || factors.is_empty()).then(|| number(coefficient));
            text += &number.into_iter().chain(factors.iter().map(|&factor| name(factor))).join(" * ");
        }
        if text.is_empty() { number(0) } else { text }
    }

    /// The variable and the constant whose sum this is.
    pub(crate) fn as_sum(&self) -> Option<(Var, i64)> {
        let var = self.variables().exactly_one().ok()?;
        Some((var, (self.clone() - var.into()).as_const()?))
    }

    pub(crate) fn as_atom(&self) -> Option<Atom> {
        let var = || self.as_sum().filter(|&(_, constant)| constant == 0).map(|(var, _)| var.into());
        self.as_const().map(Atom::from).or_else(var)
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = Var> {
        self.0.keys().flatten().copied()
    }

    /// Whether it has far more factors than an offset into an array of ordinary rank.
    pub(crate) fn is_long(&self) -> bool {
        const MOST_FACTORS: usize = 64;
        self.variables().nth(MOST_FACTORS).is_some()
    }

    /// By how much it grows with the variable, if that is the same at each step.
    pub(crate) fn stride(&self, var: Var) -> Option<Index> {
        let mut stride = Index::default();
        for (factors, &coefficient) in self.0.iter().filter(|(factors, _)| factors.contains(&var)) {
            let others = factors.iter().copied().filter(|&factor| factor != var).collect_vec();
            (others.len() + 1 == factors.len()).then_some(())?;
            stride.add_term(others, coefficient);
        }
        Some(stride)
    }

    pub(crate) fn substitute(&mut self, replacement: impl Fn(Var) -> Option<Index>) {
        if self.variables().all(|var| replacement(var).is_none()) {
            return;
        }
        let term = |(factors, coefficient): (Vec<Var>, i64)| {
            let factors = factors.into_iter().map(|var| replacement(var).unwrap_or_else(|| var.into()));
            factors.fold(Index::from(coefficient), |product, factor| &product * &factor)
        };
        *self = std::mem::take(&mut self.0).into_iter().map(term).fold(Index::default(), Add::add);
    }

    fn add_term(&mut self, factors: Vec<Var>, coefficient: i64) {
        let sum = self.0.remove(&factors).unwrap_or(0).wrapping_add(coefficient);
        if sum != 0 {
            self.0.insert(factors, sum);
        }
    }
}

impl From<i64> for Index {
    fn from(value: i64) -> Index {
        let mut index = Index::default();
        index.add_term(Vec::new(), value);
        index
    }
}

impl From<Var> for Index {
    fn from(var: Var) -> Index {
        Index(BTreeMap::from([(vec![var], 1)]))
    }
}

impl From<Atom> for Index {
    fn from(atom: Atom) -> Index {
        match atom {
            Atom::Const(value) => value.to_i64().into(),
            Atom::Var(var) => var.into(),
        }
    }
}

impl Add<Index> for Index {
    type Output = Index;

    fn add(mut self, other: Index) -> Index {
        other.0.into_iter().for_each(|(factors, coefficient)| self.add_term(factors, coefficient));
        self
    }
}

impl Sub<Index> for Index {
    type Output = Index;

    fn sub(mut self, other: Index) -> Index {
        other
            .0
            .into_iter()
            .for_each(|(factors, coefficient)| self.add_term(factors, coefficient.wrapping_neg()));
        self
    }
}

impl Mul for &Index {
    type Output = Index;

    fn mul(self, other: &Index) -> Index {
        let mut product = Index::default();
        for ((left, x), (right, y)) in self.0.iter().cartesian_product(&other.0) {
            product.add_term(left.iter().merge(right).copied().collect(), x.wrapping_mul(*y));
        }
        product
    }
}

impl<'a> Product<&'a Index> for Index {
    fn product<I: Iterator<Item = &'a Index>>(factors: I) -> Index {
        factors.fold(1.into(), |product, factor| &product * factor)
    }
}
