//! What each keyword, operation and attribute means.

use super::scalars;

/// Markdown for a keyword, an operation or a built-in function.
pub(crate) fn describe(word: &str) -> Option<String> {
    let groups = [structure, control, arrays, combinators, kernels, sizes];
    groups.iter().find_map(|group| group(word)).map(str::to_owned).or_else(|| scalars::describe(word))
}

/// Attributes are apart, since some share their name with an operation.
pub(crate) fn describe_attribute(name: &str) -> Option<&'static str> {
    Some(match name {
        "inline" => "Asks that every call be inlined.",
        "noinline" => "Keeps calls from being inlined.",
        "unroll" => "Asks for one copy of the loop's body per iteration. The count must be a constant.",
        "unsafe" => "Leaves out run-time checks, such as those of bounds.",
        "warn" | "safety_checks" => "Asks the compiler for a warning if a run-time check remains here.",
        "sequential" => "Runs this, and all that is nested in it, without parallelism.",
        "sequential_outer" => "Makes this level a loop. What is nested in it may stay parallel.",
        "sequential_inner" => "Keeps this level parallel, and makes loops of what is nested in it.",
        "flattening" | "incremental_flattening" => "Limits the versions that are made of nested parallelism.",
        "no_outer" => "Leaves out the version in which only the outer level is parallel.",
        "no_intra" => "Leaves out the version that gives each iteration a thread block.",
        "only_intra" => "Makes just the version that gives each iteration a thread block.",
        "only_inner" => "Makes just the version in which the inner levels are parallel too.",
        "sequentialise_nonuniform" => "Makes loops of inner levels whose size differs between iterations.",
        "blank" => "Any value of the right type will do here.",
        "scratch" => "Any value of the right type will do here, and an array need not be initialised.",
        _ => return None,
    })
}

fn structure(word: &str) -> Option<&'static str> {
    Some(match word {
        "let" => {
            "Binds the results of an expression. A variable is its tag, so `a_5` and `b_5` are the same, and a \
             function may bind a tag only once. At the top level it binds constants, which every function sees."
        }
        "in" => "Gives the results of a body.",
        "fun" => {
            "Defines a function. It may consume the parameters whose type has a `*`. In a result type, `?0` is \
             the size or memory block that result 0 gives."
        }
        "entry" => {
            "Defines a function that can be called from outside. The header has its source-level types, and \
             alone says which integers are unsigned. No assert checks the sizes of its arguments."
        }
        "name_source" => {
            "The first tag that the compiler gives to a new variable. Unless it is above every tag in the \
             file, later passes capture names."
        }
        "types" => "Lists the source-level types that the headers of entry points mention.",
        "type" => "Defines a source-level type by the flat values that stand for it.",
        "record" => "A record or tuple, which is passed as the values of its fields, in order.",
        "sum" => {
            "A sum type, which is passed as a tag and the payloads. Variants may share a payload's value."
        }
        "array" => "An array of a source-level type, which is passed as one array for each flat value.",
        "record_array" => "An array of records, which is passed as an array for each field.",
        "mem" => "The type of a memory block. An array's type says which block it is in, and where.",
        "offset" | "strides" | "shape" => {
            "Says where the array is in its block: element `[i, j]` is at `offset + i * strides[0] + j * \
             strides[1]`, counted in elements. A stride may be negative."
        }
        "acc" => "The type of an accumulator: write-only access to the arrays of a `with_acc`.",
        "*" => "Marks what may be consumed. Once it is, neither it nor any alias of it may be used.",
        _ => return None,
    })
}

fn control(word: &str) -> Option<&'static str> {
    Some(match word {
        "if" | "then" | "else" => {
            "Runs one of two bodies, by a `bool`. In the types that follow, `?0` is the size or memory block \
             that result 0 gives."
        }
        "match" | "case" | "default" => {
            "Runs the first `case` whose constants equal the operands, or else `default`."
        }
        "_" => "Matches any value.",
        "<equiv>" => "The branches compute the same in different ways, so either may be taken.",
        "<fallback>" => "The first branch is the real one. The other is only there to avoid a failure.",
        "apply" => "Calls a function. It consumes the arguments whose parameters have a `*` in their type.",
        "<unsafe>" => "The function loses its asserts when it is inlined here.",
        "loop" | "do" => {
            "Runs a body repeatedly. Its results are the parameters of the next iteration, and in the end the \
             results of the loop. A parameter with a `*` in its type consumes its initial value."
        }
        "for" => "Counts from 0 up to the bound, which is left out.",
        "while" => "Goes on while this variable is true. It is tested before each iteration.",
        "assert" => {
            "Fails with the message unless the condition holds, and gives a certificate. A statement marked \
             `#{…}` with it must stay after it. If nothing uses the certificate, the assert is dead code."
        }
        "opaque" => {
            "Gives its operand, but hides it from the optimiser. In a header or in `types`, it marks a \
             source-level type that is not a plain scalar or array."
        }
        "trace" => "Prints the label and the value, and gives the value, hidden from the optimiser.",
        _ => return None,
    })
}

fn arrays(word: &str) -> Option<&'static str> {
    Some(match word {
        "with" => {
            "Writes into an array in place. That consumes the array and all its aliases, so no read of them \
             may move past it."
        }
        "with?" | "?" => {
            "Writes into an array in place, and consumes it. A write out of bounds does nothing."
        }
        "copy" => {
            "Makes a new array with the same elements, which aliases nothing. Two equal copies must stay \
             apart if either is consumed."
        }
        "replicate" => {
            "Makes a new array with the value at each index of the shape. Two equal ones must stay apart if \
             either is consumed."
        }
        "scratch" => {
            "Makes an array whose elements are not initialised. Two equal ones must stay apart if either is \
             consumed."
        }
        "iota8" | "iota16" | "iota32" | "iota64" => {
            "Makes an array of evenly spaced integers. The operands are the count, the start and the step."
        }
        "reshape" => "Views the same elements, in row-major order, in a new shape. It aliases the array.",
        "coerce" => {
            "Views an array with other names for its sizes, which must be equal. It aliases the array."
        }
        "rearrange" => {
            "Views an array with its dimensions reordered: dimension `i` of the result is the one at position \
             `i` of the permutation. It aliases the array."
        }
        "manifest" => {
            "Copies an array. The permutation only says how the copy is laid out in memory, so the shape and \
             the values stay the same. After `returns`, it keeps the result from being simplified away."
        }
        "concat" => {
            "Joins arrays along the dimension after `@`. The first operand is their total size there."
        }
        "with_acc" => {
            "Consumes arrays and lends them to the lambda as accumulators. It gives the updated arrays, and \
             then the lambda's other results."
        }
        "update_acc" => {
            "Writes values at an index of an accumulator, through its operator if it has one, and consumes \
             the accumulator. A write out of bounds does nothing."
        }
        "update_acc_unsafe" => {
            "Writes values at an index of an accumulator, through its operator if it has one, and consumes \
             the accumulator. The index must be in bounds."
        }
        "alloc" => {
            "Makes a memory block of this many bytes. Two equal `alloc`s are two blocks: merging them passes \
             the checker, and gives wrong results."
        }
        "ensure_direct" => "Gives a memory block, and the same array laid out in it in row-major order.",
        _ => return None,
    })
}

fn combinators(word: &str) -> Option<&'static str> {
    Some(match word {
        "map" => "Applies the lambda to the rows of the arrays at each index, and stacks what it returns.",
        "redomap" => {
            "Maps, and reduces the lambda's first results with the operators. Its other results are stacked. \
             Each operator must be associative, and comes with its neutral element."
        }
        "scanomap" => {
            "Maps, and scans the lambda's first results with the operators. Its other results are stacked. \
             Element `i` of a scan includes input `i`."
        }
        "screma" => {
            "Scans, reduces and maps in one pass. The first lambda returns the values to scan, those to \
             reduce, and those to keep. If there is a final lambda, the scanned and kept values pass through it."
        }
        "hist" => {
            "Combines values into the bins of arrays, which it consumes. The last lambda returns the indices \
             and then the values. An index out of bounds is ignored."
        }
        "scatter" => {
            "Writes values into arrays, which it consumes. The lambda returns the indices and then the values. \
             An index out of bounds is ignored."
        }
        "streamSeq" => {
            "Goes through arrays a chunk at a time. The lambda takes the size of a chunk, the running values \
             and the chunks. Every split into chunks must give the same result."
        }
        "flatmap" => {
            "Maps with a lambda whose arrays differ in size, and joins them. It gives the total size, the size \
             of each segment, flags where segments start, their offsets, and then the values."
        }
        "jvp" => "Differentiates the lambda in forward mode: the seeds are the tangents of its arguments.",
        "vjp" => "Differentiates the lambda in reverse mode: the seeds are the adjoints of its results.",
        "with_vjp" => "Applies the first lambda. Reverse-mode differentiation uses the second in its place.",
        "commutative" => "Promises that the operands of the operator may be swapped. Nothing checks this.",
        "nilFn" => "The lambda without parameters or results.",
        _ => return None,
    })
}

fn kernels(word: &str) -> Option<&'static str> {
    Some(match word {
        "segmap" => "Runs the body in parallel at every index of the space, and collects its results.",
        "segred" => {
            "Runs the body at every index of the space, and reduces its first results along the last \
             dimension, separately for each index of the others."
        }
        "segscan" => {
            "Runs the body at every index of the space, and scans its first results along the last dimension, \
             separately for each index of the others. Element `i` of a scan includes input `i`."
        }
        "seghist" => {
            "Runs the body at every index of the space, and combines its values into the bins of arrays, which \
             it consumes. The body returns the indices and then the values. An index out of bounds is ignored."
        }
        "par" | "seq" => {
            "Two versions of one kernel, of which one runs. `par` has nested parallelism, and `seq` has none."
        }
        "gpu" => "Runs the body in one GPU thread. Each result comes back as an array of one element.",
        "thread" => "Each index of the space gets a GPU thread.",
        "block" => "Each index of the space gets a thread block, whose threads run the kernels in the body.",
        "inblock" => "The threads of the enclosing block share the indices of the space.",
        "virtualise" => "The grid may be smaller than the space, and then takes several turns to cover it.",
        "full" => "The space fits the threads exactly. The dimensions in brackets are run as loops.",
        "grid=" => "The number of thread blocks.",
        "blocksize=" => "The number of threads in each block.",
        "return" => "Gives the results of a kernel's body.",
        "returns" => "The value goes to this thread's or block's own index in the result.",
        "private" => "Only the thread that made this result reads it, so it may stay in registers.",
        "tile" => {
            "The array is this block's tile of the result. Each dimension has the whole size and the tile's."
        }
        "blkreg_tile" => {
            "The array is this block's tile of the result, made of a register tile for each thread. Each \
             dimension has the whole size, the block tile's and the register tile's."
        }
        _ => return None,
    })
}

fn sizes(word: &str) -> Option<&'static str> {
    Some(match word {
        "get_size" => "Gives the value of a tuning parameter, which is set when the program starts.",
        "get_size_max" => "Gives the largest value that the device allows for this class of size.",
        "cmp_size" => "Whether the tuning parameter is at most the operand. It picks a version of the code.",
        "calc_num_tblocks" => {
            "Gives the number of blocks that so many threads need: at least 1, and at most the tuning \
             parameter. The last operand is the size of a block."
        }
        "user_param" => "Gives the tuning parameter of this name if it is set, or else the operand.",
        "threshold" => {
            "A size that picks between versions of the code. It has its default, and then the thresholds that \
             lead here, each with `!` if its comparison failed."
        }
        "def" => "The threshold has no default of its own.",
        "bespoke" => "A size of no standard class, with its name and its default.",
        "thread_block_size" => "The class of sizes that count the threads in a block.",
        "grid_size" => "The class of sizes that count thread blocks.",
        "tile_size" => "The class of sizes that give the side of a block's tile.",
        "reg_tile_size" => "The class of sizes that give the side of a thread's tile, which is in registers.",
        "shared_memory" => "The bytes of shared memory that a block may use.",
        "registers" => "The number of registers that a block may use.",
        "cache" => "The bytes of the device's cache.",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use syntax::{Parse, SyntaxKind as K};

    use super::*;

    #[test]
    fn every_operation_in_the_examples_is_described() {
        for text in [
            include_str!("../../../../examples/5-run.fut_soacs"),
            include_str!("../../../../examples/7-flattening.fut_soacs"),
            include_str!("../../../../examples/8-fusion.fut_soacs"),
        ] {
            let parse = Parse::new(text.to_owned());
            for token in parse.root().tokens().filter(|it| matches!(it.kind(), K::OpName | K::Keyword)) {
                assert!(describe(token.text()).is_some(), "{}", token.text());
            }
        }
        assert_eq!(describe("add33"), None);
    }
}
