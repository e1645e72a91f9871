//! The attributes that the compiler's passes look at.

/// The names that make sense as arguments of `outer`, or right after `#[`.
pub(super) fn within(outer: Option<&str>) -> &'static [&'static str] {
    match outer {
        None => &[
            "inline",
            "noinline",
            "unroll",
            "sequential",
            "sequential_inner",
            "sequential_outer",
            "flattening",
            "incremental_flattening",
            "stripmine",
            "bound",
            "true_dep",
            "warn",
        ],
        Some("flattening" | "incremental_flattening") => {
            &["no_outer", "no_intra", "only_inner", "only_intra"]
        }
        Some("warn") => &["safety_checks"],
        Some(_) => &[],
    }
}
