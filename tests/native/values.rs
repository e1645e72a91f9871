//! An executable and the interpreter read and write values alike.

use std::process::Output;

use crate::{Executable, SANITIZE, Source, text};

#[test]
fn both_readers_take_and_refuse_the_same_input() {
    let high_rank = format!("{}i8", "[]".repeat(256));
    let types = ["i32", "bool", "f32", "f64", "[]unit", "[]u8", "[][]i8", &high_rank];
    let program: String = types.iter().enumerate().map(|(number, ty)| identity(number, ty)).collect();
    let source = Source::new("fut_soacs", &program);
    let executable = Executable::build(source.path(), &format!("{SANITIZE} -O0"));

    let long_word = format!("0.{}1", "0".repeat(5000));
    let long_binary = [&b"b\x02\x01  u8\x01\0\x03\0\0\0\0\0"[..], &[7; 0x30001]].concat();
    let deep = format!("{}1{}", "[".repeat(256), "]".repeat(256));
    let cases: [(&str, &[u8], Result<&str, &str>); 21] = [
        ("f32", b"-inf", Ok("-f32.inf")),
        ("f64", b"NaN", Ok("f64.nan")),
        ("[]u8", b"[ ]", Ok("empty([0]u8)")),
        ("[][]i8", b"[[], []]", Ok("empty([2][0]i8)")),
        ("[][]i8", b"[[], [1]]", Err("different lengths, 0 and 1")),
        ("[]u8", b"[,]", Err("expected a scalar")),
        ("[][]i8", "\u{feff}[[1,\t2], -- é\r\n\t[3, 4]]\r\n".as_bytes(), Ok("[[1i8, 2i8], [3i8, 4i8]]")),
        ("bool", b"true-- a comment", Ok("true")),
        ("i32", b"0xe--", Ok("14i32")),
        ("i32", b"0x0x1", Err("is not a value")),
        ("f64", long_word.as_bytes(), Ok("0.0f64")),
        ("f32", b"0x1p9999999999", Ok("f32.inf")),
        ("f32", b"0x1.0000001p-150", Ok("e-45f32")),
        ("[]unit", b"[(), ()]", Ok("[(), ()]")),
        ("[]unit", b"b\x02\x01bool\x02\0\0\0\0\0\0\0\0\x01", Ok("[(), ()]")),
        ("[]u8", &long_binary, Ok("7u8, 7u8]")),
        ("[]u8", b"b\x02\x01  u8\0\0\0\0\0\0\0\x10", Err("cut short")),
        ("[]u8", b"b\x02\x01u8\0\0\0\0\0\0\0\0\0\0", Err("elements of type u8")),
        ("[]u8", b"b\x02\x01\t\tu8\0\0\0\0\0\0\0\0", Err("elements of type")),
        ("[][]i8", b"[[1, 2], [3, 4], [5, 6]]", Ok("[[1i8, 2i8], [3i8, 4i8], [5i8, 6i8]]")),
        (&high_rank, deep.as_bytes(), Ok("[1i8]")),
    ];
    for (ty, input, expected) in cases {
        let both = |options: &[&str]| -> [Output; 2] {
            let args = [&["-e", ty], options].concat();
            [executable.run(&args, input), source.interpret(&args, input)]
        };
        for output in both(&[]) {
            let (printed, wanted) =
                expected.map_or_else(|error| (&output.stderr, error), |it| (&output.stdout, it));
            assert!(text(printed).contains(wanted), "{ty} {wanted}: {}", text(&output.stderr));
            assert_eq!(output.status.success(), expected.is_ok());
        }
        let [native, interpreted] = both(&["-b"]).map(|output| (output.status.code(), output.stdout));
        assert!(native == interpreted, "{ty} {expected:?}");
    }
}

#[test]
fn both_warn_of_an_integer_that_is_out_of_range() {
    let source = Source::new("fut_soacs", &(identity(0, "[]u8") + &identity(1, "i32")));
    let executable = Executable::build(source.path(), "-O0");
    for (ty, input, printed, warning) in [
        (
            "[]u8",
            "[1, 300, -1]",
            "[1u8, 44u8, 255u8]\n",
            "`300` in the argument `x` is out of range, and is read as 44u8\n",
        ),
        ("i32", "2147483648", "-2147483648i32\n", "is read as -2147483648i32\n"),
        ("i32", "0xffffffff", "-1i32\n", ""),
    ] {
        for output in [executable.run(&["-e", ty], input), source.interpret(&["-e", ty], input)] {
            let stderr = text(&output.stderr);
            assert_eq!(text(&output.stdout), printed);
            assert!(
                stderr.ends_with(warning) && stderr.lines().count() == warning.lines().count(),
                "{stderr}"
            );
        }
    }
}

#[test]
fn both_print_floats_alike() {
    let types = ["[]f16", "[]f32", "[]f64"];
    let source = Source::new(
        "fut_soacs",
        &types.iter().enumerate().map(|(number, ty)| identity(number, ty)).collect::<String>(),
    );
    let executable = Executable::build(source.path(), SANITIZE);
    for ty in types {
        let input = awkward_floats(ty);
        let interpreted = source.interpret(&["-e", ty], &input).stdout;
        assert!(executable.output(&["-e", ty], &input) == interpreted, "{ty}");
    }
}

/// In the binary format: every power of two, whose neighbours are not equally far, and random bits.
pub(crate) fn awkward_floats(ty: &str) -> Vec<u8> {
    let (name, mut rng) = (&ty[2..], fastrand::Rng::with_seed(1));
    let (width, fraction_bits) = match name {
        "f16" => (2, 10),
        "f32" => (4, 23),
        _ => (8, 52),
    };
    let powers = (0..2048)
        .map(|exponent: u64| exponent << fraction_bits)
        .chain((0..fraction_bits).map(|bit| 1 << bit));
    let bits: Vec<u64> = powers.chain(std::iter::repeat_with(|| rng.u64(..)).take(5000)).collect();
    let header = [format!("b\x02\x01 {name}").as_bytes(), &(bits.len() as u64).to_le_bytes()].concat();
    header
        .into_iter()
        .chain(bits.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(width)))
        .collect()
}

/// An entry point that has the name of the type.
pub(crate) fn identity(number: usize, ty: &str) -> String {
    let (rank, element) = (ty.matches("[]").count(), ty.trim_start_matches("[]").replace("u8", "i8"));
    let sizes: String = (1..=rank).map(|size| format!("n_{size} : i64, ")).collect();
    let shape: String = (1..=rank).map(|size| format!("[n_{size}]")).collect();
    let aliases = if rank > 0 { format!("#([{rank}], [0])") } else { String::new() };
    format!(
        "entry(\"{ty}\", {{x: {ty}}}, {{{ty}}}) f{number} ({sizes}x_0 : {shape}{element}) \
         : {{{shape}{element}{aliases}}} = {{ {{x_0}} }}\n"
    )
}
