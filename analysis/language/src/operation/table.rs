//! The row of each operation. `docs/adding-an-operation.md` says what else a new one needs.

use super::{CONDITION, Family, Parameter, Row, any, array, int, size};
use crate::Construct;

macro_rules! operations {
    ($($operation:ident $($keyword:literal)? {
        family: $family:ident,
        $(construct: $construct:ident,)?
        $(parameters: [$($parameter:expr),* $(,)?],)?
        meaning: $meaning:literal,
        example: $example:literal,
    })*) => {
        /// A kind of expression. A match on it has no wildcard, so that a new one cannot be overlooked.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operation { $($operation,)* }

        impl Operation {
            pub const ALL: &[Operation] = &[$(Operation::$operation,)*];

            pub fn from_keyword(word: &str) -> Option<Operation> {
                match word {
                    $($($keyword => Some(Operation::$operation),)?)*
                    _ => None,
                }
            }

            pub(super) fn row(self) -> &'static Row {
                match self {
                    $(Operation::$operation => {
                        const PARAMETERS: &[Parameter] = &[$($($parameter),*)?];
                        &Row {
                            keyword: optional!($($keyword)?),
                            family: Family::$family,
                            construct: optional!($(Construct::$construct)?),
                            parameters: PARAMETERS,
                            meaning: $meaning,
                            example: $example,
                        }
                    })*
                }
            }
        }
    };
}

macro_rules! optional {
    () => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}

operations! {
    Value {
        family: Core,
        meaning: "A variable or a constant, as it is. An array aliases its source.",
        example: "let {r_9 : i32} = x_4",
    }
    Unary {
        family: Core,
        meaning: "An operation on one scalar. Its name ends in the type or its size.",
        example: "let {r_9 : i32} = neg_i32 x_4",
    }
    Binary {
        family: Core,
        meaning: "An operation on two scalars of one type. Its name ends in that type or its size.",
        example: "let {r_9 : i32} = add32(x_4, 1i32)",
    }
    Conversion {
        family: Core,
        meaning: "Gives a scalar another type.",
        example: "let {r_9 : i64} = sext i32 x_4 to i64",
    }
    ArrayLiteral {
        family: Core,
        meaning: "Makes a new array of these rows.",
        example: "let {r_9 : [2i64]i32} = [x_4, 7i32] : []i32",
    }
    Index {
        family: Core,
        meaning: "Takes an index, or `start :+ count * stride`, in each dimension. An array that it gives aliases its \
            source.",
        example: "let {r_9 : [n_1]i32} = xss_3[i_5, 0i64 :+ n_1 * 1i64]",
    }
    FlatIndex {
        family: Core,
        meaning: "Views an array of one dimension from an offset, with a count and a stride for each dimension. It \
            aliases the array.",
        example: "let {r_9 : [2i64][3i64]i32} = xs_2[0i64; 2i64 : 3i64, 3i64 : 1i64]",
    }
    Update {
        family: Core,
        meaning: "Writes into an array in place. That consumes the array and all its aliases, so no read of them may \
            move past it.",
        example: "let {r_9 : [n_1]i32} = own_7 with [i_5] = x_4",
    }
    FlatUpdate {
        family: Core,
        meaning: "Writes into a flat slice of an array in place, and consumes the array.",
        example: "let {r_9 : [n_1]i32} = own_7 with [0i64; n_1 : 1i64] = xs_2",
    }
    Apply "apply" {
        family: Core,
        meaning: "Calls a function. It consumes the arguments whose parameters have a `*` in their type.",
        example: "let {r_9 : f32} = apply sqrt32(f_8) : {f32}",
    }
    If "if" {
        family: Core,
        meaning: "Runs one of two bodies, by a `bool`. In the types that follow, `?0` is the size or memory block that \
            result 0 gives.",
        example: "let {r_9 : i32} = if c_6 then {x_4} else {0i32} : {i32}",
    }
    Match "match" {
        family: Core,
        meaning: "Runs the first `case` whose constants equal the operands, or else `default`.",
        example: "let {r_9 : i32} = match {i_5} case {0i64} -> {x_4} default -> {0i32} : {i32}",
    }
    Loop "loop" {
        family: Core,
        meaning: "Runs a body repeatedly. Its results are the parameters of the next iteration, and in the end the \
            results of the loop. A parameter with a `*` in its type consumes its initial value.",
        example: r"
let {r_9 : i32} =
  loop {sum_10 : i32} = {0i32} for j_11:i64 < n_1 do {
    let {next_12 : i32} = add32(sum_10, x_4)
    in {next_12}
  }",
    }
    Assert "assert" {
        family: Core,
        parameters: [CONDITION, any("{message}"), any(r#""location""#).only_with(Construct::AssertWithLocation)],
        meaning: "Fails with the message unless the condition holds, and gives a certificate. A statement marked \
            `#{…}` with it must stay after it. If nothing uses the certificate, the assert is dead code.",
        example: r#"let {r_9 : unit} = assert(c_6, {"too large: ", x_4 : i32})"#,
    }
    Opaque "opaque" {
        family: Core,
        parameters: [any("value")],
        meaning: "Gives its operand, but hides it from the optimiser. In a header or in `types`, it marks a \
            source-level type that is not a plain scalar or array.",
        example: "let {r_9 : i32} = opaque(x_4)",
    }
    Trace "trace" {
        family: Core,
        parameters: [any(r#""label""#), any("value")],
        meaning: "Prints the label and the value, and gives the value, hidden from the optimiser.",
        example: r#"let {r_9 : i32} = trace("x", x_4)"#,
    }
    UserParam "user_param" {
        family: Core,
        construct: UserParam,
        parameters: [any("name"), size("default")],
        meaning: "Gives the tuning parameter of this name if it is set, or else the operand.",
        example: "let {r_9 : i64} = user_param(chunk, 8i64)",
    }
    Copy "copy" {
        family: Core,
        parameters: [array("array")],
        meaning: "Makes a new array with the same elements, which aliases nothing. Two equal copies must stay apart if \
            either is consumed.",
        example: "let {r_9 : [n_1]i32} = copy(xs_2)",
    }
    Replicate "replicate" {
        family: Core,
        parameters: [size("[shape]"), any("value")],
        meaning: "Makes a new array with the value at each index of the shape. Two equal ones must stay apart if \
            either is consumed.",
        example: "let {r_9 : [n_1]i32} = replicate([n_1], x_4)",
    }
    Iota64 "iota64" {
        family: Core,
        parameters: [size("count"), int("start", 64), int("step", 64)],
        meaning: "Makes an array of evenly spaced integers. The operands are the count, the start and the step.",
        example: "let {r_9 : [n_1]i64} = iota64(n_1, 0i64, 1i64)",
    }
    Iota32 "iota32" {
        family: Core,
        parameters: [size("count"), int("start", 32), int("step", 32)],
        meaning: "Makes an array of evenly spaced integers. The operands are the count, the start and the step.",
        example: "let {r_9 : [n_1]i32} = iota32(n_1, 0i32, 1i32)",
    }
    Iota16 "iota16" {
        family: Core,
        parameters: [size("count"), int("start", 16), int("step", 16)],
        meaning: "Makes an array of evenly spaced integers. The operands are the count, the start and the step.",
        example: "let {r_9 : [n_1]i16} = iota16(n_1, 0i16, 1i16)",
    }
    Iota8 "iota8" {
        family: Core,
        parameters: [size("count"), int("start", 8), int("step", 8)],
        meaning: "Makes an array of evenly spaced integers. The operands are the count, the start and the step.",
        example: "let {r_9 : [n_1]i8} = iota8(n_1, 0i8, 1i8)",
    }
    Scratch "scratch" {
        family: Core,
        parameters: [any("element type"), size("sizes…")],
        meaning: "Makes an array whose elements are not initialised. Two equal ones must stay apart if either is \
            consumed.",
        example: "let {r_9 : [n_1]i32} = scratch(i32, n_1)",
    }
    Concat "concat" {
        family: Core,
        parameters: [size("total size"), array("arrays…")],
        meaning: "Joins arrays along the dimension after `@`. The first operand is their total size there.",
        example: r"
let {both_10 : i64} = add64(n_1, n_1)
let {r_9 : [both_10]i32} = concat@0(both_10, xs_2, xs_2)",
    }
    Reshape "reshape" {
        family: Core,
        parameters: [
            size("[shape]").only_with(Construct::ReshapeToShape),
            array("array"),
            size("(splices; [shape])").only_with(Construct::Splices),
        ],
        meaning: "Views the same elements, in row-major order, in a new shape. It aliases the array.",
        example: "let {r_9 : [1i64][n_1]i32} = reshape(xs_2, (0::1=>[1i64][n_1]; [1i64][n_1]))",
    }
    Coerce "coerce" {
        family: Core,
        construct: ReshapeToShape,
        parameters: [size("[shape]"), array("array")],
        meaning: "Views an array with other names for its sizes, which must be equal. It aliases the array.",
        example: "let {r_9 : [n_1]i32} = coerce([n_1], xs_2)",
    }
    Rearrange "rearrange" {
        family: Core,
        parameters: [
            any("(permutation)").only_with(Construct::PermutationFirst),
            array("array"),
            any("(permutation)").only_with(Construct::PermutationLast),
        ],
        meaning: "Views an array with its dimensions reordered: dimension `i` of the result is the one at position `i` \
            of the permutation. It aliases the array.",
        example: "let {r_9 : [n_1][n_1]i32} = rearrange(xss_3, (1, 0))",
    }
    Manifest "manifest" {
        family: Core,
        parameters: [
            any("(permutation)").only_with(Construct::PermutationFirst),
            array("array"),
            any("(permutation)").only_with(Construct::PermutationLast),
        ],
        meaning: "Copies an array. The permutation only says how the copy is laid out in memory, so the shape and the \
            values stay the same. After `returns`, it keeps the result from being simplified away.",
        example: "let {r_9 : [n_1][n_1]i32} = manifest(xss_3, (1, 0))",
    }
    WithAcc "with_acc" {
        family: Core,
        parameters: [array("{([shape], {arrays}, operator)}"), any("lambda")],
        meaning: "Consumes arrays and lends them to the lambda as accumulators. It gives the updated arrays, and then \
            the lambda's other results.",
        example: r"
let {r_9 : [n_1]i32} =
  with_acc({([n_1], {own_7})},
    \ {t_10 : unit, a_11 : acc(t_10, [n_1], {i32})} : {acc(t_10, [n_1], {i32})} ->
      let {b_12 : acc(t_10, [n_1], {i32})} = update_acc(a_11, {i_5}, {x_4})
      in {b_12})",
    }
    UpdateAcc "update_acc" {
        family: Core,
        parameters: [array("accumulator"), size("{indices}"), any("{values}")],
        meaning: "Writes values at an index of an accumulator, through its operator if it has one, and consumes the \
            accumulator. A write out of bounds does nothing.",
        example: r"
let {r_9 : [n_1]i32} =
  with_acc({([n_1], {own_7})},
    \ {t_10 : unit, a_11 : acc(t_10, [n_1], {i32})} : {acc(t_10, [n_1], {i32})} ->
      let {b_12 : acc(t_10, [n_1], {i32})} = update_acc(a_11, {i_5}, {x_4})
      in {b_12})",
    }
    UpdateAccUnsafe "update_acc_unsafe" {
        family: Core,
        parameters: [array("accumulator"), size("{indices}"), any("{values}")],
        meaning: "Writes values at an index of an accumulator, through its operator if it has one, and consumes the \
            accumulator. The index must be in bounds.",
        example: r"
let {r_9 : [n_1]i32} =
  with_acc({([n_1], {own_7})},
    \ {t_10 : unit, a_11 : acc(t_10, [n_1], {i32})} : {acc(t_10, [n_1], {i32})} ->
      let {b_12 : acc(t_10, [n_1], {i32})} = update_acc_unsafe(a_11, {i_5}, {x_4})
      in {b_12})",
    }
    Map "map" {
        family: Soac,
        parameters: [
            size("width"),
            array("{arrays}"),
            any("lambda"),
            any("final lambda").only_with(Construct::LastLambda),
        ],
        meaning: "Applies the lambda to the rows of the arrays at each index, and stacks what it returns.",
        example: r"
let {r_9 : [n_1]i32} =
  map(n_1, {xs_2},
      \ {e_10 : i32} : {i32} -> {e_10},
      \ {z_11 : i32} : {i32} -> {z_11})",
    }
    Redomap "redomap" {
        family: Soac,
        parameters: [
            size("width"),
            array("{arrays}"),
            any("lambda"),
            any("{reduction operator, {neutral}}"),
            any("final lambda").only_with(Construct::LastLambda),
        ],
        meaning: "Maps, and reduces the lambda's first results with the operators. Its other results are stacked. Each \
            operator must be associative, and comes with its neutral element.",
        example: r"
let {r_9 : i32} =
  redomap(n_1, {xs_2},
          \ {e_10 : i32} : {i32} -> {e_10},
          {\ {a_12 : i32, b_13 : i32} : {i32} -> let {c_14 : i32} = add32(a_12, b_13) in {c_14}, {0i32}},
          nilFn)",
    }
    Scanomap "scanomap" {
        family: Soac,
        parameters: [
            size("width"),
            array("{arrays}"),
            any("lambda"),
            any("{scan operator, {neutral}}"),
            any("final lambda").only_with(Construct::LastLambda),
        ],
        meaning: "Maps, and scans the lambda's first results with the operators. Its other results are stacked. \
            Element `i` of a scan includes input `i`.",
        example: r"
let {r_9 : [n_1]i32} =
  scanomap(n_1, {xs_2},
           \ {e_10 : i32} : {i32} -> {e_10},
           {\ {a_12 : i32, b_13 : i32} : {i32} -> let {c_14 : i32} = add32(a_12, b_13) in {c_14}, {0i32}},
           \ {z_11 : i32} : {i32} -> {z_11})",
    }
    Screma "screma" {
        family: Soac,
        parameters: [
            size("width"),
            array("{arrays}"),
            any("lambda"),
            any("{scan operator, {neutral}}"),
            any("{reduction operator, {neutral}}"),
            any("final lambda").only_with(Construct::LastLambda),
        ],
        meaning: "Scans, reduces and maps in one pass. The first lambda returns the values to scan, those to reduce, \
            and those to keep. If there is a final lambda, the scanned and kept values pass through it.",
        example: r"
let {sum_20 : i32, sums_9 : [n_1]i32} =
  screma(n_1, {xs_2},
         \ {e_10 : i32} : {i32, i32} -> {e_10, e_10},
         {\ {a_12 : i32, b_13 : i32} : {i32} -> let {c_14 : i32} = add32(a_12, b_13) in {c_14}, {0i32}},
         {\ {a_15 : i32, b_16 : i32} : {i32} -> let {c_17 : i32} = add32(a_15, b_16) in {c_17}, {0i32}},
         \ {z_11 : i32} : {i32} -> {z_11})",
    }
    Hist "hist" {
        family: Soac,
        parameters: [
            size("width"),
            array("{arrays}"),
            any("{[bins], race factor, {destinations}, {neutral}, operator}"),
            any("lambda"),
        ],
        meaning: "Combines values into the bins of arrays, which it consumes. The last lambda returns the indices and \
            then the values. An index out of bounds is ignored.",
        example: r"
let {r_9 : [n_1]i32} =
  hist(n_1, {xs_2},
       {[n_1], 1i64, {own_7}, {0i32},
        \ {a_12 : i32, b_13 : i32} : {i32} -> let {c_14 : i32} = add32(a_12, b_13) in {c_14}},
       \ {e_10 : i32} : {i64, i32} -> {i_5, e_10})",
    }
    Scatter "scatter" {
        family: Soac,
        construct: Scatter,
        parameters: [size("width"), array("{arrays}"), array("([shape], writes, destination)…, lambda")],
        meaning: "Writes values into arrays, which it consumes. The lambda returns the indices and then the values. An \
            index out of bounds is ignored.",
        example: r"
let {r_9 : [n_1]i32} =
  scatter(n_1, {xs_2}, ([n_1], 1, own_7),
          \ {e_10 : i32} : {i64, i32} -> {i_5, e_10})",
    }
    Stream "streamSeq" {
        family: Soac,
        parameters: [size("width"), array("{arrays}"), any("{initial values}"), any("lambda")],
        meaning: "Goes through arrays a chunk at a time. The lambda takes the size of a chunk, the running values and \
            the chunks. Every split into chunks must give the same result.",
        example: r"
let {r_9 : i64} =
  streamSeq(n_1, {xs_2}, {0i64},
            \ {k_10 : i64, seen_11 : i64, part_12 : [k_10]i32} : {i64} ->
              let {next_13 : i64} = add64(seen_11, k_10) in {next_13})",
    }
    FlatMap "flatmap" {
        family: Soac,
        construct: FlatMap,
        parameters: [size("width"), array("{arrays}"), any("lambda")],
        meaning: "Maps with a lambda whose arrays differ in size, and joins them. It gives the total size, the size of \
            each segment, flags where segments start, their offsets, and then the values.",
        example: r"
let {total_9 : i64, sizes_11 : [n_1]i64, starts_12 : [total_9]bool, offsets_13 : [n_1]i64, r_14 : [total_9]i32} =
  flatmap(n_1, {xs_2},
          \ {e_10 : i32} : {i64, [?0]i32} -> {n_1, xs_2})",
    }
    Vjp "vjp" {
        family: Derivative,
        parameters: [
            size("[shape]").only_with(Construct::DerivativeWithShape),
            any("{arguments}"),
            any("{seeds}"),
            any("lambda"),
        ],
        meaning: "Differentiates the lambda in reverse mode: the seeds are the adjoints of its results.",
        example: r"
let {y_9 : f32, dx_12 : f32} =
  vjp(, {f_8}, {1.0f32},
      \ {a_10 : f32} : {f32} -> let {b_11 : f32} = fmul32(a_10, a_10) in {b_11})",
    }
    Jvp "jvp" {
        family: Derivative,
        parameters: [
            size("[shape]").only_with(Construct::DerivativeWithShape),
            any("{arguments}"),
            any("{seeds}"),
            any("lambda"),
        ],
        meaning: "Differentiates the lambda in forward mode: the seeds are the tangents of its arguments.",
        example: r"
let {y_9 : f32, dy_12 : f32} =
  jvp(, {f_8}, {1.0f32},
      \ {a_10 : f32} : {f32} -> let {b_11 : f32} = fmul32(a_10, a_10) in {b_11})",
    }
    WithVjp "with_vjp" {
        family: Derivative,
        construct: WithVjp,
        parameters: [any("{arguments}"), any("lambda"), any("adjoint lambda")],
        meaning: "Applies the first lambda. Reverse-mode differentiation uses the second in its place.",
        example: r"
let {r_9 : f32} =
  with_vjp({f_8},
           \ {a_10 : f32} : {f32} -> let {b_11 : f32} = fmul32(a_10, a_10) in {b_11},
           \ {y_12 : f32, dy_13 : f32} : {f32} -> {dy_13})",
    }
    SegMap "segmap" {
        family: Kernel,
        meaning: "Runs the body in parallel at every index of the space, and collects its results.",
        example: r"
let {r_9 : [n_1]i32} =
  segmap(thread; ; ) (j_18 < n_1) (~flat_19) : {i32} { return {returns x_4} }",
    }
    SegRed "segred" {
        family: Kernel,
        meaning: "Runs the body at every index of the space, and reduces its first results along the last dimension, \
            separately for each index of the others.",
        example: r"
let {r_9 : i32} =
  segred(thread; ; ) (j_18 < n_1) (~flat_19) : {i32} { return {returns x_4} }
  ({0i32}, , \ {a_12 : i32, b_13 : i32} : {i32} -> let {c_14 : i32} = add32(a_12, b_13) in {c_14})",
    }
    SegScan "segscan" {
        family: Kernel,
        meaning: "Runs the body at every index of the space, and scans its first results along the last dimension, \
            separately for each index of the others. Element `i` of a scan includes input `i`.",
        example: r"
let {r_9 : [n_1]i32} =
  segscan(thread; ; ) (j_18 < n_1) (~flat_19) : {i32} { return {returns x_4} }
  ({0i32}, , \ {a_12 : i32, b_13 : i32} : {i32} -> let {c_14 : i32} = add32(a_12, b_13) in {c_14})
  \ {z_11 : i32} : {i32} -> {z_11}",
    }
    SegHist "seghist" {
        family: Kernel,
        meaning: "Runs the body at every index of the space, and combines its values into the bins of arrays, which it \
            consumes. The body returns the indices and then the values. An index out of bounds is ignored.",
        example: r"
let {r_9 : [n_1]i32} =
  seghist(thread; ; ) (j_18 < n_1) (~flat_19) : {i64, i32} { return {returns i_5, returns x_4} }
  ([n_1], 1i64, {own_7}, {0i32}, ,
   \ {a_12 : i32, b_13 : i32} : {i32} -> let {c_14 : i32} = add32(a_12, b_13) in {c_14})",
    }
    Par "par" {
        family: Multicore,
        meaning: "Two versions of one kernel, of which one runs. `par` has nested parallelism, and `seq` has none.",
        example: r"
let {r_9 : [n_1]i32} =
  par { segmap() (j_10 < n_1) (~flat_11) : {i32} { return {returns x_4} } }
  seq { segmap() (j_12 < n_1) (~flat_13) : {i32} { return {returns x_4} } }",
    }
    Gpu "gpu" {
        family: Gpu,
        meaning: "Runs the body in one GPU thread. Each result comes back as an array of one element.",
        example: "let {r_9 : [1i64]i32} = gpu : {i32} { {x_4} }",
    }
    GetSize "get_size" {
        family: Gpu,
        parameters: [any("name"), any("size class")],
        meaning: "Gives the value of a tuning parameter, which is set when the program starts.",
        example: "let {r_9 : i64} = get_size(tile_0, tile_size)",
    }
    GetSizeMax "get_size_max" {
        family: Gpu,
        parameters: [any("size class")],
        meaning: "Gives the largest value that the device allows for this class of size.",
        example: "let {r_9 : i64} = get_size_max(thread_block_size)",
    }
    CmpSize "cmp_size" {
        family: Gpu,
        parameters: [any("name"), any("size class")],
        meaning: "Whether the tuning parameter is at most the operand. It picks a version of the code.",
        example: "let {r_9 : bool} = cmp_size(suff_outer_par_0, threshold(def, )) <= n_1",
    }
    CalcNumBlocks "calc_num_tblocks" {
        family: Gpu,
        parameters: [size("width"), any("name"), size("block size")],
        meaning: "Gives the number of blocks that so many threads need: at least 1, and at most the tuning parameter. \
            The last operand is the size of a block.",
        example: "let {r_9 : i64} = calc_num_tblocks(n_1, max_blocks_0, 256i64)",
    }
    Alloc "alloc" {
        family: Memory,
        parameters: [size("bytes"), any("@space")],
        meaning: "Makes a memory block of this many bytes. Two equal `alloc`s are two blocks: merging them passes the \
            checker, and gives wrong results.",
        example: "let {r_9 : mem} = alloc(64i64)",
    }
    EnsureDirect "ensure_direct" {
        family: Memory,
        construct: EnsureDirect,
        parameters: [array("array")],
        meaning: "Gives a memory block, and the same array laid out in it in row-major order.",
        example: r"
let {m_9 : mem} = alloc(16i64)
let {a_10 : [2i64]i64 @ m_9 -> {offset: 0i64; strides: [1i64]; shape: [2i64]}} = iota64(2i64, 0i64, 1i64)
let {k_11 : mem, b_12 : [2i64]i64 @ k_11 -> {offset: 0i64; strides: [1i64]; shape: [2i64]}} = ensure_direct(a_10)",
    }
}
