//! What crosses the boundary of some statements, and the signature of a function that they are the body of.

use std::sync::Arc;

use ir::*;
use itertools::Itertools;

use crate::refactor::Refusal;

/// In both lists the blocks and sizes that the types mention come first.
pub(super) struct Boundary {
    pub(super) params: Vec<Binding>,
    pub(super) results: Vec<Binding>,
}

impl Boundary {
    /// Only the variables in `outer` need to be passed. `used` is what later code mentions.
    pub(super) fn new(
        stms: &[Arc<Stm>],
        outer: &TagMap<Binding>,
        used: &TagSet,
    ) -> Result<Boundary, Refusal> {
        let bound = stms.iter().flat_map(|stm| &stm.pattern);
        let own: TagMap<Binding> = bound.clone().map(|binding| (binding.name.tag, binding.clone())).collect();
        let results = with_context(bound.map(|it| it.name).filter(|name| used.contains(&name.tag)), &own);
        if results.is_empty() {
            return Err(Refusal::NotHere("nothing that these statements bind is used afterwards"));
        }
        let params = with_context(free_names(stms).into_iter(), outer);
        match params.iter().chain(&results).find(|binding| binding.ty.is_acc()) {
            Some(accumulator) => Err(Refusal::Accumulator(accumulator.name)),
            None => Ok(Boundary { params, results }),
        }
    }

    /// The parameters have the names of the arguments.
    pub(super) fn signature(
        &self,
        name: Symbol,
        consumption: &Consumption,
        aliases: &Aliasing,
    ) -> Result<Signature, Refusal> {
        let param = |binding: &Binding| {
            let unique = binding.ty.is_array() && consumption.contains(binding.name);
            Binding::new(binding.name, Type { unique, ..binding.ty.clone() })
        };
        let params = self.params.iter().map(param).collect_vec();
        expect_unshared(&params, aliases)?;
        Ok(Signature { name, name_part: Part::WHOLE, returns: self.returns(&params, aliases), params })
    }

    fn returns(&self, params: &[Binding], aliases: &Aliasing) -> Vec<ReturnType> {
        let positions: TagMap<usize> = params.iter().map(|param| param.name.tag).zip(0..).collect();
        let existentials: Substitution = self
            .results
            .iter()
            .zip(0..)
            .map(|(it, index)| (it.name.tag, Operand::Ext(index, Part::WHOLE)))
            .collect();
        let of_result = |result: &Binding| sources(aliases, result, |tag| positions.contains_key(&tag));
        let sources = self.results.iter().map(of_result).collect_vec();
        let holders =
            sources.iter().zip(0..).flat_map(|(own, index)| own.iter().map(move |&tag| (tag, index)));
        let holders = holders.into_group_map();
        let return_type = |(result, own): (&Binding, &TagSet)| {
            let shared = own.iter().filter_map(|tag| positions.get(tag).copied());
            let param_aliases = shared.filter(|&position| !params[position].ty.unique).sorted().collect_vec();
            let sharers: Vec<usize> =
                own.iter().flat_map(|tag| &holders[tag]).copied().sorted().dedup().collect();
            let unique = result.ty.is_array() && param_aliases.is_empty() && sharers.len() == 1;
            let mut ty = Type { unique, ..result.ty.clone() };
            ty.substitute(&existentials);
            self.name_space(&mut ty);
            ReturnType { ty, param_aliases, result_aliases: if unique { Vec::new() } else { sharers } }
        };
        self.results.iter().zip(&sources).map(return_type).collect()
    }

    /// An array in a block that is returned with it says which space that is in.
    fn name_space(&self, ty: &mut Type) {
        if let TypeKind::Array(array) = &mut ty.kind
            && let Some(memory) = &mut Arc::make_mut(array).memory
            && let Operand::Ext(index, _) = memory.block
            && let TypeKind::Mem(space) = &self.results[index as usize].ty.kind
        {
            memory.space = space.clone();
        }
    }
}

/// The bindings of those `names` that `bindings` has, after those that their types mention.
fn with_context(names: impl Iterator<Item = Name>, bindings: &TagMap<Binding>) -> Vec<Binding> {
    let named = names.filter_map(|name| bindings.get(&name.tag)).collect_vec();
    let mentioned = named.iter().flat_map(|binding| free_names(&binding.ty));
    let context = mentioned.filter_map(|name| bindings.get(&name.tag)).sorted_by_key(|it| !it.ty.is_mem());
    context.chain(named.iter().copied()).unique_by(|binding| binding.name.tag).cloned().collect()
}

/// Only arrays have aliases in a signature.
fn sources(aliases: &Aliasing, binding: &Binding, stops: impl Fn(Tag) -> bool) -> TagSet {
    if binding.ty.is_array() { aliases.sources(binding.name.tag, stops) } else { TagSet::default() }
}

/// A function takes for granted that nothing else reaches what it consumes.
fn expect_unshared(params: &[Binding], aliases: &Aliasing) -> Result<(), Refusal> {
    let mut holders: TagMap<&Binding> = TagMap::default();
    for param in params {
        for source in sources(aliases, param, |_| false) {
            match holders.insert(source, param) {
                Some(other) if param.ty.unique => return Err(Refusal::ConsumesAlias(param.name, other.name)),
                Some(other) if other.ty.unique => return Err(Refusal::ConsumesAlias(other.name, param.name)),
                _ => {}
            }
        }
    }
    Ok(())
}
