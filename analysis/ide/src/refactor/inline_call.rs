//! Puts the body of a function in place of a call.

use std::convert::Infallible;
use std::sync::Arc;

use ir::traverse::{Mapper, Rebuild, Scope, map_bodies};
use ir::*;
use itertools::Itertools;
use lower::Located;

use super::{Refusal, Site};
use crate::TextEdit;
use crate::fresh::FreshTags;

pub(super) struct Call<'a> {
    statement: Located<'a>,
    stm: &'a Stm,
    apply: &'a Apply,
    callee: &'a Function,
}

pub(super) fn find<'a>(site: &Site<'a>) -> Result<Call<'a>, Refusal> {
    let statement = site.statement_around(site.range);
    let Some((statement, stm @ Stm { exp: Exp::Apply(apply), .. })) =
        statement.and_then(|it| Some((it, &**it.stm()?)))
    else {
        return Err(Refusal::NotHere("there is no call here"));
    };
    site.expect_sound(statement.range())?;
    let callee = site.program().function(apply.function).ok_or(Refusal::NoBody(apply.function))?;
    if db::faults(site.db, site.file).unsound_functions.contains(&apply.function) {
        return Err(Refusal::FunctionErrors(apply.function));
    }
    Ok(Call { statement, stm, apply, callee })
}

pub(super) fn inline(site: &Site<'_>) -> Result<Vec<TextEdit>, Refusal> {
    let Call { statement, stm, apply, callee } = find(site)?;
    let mut tags = FreshTags::new(site.db, site.file);
    let mut builder = Builder::empty(tags.supply.clone(), site.dialect());
    builder.declare(&site.bindings_around(statement.range()).into_values().collect_vec());

    // The star of `*_res_5` was read as a mark, and must be written again.
    let mut apply = apply.clone();
    for arg in &mut apply.args {
        arg.value = arg.value.as_var().map_or(arg.value, |name| builder.spelling(name).into());
    }
    let arguments: Substitution =
        callee.signature.params.iter().zip(&apply.args).map(|(it, arg)| (it.name.tag, arg.value)).collect();
    for (param, arg) in callee.signature.params.iter().zip(&apply.args) {
        let mut ty = param.ty.clone();
        ty.substitute(&arguments);
        expect_same_memory(&builder, param.name, ty, arg.value)?;
    }

    let mut callee = callee.clone();
    if let Some(call) = &stm.provenance {
        add_to_provenance(&mut callee.body, call);
    }
    let mut body = simplify::inlined_body(&mut builder, stm, &apply, callee);
    let Ok(()) = body.rebuild(&mut FoldIndexFunctions);
    let (pattern, results) = take_over_names(&stm.pattern, &mut body);
    let (stms, outcome) = builder.collect(|builder| {
        body.stms.into_iter().for_each(|stm| builder.emit(stm));
        for (binding, result) in pattern.iter().zip(&results) {
            expect_same_memory(builder, binding.name, binding.ty.clone(), result.value)?;
        }
        builder.attribute_to(stm);
        builder.bind_results(&pattern, results, &stm.certs);
        Ok(())
    });
    outcome?;
    tags.supply = builder.tags;

    let printed = stms.iter().map(|stm| print::statement(stm, site.dialect())).join("\n");
    let mut edits = vec![site.replace(statement.syntax(), &printed)];
    edits.extend(site.needless_in(statement.range()).filter(|_| stms.is_empty()));
    edits.extend(tags.name_source_edit());
    Ok(edits)
}

/// Provenance is a chain of calls, with the outermost first.
fn add_to_provenance(body: &mut Body, call: &str) {
    for stm in &mut body.stms {
        let stm = Arc::make_mut(stm);
        stm.provenance = stm.provenance.take().map(|own| format!("{call}->{own}").into());
        map_bodies(&mut stm.exp, |_, body| add_to_provenance(body, call));
    }
}

/// Lets the statements that compute the results bind the names of the call, wherever the types allow.
/// Returns the rest of the pattern, and the results that it must be bound to.
fn take_over_names(pattern: &[Binding], body: &mut Body) -> (Vec<Binding>, Vec<BodyResult>) {
    let bindings = body.stms.iter().flat_map(|stm| &stm.pattern);
    let mut types: TagMap<Type> = bindings.map(|it| (it.name.tag, it.ty.clone())).collect();
    let mut names = Substitution::default();
    let mut rest = Vec::new();
    // The type of an array mentions sizes and blocks, so those get their names first.
    for (binding, result) in pattern.iter().zip(&body.results).sorted_by_key(|(it, _)| it.ty.is_array()) {
        let local = result.value.as_var().filter(|_| result.certs.is_empty());
        let fits = |local: &Name| {
            types.remove(&local.tag).is_some_and(|mut ty| {
                ty.substitute(&names);
                ty.kind == binding.ty.kind
            })
        };
        match local.filter(fits) {
            Some(local) => _ = names.insert(local.tag, binding.name.into()),
            None => rest.push((binding.clone(), result.clone())),
        }
    }
    body.substitute(&names);
    for binding in body.stms.iter_mut().flat_map(|stm| &mut Arc::make_mut(stm).pattern) {
        binding.name.substitute(&names);
    }
    let (pattern, mut results): (Vec<Binding>, Vec<BodyResult>) = rest.into_iter().unzip();
    results.substitute(&names);
    (pattern, results)
}

/// An array can stand for another only if both are said to be in the same place.
fn expect_same_memory(builder: &Builder, name: Name, ty: Type, value: Operand) -> Result<(), Refusal> {
    let place = |mut ty: Type| {
        let Ok(()) = FoldIndexFunctions.ty(&mut ty);
        ty.memory().cloned()
    };
    match value {
        Operand::Var(other) if place(ty) != place(builder.type_of(other)) => {
            Err(Refusal::OtherMemory(name, other))
        }
        _ => Ok(()),
    }
}

/// The compiler tells row-major strides by how they are written, so constant sizes must be multiplied out.
struct FoldIndexFunctions;

impl Mapper for FoldIndexFunctions {
    type Error = Infallible;

    fn ty(&mut self, ty: &mut Type) -> Result<(), Infallible> {
        if let TypeKind::Array(array) = &mut ty.kind
            && let Some(memory) = &mut Arc::make_mut(array).memory
        {
            let IndexFunction { offset, strides, .. } = &mut memory.index;
            strides.iter_mut().chain([offset]).for_each(|exp| *exp = exp.folded());
        }
        Ok(())
    }

    fn body(&mut self, _: Scope<'_>, body: &mut Body) -> Result<(), Infallible> {
        body.rebuild(self)
    }
}
