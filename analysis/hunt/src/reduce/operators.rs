//! The operators of reductions, scans, histograms and accumulators, which promise to be associative and more.

use ir::*;
use rustc_hash::FxHashSet;

/// Whether each operator of `new` is one of `old`, but for its names. An edit inside one would break its promises, and
/// the compiler could then rightly give any result.
pub(super) fn are_kept(old: &Program, new: &Program) -> bool {
    outlines(new).is_subset(&outlines(old))
}

fn outlines(program: &Program) -> FxHashSet<(Vec<Exp>, Vec<Operand>)> {
    let mut all = FxHashSet::default();
    for_each_statement(program, |stm| {
        for Operator { lambda, neutral, .. } in of(&stm.exp) {
            // Numbering the variables afresh tells the parameters apart.
            let (mut lambda, mut neutral) = (lambda.clone(), neutral.clone());
            let own: TagSet =
                lambda.rename(&mut TagSupply::starting_at(Tag(1))).values().map(|name| name.tag).collect();
            retag(&mut lambda, &|tag| if own.contains(&tag) { tag } else { Tag(0) });
            retag(&mut neutral[..], &|_| Tag(0));
            let mut scalar_work = Vec::new();
            for_each_statement(&lambda.body, |it| {
                scalar_work.extend(Some(it.exp.clone()).filter(|it| !it.has_bodies()))
            });
            all.insert((scalar_work, lambda.body.values().chain(neutral).collect()));
        }
    });
    all
}

fn of(exp: &Exp) -> Vec<&Operator> {
    fn of_bins(histograms: &[Histogram]) -> Vec<&Operator> {
        histograms.iter().map(|histogram| &histogram.operator).collect()
    }
    match (exp, exp.as_soac().map(|soac| &soac.kind)) {
        (Exp::WithAcc(with_acc), _) => with_acc.inputs.iter().flat_map(|input| &input.operator).collect(),
        (_, Some(SoacKind::Screma { scans, reductions, .. })) => scans.iter().chain(reductions).collect(),
        (_, Some(SoacKind::Hist(histograms))) => of_bins(histograms),
        (Exp::Op(op), _) => match &**op {
            Op::Kernel(Kernel { kind: KernelKind::Reduce(all) | KernelKind::Scan(all, _), .. }) => {
                all.iter().collect()
            }
            Op::Kernel(Kernel { kind: KernelKind::Hist(histograms), .. }) => of_bins(histograms),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}
