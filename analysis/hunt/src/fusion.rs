//! Which SOACs become one.

use std::sync::Arc;

use driver::Runnable;
use ir::*;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use simplify::{Optimiser, Pass};
use syntax::TextRange;

use crate::dump::Dump;

#[non_exhaustive]
pub struct Fusion {
    /// Each as its keyword, and its place in the `.fut` source or else its first result.
    pub soacs: Vec<String>,
    /// Of the first.
    pub range: TextRange,
}

/// A statement in a lambda keeps this through fusion, which gives it a new tag.
type Mark = (Symbol, Option<Arc<str>>);

/// A SOAC, and how many are around it.
struct Nested {
    stm: Arc<Stm>,
    depth: usize,
    function: Option<Symbol>,
}

/// The compiler does not tell. But the results of a SOAC that is left alone keep their tags, and the statements in one
/// that is fused turn up in a new one.
pub(crate) fn by_the_compiler(before: &Dump, after: &Dump) -> Vec<Fusion> {
    let (Ok(before), Some(after)) = (&before.runnable, after.program()) else { return Vec::new() };
    let (old, new) = (soacs(&before.lowered().program), soacs(after));
    let is_same = |a: &Nested, b: &Nested| {
        a.function == b.function && a.stm.pattern == b.stm.pattern && marks(&a.stm) == marks(&b.stm)
    };
    let made = new
        .iter()
        .filter(|it| !old.iter().any(|old| is_same(old, it)))
        .map(|it| (it, marks(&it.stm)))
        .collect_vec();
    let gone = old.iter().filter(|it| !new.iter().any(|new| is_same(it, new))).collect_vec();
    // Where there is more than one answer, nothing is said.
    let by_marks = |soac: &Nested| {
        let own = marks(&soac.stm);
        let holds_it = |(it, marks): &&(&Nested, Vec<Mark>)| {
            (it.function, it.depth) == (soac.function, soac.depth)
                && own.iter().all(|mark| marks.contains(mark))
        };
        Some(made.iter().filter(holds_it).exactly_one().ok().filter(|_| !own.is_empty())?.0.stm.id)
    };
    let feeds = |a: &Nested, b: &Nested| {
        a.function == b.function
            && b.stm.exp.as_soac().is_some_and(|b| a.stm.pattern.iter().any(|it| b.arrays.contains(&it.name)))
    };
    // One that only moves values has gone with its neighbour.
    let by_neighbours = |soac: &Nested| {
        let neighbours =
            gone.iter().filter(|it| marks(&soac.stm).is_empty() && (feeds(it, soac) || feeds(soac, it)));
        neighbours.filter_map(|it| by_marks(it)).unique().exactly_one().ok()
    };
    let homes =
        gone.iter().filter_map(|soac| Some((by_marks(soac).or_else(|| by_neighbours(soac))?, &soac.stm)));
    let groups = homes.into_group_map().into_values();
    groups.filter_map(|group| fusion(before, &group)).sorted_by_key(|it| it.range.start()).collect()
}

pub(crate) fn by_us(dump: &Dump) -> Vec<Fusion> {
    let Ok(runnable) = &dump.runnable else { return Vec::new() };
    let (program, passes) = (&runnable.lowered().program, [Pass::Simplify, Pass::Dead, Pass::Fuse]);
    let source: FxHashMap<OwnerId, Nested> = soacs(program).into_iter().map(|it| (it.stm.id, it)).collect();
    let fused = Optimiser::new(program.clone(), Rep::Soacs, &passes, Default::default()).program(&|| {});
    let fusions = soacs(&fused).into_iter().filter_map(|Nested { stm, .. }| {
        let members =
            [&stm.id].into_iter().chain(&stm.origins).unique().filter_map(|id| Some(&source.get(id)?.stm));
        fusion(runnable, &members.collect_vec())
    });
    fusions.sorted_by_key(|it| it.range.start()).collect()
}

fn fusion(dump: &Runnable, members: &[&Arc<Stm>]) -> Option<Fusion> {
    let located = members.iter().filter_map(|stm| Some((dump.range_of(stm.id.at(stm.exp_part))?, stm)));
    let located = located.sorted_by_key(|(range, _)| range.start()).collect_vec();
    let describe = |stm: &Arc<Stm>| {
        let keyword = stm.exp.as_soac().map_or("", Soac::keyword);
        match SourceBacktrace::new([&**stm]).origin() {
            Some(origin) => format!("{keyword} at {}", origin.rsplit(['/', '\\']).next().unwrap_or(origin)),
            None => format!("{keyword} {}", stm.pattern.iter().take(1).map(|it| it.name).join("")),
        }
    };
    (located.len() > 1).then(|| Fusion {
        range: located[0].0,
        soacs: located.iter().map(|(_, stm)| describe(stm)).collect(),
    })
}

fn soacs(program: &Program) -> Vec<Nested> {
    fn add(stms: &[Arc<Stm>], depth: usize, function: Option<Symbol>, all: &mut Vec<Nested>) {
        for stm in stms {
            let is_soac = stm.exp.as_soac().is_some();
            all.extend(is_soac.then(|| Nested { stm: stm.clone(), depth, function }));
            let inner = depth + usize::from(is_soac);
            traverse::for_each_body(&stm.exp, |_, body| add(&body.stms, inner, function, all));
        }
    }
    let mut all = Vec::new();
    add(&program.consts, 0, None, &mut all);
    program.functions.iter().for_each(|it| add(&it.body.stms, 0, Some(it.name()), &mut all));
    all
}

/// Copies and SOACs come and go in fusion, so they have none.
fn marks(soac: &Stm) -> Vec<Mark> {
    let mut marks = Vec::new();
    for_each_statement(&soac.exp, |stm| {
        if !matches!(stm.exp, Exp::Operand(_) | Exp::Op(_)) {
            marks.extend(stm.pattern.first().map(|binding| (binding.name.base, stm.provenance.clone())));
        }
    });
    marks
}
