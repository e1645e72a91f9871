//! Loads or stores a whole row of small integers, such as the bytes of a pixel, as one word. Targets are little-endian.

use ir::prim::{BinKind, ConvKind};
use ir::{PrimType, Scalar};
use itertools::Itertools;

use crate::code::{Atom, Block, Expr, For, Hint, Index, Instr, Kind, Op, Place, Var};
use crate::walk::replace_loops;
use crate::writer::{Supply, Writer};

const HALF_BITS: i64 = 32;

pub(super) fn run(strip: &mut Block, supply: &Supply) {
    replace_loops(strip, &mut |loop_, origin| {
        let (row, mut out) = (Row::of(loop_)?, Writer::new(supply, origin));
        if row.is_store {
            row.store(&mut out);
        } else {
            row.load(&mut out);
        }
        Some(out.block)
    });
}

struct Row {
    first: Place,
    /// The lanes of each field, in order.
    fields: Vec<Var>,
    word: PrimType,
    is_store: bool,
}

impl Row {
    fn of(loop_: &For) -> Option<Row> {
        (loop_.hint == Hint::Fields).then_some(())?;
        let access = |pair: &[Instr]| match [&pair[0].kind, &pair.get(1)?.kind] {
            [Kind::Let(_, Expr::Load(from)), Kind::SetLane { lanes, .. }] => Some((from.clone(), *lanes)),
            [Kind::Let(value, Expr::Op(Op::Lane, args)), Kind::Store(to, stored)]
                if *stored == Atom::Var(*value) =>
            {
                Some((to.clone(), args[0].as_var()?))
            }
            _ => None,
        };
        let accesses: Vec<(Place, Var)> = loop_.body.chunks(2).map(access).collect::<Option<_>>()?;
        let Place { pointer, index } = accesses[0].0.clone();
        let distance = |place: &Place| (place.index.clone() - index.clone()).as_const();
        let by_distance = accesses.iter().map(|(place, lanes)| Some((distance(place)?, *lanes)));
        let (distances, fields): (Vec<i64>, Vec<Var>) =
            by_distance.collect::<Option<Vec<_>>>()?.into_iter().sorted().unzip();
        let count = fields.len() as i64;
        let is_whole = index.stride(loop_.counter)?.is(count)
            && distances.iter().tuple_windows().all(|(x, y)| x + 1 == *y);
        let word = [PrimType::I32, PrimType::I64]
            .into_iter()
            .find(|it| it.byte_size() == fields.len() * pointer.ty.byte_size())?;
        let index = index - &Index::from(loop_.counter) * &count.into() + distances[0].into();
        let is_store = matches!(loop_.body[1].kind, Kind::Store(..));
        (is_whole && pointer.ty.is_int()).then_some(Row {
            first: Place { pointer, index },
            fields,
            word,
            is_store,
        })
    }

    /// Each field with its half of the word, and its distance in bits from the start of that.
    fn positions(&self) -> impl Iterator<Item = (Var, usize, Scalar)> {
        let starts = (0..).step_by(self.first.pointer.ty.bit_width() as usize);
        let position = |(&field, start): (&Var, i64)| {
            (field, (start / HALF_BITS) as usize, Scalar::int(PrimType::I32, start % HALF_BITS))
        };
        self.fields.iter().zip(starts).map(position)
    }

    fn load(&self, out: &mut Writer<'_>) {
        let word = out.bind(out.supply.var("word", self.word).with_lanes(), Expr::Load(self.first.clone()));
        let high = (self.word == PrimType::I64).then(|| out.binary(BinKind::LShr, word, HALF_BITS));
        let halves = [word]
            .into_iter()
            .chain(high)
            .map(|it| out.convert(ConvKind::SExt, it, PrimType::I32))
            .collect_vec();
        for (field, half, distance) in self.positions() {
            let shifted = out.binary(BinKind::LShr, halves[half], distance);
            let value = out.convert(ConvKind::SExt, shifted, field.ty);
            out.push(Kind::Assign(field, value));
        }
    }

    fn store(&self, out: &mut Writer<'_>) {
        let mut halves = [None; 2];
        for (field, half, distance) in self.positions() {
            let value = out.convert(ConvKind::ZExt, field.into(), PrimType::I32);
            let shifted = out.binary(BinKind::Shl, value, distance);
            halves[half] =
                Some(halves[half].map_or(shifted, |lower| out.binary(BinKind::Or, lower, shifted)));
        }
        let halves = halves
            .into_iter()
            .flatten()
            .map(|half| out.convert(ConvKind::ZExt, half, self.word))
            .collect_vec();
        let word = halves.get(1).map_or(halves[0], |&high| {
            let high = out.binary(BinKind::Shl, high, HALF_BITS);
            out.binary(BinKind::Or, halves[0], high)
        });
        out.push(Kind::Store(self.first.clone(), word));
    }
}
