use ir::Body;

use crate::context::Context;

pub(crate) fn run(_cx: &mut Context<'_>, _body: &mut Body) -> bool {
    false
}
