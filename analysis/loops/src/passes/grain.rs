//! Keeps the chunks of a shared loop long enough to fill lanes, or a group of jammed rows.

use ir::PrimType;
use ir::prim::BinKind;
use rustc_hash::FxHashSet;

use crate::code::{Block, Expr, Hint, Instr, Kind, MOST_LANES, Op};
use crate::walk::{for_each_block, for_each_instr};
use crate::writer::{Supply, Writer};

pub(super) fn run(body: &mut Block, supply: &Supply) {
    let mut counts = FxHashSet::default();
    for_each_instr(body, &mut |instr| {
        if let Kind::Share(share) = &instr.kind {
            counts.extend(share.count.as_var().filter(|_| takes_groups(&share.body)));
        }
    });
    for_each_block(body, &mut |block| {
        for Instr { mut kind, origin } in std::mem::take(block) {
            let mut out = Writer::new(supply, origin);
            if let Kind::Let(count, Expr::Op(Op::Chunks, args)) = &mut kind
                && counts.contains(count)
            {
                // Too few for two full chunks are shared all the same.
                let groups = out.binary(BinKind::SQuot, args[0], MOST_LANES);
                let is_few = out.binary(BinKind::SLt, groups, 2);
                args[0] = out.op(Op::Select, PrimType::I64, &[is_few, args[0], groups]);
            }
            out.push(kind);
            block.append(&mut out.block);
        }
    });
}

/// Whether a loop over the chunk goes on where an earlier one has stopped.
fn takes_groups(chunk: &Block) -> bool {
    chunk.iter().any(|instr| matches!(&instr.kind, Kind::For(loop_) if loop_.hint == Hint::Rest))
}
