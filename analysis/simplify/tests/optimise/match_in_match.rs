use futhark_ir_simplify::{Outcome, Pass};
use ir::{Program, Tag};

use crate::optimiser;
use crate::running::{entry, preserved};

/// Two paths through this give the tag 0, and one gives 1.
const FIRST: &str = "
let {small_2 : bool} = slt64(n_1, 3i64)
let {tag_3 : i8, x_4 : i64} =
  if small_2 then { in {0i8, n_1} } else {
    let {big_5 : bool} = slt64(5i64, n_1)
    let {tag_6 : i8, x_7 : i64} = if big_5 then { in {0i8, 7i64} } else { in {1i8, n_1} } : {i8, i64}
    in {tag_6, x_7}
  } : {i8, i64}";

const LARGE: &str = "
let {a_20 : i64} = mul64(x_4, x_4)
let {b_21 : i64} = xor64(a_20, n_1)
let {c_22 : i64} = mul64(b_21, a_20)
in {c_22}";

/// `shared` is the arm that two paths reach.
fn body(between: &str, shared: &str, ending: &str) -> String {
    format!(
        "{FIRST} {between}
        let {{y_10 : i64}} = match {{tag_3}} case {{0i8}} -> {{ {shared} }} default -> {{ in {{x_4}} }} : {{i64}}
        {ending}"
    )
}

/// Tags are the only `i8`s here.
fn tags(program: &Program) -> usize {
    let mut count = 0;
    ir::for_each_binder(program, |binding| {
        count += usize::from(binding.ty.as_prim() == Some(ir::PrimType::I8))
    });
    count
}

/// Checks the pass alone and among the others.
fn merged(text: &str) -> Program {
    assert_eq!(tags(&preserved(&[Pass::MatchInMatch], text)), 0);
    let output = preserved(Pass::ALL, text);
    assert_eq!(tags(&output), 0);
    output
}

fn assert_left_alone(text: &str) {
    assert!(optimiser(&[Pass::MatchInMatch], text).stages(&|| {}).is_empty(), "{text}");
}

#[test]
fn a_small_shared_arm_is_copied() {
    let text = entry(&body("", "let {a_20 : i64} = mul64(x_4, x_4) in {a_20}", "in {y_10}"));
    assert_eq!(merged(&text).functions.len(), 1);
}

#[test]
fn a_large_shared_arm_becomes_a_function_of_its_free_variables() {
    let text = entry(&body("", LARGE, "in {y_10}"));
    let output = merged(&text);
    let params: Vec<String> =
        output.functions[1].signature.params.iter().map(|x| x.name.to_string()).collect();
    assert_eq!((output.functions.len(), params.join(" ").as_str()), (2, "x_4 n_1"));
    let fates = crate::fates_of_main(&optimiser(&[Pass::MatchInMatch], &text));
    let fate =
        |tag| fates.of(Tag(tag)).iter().map(|copies| (copies.outcome, copies.rule)).collect::<Vec<_>>();
    assert_eq!(fate(3), [(Outcome::OptimisedAway, "match-in-match")]);
    assert_eq!(fate(21), [(Outcome::Kept, "no rule applies")]);
}

#[test]
fn a_lifted_arm_keeps_its_arrays_constants_and_callees() {
    let shared = "
        let {a_20 : i64} = xs_12[x_4]
        let {b_21 : i64} = table_40[x_4]
        let {c_22 : i64} = apply sum(a_20, b_21) : {i64}
        in {c_22}";
    let arrays = "let {m_11 : i64} = add64(n_1, 8i64) let {xs_12 : [m_11]i64} = iota64(m_11, 3i64, 2i64)";
    let text = format!(
        "let {{table_40 : [8i64]i64}} = [3i64, 1i64, 4i64, 1i64, 5i64, 9i64, 2i64, 6i64] : []i64
        #[noinline] fun sum (a_41 : i64, b_42 : i64) : {{i64}} = {{ let {{c_43 : i64}} = add64(a_41, b_42) in {{c_43}} }}
        {}",
        entry(&body(arrays, shared, "in {y_10}"))
    );
    assert_eq!(merged(&text).functions.len(), 3);
}

#[test]
fn a_lifted_arm_outlives_the_function_that_it_came_from() {
    let calls = "let {a_50 : i64} = apply f(n_1) : {i64} let {b_51 : i64} = apply f(a_50) : {i64} in {b_51}";
    let text =
        format!("fun f (n_1 : i64) : {{i64}} = {{ {} }} {}", body("", LARGE, "in {y_10}"), entry(calls));
    let names: Vec<&str> = merged(&text).functions.iter().map(|function| function.name().as_str()).collect();
    assert!(matches!(names[..], ["main", arm] if arm.starts_with("f_arm_")), "{names:?}");
}

#[test]
fn what_ignores_the_tag_stays_after_the_match() {
    let ending = "let {z_30 : i64} = add64(y_10, w_11) in {z_30}";
    let output = merged(&entry(&body("let {w_11 : i64} = sdiv64(100i64, x_4)", "in {n_1}", ending)));
    assert_eq!(ir::print::program(&output).text.matches("sdiv64").count(), 1);
}

#[test]
fn a_comparison_of_the_tag_is_decided_too() {
    merged(&entry(&format!(
        "{FIRST} let {{is_8 : bool}} = eq_i8(tag_3, 1i8)
        let {{y_10 : i64}} = if is_8 then {{ {LARGE} }} else {{ in {{x_4}} }} : {{i64}} in {{y_10}}"
    )));
}

#[test]
fn payloads_may_have_sizes_that_the_match_decides() {
    merged(&entry(
        "let {c_2 : bool} = slt64(n_1, 3i64)
        let {m_3 : i64, tag_4 : i8, xs_5 : [m_3]i64} =
          if c_2 then { let {a_6 : [2i64]i64} = [n_1, 5i64] : []i64 in {2i64, 0i8, a_6} }
          else { let {b_7 : [n_1]i64} = iota64(n_1, 0i64, 1i64) in {n_1, 1i8, b_7} } : {i64, i8, [?0]i64}
        let {ys_8 : [m_3]i64} = match {tag_4}
          case {0i8} -> { let {u_9 : [m_3]i64} = xs_5 with [1i64] = 9i64 in {u_9} }
          default -> { in {xs_5} } : {[m_3]i64}
        let {y_10 : i64} = ys_8[1i64]
        in {y_10}",
    ));
}

#[test]
fn the_certificate_of_a_tag_survives() {
    merged(&entry(
        "let {c_2 : bool} = slt64(n_1, 3i64)
        let {tag_3 : i8} = if c_2 then { in {0i8} } else {
          let {ok_4 : bool} = slt64(n_1, 6i64)
          let {cert_5 : unit} = assert(ok_4, {\"too big\"})
          in {#{cert_5} 1i8} } : {i8}
        let {y_6 : i64} = match {tag_3} case {0i8} -> { in {n_1} } default -> { in {4i64} } : {i64}
        in {y_6}",
    ));
}

#[test]
fn a_read_does_not_pass_an_update() {
    assert_left_alone(&entry(
        "let {xs_2 : [8i64]i64} = iota64(8i64, 0i64, 1i64)
        let {c_3 : bool} = slt64(n_1, 3i64)
        let {tag_4 : i8, i_5 : i64} = if c_3 then { in {0i8, n_1} } else { in {1i8, 0i64} } : {i8, i64}
        let {old_6 : i64} = xs_2[i_5]
        let {ys_7 : [8i64]i64} = match {tag_4}
          case {0i8} -> { let {u_8 : [8i64]i64} = xs_2 with [i_5] = 9i64 in {u_8} }
          default -> { in {xs_2} } : {[8i64]i64}
        let {y_9 : i64} = ys_7[old_6]
        in {y_9}",
    ));
}

#[test]
fn special_branches_failure_paths_and_tags_that_stay_are_left_alone() {
    for sort in ["<equiv>", "<fallback>"] {
        assert_left_alone(&entry(
            &body("", LARGE, "in {y_10}").replace("if small", &format!("if {sort} small")),
        ));
        assert_left_alone(&entry(&body("", LARGE, "in {y_10}").replace("match", &format!("match {sort}"))));
    }
    let failure = "let {cert_20 : unit} = assert(false, {\"no\"}) in {#{cert_20} 0i64}";
    assert_left_alone(&entry(&body("", failure, "in {y_10}")));
    let ending = "let {t_30 : i64} = sext i8 tag_3 to i64 let {z_31 : i64} = add64(y_10, t_30) in {z_31}";
    assert_left_alone(&entry(&body("", LARGE, ending)));
}

#[test]
fn a_shared_arm_that_cannot_be_lifted_is_not_copied() {
    let consuming = "
        let {a_20 : [8i64]i64} = xs_11 with [x_4] = 9i64
        let {b_21 : i64} = a_20[n_1]
        let {c_22 : i64} = mul64(b_21, b_21)
        in {c_22}";
    assert_left_alone(&entry(&body(
        "let {xs_11 : [8i64]i64} = iota64(8i64, 0i64, 1i64)",
        consuming,
        "in {y_10}",
    )));
}

/// A match for each link, on the tag of the one before. `arm` gives the end of the arm for a tag, in
/// which `$v` is the new payload, `$c` a test of it, and `$t` and `$p` are free to bind.
fn check_chain(arm: fn(usize) -> String) {
    let size = move |links: usize| {
        let mut text = FIRST.replace("tag_3", "tag_100").replace("x_4", "x_101");
        for link in 1..=links {
            let (old, new) = (100 * link, 100 * link + 100);
            let arm = |tag: usize| {
                let own = new + 10 * (tag + 1);
                let start = format!(
                    "let {{a_{own} : i64}} = mul64(x_{}, {}i64) let {{$v : i64}} = xor64(a_{own}, n_1)
                    let {{$c : bool}} = slt64($v, 0i64)",
                    old + 1,
                    2 * (link + tag) + 1
                );
                let names = ["v", "c", "t", "p"].into_iter().zip(own + 1..);
                names.fold(start + &arm(tag), |text, (x, tag)| {
                    text.replace(&format!("${x}"), &format!("{x}_{tag}"))
                })
            };
            text += &format!(
                "\nlet {{tag_{new} : i8, x_{} : i64}} = match {{tag_{old}}}
                case {{0i8}} -> {{ {} }} case {{1i8}} -> {{ {} }} default -> {{ {} }} : {{i8, i64}}",
                new + 1,
                arm(0),
                arm(1),
                arm(2)
            );
        }
        let text = entry(&format!("{text} in {{x_{}}}", 100 * links + 101));
        let output = preserved(Pass::ALL, &text);
        assert_eq!(tags(&output), 0);
        (ir::count_statements(&crate::checked(&text).0), ir::count_statements(&output))
    };
    let thread = std::thread::Builder::new().stack_size(ir::STACK_SIZE);
    let (before, after) = thread.spawn(move || size(1000)).unwrap().join().unwrap();
    assert!(2 * after <= 3 * before, "{before} statements became {after}");
}

fn choice(then: usize, otherwise: usize) -> String {
    format!(
        "let {{$t : i8, $p : i64}} = if $c then {{ in {{{then}i8, $v}} }} else {{ in {{{otherwise}i8, n_1}} }} : {{i8, i64}}
        in {{$t, $p}}"
    )
}

#[test]
fn a_long_chain_that_permutes_its_tags_loses_them() {
    check_chain(|tag| format!("in {{{}i8, $v}}", (tag + 1) % 3));
}

#[test]
fn a_long_chain_whose_tags_depend_on_data_loses_them() {
    check_chain(|tag| choice((tag + 1) % 3, (tag + 2) % 3));
}

#[test]
fn a_long_chain_of_early_exits_stays_shallow() {
    check_chain(|tag| if tag == 0 { choice(0, 1) } else { "in {1i8, n_1}".to_owned() });
}

#[test]
fn the_example_loses_its_tags_of_one_and_zero_with_all_passes() {
    let example = include_str!("../../../../examples/6-match-in-match.fut_soacs");
    let printed = ir::print::program(&crate::optimiser(Pass::ALL, example).program(&|| {})).text;
    assert!(!printed.contains("i8") && !printed.contains("replicate"), "{printed}");
}
