//! Go to definition, and find references.

use db::resolve::Resolver;
use db::{Db, File};
use syntax::{TextRange, TextSize};

use crate::names::{self, Target, mention_at};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub range: TextRange,
    pub is_definition: bool,
}

pub(crate) fn definition(db: &dyn Db, file: File, offset: TextSize) -> Option<TextRange> {
    mention_at(db, file, offset)?.target.definition()
}

/// In the order of the text, the definition among them.
pub(crate) fn references(db: &dyn Db, file: File, offset: TextSize) -> Option<Vec<Reference>> {
    let target = mention_at(db, file, offset)?.target;
    let ranges = match target {
        Target::Function { name, .. } => names::mentions_of_function(file.parse(db).root(), name),
        Target::Variable(variable) => {
            Resolver::new(db, file).occurrences(variable).iter().map(|it| it.range).collect()
        }
    };
    let definition = target.definition();
    Some(
        ranges
            .into_iter()
            .map(|range| Reference { range, is_definition: Some(range) == definition })
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use crate::fixture;

    /// The definition stands between `«` and `»`, and every other reference between `‹` and `›`.
    #[track_caller]
    fn check(marked: &str) {
        let (snapshot, file, offset) = fixture::position(&marked.replace(['«', '»', '‹', '›'], ""));
        let references = snapshot.references(file, offset).unwrap_or_default();
        let text = snapshot.text(file);
        let marks = references.iter().map(|it| {
            let name = &text[it.range];
            (it.range, if it.is_definition { format!("«{name}»") } else { format!("‹{name}›") })
        });
        assert_eq!(fixture::replace(text, marks), marked.replace("$0", ""));
        let definition = references.iter().find(|it| it.is_definition).map(|it| it.range);
        assert_eq!(snapshot.definition(file, offset), definition);
    }

    #[test]
    fn a_variable_is_its_tag_within_its_function() {
        check(
            r#"fun f («n_1» : i64, xs_2 : [‹n_1›]i32) : {[‹m_1›]i32} = {
  -- n_1
  let {c_3 : unit} = assert(true, {"n_1", ‹n_1$0› : i64})
  let {ys_11 : [‹n_1›]i32} = #{c_3} xs_2[0i64 :+ ‹n_1› * 1i64]
  in {ys_11}
}
fun g (n_1 : i64) : {i64} = { {n_1} }"#,
        );
    }

    #[test]
    fn a_constant_is_its_tag_within_the_file() {
        check(
            "let {«k_1» : i32} = 1i32
let {j_2 : i32} = ‹k_1›
fun f () : {i32} = { {‹$0k_1›} }
fun g () : {i32} = { {‹k_1›} }
fun clashes (k_1 : i32) : {i32} = { {k_1} }",
        );
    }

    #[test]
    fn a_name_bound_inside_a_constant_is_local_to_the_constants() {
        let text = "let {k_1 : i32} = loop {«a_2» : i32} = {0i32} for i_3:i32 < 9i32 do { {‹a_$02›} }
fun f (a_2 : i32) : {i32} = { {a_2} }
fun g () : {i32} = { {a_2} }";
        check(text);
    }

    #[test]
    fn loops_lambdas_and_kernels_bind() {
        check("let {k_1 : i32} = loop {a_2 : i32} = {0i32} for «i_3»:i32 < 9i32 do { {‹i_3$0›} }");
        check("let {ys_1 : [n_2]i32} = map(n_2, {xs_3}, \\ {«x_4» : i32} : {i32} -> {‹x$0_4›})");
        check(
            "let {ys_1 : [n_2]i64} = segmap() («i_3» < n_2) (~phys_4) : {i64} { return {returns ‹$0i_3›} }",
        );
    }

    #[test]
    fn broken_and_pasted_code_has_references() {
        check("let {y_2 : i32} = add32(‹x_1›, \nlet {z_3 : i32} = mul32(‹$0x_1› y_2\nin {‹x_1›}");
        check("fun f () : {i32} = {\n  let {y_2 : i32} = ‹$0x_1›\n  let {«x_1» : } = \n");
    }

    #[test]
    fn a_star_belongs_to_a_name_that_is_bound_with_it() {
        check("let {«*_res_5» : i32} = 1i32\nlet {y_6 : i32} = apply f(‹$0*_res_5›, *‹*_res_5›) : {i32}");
        check("let {«_res_5» : i32} = 1i32\nlet {y_6 : i32} = apply f(*‹$0_res_5›) : {i32}");
    }

    #[test]
    fn functions_are_apart_from_variables() {
        check(
            "fun «f_1» (f_1 : i32) : {i32} = { {f_1} }
fun g () : {i32} = { let {y_2 : i32} = apply ‹f_1$0›(1i32) : {i32} in {y_2} }",
        );
    }

    #[test]
    fn other_tokens_have_no_references() {
        check("let {x_1 : i32} = add$032(1i32, 2i32)");
        check("let {x_1 : i32} =$0 x_1");
        check("$0");
    }
}
