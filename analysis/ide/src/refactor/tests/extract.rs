use super::*;

#[test]
fn statements_move_with_their_comments() {
    check(
        ExtractFunction,
        "name_source {10}
let {k_1 : i64} = 1i64
fun f (b_2 : bool, n_3 : i64) : {i64} = {
  let {r_4 : i64} =
    if b_2 then {
      $0let {m_5 : i64} = add64(n_3, k_1)
      -- why
      let {xs_6 : [m_5]i64} =
        iota64(m_5, 0i64, 1i64)$0 -- counts
      let {x_7 : i64} = xs_6[0i64]
      in {x_7}
    } else {0i64} : {i64}
  in {r_4}
} -- end
fun extracted () : {i32} = { {unbound_9} }",
        expect![[r#"
            name_source {13}
            let {k_1 : i64} = 1i64
            fun f (b_2 : bool, n_3 : i64) : {i64} = {
              let {r_4 : i64} =
                if b_2 then {
                  let {m_5 : i64,
                       xs_6 : [m_5]i64} =
                    apply extracted2(n_3)
                    : {i64, *[?0]i64}
                  let {x_7 : i64} = xs_6[0i64]
                  in {x_7}
                } else {0i64} : {i64}
              in {r_4}
            } -- end

            fun
              extracted2 (n_10 : i64)
              : {i64,
                 *[?0]i64} = {
              let {m_11 : i64} = add64(n_10, k_1)
              -- why
              let {xs_12 : [m_11]i64} =
                iota64(m_11, 0i64, 1i64) -- counts
              in {m_11, xs_12}
            }
            fun extracted () : {i32} = { {unbound_9} }"#]],
    );
}

#[test]
fn the_signature_says_what_is_consumed_and_aliased() {
    check(
        ExtractFunction,
        "fun f (n_1 : i64, xs_2 : *[n_1]i32, ys_3 : [n_1]i32) : {*[n_1]i32, [1i64]i32#([2], [1])} = {
  $0let {a_4 : [n_1]i32} = xs_2 with [0i64] = 1i32
  let {b_5 : [1i64]i32} = ys_3[0i64 :+ 1i64 * 1i64]$0
  in {a_4, b_5}
}",
        expect![[r#"
            fun f (n_1 : i64, xs_2 : *[n_1]i32, ys_3 : [n_1]i32) : {*[n_1]i32, [1i64]i32#([2], [1])} = {
              let {a_4 : [n_1]i32,
                   b_5 : [1i64]i32} =
                apply extracted(n_1, *xs_2, ys_3)
                : {*[n_1]i32, [1i64]i32#([2], [1])}
              in {a_4, b_5}
            }

            fun
              extracted (n_6 : i64,
                         xs_7 : *[n_6]i32,
                         ys_8 : [n_6]i32)
              : {*[n_6]i32,
                 [1i64]i32#([2], [1])} = {
              let {a_9 : [n_6]i32} = xs_7 with [0i64] = 1i32
              let {b_10 : [1i64]i32} = ys_8[0i64 :+ 1i64 * 1i64]
              in {a_9, b_10}
            }"#]],
    );
}

#[test]
fn a_block_is_returned_with_its_array() {
    check(
        ExtractFunction,
        "fun f () : {i32} = {
  $0let {mem_1 : mem} = alloc(8i64)
  let {xs_2 : [2i64]i32 @ mem_1 -> {offset: 0i64; strides: [1i64]; shape: [2i64]}} = replicate([2i64], 1i32)$0
  let {x_3 : i32} = xs_2[0i64]
  in {x_3}
}",
        expect![[r#"
            fun f () : {i32} = {
              let {mem_1 : mem,
                   xs_2 : [2i64]i32 @ mem_1 ->
                          {offset: 0i64;
                           strides: [1i64];
                           shape: [2i64]}} =
                apply extracted()
                : {mem, *[2i64]i32 @ ?0 ->
                   {offset: 0i64;
                    strides: [1i64];
                    shape: [2i64]}}
              let {x_3 : i32} = xs_2[0i64]
              in {x_3}
            }

            fun
              extracted ()
              : {mem,
                 *[2i64]i32 @ ?0 ->
                 {offset: 0i64;
                  strides: [1i64];
                  shape: [2i64]}} = {
              let {mem_4 : mem} = alloc(8i64)
              let {xs_5 : [2i64]i32 @ mem_4 -> {offset: 0i64; strides: [1i64]; shape: [2i64]}} = replicate([2i64], 1i32)
              in {mem_4, xs_5}
            }"#]],
    );
}

#[test]
fn constants_are_passed_to_a_function_that_computes_constants() {
    check(
        ExtractFunction,
        "let {a_1 : i32} = 1i32\n$0let {b_2 : i32} = neg_i32 a_1$0\nfun f () : {i32} = { {b_2} }",
        expect![[r#"
            let {a_1 : i32} = 1i32
            let {b_2 : i32} =
              apply extracted(a_1)
              : {i32}

            fun
              extracted (a_3 : i32)
              : {i32} = {
              let {b_4 : i32} = neg_i32 a_3
              in {b_4}
            }
            fun f () : {i32} = { {b_2} }"#]],
    );
}

#[test]
fn what_a_function_cannot_do_is_refused() {
    check(
        ExtractFunction,
        "fun f (xs_1 : *[2i64]i32) : {i32, [2i64]i32} = {
  let {view_2 : [1i64]i32} = xs_1[0i64 :+ 1i64 * 1i64]
  $0let {x_3 : i32} = view_2[0i64]
  let {ys_4 : [2i64]i32} = xs_1 with [0i64] = 1i32$0
  in {x_3, ys_4}
}",
        expect!["refused: the function would consume `xs_1`, which shares memory with its argument `view_2`"],
    );
    check(
        ExtractFunction,
        "fun f (xs_1 : [2i64]i32) : {[1i64]i32} = {
  let {ys_2 : [1i64]i32} = gpu : {i32} { $0let {x_3 : i32} = xs_1[0i64]$0 in {x_3} }
  in {ys_2}
}",
        expect!["refused: a function that a kernel calls can only work on scalars"],
    );
    check(
        ExtractFunction,
        "fun f (xs_1 : *[2i64]i32) : {[2i64]i32} = {
  let {ys_2 : [2i64]i32} =
    with_acc({([2i64], {xs_1})},
      \\ {c_3 : unit, a_4 : acc(c_3, [2i64], {i32})} : {acc(c_3, [2i64], {i32})} ->
        $0let {b_5 : acc(c_3, [2i64], {i32})} = update_acc(a_4, {0i64}, {1i32})$0
        in {b_5})
  in {ys_2}
}",
        expect!["refused: `a_4` is an accumulator, which cannot be passed to or from a function"],
    );
    check(
        ExtractFunction,
        "fun f (b_1 : bool) : {i32} = {
  let {r_2 : i32} =
    if b_1 then { $0let {x_3 : i32} = 1i32 in {x_3} } else { let {y_4 : i32} = 2i32$0 in {y_4} } : {i32}
  in {r_2}
}",
        expect!["refused: select whole statements of one body"],
    );
}
