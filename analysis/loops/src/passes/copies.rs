//! Reads an array in place of a copy of it.
//!
//! That is right if the copy is only read, and its source neither changes nor ends before the copy is released.

use crate::code::{Block, Home, Index, Instr, Kind, Place, Var};
use crate::walk::{Role, Substitution, for_each_block, is_larger, mentions};

/// The most instructions in the life of a copy. This keeps the search linear.
const LONGEST_LIFE: usize = 2000;

pub(super) fn run(body: &mut Block) -> usize {
    let mut count = 0;
    for_each_block(body, &mut |block| {
        let mut position = 0;
        while position < block.len() {
            if elide(block, position).is_some() {
                count += 1;
            } else {
                position += 1;
            }
        }
    });
    count
}

fn elide(block: &mut Block, position: usize) -> Option<()> {
    let [
        Instr { kind: Kind::Alloc(copy, shape), .. },
        Instr { kind: Kind::Copy { to, from, count }, .. },
        rest @ ..,
    ] = &block[position..]
    else {
        return None;
    };
    let (copy, source) = (*copy, from.clone());
    let is_whole =
        *to == Place { pointer: copy, index: 0.into() } && *count == shape.iter().product::<Index>();
    (is_whole && copy.home() == Some(Home::Heap)).then_some(())?;
    let is_release = |instr: &Instr, of: Var| matches!(instr.kind, Kind::Release(released) if released == of);
    let length = rest.iter().take(LONGEST_LIFE).position(|instr| is_release(instr, copy))?;
    // The source may end early, and then takes the place of the copy's release.
    let source_release = rest[..length].iter().position(|instr| is_release(instr, source.pointer));
    let (before, after) = rest[..length].split_at(source_release.unwrap_or(length));
    let life = [before, after.get(1..).unwrap_or_default()];
    life.iter().all(|part| !is_larger(part, LONGEST_LIFE) && only_reads(part, copy, &source)).then_some(())?;

    let (start, end) = (position + 2, position + 2 + length);
    let substitution =
        Substitution { pointers: [(copy, source)].into_iter().collect(), ..Substitution::default() };
    substitution.apply_throughout(&mut block[start..=end]);
    block.remove(source_release.map_or(end, |release| start + release));
    block.drain(position..start);
    Some(())
}

fn only_reads(life: &[Instr], copy: Var, source: &Place) -> bool {
    let disturbs = |var: Var, role: Role| match role {
        Role::Binds | Role::Reads | Role::Loads => false,
        Role::Stores | Role::Escapes => var == copy || var.may_overlap(source.pointer),
        Role::Releases | Role::Assigns => {
            var == source.pointer || source.index.variables().any(|it| it == var)
        }
    };
    !mentions(life, disturbs)
}
