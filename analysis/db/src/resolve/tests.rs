use itertools::Itertools;

use super::*;
use crate::Database;

/// `$0` marks the place.
fn open(marked: &str) -> (Database, File, TextSize) {
    let (db, (before, after)) = (Database::default(), marked.split_once("$0").unwrap());
    let file = db.open(format!("{before}{after}"), None);
    (db, file, TextSize::of(before))
}

/// `$0` stands before a name. Its binder stands between `«` and `»`, and every use between `‹` and `›`.
#[track_caller]
fn check(marked: &str) {
    let (db, file, offset) = open(&marked.replace(['«', '»', '‹', '›'], ""));
    let mut resolver = Resolver::new(&db, file);
    let token = resolver.root.tokens().find(|token| token.range().start() == offset).unwrap();
    let variable = resolver.resolve(token).unwrap();
    let mut text = resolver.text.to_owned();
    for Occurrence { range, .. } in resolver.occurrences(variable).into_iter().rev() {
        let (before, after) = if variable.is_bound_at(range) { ('«', '»') } else { ('‹', '›') };
        text.insert(range.end().into(), after);
        text.insert(range.start().into(), before);
    }
    assert_eq!(text, marked.replace("$0", ""));
}

/// The names in scope at `$0`, in the order of the text.
fn scope(marked: &str) -> String {
    let (db, file, offset) = open(marked);
    let mut resolver = Resolver::new(&db, file);
    let text = resolver.text;
    resolver.scope_at(offset).sorted_by_key(|it| it.name.start()).map(|it| &text[it.name]).join(" ")
}

#[test]
fn a_pattern_is_seen_by_its_own_types_and_the_rest_of_its_body() {
    check(
        "fun f (n_1 : i64) : {i64} = {
  let {r_2 : i64} = if true then {
    let {«$0n_1» : i64, xs_3 : [‹n_1›]i8} = #{n_1} apply g(n_1) : {i64, [?0]i8}
    in {‹n_1›}
  } else {n_1} : {i64}
  in {n_1}
}",
    );
}

#[test]
fn the_initial_values_and_the_bound_are_outside_a_loop() {
    let in_function =
        |loop_: &str| format!("fun f (x_1 : i64) : {{}} = {{ let {{}} = loop {loop_} in {{x_1}} }}");
    check(&in_function("{«$0x_1» : i64, a_2 : [‹x_1›]i8} = {x_1, x_1} for i_3:i64 < x_1 do { {‹x_1›} }"));
    check(&in_function("{a_2 : [x_1]i8} = {x_1} for «$0x_1»:i64 < x_1 do { {‹x_1›} }"));
    check(&in_function("{«$0x_1» : bool} = {x_1} while ‹x_1› do { {‹x_1›} }"));
}

#[test]
fn the_level_and_the_sizes_are_outside_a_kernel() {
    check(
        "let {i_1 : i64} = 1i64
let {r_2 : [i_1]i64} = segred(thread; ; grid=i_1; blocksize=i_1) («$0i_1» < i_1, j_3 < i_1) (~t_4) : {[‹i_1›]i64} {
  return {returns ‹i_1›}
} ({‹i_1›}, , \\ {a_5 : i64, b_6 : i64} : {i64} -> {‹i_1›})",
    );
}

#[test]
fn a_place_sees_the_binders_around_it_and_before_it() {
    let text = "let {k_1 : i8} = loop {hidden_2 : i8} = {0i8} while c_20 do { {hidden_2} }
fun g (other_3 : i8) : {} = { {} }
fun f (p_4 : i8) : {} = {
  let {a_5 : i8} = segred() (i_6 < <size>n_21) (~t_7) : {i8} {
    let {b_8 : i8} = <first>k_1
    return {returns <result>b_8}
  } ({0i8}, , \\ {x_9 : i8} : {i8} -> {<operator>x_9})
  in {<end>a_5}
}";
    let places = ["<size>", "<first>", "<result>", "<operator>", "<end>"];
    let at = |place| scope(&places.iter().fold(text.replace(place, "$0"), |text, it| text.replace(it, "")));
    assert_eq!(
        places.map(at),
        ["k_1 p_4", "k_1 p_4 i_6 t_7", "k_1 p_4 i_6 t_7 b_8", "k_1 p_4 i_6 t_7 x_9", "k_1 p_4 a_5"]
    );
}

#[test]
fn spelling_decides_between_binders_of_one_tag() {
    let statements = "let {«$0x_1» : i8} = 1i8\nlet {y_1 : i8} = ‹z_01›\nlet {w_1 : i8, w_1 : i8} = ‹x_1›";
    check(&format!("{statements}\nin {{‹x_1›, y_1, z_1}}"));
    check("let {«$0w_1» : i8, w_1 : i8} = 1i8\nin {w_1}");
}

#[test]
fn a_name_out_of_scope_means_the_first_binder_of_its_function() {
    check(
        "fun f () : {} = {
  let {a_1 : i8} = ‹$0x_2›
  let {} = map(n_3, {}, \\ {«x_2» : i8} : {} -> {‹x_2›})
  let {} = map(n_3, {}, \\ {x_2 : i8} : {} -> {x_2})
  in {‹x_2›}
}
fun g () : {} = { {x_2} }",
    );
    check("let {k_1 : i8} = ‹$0x_2›\nlet {j_3 : i8} = ‹x_2›\nfun f (x_2 : i8) : {} = { {x_2} }");
}

#[test]
fn a_tag_is_not_found_inside_another() {
    check("let {«$0a_11» : i8, b_111 : i8, c_11_1 : i8} = \"a_11\" 11i8 ‹a_011› b_110 -- a_11\nin {‹a_11›}");
}
