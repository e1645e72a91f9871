//! The passes, and the order in which they run.

use ir::Body;

use crate::context::Context;
use crate::{dead, flatten, fuse, hoist, inline, match_in_match, results, rewrite};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    Inline,
    Simplify,
    Cse,
    Hoist,
    Dead,
    MatchInMatch,
    Flatten,
    Fuse,
}

/// Each round of clean-up can enable the next. Real programs settle in three or four.
const MAX_ROUNDS: usize = 10;

/// The passes that change the shape of a program. Clean-up comes before the first, and after each that
/// did something.
const PHASES: [Pass; 6] =
    [Pass::MatchInMatch, Pass::Fuse, Pass::Flatten, Pass::Fuse, Pass::Fuse, Pass::MatchInMatch];

impl Pass {
    pub const ALL: &[Pass] = {
        use Pass::*;
        &[Inline, Simplify, Cse, Hoist, Dead, MatchInMatch, Flatten, Fuse]
    };

    pub fn name(self) -> &'static str {
        self.name_and_description().0
    }

    pub fn description(self) -> &'static str {
        self.name_and_description().1
    }

    pub fn from_name(name: &str) -> Option<Pass> {
        Pass::ALL.iter().copied().find(|pass| pass.name() == name)
    }

    fn name_and_description(self) -> (&'static str, &'static str) {
        match self {
            Pass::Inline => ("inline", "replaces calls by the bodies of their functions"),
            Pass::Simplify => (
                "simplify",
                "folds constants, and applies the rules for scalars, arrays, branches, loops and SOACs",
            ),
            Pass::Cse => ("cse", "merges statements that compute the same"),
            Pass::Hoist => ("hoist", "moves what cannot fail out of loops, lambdas and branches"),
            Pass::Dead => ("dead", "removes the statements, results and functions that nothing needs"),
            Pass::MatchInMatch => {
                ("match-in-match", "moves a match into the arms of the match that decides it")
            }
            Pass::Flatten => ("flatten", "turns small arrays of constant size into scalars"),
            Pass::Fuse => ("fuse", "merges SOACs, so that the arrays between them are never made"),
        }
    }

    /// Returns whether it changed anything.
    fn run(self, cx: &mut Context<'_>, body: &mut Body) -> bool {
        match self {
            Pass::Inline => inline::run(cx, body),
            // One walk does both, as each feeds the other.
            Pass::Simplify | Pass::Cse => rewrite::run(cx, body),
            Pass::Hoist => hoist::run(cx, body),
            Pass::Dead => dead::run(cx, body),
            Pass::MatchInMatch => match_in_match::run(cx, body),
            Pass::Flatten => flatten::run(cx, body),
            Pass::Fuse => fuse::run(cx, body),
        }
    }
}

/// A moment in the schedule. Every function goes through the same ones, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    phase: usize,
    step: usize,
}

pub(crate) fn run_all(cx: &mut Context<'_>, body: &mut Body) {
    step(cx, body, Pass::Inline, Moment { phase: 0, step: 0 });
    clean_up(cx, body, 0);
    let mut finished = Vec::new();
    for (phase, pass) in (1..).zip(PHASES) {
        if finished.contains(&pass) {
            continue;
        }
        if step(cx, body, pass, Moment { phase, step: 0 }) {
            clean_up(cx, body, phase);
            finished.clear();
        } else {
            finished.push(pass);
        }
    }
}

fn clean_up(cx: &mut Context<'_>, body: &mut Body, phase: usize) {
    let passes = [if cx.runs(Pass::Simplify) { Pass::Simplify } else { Pass::Cse }, Pass::Dead, Pass::Hoist];
    let mut idle = 0;
    for (index, pass) in (1..=MAX_ROUNDS * passes.len()).zip(passes.into_iter().cycle()) {
        let changed = step(cx, body, pass, Moment { phase, step: index });
        // `dead` leaves nothing for its own next run.
        idle = if changed { usize::from(pass == Pass::Dead) } else { idle + 1 };
        if idle == passes.len() {
            break;
        }
    }
}

fn step(cx: &mut Context<'_>, body: &mut Body, pass: Pass, moment: Moment) -> bool {
    (cx.cancel)();
    let changed = cx.runs(pass) && pass.run(cx, body);
    if changed {
        results::separate(cx, body);
        if cx.job.keeps_history {
            cx.history.push((moment, pass, body.clone()));
        }
    }
    changed
}
