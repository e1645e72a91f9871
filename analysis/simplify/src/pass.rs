//! The passes, and the order in which they run.

use ir::Body;

use crate::context::Context;
use crate::{dead, inline, rewrite};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    Inline,
    Simplify,
    Cse,
    Dead,
}

/// Each round of clean-up can enable the next. Real programs settle in three or four.
const MAX_ROUNDS: usize = 10;

impl Pass {
    pub const ALL: &[Pass] = &[Pass::Inline, Pass::Simplify, Pass::Cse, Pass::Dead];

    pub fn name(self) -> &'static str {
        match self {
            Pass::Inline => "inline",
            Pass::Simplify => "simplify",
            Pass::Cse => "cse",
            Pass::Dead => "dead",
        }
    }

    pub fn from_name(name: &str) -> Option<Pass> {
        Pass::ALL.iter().copied().find(|pass| pass.name() == name)
    }
}

pub(crate) fn run_all(cx: &mut Context<'_>, body: &mut Body) {
    if cx.runs(Pass::Inline) {
        inline::run(cx, body);
    }
    for _ in 0..MAX_ROUNDS {
        let rewrote = (cx.runs(Pass::Simplify) || cx.runs(Pass::Cse)) && rewrite::run(cx, body);
        let removed = cx.runs(Pass::Dead) && dead::run(cx, body);
        if !rewrote && !removed {
            break;
        }
    }
}
