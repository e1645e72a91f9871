//! Asks the editor's questions about one dump, and checks the answers.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use futhark_ir_ide::{HintKind, Host, LinkedText, Rep, TextRange};
use ir::{Exp, Stm};
use lower::{Located, Lowered};
use syntax::{Parse, SyntaxKind};

use crate::feeding::feeding_variables;

#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) dead: usize,
    pub(crate) has_fusion: bool,
    pub(crate) operations: usize,
    pub(crate) traced_operations: usize,
    pub(crate) hovers: usize,
    pub(crate) false_claims: Vec<String>,
}

/// `None` for a dump that cannot be optimised.
pub(crate) fn examine(path: &Path) -> Option<Findings> {
    let (mut host, text) = (Host::default(), std::fs::read_to_string(path).unwrap());
    let (file, source) = (host.open(text.clone(), Some(Rep::Soacs)), Lowered::new(&Parse::new(text), None));
    let snapshot = host.snapshot();
    let view = snapshot.linked_text(file, None).ok()??;
    let hints = snapshot.inlay_hints(file, source.root().range(), &HintKind::ALL);
    let outputs: HashMap<TextRange, &[TextRange]> = view
        .links
        .iter()
        .filter(|link| !link.is_indirect)
        .map(|link| (link.source, &link.output[..]))
        .collect();
    let (feeding, names_in_view) = (feeding_variables(&source.program), variables(&view.text));

    let mut findings = Findings::default();
    let mut wrong = Vec::new();
    findings.has_fusion = snapshot.stages(file).unwrap().iter().any(|stage| stage.name == "fuse");
    if findings.has_fusion && !hints.iter().any(|hint| hint.label.contains("fused")) {
        wrong.push("no hint tells of its fusion".to_owned());
    }
    for item in source.root().children() {
        let part = item.function().map(|function| function.name());
        for (located, stm) in statements(item) {
            for ir::Binding { name, ty, .. } in &stm.pattern {
                let offset = located.part(ty.part).end();
                let label =
                    hints.binary_search_by_key(&offset, |hint| hint.offset).map_or("", |it| &hints[it].label);
                findings.dead += usize::from(label.contains("dead") && !label.contains("_"));
                let is_computed = outputs.get(&located.range()).is_some_and(|output| !output.is_empty());
                let named = label.strip_prefix("= ").or(label.strip_prefix("fused into "));
                let hover = snapshot.hover(file, located.part(name.part).start()).unwrap().markdown;
                let code = hover.split("```futhark-ir").skip(2).flat_map(|block| block.split("```").next());
                let mut names = code.chain(named).filter(|code| !code.contains('…')).flat_map(variables);
                findings.hovers += 1;
                let fault = match label {
                    "dead" if feeding.contains(&(part, Some(name.tag))) => "feeds a result".to_owned(),
                    "" | "hoisted" if !is_computed && !matches!(stm.exp, Exp::Apply(_)) => {
                        "leads nowhere".to_owned()
                    }
                    "dead" | "optimised away"
                        if is_computed
                            && operation(stm).is_some()
                            && names_in_view.contains(&squeezed(&name.to_string())) =>
                    {
                        "is in the view".to_owned()
                    }
                    _ => match names.find(|name| !names_in_view.contains(name)) {
                        Some(other) => format!("speaks of {other}, which is not in the view"),
                        None => continue,
                    },
                };
                wrong.push(format!("{name} «{label}» {fault}"));
            }
        }
    }
    (findings.operations, findings.traced_operations) = trace_operations(&source, &view);
    findings.false_claims = wrong.into_iter().map(|claim| format!("{}: {claim}", path.display())).collect();
    Some(findings)
}

/// How many scalar operations the view has, and how many lead back to a statement with the same one.
fn trace_operations(source: &Lowered, view: &LinkedText) -> (usize, usize) {
    let operations = |root: Located<'_>| -> HashMap<TextRange, String> {
        statements(root).filter_map(|(located, stm)| Some((located.range(), operation(stm)?))).collect()
    };
    let optimised = Lowered::new(&Parse::new(view.text.clone()), None);
    let (before, after) = (operations(source.root()), operations(optimised.root()));
    let links = view.links.iter().flat_map(|link| link.output.iter().map(|output| (&link.source, output)));
    let traced: HashSet<_> = links
        .filter(|(source, output)| before.contains_key(source) && before.get(source) == after.get(output))
        .map(|(_, output)| output)
        .collect();
    (after.len(), traced.len())
}

fn statements(root: Located<'_>) -> impl Iterator<Item = (Located<'_>, &Stm)> {
    root.descendants_in(root.range()).filter_map(|located| Some((located, &**located.stm()?)))
}

fn operation(stm: &Stm) -> Option<String> {
    match &stm.exp {
        Exp::Un(op, _) => Some(format!("{op:?}")),
        Exp::Bin(op, ..) => Some(format!("{op:?}")),
        Exp::Conv(op, _) => Some(format!("{op:?}")),
        _ => None,
    }
}

/// Without the mark of consumption, or the white space that some hold.
fn variables(code: &str) -> HashSet<String> {
    let parse = Parse::new(code.to_owned());
    parse
        .root()
        .tokens()
        .filter(|token| token.kind() == SyntaxKind::Var)
        .map(|token| squeezed(token.text()))
        .collect()
}

fn squeezed(name: &str) -> String {
    name.trim_start_matches('*').split_whitespace().collect()
}
