//! Groups the variables that may share memory. A group that is too large only costs a fusion.

use ir::*;
use petgraph::unionfind::UnionFind;

pub(super) struct Aliases(TagMap<Tag>);

impl Aliases {
    pub(super) fn of(body: &Body) -> Aliases {
        let mut pairs: Vec<[Tag; 2]> = Vec::new();
        for_each_statement(body, |stm| {
            for group in groups(stm) {
                pairs.extend(group.windows(2).map(|pair| [pair[0].tag, pair[1].tag]));
            }
        });
        let mut tags = pairs.concat();
        tags.sort_unstable();
        tags.dedup();
        let indices: TagMap<usize> = tags.iter().copied().zip(0..).collect();
        let mut sets = UnionFind::new(tags.len());
        pairs.iter().for_each(|[a, b]| _ = sets.union(indices[a], indices[b]));
        Aliases(tags.iter().zip(sets.into_labeling()).map(|(&tag, root)| (tag, tags[root])).collect())
    }

    /// The same for all variables of a group.
    pub(super) fn memory(&self, tag: Tag) -> Tag {
        self.0.get(&tag).copied().unwrap_or(tag)
    }
}

fn groups(stm: &Stm) -> Vec<Vec<Name>> {
    let arrays = || stm.pattern.iter().enumerate().filter(|(_, binding)| !binding.ty.is_prim());
    let group = |binding: &Binding, others: &mut dyn Iterator<Item = Operand>| -> Vec<Name> {
        others.filter_map(|other| other.as_var()).chain([binding.name]).collect()
    };
    match &stm.exp {
        Exp::Match(match_) => arrays()
            .map(|(index, binding)| group(binding, &mut match_.bodies().map(|arm| arm.results[index].value)))
            .collect(),
        Exp::Loop(loop_) => {
            let shared = arrays().filter(|&(index, _)| !loop_.params[index].ty.unique);
            let through = |(index, binding): (usize, &Binding)| {
                let param = loop_.params[index].name.into();
                group(binding, &mut [param, loop_.inits[index], loop_.body.results[index].value].into_iter())
            };
            shared.map(through).collect()
        }
        Exp::WithAcc(with_acc) => {
            let others = with_acc.lambda.body.values().skip(with_acc.inputs.len());
            let bindings = &stm.pattern[stm.pattern.len() - others.len()..];
            let pairs = bindings.iter().zip(others).filter(|(binding, _)| !binding.ty.is_prim());
            pairs.map(|(binding, value)| group(binding, &mut std::iter::once(value))).collect()
        }
        Exp::Op(op) if matches!(**op, Op::Soac(_)) => Vec::new(),
        _ if arrays().next().is_none() => Vec::new(),
        exp => vec![arrays().map(|(_, binding)| binding.name).chain(aliased_operands(exp)).collect()],
    }
}
