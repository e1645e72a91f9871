use super::*;

#[test]
fn a_pasted_copy_gets_its_own_tags_and_later_uses_keep_the_original() {
    check(
        FreshTags,
        "name_source {9}
fun f (x_1 : i32) : {i32, i32} = {
  let {a_2 : i32} = add32(x_1, x_1)
  let {b_3 : i32} = loop {p_4 : i32} = {a_2} for i_5:i32 < 3i32 do { {p_4} }
  $0let {a_2 : i32} = add32(a_2, x_1)
  let {b_3 : i32} = loop {p_4 : i32} = {a_2} for i_5:i32 < 3i32 do { {p_4} }
  let {new_6 : i32} = b_3$0
  in {b_3, new_6}
}",
        expect![[r#"
            name_source {14}
            fun f (x_1 : i32) : {i32, i32} = {
              let {a_2 : i32} = add32(x_1, x_1)
              let {b_3 : i32} = loop {p_4 : i32} = {a_2} for i_5:i32 < 3i32 do { {p_4} }
              let {a_9 : i32} = add32(a_2, x_1)
              let {b_12 : i32} = loop {p_10 : i32} = {a_9} for i_11:i32 < 3i32 do { {p_10} }
              let {new_13 : i32} = b_12
              in {b_3, new_13}
            }"#]],
    );
}

#[test]
fn code_that_is_pasted_twice_gets_two_sets_of_tags() {
    check(
        FreshTags,
        "$0let {a_1 : i32} = free_7\nlet {b_2 : i32} = a_1\nlet {a_1 : i32} = free_7\nlet {b_2 : i32} = a_1$0",
        expect![[r#"
            let {a_8 : i32} = free_7
            let {b_9 : i32} = a_8
            let {a_10 : i32} = free_7
            let {b_11 : i32} = a_10"#]],
    );
    check(
        FreshTags,
        "$0let {a_9223372036854775807 : i32} = 1i32$0",
        expect!["refused: there are no higher tags left, so renumber the tags first"],
    );
}

#[test]
fn one_statement_may_hold_two_variables_with_one_tag() {
    check(
        FreshTags,
        "$0let {a_1 : i32} = 1i32\nlet {a_1 : i32} = add32(a_1, a_1)\nlet {b_2 : i32} = add33(a_1,$0 a_1)",
        expect![[r#"
            let {a_3 : i32} = 1i32
            let {a_4 : i32} = add32(a_3, a_3)
            let {b_5 : i32} = add33(a_4, a_4)"#]],
    );
}

#[test]
fn a_pattern_may_bind_one_tag_very_often() {
    let statement = |tags: Vec<u32>| {
        format!(
            "let {{{}}} = 1i8",
            tags.iter().map(|tag| format!("a_{tag} : i8")).collect::<Vec<_>>().join(", ")
        )
    };
    let marked = format!("$0{}$0", statement(vec![1; 5000]));
    assert_eq!(refactored(FreshTags, &marked), statement((2..5002).collect()));
}

#[test]
fn renumbering_leaves_functions_strings_and_comments() {
    check(
        RenumberTags,
        "$0name_source {900}
let {k_70 : i32} = 1i32 -- k_70
fun f_80 (x_50 : i32) : {i32} = { let {y_60 : i32} = apply f_80(k_70) : {i32} in {y_60} }
fun g (x_50 : i32) : {i32} = { let {z_90 : i32} = add32(x_50 f_80) in {z_90} }",
        expect![[r#"
            name_source {5}
            let {k_1 : i32} = 1i32 -- k_70
            fun f_80 (x_2 : i32) : {i32} = { let {y_3 : i32} = apply f_80(k_1) : {i32} in {y_3} }
            fun g (x_2 : i32) : {i32} = { let {z_4 : i32} = add32(x_2 f_80) in {z_4} }"#]],
    );
    check(RenumberTags, "$0let {k_1 : i32} = 1i32", expect!["refused: the tags are in order already"]);
}
