//! Copies a block so that one thread runs all of it, in one function. Passes that reshape a whole nest start from such a copy.

use itertools::Itertools;

use super::tidy;
use crate::code::{Argument, Block, Expr, For, Function, Hint, Index, Instr, Kind, Op, Order, Place};
use crate::walk::{Role, Substitution, count, for_each_block, is_larger, mentions};
use crate::writer::{Supply, Writer};

/// Calls stay once the copy has so many instructions, which also ends recursion.
const MOST_INSTRUCTIONS: usize = 3000;
const DEEPEST_CALL: usize = 4;

/// The loop with new variables, with one chunk for each loop inside, and with the bodies of `functions` for their calls.
pub(super) fn loop_(loop_: &For, functions: &[Function], supply: &Supply) -> For {
    let counter = supply.twin(loop_.counter);
    let mut copy = Substitution::of(loop_.counter, counter);
    let mut body = copy.copy(&loop_.body, supply);
    for _ in 0..DEEPEST_CALL {
        if is_larger(&body, MOST_INSTRUCTIONS) || !inline_calls(&mut body, functions, supply) {
            break;
        }
    }
    replace(&mut body, &mut |Instr { kind, origin }| {
        let mut out = Writer::new(supply, *origin);
        match kind {
            Kind::Let(count, Expr::Op(Op::Chunks, _)) => _ = out.bind(*count, Expr::Atom(1.into())),
            Kind::Share(share) => out.push_loop(
                share.chunk,
                [0.into(), share.count.into()],
                Order::Sequential,
                Hint::None,
                share.body.clone(),
            ),
            _ => return None,
        }
        Some(out.block)
    });
    tidy(&mut body, supply);
    For {
        counter,
        body,
        start: loop_.start.clone(),
        end: loop_.end.clone(),
        order: loop_.order.clone(),
        ..*loop_
    }
}

/// Gives each element of a copy its own load and store.
pub(super) fn expand_copies(block: &mut Block, supply: &Supply) {
    replace(block, &mut |Instr { kind, origin }| {
        let Kind::Copy { to, from, count } = kind else { return None };
        let (mut out, counter) = (Writer::new(supply, *origin), supply.var("i", ir::PrimType::I64));
        let at = |first: &Place| Place {
            pointer: first.pointer,
            index: first.index.clone() + Index::from(counter),
        };
        let element = out.define("element", to.pointer.ty, Expr::Load(at(from)));
        out.push(Kind::Store(at(to), element));
        let body = std::mem::take(&mut out.block);
        out.push_loop(counter, [0.into(), count.clone()], Order::INDEPENDENT, Hint::None, body);
        Some(out.block)
    });
}

/// Tells whether there was one.
fn inline_calls(block: &mut Block, functions: &[Function], supply: &Supply) -> bool {
    let mut added = 0;
    replace(block, &mut |instr| {
        let Kind::Call { function, results, args } = &instr.kind else { return None };
        let function = functions
            .get(*function)
            .filter(|it| !is_larger(&it.body, MOST_INSTRUCTIONS.saturating_sub(added)))?;
        added += 1 + count(&function.body);
        let mut call = Substitution::default();
        call.atoms
            .extend(function.results.iter().copied().zip_eq(results.iter().map(|&result| result.into())));
        for (&param, arg) in function.params.iter().zip_eq(args) {
            match arg {
                Argument::Scalar(atom) => _ = call.atoms.insert(param, *atom),
                Argument::Array(array) => _ = call.pointers.insert(param, array.first.clone()),
            }
        }
        // Counts of references to a parameter would be those of the argument's block, which may be borrowed.
        let counts_param = |var, role| role == Role::Escapes && call.pointers.contains_key(&var);
        (!mentions(&function.body, counts_param)).then(|| call.copy(&function.body, supply))
    });
    added > 0
}

fn replace(block: &mut Block, replacement: &mut dyn FnMut(&Instr) -> Option<Block>) {
    for_each_block(block, &mut |block| {
        *block = std::mem::take(block)
            .into_iter()
            .flat_map(|instr| replacement(&instr).unwrap_or_else(|| vec![instr]))
            .collect();
    });
}
