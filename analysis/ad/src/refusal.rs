//! What cannot be differentiated.

use ir::{Place, Symbol};

/// The statements that one derivative may lower and make before its own differentiation starts.
pub(crate) const MOST_STATEMENTS: usize = 250_000;
/// The same for all the derivatives of a program.
pub(crate) const MOST_STATEMENTS_IN_ALL: usize = 2_000_000;
/// Bodies and inlined calls count alike. It leaves room for the loops that differentiation adds.
pub(crate) const DEEPEST: usize = 400;

/// A `jvp` or `vjp` that was not differentiated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this `{keyword}` cannot be differentiated, since {reason}")]
pub struct Refusal {
    pub place: Place,
    pub(crate) keyword: &'static str,
    pub(crate) reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Reason {
    #[error("it goes through the recursive function `{0}`")]
    Recursion(Symbol),
    #[error("it holds a `{0}`, and the compiler makes those only after differentiation")]
    Kernel(&'static str),
    #[error("an accumulator enters or leaves the lambda of a derivative")]
    OuterAccumulator,
    #[error("it has more than {MOST_STATEMENTS} statements once its calls are inlined")]
    TooLarge,
    #[error("the derivatives before it already have more than {MOST_STATEMENTS_IN_ALL} statements")]
    TooMany,
    #[error("it nests more than {DEEPEST} deep, counting calls")]
    TooDeep,
}
