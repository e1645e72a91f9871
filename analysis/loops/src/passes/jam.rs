//! Unrolls the loop over the rows of a nest, and jams the copies of its inner loops together.
//!
//! In a product of matrices, several rows then share each load from the second, and their sums overlap in time. That is right
//! if the rows are independent, nothing in them can fail, and their inner loops have the same bounds.

use ir::PrimType;
use ir::prim::BinKind;
use rustc_hash::FxHashSet;

use super::flatten;
use crate::code::{Atom, Block, Expr, For, Hint, Index, Instr, Kind, Var};
use crate::walk::{Role, Substitution, any_instr, is_larger, mentions, replace_loops, with_role};
use crate::writer::{Supply, Writer, Writes};

const ROWS: i64 = 8;
/// With chunks for threads, and without.
const MOST_INSTRUCTIONS: [usize; 2] = [120, 32];

pub(super) fn run(body: &mut Block, supply: &Supply) -> usize {
    let mut count = 0;
    replace_loops(body, &mut |loop_, origin| {
        let jammed = unroll(loop_, Writer::new(supply, origin))?;
        count += 1;
        Some(jammed)
    });
    count
}

fn unroll(loop_: &For, mut out: Writer<'_>) -> Option<Block> {
    let is_long = loop_.trip_count().is_none_or(|count| count >= ROWS);
    (is_long
        && !is_larger(&loop_.body, MOST_INSTRUCTIONS[0])
        && !loop_.is_innermost()
        && loop_.is_independent())
    .then_some(())?;
    let rows = flatten::loop_(loop_, &[], out.supply);
    (!is_larger(&rows.body, MOST_INSTRUCTIONS[1])).then_some(())?;
    let group = out.supply.var("group", PrimType::I64);
    let row = |number: i64| loop_.start.clone() + &Index::from(group) * &ROWS.into() + number.into();
    let mut counters = Vec::new();
    let mut body = out.nested(|out| counters.extend((0..ROWS).map(|number| out.index("row", &row(number)))));
    let mut jam = Jam::new(rows.counter, &counters, out.supply);
    body.extend(jam.block(&rows.body, &[]).filter(|_| jam.pays)?);

    let groups = match loop_.trip_count() {
        Some(count) => (count / ROWS).into(),
        None => {
            let [start, end] = [&loop_.start, &loop_.end].map(|bound| out.index("bound", bound));
            let end = out.binary(BinKind::SMax, start, end);
            let count = out.binary(BinKind::Sub, end, start);
            Index::from(out.binary(BinKind::SQuot, count, ROWS))
        }
    };
    let rest = For { start: loop_.start.clone() + &groups * &ROWS.into(), hint: Hint::Rest, ..loop_.clone() };
    out.push_loop(group, [0.into(), groups], loop_.order.clone(), Hint::None, body);
    if rest.trip_count() != Some(0) {
        out.push(Kind::For(Box::new(rest)));
    }
    Some(out.block)
}

/// The block for each of several values of a variable, with one copy of its counted loops for all.
pub(super) fn together(block: &Block, var: Var, values: &[Atom], supply: &Supply) -> Option<Block> {
    Jam::new(var, values, supply).block(block, &[])
}

struct Jam<'a> {
    supply: &'a Supply,
    /// For each row, its variables.
    copies: Vec<Substitution>,
    /// The variables that differ between rows.
    varying: FxHashSet<Var>,
    /// Whether the rows share a load in a loop with a running value, inside a parallel loop that the load follows.
    pays: bool,
}

impl<'a> Jam<'a> {
    fn new(var: Var, values: &[Atom], supply: &'a Supply) -> Jam<'a> {
        let copies = values.iter().map(|&value| Substitution::of(var, value)).collect();
        Jam { supply, copies, varying: [var].into_iter().collect(), pays: false }
    }

    /// `around` are the inner loops that the block is in.
    fn block(&mut self, block: &Block, around: &[&For]) -> Option<Block> {
        let mut jammed = Block::new();
        for instr in block {
            let mut varies = false;
            instr.kind.for_each_var(&mut |var, _| varies |= self.varying.contains(&var));
            let alone = std::slice::from_ref(instr);
            match &instr.kind {
                Kind::For(inner) if !varies && !inner.is_over_lanes() => {
                    let body = self.block(&inner.body, &[around, &[inner]].concat())?;
                    jammed.push(Instr {
                        kind: Kind::For(Box::new(For { body, ..(**inner).clone() })),
                        ..*instr
                    });
                }
                _ if any_instr(alone, &mut |kind| !is_plain(kind)) => return None,
                Kind::Let(_, expr) if !varies => {
                    if let (Expr::Load(_), [.., columns, sum]) = (expr, around) {
                        self.pays |= columns.carried().is_some()
                            && !sum.is_independent()
                            && [columns, sum].iter().all(|it| mentions(alone, |var, _| var == it.counter));
                    }
                    jammed.push(instr.clone());
                }
                _ => {
                    self.varying.extend(with_role(alone, Role::Binds));
                    jammed.extend(self.copies.iter_mut().flat_map(|copy| copy.copy(alone, self.supply)));
                }
            }
        }
        Some(jammed)
    }
}

fn is_plain(kind: &Kind) -> bool {
    match kind {
        Kind::Let(_, expr) => !expr.may_fail(),
        Kind::Declare(var) => var.home().is_none(),
        Kind::For(loop_) => loop_.is_over_lanes(),
        _ => matches!(
            kind,
            Kind::Assign(..) | Kind::Store(..) | Kind::If(..) | Kind::SetLane { .. } | Kind::Abandon(_)
        ),
    }
}
