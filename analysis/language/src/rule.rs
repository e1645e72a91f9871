//! What only some releases of the compiler check.

use crate::{Release, Releases};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    ScratchSizes,
    AccumulatorIndices,
    LambdaParameterSizes,
    LoopOperands,
    CertificateTypes,
}

impl Rule {
    pub const ALL: &[Rule] = &[
        Rule::ScratchSizes,
        Rule::AccumulatorIndices,
        Rule::LambdaParameterSizes,
        Rule::LoopOperands,
        Rule::CertificateTypes,
    ];

    pub fn releases(self) -> Releases {
        self.row().0
    }

    /// A sentence, in which backticks stand around code.
    pub fn description(self) -> &'static str {
        self.row().1
    }

    fn row(self) -> (Releases, &'static str) {
        match self {
            Rule::ScratchSizes => (Releases::since(Release::V0_25_31), "The sizes of `scratch` are `i64`."),
            Rule::AccumulatorIndices => {
                (Releases::since(Release::V0_25_33), "The indices of `update_acc` are `i64`.")
            }
            Rule::LambdaParameterSizes => (
                Releases::since(Release::V0_26_4),
                "The parameters of a lambda have the sizes of what they are given, and not only its rank.",
            ),
            Rule::LoopOperands => (
                Releases::before(Release::V0_26_4),
                "A loop's bound has the type of its index, and a unique parameter consumes its initial value.",
            ),
            Rule::CertificateTypes => (Releases::before(Release::V0_27_1), "A certificate is a `unit`."),
        }
    }
}
