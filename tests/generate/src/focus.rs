//! How likely each kind of statement is. Programs differ in this, since a pass needs several to meet.

use fastrand::Rng;

use crate::generator::Generator;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Focus {
    Anything,
    SmallArrays,
    Soacs,
}

/// A way to emit a statement, and whether that has bodies.
pub(crate) type Kind = (fn(&mut Generator), bool);

/// Each kind has a weight for each focus.
const KINDS: &[(Kind, [usize; 3])] = &[
    ((Generator::arithmetic, false), [8, 4, 3]),
    ((Generator::comparison, false), [2, 1, 0]),
    ((Generator::conversion, false), [2, 0, 1]),
    ((Generator::builtin, false), [1, 0, 0]),
    ((Generator::division, false), [1, 0, 1]),
    ((Generator::certified, false), [1, 1, 1]),
    ((Generator::repetition, false), [2, 1, 1]),
    ((Generator::new_size, false), [1, 0, 0]),
    ((Generator::new_array, false), [2, 6, 1]),
    ((Generator::element, false), [5, 5, 2]),
    ((Generator::slice, false), [3, 1, 2]),
    ((Generator::reshape, false), [2, 0, 1]),
    ((Generator::rearrange, false), [1, 0, 1]),
    ((Generator::concat, false), [1, 1, 0]),
    ((Generator::copy, false), [2, 1, 1]),
    ((Generator::update, false), [4, 5, 2]),
    ((Generator::call, false), [2, 1, 0]),
    ((Generator::branch, true), [3, 4, 1]),
    ((Generator::update_in_one_arm, false), [1, 1, 0]),
    ((Generator::choose_arrays, false), [1, 1, 1]),
    ((Generator::match_on_match, true), [2, 1, 0]),
    ((Generator::loop_, true), [3, 4, 1]),
    ((Generator::screma, true), [6, 4, 16]),
    ((Generator::stream, true), [1, 0, 2]),
    ((Generator::hist, true), [1, 0, 2]),
    ((Generator::scatter, true), [1, 0, 2]),
];

impl Focus {
    pub(crate) fn choose(rng: &mut Rng) -> Focus {
        [Focus::Anything, Focus::Anything, Focus::SmallArrays, Focus::Soacs][rng.usize(..4)]
    }

    /// Some kinds are left out, which makes the others meet more often.
    pub(crate) fn menu(self, rng: &mut Rng) -> Vec<Kind> {
        let mut menu = vec![KINDS[0].0];
        for &(kind, weights) in KINDS {
            menu.extend(std::iter::repeat_n(kind, weights[self as usize] * [0, 1, 1, 1, 3][rng.usize(..5)]));
        }
        menu
    }
}
