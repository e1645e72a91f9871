//! Edits of what the only entry point takes and gives.

use std::sync::Arc;

use ir::*;
use itertools::Itertools;

use super::Specimen;
use crate::Watcher;
use crate::trial::{Trial, WORK_FOR_MADE_UP_INPUT};

pub(super) fn only(specimen: &Specimen) -> Option<&Arc<Function>> {
    specimen.program.entry_points().map(|(_, function)| function).exactly_one().ok()
}

pub(super) fn returning(specimen: &Specimen, tags: &[Tag]) -> Option<Specimen> {
    let function = only(specimen)?;
    let values =
        tags.iter().map(|&tag| top_level(function).find(|it| it.name.tag == tag).map(|it| it.name.into()));
    with_results(specimen, &values.collect::<Option<Vec<Operand>>>()?)
}

pub(super) fn without_result(specimen: &Specimen, index: usize) -> Option<Specimen> {
    let function = only(specimen)?;
    let first = function.entry.as_ref()?.interface(function, &specimen.program).ok()?.outputs.first()?.index;
    let others = function.body.values().enumerate().skip(first).filter(|&(at, _)| at != index);
    let others = others.map(|(_, value)| value).collect_vec();
    // From 0.26 on, several results need a type of their own.
    let can_be_written =
        others.len() == 1 || (function.entry.as_ref()?.results_in_braces && !others.is_empty());
    with_results(specimen, &others).filter(|_| can_be_written)
}

pub(super) fn without_unused_params(specimen: &Specimen) -> Option<Specimen> {
    let mut function = (**only(specimen)?).clone();
    let mut used: TagSet = free_names(&function.body).iter().map(|name| name.tag).collect();
    let signature = Arc::make_mut(&mut function.signature);
    let kept = signature.params.iter().filter(|param| used.contains(&param.name.tag)).map(|param| &param.ty);
    let types = kept.chain(signature.returns.iter().map(|result| &result.ty)).cloned().collect_vec();
    for_each_name(&types[..], |name| _ = used.insert(name.tag));
    signature.params.retain(|param| used.contains(&param.name.tag));
    rebuilt(specimen, function)
}

/// The new parameters get the values that the variables had, so all that follows computes what it did.
pub(super) fn promoting(specimen: &Specimen, stm: &Stm, watcher: &dyn Watcher) -> Option<Specimen> {
    let mut function = (**only(specimen).filter(|_| !specimen.rep.has_memory())?).clone();
    let mut tags: TagSet = stm.pattern.iter().map(|binding| binding.name.tag).collect();
    for stm in function.body.stms.iter().rev() {
        if stm.pattern.iter().any(|binding| tags.contains(&binding.name.tag)) {
            tags.extend(stm.pattern.iter().map(|binding| binding.name.tag));
            stm.pattern
                .iter()
                .for_each(|binding| for_each_name(&binding.ty, |size| _ = tags.insert(size.tag)));
        }
    }
    let is_promoted = |stm: &mut Arc<Stm>| stm.pattern.iter().any(|binding| tags.contains(&binding.name.tag));
    let mut promoted =
        function.body.stms.extract_if(.., is_promoted).flat_map(|stm| stm.pattern.clone()).collect_vec();
    let has_values = |binding: &Binding| binding.ty.element().is_some_and(|it| it != PrimType::Unit);
    promoted.iter().all(has_values).then_some(())?;
    let mut new = specimen.clone();
    if let Some(input) = &mut new.input {
        let probe = returning(specimen, &promoted.iter().map(|binding| binding.name.tag).collect_vec())?;
        let (runnable, entry) = (probe.dump().runnable.ok()?, &function.entry.as_ref()?.name);
        let values =
            Trial::new(&runnable, entry, probe.arguments()?, WORK_FOR_MADE_UP_INPUT, watcher).ok()?.expected;
        promoted.iter().zip(values).for_each(|(binding, value)| input.set(binding.name.tag, value.unpack()));
    }
    let consumed = Aliasing::of(&function.body, &SignatureTable::new(&specimen.program)).consumption();
    promoted.iter_mut().for_each(|it| it.ty.unique = it.ty.is_array() && consumed.contains(it.name));
    Arc::make_mut(&mut function.signature).params.extend(promoted);
    rebuilt(&new, function)
}

fn top_level(function: &Function) -> impl Iterator<Item = &Binding> {
    function.signature.params.iter().chain(function.body.stms.iter().flat_map(|stm| &stm.pattern))
}

/// A size that only the body knows becomes a result too, before the values.
fn with_results(specimen: &Specimen, values: &[Operand]) -> Option<Specimen> {
    let mut function = (**only(specimen)?).clone();
    let constants = specimen.program.consts.iter().flat_map(|stm| &stm.pattern);
    let scope: TagMap<Type> =
        top_level(&function).chain(constants).map(|it| (it.name.tag, it.ty.clone())).collect();
    let types = values
        .iter()
        .map(|value| operand_type(value, &|name| scope.get(&name.tag).cloned().unwrap_or(Type::MISSING)));
    let types = types.map(|ty| ty.memory().is_none().then(|| ty.plain())).collect::<Option<Vec<Type>>>()?;
    let is_local = |size: &Operand| {
        function.body.stms.iter().flat_map(|stm| &stm.pattern).any(|it| *size == it.name.into())
    };
    let sizes = types.iter().flat_map(Type::shape).copied().filter(is_local).unique().collect_vec();
    let existential = |size: Operand| {
        sizes.iter().position(|it| *it == size).map_or(size, |at| Operand::Ext(at as _, Part::WHOLE))
    };
    let returns = types.iter().map(|ty| Type { unique: ty.is_array(), ..ty.map_sizes(&existential) });
    Arc::make_mut(&mut function.signature).returns =
        sizes.iter().map(|_| Type::I64).chain(returns).map(ReturnType::from).collect();
    function.body.results = sizes.iter().chain(values).map(|&value| value.into()).collect();
    let header = function.entry.as_mut()?;
    header.results = types.iter().map(entry_type).collect::<Option<_>>()?;
    header.results_in_braces |= values.len() > 1;
    rebuilt(specimen, function)
}

/// Writes the header's parameters anew, and lets results alias what they may.
fn rebuilt(specimen: &Specimen, mut function: Function) -> Option<Specimen> {
    let Signature { params, returns, .. } = Arc::make_mut(&mut function.signature);
    let sizes: TagSet =
        params.iter().flat_map(|it| it.ty.shape()).filter_map(|size| Some(size.as_var()?.tag)).collect();
    let is_context = |param: &Binding| param.ty.is_mem() || sizes.contains(&param.name.tag);
    params.sort_by_key(|param| !is_context(param));
    let field = |(index, param): (usize, &Binding)| {
        Some(Field { name: format!("x{index}").as_str().into(), ty: entry_type(&param.ty)? })
    };
    function.entry.as_mut()?.params =
        params.iter().filter(|param| !is_context(param)).enumerate().map(field).collect::<Option<_>>()?;
    let arrays = params.iter().positions(|it| it.ty.is_array() && !it.ty.unique).collect_vec();
    let has_unique_results = returns.iter().any(|result| result.ty.unique);
    let with = |keeps_unique: bool| {
        let (mut new, mut function) = (specimen.clone(), function.clone());
        let returns = &mut Arc::make_mut(&mut function.signature).returns;
        returns.iter_mut().for_each(|result| result.ty.unique &= keeps_unique);
        let shared = returns.iter().positions(|it| it.ty.is_array() && !it.ty.unique).collect_vec();
        for &index in &shared {
            (returns[index].param_aliases, returns[index].result_aliases) = (arrays.clone(), shared.clone());
        }
        let header = function.entry.iter_mut().flat_map(|header| &mut header.results);
        header.for_each(|result| result.unique &= keeps_unique);
        let position = new.program.functions.iter().position(|it| it.name() == function.name())?;
        new.program.functions[position] = function.into();
        Some(new)
    };
    with(true).filter(|it| !has_unique_results || it.is_well_typed()).or_else(|| with(false))
}

fn entry_type(ty: &Type) -> Option<EntryType> {
    let value = ValueType { element: ty.element()?, unsigned: false, rank: ty.rank() };
    Some(EntryType { kind: EntryTypeKind::Value(value), unique: ty.unique, part: Part::WHOLE })
}
