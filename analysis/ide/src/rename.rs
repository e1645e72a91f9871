//! Renames a variable or a function, or says why not.

use db::resolve::{Resolver, Variable};
use db::{Db, File};
use ir::{Builtin, Name, Tag};
use syntax::{Node, SyntaxKind as K, TextRange, TextSize};

use crate::names::{self, Mention, Target};
use crate::{TextEdit, fresh, substitution};

/// `name_source` must be above every tag.
const MAX_TAG: u64 = ir::MAX_TAG - 1;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RenameError {
    #[error("only variables and functions can be renamed")]
    NothingHere,
    #[error("`{0}` is a built-in function")]
    Builtin(String),
    #[error("`{name}` cannot be the name of a {kind}: {reason}")]
    Unreadable { name: String, kind: &'static str, reason: &'static str },
    #[error("the tag {tag} is taken by `{by}`")]
    TagTaken { tag: u64, by: String },
    #[error("a tag must be at most {MAX_TAG}")]
    TagTooLarge,
    #[error("there is already a function called `{0}`")]
    FunctionTaken(String),
}

pub(crate) fn prepare_rename(db: &dyn Db, file: File, offset: TextSize) -> Result<TextRange, RenameError> {
    Ok(renameable_at(db, file, offset)?.range)
}

/// The edits are in the order of the text.
pub(crate) fn rename(
    db: &dyn Db,
    file: File,
    offset: TextSize,
    new_name: &str,
) -> Result<Vec<TextEdit>, RenameError> {
    match renameable_at(db, file, offset)?.target {
        Target::Function { name, .. } => rename_function(file.parse(db).root(), name, new_name),
        Target::Variable(variable) => {
            rename_variable(db, file, variable, variable_name(new_name, variable.tag)?)
        }
    }
}

fn rename_variable(
    db: &dyn Db,
    file: File,
    variable: Variable,
    new: Name,
) -> Result<Vec<TextEdit>, RenameError> {
    let (mut resolver, mut edits) = (Resolver::new(db, file), Vec::new());
    if new.tag != variable.tag {
        if let Some(holder) = resolver.holder_of(new.tag, variable.extent) {
            return Err(RenameError::TagTaken { tag: new.tag.0, by: holder.token.text().to_owned() });
        }
        edits.extend(fresh::raise_name_source(file.parse(db).root(), Tag(new.tag.0 + 1)));
    }
    edits.extend(substitution::rename(
        db,
        file,
        resolver.occurrences(variable).into_iter().map(|it| (it, new)),
    ));
    Ok(edits)
}

/// Functions have no scopes and no tags, so a function is its spelling.
fn rename_function(root: Node<'_>, old_name: &str, new_name: &str) -> Result<Vec<TextEdit>, RenameError> {
    check_function_name(root, old_name, new_name)?;
    let mentions = names::mentions_of_function(root, old_name).into_iter();
    Ok(mentions.map(|range| TextEdit { range, new_text: new_name.to_owned() }).collect())
}

fn renameable_at(db: &dyn Db, file: File, offset: TextSize) -> Result<Mention<'_>, RenameError> {
    let mention = names::mention_at(db, file, offset).ok_or(RenameError::NothingHere)?;
    match mention.target {
        Target::Function { name, definition: None } if Builtin::from_name(name).is_some() => {
            Err(RenameError::Builtin(name.to_owned()))
        }
        _ => Ok(mention),
    }
}

fn check_function_name(root: Node<'_>, old_name: &str, name: &str) -> Result<(), RenameError> {
    let unreadable =
        |reason| Err(RenameError::Unreadable { name: name.to_owned(), kind: "function", reason });
    if !syntax::is_function_name(name) || !has_only_name_characters(name) {
        return unreadable("it would not be read as one name");
    }
    if name.starts_with("<unsafe>") {
        return unreadable("after `apply` it would be read as a mark");
    }
    if Builtin::from_name(name).is_some() {
        return Err(RenameError::Builtin(name.to_owned()));
    }
    if name != old_name && !names::mentions_of_function(root, name).is_empty() {
        return Err(RenameError::FunctionTaken(name.to_owned()));
    }
    Ok(())
}

/// A name without a tag of its own keeps the old one.
fn variable_name(name: &str, old_tag: Tag) -> Result<Name, RenameError> {
    let (base, tag) = match syntax::split_variable(name) {
        Some((base, digits)) => {
            let tag = digits.parse().ok().filter(|&tag| tag <= MAX_TAG);
            (base, Tag(tag.ok_or(RenameError::TagTooLarge)?))
        }
        None => (name, old_tag),
    };
    let tagged = format!("{base}_{}", tag.0);
    let reason = if base.is_empty() {
        "it needs something before its tag"
    } else if syntax::token_kind(&tagged) != Some(K::Var) || !has_only_name_characters(base) {
        "it would not be read as one name"
    } else if base.starts_with('*') {
        "in a call, its `*` would be read as the mark of consumption"
    } else if base.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit()) {
        "it starts like a number"
    } else {
        return Ok(Name::new(base, tag));
    };
    Err(RenameError::Unreadable { name: name.to_owned(), kind: "variable", reason })
}

/// Our lexer takes any character beyond ASCII, but the compiler's takes only letters and digits.
fn has_only_name_characters(name: &str) -> bool {
    name.chars().all(|c| c.is_alphanumeric() || c.is_ascii() && !c.is_ascii_control())
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use crate::fixture;

    fn check(text: &str, new_name: &str, expected: Expect) {
        let (snapshot, file, offset) = fixture::position(text);
        expected.assert_eq(&match snapshot.rename(file, offset, new_name) {
            Ok(edits) => {
                fixture::replace(snapshot.text(file), edits.into_iter().map(|it| (it.range, it.new_text)))
            }
            Err(error) => format!("refused: {error}"),
        });
    }

    const FILE: &str = "name_source {10}
let {k_1 : i32} = loop {a_2 : i32} = {0i32} for i_3:i32 < 9i32 do { {a_2} }
fun f (x_4 : i32, y_5 : i32) : {i32} = { {x_4} } -- x_4
fun g (x_4 : i32) : {i32} = { let {z_6 : i32} = apply f(x_4, k_1) : {i32} in {z_6} }";

    /// [`FILE`] with the cursor on the first `name`.
    fn on(name: &str) -> String {
        FILE.replacen(name, &format!("$0{name}"), 1)
    }

    #[test]
    fn a_name_without_a_tag_keeps_the_old_one() {
        check(
            &on("x_4"),
            "total",
            expect![[r#"
            name_source {10}
            let {k_1 : i32} = loop {a_2 : i32} = {0i32} for i_3:i32 < 9i32 do { {a_2} }
            fun f (total_4 : i32, y_5 : i32) : {i32} = { {total_4} } -- x_4
            fun g (x_4 : i32) : {i32} = { let {z_6 : i32} = apply f(x_4, k_1) : {i32} in {z_6} }"#]],
        );
    }

    #[test]
    fn a_new_tag_raises_the_name_source_only_if_it_must() {
        check(
            &on("k_1"),
            "k_10",
            expect![[r#"
            name_source {11}
            let {k_10 : i32} = loop {a_2 : i32} = {0i32} for i_3:i32 < 9i32 do { {a_2} }
            fun f (x_4 : i32, y_5 : i32) : {i32} = { {x_4} } -- x_4
            fun g (x_4 : i32) : {i32} = { let {z_6 : i32} = apply f(x_4, k_10) : {i32} in {z_6} }"#]],
        );
        check(
            "name_source {10}\nlet {$0k_1 : i32} = 1i32",
            "k_9",
            expect![[r#"
            name_source {10}
            let {k_9 : i32} = 1i32"#]],
        );
    }

    #[test]
    fn a_taken_tag_is_refused() {
        check(&on("x_4"), "x_5", expect!["refused: the tag 5 is taken by `y_5`"]);
        check(&on("x_4"), "x_01", expect!["refused: the tag 1 is taken by `k_1`"]);
        check(&on("k_1"), "k_6", expect!["refused: the tag 6 is taken by `z_6`"]);
        check(&on("k_1"), "k_3", expect!["refused: the tag 3 is taken by `i_3`"]);
        check(&on("a_2"), "a_1", expect!["refused: the tag 1 is taken by `k_1`"]);
    }

    #[test]
    fn a_tag_of_another_scope_is_free() {
        for (name, new_name) in [("x_4", "x_6"), ("x_4", "x_2"), ("a_2", "a_4")] {
            let (snapshot, file, offset) = fixture::position(&on(name));
            assert_eq!(snapshot.rename(file, offset, new_name).unwrap().len(), 2);
        }
    }

    #[test]
    fn a_star_that_is_part_of_the_name_is_replaced() {
        check(
            "let {$0*_res_5 : i32} = 1i32\nlet {y_6 : i32} = apply f(*_res_5, **_res_5) : {i32}",
            "product",
            expect![[r#"
                let {product_5 : i32} = 1i32
                let {y_6 : i32} = apply f(product_5, *product_5) : {i32}"#]],
        );
    }

    #[test]
    fn text_that_does_not_lower_is_renamed_too() {
        check(
            "let {$0x_1 : i32} = 1i32\nlet {y_2 : i32} = add33(x_1, x_1)\nlet {z_3 : i32} = x_1 ) x_1\nin {x_1}",
            "a",
            expect![[r#"
                let {a_1 : i32} = 1i32
                let {y_2 : i32} = add33(a_1, a_1)
                let {z_3 : i32} = a_1 ) a_1
                in {a_1}"#]],
        );
    }

    #[test]
    fn of_two_variables_with_one_tag_only_one_is_renamed() {
        check(
            "fun f (x_1 : i8) : {i8} = { let {r_2 : i8} = loop {$0x_1 : i8} = {x_1} while c_3 do { {x_1} } in {x_1} }",
            "y_9",
            expect![
                "fun f (x_1 : i8) : {i8} = { let {r_2 : i8} = loop {y_9 : i8} = {x_1} while c_3 do { {y_9} } in {x_1} }"
            ],
        );
    }

    #[test]
    fn names_that_would_be_misread_are_refused() {
        let (snapshot, file, offset) = fixture::position(&on("x_4"));
        let too_large = "x_9223372036854775807";
        for name in ["", "_7", "a b", "a,b", "--a", "*a", "1i32", "-1", "a\"", "a→b", "d<{\n}>", too_large]
        {
            assert!(snapshot.rename(file, offset, name).is_err(), "{name}");
        }
        for name in ["d₀", "æble'", "+_res", "d<{n + 1}>", "let", "true"] {
            assert_eq!(snapshot.rename(file, offset, name).unwrap()[0].new_text, format!("{name}_4"));
        }
    }

    #[test]
    fn a_function_is_renamed_with_its_calls() {
        check(
            &on("f ("),
            "first",
            expect![[r#"
            name_source {10}
            let {k_1 : i32} = loop {a_2 : i32} = {0i32} for i_3:i32 < 9i32 do { {a_2} }
            fun first (x_4 : i32, y_5 : i32) : {i32} = { {x_4} } -- x_4
            fun g (x_4 : i32) : {i32} = { let {z_6 : i32} = apply first(x_4, k_1) : {i32} in {z_6} }"#]],
        );
        check(&on("f ("), "g", expect!["refused: there is already a function called `g`"]);
        check(&on("f ("), "sqrt32", expect!["refused: `sqrt32` is a built-in function"]);
        check(
            &on("f ("),
            "let",
            expect!["refused: `let` cannot be the name of a function: it would not be read as one name"],
        );
        check(
            &on("f ("),
            "<unsafe>",
            expect![
                "refused: `<unsafe>` cannot be the name of a function: after `apply` it would be read as a mark"
            ],
        );
    }

    #[test]
    fn only_the_names_of_the_program_can_be_renamed() {
        check(
            "let {x_1 : f32} = apply $0sqrt32(1f32) : {f32}",
            "f",
            expect!["refused: `sqrt32` is a built-in function"],
        );
        check(&on("loop"), "f", expect!["refused: only variables and functions can be renamed"]);
    }
}
