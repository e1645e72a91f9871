//! The operations that only some representations have: SOACs, kernels and memory.

use std::ops::Range;

use crate::{Binding, Body, Lambda, Name, Operand, Operation, Part, Space, Symbol, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Soac(Soac),
    Derivative(Derivative),
    /// Computes `lambda`. Differentiation uses `adjoint` in its place.
    WithVjp {
        args: Vec<Operand>,
        lambda: Lambda,
        adjoint: Lambda,
    },
    Kernel(Kernel),
    /// Two versions of one kernel, of which `parallel` has nested parallelism.
    Par {
        parallel: Box<Kernel>,
        sequential: Box<Kernel>,
    },
    /// Runs in one GPU thread. Each result comes back as an array of one element.
    Gpu {
        returns: Vec<Type>,
        body: Body,
    },
    Size(SizeOp),
    Alloc {
        bytes: Operand,
        space: Space,
    },
    /// Yields a block and the same array laid out in row-major order in it.
    EnsureDirect(Name),
}

/// A second-order array combinator: a lambda applied along arrays of one outer size.
///
/// An accumulator may stand for an input array. Every application then gets the accumulator itself,
/// and the matching result is that accumulator too.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Soac {
    pub width: Operand,
    pub arrays: Vec<Name>,
    pub lambda: Lambda,
    pub kind: SoacKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SoacKind {
    /// `map`, `redomap`, `scanomap` and `screma`. The lambda returns the values to scan, those to
    /// reduce, and those to keep. Scans are inclusive.
    ///
    /// With `post`, the scanned and the kept values pass through it, and the results are the reductions
    /// and then its arrays. Without, as in 0.25, they are the scans, the reductions and the kept arrays.
    Screma { scans: Vec<Operator>, reductions: Vec<Operator>, post: Option<Lambda> },
    /// The lambda returns the indices for every histogram, and then the values for every one.
    Hist(Vec<Histogram>),
    /// The lambda returns the indices for every write, and then the value for every one.
    Scatter(Vec<ScatterDest>),
    /// The lambda takes the size of a chunk, the accumulators, and a chunk of each array. It returns the
    /// accumulators and a chunk of each result. Any split into chunks gives the same result.
    Stream { inits: Vec<Operand> },
    /// The lambda returns a size, and then values, of which those of type `[?0]…` are concatenated and
    /// the others stacked. The results are the total size, the size of each segment, a flag for each
    /// element that starts one, the offset of each, and then the values.
    FlatMap,
}

/// An associative operator and its neutral elements. It takes the values so far, then the next ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operator {
    pub lambda: Lambda,
    pub neutral: Vec<Operand>,
    pub neutral_part: Part,
    pub commutative: bool,
    /// In kernels: the operator is applied element by element to values with these outer dimensions.
    pub shape: Vec<Operand>,
}

/// Consumes `dests`, and combines each value into its bin. An index out of bounds is ignored.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Histogram {
    pub shape: Vec<Operand>,
    pub race_factor: Operand,
    pub dests: Vec<Name>,
    pub operator: Operator,
}

/// Consumes `array`, and writes `writes` values to it in each application. An index out of bounds is
/// ignored.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScatterDest {
    pub shape: Vec<Operand>,
    pub writes: usize,
    pub array: Name,
}

/// `vjp` and `jvp`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Derivative {
    pub reverse: bool,
    /// The outer dimensions of the seeds. 0.25 has none to write.
    pub shape: Option<Vec<Operand>>,
    pub args: Vec<Operand>,
    pub seeds: Vec<Operand>,
    pub lambda: Lambda,
}

/// `segmap`, `segred`, `segscan` and `seghist`: a body run at every index of a space. Reductions, scans
/// and histograms go along the last dimension, separately for each index of the others.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    pub level: Level,
    pub indices: Vec<Binding>,
    pub sizes: Vec<Operand>,
    /// The physical thread or block. The results do not depend on it.
    pub flat_index: Binding,
    pub returns: Vec<Type>,
    pub returns_part: Part,
    pub body: Body,
    pub kind: KernelKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum KernelKind {
    Map,
    /// The body returns the values to reduce, and then those to keep.
    Reduce(Vec<Operator>),
    /// The body returns the values to scan, and then those to keep. All pass through the lambda.
    Scan(Vec<Operator>, Option<Lambda>),
    /// As [`SoacKind::Hist`]. The destinations have the outer dimensions of the space first.
    Hist(Vec<Histogram>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Level {
    pub kind: LevelKind,
    pub virtualisation: Virtualisation,
    /// The number of blocks and their size.
    pub grid: Option<[Operand; 2]>,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LevelKind {
    Multicore,
    Thread,
    Block,
    InBlock,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Virtualisation {
    None,
    Full(Vec<usize>),
    Virtualise,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SizeOp {
    /// The value of a tuning parameter.
    Get(Symbol, SizeClass),
    GetMax(SizeClass),
    /// Whether the tuning parameter is at most the operand.
    Compare(Symbol, SizeClass, Operand),
    /// The blocks that `width` threads need, at least 1 and at most the tuning parameter.
    NumBlocks {
        width: Operand,
        max: Symbol,
        block_size: Operand,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SizeClass {
    /// `thread_block_size`, `grid_size`, `tile_size`, `reg_tile_size`, `shared_memory` and the like.
    Named(Symbol),
    /// The path is the thresholds above this one, each with `!` if it must have failed.
    Threshold {
        default: Option<u64>,
        path: Vec<Symbol>,
    },
    Bespoke(Symbol, u64),
}

impl Operator {
    pub fn new(lambda: Lambda, neutral: Vec<Operand>) -> Operator {
        Operator { lambda, neutral, neutral_part: Part::WHOLE, commutative: false, shape: Vec::new() }
    }

    /// How many values these operators take from a lambda or kernel body.
    pub fn total_arity(operators: &[Operator]) -> usize {
        operators.iter().map(|operator| operator.neutral.len()).sum()
    }
}

impl Op {
    /// The word that starts the operation.
    pub fn keyword(&self) -> &'static str {
        keyword(self.operation())
    }
}

impl Soac {
    pub fn keyword(&self) -> &'static str {
        keyword(self.operation())
    }

    /// The positions in the pattern of what the reductions yield.
    pub fn reduced_results(&self) -> Range<usize> {
        let SoacKind::Screma { scans, reductions, post } = &self.kind else { return 0..0 };
        let first = if post.is_some() { 0 } else { Operator::total_arity(scans) };
        first..first + Operator::total_arity(reductions)
    }
}

impl Kernel {
    pub fn keyword(&self) -> &'static str {
        keyword(self.operation())
    }

    /// The index in which neighbouring threads differ: the last that is neither run as a loop nor always 0.
    pub fn neighbour_index(&self) -> Option<Name> {
        let looped = match &self.level.virtualisation {
            Virtualisation::Full(dimensions) => &dimensions[..],
            Virtualisation::None | Virtualisation::Virtualise => &[],
        };
        let mut dimensions = self.indices.iter().zip(&self.sizes).enumerate();
        let (_, (index, _)) =
            dimensions.rfind(|(at, (_, size))| !looped.contains(at) && size.as_int() != Some(1))?;
        Some(index.name)
    }

    /// The sizes of all dimensions but the last.
    pub fn segments(&self) -> &[Operand] {
        &self.sizes[..self.sizes.len().saturating_sub(1)]
    }
}

impl SizeClass {
    /// The value of a tuning parameter that was not set. These are small, since kernels run on a CPU.
    pub fn default_value(&self) -> i64 {
        match self {
            SizeClass::Threshold { default, .. } => default.map_or(32, |value| value as i64),
            SizeClass::Bespoke(_, default) => *default as i64,
            SizeClass::Named(class) => match class.as_str() {
                "thread_block_size" => 16,
                "tile_size" => 4,
                "reg_tile_size" => 2,
                "grid_size" => SizeClass::DEFAULT_GRID_SIZE,
                _ => self.max_value(),
            },
        }
    }

    /// The value of `get_size_max`.
    pub fn max_value(&self) -> i64 {
        match self {
            SizeClass::Named(class) if class.as_str() == "thread_block_size" => 1024,
            SizeClass::Named(class) if class.as_str().ends_with("tile_size") => 32,
            _ => 48 << 10,
        }
    }

    /// The default of the tuning parameter in `calc_num_tblocks`.
    pub const DEFAULT_GRID_SIZE: i64 = 8;
}

fn keyword(operation: Operation) -> &'static str {
    operation.keyword().expect("only core operations lack a keyword")
}
