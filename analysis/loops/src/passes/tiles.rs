//! Transposes in squares, each of which stays in the cache while it is read by columns and written by rows.
//!
//! That is right if both loops are independent and the inner one has fixed bounds.

use ir::PrimType;
use ir::prim::BinKind;

use crate::code::{Block, Expr, For, Hint, Index, Instr, Kind, Order, Place, Var};
use crate::walk::replace_loops;
use crate::writer::{Supply, Writer, Writes};

const SIDE: i64 = 16;

pub(super) fn run(body: &mut Block, supply: &Supply) -> usize {
    let mut count = 0;
    replace_loops(body, &mut |rows, origin| {
        let [Instr { kind: Kind::For(columns), .. }] = &rows.body[..] else { return None };
        is_transposition(rows, columns).then_some(())?;
        let mut out = Writer::new(supply, origin);
        for_each_stretch(&mut out, rows, |out, row_bounds| {
            for_each_stretch(out, columns, |out, bounds| {
                let body = columns.body.clone();
                let row = out.nested(|out| {
                    out.push_loop(columns.counter, bounds, Order::INDEPENDENT, Hint::None, body)
                });
                out.push_loop(rows.counter, row_bounds, Order::INDEPENDENT, Hint::None, row);
            });
        });
        count += 1;
        Some(out.block)
    });
    count
}

fn is_transposition(rows: &For, columns: &For) -> bool {
    let [Instr { kind: Kind::Let(_, Expr::Load(from)), .. }, Instr { kind: Kind::Store(to, _), .. }] =
        &columns.body[..]
    else {
        return false;
    };
    let is_dense =
        |place: &Place, counter: Var| place.index.stride(counter).is_some_and(|stride| stride.is(1));
    let is_fixed = |bound: &Index| bound.variables().all(|var| var != rows.counter);
    [rows, columns].iter().all(|it| it.is_independent() && it.trip_count().is_none_or(|count| count > SIDE))
        && is_fixed(&columns.start)
        && is_fixed(&columns.end)
        && is_dense(from, rows.counter)
        && is_dense(to, columns.counter)
}

fn for_each_stretch<'a>(out: &mut Writer<'a>, loop_: &For, inside: impl FnOnce(&mut Writer<'a>, [Index; 2])) {
    let [start, end] = [&loop_.start, &loop_.end].map(|bound| out.index("bound", bound));
    let (count, tile) = (out.binary(BinKind::Sub, end, start), out.supply.var("tile", PrimType::I64));
    let tiles = out.binary(BinKind::SDivUp, count, SIDE);
    let body = out.nested(|out| {
        let first = loop_.start.clone() + &Index::from(tile) * &SIDE.into();
        let whole = out.index("end", &(first.clone() + SIDE.into()));
        let last = out.binary(BinKind::SMin, whole, end);
        inside(out, [first, last.into()]);
    });
    out.push_loop(tile, [0.into(), tiles.into()], Order::INDEPENDENT, Hint::None, body);
}
