//! The debugger, with its stops as places in the text and its values as words.

mod places;
mod why;

pub use eval::debug::{Arrival, Breakpoint, Datum, Debugger, Motion, Origin, Refusal, StackFrame, Variable};
use itertools::Itertools;

pub use self::places::StopPlaces;
pub use self::why::{Cause, Reason, why};
use crate::observed;

const ARRAY_WIDTH: usize = 40;

/// On one line. An array is cut short.
pub fn value_text(datum: &Datum) -> String {
    observed::brief(&datum.preview, ARRAY_WIDTH)
}

/// With its sizes, such as `[2][3]f32`.
pub fn type_text(datum: &Datum) -> String {
    observed::type_of(&datum.preview)
}

/// The iterations and calls that are under way, outermost first: `loop, i_5 = 2 › f › map, element 0 of 4`. The entry
/// point is left out.
pub fn whereabouts(debugger: &Debugger<'_>) -> String {
    const MOST_FRAMES: usize = 8;
    let mut frames = debugger.stack().take(MOST_FRAMES + 1).map(|frame| frame.title).collect_vec();
    let is_cut_short = frames.len() > MOST_FRAMES;
    frames.pop();
    frames.extend(is_cut_short.then(|| "…".to_owned()));
    frames.iter().rev().join(" › ")
}

/// Replaces each `{expression}` by its value.
pub fn log_message(debugger: &Debugger<'_>, template: &str) -> String {
    let (mut message, mut rest) = (String::new(), template);
    while let Some((before, (expression, after))) =
        rest.split_once('{').and_then(|(before, it)| Some((before, it.split_once('}')?)))
    {
        let value = debugger
            .evaluate(0, expression)
            .map_or_else(|refusal| format!("<{refusal}>"), |it| value_text(&it));
        message += before;
        message += &value;
        rest = after;
    }
    message + rest
}
