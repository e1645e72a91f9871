//! Numbers without their type.

use db::{Db, File};
use ir::PrimType;
use syntax::{SyntaxKind as K, TextRange};

use super::Lesson;
use crate::TextEdit;
use crate::completion::scope::Scope;
use crate::completion::site::Site;
use crate::completion::snippet::with_type;

/// `0`, `1.5`, or the `2` of `[2]f32`.
pub(super) fn bare_number(db: &dyn Db, file: File, range: TextRange) -> Option<Lesson> {
    let token = file.parse(db).root().tokens_in(range).find(|it| it.range() == range)?;
    let number =
        Some(token.text()).filter(|text| matches!(token.kind(), K::Int | K::Literal) && is_bare(text))?;
    let (cursor, scope) = Scope::before(db, file, range)?;
    let (Site::Operand(wanted) | Site::Expression(wanted)) =
        Site::at(&cursor, &scope, &db::lowered(db, file).program)?
    else {
        return None;
    };
    let right = wanted.element().and_then(|ty| with_type(number, ty));
    let example =
        right.clone().or_else(|| with_type(number, PrimType::I32)).or(with_type(number, PrimType::F32))?;
    let message = format!("a number needs its type as a suffix, as in `{example}`");
    Some(Lesson { range, message, edit: right.map(|new_text| TextEdit { range, new_text }) })
}

fn is_bare(text: &str) -> bool {
    text.parse().is_ok_and(f64::is_finite)
}
