//! Which variables of a kernel may differ between neighbouring threads that are in the same iteration of each loop.

use ir::traverse::for_each_body;
use ir::*;

pub(super) fn varying(body: &Body, indices: &[Name]) -> TagSet {
    let mut pending: Vec<Tag> = indices.iter().map(|index| index.tag).collect();
    let mut dependents = TagMap::<Vec<Tag>>::default();
    for_each_statement(body, |stm| {
        // Each thread gets a block of its own.
        if let Some(Op::Alloc { .. }) = stm.exp.as_op() {
            pending.extend(stm.pattern.iter().map(|block| block.name.tag));
        }
        for_each_dependency(stm, &mut |dependent, operand| {
            if let Operand::Var(name) = operand {
                dependents.entry(name.tag).or_default().push(dependent.name.tag);
            }
        });
    });
    let mut varying = TagSet::default();
    while let Some(tag) = pending.pop() {
        varying.insert(tag);
        pending.extend(dependents.remove(&tag).unwrap_or_default());
    }
    varying
}

fn for_each_dependency(stm: &Stm, depends: &mut dyn FnMut(&Binding, Operand)) {
    match &stm.exp {
        Exp::Match(match_) => {
            for body in match_.bodies() {
                stm.pattern.iter().zip(body.values()).for_each(|(result, value)| depends(result, value));
            }
            for result in &stm.pattern {
                match_.scrutinees.iter().for_each(|&scrutinee| depends(result, scrutinee));
            }
        }
        Exp::Loop(loop_) => {
            let (LoopForm::For { bound: limit, .. } | LoopForm::While(limit)) = loop_.form;
            let values = loop_.inits.iter().zip(loop_.body.values());
            for ((param, result), (&init, next)) in loop_.params.iter().zip(&stm.pattern).zip(values) {
                depends(param, init);
                depends(param, next);
                depends(result, param.name.into());
                depends(result, limit);
            }
        }
        exp => {
            let operands = free_names(exp);
            let mut on_all =
                |binding: &Binding| operands.iter().for_each(|&name| depends(binding, name.into()));
            stm.pattern.iter().for_each(&mut on_all);
            for_each_body(exp, |scope, _| scope.binders().for_each(&mut on_all));
        }
    }
}
