use super::*;

#[test]
fn a_size_is_replaced_in_types_too() {
    check(
        InlineVariable,
        "fun f (n_1 : i64) : {i64, [?0]i64} = {
  \"a.fut:1:2-3\"
  let {m_2 : i64} = -- why
    n_1
  let {xs_3 : [m_2]i64} = iota64($0m_2, 0i64, 1i64) -- m_2
  in {m_2, xs_3}
}
fun broken () : {i32} = { let {m_2 : i32} = add32( in {m_2} }",
        expect![[r#"
            fun f (n_1 : i64) : {i64, [?0]i64} = {
              -- why
              let {xs_3 : [n_1]i64} = iota64(n_1, 0i64, 1i64) -- m_2
              in {n_1, xs_3}
            }
            fun broken () : {i32} = { let {m_2 : i32} = add32( in {m_2} }"#]],
    );
}

#[test]
fn an_inlined_statement_has_the_call_in_its_provenance() {
    check(
        InlineCall,
        "fun g (a_1 : i32) : {i32} = {
  \"lib.fut:1:2-3\"
  let {b_2 : i32} = add32(a_1, a_1)
  in {b_2}
}
fun f (x_3 : i32) : {i32} = {
  \"main.fut:4:5-6\"
  let {y_4 : i32} = apply $0g(x_3) : {i32}
  in {y_4}
}",
        expect![[r#"
            fun g (a_1 : i32) : {i32} = {
              "lib.fut:1:2-3"
              let {b_2 : i32} = add32(a_1, a_1)
              in {b_2}
            }
            fun f (x_3 : i32) : {i32} = {
              "main.fut:4:5-6->lib.fut:1:2-3"
              let {y_4 : i32} =
                add32(x_3, x_3)
              in {y_4}
            }"#]],
    );
}

#[test]
fn a_constant_is_no_certificate() {
    check(
        InlineVariable,
        "fun f (d_1 : unit) : {i32, unit} = {
  let {$0c_2 : unit} = ()
  let {x_3 : i32} = #{c_2, d_1} 1i32
  in {#{c_2} x_3, c_2}
}",
        expect![[r#"
            fun f (d_1 : unit) : {i32, unit} = {
              let {x_3 : i32} = #{d_1} 1i32
              in {x_3, ()}
            }"#]],
    );
}

#[test]
fn a_top_level_constant_is_inlined_into_functions() {
    check(
        InlineVariable,
        "let {k_1 : i32} = -1i32\nfun f () : {i32} = { {$0k_1} }",
        expect!["fun f () : {i32} = { {-1i32} }"],
    );
}

#[test]
fn lists_of_aliases_lose_the_variable_and_an_empty_body_its_in() {
    check(
        InlineVariable,
        "let {$0b_2 : ({a_1}, [2i64]i32)} = a_1\nlet {c_3 : ({a_1, b_2}, [2i64]i32)} = opaque(b_2)",
        expect!["let {c_3 : ({a_1}, [2i64]i32)} = opaque(a_1)"],
    );
    check(
        InlineVariable,
        "fun f (x_1 : i32) : {i32} = {\n  let {y_2 : i32} = $0x_1\n  in {y_2}\n}",
        expect![[r#"
        fun f (x_1 : i32) : {i32} = {
          {x_1}
        }"#]],
    );
}

#[test]
fn a_variable_that_is_more_than_a_name_stays() {
    let function =
        |body: &str| format!("fun f (c_1 : unit, x_2 : bool) : {{bool}} = {{ {body} in {{y_3}} }}");
    check(
        InlineVariable,
        &function("let {$0y_3 : bool} = #{c_1} x_2"),
        expect!["refused: the uses of `y_3` would lose its certificates or attributes"],
    );
    check(
        InlineVariable,
        &function("let {$0y_3 : bool} = neg_bool x_2"),
        expect!["refused: `y_3` is computed, and an operand can only be a variable or a constant"],
    );
    check(InlineVariable, &function("let {$0y_3 : bool} = z_9"), expect!["refused: `f` has errors"]);
    let looping =
        "let {$0y_3 : bool} = false let {r_4 : bool} = loop {a_5 : bool} = {x_2} while y_3 do { {a_5} }";
    check(
        InlineVariable,
        &function(looping),
        expect!["refused: `y_3` is used after `while` or in `copy`, where a constant cannot stand"],
    );
}

#[test]
fn a_constant_is_not_the_certificate_of_an_accumulator() {
    check(
        InlineVariable,
        "let {$0c_1 : unit} = ()\nlet {b_2 : acc(c_1, [1i64], {i8})} = a_3",
        expect!["refused: the result would be wrong: `()` cannot stand where `c_1` does"],
    );
}

const CALLEE: &str = "name_source {20}
fun g (n_1 : i64) : {i64, *[?0]i64, i64} = {
  let {ok_2 : bool} = sle64(0i64, n_1)
  let {c_3 : unit} = assert(ok_2, {\"negative\"})
  let {m_4 : i64} = #{c_3} add64(n_1, 1i64)
  let {xs_5 : [m_4]i64} = iota64(m_4, 0i64, 1i64)
  in {m_4, xs_5, n_1}
}
";

#[test]
fn the_callee_binds_the_names_of_the_call() {
    let caller = "fun f (c_6 : unit) : {i64, [?0]i64, i64} = {
\tlet {k_7 : i64, ys_8 : [k_7]i64, j_9 : i64} = -- why
\t  #{c_6} apply $0g(3i64) : {i64, *[?0]i64, i64}
\tin {k_7, ys_8, j_9}
}";
    check(
        InlineCall,
        &format!("{CALLEE}{caller}"),
        expect![[r#"
        name_source {25}
        fun g (n_1 : i64) : {i64, *[?0]i64, i64} = {
          let {ok_2 : bool} = sle64(0i64, n_1)
          let {c_3 : unit} = assert(ok_2, {"negative"})
          let {m_4 : i64} = #{c_3} add64(n_1, 1i64)
          let {xs_5 : [m_4]i64} = iota64(m_4, 0i64, 1i64)
          in {m_4, xs_5, n_1}
        }
        fun f (c_6 : unit) : {i64, [?0]i64, i64} = {
        	-- why
        	let {ok_21 : bool} =
        	  #{c_6}
        	  sle64(0i64, 3i64)
        	let {c_22 : unit} =
        	  #{c_6}
        	  assert(ok_21, {"negative"})
        	let {k_7 : i64} =
        	  #{c_22, c_6}
        	  add64(3i64, 1i64)
        	let {ys_8 : [k_7]i64} =
        	  #{c_6}
        	  iota64(k_7, 0i64, 1i64)
        	let {j_9 : i64} =
        	  #{c_6}
        	  3i64
        	in {k_7, ys_8, j_9}
        }"#]],
    );
}

#[test]
fn an_existential_size_that_is_an_argument_needs_a_coercion() {
    check(
        InlineCall,
        "fun g (n_1 : i64, xs_2 : [n_1]i32) : {i64, [?0]i32#([1], [1])} = { {n_1, xs_2} }
fun f (xs_3 : [2i64]i32) : {i32} = {
  let {k_4 : i64, ys_5 : [k_4]i32} = $0apply g(2i64, xs_3) : {i64, [?0]i32#([1], [1])}
  let {y_6 : i32} = ys_5[0i64]
  in {y_6}
}",
        expect![[r#"
            fun g (n_1 : i64, xs_2 : [n_1]i32) : {i64, [?0]i32#([1], [1])} = { {n_1, xs_2} }
            fun f (xs_3 : [2i64]i32) : {i32} = {
              let {k_4 : i64} =
                2i64
              let {ys_5 : [k_4]i32} =
                reshape(xs_3,
                        (0::1=>[k_4];
                         [k_4]))
              let {y_6 : i32} = ys_5[0i64]
              in {y_6}
            }"#]],
    );
}

#[test]
fn a_callee_must_have_a_sound_body() {
    let caller = |callee: &str| format!("let {{y_2 : f32}} = $0apply {callee}(1.0f32) : {{f32}}\n");
    check(InlineCall, &caller("sqrt32"), expect!["refused: `sqrt32` has no body in this file"]);
    check(
        InlineCall,
        &(caller("g") + "fun g (x_1 : f32) : {f32} = { {true} }"),
        expect!["refused: `g` has errors"],
    );
}
