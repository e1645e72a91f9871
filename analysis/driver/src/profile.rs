//! The profile of a run: the interpreter's counts, with the lines that they belong to and what stands out in them.
//!
//! Nothing here is a time. Lines count from 1.

mod accesses;
mod comparison;
mod findings;
mod sites;
#[cfg(test)]
mod tests;
pub mod units;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use eval::Monitor;
use eval::profile::{Counts, StatementCounts};
use ir::{Exp, Name, Op, Operation, Rep, Stm, TuningParam};
use itertools::Itertools;
use lower::Lowered;

pub use self::accesses::{Access, StrideKind};
pub use self::comparison::Comparison;
pub use self::findings::{Finding, FindingKind};
use self::sites::Sites;
use crate::{RunFailure, Runnable};

#[non_exhaustive]
pub struct Profile {
    pub entry: String,
    pub rep: Rep,
    pub total: Cost,
    /// The longest chain of work, if all that may run in parallel does.
    pub depth: u64,
    /// The most that the arguments and what is allocated outside parallel code held at once.
    pub peak_bytes: u64,
    /// The part of the copied bytes that `manifest` copied.
    pub bytes_manifested: u64,
    /// The few that matter most, and the weightiest first.
    pub findings: Vec<Finding>,
    /// A finding for every uncoalesced access, and for every read by the host that ran more than once.
    pub marks: Vec<Finding>,
    /// Those that were launched, with the most work first.
    pub kernels: Vec<Kernel>,
    /// In the order in which the run met them.
    pub thresholds: Vec<Threshold>,
    /// The uncoalesced ones first, and then the most frequent.
    pub accesses: Vec<Access>,
    /// Those that ran, in the order of the text.
    pub statements: Vec<Statement>,
    /// With the most work first.
    pub source_lines: Vec<(SourceLine, Cost)>,
    /// The first blocks, or arrays in a dump without memory, in the order of their allocation.
    pub blocks: Vec<Block>,
    pub blocks_left_out: u64,
    dump: Arc<Lowered>,
}

/// The counts that add up, from statements to lines and to the whole run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    pub work: u64,
    pub launches: u64,
    pub bytes_allocated: u64,
    pub bytes_copied: u64,
    pub host_reads: u64,
}

/// A place in the dump.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// That of the `let` of a statement, or of an access itself.
    pub line: usize,
    pub source: Option<SourceLine>,
}

/// A line of a `.fut` file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct SourceLine {
    /// As the provenance spells it.
    pub path: Arc<str>,
    pub line: u32,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Statement {
    pub site: Site,
    /// The first variable that it binds.
    pub name: Option<Name>,
    /// Such as `segmap` or `manifest`. Indexing is `index`, and arithmetic is `statement`.
    pub operation: &'static str,
    /// The array that it indexes.
    pub indexed: Option<Name>,
    pub runs: u64,
    /// Without that of the statements that it holds or calls.
    pub cost: Cost,
}

/// What the host of a GPU dump launches. In any other dump, a SOAC, a loop or a kernel at any depth.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel {
    pub statement: Statement,
    /// The compiler's executables name a kernel after the tag of this.
    pub flat_index: Option<Name>,
    pub launches: u64,
    /// Or iterations, in all its launches.
    pub threads: u64,
    /// With that of the statements that it holds or calls.
    pub work: u64,
}

/// The runs of one `cmp_size`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Threshold {
    pub site: Site,
    pub param: TuningParam,
    pub setting: i64,
    /// The least and the greatest value that was compared with the setting.
    pub compared: [i64; 2],
    /// How often the value reached the setting, and how often it did not.
    pub taken: u64,
    pub not_taken: u64,
}

/// One allocation. Times count the allocations and frees before them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Block {
    pub site: Site,
    pub name: Name,
    pub bytes: u64,
    pub start: u64,
    /// `None` if it lasts until the run ends.
    pub end: Option<u64>,
}

impl Runnable {
    /// Runs as [`run`](Runnable::run) does, and counts. `text` is that of the dump.
    pub fn profile(
        &self,
        text: &str,
        entry: &str,
        input: &[u8],
        params: &[(String, i64)],
        monitor: &mut dyn Monitor,
    ) -> Result<Profile, RunFailure> {
        let counts = self.counts(entry, input, params, monitor)?;
        let sites = Sites::new(self.lowered(), text, &counts);
        let (statements, kernels) = statements_and_kernels(&sites, &counts);
        let manifests = sites.ran().filter(|(stm, _)| matches!(stm.exp, Exp::Manifest(..)));
        let mut profile = Profile {
            entry: entry.to_owned(),
            rep: self.rep(),
            total: counts.statements.values().map(Cost::of).sum(),
            depth: counts.depth,
            peak_bytes: counts.peak_bytes,
            bytes_manifested: manifests.map(|(_, counts)| Cost::of(counts)).sum::<Cost>().bytes_copied,
            findings: Vec::new(),
            marks: Vec::new(),
            kernels,
            thresholds: thresholds(&sites, &counts),
            accesses: accesses::judge(&sites, &counts, self.rep()),
            statements,
            source_lines: source_lines(&sites),
            blocks: blocks(&sites, &counts),
            blocks_left_out: counts.lives_left_out,
            dump: self.lowered().clone(),
        };
        (profile.findings, profile.marks) = (findings::weightiest(&profile), findings::marks(&profile));
        Ok(profile)
    }
}

impl Profile {
    /// The cost of each line of the dump on which a statement that ran starts, in the order of the text.
    pub fn lines(&self) -> impl Iterator<Item = (usize, Cost)> {
        let lines = self.statements.chunk_by(|a, b| a.site.line == b.site.line);
        lines.map(|statements| (statements[0].site.line, statements.iter().map(|it| it.cost).sum()))
    }

    /// The statements that have some of this cost, with the most first.
    pub fn statements_by(&self, amount: fn(&Cost) -> u64) -> Vec<&Statement> {
        let with_some = self.statements.iter().filter(|it| amount(&it.cost) > 0);
        with_some.sorted_by_key(|it| Reverse(amount(&it.cost))).collect()
    }
}

impl Cost {
    fn of(counts: &StatementCounts) -> Cost {
        Cost {
            work: counts.own_work,
            launches: counts.kernel.map_or(0, |kernel| kernel.launches),
            bytes_allocated: counts.bytes_allocated,
            bytes_copied: counts.bytes_copied,
            host_reads: counts.host_reads,
        }
    }

    fn zip_with(self, other: Cost, f: impl Fn(u64, u64) -> u64) -> Cost {
        Cost {
            work: f(self.work, other.work),
            launches: f(self.launches, other.launches),
            bytes_allocated: f(self.bytes_allocated, other.bytes_allocated),
            bytes_copied: f(self.bytes_copied, other.bytes_copied),
            host_reads: f(self.host_reads, other.host_reads),
        }
    }

    fn times(self, share: f64) -> Cost {
        self.zip_with(self, |amount, _| (amount as f64 * share).round() as u64)
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        costs.fold(Cost::default(), |sum, cost| sum.zip_with(cost, u64::saturating_add))
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

fn statements_and_kernels(sites: &Sites<'_>, all: &Counts) -> (Vec<Statement>, Vec<Kernel>) {
    let (mut statements, mut kernels) = (Vec::new(), Vec::new());
    for (stm, counts) in sites.ran() {
        let Some(site) = sites.of_statement(stm.id) else { continue };
        let statement = Statement {
            site,
            name: stm.pattern.first().map(|binding| binding.name),
            operation: operation(stm),
            indexed: if let Exp::Index(array, _) = stm.exp { Some(array) } else { None },
            runs: counts.runs,
            cost: Cost::of(counts),
        };
        kernels.extend(counts.kernel.filter(|it| it.launches > 0).map(|kernel| Kernel {
            statement: statement.clone(),
            flat_index: match stm.exp.as_op() {
                Some(Op::Kernel(kernel)) => Some(kernel.flat_index.name),
                _ => None,
            },
            launches: kernel.launches,
            threads: kernel.threads,
            // One that runs inside itself, by recursion, has counted that work twice.
            work: kernel.work.min(all.work),
        }));
        statements.push(statement);
    }
    kernels.sort_by_key(|kernel| Reverse(kernel.work));
    (statements, kernels)
}

fn operation(stm: &Stm) -> &'static str {
    match stm.exp.operation() {
        Some(Operation::Index | Operation::FlatIndex) => "index",
        Some(Operation::Update | Operation::FlatUpdate) => "with",
        Some(Operation::ArrayLiteral) => "array",
        other => other.and_then(Operation::keyword).unwrap_or("statement"),
    }
}

fn thresholds(sites: &Sites<'_>, counts: &Counts) -> Vec<Threshold> {
    let locate = |threshold: &eval::profile::Threshold| {
        let eval::profile::Threshold { statement, param, setting, compared, taken, not_taken, .. } =
            *threshold;
        Some(Threshold { site: sites.of_statement(statement)?, param, setting, compared, taken, not_taken })
    };
    counts.thresholds.iter().filter_map(locate).collect()
}

fn source_lines(sites: &Sites<'_>) -> Vec<(SourceLine, Cost)> {
    let mut lines: BTreeMap<SourceLine, Cost> = BTreeMap::new();
    for (stm, counts) in sites.ran() {
        for (line, share) in sites.sources(stm.id) {
            let sum = lines.entry(line.clone()).or_default();
            *sum = [*sum, Cost::of(counts).times(share)].into_iter().sum();
        }
    }
    lines.into_iter().sorted_by_key(|(_, cost)| Reverse(cost.work)).collect()
}

fn blocks(sites: &Sites<'_>, counts: &Counts) -> Vec<Block> {
    let locate = |life: &eval::profile::Life| {
        let eval::profile::Life { name, place, bytes, start, end, .. } = *life;
        let site = sites.of_place(place)?;
        Some(Block { site, name, bytes, start, end })
    };
    counts.lives.iter().filter_map(locate).collect()
}
