//! Makes a program smaller while the same stage still goes wrong.

use std::sync::Arc;

use futhark_ir_generate::{ARBITRARY, Sample};
use ir::*;
use simplify::Pass;

use crate::compare::{Culprit, Problem, compare};

pub(crate) fn shrink(sample: &mut Sample, passes: &[Pass], problem: &mut Problem) {
    if problem.culprit == Culprit::Generator {
        return;
    }
    let mut targets = Vec::new();
    for_each_statement(&sample.program, |stm| targets.push(stm.clone()));
    for target in targets.iter().rev().cycle().take(2 * targets.len()) {
        for replacement in [Some(Vec::new()), zeros(target)].into_iter().flatten() {
            let mut program = sample.program.clone();
            replace(&mut program.consts, target, &replacement);
            for function in &mut program.functions {
                replace(&mut Arc::make_mut(function).body.stms, target, &replacement);
            }
            if program == sample.program {
                continue;
            }
            let smaller = Sample { program, entry: sample.entry.clone(), inputs: sample.inputs.clone() };
            if let Some(found) = compare(&smaller, passes).err().filter(|it| it.culprit == problem.culprit) {
                (*sample, *problem) = (smaller, found);
            }
        }
    }
}

/// Statements that bind the same variables to zeros, if any value will do.
fn zeros(stm: &Stm) -> Option<Vec<Arc<Stm>>> {
    let zero = |binding: &Binding| {
        let element = binding.ty.element().filter(|_| binding.name.base.as_str() == ARBITRARY)?;
        let exp = match (binding.ty.shape(), Scalar::zero(element).into()) {
            ([], zero) => Exp::Operand(zero),
            (shape, zero) => Exp::Replicate(shape.to_vec(), zero),
        };
        Some(Arc::new(Stm { certs: stm.certs.clone(), ..Stm::new(vec![binding.clone()], exp) }))
    };
    stm.pattern.iter().map(zero).collect()
}

fn replace(stms: &mut Vec<Arc<Stm>>, target: &Stm, replacement: &[Arc<Stm>]) {
    if let Some(position) = stms.iter().position(|stm| stm.pattern == target.pattern) {
        stms.splice(position..=position, replacement.iter().cloned());
        return;
    }
    for stm in stms.iter_mut().filter(|stm| stm.exp.has_bodies()) {
        traverse::map_bodies(&mut Arc::make_mut(stm).exp, |_, body| {
            replace(&mut body.stms, target, replacement)
        });
    }
}
