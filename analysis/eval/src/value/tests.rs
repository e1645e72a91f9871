use ir::{InterfaceValue, Part, PrimType, ValueType};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Role, Value, read};

const ELEMENTS: [&str; 13] =
    ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64", "bool", "unit"];

fn read_as(types: &[ValueType], input: &[u8]) -> Result<Vec<Value>, String> {
    let expected = types.iter().enumerate();
    let expected = expected.map(|(index, &ty)| InterfaceValue {
        path: format!("x{index}"),
        ty,
        index,
        part: Part::WHOLE,
    });
    read(input, &expected.collect_vec(), Role::Argument).map_err(|error| error.to_string())
}

/// The values as they are printed, or the error.
fn reprint(types: &str, input: impl AsRef<[u8]>) -> String {
    let parse =
        |ty: &str| ValueType::from_element_name(ty.trim_start_matches("[]"), ty.matches("[]").count());
    let types = types.split_whitespace().map(|ty| parse(ty).unwrap()).collect_vec();
    read_as(&types, input.as_ref()).map_or_else(|error| error, |values| values.iter().join(" "))
}

#[test]
fn every_spelling_is_read() {
    for (types, input, printed) in [
        (
            "i8 u8 i8 u64",
            "0xff -1 -128i8 18_446_744_073_709_551_615",
            "-1i8 255u8 -128i8 18446744073709551615u64",
        ),
        ("i32 i16 i32", "0b1_01 +0X1Fi16 010", "5i32 31i16 10i32"),
        ("f32 f64 f16 f64", "1 .5e+1 0.1 -0", "1.0f32 5.0f64 0.1f16 -0.0f64"),
        ("f32 f64 f64", "0x1.8p1f32 -0x.4 0x1p-1074", "3.0f32 -0.25f64 5e-324f64"),
        ("f64", "0x1.00000000000008000000001p0", "1.0000000000000002f64"),
        ("f32", "1.00000005960464477539062500001", "1.0000001f32"),
        ("f32 f64", "0x1.0000001p-150 0x1.000000000000001p-1075", "1e-45f32 5e-324f64"),
        ("f32 f64 f64", "0x1p-150 0x1p9999999999 0x1p-9999999999", "0.0f32 f64.inf 0.0f64"),
        ("f16 f32 f64 f16", "f16.nan -f32.inf f64.inf 1e9", "f16.nan -f32.inf f64.inf f16.inf"),
        ("bool []unit", "\u{feff}true-- yes\r\n\t[(), ( ),] -- end", "true [(), ()]"),
        ("[][]u8 [][]i32", "[[1,2],[3,4]]empty( [0] [3]i32)", "[[1u8, 2u8], [3u8, 4u8]] empty([0][3]i32)"),
        ("f32 f64 f16 f32", "nan -inf Infinity NaN", "f32.nan -f64.inf f16.inf f32.nan"),
        ("[]i32 [][]i32 [][]i32", "[] [ ] [[], []]", "empty([0]i32) empty([0][0]i32) empty([2][0]i32)"),
        ("f32 f32 f32 f64", "1e-4 1e-5 1e15 1e16", "0.0001f32 1e-5f32 1000000000000000.0f32 1e16f64"),
        ("[][][]i8", "[[[1]], [[2]]]", "[[[1i8]], [[2i8]]]"),
    ] {
        assert_eq!(reprint(types, input), printed);
    }
}

#[test]
fn text_and_binary_mix() {
    let input = b"7 b\x02\x01 i16\x02\0\0\0\0\0\0\0\xfe\xff\x20\0\nb\x02\0bool\x05 1.5";
    assert_eq!(reprint("i32 []i16 bool f32", input), "7i32 [-2i16, 32i16] true 1.5f32");
}

#[test]
fn an_error_names_the_argument_and_the_cause() {
    assert_eq!(
        reprint("i8 []u8", "1 [2.5]"),
        "cannot read the argument `x1` of type []u8: `2.5` is not a value of type u8"
    );
    let cases: [(&str, &[u8], &str); 19] = [
        ("i32", b"", "expected a scalar, but the input has ended"),
        ("i32", b"1 2", "expected nothing after the last argument, but found `2`"),
        ("", b"1", "as the entry point has no arguments"),
        ("i32", b"1i64", "`1i64` is not a value of type i32"),
        ("i8", b"18446744073709551616", "is not a value"),
        ("f32", b"f64.inf", "is not a value"),
        ("f32", b"0xp1", "is not a value"),
        ("i32", b"\xff", "found the byte 0xff"),
        ("[]i32", b"[1 2]", "expected `,` or `]`"),
        ("[][]f32", b"[[], [1]]", "different lengths, 0 and 1"),
        ("[][]i32", b"[[1], [2, 3]]", "different lengths, 1 and 2"),
        ("[]i32", b"empty([1]i32)", "a dimension of size 0"),
        ("[]i32", b"empty([0]u32)", "have type u32"),
        ("[]i32", b"empty([-1]i32)", "`-1` is not a size"),
        ("i32", b"b\x01\0 i32", "its version is 1"),
        ("i32", b"b\x02\x01 f32", "rank 1 and elements of type f32"),
        ("[]i64", b"b\x02\x01 i64\xff\xff\xff\xff\xff\xff\xff\x7f", "cut short"),
        ("[]i64", b"b\x02\x01 i64\xff\xff\xff\xff\xff\xff\xff\xff", "a negative size"),
        ("[]unit", b"b\x02\x01bool\xff\xff\xff\xff\xff\xff\xff\x7f", "cut short"),
    ];
    for (types, input, cause) in cases {
        let error = reprint(types, input);
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_huge_rank_needs_no_stack() {
    let text = format!("{}1i8{}", "[".repeat(100_000), "]".repeat(100_000));
    let values = read_as(&[ValueType::from_element_name("i8", 100_000).unwrap()], text.as_bytes()).unwrap();
    assert_eq!(values[0].to_string(), text);
    assert!(values[0].to_binary().is_err());
}

#[test]
fn every_f16_reads_back() {
    let ty = ValueType::from_element_name("f16", 1).unwrap();
    let elements = (0..1 << 16).filter(|&bits| !PrimType::F16.widen(bits).is_nan()).collect_vec();
    let value = Value { ty, shape: vec![elements.len()], elements };
    assert!(read_as(&[ty], value.to_string().as_bytes()) == Ok(vec![value]));
}

fn any_value() -> impl Strategy<Value = Value> {
    let shape = prop::collection::vec(0..4usize, 0..4);
    (prop::sample::select(&ELEMENTS[..]), shape, any::<[u64; 27]>()).prop_map(|(name, shape, random)| {
        let ty = ValueType::from_element_name(name, shape.len()).unwrap();
        let bits = |&random: &u64| match ty.element {
            PrimType::Unit => 0,
            PrimType::Bool => random & 1,
            int if int.is_int() => int.wrap(random),
            float if float.widen(random).is_nan() => float.round(f64::NAN),
            float => float.unsigned(random),
        };
        Value { ty, elements: random[..shape.iter().product()].iter().map(bits).collect(), shape }
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn values_read_back_to_the_same_bits(value in any_value()) {
        let input = [value.to_binary().unwrap(), value.to_string().into_bytes()].concat();
        prop_assert_eq!(read_as(&[value.ty; 2], &input), Ok(vec![value.clone(), value]));
    }

    #[test]
    fn damaged_input_gives_an_error_or_a_whole_value(
        value in any_value(), binary: bool, at: prop::sample::Index, byte: u8,
    ) {
        let mut input = if binary { value.to_binary().unwrap() } else { value.to_string().into_bytes() };
        *at.get_mut(&mut input) = byte;
        match read_as(&[value.ty], &input).as_deref() {
            Ok([read]) => {
                prop_assert_eq!(read.elements.len(), read.shape.iter().copied().fold(1, usize::saturating_mul));
            }
            other => prop_assert!(other.unwrap_err().contains("argument")),
        }
    }
}
