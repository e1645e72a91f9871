//! Finds the first statement whose value a pass has changed.

use std::sync::Arc;

use driver::Runnable;
use eval::value::{Packed, Value};
use eval::{Observation, Recording};
use ir::*;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dump::Dump;
use crate::trial::{Params, Symptom, Trial, settings_for};
use crate::{Pinpoint, Watcher};

/// What a variable keeps through a pass, which may give it another tag.
type Identity = (Symbol, Option<Arc<str>>);

pub(crate) fn of_type_error(after: &Dump) -> Option<Pinpoint> {
    let error = after.runnable.as_ref().err()?.as_ref()?;
    Some(Pinpoint { range: error.range, message: error.message.clone(), origin: None })
}

pub(crate) fn pinpoint(
    trial: &Trial,
    params: &Params,
    symptom: &Symptom,
    before: Option<&Runnable>,
    after: &Runnable,
    watcher: &dyn Watcher,
) -> Option<Pinpoint> {
    let (index, message) = match symptom {
        Symptom::Results { index, message, .. } => (*index, message.clone()),
        Symptom::Failure(failure) => {
            let origin = after.source_backtrace(failure).origin().map(str::to_owned);
            return Some(Pinpoint { range: failure.range?, message: failure.message.clone(), origin });
        }
    };
    let program = &after.lowered().program;
    let (_, function) = program.entry_points().find(|(entry, _)| *entry.name == *trial.entry)?;
    let result = function.body.results[after.interface(&trial.entry).ok()?.outputs[index].index].value;
    let record = |dump: &Runnable| {
        let mut settings = settings_for(dump, params);
        settings.options.record = true;
        trial.run(dump, &settings, watcher).recording
    };
    let sources = sources_of(result, function, program);
    let changed = before.and_then(|before| {
        first_change(&sources, (&before.lowered().program, &record(before)?), (program, &record(after)?))
    });
    let binds_result = |stm: &&Arc<Stm>| stm.pattern.iter().any(|binding| result == binding.name.into());
    let whole = || sources.iter().rev().find(binds_result).map(|stm| (stm, result.as_var(), message.clone()));
    let Some((stm, name, message)) = changed.or_else(whole) else {
        return Some(Pinpoint {
            range: after.range_of(function.id.at(result.part()))?,
            message,
            origin: None,
        });
    };
    let part =
        stm.pattern.iter().find(|binding| Some(binding.name) == name).map_or(stm.exp_part, |it| it.name.part);
    let mut nested = Vec::new();
    for_each_statement(stm, |it| nested.push(it.clone()));
    let origin = nested.iter().find_map(|stm| SourceBacktrace::new([&**stm]).origin().map(str::to_owned));
    Some(Pinpoint { range: after.range_of(stm.id.at(part))?, message, origin })
}

/// The statements that the result may depend on, each after those that it uses, holds or calls.
fn sources_of(result: Operand, entry: &Function, program: &Program) -> Vec<Arc<Stm>> {
    fn add(stm: &Arc<Stm>, program: &Program, called: &mut FxHashSet<Symbol>, all: &mut Vec<Arc<Stm>>) {
        traverse::for_each_body(&stm.exp, |_, body| {
            body.stms.iter().for_each(|it| add(it, program, called, all))
        });
        if let Exp::Apply(apply) = &stm.exp
            && let Some(callee) = program.function(apply.function).filter(|_| called.insert(apply.function))
        {
            callee.body.stms.iter().for_each(|it| add(it, program, called, all));
        }
        all.push(stm.clone());
    }
    let mut needed: TagSet = result.as_var().iter().map(|name| name.tag).collect();
    let is_needed = |stm: &&Arc<Stm>| {
        let is_needed = stm.pattern.iter().any(|binding| needed.contains(&binding.name.tag));
        needed.extend(free_names(&stm.exp).iter().filter(|_| is_needed).map(|name| name.tag));
        is_needed
    };
    let own = program.consts.iter().chain(&entry.body.stms).rev().filter(is_needed).collect_vec();
    let (mut called, mut all) = Default::default();
    own.into_iter().rev().for_each(|stm| add(stm, program, &mut called, &mut all));
    all
}

/// Only last values are known, and in a loop a wrong one comes round to earlier statements. So one that the pass has
/// rewritten goes before one that it has not.
fn first_change<'s>(
    statements: &'s [Arc<Stm>],
    (before, old_values): (&Program, &Recording),
    (after, new_values): (&Program, &Recording),
) -> Option<(&'s Arc<Stm>, Option<Name>, String)> {
    let (old, new) = (variables(before), variables(after));
    let changes = statements.iter().filter_map(|stm| {
        stm.pattern.iter().find_map(|binding| {
            let (name, identity) = (binding.name, (binding.name.base, stm.provenance.clone()));
            let (olds, news) = (old.get(&identity)?, new.get(&identity)?);
            let only = olds.iter().exactly_one().ok().filter(|_| news.len() == 1);
            let (_, old_stm, place) = olds.iter().find(|(tag, ..)| *tag == name.tag).or(only)?;
            let (old, new) = (old_values.observation(*place)?, new_values.observation(stm.id.at(name.part))?);
            // A variable that is bound more or less often than before stands for something else.
            (old.count == new.count && old.element == new.element && old.shape == new.shape).then_some(())?;
            let difference = known(old, new).difference(&known(new, old))?;
            let which = if new.count > 1 { format!(" (last of {})", new.count) } else { String::new() };
            let is_as_before = stm.exp.has_bodies() || outline(stm) == outline(old_stm);
            Some((is_as_before, (stm, Some(name), format!("`{name}`{difference}{which}"))))
        })
    });
    changes.min_by_key(|(is_as_before, _)| *is_as_before).map(|(_, change)| change)
}

/// The expression without its tags.
fn outline(stm: &Stm) -> Exp {
    let mut exp = stm.exp.clone();
    retag(&mut exp, &|_| Tag(0));
    exp
}

fn variables(program: &Program) -> FxHashMap<Identity, Vec<(Tag, Arc<Stm>, Place)>> {
    let mut all: FxHashMap<Identity, Vec<(Tag, Arc<Stm>, Place)>> = FxHashMap::default();
    for_each_statement(program, |stm| {
        for Binding { name, .. } in &stm.pattern {
            all.entry((name.base, stm.provenance.clone())).or_default().push((
                name.tag,
                stm.clone(),
                stm.id.at(name.part),
            ));
        }
    });
    all
}

/// The first elements, with zeros where either variable has none.
fn known(own: &Observation, other: &Observation) -> Packed<'static> {
    let pairs = own.first.iter().zip(&other.first);
    let elements = pairs.map(|(own, other)| other.and(*own).map_or(0, Scalar::bits)).collect();
    let ty = ValueType { element: own.element, unsigned: false, rank: own.shape.len() };
    Packed::from(&Value { ty, shape: own.shape.clone(), elements })
}
