//! Tells the C compiler which loops it can vectorise without tests for overlap.

use crate::code::{Block, Hint, Kind};
use crate::walk::{any_instr, replace_loops};

pub(super) fn run(body: &mut Block) {
    // An array in the body would be in the same memory in each iteration.
    let mut is_about_arrays = |kind: &Kind| {
        !matches!(
            kind,
            Kind::Let(..)
                | Kind::Declare(_)
                | Kind::Assign(..)
                | Kind::Store(..)
                | Kind::If(..)
                | Kind::Check(..)
        )
    };
    replace_loops(body, &mut |loop_, _| {
        if loop_.hint == Hint::None
            && !any_instr(&loop_.body, &mut is_about_arrays)
            && loop_.carried().is_some_and(|carried| carried.iter().all(|var| var.home().is_none()))
        {
            loop_.hint = Hint::Independent;
        }
        None
    });
}
