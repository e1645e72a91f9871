//! What is known of each operation, apart from how it is checked and run.

mod table;

pub use self::table::Operation;
use crate::{Construct, Release, Releases};

/// Operations that the same representations have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Core,
    Soac,
    /// The compiler's checker takes these wherever it takes SOACs, but differentiation removes them before that matters.
    Derivative,
    Kernel,
    Multicore,
    Gpu,
    Memory,
}

/// One of the arguments between an operation's parentheses.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// One that has `…` may be repeated.
    pub label: &'static str,
    pub sort: Sort,
    releases: Releases,
}

/// What the variables in an argument are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Any,
    /// An array or an accumulator.
    Array,
    Bool,
    /// An integer of so many bits.
    Int(u32),
}

struct Row {
    keyword: Option<&'static str>,
    family: Family,
    construct: Option<Construct>,
    parameters: &'static [Parameter],
    meaning: &'static str,
    example: &'static str,
}

const CONDITION: Parameter = parameter("condition", Sort::Bool);

impl Operation {
    /// The parameters of the function that every [example](Operation::example) stands in, but for those with memory.
    pub const EXAMPLE_SCOPE: &str = "n_1 : i64, xs_2 : [n_1]i32, xss_3 : [n_1][n_1]i32, x_4 : i32, i_5 : i64, c_6 : bool, own_7 : *[n_1]i32, f_8 : f32";

    /// The word that starts it, if there is just one.
    pub fn keyword(self) -> Option<&'static str> {
        self.row().keyword
    }

    pub fn family(self) -> Family {
        self.row().family
    }

    /// `None` if all releases have the operation, in one form or another.
    pub fn construct(self) -> Option<Construct> {
        self.row().construct
    }

    pub fn releases(self) -> Releases {
        self.construct().map_or(Releases::ALL, Construct::releases)
    }

    /// There are none unless it is written like a call.
    pub fn parameters(self, release: Release) -> impl Iterator<Item = Parameter> {
        self.row().parameters.iter().copied().filter(move |it| it.releases.contains(release))
    }

    /// In Markdown.
    pub fn meaning(self) -> &'static str {
        self.row().meaning
    }

    /// Statements that use it, for the newest release that has it.
    pub fn example(self) -> &'static str {
        self.row().example.trim_start()
    }
}

impl Parameter {
    const fn only_with(self, construct: Construct) -> Parameter {
        Parameter { releases: construct.releases(), ..self }
    }
}

const fn parameter(label: &'static str, sort: Sort) -> Parameter {
    Parameter { label, sort, releases: Releases::ALL }
}

const fn any(label: &'static str) -> Parameter {
    parameter(label, Sort::Any)
}

const fn array(label: &'static str) -> Parameter {
    parameter(label, Sort::Array)
}

const fn size(label: &'static str) -> Parameter {
    int(label, 64)
}

const fn int(label: &'static str, bits: u32) -> Parameter {
    parameter(label, Sort::Int(bits))
}
