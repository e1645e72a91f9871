//! Makes one statement of two SOACs that may stand next to each other.

use std::hash::Hash;
use std::sync::Arc;

use ir::*;
use rustc_hash::FxHashSet;

use super::accumulators::Wrapper;
use super::combinator::{Combinator, Value, Writes};
use super::refusal::Refusal;
use crate::context::Context;
use crate::origins;
use crate::record::Record;

/// The lambda of the producer that the consumer's lambda is added to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    BeforeScans,
    AfterScans,
}

/// The consumer uses the producer's results only as inputs, if at all. `other_user` says what else
/// uses one.
pub(super) fn merge(
    Context { builder, record, job, .. }: &mut Context<'_>,
    producer: &Stm,
    consumer: &Stm,
    other_user: &dyn Fn(Name) -> Option<OwnerId>,
) -> Result<Stm, Refusal> {
    let ((mut wrapper, first), (second_wrapper, second)) =
        (Wrapper::remove(producer), Wrapper::remove(consumer));
    let (first_soac, second_soac) = first.exp.as_soac().zip(second.exp.as_soac()).ok_or(Refusal::Kinds)?;
    if wrapper.updates_any(&second_soac.arrays) {
        return Err(Refusal::Unfinished);
    }
    if !attributes_agree(&producer.attrs, &consumer.attrs) || !attributes_agree(&first.attrs, &second.attrs) {
        return Err(Refusal::Attributes);
    }
    let mut merged = Combinator::new(builder, &first.pattern, first_soac).ok_or(Refusal::Kinds)?;
    let unconnected = Combinator::new(builder, &second.pattern, second_soac).ok_or(Refusal::Kinds)?;
    let stage = stage(&merged, &unconnected, builder.dialect)?;
    if first_soac.width != second_soac.width {
        return Err(Refusal::Widths);
    }
    if unconnected.writes.is_some() {
        if !wrapper.is_empty() {
            return Err(Refusal::Kinds);
        }
        if let Some(user) = merged.mapped.iter().find_map(|(binding, _)| other_user(binding.name)) {
            return Err(Refusal::AlsoUsed(user));
        }
    }

    builder.attribute_to(consumer);
    let connected = connect(builder, record, *job, &mut merged, second_soac, stage);
    let is_wanted = |(binding, _): &(Binding, Value)| {
        !binding.ty.is_array() || wrapper.hides(binding.name) || other_user(binding.name).is_some()
    };
    merged.mapped.retain(is_wanted);
    if stage == Stage::AfterScans {
        merged.post.mapped.retain(is_wanted);
    }
    append(&mut merged, Combinator::new(builder, &second.pattern, &connected).ok_or(Refusal::Kinds)?, stage);
    let core = stand_in(&first, &second, merged.finish(builder, second_soac.width));
    wrapper.extend(second_wrapper);
    Ok(if wrapper.is_empty() { core } else { stand_in(producer, consumer, wrapper.around(builder, core)) })
}

/// Most attributes say how a SOAC is to be run, which must not spread to another.
fn attributes_agree(first: &[Attr], second: &[Attr]) -> bool {
    let is_for_calls = |attr: &Attr| matches!(attr, Attr::Name(name) if name.as_str() == "inline");
    let covers =
        |these: &[Attr], those: &[Attr]| those.iter().all(|attr| is_for_calls(attr) || these.contains(attr));
    covers(first, second) && covers(second, first)
}

fn stage(producer: &Combinator, consumer: &Combinator, dialect: Dialect) -> Result<Stage, Refusal> {
    let inputs: TagSet = consumer.inputs.iter().map(|(array, _)| array.tag).collect();
    let is_input = |binding: &Binding| inputs.contains(&binding.name.tag);
    let rows = producer.mapped.iter().chain(&producer.post.mapped).map(|(binding, _)| binding);
    // Taking turns with one accumulator would change the order of its updates.
    let mut unfinished = (rows.filter(|binding| binding.ty.is_acc()))
        .chain(producer.reduced.iter().map(|(binding, _)| binding))
        .chain(producer.writes.iter().flat_map(|writes| &writes.pattern));
    if unfinished.any(is_input) {
        return Err(Refusal::Unfinished);
    }
    if producer.post.mapped.iter().any(|(binding, _)| is_input(binding)) {
        let fits = consumer.is_map() && dialect.has(Form::PostLambda);
        return if fits { Ok(Stage::AfterScans) } else { Err(Refusal::Scanned) };
    }
    let fits = match [producer, consumer].map(|soac| soac.writes.as_ref().map(|writes| &writes.kind)) {
        [None, None] => true,
        [None, Some(_)] => producer.is_map(),
        [Some(SoacKind::Hist(_)), Some(SoacKind::Hist(_))] => true,
        [Some(SoacKind::Scatter(_)), Some(SoacKind::Scatter(_))] => true,
        [Some(_), _] => false,
    };
    if fits { Ok(Stage::BeforeScans) } else { Err(Refusal::Kinds) }
}

/// The consumer without inputs: its lambda takes its rows from `merged`, which gets the inputs it lacks.
fn connect(
    builder: &mut Builder,
    record: &mut Record,
    signatures: &dyn Signatures,
    merged: &mut Combinator,
    consumer: &Soac,
    stage: Stage,
) -> Soac {
    let by_tag = |rows: &[(Binding, Value)]| -> TagMap<Value> {
        rows.iter().map(|(array, row)| (array.name.tag, row.clone())).collect()
    };
    let (mut early, late) = (by_tag(&merged.mapped), by_tag(&merged.post.mapped));
    early.extend(merged.inputs.iter().map(|(array, param)| (array.tag, Value::of(param))));
    let consumption = Aliasing::of(&consumer.lambda.body, signatures).consumption();
    let mut connected = consumer.clone();
    let (mut substitution, mut bindings) = (Substitution::default(), Vec::new());
    for (array, param) in connected.arrays.drain(..).zip(connected.lambda.params.drain(..)) {
        let row = match (late.get(&array.tag), early.get(&array.tag), stage) {
            (Some(row), ..) | (_, Some(row), Stage::BeforeScans) => row.clone(),
            (_, Some(row), Stage::AfterScans) => merged.carry(builder, param.name.base, row.clone()),
            (_, None, Stage::BeforeScans) => {
                merged.inputs.push((array, param));
                continue;
            }
            (_, None, Stage::AfterScans) => {
                let input = builder.binding(param.name.base, param.ty.clone());
                merged.inputs.push((array, input.clone()));
                merged.carry(builder, param.name.base, Value::of(&input))
            }
        };
        let BodyResult { certs, value, .. } = row.result;
        // The row was part of a fresh array, and now it may be anything that the producer sees.
        let exp = match value {
            Operand::Var(row) if param.ty.is_array() && consumption.contains(param.name) => Exp::copy(row),
            _ if certs.is_empty() => {
                substitution.insert(param.name.tag, value);
                record.replaced(param.name, value, "fusion");
                continue;
            }
            _ => Exp::Operand(value),
        };
        let binding = Binding::new(param.name, param.ty.plain());
        bindings.push(Arc::new(Stm { certs, ..builder.stm(vec![binding], exp) }));
    }
    connected.lambda.substitute(&substitution);
    connected.lambda.body.stms.splice(..0, bindings);
    connected
}

fn append(merged: &mut Combinator, consumer: Combinator, stage: Stage) {
    if stage == Stage::AfterScans {
        merged.post.stms.extend(consumer.stms);
        merged.post.mapped.extend(consumer.mapped);
        return;
    }
    merged.stms.extend(consumer.stms);
    merged.mapped.extend(consumer.mapped);
    merged.reductions.extend(consumer.reductions);
    merged.reduced.extend(consumer.reduced);
    merged.scans.extend(consumer.scans);
    merged.post.scanned.extend(consumer.post.scanned);
    merged.post.carried.extend(consumer.post.carried);
    merged.post.stms.extend(consumer.post.stms);
    merged.post.mapped.extend(consumer.post.mapped);
    match (&mut merged.writes, consumer.writes) {
        (Some(writes), Some(more)) => append_writes(writes, more),
        (writes, more) => *writes = more,
    }
}

fn append_writes(writes: &mut Writes, more: Writes) {
    match (&mut writes.kind, more.kind) {
        (SoacKind::Hist(histograms), SoacKind::Hist(more)) => histograms.extend(more),
        (SoacKind::Scatter(dests), SoacKind::Scatter(more)) => dests.extend(more),
        _ => unreachable!("only writes of one kind are merged"),
    }
    writes.pattern.extend(more.pattern);
    writes.indices.extend(more.indices);
    writes.values.extend(more.values);
}

/// A statement with the certificates and origins of both.
fn stand_in(first: &Stm, second: &Stm, (pattern, exp): (Vec<Binding>, Exp)) -> Stm {
    fn union<T: Clone + Eq + Hash>(lists: &[&[T]]) -> Vec<T> {
        // A long chain passes all its origins through here at each level, so the hashing must be cheap.
        let mut seen = FxHashSet::default();
        seen.reserve(lists.iter().map(|list| list.len()).sum());
        lists.iter().copied().flatten().filter(|&item| seen.insert(item)).cloned().collect()
    }
    Stm {
        id: second.id,
        origins: union(&[origins::of(second), origins::of(first)]),
        provenance: second.provenance.clone().or_else(|| first.provenance.clone()),
        attrs: union(&[&first.attrs, &second.attrs]),
        certs: union(&[&first.certs, &second.certs]),
        ..Stm::new(pattern, exp)
    }
}
