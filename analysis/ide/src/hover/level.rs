//! Hover on the keyword of a kernel: who runs the indices of this one.

use ir::{Kernel, KernelKind, LevelKind, Op, Virtualisation};
use itertools::Itertools;
use lower::Located;
use syntax::Token;

use super::stride::thread_index;
use crate::markdown::{code_list, inline_code};

/// `path` leads to the token.
pub(super) fn describe(path: &[Located<'_>], token: Token<'_>) -> Option<String> {
    let (statement, around) = path.split_last()?;
    let is_after_token = |kernel: &&Kernel| statement.part(kernel.level.part).start() >= token.range().end();
    let kernel = kernels(*statement).into_iter().find(is_after_token)?;
    if token.text() != kernel.keyword() {
        return None;
    }
    let sentences = [Some(level(kernel)), workers(kernel, around), coverage(kernel), neighbours(kernel)];
    Some(sentences.into_iter().flatten().join(" "))
}

fn kernels(statement: Located<'_>) -> Vec<&Kernel> {
    match statement.stm().and_then(|stm| stm.exp.as_op()) {
        Some(Op::Kernel(kernel)) => vec![kernel],
        Some(Op::Par { parallel, sequential }) => vec![parallel, sequential],
        _ => Vec::new(),
    }
}

fn level(kernel: &Kernel) -> String {
    let bounds = kernel.indices.iter().zip(&kernel.sizes).map(|(it, size)| format!("{} < {size}", it.name));
    let index = inline_code(&format!("({})", bounds.format(", ")));
    match kernel.level.kind {
        LevelKind::Thread => format!("**Thread level.** Each index {index} is the work of one GPU thread."),
        LevelKind::Block => format!(
            "**Block level.** Each index {index} is the work of one thread block, whose threads share the \
             `inblock` kernels in the body."
        ),
        LevelKind::InBlock => {
            format!("**In a block.** Each index {index} is the work of one of its threads.")
        }
        LevelKind::Multicore => {
            format!(
                "**Multicore.** The CPU's threads share the indices {index}, and each runs its chunks in order."
            )
        }
    }
}

fn workers(kernel: &Kernel, around: &[Located<'_>]) -> Option<String> {
    let grid = |kernel: &Kernel| kernel.level.grid.map(|grid| grid.map(|it| inline_code(&it.to_string())));
    match (kernel.level.kind, grid(kernel)) {
        (LevelKind::Multicore, _) => None,
        (LevelKind::InBlock, _) => {
            let mut outer = around.iter().rev().flat_map(|&it| kernels(it));
            let [_, size] = grid(outer.find(|it| it.level.kind == LevelKind::Block)?)?;
            Some(format!("The block has {size} threads."))
        }
        (_, Some([blocks, size])) => Some(format!("The grid has {blocks} blocks of {size} threads.")),
        (_, None) => Some("The compiler chooses the grid.".to_owned()),
    }
}

/// The code for a reduction, scan or histogram divides the space in its own way, whatever the level says.
fn coverage(kernel: &Kernel) -> Option<String> {
    let worker = if kernel.level.kind == LevelKind::Block { "block" } else { "thread" };
    Some(match (kernel.level.kind, &kernel.kind, &kernel.level.virtualisation) {
        (LevelKind::Multicore, ..) => return None,
        (LevelKind::Thread, KernelKind::Reduce(_) | KernelKind::Scan(..) | KernelKind::Hist(_), _) => {
            "A thread may run several indices, and the threads then combine their values.".to_owned()
        }
        (_, _, Virtualisation::Virtualise) => {
            format!("It is virtualised: with too few {worker}s, each runs several indices in turn.")
        }
        (_, _, Virtualisation::None) => {
            format!("It is not virtualised: there must be a {worker} for each index.")
        }
        (_, _, Virtualisation::Full(looped)) => {
            let looped = looped.iter().filter_map(|&it| Some(kernel.indices.get(it)?.name)).collect_vec();
            match looped.is_empty() {
                true => format!("There are exactly as many {worker}s as indices."),
                false => format!(
                    "Each {worker} loops over {}, and the other indices fit exactly.",
                    code_list(&looped)
                ),
            }
        }
    })
}

fn neighbours(kernel: &Kernel) -> Option<String> {
    let index = thread_index(kernel).filter(|_| kernel.indices.len() > 1)?;
    Some(format!("Neighbouring threads differ in {}.", inline_code(&index.to_string())))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use itertools::Itertools;

    use crate::hover::tests::markdown_at;

    fn level(exp: &str) -> String {
        let markdown = markdown_at(&format!("let {{r_9 : [n_1]i32}} = {exp}"));
        markdown.rsplit("\n\n").next().unwrap().to_owned()
    }

    #[test]
    fn a_kernel_explains_its_own_level() {
        let rest = "(i_3 < n_1, j_4 < m_2) (~flat_5) : {i32} { return {returns 0i32} }";
        let in_block = |level: &str| {
            format!(
                "segmap(block; ; grid=g_6; blocksize=b_7) (k_8 < n_1) (~flat_10) : {{i32}} {{
                   let {{s_11 : [n_1][m_2]i32}} = $0segmap({level}) {rest}
                   return {{returns 0i32}} }}"
            )
        };
        let kernels = [
            format!("$0segmap(thread; ; grid=g_6; blocksize=b_7) {rest}"),
            format!("$0segmap(block; virtualise; ) {rest}"),
            format!("$0segred(thread; ; grid=g_6; blocksize=b_7) {rest} ({{0i32}}, , nilFn)"),
            in_block("inblock; full []"),
            in_block("inblock; full [1]"),
            format!(
                "par {{ segmap() (k_8 < n_1) (~flat_10) : {{i32}} {{ return {{returns 0i32}} }} }} seq {{ $0segmap() {rest} }}"
            ),
        ];
        expect![[r#"
            **Thread level.** Each index `(i_3 < n_1, j_4 < m_2)` is the work of one GPU thread. The grid has `g_6` blocks of `b_7` threads. It is not virtualised: there must be a thread for each index. Neighbouring threads differ in `j_4`.
            **Block level.** Each index `(i_3 < n_1, j_4 < m_2)` is the work of one thread block, whose threads share the `inblock` kernels in the body. The compiler chooses the grid. It is virtualised: with too few blocks, each runs several indices in turn.
            **Thread level.** Each index `(i_3 < n_1, j_4 < m_2)` is the work of one GPU thread. The grid has `g_6` blocks of `b_7` threads. A thread may run several indices, and the threads then combine their values. Neighbouring threads differ in `j_4`.
            **In a block.** Each index `(i_3 < n_1, j_4 < m_2)` is the work of one of its threads. The block has `b_7` threads. There are exactly as many threads as indices. Neighbouring threads differ in `j_4`.
            **In a block.** Each index `(i_3 < n_1, j_4 < m_2)` is the work of one of its threads. The block has `b_7` threads. Each thread loops over `j_4`, and the other indices fit exactly. Neighbouring threads differ in `i_3`.
            **Multicore.** The CPU's threads share the indices `(i_3 < n_1, j_4 < m_2)`, and each runs its chunks in order."#]].assert_eq(&kernels.iter().map(|it| level(it)).join("\n"));
    }
}
