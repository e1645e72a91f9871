//! Whether two values differ by more than rounding.

use std::fmt;

use ir::ValueType;
use itertools::Itertools;

use super::{Packed, Value, sized_type};
use crate::layout::{Shape, unflatten};

/// As in `futhark test`, a float may be off by this share of its array's largest element, or of 1.
const TOLERANCE: f64 = 0.002;

const MAX_SHOWN_ELEMENTS: usize = 24;

/// The first elements that differ, or the whole values if their shapes do. It displays as what follows the value's name.
pub struct Difference {
    indices: Shape,
    pub(crate) expected: String,
    pub(crate) found: String,
}

impl Packed<'_> {
    /// This is the expected value. The other has the same type.
    pub fn difference(&self, found: &Packed<'_>) -> Option<Difference> {
        self.difference_beyond(found, 0.0)
    }

    /// Floats may be off by `slack` more than usual.
    pub(crate) fn difference_beyond(&self, found: &Packed<'_>, slack: f64) -> Option<Difference> {
        if self.shape != found.shape {
            return Some(Difference {
                indices: Shape::new(),
                expected: self.abridged(),
                found: found.abridged(),
            });
        }
        let ty = self.ty.element;
        let magnitudes = self.elements().take_while(|_| ty.is_float()).map(|bits| ty.widen(bits).abs());
        let tolerance = TOLERANCE * magnitudes.filter(|magnitude| magnitude.is_finite()).fold(1.0, f64::max);
        let is_close =
            |a: f64, b: f64| a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= tolerance + slack;
        let differ = |&(a, b): &(u64, u64)| a != b && !(ty.is_float() && is_close(ty.widen(a), ty.widen(b)));
        let (position, (expected, found)) = self.elements().zip(found.elements()).find_position(differ)?;
        let ty = ValueType { rank: 0, ..self.ty };
        let [expected, found] =
            [expected, found].map(|bits| Value { ty, shape: Vec::new(), elements: vec![bits] }.to_string());
        let shape: Shape = self.shape.iter().map(|&size| size as i64).collect();
        Some(Difference { indices: unflatten(position as i64, &shape), expected, found })
    }

    /// Its text, or its type if that would be long.
    pub fn abridged(&self) -> String {
        if self.elements().len() <= MAX_SHOWN_ELEMENTS {
            self.to_string()
        } else {
            format!("an array of type {}", sized_type(self.ty, &self.shape))
        }
    }
}

impl Difference {
    pub(crate) fn at(&self) -> String {
        if self.indices.is_empty() { String::new() } else { format!(" at {:?}", self.indices) }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: expected {}, found {}", self.at(), self.expected, self.found)
    }
}
