//! Picks a place in a dump as a user might, and makes an edit there.

use fastrand::Rng;
use futhark_ir_ide::refactor::Refactoring;
use futhark_ir_ide::{TextEdit, TextRange};
use itertools::Itertools;
use syntax::{Node, Parse, SyntaxKind as K};

use crate::dump::Dump;

/// How many places are looked at for one where a refactoring is offered.
const LOOKS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Rename,
    Refactor(Refactoring),
}

pub(crate) enum Attempt {
    NotOffered,
    Refused,
    Applied { place: TextRange, text: String },
}

impl Kind {
    pub(crate) fn all() -> impl Iterator<Item = Kind> {
        Refactoring::ALL.into_iter().map(Kind::Refactor).chain([Kind::Rename])
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Kind::Rename => "rename",
            Kind::Refactor(refactoring) => refactoring.name(),
        }
    }
}

pub(crate) fn attempt(dump: &Dump, kind: Kind, rng: &mut Rng) -> Attempt {
    let Dump { snapshot, file, .. } = dump;
    let parse = Parse::new(dump.text().to_owned());
    let outcome = match kind {
        Kind::Rename => {
            let names = parse.root().tokens().filter(|it| matches!(it.kind(), K::Var | K::FunName));
            rng.choice(names.collect_vec()).map(|name| {
                let tagged = format!("renamed_{}", rng.u32(..20_000));
                let new_name = rng.choice(["renamed", "æ'", "+_res", &tagged]).unwrap();
                let offset = name.range().end() - syntax::TextSize::new(1);
                (name.range(), snapshot.rename(*file, offset, new_name).ok())
            })
        }
        Kind::Refactor(refactoring) => {
            let nodes = descendants(parse.root());
            let mut places = (0..LOOKS).filter_map(|_| place(&nodes, refactoring, rng));
            let offered = places.find(|&place| snapshot.refactorings(*file, place).contains(&refactoring));
            offered.map(|place| (place, snapshot.refactor(*file, place, refactoring).ok()))
        }
    };
    match outcome {
        None => Attempt::NotOffered,
        Some((_, None)) => Attempt::Refused,
        Some((place, Some(edits))) => Attempt::Applied { place, text: applied(dump.text(), &edits) },
    }
}

fn place(nodes: &[Node<'_>], refactoring: Refactoring, rng: &mut Rng) -> Option<TextRange> {
    let is_anywhere = rng.bool();
    let mut any =
        |kind: K| rng.choice(nodes.iter().filter(|node| node.kind() == kind).collect_vec()).copied();
    let cursor = |node: Node<'_>| TextRange::empty(node.range().start());
    match refactoring {
        Refactoring::InlineVariable => any(K::OperandExp).map(cursor),
        Refactoring::InlineCall => any(K::ApplyExp).map(cursor),
        Refactoring::RemoveDeadCode | Refactoring::StripProvenance if is_anywhere => {
            Some(TextRange::default())
        }
        Refactoring::RemoveDeadCode | Refactoring::ApplyOptimiser | Refactoring::RenumberTags => {
            any(K::Function).map(cursor)
        }
        Refactoring::FreshTags if is_anywhere => {
            any(K::Binding)?.range().cover(any(K::Binding)?.range()).into()
        }
        Refactoring::ExtractFunction | Refactoring::FreshTags | Refactoring::StripProvenance => {
            let first = any(K::Stm)?.range();
            let parent =
                nodes[0].path_to(first).filter(|it| matches!(it.kind(), K::Root | K::Body)).last()?;
            let siblings = parent.child_nodes().filter(|it| it.kind() == K::Stm).map(Node::range);
            siblings.skip_while(|&range| range != first).take(rng.usize(1..8)).reduce(TextRange::cover)
        }
    }
}

/// The root comes first.
fn descendants(root: Node<'_>) -> Vec<Node<'_>> {
    let (mut nodes, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        nodes.push(node);
        pending.extend(node.child_nodes().filter(|child| child.kind() != K::Type));
    }
    nodes
}

/// Panics unless the edits are in order and apart.
pub(crate) fn applied(text: &str, edits: &[TextEdit]) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for edit in edits {
        result.extend([&text[copied..edit.range.start().into()], &edit.new_text]);
        copied = edit.range.end().into();
    }
    result + &text[copied..]
}
