//! A recorded value in words: short for a hint, and longer for a hover.

use eval::Observation;
use ir::Scalar;
use itertools::Itertools;

use crate::markdown::code_block;

/// An array in a hint gets no further element once it is this long.
const HINT_WIDTH: usize = 24;
const HOVER_WIDTH: usize = 72;

pub(crate) fn label(observation: &Observation) -> String {
    format!("→ {}", brief(observation, HINT_WIDTH))
}

/// An array gets no further element once it is so long.
pub(crate) fn brief(observation: &Observation, width: usize) -> String {
    let mut printer = Printer::new(observation, width);
    printer.value(&observation.shape);
    let hides_shape = !printer.is_complete || (observation.shape.len() > 1 && observation.first.is_empty());
    let size = hides_shape.then(|| format!("size {}", observation.shape.iter().join("×")));
    let count = (observation.count > 1).then(|| format!("last of {}", observation.count));
    match size.into_iter().chain(count).join(", ") {
        remarks if remarks.is_empty() => printer.text,
        remarks => format!("{} ({remarks})", printer.text),
    }
}

pub(crate) fn type_of(observation: &Observation) -> String {
    format!("{}{}", observation.shape.iter().map(|size| format!("[{size}]")).join(""), observation.element)
}

pub(crate) fn markdown(observation: &Observation) -> String {
    let Observation { count, shape, first, .. } = observation;
    let which = if *count > 1 { format!("The last of {count} values") } else { "The value".to_owned() };
    let ty = if shape.is_empty() { String::new() } else { format!(", of type `{}`", type_of(observation)) };
    let mut printer = Printer::new(observation, usize::MAX);
    printer.value(shape);
    let legend = if !shape.is_empty() && first.contains(&None) {
        "\n\n`?` is uninitialised or undefined."
    } else {
        ""
    };
    format!("{which} in the run{ty}:\n\n{}{legend}", code_block(wrap(&printer.text).lines()))
}

/// Gives each row a line of its own, and breaks a long one between elements.
fn wrap(text: &str) -> String {
    let mut wrapped = String::new();
    let mut column = 0;
    for word in text.split_inclusive(' ') {
        if column > 0 && (word.starts_with('[') || column + word.len() > HOVER_WIDTH) {
            wrapped.pop();
            wrapped += "\n ";
            column = 1;
        }
        wrapped += word;
        column += word.len();
    }
    wrapped
}

struct Printer<'a> {
    elements: std::slice::Iter<'a, Option<Scalar>>,
    is_array: bool,
    width: usize,
    text: String,
    is_complete: bool,
}

impl Printer<'_> {
    fn new(observation: &Observation, width: usize) -> Printer<'_> {
        let is_array = !observation.shape.is_empty();
        Printer {
            elements: observation.first.iter(),
            is_array,
            width,
            text: String::new(),
            is_complete: true,
        }
    }

    fn value(&mut self, shape: &[usize]) {
        let Some((&len, row_shape)) = shape.split_first() else { return self.element() };
        self.text.push('[');
        for index in 0..len {
            if index > 0 {
                self.text += ", ";
                if self.elements.len() == 0 || self.text.len() >= self.width {
                    self.text.push('…');
                    self.is_complete = false;
                    break;
                }
            }
            self.value(row_shape);
        }
        self.text.push(']');
    }

    /// The type stands beside an array already, so its elements do not repeat it.
    fn element(&mut self) {
        let Some(Some(scalar)) = self.elements.next() else {
            return self.text += if self.is_array { "?" } else { "undefined" };
        };
        let literal = scalar.to_string();
        self.text += literal.strip_suffix(scalar.ty().name()).filter(|_| self.is_array).unwrap_or(&literal);
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use ir::PrimType;

    use super::*;

    fn counting(shape: &[usize], count: u64) -> Observation {
        let first = (0..shape.iter().product::<usize>().min(64)).map(|it| Some(Scalar::i64(it as i64)));
        Observation { count, element: PrimType::I64, shape: shape.to_vec(), first: first.collect() }
    }

    #[test]
    fn a_label_is_short_whatever_the_shape() {
        assert_eq!(label(&counting(&[], 1)), "→ 0i64");
        assert_eq!(label(&counting(&[2, 2], 3)), "→ [[0, 1], [2, 3]] (last of 3)");
        assert_eq!(label(&counting(&[1000], 2)), "→ [0, 1, 2, 3, 4, 5, 6, 7, …] (size 1000, last of 2)");
        assert_eq!(label(&counting(&[9, 3], 1)), "→ [[0, 1, 2], [3, 4, 5], [6, …], …] (size 9×3)");
        assert_eq!(label(&counting(&[0], 1)), "→ []");
        assert_eq!(label(&counting(&[0, 4], 1)), "→ [] (size 0×4)");
        assert_eq!(label(&counting(&[1 << 40, 0], 1)), "→ [[], …] (size 1099511627776×0)");
    }

    #[test]
    fn a_hover_shows_all_that_was_recorded() {
        let mut observation = counting(&[3, 30], 5);
        observation.first[1] = None;
        expect![[r#"
            The last of 5 values in the run, of type `[3][30]i64`:

            ```futhark-ir
            [[0, ?, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19,
             20, 21, 22, 23, 24, 25, 26, 27, 28, 29],
             [30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46,
             47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59],
             [60, 61, 62, 63, …]]
            ```

            `?` is uninitialised or undefined."#]]
        .assert_eq(&markdown(&observation));
    }
}
