//! Finds the variables that cross into the code that becomes functions of its own: chunks, and the pieces of huge blocks.
//!
//! cc's time grows faster than the size of a function, so a huge block is cut between instructions.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::code::{Block, Home, Instr, Kind, Piece, Pieces, Program, Var};
use crate::walk::{Role, count, for_each_var};

/// A block that weighs more is cut. An instruction weighs 1.
const HEAVIEST_BLOCK: usize = 4000;
/// A piece ends with the instruction that brings it to this weight. Its loads and stores cost cc the square of their number.
const PIECE_WEIGHT: usize = 250;
const LOOP_WEIGHT: usize = 20;

pub(super) fn run(program: &mut Program) {
    let outliner = Outliner { globals: program.globals.iter().copied().collect() };
    program.for_each_body(|body, _| _ = outliner.block(body));
}

struct Outliner {
    globals: FxHashSet<Var>,
}

/// The local variables of some instructions.
#[derive(Default)]
struct Locals {
    bound: BTreeSet<Var>,
    free: BTreeSet<Var>,
    assigned: BTreeSet<Var>,
}

impl Outliner {
    /// Gives the weight that stays in the function.
    fn block(&self, block: &mut Block) -> usize {
        let weights: Vec<usize> = block.iter_mut().map(|instr| self.instr(&mut instr.kind)).collect();
        let total = weights.iter().sum();
        if total <= HEAVIEST_BLOCK {
            return total;
        }
        let origin = block[0].origin;
        let (mut bodies, mut room) = (Vec::<Block>::new(), 0);
        for (instr, weight) in std::mem::take(block).into_iter().zip(weights) {
            // Such an array would end with its piece.
            if matches!(instr.kind, Kind::Alloc(pointer, _) if pointer.home() == Some(Home::Stack)) {
                block.push(instr);
                continue;
            }
            match bodies.last_mut().filter(|_| room > 0) {
                Some(body) => body.push(instr),
                None => {
                    bodies.push(vec![instr]);
                    room = PIECE_WEIGHT;
                }
            }
            room = room.saturating_sub(weight);
        }
        let weight = bodies.len();
        block.push(Instr { kind: Kind::Pieces(Box::new(self.pieces(bodies))), origin });
        weight
    }

    fn instr(&self, kind: &mut Kind) -> usize {
        if let Kind::Lanes(_, body) = kind {
            return count(body);
        }
        let inside: usize = kind.blocks_mut().into_iter().map(|nested| self.block(nested)).sum();
        if let Kind::Share(share) = kind {
            share.captures =
                self.locals(&share.body).free.into_iter().filter(|&var| var != share.chunk).collect();
            return LOOP_WEIGHT;
        }
        1 + inside + if kind.repeats() { LOOP_WEIGHT } else { 0 }
    }

    fn pieces(&self, bodies: Vec<Block>) -> Pieces {
        let locals: Vec<Locals> = bodies.iter().map(|body| self.locals(body)).collect();
        let union = |of: fn(&Locals) -> &BTreeSet<Var>| {
            locals.iter().flat_map(of).copied().collect::<BTreeSet<Var>>()
        };
        let (frame, bound, assigned) =
            (union(|it| &it.free), union(|it| &it.bound), union(|it| &it.assigned));
        let piece = |(body, Locals { bound, free, assigned }): (Block, &Locals)| Piece {
            body,
            loads: free.iter().copied().collect(),
            stores: bound.union(assigned).copied().filter(|var| frame.contains(var)).collect(),
        };
        Pieces {
            inputs: frame.difference(&bound).copied().collect(),
            outputs: assigned.difference(&bound).copied().collect(),
            pieces: bodies.into_iter().zip(&locals).map(piece).collect(),
            frame: frame.into_iter().collect(),
        }
    }

    fn locals(&self, block: &Block) -> Locals {
        let mut locals = Locals::default();
        for_each_var(block, &mut |var, role| match role {
            Role::Binds => _ = locals.bound.insert(var),
            _ if self.globals.contains(&var) || locals.bound.contains(&var) => {}
            _ => {
                locals.free.insert(var);
                locals.assigned.extend((role == Role::Assigns).then_some(var));
            }
        });
        locals
    }
}
