//! The parameters of the operation or function whose arguments are being written.

use ir::prim::ConvKind;
use ir::{BinOp, Operation, PrimType, UnOp};
use itertools::Itertools;

use super::cursor::Cursor;
use super::forms::{self, Callee, Form, ScalarOp};
use crate::{File, Snapshot, TextRange, TextSize};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignatureHelp {
    pub label: String,
    /// Where each is in the label.
    pub params: Vec<TextRange>,
    /// It is past the parameters if there are too many arguments.
    pub active: usize,
}

impl Snapshot {
    pub fn signature_help(&self, file: File, offset: TextSize) -> Option<SignatureHelp> {
        let program = &db::lowered(&self.db, file).program;
        let cursor = Cursor::at(file.parse(&self.db), offset).filter(|it| !it.follows_statement)?;
        let Some((word, level)) = cursor.arguments() else { return without_parentheses(&cursor) };
        let (help, active) = if cursor.is_call() {
            (Callee::find(program, word)?.signature(), level.commas)
        } else if let Some(op) = BinOp::from_name(word) {
            (ScalarOp::Binary(op).signature(), level.commas)
        } else {
            let operation = forms::find(word, program.dialect)?;
            (operation.signature()?, operation.param_index(level.commas))
        };
        Some(SignatureHelp { active, ..help })
    }
}

fn without_parentheses(cursor: &Cursor<'_>) -> Option<SignatureHelp> {
    let (word, given) = cursor.expression()?.split_first()?;
    if let Some(op) = UnOp::from_name(word.text()) {
        return given.is_empty().then(|| ScalarOp::Unary(op).signature());
    }
    let kind = ConvKind::from_name(word.text())?;
    let types =
        |has: fn(ConvKind, PrimType) -> bool| PrimType::ALL.iter().filter(|&&ty| has(kind, ty)).join("|");
    let params = [types(ConvKind::accepts), "value".to_owned(), format!("to {}", types(ConvKind::yields))];
    let help = SignatureHelp::new(&format!("{} ", kind.name()), params, " ", "");
    (given.len() <= 3).then(|| SignatureHelp { active: given.len().min(2), ..help })
}

impl SignatureHelp {
    fn new(start: &str, params: impl IntoIterator<Item = String>, between: &str, end: &str) -> SignatureHelp {
        let mut help = SignatureHelp { label: start.to_owned(), params: Vec::new(), active: 0 };
        for param in params {
            help.label += if help.params.is_empty() { "" } else { between };
            help.params.push(TextRange::at(TextSize::of(&help.label), TextSize::of(&param)));
            help.label += &param;
        }
        help.label += end;
        help
    }

    fn of_scalars(name: &str, params: &[PrimType], result: &str) -> SignatureHelp {
        let params = ["x", "y", "z"].iter().zip(params).map(|(name, ty)| format!("{name} : {ty}"));
        SignatureHelp::new(&format!("{name}("), params, ", ", &format!(") : {result}"))
    }
}

impl Form {
    pub(super) fn signature(&self) -> Option<SignatureHelp> {
        let start =
            format!("{}{}(", self.word, if self.operation == Operation::Concat { "@dimension" } else { "" });
        let params = self.params.iter().map(|param| param.label.to_owned());
        (!self.params.is_empty()).then(|| SignatureHelp::new(&start, params, ", ", ")"))
    }
}

impl ScalarOp {
    pub(super) fn signature(self) -> SignatureHelp {
        let (word, result) = (self.word(), self.result());
        match self {
            ScalarOp::Binary(op) => SignatureHelp::of_scalars(&word, &[op.ty; 2], result.name()),
            ScalarOp::Unary(op) => SignatureHelp::new(
                &format!("{word} ("),
                [format!("x : {}", op.ty)],
                "",
                &format!(") : {result}"),
            ),
            ScalarOp::Conversion(op) => {
                let start = format!("{word} {} ", op.from);
                SignatureHelp::new(&start, ["value".to_owned()], "", &format!(" to {result}"))
            }
        }
    }
}

impl Callee<'_> {
    pub(super) fn signature(self) -> SignatureHelp {
        match self {
            Callee::Builtin(builtin) => {
                let result = format!("{{{}}}", builtin.result_type());
                SignatureHelp::of_scalars(&self.name(), &builtin.param_types(), &result)
            }
            Callee::Defined(signature) => {
                // Index functions would crowd out the rest.
                let show = |ty: &ir::Type| format!("{}{}", if ty.unique { "*" } else { "" }, ty.plain());
                let params = signature.params.iter().map(|it| format!("{} : {}", it.name, show(&it.ty)));
                let returns = signature.returns.iter().map(|it| show(&it.ty)).join(", ");
                SignatureHelp::new(
                    &format!("{}(", signature.name),
                    params,
                    ", ",
                    &format!(") : {{{returns}}}"),
                )
            }
        }
    }
}
