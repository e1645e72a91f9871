//! Text with places to fill in, and the snippets that call an operation or function.

use ir::{PrimType, Scalar};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::forms::{Callee, ScalarOp};

#[derive(Default)]
pub(crate) struct Snippet {
    /// With the default in each place.
    pub(crate) plain: String,
    /// In LSP's syntax.
    pub(super) marked: String,
    /// One for each tab stop.
    keys: Vec<String>,
}

impl Snippet {
    pub(super) fn text(&mut self, text: &str) -> &mut Snippet {
        self.plain += text;
        self.marked += &escape(text, &['\\', '$']);
        self
    }

    /// Places with the same key are edited together.
    pub(super) fn place(&mut self, key: &str, default: &str) -> &mut Snippet {
        let index = self.keys.iter().position(|known| known == key).unwrap_or_else(|| {
            self.keys.push(key.to_owned());
            self.keys.len() - 1
        });
        self.plain += default;
        self.marked += &format!("${{{}:{}}}", index + 1, escape(default, &['\\', '$', '}']));
        self
    }

    /// A place for each type. It holds the operand that is given for it, or else zero.
    fn scalars(&mut self, types: &[PrimType], given: &[&str]) -> &mut Snippet {
        for (index, &ty) in types.iter().enumerate() {
            let operand = given.get(index).map_or(Scalar::zero(ty).to_string(), |it| typed(it, Some(ty)));
            self.text(if index > 0 { ", " } else { "" }).place(&index.to_string(), &operand);
        }
        self
    }
}

impl ScalarOp {
    pub(crate) fn snippet(self, operands: &[&str]) -> Snippet {
        let mut snippet = Snippet::default();
        snippet.text(&self.word());
        match self {
            ScalarOp::Unary(op) => snippet.text(" ").scalars(&[op.ty], operands),
            ScalarOp::Binary(op) => snippet.text("(").scalars(&[op.ty; 2], operands).text(")"),
            ScalarOp::Conversion(op) => snippet
                .text(&format!(" {} ", op.from))
                .scalars(&[op.from], operands)
                .text(&format!(" to {}", op.to)),
        };
        snippet
    }
}

impl Callee<'_> {
    /// A parameter stands in for an argument that is not given.
    pub(crate) fn snippet(self, arguments: &[&str]) -> Snippet {
        let mut snippet = Snippet::default();
        snippet.text(&self.name()).text("(");
        let signature = match self {
            Callee::Defined(signature) => signature,
            Callee::Builtin(builtin) => {
                snippet.scalars(&builtin.param_types(), arguments);
                snippet.text(&format!(") : {{{}}}", builtin.result_type()));
                return snippet;
            }
        };
        let mut passed: FxHashMap<String, String> = FxHashMap::default();
        for (index, param) in signature.params.iter().enumerate() {
            let name = param.name.to_string();
            let argument = arguments.get(index).map_or(name.clone(), |it| typed(it, param.ty.as_prim()));
            let needs_star = param.ty.unique && !argument.starts_with('*');
            snippet.text(if index > 0 { ", " } else { "" }).text(if needs_star { "*" } else { "" });
            snippet.place(&name, &argument);
            passed.insert(name, argument);
        }
        snippet.text(") : {");
        // A size in a result type follows the argument that gives it.
        for piece in signature.returns.iter().join(", ").split_inclusive(['[', ']']) {
            match piece.strip_suffix(']').and_then(|size| passed.get_key_value(size)) {
                Some((size, argument)) => snippet.place(size, argument).text("]"),
                None => snippet.text(piece),
            };
        }
        snippet.text("}");
        snippet
    }
}

/// A bare number as a constant of this type. `None` for anything else, and for a number that the type lacks.
pub(crate) fn with_type(number: &str, ty: PrimType) -> Option<String> {
    let spellings = [format!("{number}{ty}"), format!("{number}.0{ty}")];
    spellings.into_iter().find(|text| Scalar::from_literal(text).is_some())
}

/// The operand, with this type added if it is a bare number.
pub(crate) fn typed(operand: &str, ty: Option<PrimType>) -> String {
    ty.and_then(|ty| with_type(operand, ty)).unwrap_or_else(|| operand.to_owned())
}

fn escape(text: &str, special: &[char]) -> String {
    text.chars().flat_map(|c| special.contains(&c).then_some('\\').into_iter().chain([c])).collect()
}
