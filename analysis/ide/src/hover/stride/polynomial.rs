//! Sums of products of variables, with whole coefficients.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;

/// Nobody would read one with more factors in all, and each multiplication can square their number.
const MAX_FACTORS: usize = 32;

/// The coefficient, which is never 0, of each sorted list of factors. An operation gives `None` if its result is too large.
#[derive(Clone, Default)]
pub(super) struct Polynomial(BTreeMap<Vec<String>, i64>);

impl Polynomial {
    pub(super) fn constant(value: i64) -> Polynomial {
        Polynomial((value != 0).then_some((Vec::new(), value)).into_iter().collect())
    }

    /// A variable, or an expression that is not looked into.
    pub(super) fn factor(text: String) -> Polynomial {
        Polynomial([(vec![text], 1)].into())
    }

    pub(super) fn as_constant(&self) -> Option<i64> {
        self.0.keys().all(Vec::is_empty).then(|| self.0.values().sum())
    }

    pub(super) fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn plus(mut self, other: Polynomial) -> Option<Polynomial> {
        for (factors, coefficient) in other.0 {
            let sum = self.0.entry(factors).or_default();
            *sum = sum.checked_add(coefficient)?;
        }
        self.0.retain(|_, coefficient| *coefficient != 0);
        (self.0.keys().map(Vec::len).sum::<usize>() <= MAX_FACTORS).then_some(self)
    }

    pub(super) fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        self.0.iter().cartesian_product(&other.0).try_fold(
            Polynomial::default(),
            |sum, ((xs, a), (ys, b))| {
                let factors = xs.iter().merge(ys).cloned().collect();
                sum.plus(Polynomial([(factors, a.checked_mul(*b)?)].into()))
            },
        )
    }
}

impl fmt::Display for Polynomial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_zero() {
            return f.write_str("0");
        }
        let terms =
            self.0.iter().sorted_by_key(|(factors, coefficient)| (**coefficient < 0, factors.is_empty()));
        for (position, (factors, &coefficient)) in terms.enumerate() {
            let sign = match (position, coefficient < 0) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            };
            let size = coefficient.unsigned_abs();
            let number = (size != 1 || factors.is_empty()).then(|| size.to_string());
            write!(f, "{sign}{}", number.iter().chain(factors).format(" * "))?;
        }
        Ok(())
    }
}
