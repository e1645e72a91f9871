//! Shapes the loops in which a strip loads or stores one lane at a time.
//!
//! The fields of small rows, such as points or pixels, go into one loop, of which cc makes whole loads and shuffles. Any other
//! such loop is quick only if it is unrolled, which takes cc long, so only the innermost are.

use crate::code::{Block, Expr, For, Hint, Index, Instr, Kind, Place};
use crate::walk::{Role, Substitution, for_each_block, mentions};

const WIDEST_ROW: i64 = 8;
const MOST_UNROLLED: usize = 4;
/// How far apart in the code two fields may be.
const WINDOW: usize = 200;

pub(super) fn run(strip: &mut Block) {
    for_each_block(strip, &mut |block| {
        let mut position = 0;
        while position < block.len() {
            position += usize::from(join_next_field(block, position).is_none());
        }
    });
    let mut depths = Vec::new();
    for_each_unrolled(strip, 0, &mut |_, depth| depths.push(depth));
    let deepest = depths.iter().max();
    let are_few = depths.iter().filter(|&depth| Some(depth) == deepest).count() <= MOST_UNROLLED;
    for_each_unrolled(strip, 0, &mut |loop_, depth| {
        loop_.hint = Hint::EachLane { unrolls: are_few && Some(&depth) == deepest }
    });
}

/// An access to the same field of neighbouring rows.
struct Field {
    /// In the first lane.
    first: Place,
    stride: i64,
    is_store: bool,
}

fn field(instr: &Instr) -> Option<Field> {
    let Kind::For(loop_) = &instr.kind else { return None };
    let (place, is_store) = match &loop_.body[..] {
        _ if !matches!(loop_.hint, Hint::EachLane { unrolls: true } | Hint::Fields) => return None,
        [
            Instr { kind: Kind::Let(_, Expr::Load(from)), .. },
            ..,
            Instr { kind: Kind::SetLane { .. }, .. },
        ] => (from, false),
        [.., Instr { kind: Kind::Store(to, _), .. }] => (to, true),
        _ => return None,
    };
    let stride =
        place.index.stride(loop_.counter)?.as_const().filter(|stride| (2..=WIDEST_ROW).contains(stride))?;
    let is_plain = !mentions(&loop_.body, |var, role| {
        role == Role::Binds && place.index.variables().any(|it| it == var)
    });
    let index = place.index.clone() - &Index::from(loop_.counter) * &stride.into();
    is_plain.then_some(Field { first: Place { pointer: place.pointer, index }, stride, is_store })
}

/// A load moves up to the earlier one, and a store down to the later one.
fn join_next_field(block: &mut Block, position: usize) -> Option<()> {
    let own = field(&block[position])?;
    let is_of_same_row = |other: Field| {
        let distance = (other.first.index - own.first.index.clone()).as_const();
        (other.first.pointer, other.stride, other.is_store) == (own.first.pointer, own.stride, own.is_store)
            && distance.is_some_and(|distance| distance.unsigned_abs() < own.stride as u64)
    };
    let can_be_passed = |instr: &Instr| match &instr.kind {
        Kind::Let(_, Expr::Load(from)) => !own.is_store || !from.pointer.may_overlap(own.first.pointer),
        Kind::Let(..) | Kind::Declare(_) => true,
        _ => field(instr).is_some_and(|other| !other.first.pointer.may_overlap(own.first.pointer)),
    };
    let is_partner = |instr: &Instr| field(instr).is_some_and(&is_of_same_row);
    let mut later = block.iter().enumerate().skip(position + 1).take(WINDOW);
    let (partner, _) =
        later.find(|(_, it)| is_partner(it) || !can_be_passed(it)).filter(|(_, it)| is_partner(it))?;

    let is_declared_there = matches!(block[partner - 1].kind, Kind::Declare(_));
    (own.is_store || is_declared_there).then_some(())?;

    let Kind::For(mut second) = block.remove(partner).kind else { unreachable!("a field is a loop") };
    let Kind::For(first) = &mut block[position].kind else { unreachable!("a field is a loop") };
    Substitution::of(second.counter, first.counter).apply_throughout(&mut second.body);
    first.body.append(&mut second.body);
    first.hint = Hint::Fields;
    if own.is_store {
        block[position..partner].rotate_left(1);
    } else {
        // The lanes that it fills are declared right before it.
        block[position..partner].rotate_right(1);
    }
    Some(())
}

fn for_each_unrolled(block: &mut Block, depth: usize, f: &mut dyn FnMut(&mut For, usize)) {
    for Instr { kind, .. } in block {
        let inner_depth = depth + usize::from(kind.repeats());
        match kind {
            Kind::For(loop_) if loop_.hint == (Hint::EachLane { unrolls: true }) => f(loop_, depth),
            _ => kind.blocks_mut().into_iter().for_each(|nested| for_each_unrolled(nested, inner_depth, f)),
        }
    }
}
