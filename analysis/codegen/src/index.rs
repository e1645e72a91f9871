//! Sizes, strides and offsets, in a normal form that shows when two are the same.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Product;
use std::ops::{Add, Mul};

use itertools::Itertools;

use crate::c::{Atom, Ident};

/// A polynomial in `i64` variables: the coefficient, never 0, of each sorted list of factors.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Index(BTreeMap<Vec<Ident>, i64>);

impl Index {
    pub(crate) fn variable(name: Ident) -> Index {
        Index(BTreeMap::from([(vec![name], 1)]))
    }

    pub(crate) fn as_const(&self) -> Option<i64> {
        self.0.keys().all(Vec::is_empty).then(|| self.0.values().sum())
    }

    pub(crate) fn is(&self, value: i64) -> bool {
        self.as_const() == Some(value)
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &Ident> {
        self.0.keys().flatten()
    }

    /// Whether it has far more factors than an offset into an array of ordinary rank.
    pub(crate) fn is_long(&self) -> bool {
        const MOST_FACTORS: usize = 64;
        self.variables().nth(MOST_FACTORS).is_some()
    }

    /// C for the value that can be the operand of any operator.
    pub(crate) fn grouped(&self) -> String {
        let text = self.to_string();
        if text.contains([' ', '-']) { format!("({text})") } else { text }
    }

    fn add_term(&mut self, factors: Vec<Ident>, coefficient: i64) {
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

impl From<&Atom> for Index {
    fn from(atom: &Atom) -> Index {
        match atom {
            Atom::Const(value) => value.to_i64().into(),
            Atom::Var(name, _) => Index::variable(name.clone()),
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

impl Mul for &Index {
    type Output = Index;

    fn mul(self, other: &Index) -> Index {
        let mut product = Index::default();
        for ((left, x), (right, y)) in self.0.iter().cartesian_product(&other.0) {
            product.add_term(left.iter().merge(right).cloned().collect(), x.wrapping_mul(*y));
        }
        product
    }
}

impl<'a> Product<&'a Index> for Index {
    fn product<I: Iterator<Item = &'a Index>>(factors: I) -> Index {
        factors.fold(1.into(), |product, factor| &product * factor)
    }
}

impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("0");
        }
        let terms = self.0.iter().map(|(factors, &coefficient)| {
            let number = Atom::Const(ir::Scalar::i64(coefficient)).to_string();
            let number = (coefficient != 1 || factors.is_empty()).then_some(&*number);
            number.into_iter().chain(factors.iter().map(|factor| &**factor)).join(" * ")
        });
        write!(f, "{}", terms.format(" + "))
    }
}
