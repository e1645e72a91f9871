//! The variable or function that a name under the cursor stands for.

use db::resolve::{Resolver, Variable};
use db::{Db, File};
use syntax::ast::{Binder, FunctionDef};
use syntax::{Node, SyntaxKind as K, TextRange, TextSize, Token};

/// A name under the cursor.
pub(crate) struct Mention<'a> {
    pub(crate) range: TextRange,
    pub(crate) target: Target<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Target<'a> {
    Variable(Variable),
    Function { name: &'a str, definition: Option<FunctionDef<'a>> },
}

pub(crate) fn mention_at(db: &dyn Db, file: File, offset: TextSize) -> Option<Mention<'_>> {
    // One byte more finds the name after a star, which may belong to it.
    let (byte, nearby) = (TextSize::new(1), TextRange::at(offset, TextSize::new(1)));
    let with_neighbours = TextRange::new(offset.checked_sub(byte).unwrap_or(offset), nearby.end() + byte);
    let around = statement_around(db, file, with_neighbours);
    let mut mentions = around.tokens_in(nearby).filter_map(|token| mention(db, file, around, token));
    mentions.find(|mention| mention.range.contains_inclusive(offset))
}

impl Target<'_> {
    /// The range of the name where it is bound or defined.
    pub(crate) fn definition(self) -> Option<TextRange> {
        match self {
            Target::Variable(variable) => Some(variable.definition?.name),
            Target::Function { definition, .. } => definition?.name().map(Token::range),
        }
    }
}

/// `None` for a free variable.
pub(crate) fn binder(root: Node<'_>, variable: Variable) -> Option<Binder<'_>> {
    root.path_to(variable.definition?.name).find_map(Binder::cast)
}

/// The innermost statement or item that holds the range, or else the root. The IR finds it by halving, where the tree would
/// go through all that stands before it.
pub(crate) fn statement_around(db: &dyn Db, file: File, range: TextRange) -> Node<'_> {
    let root = db::lowered(db, file).root();
    root.path_to(range.start()).filter(|it| it.range().contains_range(range)).last().unwrap_or(root).syntax()
}

/// The name of the function in its definition and in each call, in the order of the text.
pub(crate) fn mentions_of_function(root: Node<'_>, name: &str) -> Vec<TextRange> {
    let mut ranges = Vec::new();
    root.for_each_token(K::FunName, &mut |token, _| {
        ranges.extend((token.text() == name).then(|| token.range()))
    });
    ranges
}

fn mention<'a>(db: &'a dyn Db, file: File, around: Node<'a>, token: Token<'a>) -> Option<Mention<'a>> {
    match token.kind() {
        K::Var => {
            let parent = around.path_to(token.range()).last()?;
            let occurrence = Resolver::new(db, file).occurrence(token, parent)?;
            Some(Mention { range: occurrence.range, target: Target::Variable(occurrence.variable) })
        }
        K::FunName => {
            let name = token.text();
            let named = file.parse(db).root().child_nodes().filter_map(FunctionDef::cast);
            let named = named.filter(|function| function.name().is_some_and(|it| it.text() == name));
            // Of two functions with one name, each is its own definition.
            let definition =
                named.min_by_key(|function| function.name().map(Token::range) != Some(token.range()));
            Some(Mention { range: token.range(), target: Target::Function { name, definition } })
        }
        _ => None,
    }
}
