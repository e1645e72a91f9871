//! Text with places to fill in, and the snippets that call an operation or function.

use ir::{PrimType, Scalar};
use itertools::Itertools;

use super::forms::{Callee, ScalarOp};

#[derive(Default)]
pub(super) struct Snippet {
    /// With the default in each place.
    pub(super) plain: String,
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

    fn zeros(&mut self, types: &[PrimType]) -> &mut Snippet {
        for (index, &ty) in types.iter().enumerate() {
            self.text(if index > 0 { ", " } else { "" });
            self.place(&index.to_string(), &Scalar::zero(ty).to_string());
        }
        self
    }
}

impl ScalarOp {
    pub(super) fn snippet(self) -> Snippet {
        let mut snippet = Snippet::default();
        snippet.text(&self.word());
        match self {
            ScalarOp::Unary(op) => snippet.text(" ").zeros(&[op.ty]),
            ScalarOp::Binary(op) => snippet.text("(").zeros(&[op.ty; 2]).text(")"),
            ScalarOp::Conversion(op) => {
                snippet.text(&format!(" {} ", op.from)).zeros(&[op.from]).text(&format!(" to {}", op.to))
            }
        };
        snippet
    }
}

impl Callee<'_> {
    pub(super) fn snippet(self) -> Snippet {
        let mut snippet = Snippet::default();
        snippet.text(&self.name()).text("(");
        let signature = match self {
            Callee::Defined(signature) => signature,
            Callee::Builtin(builtin) => {
                snippet.zeros(&builtin.param_types()).text(&format!(") : {{{}}}", builtin.result_type()));
                return snippet;
            }
        };
        let names: Vec<String> = signature.params.iter().map(|param| param.name.to_string()).collect();
        for (index, (param, name)) in signature.params.iter().zip(&names).enumerate() {
            snippet.text(if index > 0 { ", " } else { "" }).text(if param.ty.unique { "*" } else { "" });
            snippet.place(name, name);
        }
        snippet.text(") : {");
        // A size in a result type follows the argument that gives it.
        for piece in signature.returns.iter().join(", ").split_inclusive(['[', ']']) {
            match piece.strip_suffix(']').filter(|size| names.iter().any(|name| name == size)) {
                Some(size) => snippet.place(size, size).text("]"),
                None => snippet.text(piece),
            };
        }
        snippet.text("}");
        snippet
    }
}

fn escape(text: &str, special: &[char]) -> String {
    text.chars().flat_map(|c| special.contains(&c).then_some('\\').into_iter().chain([c])).collect()
}
