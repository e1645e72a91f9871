//! What a node says of its statement.

use ir::{Exp, Function, Kernel, LevelKind, Op, Operand, Stm};
use itertools::Itertools;

use super::Node;
use super::flow::{self, Code, Step};
use super::fusion::Fusion;
use crate::wording::Statements;

pub(super) fn node(
    step: &Step,
    function: &Function,
    statements: &Statements<'_>,
    fusion: Option<&Fusion<'_>>,
) -> Node {
    let written = statements.located(function.id);
    let (operation, name, detail, place) = match &step.code {
        Code::Parameter(param) => {
            let place = written.map(|it| it.part(param.name.part));
            ("parameter", param.name.to_string(), param.ty.plain().to_string(), place)
        }
        Code::Statement { stm, .. } => {
            let name = stm.pattern.first().map(|it| it.name.to_string()).unwrap_or_default();
            (flow::word(&stm.exp).unwrap_or_default(), name, detail(stm), statements.range(stm.id))
        }
        Code::Results => {
            let place = written.and_then(|it| Some(it.part(it.function()?.body.part)));
            ("results", String::new(), String::new(), place)
        }
    };
    let origins = fusion.map(|fusion| fusion.origins(step)).unwrap_or_default();
    Node { kind: step.kind, operation, name, detail, place, group: step.scope, origins }
}

fn detail(stm: &Stm) -> String {
    let ty = || stm.pattern.first().map(|it| it.ty.plain().to_string()).unwrap_or_default();
    match &stm.exp {
        Exp::Apply(apply) => apply.function.to_string(),
        Exp::Manifest(_, layout) => format!("{} as ({})", ty(), layout.order.iter().join(", ")),
        Exp::Op(op) => match &**op {
            Op::Soac(soac) => shape(&[soac.width]),
            Op::Kernel(kernel) => space(kernel),
            Op::Par { sequential, .. } => format!("{} {}", sequential.keyword(), space(sequential)),
            _ => ty(),
        },
        _ => ty(),
    }
}

fn space(kernel: &Kernel) -> String {
    let level = match kernel.level.kind {
        LevelKind::Multicore => "",
        LevelKind::Thread => "thread ",
        LevelKind::Block => "block ",
        LevelKind::InBlock => "inblock ",
    };
    format!("{level}{}", shape(&kernel.sizes))
}

fn shape(sizes: &[Operand]) -> String {
    sizes.iter().map(|size| format!("[{size}]")).collect()
}
