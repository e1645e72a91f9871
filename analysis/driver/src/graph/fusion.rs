//! What the optimiser says of the SOACs that it fused, and of those that it left apart.

use ir::{Function, Soac, Stm, Symbol, TagMap};
use itertools::Itertools;
use simplify::{Obstacle, Origin, Origins, Parts, soac_of};

use super::SourceSoac;
use super::edges::Path;
use super::flow::{Code, Flow, Step};
use crate::wording::{Phrase, Statements};

pub(super) struct Fusion<'a> {
    function: Symbol,
    origins: &'a Origins,
    /// By the variables of the optimised function and constants.
    obstacles: TagMap<Vec<Obstacle>>,
    statements: &'a Statements<'a>,
}

impl<'a> Fusion<'a> {
    pub(super) fn new(
        parts: &dyn Parts,
        origins: &'a Origins,
        statements: &'a Statements<'a>,
        function: &Function,
    ) -> Fusion<'a> {
        let function = function.name();
        Fusion { function, origins, obstacles: Obstacle::of_optimised(parts, function), statements }
    }

    pub(super) fn origins(&self, step: &Step) -> Vec<SourceSoac> {
        let Code::Statement { stm, wrapper, is_constant } = &step.code else { return Vec::new() };
        let part = (!is_constant).then_some(self.function);
        let origins = wrapper.iter().chain([stm]).flat_map(|stm| self.origins.of(part, stm));
        let soacs = origins.filter_map(|origin| {
            let soac = soac_of(self.statements.located(origin.statement)?.stm()?)?;
            Some((soac, origin))
        });
        // The outermost call is where the program says what happens first.
        let order = |(soac, origin): &(&Stm, Origin)| {
            let ids = origin.calls.iter().rev().chain([&soac.id]);
            ids.map(|&id| self.statements.range(id).map(|range| range.start())).collect_vec()
        };
        let soacs =
            soacs.sorted_by_cached_key(order).unique_by(|(soac, origin)| (soac.id, origin.calls.clone()));
        soacs.filter_map(|(soac, origin)| self.source_soac(soac, &origin)).collect()
    }

    /// The optimiser's reasons against fusing `consumer` with the SOAC at the other end of the paths.
    pub(super) fn obstacles(&self, consumer: &Step, paths: &[Path]) -> Vec<Phrase> {
        let Code::Statement { stm, .. } = &consumer.code else { return Vec::new() };
        let is_about_consumer = |obstacle: &&Obstacle| {
            let other = obstacle.other.as_ref().and_then(|(_, holder)| holder.soac());
            other.is_some_and(|other| other.pattern == stm.pattern)
        };
        let direct = paths.iter().filter(|path| !path.is_scalar && path.through.is_empty());
        let obstacles = direct.filter_map(|path| self.obstacles.get(&path.used.tag)).flatten();
        let phrases = obstacles.filter(is_about_consumer).map(|it| self.statements.obstacle(it, None));
        phrases.unique().collect()
    }

    fn source_soac(&self, soac: &Stm, origin: &Origin) -> Option<SourceSoac> {
        Some(SourceSoac {
            operation: soac.exp.as_soac()?.keyword(),
            name: soac.pattern.first().map(|it| it.name.to_string()).unwrap_or_default(),
            place: self.statements.range(soac.id)?,
            provenance: self.statements.nearest_source_lines(soac, &origin.calls),
        })
    }
}

/// Fusion looks only at a SOAC that has the result of another in its body as an input. This says how two differ from that.
pub(super) fn remark(flow: &Flow, from: usize, to: usize, paths: &[Path]) -> Option<&'static str> {
    let (_, consumer) = soac(&flow.steps[from]).zip(soac(&flow.steps[to]))?;
    let inputs = paths.iter().filter(|path| consumer.arrays.contains(&path.used)).collect_vec();
    if flow.is_nested_in(from, to) {
        None
    } else if flow.steps[from].body != flow.steps[to].body {
        Some("not fused: they are in different bodies")
    } else if from >= to {
        Some("not fused: they are in different iterations")
    } else if paths.iter().all(|path| path.is_scalar) {
        Some("not fused: only a scalar passes between them")
    } else if inputs.is_empty() {
        Some("not fused: it is used as a whole, and not as an input")
    } else if inputs.iter().all(|path| !path.through.is_empty()) {
        Some("not fused: another operation stands between them")
    } else {
        None
    }
}

fn soac(step: &Step) -> Option<&Soac> {
    if let Code::Statement { stm, .. } = &step.code { stm.exp.as_soac() } else { None }
}
