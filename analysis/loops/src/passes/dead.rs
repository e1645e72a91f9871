//! Drops the values that nothing uses, and the arrays that nothing reads.

use rustc_hash::FxHashSet;

use crate::code::{Block, Home, Kind, Var};
use crate::walk::{Role, for_each_var, with_role};

/// Each round frees what only the dead of the last one used.
const MOST_ROUNDS: usize = 4;

/// Gives the number of instructions that it drops.
pub(super) fn run(block: &mut Block) -> usize {
    (0..MOST_ROUNDS).map(|_| round(block)).take_while(|&dropped| dropped > 0).sum()
}

fn round(block: &mut Block) -> usize {
    let mut unread = with_role(block, Role::Binds);
    // Stores through such a pointer, and its release, concern other pointers too.
    unread.retain(|var| var.home() != Some(Home::Shared));
    for_each_var(block, &mut |var, role| {
        if matches!(role, Role::Reads | Role::Loads | Role::Escapes) {
            unread.remove(&var);
        }
    });
    let mut sweep = Sweep { unread, used: FxHashSet::default(), dropped: 0 };
    sweep.block(block);
    sweep.dropped
}

struct Sweep {
    /// Bound here, and read nowhere.
    unread: FxHashSet<Var>,
    /// By what stays of the later instructions.
    used: FxHashSet<Var>,
    dropped: usize,
}

impl Sweep {
    fn block(&mut self, block: &mut Block) {
        let before = block.len();
        block.reverse();
        block.retain_mut(|instr| self.keeps(&mut instr.kind));
        block.reverse();
        self.dropped += before - block.len();
    }

    fn keeps(&mut self, kind: &mut Kind) -> bool {
        kind.blocks_mut().into_iter().for_each(|nested| self.block(nested));
        let is_needed = match &*kind {
            Kind::Let(var, expr) => self.used.contains(var) || expr.may_fail(),
            Kind::Declare(var) | Kind::Alloc(var, _) | Kind::Literal(var, _) => self.used.contains(var),
            Kind::Assign(var, _) | Kind::SetLane { lanes: var, .. } | Kind::Release(var) => {
                !self.unread.contains(var)
            }
            Kind::Store(to, _) | Kind::Copy { to, .. } => !self.unread.contains(&to.pointer),
            Kind::If(..) | Kind::For(_) => kind.blocks().iter().any(|nested| !nested.is_empty()),
            _ => true,
        };
        if is_needed {
            kind.for_each_var(&mut |var, _| _ = self.used.insert(var));
        }
        is_needed
    }
}
