//! The slope of each scalar operation and built-in function.

use ir::prim::{BinKind, BuiltinKind};
use ir::{BinOp, Builtin, PrimType, UnOp};
use itertools::Itertools;

use crate::{differentiated, floats, gradients, run};

/// The operands of a scalar operation.
type Bits = [u64; 3];

/// Each function is defined on one of these, and all are smooth there.
const POINTS: [[f64; 3]; 4] = [[0.3, 0.8, 0.6], [1.7, 0.4, 2.5], [-0.6, 1.3, -0.2], [-2.3, -0.7, 0.9]];

/// `exp` has `x_3`, `y_4` and `z_5`, and `reference` computes it.
fn matches_finite_differences(exp: &str, reference: impl Fn(Bits) -> u64) {
    let program = gradients(
        "",
        &format!(
            "let {{x_3 : f64}} = xs_2[0i64] let {{y_4 : f64}} = xs_2[1i64] let {{z_5 : f64}} = xs_2[2i64]
             let {{r_6 : f64}} = {exp} in {{r_6}}"
        ),
    );
    let moved = |mut point: [f64; 3], axis: usize, step: f64| {
        point[axis] += step;
        f64::from_bits(reference(point.map(f64::to_bits)))
    };
    let points = POINTS.into_iter().filter(|&point| moved(point, 0, 0.0).is_finite()).collect_vec();
    assert!(!points.is_empty(), "{exp}");
    for (point, entry) in points.into_iter().cartesian_product(["forward", "reverse"]) {
        for (axis, slope) in floats(&program, entry, &format!("{point:?}")).into_iter().enumerate() {
            let estimate = (moved(point, axis, 1e-6) - moved(point, axis, -1e-6)) / 2e-6;
            assert!(
                (slope - estimate).abs() < 1e-7 * (1.0 + slope.abs()),
                "{exp} at {point:?}: {slope}, not {estimate}"
            );
        }
    }
}

#[test]
fn every_operation_on_floats_matches_finite_differences() {
    for op in UnOp::all().filter(|op| op.ty == PrimType::F64) {
        matches_finite_differences(&format!("{op} x_3"), |[x, ..]| op.apply(x));
    }
    for op in BinOp::all().filter(|op| op.result_type() == PrimType::F64) {
        matches_finite_differences(&format!("{op}(x_3, y_4)"), |[x, y, _]| op.apply(x, y).unwrap());
    }
    for builtin in Builtin::all().filter(|it| it.result_type() == PrimType::F64) {
        let (args, arrange): (String, fn(Bits) -> Bits) = match builtin.kind {
            BuiltinKind::FromBits => continue,
            BuiltinKind::Ldexp => ("x_3, 3i32".to_owned(), |[x, ..]| [x, 3, 0]),
            BuiltinKind::Cond => ("false, y_4, z_5".to_owned(), |[_, y, z]| [0, y, z]),
            _ => (["x_3", "y_4", "z_5"][..builtin.param_types().len()].join(", "), |point| point),
        };
        matches_finite_differences(&format!("apply {builtin}({args}) : {{f64}}"), |point| {
            let [x, y, z] = arrange(point);
            builtin.apply(x, y, z)
        });
    }
}

/// The tangent of `exp`, and the adjoint of its `x_3`, for the seed 1.
fn derivatives(from: &str, to: &str, exp: &str, x: &str) -> String {
    let one = |ty: &str| {
        if ty == "bool" {
            "true".to_owned()
        } else {
            format!("1{}{ty}", if ty.starts_with('f') { ".0" } else { "" })
        }
    };
    let entry = |mode: &str, seed: String, ty: &str| {
        format!(
            r#"entry("{mode}", {{x: {from}}}, {ty}) of_{mode} (at_1 : {from}) : {{{ty}}} = {{
              let {{y_2 : {to}, d_5 : {ty}}} =
                {mode}(, {{at_1}}, {{{seed}}}, \ {{x_3 : {from}}} : {{{to}}} -> let {{r_4 : {to}}} = {exp} in {{r_4}})
              in {{d_5}} }}"#
        )
    };
    let program = differentiated(&(entry("jvp", one(from), to) + &entry("vjp", one(to), from)));
    ["jvp", "vjp"].map(|mode| run(&program, mode, x).unwrap().remove(0)).iter().join(" ")
}

#[test]
fn every_operation_on_two_operands_is_well_typed() {
    for op in BinOp::all().filter(|op| op.ty != PrimType::Unit && op.kind != BinKind::Eq) {
        let (ty, x) = (op.ty.name(), if op.ty == PrimType::Bool { "true" } else { "2" });
        let both = derivatives(ty, op.result_type().name(), &format!("{op}(x_3, x_3)"), x);
        assert!(op.kind.is_comparison() || both.split(' ').all_equal(), "{op}: {both}");
    }
}

#[test]
fn integers_and_booleans_follow_the_compiler() {
    assert_eq!(derivatives("i32", "i32", "mul32(x_3, x_3)", "2000000000"), "-294967296i32 -294967296i32");
    assert_eq!(derivatives("i32", "i32", "pow32(x_3, 3i32)", "2"), "12i32 12i32");
    assert_eq!(derivatives("i32", "i32", "xor32(x_3, 3i32)", "2"), "0i32 0i32");
    assert_eq!(derivatives("f64", "i32", "fptosi f64 x_3 to i32", "2.5"), "1i32 1.0f64");
    assert_eq!(
        derivatives("f32", "i32", "fptobits f32 x_3 to i32", "2.5").split(' ').next(),
        Some("1065353216i32")
    );
    assert_eq!(derivatives("f64", "bool", "lt64(x_3, 3.0f64)", "2.5"), "false 0.0f64");
    assert_eq!(derivatives("bool", "bool", "neg_bool x_3", "true"), "true true");
}

#[test]
fn powers_of_zero_have_finite_slopes() {
    assert_eq!(derivatives("f64", "f64", "fpow64(x_3, 0.0f64)", "0"), "0.0f64 0.0f64");
    assert_eq!(derivatives("f64", "f64", "fpow64(0.0f64, x_3)", "2"), "0.0f64 0.0f64");
}
