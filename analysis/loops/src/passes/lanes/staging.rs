//! Copies a row that an iteration reads many times into a private array. A strip then gathers its elements only once.
//!
//! That is right if the loops around the read are sure to reach it, and nothing in the iteration writes to the row.

use ir::prim::BinKind;
use rustc_hash::FxHashSet;

use crate::code::{Block, Expr, For, Hint, Home, Index, Instr, Kind, Order, Place, Var};
use crate::walk::{Role, Substitution, any_instr, with_role};
use crate::writer::{Supply, Writer, Writes};

pub(super) fn run(loop_: &mut For, supply: &Supply) {
    let (changing, stored) = (loop_.changing(), with_role(&loop_.body, Role::Stores));
    Stager { counter: loop_.counter, changing, stored, supply }.block(&mut loop_.body);
}

struct Stager<'a> {
    counter: Var,
    /// What differs between iterations.
    changing: FxHashSet<Var>,
    stored: FxHashSet<Var>,
    supply: &'a Supply,
}

impl Stager<'_> {
    fn block(&self, block: &mut Block) {
        for mut instr in std::mem::take(block) {
            let mut out = Writer::new(self.supply, instr.origin);
            if let Kind::For(outer) = &mut instr.kind
                && !any_instr(&outer.body, &mut may_stop)
            {
                self.descend(outer, &outer.changing(), &[], &mut out);
            }
            instr.kind.blocks_mut().into_iter().for_each(|nested| self.block(nested));
            block.extend(out.block.into_iter().chain([instr]));
        }
    }

    /// `out` comes before the outermost of some loops, in which the `inner` variables change. `around` has the bounds of those
    /// that this one is in.
    fn descend(&self, loop_: &mut For, inner: &FxHashSet<Var>, around: &[[Index; 2]], out: &mut Writer<'_>) {
        let bounds = [loop_.start.clone(), loop_.end.clone()];
        if bounds.iter().flat_map(Index::variables).any(|var| inner.contains(&var)) {
            return;
        }
        let is_whole_row = bounds[0].is(0) && bounds[1].variables().all(|var| !self.changing.contains(&var));
        for Instr { kind, .. } in &mut loop_.body {
            match kind {
                Kind::For(nested) => {
                    self.descend(nested, inner, &[around, std::slice::from_ref(&bounds)].concat(), out)
                }
                Kind::Let(_, Expr::Load(from))
                    if is_whole_row && !around.is_empty() && self.is_row(from, loop_.counter, inner) =>
                {
                    let row = stage(from, loop_.counter, &bounds[1], around, out);
                    *from = Place { pointer: row, index: loop_.counter.into() };
                }
                _ => {}
            }
        }
    }

    /// Whether the place follows this counter alone in the inner loops, and lies far from that of the next iteration.
    fn is_row(&self, Place { pointer, index }: &Place, counter: Var, inner: &FxHashSet<Var>) -> bool {
        let others = || index.variables().filter(|&var| var != counter);
        let is_dense = others().all(|var| var == self.counter || !self.changing.contains(&var))
            && index.stride(self.counter).is_some_and(|stride| stride.is(0) || stride.is(1));
        let is_unchanged =
            !self.changing.contains(pointer) && self.stored.iter().all(|it| !it.may_overlap(*pointer));
        index.variables().any(|var| var == counter)
            && others().all(|var| !inner.contains(&var))
            && !is_dense
            && is_unchanged
    }
}

fn stage(from: &Place, counter: Var, length: &Index, around: &[[Index; 2]], out: &mut Writer<'_>) -> Var {
    let (row, position) =
        (out.supply.var("row", from.pointer.ty).pointing_to(Home::Heap), out.supply.twin(counter));
    out.push(Kind::Alloc(row, vec![length.clone()]));
    let mut tests = Vec::new();
    for bounds in around {
        let [start, end] = bounds.each_ref().map(|bound| out.index("bound", bound));
        tests.push(out.binary(BinKind::SLt, start, end));
    }
    let is_reached = out.all(tests);
    out.when(is_reached, |out| {
        let mut body = out.nested(|out| {
            let element = out.define("element", row.ty, Expr::Load(from.clone()));
            out.push(Kind::Store(Place { pointer: row, index: counter.into() }, element));
        });
        Substitution::of(counter, position).apply_throughout(&mut body);
        out.push_loop(position, [0.into(), length.clone()], Order::INDEPENDENT, Hint::None, body);
    });
    row
}

/// Whether what follows it may never run.
fn may_stop(kind: &Kind) -> bool {
    kind.may_fail() || matches!(kind, Kind::While(..))
}
